//! Texts with their right values.

use std::collections::{HashMap, HashSet};
use std::path::Path as FilePath;
use std::sync::Arc;
use std::{fmt, io};

use serde::Deserialize;
use serde_json::Value;

use super::marking::{Comparers, Marks};
use crate::model::issue::{Code, FixKind};
use crate::model::json::Json;
use crate::model::schema::Framing;
use crate::parse::check::Repairable;
use crate::parse::parser::{Given, Parser, loose_json};
use crate::profile::bare_signals;
use crate::util::file;
use crate::util::text::quote;

/// Rows of JSON Lines, each `{"id": …, "text": …, "gold": …}` with the right value as `gold`. Clones are cheap.
///
/// A row without an `id` goes by its line number, and other keys are ignored.
pub struct Labelled<T> {
    pub(super) rows: Arc<[LabelledRow]>,
    pub(super) parser: Parser<T>,
    comparers: Comparers,
}

pub(super) struct LabelledRow {
    pub(super) id: String,
    pub(super) text: String,
    pub(super) gold: Json,
    /// A label may reword what a `grounded` field must quote, but an example may not.
    pub(super) can_be_shown: bool,
}

#[derive(Deserialize)]
struct Line {
    id: Option<Id>,
    text: String,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a string or a number as the id")]
enum Id {
    Text(String),
    Number(serde_json::Number),
}

impl<T: Repairable> Labelled<T> {
    /// Reads and checks every row.
    ///
    /// # Errors
    ///
    /// If the file cannot be read or has no row, or with its line and path, if a row is no valid value or repeats an id.
    pub fn open(path: impl AsRef<FilePath>) -> io::Result<Self> {
        Self::open_with(path, Parser::new())
    }

    /// As [`open`](Self::open), by a parser with contexts or a run-time schema. Replies are read by it too.
    ///
    /// # Errors
    ///
    /// As for `open`.
    pub fn open_with(path: impl AsRef<FilePath>, parser: Parser<T>) -> io::Result<Self> {
        let path = path.as_ref();
        Self::from_json_lines(&file::read_text(path)?, parser).map_err(|error| file::naming(path, error))
    }

    /// As [`open_with`](Self::open_with), from text.
    ///
    /// # Errors
    ///
    /// As for `open`.
    pub fn from_json_lines(text: &str, parser: Parser<T>) -> io::Result<Self> {
        let invalid = |message| io::Error::new(io::ErrorKind::InvalidData, message);
        let mut rows = Vec::new();
        let mut lines = HashMap::new();
        for (number, line) in (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty()) {
            let row =
                LabelledRow::read(line, number, &parser).map_err(|fault| invalid(format!("line {number}: {fault}")))?;
            if let Some(earlier) = lines.insert(row.id.clone(), number) {
                return Err(invalid(format!("line {number}: the id {} is also on line {earlier}", quote(&row.id))));
            }
            rows.push(row);
        }
        if rows.is_empty() {
            return Err(invalid("there are no labelled rows".into()));
        }
        Ok(Self { rows: rows.into(), parser, comparers: Comparers::default() })
    }

    /// Decides by `is_same(got, gold)` whether the value at `path`, such as `items[].name`, is right. An object or a list
    /// there counts as one field.
    ///
    /// By default strings compare without case and runs of white space, numbers by value, and lists in any order.
    ///
    /// # Errors
    ///
    /// If no row has such a path.
    pub fn compare(
        mut self,
        path: &str,
        is_same: impl Fn(&Value, &Value) -> bool + Send + Sync + 'static,
    ) -> io::Result<Self> {
        let leaves = self.rows.iter().flat_map(|row| bare_signals(&row.gold, self.parser.schema().shape()));
        let patterns: HashSet<_> = leaves.map(|leaf| leaf.pattern).collect();
        let is_under = |rest: &str| rest.is_empty() || path.is_empty() || rest.starts_with(['.', '[']);
        if !patterns.iter().any(|pattern| pattern.strip_prefix(path).is_some_and(is_under)) {
            let message = format!("no labelled row has the path {}; an item is `list[]`", quote(path));
            return Err(io::Error::new(io::ErrorKind::InvalidInput, message));
        }
        self.comparers.insert(path.to_owned(), Arc::new(is_same));
        Ok(self)
    }

    /// How many rows there are, which is at least one.
    #[expect(clippy::len_without_is_empty, reason = "it never is")]
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// `None` for a row that got no value.
    pub(super) fn mark(&self, row: &LabelledRow, got: Option<&Json>) -> Marks {
        Marks::new(got, &row.gold, self.parser.schema().shape(), &self.comparers)
    }
}

impl LabelledRow {
    fn read<T: Repairable>(line: &str, number: usize, parser: &Parser<T>) -> Result<Self, String> {
        let Line { id, text } = serde_json::from_str(line).map_err(|error| {
            let message = error.to_string();
            let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
            format!("{cause} at column {}", error.column())
        })?;
        if text.trim().is_empty() {
            return Err("the text is empty".into());
        }
        let gold =
            loose_json(line).and_then(|line| Some(line.get("gold")?.to_string())).ok_or("missing field `gold`")?;
        let parser = parser.for_example(&text);
        let reading = parser.read(Given::Reply(&gold), Framing::default()).map_err(|_| "a rule panicked")?;
        if let Some(issue) = reading.issues().find(|issue| issue.code != Code::Grounded) {
            return Err(format!("gold: {issue}"));
        }
        if let Some(fix) = reading.fixes.kept.iter().find(|fix| fix.kind == FixKind::UnknownKey) {
            return Err(format!("gold: {fix}"));
        }
        let is_quoted = reading.result.is_ok() && reading.fixes.kept.iter().all(|fix| fix.kind != FixKind::Ungrounded);
        // Without the rules, which may take values out.
        let fitted = parser.fit(parser.schema().shape(), &gold, Framing::default()).answer;
        let id = match id {
            Some(Id::Text(id)) => id,
            Some(Id::Number(id)) => id.to_string(),
            None => number.to_string(),
        };
        Ok(Self { id, text, gold: fitted.ok_or("gold: no value")?.json, can_be_shown: is_quoted })
    }
}

impl<T> Clone for Labelled<T> {
    fn clone(&self) -> Self {
        Self { rows: Arc::clone(&self.rows), parser: self.parser.clone(), comparers: self.comparers.clone() }
    }
}

impl<T> fmt::Debug for Labelled<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Labelled").field("rows", &self.rows.len()).field("parser", &self.parser).finish_non_exhaustive()
    }
}
