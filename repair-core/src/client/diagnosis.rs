//! What a provider's error response means. Some are replies in disguise.
//!
//! An error is classed by its labels (`code`, `type`, `param`) first, and then by the words of its message. The rest of
//! a body may echo the request, and so is never searched.

use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use super::message::refusal::says_too_long;
use super::{ClientError, ClientErrorKind, Finish, Mode, Reply};

const QUOTA_LABELS: [&str; 6] = [
    "insufficient_quota",
    "credit_balance_exhausted",
    "billing_hard_limit_reached",
    "spend_limit",
    "organization_usage_limit_exceeded",
    "perday",
];
const QUOTA_WORDS: [&str; 2] = ["credit balance is too low", "api usage limits"];
const OUT_OF_ROOM_WORDS: [&str; 2] = ["output limit was reached", "max completion tokens reached"];
const MODE_PARAMETERS: [&str; 5] = ["response_format", "text", "output_config", "tool", "function"];
const FORMAT_WORDS: [&str; 12] = [
    "schema",
    "response_format",
    "response format",
    "text.format",
    "output_config",
    "response mime type",
    "response_mime_type",
    "json_object",
    "json mode",
    "structured output",
    "grammar",
    "requested parameters",
];
const TOOL_WORDS: [&str; 2] = ["tool", "function"];
/// Errors that come after an HTTP 200, by the status that their label stands for.
const LABELLED_STATUSES: [(&str, u16); 8] = [
    ("rate_limit", 429),
    ("overloaded", 529),
    ("authentication", 401),
    ("permission", 403),
    ("invalid", 400),
    ("image", 400),
    ("context_length", 400),
    ("too_large", 413),
];

#[derive(Deserialize)]
#[serde(untagged)]
enum Body {
    Nested { error: Problem },
    Plain { error: String },
    Event { response: Box<Body> },
    Listed([Box<Body>; 1]),
    Flat(Problem),
}

/// A `Value` stands where providers disagree on the type.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Problem {
    #[serde(alias = "detail", alias = "msg", alias = "Message", alias = "errors")]
    message: Value,
    code: Value,
    #[serde(rename = "type")]
    kind: Value,
    status: Value,
    param: Value,
    failed_generation: Option<String>,
    details: Option<Details>,
    /// OpenRouter has the words of the provider behind it under `raw`.
    metadata: Value,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Details {
    Listed(Vec<Detail>),
    One(Detail),
    Other(serde::de::IgnoredAny),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Detail {
    #[serde(alias = "error_code")]
    reason: Option<String>,
    retry_delay: Option<String>,
    #[serde(default)]
    violations: Vec<Violation>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Violation {
    quota_id: Option<String>,
}

impl Body {
    fn problem(self) -> Problem {
        match self {
            Self::Nested { error } | Self::Flat(error) => error,
            Self::Plain { error } => Problem { message: error.into(), ..Problem::default() },
            Self::Event { response: body } | Self::Listed([body]) => body.problem(),
        }
    }
}

impl Problem {
    fn details(&self) -> &[Detail] {
        match &self.details {
            Some(Details::Listed(details)) => details,
            Some(Details::One(detail)) => std::slice::from_ref(detail),
            _ => &[],
        }
    }

    /// In lower case.
    fn labels(&self) -> String {
        let mut labels: Vec<_> = [&self.code, &self.kind, &self.status].into_iter().filter_map(Value::as_str).collect();
        for detail in self.details() {
            labels.extend(detail.reason.as_deref());
            labels.extend(detail.violations.iter().filter_map(|violation| violation.quota_id.as_deref()));
        }
        labels.join(" ").to_lowercase()
    }

    fn words(&self) -> String {
        let mut words = Vec::new();
        gather_words(&self.message, &mut words);
        gather_words(&self.metadata["raw"], &mut words);
        if words.is_empty() { self.labels() } else { words.join(" ") }
    }
}

/// A message may be a list of validation errors, each with the part of the request that it is about.
fn gather_words<'a>(value: &'a Value, words: &mut Vec<&'a str>) {
    match value {
        Value::String(text) => words.push(text),
        Value::Array(items) => items.iter().for_each(|item| gather_words(item, words)),
        Value::Object(_) => {
            ["loc", "type", "msg", "message", "detail"].into_iter().for_each(|key| gather_words(&value[key], words));
        }
        _ => {}
    }
}

pub(super) struct Response<'a> {
    pub(super) status: u16,
    pub(super) header: &'a dyn Fn(&str) -> Option<&'a str>,
    pub(super) body: &'a str,
}

/// What the request held that a server may have refused.
#[derive(Clone, Copy)]
pub(super) struct Sent {
    pub(super) mode: Mode,
    pub(super) has_media: bool,
}

/// `scrub` takes the client's secrets out of the provider's words.
pub(super) fn diagnose(
    response: &Response<'_>,
    sent: Sent,
    scrub: impl Fn(&str) -> String,
) -> Result<Reply, ClientError> {
    let as_text = |_| Problem { message: response.body.into(), ..Problem::default() };
    let problem = serde_json::from_str(response.body).map_or_else(as_text, Body::problem);
    let message = scrub(&problem.words());
    let clues = Clues {
        labels: problem.labels(),
        words: message.to_lowercase(),
        parameter: problem.param.as_str().unwrap_or_default(),
    };
    if let Some(reply) = reply_in_disguise(&problem, &clues, &message) {
        return Ok(reply);
    }
    let status = match (response.status, problem.code.as_u64().and_then(|code| u16::try_from(code).ok())) {
        (200..300, Some(code @ 400..600)) => code,
        (200..300, _) => {
            LABELLED_STATUSES.iter().find(|(label, _)| clues.labels.contains(label)).map_or(500, |it| it.1)
        }
        (status, _) => status,
    };

    let is_too_long = status != 429 && [&clues.labels, &clues.words].into_iter().any(|it| says_too_long(it));
    let message = match message.trim() {
        _ if !clues.words.contains(clues.parameter) => format!("{}: {message}", scrub(clues.parameter)),
        "" => "no message".into(),
        _ => message,
    };
    let mut error = ClientError::from_status(status, message);
    error.retry_after = wait_in_headers(response).or_else(|| wait_in_details(problem.details()));
    error.kind = match (response.header)("x-should-retry") {
        _ if has_any(&clues.labels, &QUOTA_LABELS) || has_any(&clues.words, &QUOTA_WORDS) => ClientErrorKind::Quota,
        _ if clues.labels.contains("api_key_invalid") => ClientErrorKind::Unauthorized,
        _ if is_too_long => ClientErrorKind::TooLong,
        _ if clues.refuse_the_mode(status, sent) => ClientErrorKind::UnsupportedMode,
        Some("true") if !error.is_transient() => ClientErrorKind::Unavailable,
        Some("false") if error.is_transient() => ClientErrorKind::Other,
        _ => error.kind,
    };
    Err(error)
}

struct Clues<'a> {
    labels: String,
    words: String,
    parameter: &'a str,
}

impl Clues<'_> {
    fn refuse_the_mode(&self, status: u16, Sent { mode, has_media }: Sent) -> bool {
        let names_tools = mode == Mode::Tool && has_any(&self.words, &TOOL_WORDS);
        if status == 500 {
            // llama.cpp, when it was started without a chat template for tools.
            return names_tools && self.words.contains("jinja");
        }
        if mode == Mode::Text || !matches!(status, 400 | 404 | 422 | 501) {
            return false;
        }
        // These name the whole prompt or the model, and so say nothing of the cause.
        if !["", "messages", "input", "model"].contains(&self.parameter) {
            return MODE_PARAMETERS.iter().any(|name| self.parameter.starts_with(name));
        }
        // Gemini gives no reason for a schema that is too complex, nor for a file that it cannot read.
        let is_bare = self.labels == "invalid_argument" && self.words.contains("an invalid argument");
        names_tools || has_any(&self.words, &FORMAT_WORDS) || is_bare && mode != Mode::Json && !has_media
    }
}

fn has_any(text: &str, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| text.contains(phrase))
}

fn reply_in_disguise(problem: &Problem, clues: &Clues<'_>, message: &str) -> Option<Reply> {
    let generation = problem.failed_generation.as_deref();
    let is_note = |text: &str| OUT_OF_ROOM_WORDS.iter().any(|words| text.starts_with(words));
    if has_any(&clues.words, &OUT_OF_ROOM_WORDS) || generation.is_some_and(is_note) {
        return Some(Reply::text("").with_finish(Finish::Length));
    }
    if let Some(output) = generation {
        return Some(Reply::text(output));
    }
    // One generation failed, which says nothing of the mode.
    if has_any(&clues.labels, &["tool_use_failed", "json_validate_failed"]) {
        return Some(Reply::text("").with_finish(Finish::Malformed));
    }
    (problem.code == "content_filter").then(|| Reply::text(message).with_finish(Finish::Refused))
}

fn wait_in_headers(response: &Response<'_>) -> Option<Duration> {
    let until = |date| {
        let date = Duration::from_secs(chrono::DateTime::parse_from_rfc2822(date).ok()?.timestamp().try_into().ok()?);
        Some(date.saturating_sub(std::time::UNIX_EPOCH.elapsed().ok()?))
    };
    let millis = (response.header)("retry-after-ms").and_then(seconds).map(|wait| wait / 1000);
    millis.or_else(|| (response.header)("retry-after").and_then(|wait| seconds(wait).or_else(|| until(wait))))
}

fn wait_in_details(details: &[Detail]) -> Option<Duration> {
    details.iter().find_map(|detail| seconds(detail.retry_delay.as_ref()?.strip_suffix('s')?))
}

fn seconds(text: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(text.trim().parse().ok()?).ok()
}
