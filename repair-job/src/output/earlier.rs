//! What an earlier run has written. It may have been killed in the middle of a row, and a person may have added to it.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};

use csv::ByteRecord;
use repair_document::text;
use serde::de::IgnoredAny;

use super::Format;
use super::table::{DETAILS, Table};
use crate::error::{At, Error, Result, Setting};
use crate::row::Row;

const START_OF_ROW: &[u8] = b"{\"version\"";
/// A spreadsheet may save the table again with any of these.
const DELIMITERS: [u8; 3] = *b",;\t";

/// A line of JSONL, or a row of a table.
pub(super) struct Stored {
    /// What is written to keep it as it is.
    pub(super) bytes: Vec<u8>,
    pub(super) content: Content,
}

pub(super) enum Content {
    /// With the cells that a person has added beside it, each by its position.
    Row(Box<Row>, Vec<(usize, Vec<u8>)>),
    /// A row of a person's own.
    Addition,
    /// The end of a table that is cut short, with its first cell. That may be a person's last row too.
    Last(String),
    Torn,
}

/// The file's content after its header. A table takes on the file's columns and delimiter.
pub(super) fn read<'a>(file: &'a File, format: &mut Format) -> Result<Box<dyn Iterator<Item = Result<Stored>> + 'a>> {
    let bytes = BufReader::new(text::decoded(file, None));
    Ok(match format {
        Format::Lines => Box::new(
            (1_u64..).zip(bytes.split(b'\n')).map(|(number, line)| of_line(line?).at(format_args!("line {number}"))),
        ),
        Format::Table(table) => Box::new(of_table(bytes, table)?),
    })
}

fn foreign() -> Error {
    Error::new("it holds something other than results").mended_by(Setting::Out)
}

fn of_line(line: Vec<u8>) -> Result<Stored> {
    let line = line.trim_ascii();
    let is_ours = line.starts_with(START_OF_ROW) || START_OF_ROW.starts_with(line);
    let content = match Row::from_json(line)? {
        Some(row) => Content::Row(row.into(), Vec::new()),
        None if is_ours && serde_json::from_slice::<IgnoredAny>(line).is_err() => Content::Torn,
        None => return Err(foreign()),
    };
    Ok(Stored { bytes: [line, b"\n"].concat(), content })
}

fn of_table<R: BufRead>(mut bytes: R, table: &mut Table) -> Result<impl Iterator<Item = Result<Stored>> + use<R>> {
    let mut first_line = Vec::new();
    bytes.read_until(b'\n', &mut first_line)?;
    if !first_line.trim_ascii().is_empty() {
        let header = |delimiter| Some((records(&first_line[..], delimiter).next()?.ok()?, delimiter));
        let mut headers = DELIMITERS.into_iter().filter_map(header);
        let (names, delimiter) =
            headers.find(|(names, _)| names.iter().any(|name| name == DETAILS.as_bytes())).ok_or_else(foreign)?;
        table.take_header(&names, delimiter)?;
    }
    let table = table.clone();
    let mut rows = records(bytes, table.delimiter).peekable();
    Ok(std::iter::from_fn(move || {
        let cells = rows.next()?;
        Some(cells.map_err(Error::from).and_then(|cells| of_cells(&cells, &table, rows.peek().is_none())))
    }))
}

fn of_cells(cells: &ByteRecord, table: &Table, is_last: bool) -> Result<Stored> {
    let details = cells.get(table.details_position());
    let is_cut = details
        .is_none_or(|cell| !cell.is_empty() && (cell.starts_with(START_OF_ROW) || START_OF_ROW.starts_with(cell)));
    let content = match Row::from_json(details.unwrap_or_default())? {
        Some(row) => Content::Row(row.into(), table.added_cells(cells)),
        None if is_last && is_cut && details.is_some() => Content::Torn,
        None if is_last => Content::Last(String::from_utf8_lossy(cells.get(0).unwrap_or_default()).into_owned()),
        None => Content::Addition,
    };
    Ok(Stored { bytes: table.record(cells)?, content })
}

fn records<R: Read>(bytes: R, delimiter: u8) -> csv::ByteRecordsIntoIter<R> {
    csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(bytes)
        .into_byte_records()
}
