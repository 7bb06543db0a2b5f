//! Google's Gemini API.

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::client::http::{
    ALTERNATIVES, Call, Draft, Expendable, Http, Unread, http_settings, model_from_env, required, variable,
};
use crate::client::{Capabilities, ClientError, Content, Finish, Message, Mode, Request, Role, Token};
use crate::model::schema::{Dialect, WireSchema};

/// `skip_thought_signature_validator` in base64, which marks a call that the model did not sign.
const UNSIGNED: &str = "c2tpcF90aG91Z2h0X3NpZ25hdHVyZV92YWxpZGF0b3I=";
const FILTERED: [&str; 8] = [
    "SAFETY",
    "RECITATION",
    "BLOCKLIST",
    "PROHIBITED_CONTENT",
    "SPII",
    "ESCALATION",
    "MODEL_ARMOR",
    "PUP_LIMITED_DISABLED",
];

/// Google's Gemini API. Needs the feature `gemini`.
///
/// ```
/// use repair_core::client::Gemini;
///
/// let client = Gemini::new("https://generativelanguage.googleapis.com", "your-model").api_key("…");
/// ```
#[derive(Clone, Debug)]
pub struct Gemini {
    http: Http,
    is_vertex: bool,
}

impl Gemini {
    /// `base_url` is what Google's SDK takes: `https://generativelanguage.googleapis.com`, without `/v1beta`.
    pub fn new(base_url: impl Into<String>, model: impl Into<String>) -> Self {
        let capabilities = Capabilities::structured(Dialect::Gemini);
        Self { http: Http::new(base_url.into(), model.into(), ("x-goog-api-key", ""), capabilities), is_vertex: false }
    }

    /// Gemini on Vertex AI. `base_url` goes up to the location:
    /// `https://aiplatform.googleapis.com/v1/projects/PROJECT/locations/global`. Give the token by
    /// [`headers_with`](Self::headers_with).
    pub fn vertex(base_url: impl Into<String>, model: impl Into<String>) -> Self {
        Self { is_vertex: true, ..Self::new(base_url, model) }
    }

    /// Reads `GOOGLE_API_KEY` or `GEMINI_API_KEY`, `GOOGLE_GEMINI_BASE_URL`, and `GEMINI_MODEL` or `MODEL_NAME`.
    ///
    /// # Errors
    ///
    /// If no model is named, or there is neither a key nor a base URL.
    pub fn from_env() -> Result<Self, ClientError> {
        let mut client = Self::for_model("")?;
        client.http.model = model_from_env("GEMINI_MODEL")?;
        Ok(client)
    }

    pub(crate) fn for_model(model: &str) -> Result<Self, ClientError> {
        let key = required(&["GOOGLE_API_KEY", "GEMINI_API_KEY"], "your API key");
        Ok(match variable(&["GOOGLE_GEMINI_BASE_URL"]) {
            Some(url) => Self::new(url, model).api_key(key.unwrap_or_default()),
            None => Self::new("https://generativelanguage.googleapis.com", model).api_key(key?),
        })
    }

    fn api(&self) -> &'static str {
        if self.is_vertex { "publishers/google" } else { "v1beta" }
    }

    fn call<'a>(&self, request: &'a Request, streams: bool) -> Result<Call<'a>, ClientError> {
        let (mode, schema) = (request.mode(), request.schema());
        let name = schema.name();
        let declaration =
            Declaration { name, description: schema.description().unwrap_or(name), parameters_json_schema: schema };
        let body = Body {
            system_instruction: Turn { role: None, parts: vec![TurnContent::from(Payload::Text(request.system()))] },
            contents: request.messages().iter().map(turn).collect::<Result<_, _>>().map_err(ClientError::config)?,
            generation_config: Config {
                temperature: request.temperature(),
                max_output_tokens: request.max_output_tokens(),
                response_mime_type: matches!(mode, Mode::Json | Mode::Schema).then_some("application/json"),
                response_json_schema: (mode == Mode::Schema).then_some(schema),
                probabilities: request
                    .log_probabilities()
                    .then_some(Probabilities { response_logprobs: true, logprobs: ALTERNATIVES }),
            },
            tooling: (mode == Mode::Tool).then_some(Tooling {
                tools: [Tools { function_declarations: [declaration] }],
                tool_config: ToolConfig {
                    function_calling_config: Forced { mode: "ANY", allowed_function_names: [name] },
                },
            }),
        };
        let model = self.http.model.trim_start_matches("models/");
        let method = if streams { "streamGenerateContent" } else { "generateContent" };
        let last = format!("{model}:{method}");
        let path: Vec<_> = self.api().split('/').chain(["models", &last]).collect();
        let call = Call::new(request, &path, &body, read);
        Ok(if streams { call.with_query("alt", "sse") } else { call })
    }
}

http_settings!(Gemini);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Body<'a> {
    system_instruction: Turn<'a>,
    contents: Vec<Turn<'a>>,
    generation_config: Config<'a>,
    #[serde(flatten)]
    tooling: Option<Tooling<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Config<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_output_tokens: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    response_mime_type: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    response_json_schema: Option<&'a WireSchema>,
    #[serde(flatten)]
    probabilities: Option<Probabilities>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Probabilities {
    response_logprobs: bool,
    logprobs: u8,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Tooling<'a> {
    tools: [Tools<'a>; 1],
    tool_config: ToolConfig<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Tools<'a> {
    function_declarations: [Declaration<'a>; 1],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Declaration<'a> {
    name: &'a str,
    description: &'a str,
    parameters_json_schema: &'a WireSchema,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ToolConfig<'a> {
    function_calling_config: Forced<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Forced<'a> {
    mode: &'static str,
    allowed_function_names: [&'a str; 1],
}

#[derive(Serialize)]
struct Turn<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    role: Option<&'static str>,
    parts: Vec<TurnContent<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct TurnContent<'a> {
    #[serde(flatten)]
    data: Payload<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    thought_signature: Option<&'static str>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Payload<'a> {
    Text(&'a str),
    InlineData { mime_type: &'a str, data: String },
    FunctionCall { id: &'a str, name: &'a str, args: &'a RawValue },
    FunctionResponse { id: &'a str, name: &'a str, response: Response<'a> },
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
enum Response<'a> {
    Output(&'a str),
    Error(&'a str),
}

impl<'a> From<Payload<'a>> for TurnContent<'a> {
    fn from(data: Payload<'a>) -> Self {
        Self { thought_signature: matches!(data, Payload::FunctionCall { .. }).then_some(UNSIGNED), data }
    }
}

fn turn(message: &Message) -> serde_json::Result<Turn<'_>> {
    let parts = message.content().iter().map(|content| {
        Ok(TurnContent::from(match content {
            Content::Text(text) => Payload::Text(text),
            Content::Media(media) => Payload::InlineData { mime_type: media.mime_type(), data: super::base64(media) },
            Content::ToolCall(call) => {
                Payload::FunctionCall { id: &call.id, name: &call.name, args: serde_json::from_str(&call.arguments)? }
            }
            Content::ToolResult(result) => {
                let response =
                    if result.is_error { Response::Error(&result.text) } else { Response::Output(&result.text) };
                Payload::FunctionResponse { id: &result.id, name: &result.name, response }
            }
        }))
    });
    let role = Some(if message.role() == Role::User { "user" } else { "model" });
    Ok(Turn { role, parts: parts.collect::<serde_json::Result<_>>()? })
}

/// A whole response and a streamed one have the same form.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Generated {
    candidates: Option<Vec<Candidate>>,
    prompt_feedback: Option<PromptFeedback>,
    usage_metadata: Option<Usage>,
    error: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Candidate {
    content: Option<Said>,
    finish_reason: Option<String>,
    finish_message: Option<String>,
    #[serde(default)]
    logprobs_result: Expendable<SaidTokens>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SaidTokens {
    chosen_candidates: Vec<SaidToken>,
    #[serde(default)]
    top_candidates: Vec<Likeliest>,
}

#[derive(Deserialize)]
struct Likeliest {
    #[serde(default)]
    candidates: Vec<SaidToken>,
}

/// An empty text and a zero are left out.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SaidToken {
    token: String,
    log_probability: f64,
}

impl SaidTokens {
    fn into_tokens(self) -> impl Iterator<Item = Token> {
        let token = |said: SaidToken| Token::new(said.token, said.log_probability);
        let mut likeliest = self.top_candidates.into_iter();
        self.chosen_candidates.into_iter().map(move |chosen| {
            let alternatives = likeliest.next().into_iter().flat_map(|place| place.candidates);
            alternatives.map(token).fold(token(chosen), Token::with_alternative)
        })
    }
}

#[derive(Deserialize)]
struct Said {
    parts: Option<Vec<SaidPart>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SaidPart {
    text: Option<String>,
    thought: Option<bool>,
    thought_signature: Option<IgnoredAny>,
    function_call: Option<SaidCall>,
}

#[derive(Deserialize)]
struct SaidCall {
    id: Option<String>,
    name: Option<String>,
    args: Option<Box<RawValue>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PromptFeedback {
    block_reason: Option<String>,
}

#[derive(Deserialize)]
struct Usage {
    #[serde(rename = "promptTokenCount")]
    prompt: Option<u64>,
    #[serde(rename = "candidatesTokenCount")]
    candidates: Option<u64>,
    #[serde(rename = "thoughtsTokenCount")]
    thoughts: Option<u64>,
    #[serde(rename = "toolUsePromptTokenCount")]
    tool_prompt: Option<u64>,
    #[serde(rename = "cachedContentTokenCount")]
    cached: Option<u64>,
}

fn read(draft: &mut Draft, data: &str) -> Result<(), Unread> {
    let Generated { candidates, prompt_feedback, usage_metadata, error: None } = serde_json::from_str(data)? else {
        return Err(Unread::Reported);
    };
    draft.is_answer |= candidates.is_some() || prompt_feedback.is_some() || usage_metadata.is_some();
    if let Some(usage) = usage_metadata {
        let input = usage.prompt.into_iter().chain(usage.tool_prompt).reduce(u64::saturating_add);
        draft.input_tokens = input.or(draft.input_tokens);
        draft.cached_tokens = usage.cached.unwrap_or(draft.cached_tokens);
        let output = usage.candidates.into_iter().chain(usage.thoughts).reduce(u64::saturating_add);
        draft.output_tokens = output.or(draft.output_tokens);
    }
    if let Some(reason) = prompt_feedback.and_then(|feedback| feedback.block_reason) {
        draft.refusal = Some(reason);
        draft.may_end = true;
    }
    let Some(candidate) = candidates.into_iter().flatten().next() else { return Ok(()) };
    draft.tokens.extend(candidate.logprobs_result.0.into_iter().flat_map(SaidTokens::into_tokens));
    for part in candidate.content.and_then(|said| said.parts).into_iter().flatten() {
        draft.hidden_reasoning |= part.thought_signature.is_some();
        if part.thought != Some(true) {
            draft.push_text(&part.text.unwrap_or_default());
        }
        if let Some(call) = part.function_call {
            draft.push_call(draft.call_count(), call.id, call.name, call.args.as_deref().map_or("{}", RawValue::get));
        }
    }
    let Some(reason) =
        candidate.finish_reason.filter(|reason| !["", "FINISH_REASON_UNSPECIFIED"].contains(&reason.as_str()))
    else {
        return Ok(());
    };
    draft.may_end = true;
    match reason.as_str() {
        "STOP" => {}
        "MAX_TOKENS" | "CONTINUATION" => draft.finish = Some(Finish::Length),
        filter if FILTERED.contains(&filter) || filter.starts_with("IMAGE_") => {
            draft.refusal =
                Some(candidate.finish_message.map_or_else(|| filter.into(), |words| format!("{filter}: {words}")));
        }
        _ => draft.finish = Some(Finish::Malformed),
    }
    Ok(())
}
