//! Text to JSON, tolerantly and in linear time. Knows no types.

mod comment;
mod edges;
mod escape;
mod expected;
mod extents;
mod lead;
mod lookahead;
mod plain;
mod prose;
mod quotes;
mod stream;
mod string;
mod tag;
mod token;
mod tree;
mod value;

pub(crate) use self::expected::Expected;
pub(crate) use self::extents::Extent;
pub(crate) use self::lead::{Lead, is_placeholder};
pub(crate) use self::prose::{Candidate, Found, read};
pub(crate) use self::stream::{ItemStream, Layout, StreamedItem, Written};
pub(crate) use self::tree::{Member, Run, Tree, Value};
pub(crate) use self::value::Fault;
use self::value::Reader;
use crate::model::issue::{Code, Issue, Position};

const LOOK_AHEAD: usize = 512;

/// Reads a list or object that a string holds, with nothing else around it.
pub(crate) fn read_encoded(tree: &mut Tree<'_>, string: Run, max_depth: usize) -> Option<Value> {
    let text = tree.text(string).trim();
    if !(text.starts_with('{') && text.ends_with('}') || text.starts_with('[') && text.ends_with(']')) {
        return None;
    }
    let text = text.to_owned();
    tree.enter_string(string);
    let mut reader = Reader::new(&text, tree, max_depth);
    let value = reader.value().ok().filter(|_| reader.at == text.len());
    reader.abandon();
    value
}

/// Reads a text that is one value and needs no fix.
pub(crate) fn read_clean(tree: &mut Tree<'_>, max_depth: usize) -> Option<Value> {
    let mut reader = Reader::new(tree.source(), tree, max_depth);
    let value = reader.value().ok()?;
    (reader.rest().is_empty() && reader.repairs.total == 0).then_some(value)
}

/// Gives the positions of offsets, in time linear in the text when they come in order.
pub(crate) struct Locator<'a> {
    bytes: &'a [u8],
    at: usize,
    position: Position,
    /// Up to here from `at`, each byte is one column.
    plain_until: usize,
}

impl<'a> Locator<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        Self { bytes: text.as_bytes(), at: 0, position: Position { line: 1, column: 1 }, plain_until: 0 }
    }

    #[inline]
    pub(crate) fn locate(&mut self, offset: usize) -> Position {
        if self.at <= offset && offset <= self.plain_until {
            self.position.column += offset - self.at;
        } else {
            self.count_up_to(offset);
        }
        self.at = offset;
        self.position
    }

    fn count_up_to(&mut self, offset: usize) {
        if offset < self.at {
            self.at = 0;
            self.position = Position { line: 1, column: 1 };
        }
        for byte in &self.bytes[self.at..offset] {
            match byte {
                b'\n' => self.position = Position { line: self.position.line + 1, column: 1 },
                0x80..=0xBF => {}
                _ => self.position.column += 1,
            }
        }
        let ahead = &self.bytes[offset..self.bytes.len().min(offset + LOOK_AHEAD)];
        let line = &ahead[..memchr::memchr(b'\n', ahead).unwrap_or(ahead.len())];
        self.plain_until = offset + if line.is_ascii() { line.len() } else { 0 };
    }
}

impl Fault {
    pub(crate) fn is_in_string(self) -> bool {
        self.expected == Expected::ClosingQuote
    }

    /// The issue quotes nothing: the text around a fault may be sensitive.
    pub(crate) fn to_issue(self, text: &str, max_depth: usize) -> Issue {
        let message = match self.code {
            Code::Truncated => "expected the rest of the JSON, but the reply ends here".into(),
            Code::TooDeep => format!("expected at most {max_depth} levels of nesting"),
            _ => format!("expected {}", self.expected.words()),
        };
        Issue { position: Some(Locator::new(text).locate(self.at)), ..Issue::here(self.code, message) }
    }
}
