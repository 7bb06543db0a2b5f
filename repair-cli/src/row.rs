//! The result for one input, which is a stored format.

use std::fmt::Display;

use repair_core::{Error, Extracted, Field, Issue, Report};
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub(crate) struct Row {
    version: u32,
    pub(crate) id: String,
    pub(crate) schema: String,
    pub(crate) value: Value,
    pub(crate) error: Option<Failure>,
    pub(crate) needs_review: bool,
    pub(crate) fields: Vec<Evidence>,
    pub(crate) warnings: Vec<Warning>,
    pub(crate) usage: Usage,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Failure {
    pub(crate) kind: String,
    pub(crate) message: String,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Evidence {
    pub(crate) path: String,
    span: Option<[usize; 2]>,
    confidence: Option<f64>,
    doubts: Vec<String>,
    pub(crate) needs_review: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Warning {
    path: String,
    code: String,
    pub(crate) message: String,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Usage {
    pub(crate) input_tokens: u64,
    pub(crate) output_tokens: u64,
}

impl Row {
    pub(crate) fn new(id: String, schema: &str, result: Result<Extracted<Value>, Error>) -> Self {
        match result {
            Ok(Extracted { value, report, .. }) => Self {
                version: VERSION,
                id,
                schema: schema.to_owned(),
                value,
                error: None,
                needs_review: report.needs_review(),
                fields: report.fields().iter().map(Evidence::of).collect(),
                warnings: report.warnings().iter().map(Warning::of).collect(),
                usage: Usage::of(&report),
            },
            Err(error) => Self { usage: Usage::of(error.report()), ..Self::failed(id, schema, Failure::of(&error)) },
        }
    }

    pub(crate) fn failed(id: String, schema: &str, failure: Failure) -> Self {
        Self {
            version: VERSION,
            id,
            schema: schema.to_owned(),
            value: Value::Null,
            error: Some(failure),
            needs_review: true,
            fields: Vec::new(),
            warnings: Vec::new(),
            usage: Usage::default(),
        }
    }
}

impl Failure {
    pub(crate) fn new(kind: impl Display, message: impl Display) -> Self {
        Self { kind: kind.to_string(), message: message.to_string() }
    }

    fn of(error: &Error) -> Self {
        let text = error.to_string();
        Self::new(error.kind(), text.strip_prefix(&format!("{}: ", error.kind())).unwrap_or(&text))
    }
}

impl Evidence {
    fn of(field: &Field) -> Self {
        Self {
            path: field.path().to_string(),
            span: field.span().map(|span| [span.start, span.end]),
            confidence: field.confidence(),
            doubts: field.doubts().iter().map(ToString::to_string).collect(),
            needs_review: field.needs_review(),
        }
    }
}

impl Warning {
    pub(crate) fn of_input(code: &str, message: String) -> Self {
        Self { path: String::new(), code: code.to_owned(), message }
    }

    fn of(issue: &Issue) -> Self {
        Self { path: issue.path().to_string(), code: issue.code().to_string(), message: issue.to_string() }
    }
}

impl Usage {
    fn of(report: &Report) -> Self {
        let usage = report.usage();
        Self { input_tokens: usage.input_tokens(), output_tokens: usage.output_tokens() }
    }
}
