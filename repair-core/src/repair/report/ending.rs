//! Why a loop ended without a value, and whose doing that is.

use std::ops::Range;
use std::sync::Arc;

use super::ErrorKind;
use crate::client::{ClientError, ClientErrorKind};
use crate::evidence::Rating;
use crate::parse::parser::Panicked;
use crate::util::text::one_line;

/// An [`Error`](super::Error) without its report.
#[derive(Clone)]
pub(crate) struct Ending {
    pub(super) kind: ErrorKind,
    pub(super) message: String,
    pub(super) source: Option<Arc<dyn std::error::Error + Send + Sync>>,
    blame: Blame,
    /// Items of a list are out, which another client would give again.
    is_past_escalation: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Blame {
    /// The client or its model failed. Another client may help, and the breaker counts it.
    Client,
    /// The caller's own settings, limits or code ended it. It says nothing of the client.
    Caller,
    /// The input is too long for this client. Another may take it, and the breaker does not count it.
    Size,
    /// This client or type cannot take such an input, as with a picture. Otherwise it is treated as `Size` is.
    Mismatch,
    /// The client worked, and the input has no answer to give.
    Input,
}

impl Ending {
    /// With the blame that the kind usually has.
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        use ErrorKind::*;
        let blame = match kind {
            Exhausted | Stalled | Truncated | Empty | Timeout | Transport | CircuitOpen => Blame::Client,
            Budget | InputTooLarge | Config | Screened | Cancelled => Blame::Caller,
            Refused | Declined | LowConfidence => Blame::Input,
        };
        Self { kind, message: message.into(), source: None, blame, is_past_escalation: false }
    }

    pub(crate) fn config(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Config, message)
    }

    /// With the words of a provider or a model as its message.
    pub(crate) fn in_words(kind: ErrorKind, words: &str) -> Self {
        let words = one_line(words);
        Self::new(kind, if words.is_empty() { "no reason given" } else { &words })
    }

    pub(crate) fn too_unsure(rating: Rating) -> Self {
        Self::new(ErrorKind::LowConfidence, format!("a confidence of {:.2} is too low", rating.calibrated))
    }

    pub(crate) fn in_part(self, part: &Range<usize>) -> Self {
        Self { message: format!("in bytes {part:?}: {}", self.message), ..self }
    }

    pub(crate) fn with_causes(self, causes: &[String]) -> Self {
        Self {
            message: causes.iter().fold(self.message.clone(), |message, cause| format!("{message}; {cause}")),
            ..self
        }
    }

    pub(crate) fn blaming(self, blame: Blame) -> Self {
        Self { blame, ..self }
    }

    pub(crate) fn without_escalation(self) -> Self {
        Self { is_past_escalation: true, ..self }
    }

    pub(crate) fn may_escalate(&self) -> bool {
        !self.is_past_escalation && matches!(self.blame, Blame::Client | Blame::Size | Blame::Mismatch)
    }

    /// Whether smaller parts of the input may do.
    pub(crate) fn is_too_long(&self) -> bool {
        !self.is_past_escalation && self.blame == Blame::Size
    }

    pub(crate) fn caused_by(self, source: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self { source: Some(source.into().into()), ..self }
    }

    pub(crate) fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub(crate) fn blame(&self) -> Blame {
        self.blame
    }
}

impl From<ClientError> for Ending {
    fn from(error: ClientError) -> Self {
        if error.kind() == ClientErrorKind::TooLong {
            let message = format!("the prompt is too long for the model ({error})");
            return Self::new(ErrorKind::InputTooLarge, message).blaming(Blame::Size).caused_by(error);
        }
        if error.kind() == ClientErrorKind::UnsupportedMedia {
            return Self::config(error.to_string()).blaming(Blame::Mismatch).caused_by(error);
        }
        let kind = match error.kind() {
            ClientErrorKind::Budget => ErrorKind::Budget,
            ClientErrorKind::Timeout => ErrorKind::Timeout,
            ClientErrorKind::Config => ErrorKind::Config,
            _ => ErrorKind::Transport,
        };
        Self::new(kind, error.to_string()).caused_by(error)
    }
}

impl From<Panicked> for Ending {
    fn from(_: Panicked) -> Self {
        Self::config("a rule or a check panicked")
    }
}
