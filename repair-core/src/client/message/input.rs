use std::sync::Arc;

use repair_document::{Document, Media};

use super::{Content, Message, Role, ToolResult, push_user};

/// What a value is extracted from: a [`Document`], a text, a file, or a whole conversation.
///
/// ```
/// use repair_core::client::{Input, Media, Message};
///
/// let receipt = Input::from("A receipt from Tuesday.").attach(Media::new("image/png", vec![0x89, 0x50]));
/// let chat = Input::from(vec![Message::user("A table, please."), Message::assistant("For?"), Message::user("Two.")]);
/// assert_eq!(chat.text(), "A table, please.\n\nTwo.");
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Input {
    messages: Arc<Vec<Message>>,
    document: Document,
}

impl Input {
    /// Adds a file to the caller's last turn.
    #[must_use]
    pub fn attach(mut self, media: Media) -> Self {
        push_user(Arc::make_mut(&mut self.messages), Content::Media(media.clone()));
        self.document = self.document.attach(media);
        self
    }

    /// The turns.
    pub fn messages(&self) -> &[Message] {
        &self.messages
    }

    /// The text of the caller's turns, which `grounded` values must occur in and spans refer to.
    pub fn text(&self) -> String {
        self.document.text().to_owned()
    }

    /// The document that it was made from, or else one with that text and the files.
    pub fn document(&self) -> &Document {
        &self.document
    }

    /// Whether a model can do with [`text`](Self::text) alone.
    pub(crate) fn is_plain_text(&self) -> bool {
        let needs_media = !self.document.media().is_empty() && !self.document.is_media_optional();
        !needs_media && self.messages.iter().all(|message| message.role == Role::User)
    }

    /// The same input without the pictures that its text was read from. `None` if it has none such.
    pub(crate) fn without_pictures(&self) -> Option<Self> {
        let is_media = |content: &Content| matches!(content, Content::Media(_));
        let has_pictures =
            self.document.is_media_optional() && self.messages.iter().flat_map(Message::content).any(is_media);
        has_pictures
            .then(|| Self { messages: vec![Message::user(self.text())].into(), document: self.document.clone() })
    }

    pub(crate) fn fingerprint(&self) -> u64 {
        let hash = |content: &Content| match content {
            Content::Text(text) | Content::ToolResult(ToolResult { text, .. }) => crate::util::hash::stable(text),
            Content::Media(media) => crate::util::hash::stable(media.bytes()),
            Content::ToolCall(call) => crate::util::hash::stable(&call.arguments),
        };
        self.messages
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
        self.messages.iter().flat_map(|message| &message.content).map(size).sum()
    }
}

impl From<Vec<Message>> for Input {
    fn from(mut messages: Vec<Message>) -> Self {
        messages.retain(|message| !message.content.is_empty());
        let texts = messages.iter().filter(|message| message.role == Role::User).map(Message::text);
        let mut document = Document::from(texts.filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n\n"));
        for content in messages.iter().flat_map(Message::content) {
            if let Content::Media(media) = content {
                document = document.attach(media.clone());
            }
        }
        Self { messages: Arc::new(messages), document }
    }
}

impl From<Document> for Input {
    fn from(document: Document) -> Self {
        let media = document.media().iter().cloned().map(Content::Media);
        let turn = Message::new(Role::User, [Content::Text(document.text().to_owned())].into_iter().chain(media));
        let messages = if turn.content.is_empty() { Vec::new() } else { vec![turn] };
        Self { messages: Arc::new(messages), document }
    }
}

impl From<&Document> for Input {
    fn from(document: &Document) -> Self {
        document.clone().into()
    }
}

impl From<String> for Input {
    fn from(text: String) -> Self {
        Document::from(text).into()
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
