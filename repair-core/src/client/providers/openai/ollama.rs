//! Ollama's own chat API. Only there can it be told to refuse a long prompt rather than cut it.

use serde::{Deserialize, Serialize};

use super::tokens::SaidToken;
use crate::client::http::{ALTERNATIVES, Draft, Unread};
use crate::client::providers::base64;
use crate::client::{Content, Finish, Message, Mode, Request, Token};
use crate::model::schema::WireSchema;

#[derive(Serialize)]
pub(super) struct Body<'a> {
    model: &'a str,
    messages: Vec<Turn>,
    stream: bool,
    truncate: bool,
    shift: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    format: Option<Format<'a>>,
    options: Options,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    logprobs: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    top_logprobs: Option<u8>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Format<'a> {
    Named(&'static str),
    Schema(&'a WireSchema),
}

#[derive(Serialize)]
struct Options {
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    num_predict: Option<u32>,
}

#[derive(Serialize)]
struct Turn {
    role: &'static str,
    content: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    images: Vec<String>,
}

impl<'a> Body<'a> {
    pub(super) fn new(request: &'a Request, model: &'a str, stream: bool) -> Self {
        let system = Turn { role: "system", content: request.system().to_owned(), images: Vec::new() };
        Self {
            model,
            messages: [system].into_iter().chain(request.messages().iter().map(Turn::new)).collect(),
            stream,
            truncate: false,
            shift: false,
            format: match request.mode() {
                Mode::Text => None,
                Mode::Json => Some(Format::Named("json")),
                Mode::Schema | Mode::Tool => Some(Format::Schema(request.schema())),
            },
            options: Options { temperature: request.temperature(), num_predict: request.max_output_tokens() },
            logprobs: request.log_probabilities(),
            top_logprobs: request.log_probabilities().then_some(ALTERNATIVES),
        }
    }
}

impl Turn {
    fn new(message: &Message) -> Self {
        let image = |content: &Content| if let Content::Media(media) = content { Some(base64(media)) } else { None };
        let images = message.content().iter().filter_map(image).collect();
        Self { role: message.role().as_str(), content: message.text(), images }
    }
}

/// A whole response, or one line of a stream.
#[derive(Deserialize)]
struct Response {
    error: Option<serde::de::IgnoredAny>,
    message: Option<Said>,
    #[serde(default)]
    done: bool,
    done_reason: Option<String>,
    prompt_eval_count: Option<u64>,
    eval_count: Option<u64>,
    logprobs: Option<Vec<SaidToken>>,
}

#[derive(Deserialize)]
struct Said {
    content: Option<String>,
    thinking: Option<String>,
}

pub(super) fn read(draft: &mut Draft, data: &str) -> Result<(), Unread> {
    let response: Response = serde_json::from_str(data)?;
    if response.error.is_some() {
        return Err(Unread::Reported);
    }
    if let Some(said) = response.message {
        draft.is_answer = true;
        draft.push_text(&said.content.unwrap_or_default());
        draft.push_reasoning(&said.thinking.unwrap_or_default());
    }
    draft.tokens.extend(response.logprobs.into_iter().flatten().map(Token::from));
    if response.done {
        draft.ended = true;
        draft.length_is_vague = true;
        draft.finish = (response.done_reason.as_deref() == Some("length")).then_some(Finish::Length);
        draft.input_tokens = response.prompt_eval_count;
        draft.output_tokens = response.eval_count;
    }
    Ok(())
}
