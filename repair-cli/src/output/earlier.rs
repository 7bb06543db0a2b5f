//! The rows that an earlier run has written, which may have been killed in the middle of one.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};

use anyhow::bail;
use serde::Deserialize;

use super::Format;
use super::table::{DETAILS, Table};
use crate::row::{Row, VERSION};
use crate::text;

const START_OF_ROW: &[u8] = b"{\"version\"";
const FOREIGN: &str = "it holds something other than results of `repair extract`; give --out a new file";

pub(super) fn read(file: &File, format: &Format, visit: impl FnMut(Row) -> anyhow::Result<()>) -> anyhow::Result<()> {
    let bytes = text::decoded(file, None);
    match format {
        Format::Lines => read_lines(bytes, visit),
        Format::Table(table) => read_table(bytes, table, visit),
    }
}

fn read_lines(bytes: impl Read, mut visit: impl FnMut(Row) -> anyhow::Result<()>) -> anyhow::Result<()> {
    for (number, line) in (1_u64..).zip(BufReader::new(bytes).split(b'\n')) {
        let line = line?;
        let line = line.trim_ascii();
        let is_ours = line.starts_with(START_OF_ROW) || START_OF_ROW.starts_with(line);
        match parse(line)? {
            Some(row) => visit(row)?,
            None if is_ours && serde_json::from_slice::<serde::de::IgnoredAny>(line).is_err() => {}
            None => bail!("line {number}: {FOREIGN}"),
        }
    }
    Ok(())
}

fn read_table(bytes: impl Read, table: &Table, mut visit: impl FnMut(Row) -> anyhow::Result<()>) -> anyhow::Result<()> {
    let reader = csv::ReaderBuilder::new().has_headers(false).flexible(true).from_reader(bytes);
    let mut records = reader.into_byte_records().peekable();
    let Some(header) = records.next().transpose()? else { return Ok(()) };
    if header.iter().next_back() != Some(DETAILS.as_bytes()) {
        bail!(FOREIGN);
    }
    if !header.iter().eq(table.names().iter().map(|name| name.as_bytes())) {
        bail!("it has the columns of another schema; give --out a new file");
    }
    while let Some(cells) = records.next().transpose()? {
        match parse(cells.get(header.len() - 1).unwrap_or_default())? {
            Some(row) if table.shows(&row, &cells)? => visit(row)?,
            None if records.peek().is_none() => {}
            // It would be written anew from its details, and the edit lost.
            _ => {
                let number = cells.position().map_or(0, |position| position.record() + 1);
                bail!("row {number} has been edited; give --out a new file");
            }
        }
    }
    Ok(())
}

/// The version is read first, since a later one may have any other form.
fn parse(json: &[u8]) -> anyhow::Result<Option<Row>> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }

    match serde_json::from_slice(json) {
        Ok(Versioned { version: VERSION }) => Ok(serde_json::from_slice(json).ok()),
        Ok(Versioned { version }) => {
            bail!("it has a row of version {version}, and this release reads version {VERSION}")
        }
        Err(_) => Ok(None),
    }
}
