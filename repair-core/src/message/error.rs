use std::fmt;
use std::time::Duration;

use super::Parameter;
use crate::named::named_enum;
use crate::text::one_line;

/// A server that asks for more is as good as down.
const LONGEST_WAIT: Duration = Duration::from_secs(120);

/// How providers say that a prompt is too long, in lower case and with spaces for underscores.
const TOO_LONG: [&str; 11] = [
    "context length",
    "context size",
    "context window",
    "context limit",
    "maximum model length",
    "prompt is too long",
    "input is too long",
    "number of tokens allowed",
    "maximum prompt length",
    "too large for model",
    "request too large",
];

named_enum! {
    /// Why a client failed, which decides the remedy.
    ClientErrorKind {
        /// Too many requests. Retried.
        RateLimited = "rate_limited",
        /// The server or the connection failed. Retried.
        Unavailable = "unavailable",
        /// No reply in time. Retried.
        Timeout = "timeout",
        /// The server takes neither this mode nor this schema. The loop steps down a mode.
        UnsupportedMode = "unsupported_mode",
        /// The key is missing, wrong or not allowed.
        Unauthorized = "unauthorized",
        /// The account's quota or credit is spent.
        Quota = "quota",
        /// The client is set up wrongly, so nothing was sent.
        Config = "config",
        /// Any other final failure.
        Other = "other",
    }
}

/// A failure to get a reply.
///
/// ```
/// use std::time::Duration;
///
/// let error = repair_core::ClientError::from_status(429, "slow down").with_retry_after(Duration::from_secs(2));
/// assert!(error.is_transient());
/// assert_eq!(error.to_string(), "HTTP 429: slow down");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClientError {
    pub(crate) kind: ClientErrorKind,
    pub(crate) message: String,
    pub(crate) status: Option<u16>,
    pub(crate) retry_after: Option<Duration>,
}

impl ClientError {
    /// The message is shown to the caller, on one line and capped, so keep keys out of it.
    pub fn new(kind: ClientErrorKind, message: impl fmt::Display) -> Self {
        Self { kind, message: one_line(&message.to_string()), status: None, retry_after: None }
    }

    /// An error of the kind that an HTTP status stands for.
    pub fn from_status(status: u16, message: impl fmt::Display) -> Self {
        let kind = match status {
            401 | 403 => ClientErrorKind::Unauthorized,
            402 => ClientErrorKind::Quota,
            408 => ClientErrorKind::Timeout,
            429 => ClientErrorKind::RateLimited,
            // Groq answers 498 when it has no capacity.
            409 | 498 | 500.. => ClientErrorKind::Unavailable,
            _ => ClientErrorKind::Other,
        };
        Self { status: Some(status), ..Self::new(kind, message) }
    }

    pub(crate) fn config(message: impl fmt::Display) -> Self {
        Self::new(ClientErrorKind::Config, message)
    }

    /// Sets the wait that the server asked for.
    #[must_use]
    pub fn with_retry_after(mut self, wait: Duration) -> Self {
        self.retry_after = Some(wait);
        self
    }

    /// Why it failed.
    pub fn kind(&self) -> ClientErrorKind {
        self.kind
    }

    /// The HTTP status, if there was one.
    pub fn status(&self) -> Option<u16> {
        self.status
    }

    /// The wait that the server asked for.
    pub fn retry_after(&self) -> Option<Duration> {
        self.retry_after
    }

    /// The server's wait, if it is worth waiting.
    pub(crate) fn honoured_wait(&self) -> Option<Duration> {
        self.retry_after.filter(|wait| self.is_transient() && *wait <= LONGEST_WAIT)
    }

    /// Whether a shorter input would have been taken. It is told by the words, which a recording keeps too.
    pub(crate) fn is_about_size(&self) -> bool {
        self.kind == ClientErrorKind::Other && (self.status == Some(413) || Self::says_too_long(&self.message))
    }

    pub(crate) fn says_too_long(words: &str) -> bool {
        let words = words.to_lowercase().replace('_', " ");
        TOO_LONG.iter().any(|phrase| words.contains(phrase))
    }

    /// Whether the parameter may be the cause. Not every server that refuses token probabilities says so.
    pub(crate) fn may_refuse(&self, parameter: Parameter) -> bool {
        let letters: String = self.message.to_lowercase().split([' ', '_', '-']).collect();
        let is_bad_request =
            self.kind == ClientErrorKind::Other && matches!(self.status, Some(400 | 422)) && !self.is_about_size();
        // A figure out of range is the caller's mistake.
        let is_about_range =
            ["between", "range", "lessthan", "greaterthan", "maximum"].iter().any(|it| letters.contains(it));
        match parameter {
            Parameter::Temperature => is_bad_request && letters.contains("temperature") && !is_about_range,
            Parameter::LogProbabilities => is_bad_request || letters.contains("logprob"),
            Parameter::MayReason => false,
        }
    }

    /// Whether the same request may succeed later.
    pub fn is_transient(&self) -> bool {
        matches!(self.kind, ClientErrorKind::RateLimited | ClientErrorKind::Unavailable | ClientErrorKind::Timeout)
    }
}

impl fmt::Display for ClientError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(status) = self.status {
            write!(f, "HTTP {status}: ")?;
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for ClientError {}
