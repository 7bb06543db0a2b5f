//! The rows of a JSONL file.

use std::io::{BufRead, BufReader, Read};

use anyhow::{Context, anyhow, bail};
use serde_json::{Map, Value};

use super::document::unreadable;
use super::{Arguments, Record, Visitor};
use crate::text;

pub(super) fn read(file: &mut dyn Read, arguments: &Arguments, visit: Visitor<'_>) -> anyhow::Result<()> {
    let mut reader = BufReader::new(file);
    let mut line = Vec::new();
    for number in 1_u64.. {
        line.clear();
        if reader.by_ref().take(text::MOST_BYTES + 1).read_until(b'\n', &mut line)? == 0 {
            break;
        }
        if !line.trim_ascii().is_empty() {
            record(&line, arguments).and_then(&mut *visit).with_context(|| format!("line {number}"))?;
        }
    }
    Ok(())
}

fn record(line: &[u8], arguments: &Arguments) -> anyhow::Result<Record> {
    if line.len() as u64 > text::MOST_BYTES {
        bail!(text::too_large());
    }
    // Files that were joined have a mark at the start of each.
    let line = str::from_utf8(line).map_err(|_| text::not_utf8())?.trim_start_matches('\u{feff}');
    let row: Map<String, Value> = serde_json::from_str(line.trim_end()).map_err(|error| {
        let message = error.to_string();
        let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
        anyhow!("expected one JSON object on each line: {cause} at column {}", error.column())
    })?;
    let names: Vec<_> = row.keys().map(String::as_str).collect();
    let (id, text) = arguments.columns(&names)?;
    let id = match id.map(|place| &row[names[place]]) {
        None => None,
        Some(Value::String(id)) if !id.trim().is_empty() => Some(id.clone()),
        Some(Value::Number(id)) => Some(id.to_string()),
        Some(_) => bail!("the id is empty, or neither a string nor a number"),
    };
    let text = match &row[names[text]] {
        Value::String(text) => Ok(text.clone()),
        Value::Null => Ok(String::new()),
        _ => Err(unreadable("its text is not a string")),
    };
    Ok(Record { id, text })
}
