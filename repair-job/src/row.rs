//! The result for one document, which is a stored format.

use std::fmt::Display;
use std::io;

use repair_core::client::Usage;
use repair_core::{Digest, Doubt, ErrorKind, Extracted, FailureScope, Field, Issue, Place, Report};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

use crate::error::{Error, Result};

const VERSION: u32 = 2;

/// The result for one document: its value or its error, and the evidence for each field.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Row {
    version: u32,
    /// The document's path, or its id in a file of rows.
    pub id: String,
    /// The [digest of the schema](repair_core::Schema::digest).
    pub schema: Digest,
    /// The [digest of the document](repair_core::Document::digest). A row of version 1 has none.
    pub source: Option<Digest>,
    /// The digest of all that shaped the answer. A row of version 1 has none.
    pub spec: Option<Digest>,
    /// The model that was asked last.
    pub model: Option<String>,
    /// `null` if there is an error.
    pub value: Value,
    /// Why there is no value.
    pub error: Option<Failure>,
    /// Whether a person should look at it.
    pub needs_review: bool,
    /// Whether the value is one that a person has saved.
    #[serde(default)]
    pub reviewed: bool,
    /// The evidence for each leaf of the value.
    #[serde(serialize_with = "with_quotes")]
    pub fields: Vec<Field>,
    /// The broken `warn` rules, and the parts of the document that could not be read.
    pub warnings: Vec<Warning>,
    /// What its calls have cost.
    pub usage: Usage,
    /// The id of an equal file, whose result this is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub copy_of: Option<String>,
    /// Beside an error, the best value that was found, if the job [keeps drafts](crate::Job::drafts).
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub draft: Option<Box<Draft>>,
    /// The value as JSON, if it has a number with more digits than a `Value` holds.
    #[serde(skip)]
    digits: Option<String>,
}

fn with_quotes<S: Serializer>(fields: &[Field], serializer: S) -> std::result::Result<S::Ok, S::Error> {
    serializer.collect_seq(fields.iter().map(Field::quoted))
}

/// The best value of a document that has failed. It breaks some rule.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Draft {
    /// The value.
    pub value: Value,
    /// The evidence for each of its leaves.
    #[serde(serialize_with = "with_quotes")]
    pub fields: Vec<Field>,
    /// The rules that it breaks.
    pub issues: Vec<Warning>,
}

impl Draft {
    pub(crate) fn new<T: Serialize>(draft: &repair_core::Draft<T>) -> Option<Box<Self>> {
        let issues = draft.issues.iter().map(Warning::from).collect();
        Some(
            Self { value: serde_json::to_value(&draft.value).ok()?, fields: draft.report.fields().to_vec(), issues }
                .into(),
        )
    }
}

/// Why a [`Row`] has no value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Failure {
    /// An [`ErrorKind`], or `unreadable` for a document that could not be opened.
    pub kind: String,
    /// The cause in words.
    pub message: String,
}

/// An [`Issue`] as a [`Row`] stores it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Warning {
    /// Where it is in the value.
    pub path: String,
    /// Its [code](repair_core::Code).
    pub code: String,
    /// The whole line, with the path.
    pub message: String,
    /// The expression of a `cross` rule.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    /// Where the text stands that no item claims, in bytes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub span: Option<[usize; 2]>,
    /// That text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quote: Option<String>,
    /// Its page and box.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub place: Option<Place>,
}

/// A [`Row`], and what its failure says about the documents that are still to come.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outcome {
    /// The row.
    pub row: Row,
    /// `None` for a row that has a value.
    pub scope: Option<FailureScope>,
}

impl Row {
    /// The row of an extraction, under its report's id. `schema` is the [digest](repair_core::Schema::digest) of its schema.
    pub fn new<T: Serialize>(schema: Digest, result: std::result::Result<&Extracted<T>, &repair_core::Error>) -> Self {
        match result {
            Ok(done) => match serde_json::to_value(&done.value) {
                Ok(value) => {
                    Self { digits: digits_of(&value, &done.report), value, ..Self::of_report(schema, &done.report) }
                }
                Err(error) => Self::of_report(schema, &done.report).failing(Failure::new(ErrorKind::Config, error)),
            },
            Err(error) => Self::of_report(schema, error.report()).failing(error.into()),
        }
    }

    /// The row of a document that no model was asked about.
    pub fn failed(id: impl Into<String>, schema: Digest, failure: Failure) -> Self {
        Self { id: id.into(), source: None, ..Self::of_report(schema, &Report::default()) }.failing(failure)
    }

    /// Reads a row of this release or an earlier one. `None` if the JSON is no row, or is cut short.
    ///
    /// # Errors
    ///
    /// If the row is from a later release.
    pub fn from_json(json: &[u8]) -> Result<Option<Self>> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }

        // The version is read first, since a later one may have any other form.
        match serde_json::from_slice(json) {
            // Version 1 lacks only keys that have a default.
            Ok(Versioned { version: 1..=VERSION }) => Ok(serde_json::from_slice(json).ok()),
            Ok(Versioned { version }) => Err(Error::new(format_args!(
                "it has a row of version {version}, and this release reads up to version {VERSION}"
            ))),
            Err(_) => Ok(None),
        }
    }

    /// The row as one line. Unlike its `Serialize`, it keeps all digits of a very long number.
    ///
    /// # Errors
    ///
    /// Only if serde_json does.
    pub fn to_json(&self) -> serde_json::Result<String> {
        let json = serde_json::to_string(self)?;
        let Some(digits) = &self.digits else { return Ok(json) };
        // Only strings stand before the value, and in those each quote is escaped.
        Ok(json.replacen(&format!(r#","value":{}"#, self.value), &format!(r#","value":{digits}"#), 1))
    }

    /// The value as JSON, with all digits of a very long number.
    pub fn value_json(&self) -> String {
        self.digits.clone().unwrap_or_else(|| self.value.to_string())
    }

    /// The row with this failure in place of its value. It keeps its cost.
    #[must_use]
    pub fn failing(self, failure: Failure) -> Self {
        Self {
            value: Value::Null,
            digits: None,
            error: Some(failure),
            needs_review: true,
            fields: Vec::new(),
            warnings: Vec::new(),
            ..self
        }
    }

    /// The same result for an equal file, at no cost.
    pub(crate) fn copy_as(&self, id: String) -> Self {
        let copy_of = self.copy_of.clone().unwrap_or_else(|| self.id.clone());
        Self { id, copy_of: Some(copy_of), usage: Usage::default(), ..self.clone() }
    }

    /// Whether a later run would only pay for the same again: it has a value, or the model has declined.
    pub(crate) fn is_final(&self) -> bool {
        self.error.as_ref().is_none_or(|error| error.kind == ErrorKind::Declined.as_str())
    }

    /// The value, or else the draft's.
    pub(crate) fn best_value(&self) -> &Value {
        self.draft.as_ref().map_or(&self.value, |draft| &draft.value)
    }

    pub(crate) fn of_report(schema: Digest, report: &Report) -> Self {
        Self {
            version: VERSION,
            id: report.id().to_owned(),
            schema,
            source: Some(report.document().digest()),
            spec: None,
            model: report.attempts().iter().rev().find_map(|attempt| attempt.model()).map(str::to_owned),
            value: Value::Null,
            error: None,
            needs_review: report.needs_review(),
            reviewed: false,
            fields: report.fields().to_vec(),
            warnings: report.warnings().iter().map(Warning::from).collect(),
            usage: report.usage(),
            copy_of: None,
            draft: None,
            digits: None,
        }
    }
}

/// The report's own JSON, where a field may have been rounded and that JSON is the same value.
fn digits_of(value: &Value, report: &Report) -> Option<String> {
    let may_be_rounded = report.fields().iter().any(|field| field.doubts().contains(&Doubt::Repaired));
    let json = if may_be_rounded { report.json()? } else { return None };
    let has_long_number =
        json.split(|c: char| !c.is_ascii_digit() && c != '.').any(|digits| digits.len() > f64::DIGITS as usize);
    (has_long_number && serde_json::from_str::<Value>(&json).is_ok_and(|own| own == *value)).then_some(json)
}

impl Outcome {
    /// The outcome of an extraction; see [`Row::new`].
    pub fn new<T: Serialize>(schema: Digest, result: std::result::Result<&Extracted<T>, &repair_core::Error>) -> Self {
        Self { row: Row::new(schema, result), scope: result.err().map(repair_core::Error::scope) }
    }

    /// The outcome of a document that has failed by itself, before any call.
    pub fn failed(id: impl Into<String>, schema: Digest, failure: Failure) -> Self {
        Self { row: Row::failed(id, schema, failure), scope: Some(FailureScope::Input) }
    }
}

impl Failure {
    /// A failure of this kind.
    pub fn new(kind: impl Display, message: impl Display) -> Self {
        Self { kind: kind.to_string(), message: message.to_string() }
    }

    pub(crate) fn unreadable(cause: impl Display) -> Self {
        Self::new("unreadable", cause)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::FileTooLarge => Self::new(ErrorKind::InputTooLarge, error),
            _ => Self::unreadable(error),
        }
    }
}

impl From<&repair_core::Error> for Failure {
    fn from(error: &repair_core::Error) -> Self {
        Self::new(error.kind(), error.message())
    }
}

impl From<&Issue> for Warning {
    fn from(issue: &Issue) -> Self {
        Self {
            path: issue.path().to_string(),
            code: issue.code().to_string(),
            message: issue.to_string(),
            rule: issue.rule().map(str::to_owned),
            span: issue.span().map(|span| [span.start, span.end]),
            quote: issue.quote().map(str::to_owned),
            place: issue.place(),
        }
    }
}
