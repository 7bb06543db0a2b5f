//! Anthropic's Messages API.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::client::http::{Call, Draft, Expendable, Http, Unread, http_settings, model_from_env, required, variable};
use crate::client::message::refusal::REASONING_REFUSED;
use crate::client::{Capabilities, ClientError, ClientErrorKind, Content, Finish, Mode, Parameter, Request, Role};
use crate::model::schema::{Dialect, WireSchema};

/// The API requires a limit.
const DEFAULT_MAX_TOKENS: u32 = 8192;
const VERTEX_VERSION: &str = "vertex-2023-10-16";

/// Anthropic's Messages API. Needs the feature `anthropic`.
///
/// ```
/// let client = repair_core::client::Anthropic::new("https://api.anthropic.com", "your-model").api_key("sk-…");
/// ```
#[derive(Clone, Debug)]
pub struct Anthropic {
    http: Http,
    is_vertex: bool,
}

impl Anthropic {
    /// `base_url` is what Anthropic's SDK takes: `https://api.anthropic.com`, without `/v1`.
    pub fn new(base_url: impl Into<String>, model: impl Into<String>) -> Self {
        let capabilities = Capabilities::structured(Dialect::Anthropic).without(Mode::Json);
        let mut http = Http::new(base_url.into(), model.into(), ("x-api-key", ""), capabilities);
        http.own_headers = &[("anthropic-version", "2023-06-01")];
        Self { http, is_vertex: false }
    }

    /// Claude on Vertex AI. `base_url` goes up to the location:
    /// `https://aiplatform.googleapis.com/v1/projects/PROJECT/locations/global`. Give the token by
    /// [`headers_with`](Self::headers_with).
    pub fn vertex(base_url: impl Into<String>, model: impl Into<String>) -> Self {
        let mut client = Self { is_vertex: true, ..Self::new(base_url, model) };
        client.http.key_header = ("authorization", "Bearer ");
        client
    }

    /// Reads `ANTHROPIC_API_KEY`, `ANTHROPIC_BASE_URL`, and `ANTHROPIC_MODEL` or `MODEL_NAME`.
    ///
    /// # Errors
    ///
    /// If no model is named, or there is neither a key nor a base URL.
    pub fn from_env() -> Result<Self, ClientError> {
        let mut client = Self::for_model("")?;
        client.http.model = model_from_env("ANTHROPIC_MODEL")?;
        Ok(client)
    }

    pub(crate) fn for_model(model: &str) -> Result<Self, ClientError> {
        let key = required(&["ANTHROPIC_API_KEY"], "your API key");
        Ok(match variable(&["ANTHROPIC_BASE_URL"]) {
            Some(url) => Self::new(url, model).api_key(key.unwrap_or_default()),
            None => Self::new("https://api.anthropic.com", model).api_key(key?),
        })
    }

    fn api(&self) -> &'static str {
        if self.is_vertex { "vertex" } else { "messages" }
    }

    fn call<'a>(&self, request: &'a Request, stream: bool) -> Result<Call<'a>, ClientError> {
        let schema = request.schema();
        let strict = schema.is_strict();
        // Structured outputs cannot express every type, and a tool that is not strict still shows its schema.
        let mode = match request.mode() {
            Mode::Schema if strict => Mode::Schema,
            Mode::Schema if self.http.capabilities.supports(Mode::Tool) => Mode::Tool,
            Mode::Schema => {
                let reason = "Anthropic's structured outputs cannot express this type";
                return Err(ClientError::new(ClientErrorKind::UnsupportedMode, reason));
            }
            mode => mode,
        };
        let asking = match mode {
            Mode::Text | Mode::Json => None,
            Mode::Schema => Some(Asking::Format { output_config: OutputConfig { format: Format { schema } } }),
            Mode::Tool => Some(Asking::Tool {
                tools: [Tool { name: schema.name(), description: schema.description(), input_schema: schema, strict }],
                tool_choice: Forced { name: schema.name(), disable_parallel_tool_use: true },
            }),
        };
        let model = self.http.model.as_str();
        let system = request.system();
        let body = Body {
            target: if self.is_vertex { Target::Vertex(VERTEX_VERSION) } else { Target::Model(model) },
            system: match cache_control(request, 0) {
                None => System::Text(system),
                cache_control => System::Blocks([Marked { block: Block::Text { text: system }, cache_control }]),
            },
            messages: turns(request).map_err(ClientError::config)?,
            max_tokens: request.max_output_tokens().unwrap_or(DEFAULT_MAX_TOKENS),
            temperature: request.temperature(),
            stream,
            asking,
        };
        let call = if self.is_vertex {
            let method = if stream { "streamRawPredict" } else { "rawPredict" };
            Call::new(request, &["publishers", "anthropic", "models", &format!("{model}:{method}")], &body, read)
        } else {
            Call::new(request, &["v1", "messages"], &body, read)
        };
        Ok(call.in_mode(mode))
    }
}

http_settings!(Anthropic);

#[derive(Serialize)]
struct Body<'a> {
    #[serde(flatten)]
    target: Target<'a>,
    system: System<'a>,
    messages: Vec<Turn<'a>>,
    max_tokens: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<f32>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    stream: bool,
    #[serde(flatten)]
    asking: Option<Asking<'a>>,
}

/// Vertex has the model in the path.
#[derive(Serialize)]
enum Target<'a> {
    #[serde(rename = "model")]
    Model(&'a str),
    #[serde(rename = "anthropic_version")]
    Vertex(&'static str),
}

#[derive(Serialize)]
#[serde(untagged)]
enum System<'a> {
    Text(&'a str),
    Blocks([Marked<'a>; 1]),
}

#[derive(Serialize)]
struct Marked<'a> {
    #[serde(flatten)]
    block: Block<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cache_control: Option<Ephemeral>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "ephemeral")]
struct Ephemeral {}

#[derive(Serialize)]
#[serde(untagged)]
enum Asking<'a> {
    Format { output_config: OutputConfig<'a> },
    Tool { tools: [Tool<'a>; 1], tool_choice: Forced<'a> },
}

#[derive(Serialize)]
struct OutputConfig<'a> {
    format: Format<'a>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "json_schema")]
struct Format<'a> {
    schema: &'a WireSchema,
}

#[derive(Serialize)]
struct Tool<'a> {
    name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<&'a str>,
    input_schema: &'a WireSchema,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    strict: bool,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "tool")]
struct Forced<'a> {
    name: &'a str,
    disable_parallel_tool_use: bool,
}

#[derive(Serialize)]
struct Turn<'a> {
    role: Role,
    content: Vec<Marked<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Block<'a> {
    Text { text: &'a str },
    Image { source: Base64File<'a> },
    Document { source: Base64File<'a> },
    ToolUse { id: &'a str, name: &'a str, input: &'a RawValue },
    ToolResult { tool_use_id: &'a str, content: &'a str, is_error: bool },
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "base64")]
struct Base64File<'a> {
    media_type: &'a str,
    data: String,
}

fn cache_control(request: &Request, contents: usize) -> Option<Ephemeral> {
    request.cache_marks().contains(&contents).then_some(Ephemeral {})
}

fn turns(request: &Request) -> serde_json::Result<Vec<Turn<'_>>> {
    let mut turns = Vec::new();
    let mut count = 0;
    for message in request.messages() {
        let mut content = Vec::new();
        for part in message.content() {
            count += 1;
            content.push(Marked { block: block(part)?, cache_control: cache_control(request, count) });
        }
        turns.push(Turn { role: message.role(), content });
    }
    Ok(turns)
}

fn block(content: &Content) -> serde_json::Result<Block<'_>> {
    Ok(match content {
        Content::Text(text) => Block::Text { text },
        Content::Media(media) => {
            let source = Base64File { media_type: media.mime_type(), data: super::base64(media) };
            if media.is_image() { Block::Image { source } } else { Block::Document { source } }
        }
        Content::ToolCall(call) => {
            Block::ToolUse { id: &call.id, name: &call.name, input: serde_json::from_str(&call.arguments)? }
        }
        Content::ToolResult(result) => {
            Block::ToolResult { tool_use_id: &result.id, content: &result.text, is_error: result.is_error }
        }
    })
}

/// A whole message, an event, or an event's delta: they share their field names.
#[derive(Deserialize)]
struct Event {
    #[serde(rename = "type")]
    kind: Option<String>,
    #[serde(default)]
    message: Expendable<Box<Event>>,
    #[serde(default)]
    content: Expendable<Vec<Expendable<Said>>>,
    index: Option<usize>,
    #[serde(default)]
    content_block: Expendable<Said>,
    #[serde(default)]
    delta: Expendable<Box<Event>>,
    #[serde(default)]
    text: Expendable<String>,
    partial_json: Option<String>,
    stop_reason: Option<String>,
    stop_details: Option<StopDetails>,
    usage: Option<Usage>,
}

#[derive(Deserialize)]
struct Said {
    #[serde(rename = "type")]
    kind: String,
    text: Option<String>,
    id: Option<String>,
    name: Option<String>,
    /// As written, so that repeated keys and long numbers reach the parser.
    input: Option<Box<RawValue>>,
}

#[derive(Deserialize)]
struct StopDetails {
    category: Option<String>,
    explanation: Option<String>,
}

impl StopDetails {
    fn into_words(self) -> Option<String> {
        match (self.category, self.explanation) {
            (Some(category), Some(explanation)) => Some(format!("{category}: {explanation}")),
            (category, explanation) => category.or(explanation),
        }
    }
}

#[derive(Deserialize)]
struct Usage {
    input_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    output_tokens: Option<u64>,
}

fn read(draft: &mut Draft, data: &str) -> Result<(), Unread> {
    read_event(draft, serde_json::from_str(data)?, 0)
}

fn read_event(draft: &mut Draft, event: Event, index: usize) -> Result<(), Unread> {
    let index = event.index.unwrap_or(index);
    match event.kind.as_deref() {
        Some("error") => return Err(Unread::Reported),
        Some("message_stop") => draft.ended = true,
        _ => {}
    }
    draft.is_answer |= event.content.0.is_some();
    for (index, said) in event.content.0.into_iter().flatten().filter_map(|said| said.0).enumerate() {
        read_block(draft, said, index);
    }
    if let Some(said) = event.content_block.0 {
        // A streamed call starts with an empty `input` that its deltas replace.
        read_block(draft, Said { input: said.input.filter(|input| input.get() != "{}"), ..said }, index);
    }
    for inner in event.message.0.into_iter().chain(event.delta.0) {
        read_event(draft, *inner, index)?;
    }
    if matches!(event.kind.as_deref(), None | Some("text_delta")) {
        draft.push_text(&event.text.0.unwrap_or_default());
    }
    // A tool of the server's own streams its input in the same way.
    if let Some(arguments) = event.partial_json
        && draft.has_call(index)
    {
        draft.push_call(index, None, None, &arguments);
    }
    if let Some(usage) = event.usage {
        let inputs = [usage.input_tokens, usage.cache_read_input_tokens, usage.cache_creation_input_tokens];
        draft.input_tokens = draft.input_tokens.max(inputs.into_iter().flatten().reduce(u64::saturating_add));
        draft.cached_tokens = draft.cached_tokens.max(usage.cache_read_input_tokens.unwrap_or(0));
        draft.output_tokens = draft.output_tokens.max(usage.output_tokens);
    }
    match event.stop_reason.as_deref() {
        None | Some("end_turn" | "stop_sequence" | "tool_use") => {}
        Some("max_tokens") => draft.finish = Some(Finish::Length),
        Some("model_context_window_exceeded") => draft.finish = Some(Finish::ContextFull),
        Some("refusal") => {
            draft.finish = Some(Finish::Refused);
            let category = event.stop_details.as_ref().and_then(|details| details.category.as_deref());
            draft.refused = (category == Some(REASONING_REFUSED)).then_some(Parameter::MayReason);
            draft.refusal = event.stop_details.and_then(StopDetails::into_words);
        }
        Some(_) => draft.finish = Some(Finish::Malformed),
    }
    Ok(())
}

fn read_block(draft: &mut Draft, said: Said, index: usize) {
    match said.kind.as_str() {
        "text" => draft.push_text(&said.text.unwrap_or_default()),
        "tool_use" => draft.push_call(index, said.id, said.name, said.input.as_deref().map_or("", RawValue::get)),
        "thinking" | "redacted_thinking" => draft.hidden_reasoning = true,
        _ => {}
    }
}
