//! JSONL on standard input, answered line by line, so that another program can keep one process running.

use std::io::{self, BufRead, Read};
use std::path::Path;

use repair_core::Digest;
use repair_document::text;

use super::files::{STANDARD_INPUT, is_row};
use super::{Content, Format, Found, InputRow, Inputs, Source, Unread, lines};
use crate::error::Result;
use crate::row::Failure;

pub(crate) struct Live {
    inputs: Inputs,
    first_line: Vec<u8>,
}

impl Live {
    pub(crate) fn is_possible(inputs: &Inputs) -> bool {
        let may_be_rows = matches!(inputs.format, None | Some(Format::Jsonl)) && inputs.encoding.is_none();
        may_be_rows && inputs.paths == [Path::new(STANDARD_INPUT)]
    }

    /// Waits for the first line. If that is no row, all of the input is read as usual.
    pub(crate) fn open(inputs: Inputs) -> Result<Source> {
        let first_line = next_line()?;
        if is_row(&first_line, &inputs) {
            return Ok(Source::Live(Self { inputs, first_line }));
        }
        Ok(Source::Found(Found::of_standard_input(inputs, first_line)?.into()))
    }

    /// A line that is no row becomes a failed one, so that each line gets an answer.
    pub(crate) fn for_each(self, mut visit: impl FnMut(Unread) -> Result<()>) -> Result<()> {
        let mut line = self.first_line;
        let mut number = 0_u64;
        while !line.is_empty() {
            if !line.trim_ascii().is_empty() {
                number += 1;
                let row = lines::row(&line, &self.inputs.columns);
                let InputRow { id, text } =
                    row.unwrap_or_else(|error| InputRow { id: None, text: Err(Failure::unreadable(error)) });
                let id = id.unwrap_or_else(|| format!("{STANDARD_INPUT}:{number}"));
                visit(Unread { key: Digest::of(&id), id, content: Content::Row(text) })?;
            }
            if !line.ends_with(b"\n") {
                io::stdin().lock().skip_until(b'\n')?;
            }
            line = next_line()?;
        }
        Ok(())
    }
}

fn next_line() -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    io::stdin().lock().take(text::MOST_BYTES + 1).read_until(b'\n', &mut line)?;
    Ok(line)
}
