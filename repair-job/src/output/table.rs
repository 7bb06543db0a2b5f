//! Rows as CSV.

use std::collections::HashMap;

use csv::ByteRecord;
use repair_core::Schema;

use super::columns::Column;
use super::formulas::{as_cell, as_json, as_text};
use crate::error::{Error, Result, Setting};
use crate::row::Row;

const BEFORE: [&str; 1] = ["id"];
/// The whole row as JSON, by which a later run goes on.
pub(super) const DETAILS: &str = "details";
const AFTER: [&str; 4] = ["needs_review", "review", "error", DETAILS];
/// Without it, Excel takes the file for one in the computer's own code page.
pub(super) const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

#[derive(Clone)]
pub(super) struct Table {
    pub(super) delimiter: u8,
    columns: Vec<Column>,
    /// The file's header, to which a person may have added.
    names: ByteRecord,
    /// Where each of our own columns stands in it.
    positions: Vec<usize>,
    /// By id, the cells that a person has added beside a row that is being redone.
    carried: HashMap<String, Vec<(usize, Vec<u8>)>>,
}

impl Table {
    pub(super) fn new(schema: &Schema, delimiter: u8) -> Self {
        let columns = Column::all(&schema.to_value());
        let name = |column: &Column| match column.name() {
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
        for column in &self.columns {
            cells.push(as_cell(column.value_in(row.best_value()), self.delimiter)?);
        }
        let doubtful = row.fields.iter().filter(|field| field.needs_review()).map(|field| field.path().to_string());
        let warnings = row.warnings.iter().map(|warning| warning.message.clone());
        let review: Vec<_> =
            doubtful.chain(warnings).chain(row.copy_of.iter().map(|id| format!("a copy of {id}"))).collect();
        let error = row.error.as_ref().map(|error| format!("{}: {}", error.kind, error.message));
        cells.push(row.needs_review.to_string());
        cells.push(text(&review.join(", ")));
        cells.push(text(&error.unwrap_or_default()));
        cells.push(as_json(row)?);
        Ok(cells)
    }
}
