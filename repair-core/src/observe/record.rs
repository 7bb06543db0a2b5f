//! A ledger's row. This is a stored format: add only fields that have a default.

use std::collections::BTreeSet;
use std::fmt;
use std::time::{Duration, UNIX_EPOCH};

use serde::de::value::StrDeserializer;
use serde::de::{DeserializeOwned, Deserializer};
use serde::{Deserialize, Serialize};

use super::Observation;
use crate::client::{Content, Input, Message, Role, is_zero};
use crate::model::issue::{Code, Issue, Layer};
use crate::model::schema::Schema;
use crate::repair::report::{Attempt, Error, ErrorKind, Report, Verdict};
use crate::util::file::Format;

pub(super) const FORMAT: Format = Format { name: "ledger row", version: 1 };

/// The figures of one extraction.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Record {
    /// The format's version. It stands first, so that it marks the start of a row.
    pub version: u32,
    /// The extraction's id.
    pub id: String,
    /// When it ended, in milliseconds since 1970.
    pub time_ms: u64,
    /// The type's name.
    #[serde(rename = "type")]
    pub type_name: String,
    /// The model of the last attempt.
    pub model: Option<String>,
    /// The prompt's label.
    pub label: Option<String>,
    /// A hash of the schema, which changes with any field, rule or description.
    pub schema: String,
    /// How it ended.
    #[serde(deserialize_with = "known_outcome")]
    pub outcome: Outcome,
    /// Whether a model gave the value with no reply rejected.
    pub first_pass: bool,
    /// Generations, over all clients and votes.
    pub attempts: u32,
    /// Generations beyond the first of each vote.
    pub retries: u32,
    /// Replies that held whole JSON.
    pub parsed: u32,
    /// Requests that were sent again after a failure of the client.
    pub transport_retries: u32,
    /// The earliest layer with an issue in the last reply that had any.
    pub last_layer: Option<Layer>,
    /// The distinct faults of each reply.
    pub faults: Vec<Fault>,
    /// What was mended without a call, over all replies.
    pub fixes: u64,
    /// Over all attempts.
    pub input_tokens: u64,
    /// Over all attempts.
    pub output_tokens: u64,
    /// The part of the input's tokens that was read from a provider's cache.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub cached_tokens: u64,
    /// From start to end, waits included.
    pub latency_ms: u64,
    /// The report's confidence.
    pub confidence: Option<f64>,
    /// Whether the value needs review. `None` if there is no value, or the row does not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub needs_review: Option<bool>,
    /// The distinct paths of the fields that need review, in the form of a [`Fault`]'s.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub doubted_paths: Vec<String>,
    /// The text of a failed extraction, if the ledger was told to keep it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub case: Option<Case>,
}

/// How an extraction ended. It displays and serializes as `valid`, `fallback` or the error's kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Outcome {
    /// A model gave the value.
    Valid,
    /// The caller's fallback gave it.
    Fallback,
    /// Only in a row that was read: an outcome of a later release.
    Unknown,
    /// There is no value.
    #[serde(untagged)]
    Failed(ErrorKind),
}

impl Outcome {
    /// The name in snake case.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Valid => "valid",
            Self::Fallback => "fallback",
            Self::Unknown => "unknown",
            Self::Failed(kind) => kind.as_str(),
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// An issue without its values.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Fault {
    /// The stage that found it.
    pub layer: Layer,
    /// Its kind.
    #[serde(deserialize_with = "known_code")]
    pub code: Code,
    /// Without indexes or the model's own keys: `items[].price`, `scores.*`.
    pub path: String,
}

fn known_outcome<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Outcome, D::Error> {
    known_or(deserializer, Outcome::Unknown)
}

fn known_code<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Code, D::Error> {
    known_or(deserializer, Code::Unknown)
}

fn known_verdict<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Verdict, D::Error> {
    known_or(deserializer, Verdict::Unknown)
}

/// A later release may add names without a new version, and its rows must still count.
fn known_or<'de, D: Deserializer<'de>, T: DeserializeOwned>(deserializer: D, unknown: T) -> Result<T, D::Error> {
    let name = String::deserialize(deserializer)?;
    Ok(T::deserialize(StrDeserializer::<D::Error>::new(&name)).unwrap_or(unknown))
}

impl Record {
    pub(crate) fn new(schema: &Schema, report: &Report, error: Option<&Error>, latency: Duration) -> Self {
        let attempts = report.attempts();
        let count = |count: usize| u32::try_from(count).unwrap_or(u32::MAX);
        let millis = |time: Duration| u64::try_from(time.as_millis()).unwrap_or(u64::MAX);
        let fault = |issue: &Issue| Fault { layer: issue.layer(), code: issue.code(), path: issue.path().pattern() };
        let faults = |attempt: &Attempt| attempt.issues().into_iter().flatten().map(fault).collect::<BTreeSet<_>>();
        let has_parsed = |attempt: &&Attempt| match attempt.issues() {
            Some(issues) => issues.iter().all(|issue| issue.layer() != Layer::Syntax),
            None => matches!(attempt.verdict(), Verdict::Valid | Verdict::Unsure | Verdict::Declined),
        };
        let outcome = match error {
            None => Outcome::Valid,
            Some(_) if report.is_fallback() => Outcome::Fallback,
            Some(error) => Outcome::Failed(error.kind()),
        };
        let retries = report.transcript().retries();
        Self {
            version: FORMAT.version,
            id: report.id().to_owned(),
            time_ms: millis(UNIX_EPOCH.elapsed().unwrap_or_default()),
            type_name: schema.title().to_owned(),
            model: attempts.last().and_then(Attempt::model).map(str::to_owned),
            label: None,
            schema: schema.hash(),
            outcome,
            first_pass: outcome == Outcome::Valid && retries == 0,
            attempts: count(attempts.len()),
            retries: count(retries),
            parsed: count(attempts.iter().filter(has_parsed).count()),
            transport_retries: report.transport_retries(),
            last_layer: attempts.iter().rev().find_map(|attempt| attempt.issues()?.iter().map(Issue::layer).min()),
            faults: attempts.iter().flat_map(faults).collect(),
            fixes: attempts.iter().map(|attempt| attempt.fixes.total as u64).sum(),
            input_tokens: report.usage().input_tokens(),
            output_tokens: report.usage().output_tokens(),
            cached_tokens: report.usage().cached_tokens(),
            latency_ms: millis(latency),
            confidence: report.confidence(),
            needs_review: None,
            doubted_paths: Vec::new(),
            case: None,
        }
    }

    pub(crate) fn is_cancelled(&self) -> bool {
        self.outcome == Outcome::Failed(ErrorKind::Cancelled)
    }

    /// Apart from `new`, since it has the input searched.
    pub(crate) fn add_evidence(&mut self, report: &Report) {
        self.needs_review = Some(report.needs_review());
        let doubted = report.fields().iter().filter(|field| field.needs_review());
        self.doubted_paths = Vec::from_iter(doubted.map(|field| field.path().pattern()).collect::<BTreeSet<_>>());
    }
}

/// The text of an extraction, through the redaction function. Files are left out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Case {
    /// The caller's instructions.
    pub instructions: Option<String>,
    /// The input's turns.
    pub turns: Vec<CaseTurn>,
    /// Each reply, with what was wrong with it.
    pub attempts: Vec<CaseAttempt>,
    /// The error as it displays.
    pub error: Option<String>,
}

/// A turn of a [`Case`]'s input.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CaseTurn {
    /// Who spoke.
    pub role: Role,
    /// What was said.
    pub text: String,
}

/// A reply of a [`Case`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CaseAttempt {
    /// The raw reply.
    pub reply: String,
    /// What came of it.
    #[serde(deserialize_with = "known_verdict")]
    pub verdict: Verdict,
    /// Each issue as it displays.
    pub issues: Vec<String>,
}

impl Case {
    pub(super) fn new(seen: &Observation<'_>) -> Self {
        let redacted = |text: String| seen.policy.wording.redacted(text);
        let attempt = |attempt: &Attempt| {
            let issues =
                attempt.issues().map(|issues| seen.policy.wording.redactable(issues, attempt.answer.as_deref()));
            CaseAttempt {
                reply: redacted(attempt.reply().answer().into_owned()),
                verdict: attempt.verdict(),
                issues: issues.into_iter().flatten().map(|issue| redacted(issue.to_string())).collect(),
            }
        };
        Self {
            instructions: seen.policy.spec.instructions.as_deref().map(|text| redacted(text.into())),
            turns: seen
                .input
                .messages()
                .iter()
                .map(|turn| CaseTurn { role: turn.role(), text: redacted(turn.text()) })
                .collect(),
            attempts: seen.report.attempts().iter().map(attempt).collect(),
            error: seen.error.map(|error| redacted(error.to_string())),
        }
    }

    /// The input, to run the case again.
    pub fn input(&self) -> Input {
        self.turns
            .iter()
            .map(|turn| Message::new(turn.role, [Content::Text(turn.text.clone())]))
            .collect::<Vec<_>>()
            .into()
    }
}
