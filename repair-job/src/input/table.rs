//! The rows of a CSV file.

use std::io::{self, Read};

use csv::{ByteRecord, Reader, ReaderBuilder};
use repair_document::text;

use super::{Columns, InputRow, Visitor, as_text};
use crate::error::{At, Error, Result};
use crate::row::Failure;

const DELIMITERS: [u8; 4] = *b",;\t|";
/// The header is sought so far into the file, since a title may stand above it.
const HEAD_BYTES: u64 = 64 << 10;
const HEAD_ROWS: usize = 10;

pub(super) struct Header {
    delimiter: u8,
    /// How many rows stand above it.
    row: usize,
    width: usize,
    id: Option<usize>,
    text: usize,
}

pub(super) fn read(file: &mut dyn Read, columns: &Columns, visit: Visitor<'_>) -> Result<()> {
    let (header, head) = read_header(file, columns)?;
    let checked = QuoteCheck { bytes: head.chain(file), delimiter: header.delimiter, state: State::CellStart, row: 1 };
    for cells in reader(checked, header.delimiter).byte_records().skip(header.row + 1) {
        let cells = cells?;
        if cells.iter().any(|cell| !cell.trim_ascii().is_empty()) {
            let number = cells.position().map_or(0, |position| position.record() + 1);
            header.row(&cells).and_then(&mut *visit).at(format_args!("row {number}"))?;
        }
    }
    Ok(())
}

/// Gives the bytes that it has read, too.
pub(super) fn read_header(file: &mut dyn Read, columns: &Columns) -> Result<(Header, Vec<u8>)> {
    let mut head = Vec::new();
    file.take(HEAD_BYTES).read_to_end(&mut head)?;
    Ok((Header::find(&head, columns)?, head))
}

fn reader<R: Read>(bytes: R, delimiter: u8) -> Reader<R> {
    ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(bytes)
}

impl Header {
    /// The first row that names the columns, under any delimiter. Failing that, the widest says what is missing.
    fn find(head: &[u8], columns: &Columns) -> Result<Self> {
        let mut candidates = Vec::new();
        for delimiter in DELIMITERS {
            let rows = reader(head, delimiter).into_byte_records().map_while(csv::Result::ok).take(HEAD_ROWS);
            candidates.extend(rows.enumerate().map(|(row, cells)| (row, delimiter, cells)));
        }
        candidates.sort_by_key(|(row, _, cells)| (*row, std::cmp::Reverse(cells.len())));
        let mut headers = candidates.iter().map(|(row, delimiter, cells)| {
            let names: Vec<_> = cells.iter().map(String::from_utf8_lossy).collect();
            let (id, text) = columns.find(&names.iter().map(|name| unquoted(name)).collect::<Vec<_>>())?;
            Ok(Self { delimiter: *delimiter, row: *row, width: cells.len(), id, text })
        });
        let first = headers.next().ok_or_else(|| Error::new("the file is empty"))?;
        first.or_else(|mistake| headers.find_map(Result::ok).ok_or(mistake))
    }

    fn row(&self, cells: &ByteRecord) -> Result<InputRow> {
        let cell = |position: usize| as_text(cells.get(position).unwrap_or_default());
        let id = self.id.map(cell).transpose()?.map(|id| id.trim().to_owned());
        if id.as_ref().is_some_and(String::is_empty) {
            return Err(Error::new("the id is empty"));
        }
        let text = if cells.iter().skip(self.width).any(|cell| !cell.trim_ascii().is_empty()) {
            let delimiter = char::from(self.delimiter);
            let message = format!("it has more cells than the header; put quotes around a text with {delimiter:?}");
            Err(Failure::unreadable(message))
        } else {
            Ok(text::with_plain_line_ends(cell(self.text)?))
        };
        Ok(InputRow { id, text })
    }
}

/// A quote after a space is no quote to a CSV reader.
fn unquoted(name: &str) -> &str {
    name.trim().trim_matches('"')
}

/// Fails at a quote that swallows the rows after it, which the `csv` crate lets pass: one that is never closed, or one
/// that a later line closes in the middle of a cell, as the inch mark of `5" disk` does.
struct QuoteCheck<R> {
    bytes: R,
    delimiter: u8,
    state: State,
    row: u64,
}

#[derive(Clone, Copy)]
enum State {
    CellStart,
    Bare,
    Quoted { spans_lines: bool },
    AfterQuote { spans_lines: bool },
}

impl<R> QuoteCheck<R> {
    fn take(&mut self, byte: u8) -> io::Result<()> {
        let is_line_end = matches!(byte, b'\n' | b'\r');
        self.state = match self.state {
            State::Quoted { spans_lines } if byte == b'"' => State::AfterQuote { spans_lines },
            State::Quoted { spans_lines } => State::Quoted { spans_lines: spans_lines || is_line_end },
            State::AfterQuote { spans_lines } if byte == b'"' => State::Quoted { spans_lines },
            State::CellStart if byte == b'"' => State::Quoted { spans_lines: false },
            _ if is_line_end || byte == self.delimiter => {
                self.row += u64::from(byte == b'\n');
                State::CellStart
            }
            State::AfterQuote { .. } if byte == b' ' => self.state,
            State::AfterQuote { spans_lines: true } => return Err(self.fault("and closed inside a later row's text")),
            _ => State::Bare,
        };
        Ok(())
    }

    fn fault(&self, end: &str) -> io::Error {
        io::Error::new(io::ErrorKind::InvalidData, format!("row {}: a quote is opened {end}", self.row))
    }
}

impl<R: Read> Read for QuoteCheck<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.bytes.read(buffer)?;
        if count == 0 && matches!(self.state, State::Quoted { .. }) {
            return Err(self.fault("and never closed"));
        }
        buffer[..count].iter().try_for_each(|byte| self.take(*byte))?;
        Ok(count)
    }
}
