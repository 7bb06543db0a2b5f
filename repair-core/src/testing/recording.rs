//! A recording's lines. This is a stored format: add only fields that have a default.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::client::{Capabilities, ClientError, ClientErrorKind, Content, Message, Mode, Parameter, Reply, Request};
use crate::util::file::Format;
use crate::util::hash::stable;
use crate::util::text::{cap, quote};

pub(super) const FORMAT: Format = Format { name: "recording", version: 3 };

/// The file's first line.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Header {
    pub(super) version: u32,
    pub(super) model: Option<String>,
    pub(super) capabilities: Capabilities,
}

/// Each further line.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Exchange {
    pub(super) request: Asked,
    /// Whether the request asked only for some fields. That is our choice, so it is no part of the key.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) for_fields: bool,
    #[serde(flatten)]
    pub(super) response: Response,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Response {
    Reply(Reply),
    /// One that is not retried, and so changes the requests after it.
    Failure {
        kind: ClientErrorKind,
        status: Option<u16>,
        message: String,
        refused: Option<Parameter>,
    },
}

impl Response {
    pub(super) fn of_failure(error: &ClientError) -> Self {
        Self::Failure { kind: error.kind, status: error.status, message: error.message.clone(), refused: error.refused }
    }

    pub(super) fn to_result(&self) -> Result<Reply, ClientError> {
        match self {
            Self::Reply(reply) => Ok(reply.clone()),
            Self::Failure { kind, status, message, refused } => {
                Err(ClientError { status: *status, refused: *refused, ..ClientError::new(*kind, message) })
            }
        }
    }
}

/// Turns an exchange of `version` into one of the next.
pub(super) fn upgrade(version: u32, exchange: &mut Value) {
    let Some(exchange) = exchange.as_object_mut() else { return };
    if let (1, Some(message)) = (version, exchange.remove("unsupported_mode")) {
        exchange.insert("failure".into(), json!({"kind": ClientErrorKind::UnsupportedMode, "message": message}));
    }
    // Version 2 has the cause of a failure only in its words.
    if let (2, Some(Value::Object(failure))) = (version, exchange.get_mut("failure")) {
        let status = failure.get("status").and_then(Value::as_u64).and_then(|status| u16::try_from(status).ok());
        let words = failure.get("message").and_then(Value::as_str).unwrap_or_default();
        let today = ClientError::from_status(status.unwrap_or(400), words);
        if today.kind == ClientErrorKind::TooLong && failure.get("kind") == Some(&json!(ClientErrorKind::Other)) {
            failure.insert("kind".into(), json!(today.kind));
        }
        failure.insert("refused".into(), json!(today.refused));
    }
}

/// What a request is known by.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Asked {
    pub(super) mode: Mode,
    pub(super) sample: u32,
    pub(super) temperature: Option<f32>,
    pub(super) max_output_tokens: Option<u32>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) log_probabilities: bool,
    /// Not in version 1.
    #[serde(default)]
    pub(super) attempt: u32,
    /// A hash of the reply before.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) follows: Option<String>,
    /// Line by line, so that a diff of the file is readable.
    pub(super) lines: Vec<String>,
}

impl Asked {
    /// All that the caller controls, and nothing of our wording.
    pub(super) fn new(request: &Request) -> Self {
        let origin = request.origin();
        let mut lines = Vec::new();
        if !origin.settings.is_empty() {
            add_lines(&mut lines, "settings", &origin.settings.join(", "));
        }
        if let Some(instructions) = &origin.instructions {
            add_lines(&mut lines, "instructions", instructions);
        }
        for line in origin.schema.shape().outline() {
            add_lines(&mut lines, "type", &line);
        }
        for (example, number) in origin.examples.iter().zip(1..) {
            add_turns(&mut lines, &format!("example {number} "), example.input.messages());
            add_lines(&mut lines, &format!("example {number} value"), &example.sorted_value().to_string());
        }
        add_turns(&mut lines, "", origin.input.messages());
        for words in &origin.own_words {
            add_lines(&mut lines, "wording", words);
        }
        Self {
            mode: request.mode(),
            sample: request.sample(),
            temperature: request.temperature(),
            max_output_tokens: origin.max_output_tokens,
            log_probabilities: request.log_probabilities(),
            attempt: request.attempt(),
            follows: origin.follows.map(|hash| format!("{hash:016x}")),
            lines,
        }
    }

    /// Equal for requests that are equal.
    pub(super) fn hash(&self) -> u64 {
        let start = stable(format!("{} {} {} {:?}", self.mode, self.sample, self.attempt, self.follows));
        self.lines.iter().fold(start, |hash, line| hash.rotate_left(7) ^ stable(line))
    }

    pub(super) fn difference(&self, recorded: &Self) -> String {
        if self.lines == recorded.lines {
            let is_later_call = self.attempt != recorded.attempt || self.follows != recorded.follows;
            let what = if is_later_call {
                "no such retry was made"
            } else if self.log_probabilities != recorded.log_probabilities {
                "only one of the two asks for `log_probabilities`"
            } else {
                "the mode, vote, temperature or output limit differs"
            };
            return what.into();
        }
        let at = self.lines.iter().zip(&recorded.lines).take_while(|(new, old)| new == old).count();
        let [old, new] = [recorded, self].map(|asked| asked.lines.get(at).map_or("", String::as_str));
        let same = old.chars().zip(new.chars()).take_while(|(a, b)| a == b).count();
        let excerpt = |line: &str| quote(&cap(&line.chars().skip(same.saturating_sub(20)).collect::<String>(), 59));
        format!("line {} was {} and is now {}", at + 1, excerpt(old), excerpt(new))
    }
}

pub(super) fn add_lines(lines: &mut Vec<String>, label: &str, text: &str) {
    lines.extend(format!("{label}: {text}").split('\n').map(str::to_owned));
}

pub(super) fn add_turns(lines: &mut Vec<String>, prefix: &str, messages: &[Message]) {
    for message in messages {
        let label = format!("{prefix}{}", message.role());
        for content in message.content() {
            let said = match content {
                Content::Text(text) => text,
                Content::Media(media) => &format!("({} {:016x})", media.mime_type(), stable(media.bytes())),
                Content::ToolCall(call) => &format!("(call {}) {}", call.id, call.arguments),
                Content::ToolResult(result) => &format!("(result {}) {}", result.id, result.text),
            };
            add_lines(lines, &label, said);
        }
    }
}
