//! Rows as the lines of a sheet: one for each document, or one for each item of a list.

use std::collections::HashMap;

use repair_core::{Field, Schema};
use serde_json::Value;

use super::columns::Column;
use super::formulas::{as_cell, as_text};
use super::table::BYTE_ORDER_MARK;
use crate::error::{Error, Result};
use crate::row::Row;

const BEFORE: [&str; 2] = ["id", "item"];
const AFTER: [&str; 5] = ["needs_review", "review", "error", "reviewed", "copy_of"];
const NO_REASON: &str = "Nothing shows that it is right.";

#[derive(Clone)]
pub(super) struct Sheet {
    /// Those of the document, which stand in each of its lines.
    columns: Vec<Column>,
    list: Option<Column>,
}

pub(super) struct Cell {
    pub(super) value: Value,
    pub(super) is_date: bool,
    /// Why it needs review. Empty if it does not.
    pub(super) reasons: Vec<&'static str>,
}

impl Sheet {
    /// One sheet of the documents, and one for each list.
    pub(super) fn all(schema: &Schema) -> Vec<Self> {
        let (lists, columns): (Vec<_>, _) =
            Column::all(&schema.to_value()).into_iter().partition(|it| it.items.is_some());
        let of_lists = lists.into_iter().map(|list| Self { columns: Vec::new(), list: Some(list) });
        [Self { columns, list: None }].into_iter().chain(of_lists).collect()
    }

    /// The items of the list at `path`, each beside its document's own fields.
    pub(super) fn of_items(schema: &Schema, path: &str) -> Result<Self> {
        let mut sheets = Self::all(schema);
        let columns = sheets.remove(0).columns;
        let names: Vec<_> = sheets.iter().map(Self::name).collect();
        let Some(index) = names.iter().position(|name| name == path.trim_end_matches("[]")) else {
            let known = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
            return Err(Error::new(format_args!(
                "the schema has no list {path:?} outside other lists; it has {known}"
            )));
        };
        Ok(Self { columns, list: sheets.swap_remove(index).list })
    }

    pub(super) fn name(&self) -> String {
        self.list.as_ref().map_or_else(|| "documents".to_owned(), Column::name)
    }

    pub(super) fn header(&self) -> Vec<String> {
        let prefix = if self.columns.is_empty() { String::new() } else { self.name() + "." };
        let of_items = self.item_columns().iter().map(|column| format!("{prefix}{}", column.name()));
        let own = self.columns.iter().map(Column::name).chain(of_items);
        let is_taken = |name: &str| BEFORE.contains(&name) || AFTER.contains(&name);
        let own = own.map(|name| if is_taken(&name) { format!("value.{name}") } else { name });
        let before = BEFORE.into_iter().take(1 + usize::from(self.list.is_some()));
        before.map(String::from).chain(own).chain(AFTER.map(String::from)).collect()
    }

    fn item_columns(&self) -> &[Column] {
        self.list.as_ref().and_then(|list| list.items.as_deref()).unwrap_or_default()
    }

    /// A document without items keeps a line wherever its own fields are shown, or a warning says that it may have some.
    pub(super) fn lines(&self, row: &Row) -> Vec<Vec<Cell>> {
        let doubts = doubts_of(row);
        let items = self.list.as_ref().and_then(|list| list.value_in(row.best_value()).as_array());
        let items: Vec<_> = items.into_iter().flatten().enumerate().collect();
        if items.is_empty() && (self.list.is_none() || !self.columns.is_empty() || !row.warnings.is_empty()) {
            return vec![self.line(row, None, &doubts)];
        }
        items.into_iter().map(|item| self.line(row, Some(item), &doubts)).collect()
    }

    fn line(&self, row: &Row, item: Option<(usize, &Value)>, doubts: &Doubts) -> Vec<Cell> {
        let plain = |value: Value| Cell { value, is_date: false, reasons: Vec::new() };
        let mut cells = vec![plain(row.id.as_str().into())];
        cells.extend(self.list.is_some().then(|| plain(item.map(|(index, _)| index + 1).into())));
        let mut review = Vec::new();
        let mut add = |column: &Column, holder: &Value, start: &str| {
            let pointer = column.keys.iter().fold(start.to_owned(), |pointer, key| pointer + &pointer_step(key));
            let reasons = doubts.get(&pointer).cloned().unwrap_or_default();
            review.extend((!reasons.is_empty()).then(|| column.name()));
            cells.push(Cell { value: column.value_in(holder).clone(), is_date: column.is_date, reasons });
        };
        for column in &self.columns {
            add(column, row.best_value(), "");
        }
        let list: String = self.list.iter().flat_map(|list| &list.keys).map(|key| pointer_step(key)).collect();
        let (index, holder) = item.unwrap_or((0, &Value::Null));
        for column in self.item_columns() {
            add(column, holder, &format!("{list}/{index}"));
        }
        let is_whole_in_doubt = row.needs_review && (item.is_none() || row.error.is_some() || !row.warnings.is_empty());
        let needs_review = is_whole_in_doubt || !review.is_empty();
        review.extend(row.warnings.iter().map(|warning| warning.message.clone()));
        review.dedup();
        let error = row.error.as_ref().map(|error| format!("{}: {}", error.kind, error.message));
        let review = Some(review.join(", ")).filter(|text| !text.is_empty());
        cells.extend(
            [needs_review.into(), review.into(), error.into(), row.reviewed.into(), row.copy_of.clone().into()]
                .map(plain),
        );
        cells
    }

    pub(super) fn csv_header(&self, delimiter: u8) -> Result<Vec<u8>> {
        let names = self.header().iter().map(|name| as_text(name, delimiter)).collect();
        Ok([BYTE_ORDER_MARK, &csv_of([names], delimiter)?].concat())
    }

    pub(super) fn csv_lines(&self, row: &Row, delimiter: u8) -> Result<Vec<u8>> {
        let texts = |cells: Vec<Cell>| cells.iter().map(|cell| as_cell(&cell.value, delimiter)).collect();
        csv_of(self.lines(row).into_iter().map(texts).collect::<serde_json::Result<Vec<_>>>()?, delimiter)
    }
}

fn csv_of(lines: impl IntoIterator<Item = Vec<String>>, delimiter: u8) -> Result<Vec<u8>> {
    let mut writer = csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
    lines.into_iter().try_for_each(|line| writer.write_record(line))?;
    Ok(writer.into_inner().map_err(csv::IntoInnerError::into_error)?)
}

/// By JSON Pointer, the reasons to look at a value or at something inside it.
type Doubts = HashMap<String, Vec<&'static str>>;

fn doubts_of(row: &Row) -> Doubts {
    let fields = row.draft.as_ref().map_or(&row.fields, |draft| &draft.fields);
    let mut doubts = Doubts::new();
    for field in fields.iter().filter(|field| Field::needs_review(field)) {
        let pointer = field.path().pointer();
        let reasons =
            field.doubts().iter().map(|doubt| doubt.reason()).chain(field.doubts().is_empty().then_some(NO_REASON));
        for end in pointer.match_indices('/').map(|(end, _)| end).chain([pointer.len()]) {
            let known = doubts.entry(pointer[..end].to_owned()).or_default();
            let new: Vec<_> = reasons.clone().filter(|reason| !known.contains(reason)).collect();
            known.extend(new);
        }
    }
    doubts
}

fn pointer_step(key: &str) -> String {
    format!("/{}", key.replace('~', "~0").replace('/', "~1"))
}
