//! Rows as CSV.

use std::collections::HashMap;

use csv::ByteRecord;
use repair_core::Schema;
use serde_json::Value;

use super::formulas::{as_json, as_text};
use crate::error::{Error, Result, Setting};
use crate::row::Row;

const BEFORE: [&str; 1] = ["id"];
/// The whole row as JSON, by which a later run goes on.
pub(super) const DETAILS: &str = "details";
const AFTER: [&str; 4] = ["needs_review", "review", "error", DETAILS];
/// Deeper objects stand as JSON in one cell, as lists do.
const MOST_DEPTH: usize = 3;
/// Without it, Excel takes the file for one in the computer's own code page.
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

#[derive(Clone)]
pub(super) struct Table {
    pub(super) delimiter: u8,
    /// For each column of the value, the keys that lead to it.
    columns: Vec<Vec<String>>,
    /// The file's header, to which a person may have added.
    names: ByteRecord,
    /// Where each of our own columns stands in it.
    positions: Vec<usize>,
    /// By id, the cells that a person has added beside a row that is being redone.
    carried: HashMap<String, Vec<(usize, Vec<u8>)>>,
}

impl Table {
    pub(super) fn new(schema: &Schema, delimiter: u8) -> Self {
        let root = schema.to_value();
        let mut columns = Vec::new();
        add_columns(&mut columns, &root, &root, Vec::new());
        let name = |keys: &Vec<String>| match keys.join(".") {
            _ if keys.is_empty() => "value".to_owned(),
            name if BEFORE.contains(&&*name) || AFTER.contains(&&*name) => format!("value.{name}"),
            name => as_text(&name, delimiter),
        };
        let own = columns.iter().map(name);
        let names: ByteRecord =
            BEFORE.map(String::from).into_iter().chain(own).chain(AFTER.map(String::from)).collect();
        Self { delimiter, columns, positions: (0..names.len()).collect(), names, carried: HashMap::new() }
    }

    /// Goes on with the columns of an existing file, which must hold all of ours.
    pub(super) fn take_header(&mut self, names: &ByteRecord, delimiter: u8) -> Result<()> {
        let mut positions = Vec::new();
        for own in &self.names {
            let position = (0..names.len()).find(|position| names[*position] == *own && !positions.contains(position));
            positions.push(
                position.ok_or_else(|| Error::new("it has the columns of another schema").mended_by(Setting::Out))?,
            );
        }
        self.positions = positions;
        self.names = names.clone();
        self.delimiter = delimiter;
        Ok(())
    }

    pub(super) fn details_position(&self) -> usize {
        self.positions.last().copied().unwrap_or_default()
    }

    /// Those that are in none of our columns, each with its position.
    pub(super) fn added_cells(&self, cells: &ByteRecord) -> Vec<(usize, Vec<u8>)> {
        let added =
            cells.iter().enumerate().filter(|(position, cell)| !cell.is_empty() && !self.positions.contains(position));
        added.map(|(position, cell)| (position, cell.to_vec())).collect()
    }

    pub(super) fn carry_over(&mut self, id: &str, added_cells: Vec<(usize, Vec<u8>)>) {
        if !added_cells.is_empty() {
            self.carried.insert(id.to_owned(), added_cells);
        }
    }

    pub(super) fn header(&self) -> Result<Vec<u8>> {
        Ok([BYTE_ORDER_MARK, &self.record(&self.names)?].concat())
    }

    pub(super) fn line(&mut self, row: &Row) -> Result<Vec<u8>> {
        let own = self.positions.iter().copied().zip(self.cells(row)?.into_iter().map(String::into_bytes));
        let mut cells = vec![Vec::new(); self.names.len()];
        for (position, cell) in own.chain(self.carried.remove(&row.id).into_iter().flatten()) {
            cells.resize(cells.len().max(position + 1), Vec::new());
            cells[position] = cell;
        }
        self.record(&cells.into())
    }

    pub(super) fn record(&self, cells: &ByteRecord) -> Result<Vec<u8>> {
        let mut writer = csv::WriterBuilder::new().delimiter(self.delimiter).from_writer(Vec::new());
        writer.write_byte_record(cells)?;
        Ok(writer.into_inner().map_err(csv::IntoInnerError::into_error)?)
    }

    fn cells(&self, row: &Row) -> Result<Vec<String>> {
        let text = |text: &str| as_text(text, self.delimiter);
        let mut cells = vec![text(&row.id)];
        for keys in &self.columns {
            cells.push(match keys.iter().fold(&row.value, |value, key| &value[key]) {
                Value::Null => String::new(),
                Value::String(string) => text(string),
                other => as_json(other)?,
            });
        }
        let doubtful = row.fields.iter().filter(|field| field.needs_review()).map(|field| field.path().to_string());
        let review: Vec<_> = doubtful.chain(row.warnings.iter().map(|warning| warning.message.clone())).collect();
        let error = row.error.as_ref().map(|error| format!("{}: {}", error.kind, error.message));
        cells.push(row.needs_review.to_string());
        cells.push(text(&review.join(", ")));
        cells.push(text(&error.unwrap_or_default()));
        cells.push(as_json(row)?);
        Ok(cells)
    }
}

fn add_columns(columns: &mut Vec<Vec<String>>, root: &Value, schema: &Value, keys: Vec<String>) {
    match properties(root, schema) {
        Some(properties) if keys.len() < MOST_DEPTH => {
            for (name, property) in properties {
                add_columns(columns, root, property, [&keys[..], std::slice::from_ref(name)].concat());
            }
        }
        _ => columns.push(keys),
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
