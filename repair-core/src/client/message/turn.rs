//! The turns of a conversation.

use repair_document::Media;
use serde::{Deserialize, Serialize};

use crate::util::named::named_enum;

named_enum! {
    /// Who speaks a turn. The system prompt stands apart, in [`Request::system`](super::Request::system).
    Role {
        /// The caller. Tool results are in the caller's turns too.
        User = "user",
        /// The model.
        Assistant = "assistant",
    }
}

/// One turn of a conversation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    pub(crate) role: Role,
    pub(crate) content: Vec<Content>,
}

impl Message {
    /// A turn of any content.
    pub fn new(role: Role, content: impl IntoIterator<Item = Content>) -> Self {
        let is_blank = |content: &Content| matches!(content, Content::Text(text) if text.trim().is_empty());
        Self { role, content: content.into_iter().filter(|content| !is_blank(content)).collect() }
    }

    /// The caller's text.
    pub fn user(text: impl Into<String>) -> Self {
        Self::new(Role::User, [Content::Text(text.into())])
    }

    /// The model's text.
    pub fn assistant(text: impl Into<String>) -> Self {
        Self::new(Role::Assistant, [Content::Text(text.into())])
    }

    /// Who speaks.
    pub fn role(&self) -> Role {
        self.role
    }

    /// The parts, in order. None is blank text, which providers refuse.
    pub fn content(&self) -> &[Content] {
        &self.content
    }

    /// The text parts and tool results, with a blank line between them.
    pub fn text(&self) -> String {
        let texts = self.content.iter().filter_map(|content| match content {
            Content::Text(text) | Content::ToolResult(ToolResult { text, .. }) => Some(text.as_str()),
            _ => None,
        });
        texts.collect::<Vec<_>>().join("\n\n")
    }
}

/// A part of a [`Message`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Content {
    /// Text.
    Text(String),
    /// An image or a PDF.
    Media(Media),
    /// The model's call of a tool.
    ToolCall(ToolCall),
    /// The answer to a call in the turn before.
    ToolResult(ToolResult),
}

/// A model's call of a tool.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ToolCall {
    /// What the result must refer to.
    pub id: String,
    /// The tool.
    pub name: String,
    /// As the model wrote them in a [`Reply`](super::Reply); always a JSON object in a request.
    pub arguments: String,
}

impl ToolCall {
    /// A call with these parts.
    pub fn new(id: impl Into<String>, name: impl Into<String>, arguments: impl Into<String>) -> Self {
        Self { id: id.into(), name: name.into(), arguments: arguments.into() }
    }
}

/// The answer to a [`ToolCall`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ToolResult {
    /// The call's id.
    pub id: String,
    /// The tool.
    pub name: String,
    /// What the model is told.
    pub text: String,
    /// Whether the call was rejected.
    pub is_error: bool,
}

impl ToolResult {
    /// The result of a call that worked.
    pub fn ok(call: &ToolCall, text: impl Into<String>) -> Self {
        Self { id: call.id.clone(), name: call.name.clone(), text: text.into(), is_error: false }
    }

    /// The result of a call that was rejected.
    pub fn error(call: &ToolCall, text: impl Into<String>) -> Self {
        Self { is_error: true, ..Self::ok(call, text) }
    }
}

/// Joins the caller's last turn, since some servers want the roles to alternate.
pub(crate) fn push_user(messages: &mut Vec<Message>, content: Content) {
    match messages.last_mut() {
        Some(last) if last.role == Role::User => last.content.push(content),
        _ => messages.push(Message::new(Role::User, [content])),
    }
}

/// Appends turns, the first into the last if both are the caller's.
pub(crate) fn join_turns(messages: &mut Vec<Message>, turns: &[Message]) {
    for turn in turns {
        match messages.last_mut() {
            Some(last) if last.role == Role::User && turn.role == Role::User => {
                last.content.extend_from_slice(&turn.content);
            }
            _ => messages.push(turn.clone()),
        }
    }
}
