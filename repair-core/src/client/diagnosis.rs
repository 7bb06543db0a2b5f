//! What a provider's error response means. Some are replies in disguise.

use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use super::{ClientError, ClientErrorKind, Finish, Mode, Reply};

const SPENT_QUOTA: [&str; 9] = [
    "insufficient_quota",
    "credit_balance_exhausted",
    "billing_hard_limit_reached",
    "_spend_limit_exceeded",
    "organization_usage_limit_exceeded",
    "enforced_spend_limit_reached",
    "credit balance is too low",
    "api usage limits",
    "perday",
];
const ABOUT_THE_MODE: [&str; 13] = [
    "schema",
    "response_format",
    "text.format",
    "output_config",
    "mime type",
    "mime_type",
    "json_object",
    "json mode",
    "structured output",
    "grammar",
    "tool",
    "function",
    "requested parameters",
];
/// Errors that come after an HTTP 200, by the status that they stand for.
const NAMED_STATUSES: [(&str, u16); 5] =
    [("rate_limit", 429), ("overloaded", 529), ("invalid_request", 400), ("authentication", 401), ("permission", 403)];

#[derive(Deserialize)]
#[serde(untagged)]
enum Body {
    Nested { error: Problem },
    Plain { error: String },
    Listed([Box<Body>; 1]),
    Flat(Problem),
}

#[derive(Default, Deserialize)]
struct Problem {
    #[serde(alias = "detail")]
    message: Option<String>,
    /// A string, a number or null, by provider.
    #[serde(default)]
    code: Value,
    failed_generation: Option<String>,
    details: Option<Details>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Details {
    Listed(Vec<Detail>),
    Other(serde::de::IgnoredAny),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Detail {
    retry_delay: Option<String>,
}

impl Body {
    fn problem(self) -> Problem {
        match self {
            Self::Nested { error } | Self::Flat(error) => error,
            Self::Plain { error } => Problem { message: Some(error), ..Problem::default() },
            Self::Listed([body]) => body.problem(),
        }
    }
}

pub(super) struct Response<'a> {
    pub(super) status: u16,
    pub(super) header: &'a dyn Fn(&str) -> Option<&'a str>,
    pub(super) body: &'a str,
}

/// `scrub` takes the client's secrets out of the provider's words.
pub(super) fn diagnose(
    response: &Response<'_>,
    mode: Mode,
    scrub: impl Fn(&str) -> String,
) -> Result<Reply, ClientError> {
    let problem = serde_json::from_str(response.body).map(Body::problem).unwrap_or_default();
    let message = scrub(problem.message.as_deref().unwrap_or(response.body));
    if let Some(output) = problem.failed_generation {
        return Ok(Reply::text(output));
    }
    // One generation failed, which says nothing of the mode.
    if ["tool_use_failed", "json_validate_failed"].iter().any(|code| problem.code == *code) {
        return Ok(Reply::text("").with_finish(Finish::Malformed));
    }
    if problem.code == "content_filter" {
        return Ok(Reply::text(message).with_finish(Finish::Refused));
    }
    let body = response.body.to_lowercase();
    let mentions = |words: &[&str]| words.iter().any(|word| body.contains(word));
    let status = match (response.status, problem.code.as_u64().and_then(|code| u16::try_from(code).ok())) {
        (200..300, Some(code @ 400..600)) => code,
        (200..300, _) => NAMED_STATUSES.iter().find(|(name, _)| body.contains(name)).map_or(500, |(_, code)| *code),
        (status, _) => status,
    };
    let mut error = ClientError::from_status(status, if message.trim().is_empty() { "no message" } else { &message });
    error.retry_after = wait_in_headers(response).or_else(|| wait_in_details(problem.details?));
    error.kind = match ((response.header)("x-should-retry"), status) {
        _ if mentions(&SPENT_QUOTA) => ClientErrorKind::Quota,
        (_, 400) if mentions(&["api_key_invalid"]) => ClientErrorKind::Unauthorized,
        _ if status != 429 && ClientError::says_too_long(&body) => {
            if !ClientError::says_too_long(&error.message) {
                error.message = format!("the prompt is too long: {}", error.message);
            }
            ClientErrorKind::Other
        }
        (_, 400 | 404 | 422 | 501) if mode != Mode::Text && mentions(&ABOUT_THE_MODE) => {
            ClientErrorKind::UnsupportedMode
        }
        (Some("true"), _) if !error.is_transient() => ClientErrorKind::Unavailable,
        (Some("false"), _) if error.is_transient() => ClientErrorKind::Other,
        _ => error.kind,
    };
    Err(error)
}

fn wait_in_headers(response: &Response<'_>) -> Option<Duration> {
    let until = |date| {
        let date = Duration::from_secs(chrono::DateTime::parse_from_rfc2822(date).ok()?.timestamp().try_into().ok()?);
        Some(date.saturating_sub(std::time::UNIX_EPOCH.elapsed().ok()?))
    };
    let millis = (response.header)("retry-after-ms").and_then(seconds).map(|wait| wait / 1000);
    millis.or_else(|| (response.header)("retry-after").and_then(|wait| seconds(wait).or_else(|| until(wait))))
}

fn wait_in_details(details: Details) -> Option<Duration> {
    let Details::Listed(details) = details else { return None };
    details.iter().find_map(|detail| seconds(detail.retry_delay.as_ref()?.strip_suffix('s')?))
}

fn seconds(text: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(text.trim().parse().ok()?).ok()
}
