//! Cuts the items out of a list while it is being written, looking at each byte once.
//!
//! An item that is handed on cannot be taken back, so the splitter stops at the first thing that it is unsure of.
//! What follows is left to the parser, which reads the whole reply at its end.

use std::ops::Range;

use crate::align::REASONING;
use crate::repair::NO_ANSWER;
use crate::schema::{Kind, Shape, WRAPPER};

pub(super) struct Splitter<'a> {
    /// Of one item.
    shape: &'a Shape,
    text: String,
    at: usize,
    stage: Stage,
    depth: usize,
    /// The open string's quote.
    quote: Option<u8>,
    escaped: bool,
    /// The last byte outside strings that is not white space; a quote if a string has just closed.
    last: u8,
    string_start: usize,
    /// The last string that closed, and how many keys the outermost object has shown.
    string: Range<usize>,
    keys: usize,
    item_start: Option<usize>,
    has_given: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Prose,
    Thinking,
    /// In an object that is a wrapper or else the first of a row.
    Object,
    /// Items stand at this depth: 0 for objects in a row.
    Items(usize),
    Closed,
    Unsure,
}

impl<'a> Splitter<'a> {
    pub(super) fn new(shape: &'a Shape) -> Self {
        Self {
            shape,
            text: String::new(),
            at: 0,
            stage: Stage::Prose,
            depth: 0,
            quote: None,
            escaped: false,
            last: b'\n',
            string_start: 0,
            string: 0..0,
            keys: 0,
            item_start: None,
            has_given: false,
        }
    }

    /// Whether the list was followed to its closing bracket, and no more JSON came after it.
    pub(super) fn is_closed(&self) -> bool {
        self.stage == Stage::Closed
    }

    /// Gives the items that this text completes.
    pub(super) fn push(&mut self, more: &str) -> Vec<String> {
        self.text.push_str(more);
        // What stands before the end of reasoning is a draft, also where no tag opened it.
        if self.stage == Stage::Prose && more.contains("</think") && !more.contains("<think>") {
            self.stage = Stage::Unsure;
        }
        let mut items = Vec::new();
        while let Some(&byte) = self.text.as_bytes().get(self.at) {
            match self.stage {
                Stage::Unsure => self.at = self.text.len() - 1,
                Stage::Closed if b"{[\"".contains(&byte) => self.stage = Stage::Unsure,
                Stage::Closed => {}
                Stage::Prose | Stage::Thinking => self.prose(byte),
                _ if self.quote.is_some() => self.in_string(byte),
                _ if byte.is_ascii_whitespace() => {}
                _ => match self.token(byte).map(|item| self.text[item].trim_end()) {
                    // A list of one scalar may be a citation, "[1]".
                    Some(item) if item.contains(NO_ANSWER) || self.stage == Stage::Closed && !self.has_given => {
                        self.stage = Stage::Unsure;
                    }
                    Some(item) => {
                        items.push(item.to_owned());
                        self.has_given = true;
                    }
                    None => {}
                },
            }
            self.at += 1;
        }
        items
    }

    fn prose(&mut self, byte: u8) {
        let seen = &self.text.as_bytes()[..=self.at];
        let ends_in = |tag: &[u8]| seen.len() >= tag.len() && seen[seen.len() - tag.len()..].eq_ignore_ascii_case(tag);
        let starts_value = matches!(self.last, b'\n' | b':');
        match (self.stage, byte) {
            (Stage::Thinking, b'>') if ends_in(b"</think>") => (self.stage, self.last) = (Stage::Prose, b'\n'),
            (Stage::Thinking, _) | (_, b' ' | b'\t' | b'\r') => {}
            (_, b'>') => self.stage = if ends_in(b"<think>") { Stage::Thinking } else { Stage::Unsure },
            (_, b'[') if starts_value => (self.stage, self.depth, self.last) = (Stage::Items(1), 1, byte),
            (_, b'{') if starts_value => {
                (self.stage, self.depth, self.last, self.item_start) = (Stage::Object, 1, byte, Some(self.at));
            }
            (_, b'[' | b'{') => self.stage = Stage::Unsure,
            _ => self.last = byte,
        }
    }

    fn in_string(&mut self, byte: u8) {
        if !std::mem::take(&mut self.escaped) {
            self.escaped = byte == b'\\';
            if self.quote == Some(byte) {
                (self.quote, self.last, self.string) = (None, b'"', self.string_start..self.at);
            }
        }
    }

    /// Takes a byte outside strings, and gives the item that it ends.
    fn token(&mut self, byte: u8) -> Option<Range<usize>> {
        let last = std::mem::replace(&mut self.last, byte);
        let is_unsure = match byte {
            b',' | b':' | b']' | b'}' => false,
            // The quote before was perhaps inside the string.
            _ if last == b'"' => true,
            b'"' | b'\'' => !b"{[,:".contains(&last),
            b'.' => !last.is_ascii_digit(),
            // Words in brackets, such as `[THINK]`, are no list.
            _ if last == b'[' && byte.is_ascii_alphabetic() => !b"tfn".contains(&byte),
            _ => !byte.is_ascii_alphanumeric() && !b"{[+-_".contains(&byte),
        };
        if is_unsure || self.stage == Stage::Items(0) && self.depth == 0 && !b"{,".contains(&byte) {
            self.stage = Stage::Unsure;
            return None;
        }
        if self.stage == Stage::Object && self.depth == 1 {
            self.in_outer_object(byte, last);
            if self.stage == Stage::Items(2) {
                (self.depth, self.item_start) = (2, None);
                return None;
            }
        }
        let at_items = self.stage == Stage::Items(self.depth);
        match byte {
            b',' | b']' if at_items => {
                self.stage = if byte == b']' { Stage::Closed } else { self.stage };
                return self.item_start.take().map(|start| start..self.at);
            }
            b'}' | b':' if at_items => self.stage = Stage::Unsure,
            b'[' | b'{' if at_items && (self.item_start.is_some() || byte == b'[' && !self.takes_list()) => {
                self.stage = Stage::Unsure
            }
            b']' | b'}' => {
                self.depth -= 1;
                if self.stage == Stage::Object && self.depth == 0 {
                    self.stage = Stage::Unsure;
                } else if self.stage == Stage::Items(self.depth) {
                    return self.item_start.take().map(|start| start..self.at + 1);
                }
            }
            _ => {
                if at_items {
                    self.item_start.get_or_insert(self.at);
                }
                self.depth += usize::from(b"[{".contains(&byte));
                if b"\"'".contains(&byte) {
                    (self.quote, self.string_start) = (Some(byte), self.at + 1);
                }
            }
        }
        None
    }

    /// Tells a wrapper from an item by its keys.
    fn in_outer_object(&mut self, byte: u8, last: u8) {
        let key = &self.text[self.string.clone()];
        let is_field = || self.shape.has_field(self.shape.root, key);
        match (last, byte) {
            (b'"', b':') if key == WRAPPER || key == REASONING && self.keys == 0 => {}
            (b'"', b':') if is_field() => self.stage = Stage::Items(0),
            (b'"', b':')
                if self.keys == 0 && key != NO_ANSWER && !key.starts_with("error") && self.has_only_fields() =>
            {
                self.keys += 1
            }
            (_, b':') => self.stage = Stage::Unsure,
            (b':', b'[') if key != REASONING && !(is_field() && self.field_takes_list(key)) => {
                self.stage = Stage::Items(2)
            }
            (b':', _) if key != REASONING => self.stage = Stage::Unsure,
            _ => {}
        }
    }

    fn takes_list(&self) -> bool {
        self.shape
            .alternatives(self.shape.root)
            .iter()
            .any(|kind| matches!(kind, Kind::List(_) | Kind::Tuple(_) | Kind::Any))
    }

    /// Whether a key that is no field cannot be part of an item.
    fn has_only_fields(&self) -> bool {
        self.shape.alternatives(self.shape.root).iter().all(|kind| match kind {
            Kind::Object(object) => !matches!(object.rest, crate::schema::Rest::Kept { .. }),
            kind => !matches!(kind, Kind::Any),
        })
    }

    fn field_takes_list(&self, key: &str) -> bool {
        self.shape.alternatives(self.shape.root).iter().any(|kind| {
            let Kind::Object(object) = kind else { return false };
            object
                .field(key)
                .is_some_and(|field| matches!(self.shape.core(field.shape), Kind::List(_) | Kind::Tuple(_) | Kind::Any))
        })
    }
}
