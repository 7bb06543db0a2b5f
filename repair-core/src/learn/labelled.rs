//! Texts with their right values.

use std::collections::{HashMap, HashSet};
use std::path::Path as FilePath;
use std::sync::Arc;
use std::{fmt, io};

use repair_document::{Digest, Document};
use serde::Deserialize;
use serde_json::Value;

use super::marking::{Comparers, Marks};
use crate::client::Example;
use crate::evidence::Evidence;
use crate::extract::Plan;
use crate::model::issue::{Code, FixKind};
use crate::model::json::Json;
use crate::model::schema::Framing;
use crate::parse::check::Repairable;
use crate::parse::parser::{Given, Parser, loose_json};
use crate::profile::bare_signals;
use crate::repair::Policy;
use crate::repair::report::{Report, Transcript};
use crate::util::file;
use crate::util::text::quote;

/// Rows of JSON Lines, each `{"id": …, "text": …, "gold": …}` with the right value as `gold`. Clones are cheap.
///
/// In place of `text`, a row may name a `file`, relative to the labelled file; that needs the feature `documents`. A row
/// without an `id` goes by its file or its line number. `"unchecked": ["total"]` names fields that no person has looked
/// at: such a row teaches, but counts in no evaluation and towards no promise. A result row whose id is a file is taken
/// as a row that is all unchecked. Other keys are ignored.
pub struct Labelled<T> {
    pub(super) rows: Arc<[LabelledRow]>,
    pub(super) parser: Parser<T>,
    comparers: Comparers,
    outdated: Vec<String>,
}

pub(super) struct LabelledRow {
    pub(super) id: String,
    pub(super) document: Document,
    /// The digest that its file had when it was labelled.
    source: Option<Digest>,
    pub(super) gold: Json,
    pub(super) unchecked: Vec<String>,
    /// A label may reword what a `grounded` field must quote, but an example may not.
    pub(super) can_be_shown: bool,
}

#[derive(Deserialize)]
struct Line {
    id: Option<Id>,
    text: Option<String>,
    file: Option<String>,
    source: Option<Digest>,
    #[serde(default)]
    unchecked: Vec<String>,
    /// Of a result row.
    error: Option<serde::de::IgnoredAny>,
}

/// One of the [`Labelled`] rows.
#[derive(Clone, Copy)]
pub struct Label<'a>(&'a LabelledRow);

impl<'a> Label<'a> {
    /// Its id.
    pub fn id(self) -> &'a str {
        &self.0.id
    }

    /// Its text, or the document in its file.
    pub fn document(self) -> &'a Document {
        &self.0.document
    }

    /// The right value, as JSON.
    pub fn gold(self) -> String {
        format!("{:#}", self.0.gold)
    }

    /// The paths that no person has looked at. The empty one stands for the whole value.
    pub fn unchecked(self) -> &'a [String] {
        &self.0.unchecked
    }
}

impl fmt::Debug for Label<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Label").field("id", &self.id()).finish_non_exhaustive()
    }
}

#[cfg(feature = "documents")]
fn open_document(path: &FilePath) -> io::Result<Document> {
    Document::open(path)
}

#[cfg(not(feature = "documents"))]
fn open_document(_: &FilePath) -> io::Result<Document> {
    Err(io::Error::other("a row that names a file needs the feature `documents`"))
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
        let open = |file: &str| open_document(&path.with_file_name(file));
        Self::from_json_lines_with(&file::read_text(path)?, parser, open).map_err(|error| file::naming(path, error))
    }

    /// As [`open_with`](Self::open_with), from text.
    ///
    /// # Errors
    ///
    /// As for `open`.
    pub fn from_json_lines(text: &str, parser: Parser<T>) -> io::Result<Self> {
        Self::from_json_lines_with(text, parser, |file| open_document(file.as_ref()))
    }

    /// As [`from_json_lines`](Self::from_json_lines), with a function that opens the files which the rows name.
    ///
    /// # Errors
    ///
    /// As for `open`.
    pub fn from_json_lines_with(
        text: &str,
        parser: Parser<T>,
        open: impl Fn(&str) -> io::Result<Document>,
    ) -> io::Result<Self> {
        let invalid = |message| io::Error::new(io::ErrorKind::InvalidData, message);
        let mut rows = Vec::new();
        let mut outdated = Vec::new();
        let mut lines = HashMap::new();
        for (number, line) in (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty()) {
            let row = LabelledRow::read(line, number, &parser, &open)
                .map_err(|fault| invalid(format!("line {number}: {fault}")))?;
            let Some(row) = row else { continue };
            if row.source.is_some_and(|source| source != row.document.digest()) {
                outdated.push(row.id);
                continue;
            }
            if let Some(earlier) = lines.insert(row.id.clone(), number) {
                return Err(invalid(format!("line {number}: the id {} is also on line {earlier}", quote(&row.id))));
            }
            rows.push(row);
        }
        if rows.is_empty() && outdated.is_empty() {
            return Err(invalid("there are no labelled rows".into()));
        }
        if rows.is_empty() {
            return Err(invalid("the file of each row has changed since it was labelled".into()));
        }
        Ok(Self { rows: rows.into(), parser, comparers: Comparers::default(), outdated })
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

    /// How many of them have nothing unchecked, and so count.
    pub fn checked(&self) -> usize {
        self.rows.iter().filter(|row| row.is_checked()).count()
    }

    /// The ids of the rows that are left out, since their files no longer have the digest that they give as `source`.
    pub fn outdated(&self) -> &[String] {
        &self.outdated
    }

    /// The evidence for a label's value in `document`, which should have the label's text. No model is asked.
    pub fn report(&self, label: Label<'_>, document: &Document) -> Report {
        let parser = self.parser.clone().grounded_in(document);
        let gold = &label.0.gold;
        let read = parser.read(Given::Value(gold), Framing::default()).ok().and_then(|reading| reading.answer);
        // A rule may have taken out what a person has put in.
        let fitted = || parser.fit(parser.schema().shape(), &gold.to_string(), Framing::default()).answer;
        let report = Report::new(label.id(), Transcript::default()).of(document);
        match read.filter(|answer| answer.json == *gold).or_else(fitted) {
            Some(answer) => report.about(Evidence::new(Arc::new(answer), Policy::default().evidence_context(&parser))),
            None => report,
        }
    }

    /// The rows, in the file's order.
    pub fn iter(&self) -> impl Iterator<Item = Label<'_>> {
        self.rows.iter().map(Label)
    }

    /// `None` for a row that got no value.
    pub(super) fn mark(&self, row: &LabelledRow, got: Option<&Json>) -> Marks {
        Marks::new(got, &row.gold, self.parser.schema().shape(), &self.comparers)
    }
}

impl<T: Repairable + Send> Plan<T> {
    /// Shows the model each of these rows as a worked example. Needs the feature `eval`.
    #[must_use = "the setting is on the value that is returned"]
    pub fn examples(mut self, rows: &Labelled<T>) -> Self {
        let example = |row: &LabelledRow| Example { input: row.text().into(), json: Ok(row.gold.to_string()) };
        self.set_examples(self.examples.iter().cloned().chain(rows.rows.iter().map(example)).collect());
        self
    }
}

impl LabelledRow {
    pub(super) fn text(&self) -> &str {
        self.document.text()
    }

    pub(super) fn is_checked(&self) -> bool {
        self.unchecked.is_empty()
    }

    /// `None` for a result row that has failed.
    fn read<T: Repairable>(
        line: &str,
        number: usize,
        parser: &Parser<T>,
        open: &dyn Fn(&str) -> io::Result<Document>,
    ) -> Result<Option<Self>, String> {
        let Line { id, text, file, source, mut unchecked, error } = serde_json::from_str(line).map_err(|error| {
            let message = error.to_string();
            let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
            format!("{cause} at column {}", error.column())
        })?;
        let id = id.map(|id| match id {
            Id::Text(id) => id,
            Id::Number(id) => id.to_string(),
        });
        let whole = loose_json(line).unwrap_or(Json::Null);
        let is_result = whole.get("gold").is_none() && whole.get("fields").is_some();
        if is_result && error.is_some() {
            return Ok(None);
        }
        let gold = whole.get(if is_result { "value" } else { "gold" }).ok_or("missing field `gold`")?.to_string();
        if is_result {
            unchecked.push(String::new());
        }
        let source = source.filter(|_| text.is_none());
        let document = match (text, file.as_ref().or(id.as_ref().filter(|_| is_result))) {
            (Some(text), _) => Document::from(text),
            (None, Some(file)) => open(file).map_err(|error| format!("{}: {error}", quote(file)))?,
            (None, None) => return Err("missing field `text` or `file`".into()),
        };
        if document.text().trim().is_empty() && document.media().is_empty() {
            return Err("the text is empty".into());
        }
        let parser = parser.for_example(document.text());
        let reading = parser.read(Given::Reply(&gold), Framing::default()).map_err(|_| "a rule panicked")?;
        if let Some(issue) = reading.issues().find(|issue| issue.code != Code::Grounded) {
            let row = id.or(file).map(|id| format!("; correct the value of {}", quote(&id)));
            return Err(format!("gold: {issue}{}", row.unwrap_or_default()));
        }
        if let Some(fix) = reading.fixes.kept.iter().find(|fix| fix.kind == FixKind::UnknownKey) {
            return Err(format!("gold: {fix}"));
        }
        let is_quoted = reading.result.is_ok() && reading.fixes.kept.iter().all(|fix| fix.kind != FixKind::Ungrounded);
        // Without the rules, which may take values out.
        let fitted = parser.fit(parser.schema().shape(), &gold, Framing::default()).answer;
        let id = id.or(file).unwrap_or_else(|| number.to_string());
        let can_be_shown = is_quoted && document.media().is_empty();
        Ok(Some(Self { id, document, source, gold: fitted.ok_or("gold: no value")?.json, unchecked, can_be_shown }))
    }
}

impl<T> Clone for Labelled<T> {
    fn clone(&self) -> Self {
        Self {
            rows: Arc::clone(&self.rows),
            parser: self.parser.clone(),
            comparers: self.comparers.clone(),
            outdated: self.outdated.clone(),
        }
    }
}

impl<T> fmt::Debug for Labelled<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Labelled").field("rows", &self.rows.len()).field("parser", &self.parser).finish_non_exhaustive()
    }
}
