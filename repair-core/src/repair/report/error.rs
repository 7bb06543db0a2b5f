use std::fmt;

use super::{Blame, Ending, Report, Transcript};
use crate::client::{ClientError, ClientErrorKind};
use crate::model::issue::Issues;
use crate::util::named::named_enum;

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
        /// The input is past the limit, or too long for the model.
        InputTooLarge = "input_too_large",
        /// The settings, an example, a context or the client's set-up is wrong, or a rule panicked.
        Config = "config",
        /// A [screen](crate::Extractor::screen) stopped the input. No call was made.
        Screened = "screened",
        /// The extraction was dropped while it ran. Only observers see this.
        Cancelled = "cancelled",
    }
}

named_enum! {
    /// What a failure says about the inputs that are still to come.
    FailureScope {
        /// It concerns this input alone.
        Input = "input",
        /// The model is out of reach, so others may fail too.
        Outage = "outage",
        /// The key is bad or the quota is spent, so all will fail.
        Account = "account",
        /// The settings are wrong, so all will fail.
        Setup = "setup",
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

    pub(crate) fn map_ending(self, change: impl FnOnce(Ending) -> Ending) -> Self {
        Self::new(change(self.0.ending), self.0.report)
    }

    pub(crate) fn map_report(self, change: impl FnOnce(Report) -> Report) -> Self {
        Self::new(self.0.ending, change(self.0.report))
    }

    /// Puts earlier calls before those of its report.
    pub(crate) fn after(self, earlier: Transcript) -> Self {
        Self::new(self.0.ending, self.0.report.after(earlier))
    }

    /// Why there is no value.
    pub fn kind(&self) -> ErrorKind {
        self.0.ending.kind
    }

    /// Whether other inputs will fail in the same way.
    pub fn scope(&self) -> FailureScope {
        const NOT_FOUND: u16 = 404;
        match (self.client_error(), self.kind()) {
            (Some(cause), _) if matches!(cause.kind(), ClientErrorKind::Unauthorized | ClientErrorKind::Quota) => {
                FailureScope::Account
            }
            (Some(cause), _) if cause.is_transient() || cause.status() == Some(NOT_FOUND) => FailureScope::Outage,
            (_, ErrorKind::Timeout | ErrorKind::CircuitOpen) => FailureScope::Outage,
            (_, ErrorKind::Config) if self.ending().blame() != Blame::Mismatch => FailureScope::Setup,
            _ => FailureScope::Input,
        }
    }

    /// The cause in words: for `Refused` the provider's, and for `Declined` the model's.
    pub fn reason(&self) -> &str {
        &self.0.ending.message
    }

    /// What it displays after its kind: the reason, and a summary of the last reply's issues.
    pub fn message(&self) -> String {
        match self.issues() {
            Some(issues) => format!("{}; the last reply had: {}", self.reason(), issues.summary()),
            None => self.reason().to_owned(),
        }
    }

    /// Every attempt, with its raw reply, and the summed usage.
    pub fn report(&self) -> &Report {
        &self.0.report
    }

    /// The issues of the last attempt, with their values.
    pub fn issues(&self) -> Option<&Issues> {
        self.report().transcript().last_issues()
    }

    /// The client's failure, if that ended the call.
    pub fn client_error(&self) -> Option<&ClientError> {
        self.0.ending.source.as_ref()?.downcast_ref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.kind(), self.message())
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
