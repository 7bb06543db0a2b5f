//! What was wrong with a reply, what was mended, and where.

mod code;
mod findings;
mod fix;

use std::fmt;
use std::ops::Range;

use repair_document::Place;
use serde::ser::{Serialize, SerializeStruct, Serializer};

pub use self::code::{Code, Layer};
pub(crate) use self::findings::{Capped, Findings, Mark};
pub use self::fix::{Fix, FixKind, Position};
use crate::model::path::Path;
use crate::util::text::one_line;

/// One fault in a reply or a value.
///
/// It displays as one line, which is also what the model is told:
/// `items[1].quantity: expected an integer from 1 to 999, got 0`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Issue {
    pub(crate) path: Path,
    pub(crate) code: Code,
    pub(crate) layer: Layer,
    pub(crate) message: String,
    /// Apart from the message, so that it can be withheld.
    pub(crate) got: Option<String>,
    pub(crate) position: Option<Position>,
    /// The other fields that a cross rule read.
    pub(crate) operands: Vec<Path>,
    /// The expression of a cross rule.
    pub(crate) rule: Option<Box<str>>,
    pub(crate) excerpt: Option<Box<Excerpt>>,
}

/// The part of the document that a warning is about.
#[derive(Clone, PartialEq)]
pub(crate) struct Excerpt {
    pub(crate) span: Range<usize>,
    pub(crate) quote: Option<Box<str>>,
    pub(crate) place: Option<Place>,
}

/// A place's edges are never NaN.
impl Eq for Excerpt {}

impl fmt::Debug for Excerpt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Excerpt").field("span", &self.span).finish_non_exhaustive()
    }
}

impl Issue {
    /// An issue from a check of your own, with the code [`Code::Check`].
    ///
    /// ```
    /// let issue = repair_core::Issue::new("items[1].sku", "no such product");
    /// assert_eq!(issue.path().pointer(), "/items/1/sku");
    /// ```
    pub fn new(path: impl Into<Path>, message: impl fmt::Display) -> Self {
        Self { path: path.into(), ..Self::here(Code::Check, one_line(&message.to_string())) }
    }

    /// An issue at the value in hand; the path grows as the walk returns to the root.
    pub(crate) fn here(code: Code, message: impl Into<String>) -> Self {
        Self {
            path: Path::default(),
            code,
            layer: code.layer(),
            message: message.into(),
            got: None,
            position: None,
            operands: Vec::new(),
            rule: None,
            excerpt: None,
        }
    }

    pub(crate) fn expected(code: Code, wanted: impl fmt::Display, got: impl Into<String>) -> Self {
        Self { got: Some(got.into()), ..Self::here(code, format!("expected {wanted}")) }
    }

    /// With the rule's own `message`, if it has one.
    pub(crate) fn worded(self, message: Option<&str>) -> Self {
        Self { message: message.map_or(self.message, one_line), ..self }
    }

    pub(crate) fn without_value(&self) -> Self {
        Self { got: None, ..self.clone() }
    }

    /// Removes the model's text.
    pub(crate) fn mask(&mut self) {
        self.got = None;
        self.path.cut_at_key();
    }

    /// The issue of a value inside `holder`, with paths from the root.
    pub(crate) fn under(self, holder: &Path) -> Self {
        let operands = self.operands.iter().map(|operand| operand.under(holder)).collect();
        Self { path: self.path.under(holder), operands, ..self }
    }

    /// The issue of a list's item, with paths from that item.
    pub(crate) fn within_item(&self) -> Self {
        let operands = self.operands.iter().map(Path::within_item).collect();
        Self { path: self.path.within_item(), operands, ..self.clone() }
    }

    /// The values that the broken rule read.
    pub(crate) fn subjects(&self) -> &[Path] {
        if self.operands.is_empty() { std::slice::from_ref(&self.path) } else { &self.operands }
    }

    /// Where the fault is, in the JSON's names. Syntax issues stand at the root.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The kind of fault.
    pub fn code(&self) -> Code {
        self.code
    }

    /// The stage of parsing that found it.
    pub fn layer(&self) -> Layer {
        self.layer
    }

    /// What was wanted, without the path and the value.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// What was found, quoted and capped. `None` for an absent or sensitive value.
    pub fn got(&self) -> Option<&str> {
        self.got.as_deref()
    }

    /// The expression of the `cross` rule that it is about.
    pub fn rule(&self) -> Option<&str> {
        self.rule.as_deref()
    }

    /// The place in the reply's text, for a syntax issue.
    pub fn position(&self) -> Option<Position> {
        self.position
    }

    /// For an [incomplete](Code::Incomplete) list, the bytes of the document's text that no item has.
    pub fn span(&self) -> Option<Range<usize>> {
        Some(self.excerpt.as_ref()?.span.clone())
    }

    /// The text of its span, unless the list may hold a `sensitive` field.
    pub fn quote(&self) -> Option<&str> {
        self.excerpt.as_ref()?.quote.as_deref()
    }

    /// The page and the box of its span, if the document has pages.
    pub fn place(&self) -> Option<Place> {
        self.excerpt.as_ref()?.place
    }
}

impl fmt::Display for Issue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(position) = self.position {
            write!(f, "{position}: ")?;
        } else if !self.path.is_root() {
            write!(f, "{}: ", self.path)?;
        }
        f.write_str(&self.message)?;
        self.got.as_ref().map_or(Ok(()), |got| write!(f, ", got {got}"))
    }
}

impl Serialize for Issue {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut issue = serializer.serialize_struct("Issue", 7)?;
        issue.serialize_field("path", &self.path)?;
        issue.serialize_field("pointer", &self.path.pointer())?;
        issue.serialize_field("code", &self.code)?;
        issue.serialize_field("layer", &self.layer)?;
        issue.serialize_field("message", &self.message)?;
        issue.serialize_field("got", &self.got)?;
        issue.serialize_field("position", &self.position)?;
        issue.end()
    }
}

/// Every fault of one reply or value. It displays one issue a line.
///
/// It serializes as `{"issues": […], "omitted": 0}`, ready for an HTTP response.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Issues {
    issues: Vec<Issue>,
    omitted: usize,
}

impl Issues {
    pub(crate) fn new(issues: Vec<Issue>, omitted: usize) -> Self {
        Self { issues, omitted }
    }

    /// The issues that were kept: those of structure first, then broken rules.
    pub fn iter(&self) -> std::slice::Iter<'_, Issue> {
        self.issues.iter()
    }

    /// How many issues were kept.
    pub fn len(&self) -> usize {
        self.issues.len()
    }

    /// Whether there are none, which is never so for the `Err` of a parse.
    pub fn is_empty(&self) -> bool {
        self.issues.is_empty()
    }

    /// How many more were found past [`Parser::max_issues`](crate::Parser::max_issues).
    pub fn omitted(&self) -> usize {
        self.omitted
    }

    pub(crate) fn without_values(&self) -> Self {
        Self::new(self.iter().map(Issue::without_value).collect(), self.omitted)
    }

    /// The first few on one line, with nothing of the reply in them.
    pub(crate) fn summary(&self) -> String {
        const SHOWN: usize = 3;
        let safe = |issue: &Issue| {
            let path = issue.path.masked();
            // These messages are written by others, and may quote the value.
            match issue.code {
                Code::Check => Issue { path, ..Issue::here(issue.code, "failed a check") },
                Code::Decode => Issue { path, ..Issue::here(issue.code, "not a valid value of its type") },
                _ => Issue { path, ..issue.without_value() },
            }
        };
        let more = self.omitted + self.len().saturating_sub(SHOWN);
        Self::new(self.iter().take(SHOWN).map(safe).collect(), more).to_string().replace('\n', "; ")
    }

    pub(crate) fn find(&self, code: Code) -> Option<&Issue> {
        self.iter().find(|issue| issue.code == code)
    }
}

impl From<Issue> for Issues {
    fn from(issue: Issue) -> Self {
        Self::new(vec![issue], 0)
    }
}

impl fmt::Display for Issues {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, issue) in self.iter().enumerate() {
            write!(f, "{}{issue}", if index == 0 { "" } else { "\n" })?;
        }
        if self.omitted > 0 {
            write!(f, "\nand {} more", self.omitted)?;
        }
        Ok(())
    }
}

impl std::error::Error for Issues {}

impl<'a> IntoIterator for &'a Issues {
    type Item = &'a Issue;
    type IntoIter = std::slice::Iter<'a, Issue>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl IntoIterator for Issues {
    type Item = Issue;
    type IntoIter = std::vec::IntoIter<Issue>;

    fn into_iter(self) -> Self::IntoIter {
        self.issues.into_iter()
    }
}
