use std::sync::Arc;

use super::{Content, Media, Message, Role, ToolResult, push_user};

/// What a value is extracted from: text, a file, both, or a whole conversation.
///
/// ```
/// use repair_core::client::{Input, Media, Message};
///
/// let receipt = Input::from("A receipt from Tuesday.").attach(Media::new("image/png", vec![0x89, 0x50]));
/// let chat = Input::from(vec![Message::user("A table, please."), Message::assistant("For?"), Message::user("Two.")]);
/// assert_eq!(chat.text(), "A table, please.\n\nTwo.");
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Input(Arc<Vec<Message>>);

impl Input {
    /// Adds a file to the caller's last turn.
    #[must_use]
    pub fn attach(mut self, media: Media) -> Self {
        push_user(Arc::make_mut(&mut self.0), Content::Media(media));
        self
    }

    /// The turns.
    pub fn messages(&self) -> &[Message] {
        &self.0
    }

    /// The text of the caller's turns, which `grounded` values must occur in and spans refer to.
    pub fn text(&self) -> String {
        let texts = self.0.iter().filter(|message| message.role == Role::User).map(Message::text);
        texts.filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n\n")
    }

    pub(crate) fn has_media(&self) -> bool {
        self.0.iter().flat_map(|message| &message.content).any(|content| matches!(content, Content::Media(_)))
    }

    /// Whether [`text`](Self::text) holds all of it.
    pub(crate) fn is_plain_text(&self) -> bool {
        !self.has_media() && self.0.iter().all(|message| message.role == Role::User)
    }

    pub(crate) fn fingerprint(&self) -> u64 {
        let hash = |content: &Content| match content {
            Content::Text(text) | Content::ToolResult(ToolResult { text, .. }) => crate::hash::stable(text),
            Content::Media(media) => crate::hash::stable(media.bytes()),
            Content::ToolCall(call) => crate::hash::stable(&call.arguments),
        };
        self.0
            .iter()
            .flat_map(|message| &message.content)
            .fold(0, |all: u64, content| all.rotate_left(7) ^ hash(content))
    }

    /// In bytes, files included.
    pub(crate) fn size(&self) -> usize {
        let size = |content: &Content| match content {
            Content::Text(text) | Content::ToolResult(ToolResult { text, .. }) => text.len(),
            Content::Media(media) => media.bytes().len(),
            Content::ToolCall(call) => call.arguments.len(),
        };
        self.0.iter().flat_map(|message| &message.content).map(size).sum()
    }
}

impl From<Vec<Message>> for Input {
    fn from(mut messages: Vec<Message>) -> Self {
        messages.retain(|message| !message.content.is_empty());
        Self(Arc::new(messages))
    }
}

impl From<String> for Input {
    fn from(text: String) -> Self {
        vec![Message::user(text)].into()
    }
}

impl From<&str> for Input {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<&String> for Input {
    fn from(text: &String) -> Self {
        text.clone().into()
    }
}

impl From<Media> for Input {
    fn from(media: Media) -> Self {
        Self::default().attach(media)
    }
}
