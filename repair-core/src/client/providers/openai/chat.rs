//! The Chat Completions wire format.

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::tokens::SaidToken;
use super::{FILE_NAME, data_url};
use crate::client::http::{ALTERNATIVES, Draft, Expendable, Unread};
use crate::client::{Content, Finish, Message, Mode, Request, Role, Token};
use crate::model::schema::WireSchema;

#[derive(Serialize)]
pub(super) struct Body<'a> {
    model: &'a str,
    messages: Vec<Turn<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_completion_tokens: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_tokens: Option<u32>,
    #[serde(flatten)]
    asking: Option<Asking<'a>>,
    #[serde(flatten)]
    streaming: Option<Streaming>,
    #[serde(flatten)]
    probabilities: Option<Probabilities>,
}

#[derive(Serialize)]
struct Probabilities {
    logprobs: bool,
    top_logprobs: u8,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Asking<'a> {
    Format {
        response_format: Format<'a>,
    },
    Tool {
        tools: [Function<Tool<'a>>; 1],
        tool_choice: &'static str,
        #[serde(skip_serializing_if = "Option::is_none")]
        parallel_tool_calls: Option<bool>,
    },
}

#[derive(Serialize)]
#[serde(tag = "type", content = "json_schema", rename_all = "snake_case")]
enum Format<'a> {
    JsonObject,
    JsonSchema { name: &'a str, schema: &'a WireSchema, strict: bool },
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct Function<T> {
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<String>,
    function: T,
}

impl<T> From<T> for Function<T> {
    fn from(function: T) -> Self {
        Self { id: None, function }
    }
}

#[derive(Serialize)]
struct Tool<'a> {
    name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<&'a str>,
    parameters: &'a WireSchema,
    strict: bool,
}

#[derive(Serialize)]
struct Invocation<'a> {
    name: &'a str,
    arguments: &'a str,
}

#[derive(Serialize)]
struct Streaming {
    stream: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    stream_options: Option<StreamOptions>,
}

#[derive(Serialize)]
struct StreamOptions {
    include_usage: bool,
}

#[derive(Serialize)]
#[serde(tag = "role", rename_all = "snake_case")]
enum Turn<'a> {
    System {
        content: &'a str,
    },
    User {
        content: UserContent<'a>,
    },
    Assistant {
        #[serde(skip_serializing_if = "String::is_empty")]
        content: String,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        tool_calls: Vec<Function<Invocation<'a>>>,
    },
    Tool {
        tool_call_id: &'a str,
        content: &'a str,
    },
}

/// Plain text where that will do, since not every server takes parts.
#[derive(Serialize)]
#[serde(untagged)]
enum UserContent<'a> {
    Text(String),
    Parts(Vec<ChatContent<'a>>),
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum ChatContent<'a> {
    Text { text: &'a str },
    ImageUrl { image_url: Url },
    File { file: File },
}

#[derive(Serialize)]
struct Url {
    url: String,
}

#[derive(Serialize)]
struct File {
    filename: &'static str,
    file_data: String,
}

impl<'a> Body<'a> {
    /// `unknown` names the fields that the server does not take.
    pub(super) fn new(request: &'a Request, model: &'a str, streams: bool, unknown: &[&str]) -> Self {
        let knows = |field| !unknown.contains(&field);
        let limit = request.max_output_tokens();
        let (max_completion_tokens, max_tokens) =
            if knows("max_completion_tokens") { (limit, None) } else { (None, limit) };
        let stream_options = knows("stream_options").then_some(StreamOptions { include_usage: true });
        let schema = request.schema();
        let (name, strict) = (schema.name(), schema.is_strict());
        let asking = match request.mode() {
            Mode::Text => None,
            Mode::Json => Some(Asking::Format { response_format: Format::JsonObject }),
            Mode::Schema => Some(Asking::Format { response_format: Format::JsonSchema { name, schema, strict } }),
            Mode::Tool => Some(Asking::Tool {
                tools: [Tool { name, description: schema.description(), parameters: schema, strict }.into()],
                // With one tool this forces it, and llama.cpp reads no choice by name.
                tool_choice: "required",
                parallel_tool_calls: knows("parallel_tool_calls").then_some(false),
            }),
        };
        let system = Turn::System { content: request.system() };
        Self {
            model,
            messages: [system].into_iter().chain(request.messages().iter().flat_map(turns)).collect(),
            temperature: request.temperature(),
            max_completion_tokens,
            max_tokens,
            asking,
            probabilities: request
                .log_probabilities()
                .then_some(Probabilities { logprobs: true, top_logprobs: ALTERNATIVES }),
            streaming: streams.then_some(Streaming { stream: true, stream_options }),
        }
    }
}

fn turns(message: &Message) -> Vec<Turn<'_>> {
    let (mut turns, mut parts, mut texts, mut tool_calls) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for content in message.content() {
        match content {
            Content::Text(text) => {
                texts.push(text.as_str());
                parts.push(ChatContent::Text { text });
            }
            Content::Media(media) if media.is_image() => {
                parts.push(ChatContent::ImageUrl { image_url: Url { url: data_url(media) } })
            }
            Content::Media(media) => {
                parts.push(ChatContent::File { file: File { filename: FILE_NAME, file_data: data_url(media) } })
            }
            Content::ToolCall(call) => {
                let function = Invocation { name: &call.name, arguments: &call.arguments };
                tool_calls.push(Function { id: Some(call.id.clone()), function });
            }
            Content::ToolResult(result) => turns.push(Turn::Tool { tool_call_id: &result.id, content: &result.text }),
        }
    }
    match message.role() {
        Role::Assistant => turns.push(Turn::Assistant { content: texts.join("\n\n"), tool_calls }),
        Role::User if parts.is_empty() => {}
        Role::User if parts.len() == texts.len() => {
            turns.push(Turn::User { content: UserContent::Text(texts.join("\n\n")) })
        }
        Role::User => turns.push(Turn::User { content: UserContent::Parts(parts) }),
    }
    turns
}

/// A whole response and a streamed chunk have the same form.
#[derive(Deserialize)]
struct Completion {
    choices: Option<Vec<Choice>>,
    usage: Option<Usage>,
    #[serde(default)]
    x_groq: Expendable<GroqExtras>,
    error: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct GroqExtras {
    usage: Usage,
}

#[derive(Deserialize)]
struct Choice {
    message: Option<Said>,
    delta: Option<Said>,
    finish_reason: Option<String>,
    #[serde(default)]
    logprobs: Expendable<SaidTokens>,
}

#[derive(Deserialize)]
struct SaidTokens {
    content: Vec<SaidToken>,
}

#[derive(Default, Deserialize)]
struct Said {
    content: Option<SaidContent>,
    refusal: Option<String>,
    tool_calls: Option<Vec<SaidCall>>,
    reasoning_content: Option<String>,
    /// A string, or on some servers an object.
    reasoning: Option<serde_json::Value>,
    reasoning_details: Option<Vec<IgnoredAny>>,
    /// Gemini's signature.
    extra_content: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum SaidContent {
    Text(String),
    Parts(Vec<SaidPart>),
}

#[derive(Deserialize)]
struct SaidPart {
    #[serde(rename = "type")]
    kind: Option<String>,
    text: Option<serde_json::Value>,
}

#[derive(Deserialize)]
struct SaidCall {
    index: Option<usize>,
    id: Option<String>,
    #[serde(rename = "type")]
    kind: Option<String>,
    function: Option<SaidFunction>,
    extra_content: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
struct SaidFunction {
    name: Option<String>,
    /// A string of JSON, though some servers send the object itself.
    arguments: Option<Box<serde_json::value::RawValue>>,
}

#[derive(Deserialize)]
struct Usage {
    prompt_tokens: Option<u64>,
    completion_tokens: Option<u64>,
    total_tokens: Option<u64>,
    prompt_tokens_details: Option<PromptDetails>,
    /// DeepSeek's name.
    prompt_cache_hit_tokens: Option<u64>,
}

#[derive(Deserialize)]
struct PromptDetails {
    cached_tokens: Option<u64>,
}

impl Usage {
    fn add_to(self, draft: &mut Draft) {
        // Some servers count reasoning only in the total.
        let beyond_prompt =
            self.total_tokens.zip(self.prompt_tokens).map(|(total, prompt)| total.saturating_sub(prompt));
        let cached = self.prompt_tokens_details.and_then(|details| details.cached_tokens);
        draft.input_tokens = self.prompt_tokens;
        draft.output_tokens = self.completion_tokens.max(beyond_prompt);
        draft.cached_tokens = cached.or(self.prompt_cache_hit_tokens).unwrap_or(0);
    }
}

pub(super) fn read(draft: &mut Draft, data: &str) -> Result<(), Unread> {
    let Completion { choices, usage, x_groq, error: None } = serde_json::from_str(data)? else {
        return Err(Unread::Reported);
    };
    if let Some(usage) = usage.or(x_groq.0.map(|extras| extras.usage)) {
        usage.add_to(draft);
    }
    draft.is_answer |= choices.is_some();
    let Some(choice) = choices.into_iter().flatten().next() else { return Ok(()) };
    draft.tokens.extend(choice.logprobs.0.into_iter().flat_map(|said| said.content).map(Token::from));
    let is_whole = choice.delta.is_none();
    let said = choice.delta.or(choice.message).unwrap_or_default();
    match said.content {
        Some(SaidContent::Text(text)) => draft.push_text(&text),
        Some(SaidContent::Parts(parts)) => {
            let texts = parts.iter().filter(|part| matches!(part.kind.as_deref(), None | Some("text" | "output_text")));
            texts.filter_map(|part| part.text.as_ref()?.as_str()).for_each(|text| draft.push_text(text));
        }
        None => {}
    }
    if let Some(words) = said.refusal.filter(|words| !words.is_empty()) {
        draft.refusal.get_or_insert_default().push_str(&words);
    }
    for (position, call) in said.tool_calls.into_iter().flatten().enumerate() {
        if !matches!(call.kind.as_deref(), None | Some("function" | "")) {
            continue;
        }
        draft.hidden_reasoning |= call.extra_content.is_some();
        let SaidFunction { name, arguments } = call.function.unwrap_or_default();
        let arguments = arguments.map(|raw| serde_json::from_str(raw.get()).unwrap_or_else(|_| raw.get().to_owned()));
        let index = call.index.filter(|_| !is_whole).unwrap_or(position);
        draft.push_call(index, call.id, name, &arguments.unwrap_or_default());
    }
    let reasoning = said.reasoning_content.as_deref().or(said.reasoning.as_ref().and_then(|it| it.as_str()));
    draft.push_reasoning(reasoning.unwrap_or_default());
    draft.hidden_reasoning |= said.reasoning_content.is_some_and(|text| !text.is_empty())
        || said.extra_content.is_some()
        || said.reasoning_details.is_some_and(|details| !details.is_empty());
    draft.length_is_vague = true;
    let Some(reason) = choice.finish_reason.filter(|reason| !reason.is_empty()) else { return Ok(()) };
    draft.may_end = true;
    match reason.to_lowercase().as_str() {
        "stop" | "tool_calls" | "function_call" | "eos" | "eos_token" | "end_turn" | "stop_sequence" | "tool_use" => {}
        "length" | "max_tokens" => draft.finish = Some(Finish::Length),
        "model_length" => draft.finish = Some(Finish::ContextFull),
        "content_filter" => drop(draft.refusal.get_or_insert(reason)),
        "error" | "insufficient_system_resource" | "abort" => return Err(Unread::Stopped(reason)),
        _ => draft.finish = Some(Finish::Malformed),
    }
    Ok(())
}
