//! Keeps text from becoming a formula in a spreadsheet.
//!
//! One that splits at another separator than ours does not see our quotes. To it, `x;=1+2` is two cells, and the second
//! is a formula. So text is guarded at its start and after each such separator.

use std::io;

use serde::Serialize;
use serde_json::Value;
use serde_json::ser::{Formatter, Serializer};

const SIGNS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];
const SEPARATORS: [char; 6] = [',', ';', '\t', '|', '\n', '\r'];

fn could_run(cell: &str) -> bool {
    cell.chars().find(|c| *c != ' ' && *c != '"').is_some_and(|first| SIGNS.contains(&first))
}

/// With an apostrophe wherever a formula could start, after which a spreadsheet shows the rest as text.
pub(super) fn as_text(cell: &str, delimiter: u8) -> String {
    let mut guarded = String::with_capacity(cell.len());
    if cell.starts_with(['\t', '\r', '\n']) || could_run(cell.trim_start()) {
        guarded.push('\'');
    }
    for (at, c) in cell.char_indices() {
        guarded.push(c);
        if SEPARATORS.contains(&c) && c != char::from(delimiter) && could_run(&cell[at + 1..]) {
            guarded.push('\'');
        }
    }
    guarded
}

/// A list or an object stands as JSON.
pub(super) fn as_cell(value: &Value, delimiter: u8) -> serde_json::Result<String> {
    match value {
        Value::Null => Ok(String::new()),
        Value::String(text) => Ok(as_text(text, delimiter)),
        other => as_json(other),
    }
}

/// JSON of the same meaning, in whose strings no separator stands before a formula.
pub(super) fn as_json(value: &impl Serialize) -> serde_json::Result<String> {
    let mut json = Vec::new();
    value.serialize(&mut Serializer::with_formatter(&mut json, EscapedSeparators))?;
    Ok(String::from_utf8_lossy(&json).into_owned())
}

struct EscapedSeparators;

impl Formatter for EscapedSeparators {
    fn write_string_fragment<W: ?Sized + io::Write>(&mut self, writer: &mut W, fragment: &str) -> io::Result<()> {
        let mut written = 0;
        for (at, separator) in fragment.match_indices(SEPARATORS).filter(|(at, _)| could_run(&fragment[at + 1..])) {
            write!(writer, "{}\\u{:04x}", &fragment[written..at], separator.as_bytes()[0])?;
            written = at + 1;
        }
        writer.write_all(&fragment.as_bytes()[written..])
    }
}
