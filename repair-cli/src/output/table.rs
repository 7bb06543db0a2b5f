//! Rows as CSV, in which no cell can become a formula.

use std::borrow::Cow;

use serde_json::Value;

use crate::row::Row;
use crate::schema::Schema;

const BEFORE: [&str; 1] = ["id"];
/// The whole row as JSON, by which a later run goes on.
pub(super) const DETAILS: &str = "details";
const AFTER: [&str; 4] = ["needs_review", "review", "error", DETAILS];
/// Deeper objects stand as JSON in one cell, as lists do.
const MOST_DEPTH: usize = 3;
const FORMULA_SIGNS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

pub(super) struct Table {
    /// For each column of the value, the keys that lead to it.
    columns: Vec<Vec<String>>,
}

impl Table {
    pub(super) fn new(schema: &Schema) -> Self {
        let root = schema.parser.schema().to_value();
        let mut table = Self { columns: Vec::new() };
        table.add_columns(&root, &root, Vec::new());
        table
    }

    fn add_columns(&mut self, root: &Value, schema: &Value, keys: Vec<String>) {
        match properties(root, schema) {
            Some(properties) if keys.len() < MOST_DEPTH => {
                for (name, property) in properties {
                    self.add_columns(root, property, [&keys[..], std::slice::from_ref(name)].concat());
                }
            }
            _ => self.columns.push(keys),
        }
    }

    pub(super) fn names(&self) -> Vec<String> {
        let name = |keys: &Vec<String>| match keys.join(".") {
            _ if keys.is_empty() => "value".to_owned(),
            name if BEFORE.contains(&&*name) || AFTER.contains(&&*name) => format!("value.{name}"),
            name => as_text(&name).into_owned(),
        };
        let own = self.columns.iter().map(name);
        BEFORE.map(String::from).into_iter().chain(own).chain(AFTER.map(String::from)).collect()
    }

    pub(super) fn header(&self) -> anyhow::Result<Vec<u8>> {
        record(self.names())
    }

    pub(super) fn line(&self, row: &Row) -> anyhow::Result<Vec<u8>> {
        record(self.cells(row)?)
    }

    /// Whether the cells before the details are still those of the row.
    pub(super) fn shows(&self, row: &Row, cells: &csv::ByteRecord) -> anyhow::Result<bool> {
        let mut own = self.cells(row)?;
        own.pop();
        Ok(own.iter().zip(cells).all(|(own, cell)| own.as_bytes() == cell))
    }

    fn cells(&self, row: &Row) -> anyhow::Result<Vec<String>> {
        let mut cells = vec![as_text(&row.id).into_owned()];
        for keys in &self.columns {
            cells.push(match keys.iter().fold(&row.value, |value, key| &value[key]) {
                Value::Null => String::new(),
                Value::String(text) => as_text(text).into_owned(),
                other => other.to_string(),
            });
        }
        let doubtful = row.fields.iter().filter(|field| field.needs_review).map(|field| field.path.as_str());
        let review: Vec<_> = doubtful.chain(row.warnings.iter().map(|warning| warning.message.as_str())).collect();
        let error = row.error.as_ref().map(|error| format!("{}: {}", error.kind, error.message));
        cells.push(row.needs_review.to_string());
        cells.push(as_text(&review.join(", ")).into_owned());
        cells.push(error.unwrap_or_default());
        cells.push(serde_json::to_string(row)?);
        Ok(cells)
    }
}

/// Of a schema that is one object with fixed keys, or that or `null`.
fn properties<'a>(root: &'a Value, mut schema: &'a Value) -> Option<&'a serde_json::Map<String, Value>> {
    // References may run in a circle.
    for _ in 0..10 {
        let parts = ["anyOf", "oneOf", "allOf"].iter().filter_map(|key| schema[key].as_array()).flatten();
        let mut inner: Vec<_> = parts.filter(|part| part["type"] != "null").collect();
        if let Some(reference) = schema["$ref"].as_str() {
            inner.push(root.pointer(reference.strip_prefix('#')?)?);
        }
        let keeps_others = schema.get("patternProperties").is_some()
            || schema.get("additionalProperties").is_some_and(|others| *others != false);
        match (schema["properties"].as_object(), &inner[..]) {
            (Some(properties), []) if !properties.is_empty() && !keeps_others => return Some(properties),
            (None, [only]) => schema = only,
            _ => break,
        }
    }
    None
}

/// A spreadsheet shows what follows an apostrophe as text.
fn as_text(cell: &str) -> Cow<'_, str> {
    let could_run = cell.trim_start().starts_with(FORMULA_SIGNS) || cell.starts_with(['\t', '\r', '\n']);
    if could_run { format!("'{cell}").into() } else { cell.into() }
}

fn record(cells: Vec<String>) -> anyhow::Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(cells)?;
    Ok(writer.into_inner()?)
}
