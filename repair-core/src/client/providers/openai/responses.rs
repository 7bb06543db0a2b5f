//! The Responses API's wire format.

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::tokens::SaidToken;
use super::{FILE_NAME, data_url};
use crate::client::http::{ALTERNATIVES, Draft, Expendable, Unread};
use crate::client::{Content, Finish, Message, Mode, Request, Role, Token};
use crate::model::schema::WireSchema;

const LEAST_OUTPUT_TOKENS: u32 = 16;

#[derive(Serialize)]
pub(super) struct Body<'a> {
    model: &'a str,
    input: Vec<Item<'a>>,
    store: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_output_tokens: Option<u32>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    stream: bool,
    #[serde(flatten)]
    asking: Option<Asking<'a>>,
    #[serde(flatten)]
    probabilities: Option<Probabilities>,
}

#[derive(Serialize)]
struct Probabilities {
    include: [&'static str; 1],
    top_logprobs: u8,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Asking<'a> {
    Format { text: Text<'a> },
    Tool { tools: [Tool<'a>; 1], tool_choice: &'static str, parallel_tool_calls: bool },
}

#[derive(Serialize)]
struct Text<'a> {
    format: Format<'a>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Format<'a> {
    JsonObject,
    JsonSchema { name: &'a str, schema: &'a WireSchema, strict: bool },
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct Tool<'a> {
    name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<&'a str>,
    parameters: &'a WireSchema,
    strict: bool,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Item<'a> {
    Message { role: &'static str, content: ItemContent<'a> },
    FunctionCall { call_id: &'a str, name: &'a str, arguments: &'a str },
    FunctionCallOutput { call_id: &'a str, output: &'a str },
}

#[derive(Serialize)]
#[serde(untagged)]
enum ItemContent<'a> {
    Text(String),
    Parts(Vec<InputContent<'a>>),
}

#[derive(Serialize)]
#[serde(tag = "type")]
enum InputContent<'a> {
    #[serde(rename = "input_text")]
    Text { text: &'a str },
    #[serde(rename = "input_image")]
    Image { image_url: String, detail: &'static str },
    #[serde(rename = "input_file")]
    File { filename: &'static str, file_data: String },
}

impl<'a> Body<'a> {
    pub(super) fn new(request: &'a Request, model: &'a str, stream: bool) -> Self {
        let schema = request.schema();
        let (name, strict) = (schema.name(), schema.is_strict());
        let asking = match request.mode() {
            Mode::Text => None,
            Mode::Json => Some(Asking::Format { text: Text { format: Format::JsonObject } }),
            Mode::Schema => Some(Asking::Format { text: Text { format: Format::JsonSchema { name, schema, strict } } }),
            Mode::Tool => Some(Asking::Tool {
                tools: [Tool { name, description: schema.description(), parameters: schema, strict }],
                tool_choice: "required",
                parallel_tool_calls: false,
            }),
        };
        // Not under `instructions`: JSON mode looks for the word "JSON" in the input only.
        let system = Item::Message { role: "system", content: ItemContent::Text(request.system().into()) };
        Self {
            model,
            input: [system].into_iter().chain(request.messages().iter().flat_map(items)).collect(),
            store: false,
            temperature: request.temperature(),
            max_output_tokens: request.max_output_tokens().map(|limit| limit.max(LEAST_OUTPUT_TOKENS)),
            stream,
            asking,
            probabilities: request
                .log_probabilities()
                .then_some(Probabilities { include: ["message.output_text.logprobs"], top_logprobs: ALTERNATIVES }),
        }
    }
}

fn items(message: &Message) -> Vec<Item<'_>> {
    let (mut items, mut parts) = (Vec::new(), Vec::new());
    for content in message.content() {
        match content {
            Content::Text(text) => parts.push(InputContent::Text { text }),
            Content::Media(media) if media.is_image() => {
                parts.push(InputContent::Image { image_url: data_url(media), detail: "auto" })
            }
            Content::Media(media) => parts.push(InputContent::File { filename: FILE_NAME, file_data: data_url(media) }),
            Content::ToolCall(call) => {
                items.push(Item::FunctionCall { call_id: &call.id, name: &call.name, arguments: &call.arguments });
            }
            Content::ToolResult(result) => {
                items.push(Item::FunctionCallOutput { call_id: &result.id, output: &result.text })
            }
        }
    }
    match message.role() {
        _ if parts.is_empty() => {}
        Role::User => items.push(Item::Message { role: "user", content: ItemContent::Parts(parts) }),
        Role::Assistant => {
            items.insert(0, Item::Message { role: "assistant", content: ItemContent::Text(message.text()) })
        }
    }
    items
}

/// A whole response, or an event, which may hold one.
#[derive(Deserialize)]
struct Event {
    #[serde(rename = "type")]
    kind: Option<String>,
    #[serde(default)]
    delta: Expendable<String>,
    #[serde(default)]
    logprobs: Expendable<Vec<SaidToken>>,
    output_index: Option<usize>,
    #[serde(default)]
    item: Expendable<Output>,
    response: Option<Box<Event>>,
    status: Option<String>,
    #[serde(default)]
    output: Expendable<Vec<Expendable<Output>>>,
    incomplete_details: Option<Incomplete>,
    usage: Option<Usage>,
    error: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Output {
    #[serde(rename = "type")]
    kind: String,
    phase: Option<String>,
    content: Option<Vec<OutputPart>>,
    call_id: Option<String>,
    name: Option<String>,
    arguments: Option<String>,
}

impl Output {
    fn is_commentary(&self) -> bool {
        self.phase.as_deref() == Some("commentary")
    }
}

#[derive(Deserialize)]
struct OutputPart {
    text: Option<String>,
    refusal: Option<String>,
    #[serde(default)]
    logprobs: Expendable<Vec<SaidToken>>,
}

#[derive(Deserialize)]
struct Incomplete {
    reason: Option<String>,
}

#[derive(Deserialize)]
struct Usage {
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    input_tokens_details: Option<InputDetails>,
}

#[derive(Deserialize)]
struct InputDetails {
    cached_tokens: Option<u64>,
}

pub(super) fn read(draft: &mut Draft, data: &str) -> Result<(), Unread> {
    let event: Event = serde_json::from_str(data)?;
    let index = event.output_index.unwrap_or_default();
    let delta = event.delta.0.as_deref().unwrap_or_default();
    match event.kind.as_deref() {
        None => return read_response(draft, event),
        Some("error") => return Err(Unread::Reported),
        Some("response.completed" | "response.incomplete" | "response.failed") => {
            return event.response.map_or(Ok(()), |response| read_response(draft, *response));
        }
        Some("response.output_item.added") => match event.item.0 {
            Some(item) if item.kind == "function_call" => draft.push_call(index, item.call_id, item.name, ""),
            item => draft.in_aside = item.is_some_and(|item| item.is_commentary()),
        },
        Some("response.output_text.delta") if !draft.in_aside => {
            draft.push_text(delta);
            draft.tokens.extend(event.logprobs.0.into_iter().flatten().map(Token::from));
        }
        Some("response.refusal.delta") => draft.refusal.get_or_insert_default().push_str(delta),
        Some("response.function_call_arguments.delta") => draft.push_call(index, None, None, delta),
        Some(_) => {}
    }
    Ok(())
}

fn read_response(draft: &mut Draft, response: Event) -> Result<(), Unread> {
    if response.error.is_some() {
        return Err(Unread::Reported);
    }
    draft.is_answer = response.output.0.is_some();
    draft.ended = true;
    let was_streamed = draft.size() > 0;
    let mut tokens = Vec::new();
    for (index, item) in response.output.0.into_iter().flatten().enumerate() {
        let Some(item) = item.0 else { continue };
        match item.kind.as_str() {
            "reasoning" => draft.hidden_reasoning = true,
            "function_call" => {
                let arguments = item.arguments.filter(|_| !was_streamed).unwrap_or_default();
                draft.push_call(index, item.call_id, item.name, &arguments);
            }
            "message" if !item.is_commentary() => {
                for part in item.content.into_iter().flatten() {
                    draft.push_text(&part.text.filter(|_| !was_streamed).unwrap_or_default());
                    draft.refusal = part.refusal.or(draft.refusal.take());
                    tokens.extend(part.logprobs.0.into_iter().flatten().map(Token::from));
                }
            }
            _ => {}
        }
    }
    // Streamed tokens come without their bytes.
    if !tokens.is_empty() {
        draft.tokens = tokens;
    }
    if let Some(usage) = response.usage {
        draft.input_tokens = usage.input_tokens;
        draft.output_tokens = usage.output_tokens;
        draft.cached_tokens = usage.input_tokens_details.and_then(|details| details.cached_tokens).unwrap_or(0);
    }
    match (response.status.as_deref(), response.incomplete_details.and_then(|details| details.reason)) {
        (_, Some(reason)) if reason == "content_filter" => drop(draft.refusal.get_or_insert(reason)),
        (Some("incomplete"), _) => draft.finish = Some(Finish::Length),
        (Some(status @ ("failed" | "cancelled" | "queued" | "in_progress")), _) => {
            return Err(Unread::Stopped(status.into()));
        }
        (None | Some("completed"), _) => {}
        (Some(_), _) => draft.finish = Some(Finish::Malformed),
    }
    Ok(())
}
