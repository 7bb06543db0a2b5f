//! The rows of a CSV file.

use std::io::Read;

use anyhow::{Context, bail};
use csv::{ByteRecord, Reader, ReaderBuilder};

use super::document::unreadable;
use super::{Arguments, Record, Visitor};
use crate::text;

const DELIMITERS: [u8; 4] = *b",;\t|";
/// The header is sought so far into the file, since a title may stand above it.
const HEAD_BYTES: u64 = 64 << 10;
const HEAD_ROWS: usize = 10;
/// A row of our own after the file's last. A quote that is never closed swallows it, as it does the rows before.
const LAST_ROW: &[u8] = b"\n\0";

struct Header {
    delimiter: u8,
    /// How many rows stand above it.
    row: usize,
    width: usize,
    id: Option<usize>,
    text: usize,
}

pub(super) fn read(file: &mut dyn Read, arguments: &Arguments, visit: Visitor<'_>) -> anyhow::Result<()> {
    let mut head = Vec::new();
    Read::take(&mut *file, HEAD_BYTES).read_to_end(&mut head)?;
    let header = Header::find(&head, arguments)?;
    let mut reader = reader(head.chain(file).chain(LAST_ROW), header.delimiter);
    let mut rows = reader.byte_records().skip(header.row + 1).peekable();
    while let Some(cells) = rows.next() {
        let cells = cells?;
        let place = || format!("row {}", cells.position().map_or(0, |position| position.record() + 1));
        if rows.peek().is_none() && cells.as_slice() != &LAST_ROW[1..] {
            bail!("{}: a quote is opened and never closed", place());
        }
        let is_blank = cells.iter().all(|cell| cell.trim_ascii().is_empty());
        if rows.peek().is_some() && !is_blank {
            header.record(&cells).and_then(&mut *visit).with_context(place)?;
        }
    }
    Ok(())
}

fn reader<R: Read>(bytes: R, delimiter: u8) -> Reader<R> {
    ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(bytes)
}

impl Header {
    /// The first row that names the columns, under any delimiter. Failing that, the widest says what is missing.
    fn find(head: &[u8], arguments: &Arguments) -> anyhow::Result<Self> {
        let mut candidates = Vec::new();
        for delimiter in DELIMITERS {
            let rows = reader(head, delimiter).into_byte_records().map_while(Result::ok).take(HEAD_ROWS);
            candidates.extend(rows.enumerate().map(|(row, cells)| (row, delimiter, cells)));
        }
        candidates.sort_by_key(|(row, _, cells)| (*row, std::cmp::Reverse(cells.len())));
        let mut headers = candidates.iter().map(|(row, delimiter, cells)| {
            let names: Vec<_> = cells.iter().map(String::from_utf8_lossy).collect();
            let (id, text) = arguments.columns(&names.iter().map(|name| unquoted(name)).collect::<Vec<_>>())?;
            Ok(Self { delimiter: *delimiter, row: *row, width: cells.len(), id, text })
        });
        let first = headers.next().context("the file is empty")?;
        first.or_else(|mistake| headers.find_map(Result::ok).ok_or(mistake))
    }

    fn record(&self, cells: &ByteRecord) -> anyhow::Result<Record> {
        let cell = |place: usize| str::from_utf8(cells.get(place).unwrap_or_default()).map_err(|_| text::not_utf8());
        let id = self.id.map(cell).transpose()?.map(|id| id.trim().to_owned());
        if id.as_ref().is_some_and(String::is_empty) {
            bail!("the id is empty");
        }
        let text = if cells.iter().skip(self.width).any(|cell| !cell.trim_ascii().is_empty()) {
            let delimiter = char::from(self.delimiter);
            Err(unreadable(format_args!(
                "it has more cells than the header; put quotes around a text with {delimiter:?}"
            )))
        } else {
            Ok(text::with_plain_line_ends(cell(self.text)?.to_owned()))
        };
        Ok(Record { id, text })
    }
}

/// A quote after a space is no quote to a CSV reader.
fn unquoted(name: &str) -> &str {
    name.trim().trim_matches('"')
}
