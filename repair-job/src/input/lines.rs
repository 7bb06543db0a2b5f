//! The rows of a JSONL file.

use std::io::{BufRead, BufReader, Read};

use repair_document::text;
use serde_json::{Map, Value};

use super::{Columns, InputRow, Visitor, as_text};
use crate::error::{At, Error, Result};
use crate::row::Failure;

pub(super) fn read(file: &mut dyn Read, columns: &Columns, visit: Visitor<'_>) -> Result<()> {
    let mut reader = BufReader::new(file);
    let mut line = Vec::new();
    for number in 1_u64.. {
        line.clear();
        if reader.by_ref().take(text::MOST_BYTES + 1).read_until(b'\n', &mut line)? == 0 {
            break;
        }
        if !line.trim_ascii().is_empty() {
            row(&line, columns).and_then(&mut *visit).at(format_args!("line {number}"))?;
        }
    }
    Ok(())
}

pub(super) fn row(line: &[u8], columns: &Columns) -> Result<InputRow> {
    if line.len() as u64 > text::MOST_BYTES {
        return Err(text::too_large().into());
    }
    // Files that were joined have a mark at the start of each.
    let line = as_text(line)?.trim_start_matches('\u{feff}');
    let row: Map<String, Value> = serde_json::from_str(line.trim_end()).map_err(|error| {
        let message = error.to_string();
        let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
        Error::new(format_args!("expected one JSON object on each line: {cause} at column {}", error.column()))
    })?;
    let names: Vec<_> = row.keys().map(String::as_str).collect();
    let (id, text) = columns.find(&names)?;
    let id = match id.map(|place| &row[names[place]]) {
        None => None,
        Some(Value::String(id)) if !id.trim().is_empty() => Some(id.clone()),
        Some(Value::Number(id)) => Some(id.to_string()),
        Some(_) => return Err(Error::new("the id is empty, or neither a string nor a number")),
    };
    let text = match &row[names[text]] {
        Value::String(text) => Ok(text.clone()),
        Value::Null => Ok(String::new()),
        _ => Err(Failure::unreadable("its text is not a string")),
    };
    Ok(InputRow { id, text })
}
