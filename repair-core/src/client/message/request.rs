use std::sync::Arc;

use super::{Message, Mode, Origin};
use crate::model::schema::WireSchema;
use crate::util::named::named_enum;

/// All that a client needs for one model call. Clones are cheap.
#[derive(Clone, Debug)]
pub struct Request {
    parts: Arc<RequestParts>,
    origin: Arc<Origin>,
}

/// Requests are equal if a client would send the same for them.
impl PartialEq for Request {
    fn eq(&self, other: &Self) -> bool {
        self.parts == other.parts
    }
}

#[derive(Debug, PartialEq)]
pub(crate) struct RequestParts {
    pub(crate) id: String,
    pub(crate) attempt: u32,
    pub(crate) sample: u32,
    pub(crate) system: String,
    pub(crate) messages: Vec<Message>,
    pub(crate) mode: Mode,
    pub(crate) schema: WireSchema,
    pub(crate) temperature: Option<f32>,
    pub(crate) max_output_tokens: Option<u32>,
    pub(crate) log_probabilities: bool,
    pub(crate) cache_marks: Vec<usize>,
}

named_enum! {
    /// A setting that some models refuse, and that a request can do without.
    Parameter {
        /// [`temperature`](crate::Extractor::temperature).
        Temperature = "temperature",
        /// [`log_probabilities`](crate::Extractor::log_probabilities).
        LogProbabilities = "log_probabilities",
        /// [`may_reason`](crate::Extractor::may_reason).
        MayReason = "may_reason",
    }
}

impl Request {
    pub(crate) fn new(parts: RequestParts, origin: Origin) -> Self {
        Self { parts: Arc::new(parts), origin: Arc::new(origin) }
    }

    pub(crate) fn origin(&self) -> &Origin {
        &self.origin
    }

    /// The extraction's id, the same for all its attempts.
    pub fn id(&self) -> &str {
        &self.parts.id
    }

    /// Which generation this is for its client and vote, from 1.
    pub fn attempt(&self) -> u32 {
        self.parts.attempt
    }

    /// Which vote this belongs to, from 0.
    pub fn sample(&self) -> u32 {
        self.parts.sample
    }

    /// The system prompt: the caller's instructions and the type. It never holds a model's text.
    pub fn system(&self) -> &str {
        &self.parts.system
    }

    /// The turns after the system prompt. The last is the caller's, and none is empty.
    pub fn messages(&self) -> &[Message] {
        &self.parts.messages
    }

    /// How the value is asked for.
    pub fn mode(&self) -> Mode {
        self.parts.mode
    }

    /// The schema to send in [`Mode::Schema`], or the tool to define and force in [`Mode::Tool`].
    pub fn schema(&self) -> &WireSchema {
        &self.parts.schema
    }

    /// `None` unless the caller set one, since many models refuse any.
    pub fn temperature(&self) -> Option<f32> {
        self.parts.temperature
    }

    /// `None` leaves the limit to the server.
    pub fn max_output_tokens(&self) -> Option<u32> {
        self.parts.max_output_tokens
    }

    /// Whether the reply should come [with its tokens](super::Reply::with_tokens). A client that has none ignores it.
    pub fn log_probabilities(&self) -> bool {
        self.parts.log_probabilities
    }

    /// The prefixes that further calls will share, for a provider that caches only what is marked. Each is a count of
    /// [contents](Message::content) over all turns, so 0 is the system prompt alone. There are at most three, in order.
    pub fn cache_marks(&self) -> &[usize] {
        &self.parts.cache_marks
    }

    #[cfg(any(feature = "__http", feature = "local", feature = "rig"))]
    pub(crate) fn has_media(&self) -> bool {
        self.messages().iter().flat_map(Message::content).any(|content| matches!(content, super::Content::Media(_)))
    }
}
