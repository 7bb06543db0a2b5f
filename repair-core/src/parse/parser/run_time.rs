//! Parsers from a JSON Schema that is known only at run time.

use std::borrow::Cow;
use std::fmt;
use std::sync::{Arc, LazyLock};

use jsonschema::paths::Location;
use regex::Regex;
use serde_json::{Value, json};

use super::{Options, Parser, loose_json};
use crate::model::issue::{Code, Findings, Issue};
use crate::model::json::Json;
use crate::model::path::{Path, Segment};
use crate::model::schema::{
    Schema, Shape, as_json_schema, check_spelling, is_before_2019, leave_out_noise, note_keywords, note_order,
};
use crate::util::text::{cap, one_line};

/// Formats that a model is told of in any draft, and that the older ones leave unchecked.
const NEWER_FORMATS: [&str; 2] = ["uuid", "date"];

/// A document that is not a JSON Schema, or refers to another document.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SchemaError(String);

impl fmt::Display for SchemaError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "invalid JSON Schema: {}", self.0)
    }
}

impl std::error::Error for SchemaError {}

pub(super) struct Validator<T> {
    pub(super) keywords: Keywords,
    pub(super) as_value: Option<fn(&T) -> &Value>,
}

impl<T> Validator<T> {
    pub(super) fn for_list(&self) -> Validator<Vec<T>> {
        Validator {
            keywords: Keywords { compiled: Arc::clone(&self.keywords.compiled), are_for_items: true },
            as_value: None,
        }
    }
}

pub(super) struct Keywords {
    compiled: Arc<jsonschema::Validator>,
    /// The value is a list, and they hold for each of its items.
    are_for_items: bool,
}

/// Refuses every reference, even if another crate of the program turns on `jsonschema`'s own fetching.
struct Offline;

impl jsonschema::Retrieve for Offline {
    fn retrieve(&self, _: &jsonschema::Uri<String>) -> Result<Value, Box<dyn std::error::Error + Send + Sync>> {
        Err("references to other documents are not fetched".into())
    }
}

impl Parser<Value> {
    /// A parser for a JSON Schema, with the same reading and issues as for a derived type.
    ///
    /// The schema may stand inside a provider's tool or response format, and may use OpenAPI's `nullable`. A property
    /// may have `x-grounded`, `x-inferred` and `x-sensitive`, and an object `x-cross` and `x-warn`, which act as the
    /// derive's attributes do. The model sees the required properties first.
    ///
    /// ```
    /// use serde_json::json;
    ///
    /// let schema = json!({"type": "object", "properties": {"age": {"type": "integer", "maximum": 120}}});
    /// let parser = repair_core::Parser::from_json_schema(&schema)?;
    /// assert_eq!(parser.parse("{'Age': '34'}")?.value, json!({"age": 34}));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the schema is invalid, or refers to another document: nothing is fetched. Also if one of those keywords is
    /// misspelt or names a field that is not there.
    pub fn from_json_schema(schema: &Value) -> Result<Self, SchemaError> {
        Self::from_noted(schema, schema)
    }

    /// As [`from_json_schema`](Self::from_json_schema), from JSON text. The model sees the properties in the text's order.
    ///
    /// # Errors
    ///
    /// As for `from_json_schema`, and if the text is no JSON.
    pub fn from_json_schema_str(text: &str) -> Result<Self, SchemaError> {
        let schema: Value = serde_json::from_str(text).map_err(|error| SchemaError(format!("not JSON: {error}")))?;
        let mut ordered = loose_json(text).unwrap_or_else(|| Json::from(&schema));
        note_order(&mut ordered, &mut 0);
        Self::from_noted(&schema, &ordered.to_value())
    }

    /// `noted` is the same schema, and may have notes.
    fn from_noted(schema: &Value, noted: &Value) -> Result<Self, SchemaError> {
        let written = schema;
        let schema = &as_json_schema(schema);
        let options = || jsonschema::options().with_retriever(Offline).should_validate_formats(true);
        let mut own_options = options();
        if is_before_2019(schema) {
            for format in NEWER_FORMATS {
                let newer = options().build(&json!({"format": format})).map_err(schema_error)?;
                own_options = own_options.with_format(format, move |text| newer.is_valid(&text.into()));
            }
        }
        // Pydantic uses these formats for values without a zone too, and writes durations such as `PT1H30S`.
        for format in ["date-time", "time"] {
            let strict = options().build(&json!({"format": format})).map_err(schema_error)?;
            let is_valid =
                move |text: &str| strict.is_valid(&text.into()) || strict.is_valid(&format!("{text}Z").into());
            own_options = own_options.with_format(format, is_valid);
        }
        own_options = own_options.with_format("duration", is_duration);
        let own_error = |fault: String| SchemaError(one_line(&fault));
        check_spelling(schema).map_err(own_error)?;
        let compiled = own_options.build(schema).map_err(schema_error)?;
        let keywords = Keywords { compiled: Arc::new(compiled), are_for_items: false };
        let validator = Some(Arc::new(Validator { keywords, as_value: Some(|value| value) }));
        let mut noted = as_json_schema(noted);
        leave_out_noise(&mut noted);
        note_keywords(&mut noted).map_err(own_error)?;
        let schema = Schema::new(noted, Some(written));
        schema.shape().check_extensions().map_err(own_error)?;
        Ok(Self { validator, ..Self::with(Cow::Owned(schema), Options::default()) })
    }
}

impl Keywords {
    /// Adds what the keywords that `align` does not know have to say.
    pub(super) fn check(&self, shape: &Shape, json: &Json, findings: &mut Findings) {
        if findings.issues.omitted() > 0 {
            return;
        }
        let value = json.to_value();
        let known: Vec<_> = findings.issues.kept.iter().map(|issue| issue.path.clone()).collect();
        for (error, path) in self.errors(&value) {
            let follows_from =
                |known: &Path| path.starts_with(known) || known.starts_with(&path) && repeats(&error, known, &path);
            if known.iter().any(follows_from) {
                continue;
            }
            // Only for an issue that is kept, since the search for a secret scans each map on the way.
            findings.issues.push(|| {
                let message = one_line(&error.masked_with("the value").to_string());
                let is_scalar = !error.instance().is_array() && !error.instance().is_object();
                let is_shown = is_scalar && !shape.may_hold_secret_at(json, &path);
                let got = is_shown.then(|| cap(&error.instance().to_string(), 60).into_owned());
                Issue { path, got, ..Issue::here(Code::Schema, message) }
            });
        }
    }

    fn errors<'a>(&'a self, value: &'a Value) -> impl Iterator<Item = (jsonschema::ValidationError<'a>, Path)> {
        let subjects: Vec<_> = match value.as_array() {
            Some(items) if self.are_for_items => {
                items.iter().enumerate().map(|(index, item)| (Path(vec![Segment::Index(index)]), item)).collect()
            }
            _ => vec![(Path::default(), value)],
        };
        subjects.into_iter().flat_map(|(holder, subject)| {
            self.compiled.iter_errors(subject).map(move |error| {
                let path = path_of(subject, error.instance_path()).under(&holder);
                (error, path)
            })
        })
    }
}

/// As ISO 8601 has it, where any unit may be left out.
fn is_duration(text: &str) -> bool {
    const FORM: &str = r"^-?P([0-9]+Y)?([0-9]+M)?([0-9]+W)?([0-9]+D)?(T([0-9]+H)?([0-9]+M)?([0-9]+(\.[0-9]+)?S)?)?$";
    static DURATION: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(FORM).ok());
    !text.ends_with(['P', 'T']) && DURATION.as_ref().is_some_and(|form| form.is_match(text))
}

/// Whether an error at a container only repeats an issue inside it.
fn repeats(error: &jsonschema::ValidationError<'_>, known: &Path, path: &Path) -> bool {
    use jsonschema::error::ValidationErrorKind as Kind;
    match error.kind() {
        Kind::Required { property } => known.0[path.0.len()..].first().and_then(Segment::key) == property.as_str(),
        Kind::AnyOf { .. } | Kind::OneOfNotValid { .. } | Kind::UniqueItems | Kind::AdditionalProperties { .. } => true,
        _ => false,
    }
}

fn path_of(mut value: &Value, location: &Location) -> Path {
    let mut path = Path::default();
    for step in location {
        let step = step.to_string();
        let (segment, child) = match (value, step.parse()) {
            (Value::Array(items), Ok(index)) => (Segment::Index(index), items.get(index)),
            _ => (Segment::Key(step.clone()), value.get(&step)),
        };
        value = child.unwrap_or(&Value::Null);
        path.0.push(segment);
    }
    path
}

/// The reason without the schema's own text, which may be long enough to crowd it out.
fn schema_error(error: jsonschema::ValidationError<'_>) -> SchemaError {
    let found = cap(&error.instance().to_string(), 60).into_owned();
    let reason = error.masked_with(found).to_string();
    let place = error.instance_path();
    SchemaError(one_line(&if place.is_empty() { reason } else { format!("at {place}: {reason}") }))
}
