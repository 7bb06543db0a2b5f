use std::fmt;
use std::sync::Arc;

use super::Report;
use crate::client::{ClientError, ClientErrorKind};
use crate::issue::{Issues, one_line};
use crate::named::named_enum;

named_enum! {
    /// Why an extraction gave no value.
    ErrorKind {
        /// Every attempt was used, and the last reply had issues.
        Exhausted = "exhausted",
        /// The model repeats a wrong answer, also when asked afresh.
        Stalled = "stalled",
        /// The token budget is spent.
        Budget = "budget",
        /// The reply stays cut off, or the context window is full.
        Truncated = "truncated",
        /// The provider or the model refused.
        Refused = "refused",
        /// The model says that the input holds no answer.
        Declined = "declined",
        /// The replies stay empty.
        Empty = "empty",
        /// A call or a check timed out, or the deadline passed.
        Timeout = "timeout",
        /// The client failed, or a check that needs I/O did.
        Transport = "transport",
        /// The model's confidence is too low, or the votes have no majority.
        LowConfidence = "low_confidence",
        /// The client has failed so often that it is not called for now.
        CircuitOpen = "circuit_open",
        /// The input is past the limit. No call was made.
        InputTooLarge = "input_too_large",
        /// The settings, an example, a context or the client's set-up is wrong.
        Config = "config",
    }
}

/// An [`Error`] without its report.
#[derive(Clone)]
pub(crate) struct Ending {
    pub(crate) kind: ErrorKind,
    pub(crate) message: String,
    pub(crate) source: Option<Arc<dyn std::error::Error + Send + Sync>>,
    /// The cause lies outside the client, so another client would not help.
    pub(crate) is_callers: bool,
}

impl Ending {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), source: None, is_callers: false }
    }

    pub(crate) fn callers(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { is_callers: true, ..Self::new(kind, message) }
    }

    /// Whether the client or its model failed, rather than the call's own limits or the input.
    pub(crate) fn blames_client(&self) -> bool {
        use ErrorKind::*;
        !self.is_callers
            && matches!(self.kind, Exhausted | Stalled | Truncated | Empty | Timeout | Transport | CircuitOpen)
    }

    pub(crate) fn config(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Config, message)
    }

    /// With the words of a provider or a model as its message.
    pub(crate) fn in_words(kind: ErrorKind, words: &str) -> Self {
        Self::new(
            kind,
            Some(one_line(words)).filter(|words| !words.is_empty()).unwrap_or_else(|| "no reason given".into()),
        )
    }
}

impl From<ClientError> for Ending {
    fn from(error: ClientError) -> Self {
        let kind = match error.kind() {
            ClientErrorKind::Timeout => ErrorKind::Timeout,
            ClientErrorKind::Config => ErrorKind::Config,
            _ => ErrorKind::Transport,
        };
        Self { source: Some(Arc::new(error.clone())), ..Self::new(kind, error.to_string()) }
    }
}

/// An extraction that gave no value, with every attempt in its [`report`](Self::report).
///
/// Its `Display` and `Debug` are safe to log: they show no input, raw reply or rejected value.
/// They do show the reason given for a refusal or a decline.
#[derive(Clone)]
pub struct Error(Box<Failure>);

#[derive(Clone)]
struct Failure {
    ending: Ending,
    report: Report,
}

impl Error {
    pub(crate) fn new(ending: Ending, report: Report) -> Self {
        Self(Box::new(Failure { ending, report }))
    }

    pub(crate) fn ending(&self) -> &Ending {
        &self.0.ending
    }

    pub(crate) fn into_parts(self) -> (Ending, Report) {
        (self.0.ending, self.0.report)
    }

    /// Why there is no value.
    pub fn kind(&self) -> ErrorKind {
        self.0.ending.kind
    }

    /// The cause in words: for `Refused` the provider's, and for `Declined` the model's.
    pub fn reason(&self) -> &str {
        &self.0.ending.message
    }

    /// Every attempt, with its raw reply, and the summed usage.
    pub fn report(&self) -> &Report {
        &self.0.report
    }

    /// The issues of the last attempt, with their values.
    pub fn issues(&self) -> Option<&Issues> {
        self.report().attempts().last()?.issues()
    }

    /// The client's failure, if that ended the call.
    pub fn client_error(&self) -> Option<&ClientError> {
        self.0.ending.source.as_ref()?.downcast_ref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.kind(), self.reason())?;
        self.issues().map_or(Ok(()), |issues| write!(f, "; the last reply had: {}", issues.summary()))
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Error")
            .field("kind", &self.kind())
            .field("reason", &self.reason())
            .field("report", self.report())
            .finish()
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        // A client's error is the message already.
        self.0.ending.source.as_deref().filter(|source| !source.is::<ClientError>()).map(|source| source as _)
    }
}
