use std::collections::HashSet;
use std::fmt;
use std::time::Duration;

use super::{Parameter, refusal};
use crate::util::named::named_enum;
use crate::util::text::one_line;

/// A server that asks for more is as good as down.
const LONGEST_WAIT: Duration = Duration::from_secs(120);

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
        /// The prompt is too long for the model. The next client is tried, or smaller parts.
        TooLong = "too_long",
        /// The model takes no pictures or PDFs. The next client is tried.
        UnsupportedMedia = "unsupported_media",
        /// The key is missing, wrong or not allowed.
        Unauthorized = "unauthorized",
        /// The account's quota or credit is spent.
        Quota = "quota",
        /// A limit of the caller's on the number of calls is reached, so nothing was sent.
        Budget = "budget",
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
    pub(crate) refused: Option<Parameter>,
}

impl ClientError {
    /// The message is shown to the caller, on one line and capped, so keep keys out of it.
    pub fn new(kind: ClientErrorKind, message: impl fmt::Display) -> Self {
        Self { kind, message: one_line(&message.to_string()), status: None, retry_after: None, refused: None }
    }

    /// An error of the kind that an HTTP status and the provider's words stand for.
    pub fn from_status(status: u16, message: impl fmt::Display) -> Self {
        let words = message.to_string();
        let kind = match status {
            401 | 403 => ClientErrorKind::Unauthorized,
            402 => ClientErrorKind::Quota,
            408 => ClientErrorKind::Timeout,
            429 => ClientErrorKind::RateLimited,
            // Groq answers 498 when it has no capacity.
            409 | 498 | 500.. => ClientErrorKind::Unavailable,
            413 => ClientErrorKind::TooLong,
            _ if refusal::says_too_long(&words) => ClientErrorKind::TooLong,
            _ => ClientErrorKind::Other,
        };
        Self { status: Some(status), refused: refusal::refused_parameter(status, &words), ..Self::new(kind, words) }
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

    /// Says that the server refuses this parameter. The loop then leaves it out, also of later extractions.
    #[must_use]
    pub fn with_refused(mut self, parameter: Parameter) -> Self {
        self.refused = Some(parameter);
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

    /// Whether the server has found fault with the request, and no cause is known.
    pub(crate) fn is_unexplained(&self) -> bool {
        // OpenRouter answers 404 if none of a model's providers takes all parameters.
        let finds_no_provider = self.status == Some(404) && refusal::names_parameters(&self.message);
        finds_no_provider || self.kind == ClientErrorKind::Other && self.status.is_some_and(refusal::is_bad_request)
    }

    /// With `***` for each word of the message that stands in `text` too.
    pub(crate) fn without_echo(self, text: &str) -> Self {
        let is_gap = |c: char| !c.is_alphanumeric();
        let echoed: HashSet<_> = text.split(is_gap).collect();
        let mask = |piece: &str| {
            let word = piece.trim_end_matches(is_gap);
            if !word.is_empty() && echoed.contains(word) { piece.replacen(word, "***", 1) } else { piece.to_owned() }
        };
        Self { message: self.message.split_inclusive(is_gap).map(mask).collect(), ..self }
    }

    /// Whether the request might go through without its pictures. Servers refuse them with all kinds of status.
    pub(crate) fn may_refuse_media(&self) -> bool {
        let is_by_kind = matches!(self.kind, ClientErrorKind::UnsupportedMedia | ClientErrorKind::TooLong);
        is_by_kind || self.is_unexplained() || (self.status.is_some() && refusal::names_pictures(&self.message))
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
