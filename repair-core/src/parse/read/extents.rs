//! Where each scalar of a reply was written. The table is kept only on request, beside the tree.

use std::ops::Range;

use fnv::FnvHashMap;

use super::token;
use super::tree::{Run, Value};

/// The bytes of a scalar or an empty container in the reply.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Extent {
    /// With any opening quote.
    pub(crate) start: usize,
    /// Without the quotes, unless they are all there is.
    pub(crate) content: Range<usize>,
}

#[derive(Debug, Default)]
pub(crate) struct Extents {
    /// Beside the tree's pending members.
    pending: Vec<Option<Extent>>,
    /// Beside the tree's members.
    members: Vec<Option<Extent>>,
    /// For a value that is no member, or has been put into another container. Of equal literals, the last.
    by_value: FnvHashMap<Value, Extent>,
    /// While JSON inside a string is read: where each byte of that text was written.
    translation: Option<Vec<usize>>,
}

impl Extents {
    /// Notes a value that was read from `place` of `text`, and is to be the pending member `index`.
    #[cold]
    pub(super) fn note(&mut self, value: Value, index: usize, text: &str, place: Range<usize>) {
        let content = match value {
            Value::String(content) if content.len() > 0 => without_quotes(text, place.clone()),
            _ => place.clone(),
        };
        let translated = |at: usize| self.translation.as_ref().map_or(Some(at), |offsets| offsets.get(at).copied());
        let extent = match [place.start, content.start, content.end].map(translated) {
            [Some(start), Some(from), Some(to)] => Some(Extent { start, content: from..to }),
            _ => None,
        };
        self.by_value.extend(extent.clone().map(|extent| (value, extent)));
        self.pending.resize(index, None);
        self.pending.push(extent);
    }

    /// Notes that the pending members from `base` on have become `members`.
    #[cold]
    pub(super) fn close(&mut self, base: usize, members: Run) {
        self.pending.resize(base + members.len(), None);
        self.members.resize(members.range().start, None);
        self.members.extend(self.pending.drain(base..));
    }

    /// What is noted from now on is read from `text`, the content of `string`, after `skipped` bytes of it.
    pub(super) fn enter_string(&mut self, reply: &str, string: Run, text: &str, skipped: usize) {
        let mut offsets = Vec::new();
        if let Some(extent) = self.of_value(Value::String(string)) {
            let mut at = extent.content.start;
            for c in text.chars() {
                offsets.extend(std::iter::repeat_n(at, c.len_utf8()));
                at += match reply.as_bytes().get(at..) {
                    Some([b'\\', b'u', ..]) => 6 * c.len_utf16(),
                    Some([b'\\', ..]) => 2,
                    _ => c.len_utf8(),
                };
            }
            offsets.push(at);
            offsets.drain(..skipped);
        }
        self.translation = Some(offsets);
    }

    pub(crate) fn of_value(&self, value: Value) -> Option<Extent> {
        self.by_value.get(&value).cloned()
    }

    pub(crate) fn of_member(&self, index: usize) -> Option<Extent> {
        self.members.get(index)?.clone()
    }
}

fn without_quotes(text: &str, place: Range<usize>) -> Range<usize> {
    let written = &text[place.clone()];
    if written.len() > 6 && ["\"\"\"", "'''"].iter().any(|triple| written.starts_with(triple)) {
        return place.start + 3..place.end - 3;
    }
    match token::quote(text.as_bytes(), place.start) {
        Some((_, opening)) => place.start + opening..place.end - written.chars().next_back().map_or(0, char::len_utf8),
        None => place,
    }
}
