//! Gives the items of a list while it is being written, through the same reader as a whole reply.
//!
//! An item that is handed on cannot be taken back, so the stream stops at the first thing in doubt. What follows is
//! left to the reading of the whole reply.

use std::convert::Infallible;
use std::sync::OnceLock;

use super::tree::{Tree, Value};
use super::value::{Fault, Reader};
use crate::model::json::Json;
use crate::model::schema::{REASONING, WRAPPER};

/// How often each byte may be read while an item is unfinished, which keeps the whole linear.
const READS_A_BYTE: usize = 8;

pub(crate) struct ItemStream {
    text: String,
    stage: Stage,
    max_depth: usize,
    allowance: usize,
    /// Text has come that may end an item.
    is_due: bool,
}

#[derive(Clone, Copy)]
enum Stage {
    /// No item is out, so what looks like the list may yet prove to be a tag or a draft.
    Seeking,
    /// The last item ended at this offset.
    After(usize, Layout),
    Stopped,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Layout {
    Containers,
    Scalars,
    /// Objects with no brackets around them.
    Row,
}

pub(crate) struct StreamedItem {
    pub(crate) written: Written,
    pub(crate) layout: Layout,
    pub(crate) is_mended: bool,
}

/// An item before any fix of its structure. Most are decoded from their text, and never needed as `Json`.
pub(crate) struct Written {
    pub(crate) text: String,
    json: OnceLock<Json>,
}

impl Written {
    pub(crate) fn json(&self) -> &Json {
        self.json.get_or_init(|| {
            let mut tree = Tree::new(&self.text);
            let value = Reader::new(&self.text, &mut tree, usize::MAX).value();
            value.map_or(Json::Null, |value| tree.to_json(value))
        })
    }
}

impl From<Json> for Written {
    fn from(json: Json) -> Self {
        Self { text: json.to_string(), json: json.into() }
    }
}

/// There is no further item in the text so far. More text may show that what looked like a fault is none.
struct Halt;

impl From<Fault> for Halt {
    fn from(_: Fault) -> Self {
        Self
    }
}

impl ItemStream {
    pub(crate) fn new(max_depth: usize) -> Self {
        Self { text: String::new(), stage: Stage::Seeking, max_depth, allowance: 4096, is_due: false }
    }

    pub(crate) fn stop(&mut self) {
        self.stage = Stage::Stopped;
    }

    /// Takes more text, and leaves its items to [`flush`](Self::flush).
    pub(crate) fn hold(&mut self, more: &str) {
        self.text.push_str(more);
        self.is_due = true;
    }

    /// Gives the items that waited for more allowance, so that the outcome does not depend on the chunks.
    pub(crate) fn flush(&mut self) -> Vec<StreamedItem> {
        self.allowance = usize::MAX;
        self.push("")
    }

    /// Whether the answer is the text that was read, and holds nothing after its items but closing brackets.
    pub(crate) fn has_given_all_of(&self, answer: &str) -> bool {
        let Stage::After(end, Layout::Containers) = self.stage else { return false };
        let rest: String = self.text[end..].split_ascii_whitespace().collect();
        let is_wrapped = self.text.trim_start().starts_with('{');
        let is_bare = self.text.trim_start().starts_with('[');
        (is_bare && rest == "]" || is_wrapped && rest == "]}") && answer == self.text
    }

    /// Gives the items that this text completes.
    pub(crate) fn push(&mut self, more: &str) -> Vec<StreamedItem> {
        let (from, ends_at_bracket) = match self.stage {
            Stage::Seeking => (0, false),
            Stage::After(end, layout) => (end, layout != Layout::Scalars),
            Stage::Stopped => return Vec::new(),
        };
        self.text.push_str(more);
        self.allowance = self.allowance.saturating_add(more.len() * READS_A_BYTE);
        self.is_due |= !ends_at_bracket || memchr::memchr2(b'}', b']', more.as_bytes()).is_some();
        let cost = self.text.len() - from;
        if !self.is_due || cost > self.allowance {
            return Vec::new();
        }
        self.allowance -= cost;
        self.is_due = false;

        let mut items = Vec::new();
        let Err(Halt) = self.read_items(from, &mut items);
        items
    }

    fn read_items(&mut self, from: usize, items: &mut Vec<StreamedItem>) -> Result<Infallible, Halt> {
        let text = &self.text[from..];
        let mut tree = Tree::new(text);
        let start = match self.stage {
            Stage::Seeking => first_value(&mut tree, self.max_depth).ok_or(Halt)?,
            _ => 0,
        };
        // The list and its wrapper take up to two levels.
        let mut reader = Reader::new(text, &mut tree, self.max_depth.saturating_sub(2));
        reader.at = start;
        loop {
            let is_row = match self.stage {
                Stage::After(_, layout) => reader.pass_separator(layout == Layout::Row)?,
                _ => reader.enter_list()?,
            };
            let item = reader.whole_item(is_row)?;
            self.stage = Stage::After(from + reader.at, item.layout);
            items.push(item);
        }
    }
}

/// Where the reply's first value starts. After prose it may be a draft, in reasoning that no tag opened.
fn first_value(tree: &mut Tree<'_>, max_depth: usize) -> Option<usize> {
    let found = super::read(tree, max_depth, 0);
    let first = found.candidates.first()?;
    (!first.is_after_prose).then_some(first.extent.start)
}

impl Reader<'_, '_> {
    /// Moves to the first item, and says whether the items are a row.
    fn enter_list(&mut self) -> Result<bool, Halt> {
        let start = self.at;
        if self.peek()? == b'{' {
            self.step();
            let mut key = self.next_key()?;
            if key == REASONING && self.peek()? == b'"' {
                self.value()?;
                self.expect(b',')?;
                key = self.next_key()?;
            }
            if key != WRAPPER || self.peek()? != b'[' {
                self.at = start;
                return Ok(true);
            }
        }
        self.expect(b'[')?;
        Ok(false)
    }

    fn next_key(&mut self) -> Result<String, Halt> {
        self.peek()?;
        let key = self.key()?;
        Ok(self.tree.text(key).to_owned())
    }

    fn expect(&mut self, mark: u8) -> Result<(), Halt> {
        if self.peek()? != mark {
            return Err(Halt);
        }
        self.step();
        Ok(())
    }

    fn pass_separator(&mut self, is_row: bool) -> Result<bool, Halt> {
        if !is_row || self.peek()? == b',' {
            self.expect(b',')?;
        }
        Ok(is_row)
    }

    fn whole_item(&mut self, is_row: bool) -> Result<StreamedItem, Halt> {
        let opener = self.peek()?;
        if is_row && opener != b'{' {
            return Err(Halt);
        }
        let start = self.at;
        let value = self.value()?;
        let end = self.at;
        let layout = match value {
            _ if is_row => Layout::Row,
            Value::List(_) | Value::Object(_) => Layout::Containers,
            _ => Layout::Scalars,
        };
        // Only what follows a scalar shows that it has ended.
        if layout == Layout::Scalars {
            self.expect(b',')?;
            if self.peek()? != opener && matches!(value, Value::String(_)) {
                return Err(Halt);
            }
            self.at = end;
        }
        // Words in brackets may be prose, and only the type can tell what a comment leaves out.
        let may_be_prose = layout == Layout::Scalars && self.repairs.bare_words > 0;
        if self.repairs.mended_strings > 0 || may_be_prose || self.tree.has_remarks() {
            return Err(Halt);
        }
        let is_mended = self.repairs.total > 0;
        // Only clean JSON in brackets is sure to read the same without what stands around it.
        let json =
            if is_mended || layout == Layout::Scalars { self.tree.to_json(value).into() } else { OnceLock::new() };
        Ok(StreamedItem { written: Written { text: self.text[start..end].to_owned(), json }, layout, is_mended })
    }
}
