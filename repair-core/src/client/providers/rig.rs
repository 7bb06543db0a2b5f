//! Any completion model of the rig framework.

use std::fmt;

use async_trait::async_trait;
use rig_core::completion::message::{
    self as rig, AssistantContent, AssistantMessage, CallId, DocumentMediaType, DocumentSourceKind, ImageMediaType,
    MimeType, ToolChoice, ToolFunction, ToolName, ToolResultContent, UserContent,
};
use rig_core::completion::{CompletionRequest, CompletionResponse, FinishReason, ToolDefinition};
use rig_core::driver::DynModel;
use rig_core::error::ProviderError;
use rig_core::operation::Completion;
use serde_json::Value;

use crate::client::diagnosis::{Response, Sent, diagnose};
use crate::client::message::refusal::REASONING_REFUSED;
use crate::client::{
    Capabilities, Client, ClientError, ClientErrorKind, Content, Finish, Message, Mode, Parameter, Reply, Request,
    Role, ToolCall, Usage,
};
use crate::model::schema::Dialect;

/// A client of any [rig](https://docs.rs/rig-core/0.44) completion model. Needs the feature `rig`.
///
/// rig hands over tool arguments and takes schemas as `serde_json::Value`, which may lose key order.
#[derive(Clone)]
pub struct Rig {
    model: DynModel<Completion>,
    capabilities: Capabilities,
}

impl Rig {
    /// The default mode is [`Mode::Schema`] in OpenAI's dialect, the narrowest. rig has no JSON mode.
    pub fn new(model: impl Into<DynModel<Completion>>) -> Self {
        Self { model: model.into(), capabilities: Capabilities::structured(Dialect::OpenAi).without(Mode::Json) }
    }

    /// Says which modes and dialect this provider and model take.
    #[must_use]
    pub fn with_capabilities(mut self, capabilities: Capabilities) -> Self {
        self.capabilities = capabilities;
        self
    }
}

#[async_trait]
impl Client for Rig {
    async fn complete(&self, request: &Request) -> Result<Reply, ClientError> {
        match self.model.call(completion_request(request)?).await {
            Ok(response) => reply(response),
            Err(error) => explain(&error, Sent { mode: request.mode(), has_media: request.has_media() }),
        }
    }

    fn capabilities(&self) -> Capabilities {
        self.capabilities
    }

    fn model(&self) -> Option<&str> {
        self.model.id()
    }
}

impl fmt::Debug for Rig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rig").field("model", &self.model.id()).finish_non_exhaustive()
    }
}

fn completion_request(request: &Request) -> Result<CompletionRequest, ClientError> {
    let mut completion = CompletionRequest::new(rig::Message::System { content: request.system().into() });
    for turn in request.messages() {
        completion.chat_history.push(message(turn)?);
    }
    completion.temperature = request.temperature().map(f64::from);
    completion.max_tokens = request.max_output_tokens().map(u64::from);
    completion.accept_unknown_finish_reasons = true;
    let schema = request.schema();
    match request.mode() {
        Mode::Text | Mode::Json => {}
        Mode::Schema if !schema.is_strict() => {
            return Err(ClientError::new(ClientErrorKind::UnsupportedMode, "a strict schema cannot express this type"));
        }
        Mode::Schema => completion.output_schema = Some(schema.to_value().try_into().map_err(ClientError::config)?),
        Mode::Tool => {
            let description = schema.description().unwrap_or(schema.name());
            completion.tools.push(ToolDefinition::new(tool_name(schema.name())?, description, schema.to_value()));
            // With one tool this forces it, and more providers take it than a choice by name.
            completion.tool_choice = Some(ToolChoice::Required);
        }
    }
    Ok(completion)
}

fn tool_name(name: &str) -> Result<ToolName, ClientError> {
    ToolName::new(name).map_err(ClientError::config)
}

fn message(message: &Message) -> Result<rig::Message, ClientError> {
    let (mut user, mut assistant) = (Vec::new(), Vec::new());
    for content in message.content() {
        match content {
            Content::Text(text) if message.role() == Role::User => user.push(UserContent::text(text)),
            Content::Text(text) => assistant.push(AssistantContent::text(text)),
            Content::Media(media) => {
                let (data, mime_type) = (DocumentSourceKind::Base64(super::base64(media)), media.mime_type());
                user.push(if media.is_image() {
                    let media_type = ImageMediaType::from_mime_type(mime_type);
                    UserContent::Image(rig::Image { data, media_type, ..rig::Image::default() })
                } else {
                    let media_type = DocumentMediaType::from_mime_type(mime_type);
                    UserContent::Document(rig::Document { data, media_type, additional_params: None })
                });
            }
            Content::ToolCall(call) => {
                let function = ToolFunction::parse(tool_name(&call.name)?, &call.arguments);
                assistant.push(AssistantContent::ToolCall(rig::ToolCall::from_wire(&call.id, function)));
            }
            Content::ToolResult(result) => user.push(UserContent::ToolResult(rig::ToolResult {
                call: CallId::from_wire(&result.id),
                name: tool_name(&result.name)?,
                content: vec![ToolResultContent::text(&result.text)],
                is_error: result.is_error,
            })),
        }
    }
    Ok(match message.role() {
        Role::User => rig::Message::User { content: user },
        Role::Assistant => rig::Message::Assistant(AssistantMessage::new(assistant)),
    })
}

fn reply(response: CompletionResponse) -> Result<Reply, ClientError> {
    let mut reply = Reply::text("");
    reply.finish = match response.finish_reason() {
        _ if marks_refusal(&response.raw) => Finish::Refused,
        Some(FinishReason::Length) => Finish::Length,
        Some(FinishReason::ContentFilter) => Finish::Refused,
        Some(FinishReason::Other(_)) if response.error.is_none() && response.aborted.is_none() => Finish::Malformed,
        _ => match response.error.as_ref().or(response.aborted.as_ref()) {
            Some(reason) => return Err(ClientError::new(ClientErrorKind::Unavailable, reason)),
            None => Finish::Complete,
        },
    };
    let counts = &response.usage;
    if counts.input_tokens.or(counts.output_tokens).is_some() {
        let usage = Usage::new(counts.input_tokens.unwrap_or(0), counts.output_tokens.unwrap_or(0));
        reply.usage = Some(usage.with_cached_tokens(counts.cached_input_tokens.unwrap_or(0)));
    }
    for content in response.choice {
        // Gemini signs the answer's own part.
        reply.hidden_reasoning |= content.native_item().is_some_and(|item| item.get("thoughtSignature").is_some());
        match content {
            AssistantContent::Text(text) => reply.text.push_str(text.text()),
            AssistantContent::ToolCall(rig::ToolCall { id, function, .. }) => {
                let parsed = || Value::Object(function.arguments).to_string();
                let arguments = function.invalid_arguments.unwrap_or_else(parsed);
                reply.tool_calls.push(ToolCall::new(id.wire(), function.name.to_string(), arguments));
            }
            _ => reply.hidden_reasoning = true,
        }
    }
    if reply.finish == Finish::Refused {
        let from_gemini = response.raw["candidates"][0]["finishMessage"].as_str().map(String::from);
        let category = response.raw["stop_details"]["category"].as_str();
        reply.refused = (category == Some(REASONING_REFUSED)).then_some(Parameter::MayReason);
        reply.text = response.error.or(from_gemini).unwrap_or(reply.text);
    }
    Ok(reply)
}

/// rig passes a refusal of OpenAI's two APIs on as plain text; only the provider's own document marks it.
fn marks_refusal(raw: &Value) -> bool {
    let in_chat = raw["choices"][0]["message"]["refusal"].as_str().is_some_and(|words| !words.is_empty());
    let items = raw["output"].as_array().into_iter().flatten();
    in_chat || items.filter_map(|item| item["content"].as_array()).flatten().any(|part| part["type"] == "refusal")
}

fn explain(error: &ProviderError, sent: Sent) -> Result<Reply, ClientError> {
    if error.report().refusal {
        return Ok(Reply { finish: Finish::Refused, ..Reply::text(without_urls(&error.to_string())) });
    }
    let Some(status) = error.provider_response_status().map(|status| status.as_u16()) else {
        let kind = if error.is_retryable() { ClientErrorKind::Unavailable } else { ClientErrorKind::Other };
        return Err(ClientError::new(kind, without_urls(&error.to_string())));
    };
    let header = |name: &str| error.provider_response_headers()?.get(name)?.to_str().ok();
    let response = Response { status, header: &header, body: error.provider_response_body().unwrap_or_default() };
    // rig keeps the key to itself, so it cannot be masked where a server quotes it back.
    diagnose(&response, sent, without_urls).map_err(|error| match error.kind() {
        ClientErrorKind::Unauthorized => ClientError::from_status(401, "the provider refused the key"),
        _ => error,
    })
}

/// Some providers take the key in the URL.
fn without_urls(text: &str) -> String {
    text.split(' ').filter(|word| !word.contains("://")).collect::<Vec<_>>().join(" ")
}
