//! Reads one value, in one pass and without recursion.

use super::comment::follows_annotated_line;
use super::expected::Expected;
use super::token::{self, Quote, comment_len, is_ellipsis, is_fence, mark, word_len};
use super::tree::{Member, Run, Tree, Value};
use crate::model::issue::{Code, FixKind};
use crate::model::json::number_len;

/// Why reading stopped.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fault {
    pub(crate) code: Code,
    pub(crate) at: usize,
    pub(crate) expected: Expected,
}

/// A container that is being read.
#[derive(Clone, Copy)]
pub(super) struct Container {
    pub(super) closer: u8,
    /// Where its members start among the pending ones.
    base: usize,
    /// Its key in the object around it.
    key: Run,
}

impl Container {
    pub(super) fn is_object(self) -> bool {
        self.closer == b'}'
    }
}

/// The fixes to the text, by offset. Past the cap they are only counted.
#[derive(Debug, Default)]
pub(crate) struct Repairs {
    pub(crate) kept: Vec<(FixKind, usize)>,
    pub(crate) total: usize,
    pub(super) room: usize,
    /// How many strings have had quotes inside them mended.
    pub(super) mended_strings: usize,
    pub(super) bare_words: usize,
}

pub(super) struct Reader<'t, 'a> {
    pub(super) text: &'t str,
    pub(super) bytes: &'t [u8],
    pub(super) tree: &'t mut Tree<'a>,
    /// Whether `text` is the tree's source, so that spans may point into it.
    borrows: bool,
    /// Whether plain members may be read in a row, with nothing noted of each.
    pub(super) is_quick: bool,
    pub(super) at: usize,
    pub(super) open: Vec<Container>,
    pub(super) max_depth: usize,
    pub(super) repairs: Repairs,
    /// Bytes that looking ahead may still cost; this keeps the whole read linear.
    pub(super) allowance: usize,
    pub(super) in_fence: bool,
    last_comment_end: usize,
}

impl<'t, 'a> Reader<'t, 'a> {
    pub(super) fn new(text: &'t str, tree: &'t mut Tree<'a>, max_depth: usize) -> Self {
        let borrows = std::ptr::eq(text, tree.source());
        Self {
            text,
            bytes: text.as_bytes(),
            borrows,
            is_quick: borrows && tree.extents.is_none(),
            tree,
            at: 0,
            open: Vec::with_capacity(8),
            max_depth,
            repairs: Repairs::default(),
            allowance: text.len() * 8 + 4096,
            in_fence: false,
            last_comment_end: 0,
        }
    }

    #[inline]
    pub(super) fn fix(&mut self, kind: FixKind, at: usize) {
        self.repairs.total += 1;
        if self.repairs.room > 0 {
            self.repairs.room -= 1;
            if self.repairs.kept.capacity() == 0 {
                self.repairs.kept = Vec::with_capacity(32);
            }
            self.repairs.kept.push((kind, at));
        }
    }

    #[cold]
    pub(super) fn fault(&self, expected: Expected) -> Fault {
        let code = if self.at >= self.bytes.len() { Code::Truncated } else { Code::Syntax };
        let expected = if is_ellipsis(self.rest()) { Expected::ItemsNotEllipsis } else { expected };
        Fault { code, at: self.at, expected }
    }

    pub(super) fn rest(&self) -> &'t str {
        self.text.get(self.at..).unwrap_or_default()
    }

    #[inline]
    pub(super) fn span(&mut self, start: usize, end: usize) -> Run {
        if self.borrows { Run::new(start, end) } else { self.tree.add_text(&self.text[start..end]) }
    }

    /// Closes what a fault left open, giving all that was whole before it.
    pub(super) fn abandon(&mut self) -> Value {
        let mut value = Value::Null;
        while let Some(container) = self.open.pop() {
            value = self.closed(container);
            if !self.open.is_empty() {
                self.tree.pending.push(Member { key: container.key, value });
            }
        }
        value
    }

    #[inline]
    fn closed(&mut self, container: Container) -> Value {
        let members = self.tree.close(container.base);
        if let Some(extents) = &mut self.tree.extents {
            extents.close(container.base, members);
        }
        if container.is_object() { Value::Object(members) } else { Value::List(members) }
    }

    pub(super) fn value(&mut self) -> Result<Value, Fault> {
        let mut key = Run::default();
        loop {
            let next = self.peek()?;
            let start = self.at;
            let mut value = match next {
                opener @ (b'{' | b'[' | b'(') => {
                    if self.open.len() >= self.max_depth {
                        return Err(Fault { code: Code::TooDeep, at: self.at, expected: Expected::LessNesting });
                    }
                    let closer = match opener {
                        b'{' => b'}',
                        b'[' => b']',
                        _ => self.open_tuple()?,
                    };
                    self.step();
                    self.open.push(Container { closer, base: self.tree.pending.len(), key });
                    None
                }
                b'-' | b'+' | b'.' | b'0'..=b'9' => Some(self.number()?),
                _ => Some(match token::quote(self.bytes, self.at) {
                    Some(quote) => Value::String(self.string(quote)?),
                    None => self.word()?,
                }),
            };
            loop {
                if let Some(extents) = &mut self.tree.extents
                    && let Some(value) = value
                {
                    extents.note(value, self.tree.pending.len(), self.text, start..self.at);
                }
                let Some(&container) = self.open.last() else {
                    return value.ok_or_else(|| self.fault(Expected::Value));
                };
                if let Some(value) = value {
                    self.tree.pending.push(Member { key, value });
                }
                let last = self.plain_members(container.is_object(), value);
                if self.has_member(container, last)? {
                    key = if container.is_object() { self.key()? } else { Run::default() };
                    break;
                }
                self.open.pop();
                value = Some(self.closed(container));
                key = container.key;
            }
        }
    }

    /// Moves to the container's next member, or past its end.
    #[inline]
    fn has_member(&mut self, container: Container, last: Option<Value>) -> Result<bool, Fault> {
        let after_last = self.at;
        let mut next = self.peek()?;
        let comma = (next == b',' && last.is_some()).then_some(self.at);
        if comma.is_some() {
            self.step();
            next = self.peek()?;
        }
        let at_fence = matches!(next, b'`' | b'~') && last.is_some() && self.at_closing_fence();
        if next == container.closer || at_fence {
            if self.last_comment_end > after_last {
                self.check_last_comments(container, after_last, last.is_none())?;
            }
            if let Some(comma) = comma {
                self.fix(FixKind::TrailingComma, comma);
            }
            if at_fence {
                self.fix(FixKind::ClosedBrackets, self.at)
            } else {
                self.step()
            }
            return Ok(false);
        }
        if let (None, Some(last)) = (comma, last) {
            self.supply_comma(container, last, after_last)?;
        }
        Ok(true)
    }

    /// Gives the closer. `(12.50)` is an accountant's minus, and no tuple.
    #[cold]
    fn open_tuple(&mut self) -> Result<u8, Fault> {
        let inside = self.rest()[1..].trim_start();
        let after_number = inside.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.' || c == '-');
        let has_numbers =
            after_number.starts_with(", ") || after_number.starts_with(",)") || after_number.starts_with(",\n");
        if !(inside.is_empty() || has_numbers || inside.starts_with(['"', '\'', '{', '[', '(', ')'])) {
            return Err(self.fault(Expected::Value));
        }
        self.fix(FixKind::Tuple, self.at);
        Ok(b')')
    }

    /// A comment after the last member may stand for more of them.
    #[cold]
    fn check_last_comments(&mut self, container: Container, after_last: usize, is_empty: bool) -> Result<(), Fault> {
        let gap = &self.text[after_last..self.at];
        let Some(offset) = gap.find(['/', '#']) else { return Ok(()) };
        if is_empty || !container.is_object() {
            return Err(Fault { code: Code::Syntax, at: after_last + offset, expected: Expected::ItemsNotComment });
        }
        // Where other entries have a comment at the end of their line too, this one is only the last of those.
        let is_on_entrys_line = !gap[..offset].contains(['\n', ',']) && gap[offset..].trim_end().lines().count() == 1;
        if !(is_on_entrys_line && follows_annotated_line(&self.text[..after_last])) {
            self.tree.remark_on_next_container();
        }
        Ok(())
    }

    #[cold]
    fn supply_comma(&mut self, container: Container, last: Value, after_last: usize) -> Result<(), Fault> {
        let gap = &self.bytes[after_last..self.at];
        let is_clear = if container.is_object() {
            self.is_key_at(self.at) || gap.contains(&b'\n') && self.is_loose_member_at(self.at, true)
        } else {
            // `1 234` and `80 -15` are not two numbers.
            let set_apart = !matches!(last, Value::Number(_) | Value::Word(_)) || gap.contains(&b'\n');
            set_apart && self.is_value_at(self.at)
        };
        if !is_clear {
            return Err(self.fault(if container.is_object() {
                Expected::CommaOrBrace
            } else {
                Expected::CommaOrBracket
            }));
        }
        self.fix(FixKind::MissingComma, after_last);
        Ok(())
    }

    fn at_closing_fence(&self) -> bool {
        let after = self.rest().trim_start_matches(['`', '~']);
        self.in_fence && is_fence(self.rest()) && !after.starts_with(char::is_alphanumeric)
    }

    /// Skips white space and comments, and gives the next mark.
    #[inline]
    pub(super) fn peek(&mut self) -> Result<u8, Fault> {
        loop {
            match self.bytes.get(self.at) {
                Some(b' ' | b'\n' | b'\r' | b'\t') => self.at += 1,
                Some(b'/' | b'#' | 0x80..) | None => return self.peek_unusual(),
                Some(byte) => return Ok(*byte),
            }
        }
    }

    #[cold]
    fn peek_unusual(&mut self) -> Result<u8, Fault> {
        loop {
            let (next, _) = mark(self.bytes, self.at).ok_or_else(|| self.fault(Expected::More))?;
            if let Some(len) = comment_len(self.bytes, self.at) {
                self.check_comment(&self.rest()[..len])?;
                self.fix(FixKind::Comment, self.at);
                self.at += len;
                self.last_comment_end = self.at;
            } else if matches!(next, b' ' | b'\n' | b'\r' | b'\t') {
                self.step();
            } else {
                return Ok(next);
            }
        }
    }

    /// Moves past the mark that `peek` gave.
    #[inline]
    pub(super) fn step(&mut self) {
        if self.bytes.get(self.at).is_some_and(u8::is_ascii) { self.at += 1 } else { self.step_wide() }
    }

    #[cold]
    fn step_wide(&mut self) {
        let len = mark(self.bytes, self.at).map_or(1, |(_, len)| len);
        if len > 1 {
            self.fix(FixKind::Punctuation, self.at);
        }
        self.at += len;
    }

    #[inline]
    pub(super) fn key(&mut self) -> Result<Run, Fault> {
        let key = match token::quote(self.bytes, self.at) {
            Some(quote) => self.key_string(quote)?,
            None => {
                let len = self.bare_key_len(self.at).ok_or_else(|| self.fault(Expected::Key))?;
                self.fix(FixKind::Unquoted, self.at);
                self.at += len;
                self.span(self.at - len, self.at)
            }
        };
        if self.peek()? != b':' {
            return Err(self.fault(Expected::Colon));
        }
        self.step();
        Ok(key)
    }

    pub(super) fn bare_key_len(&self, at: usize) -> Option<usize> {
        Some(word_len(self.text.get(at..)?)).filter(|len| *len > 0)
    }

    #[inline]
    fn number(&mut self) -> Result<Value, Fault> {
        let start = self.at;
        let rest = &self.bytes[start..];
        let in_token = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'_' | b'-' | b'+' | b'%');
        if let Some(len) = number_len(rest).filter(|len| !rest.get(*len).is_some_and(in_token)) {
            self.at += len;
            if matches!(rest[len..], [b',', b'0'..=b'9', ..]) && self.pass_digit_groups() {
                return Ok(Value::Word(self.span(start, self.at)));
            }
            return Ok(Value::Number(self.span(start, self.at)));
        }
        let word = &self.rest()[..rest.iter().take_while(|byte| in_token(byte)).count()];
        let is_numeric = word.contains(|c: char| c.is_ascii_digit()) || token::is_non_number(&word[1..]);
        if word.len() < rest.len() && (!is_numeric || word.contains("..")) {
            return Err(self.fault(if word.contains("..") { Expected::ItemsNotEllipsis } else { Expected::Value }));
        }
        self.at += word.len();
        Ok(Value::Word(self.span(start, self.at)))
    }

    /// Moves past the rest of `25,000` or `12,5`, where a comma could only be followed by a key.
    #[cold]
    fn pass_digit_groups(&mut self) -> bool {
        if !self.open.last().is_some_and(|container| container.is_object()) {
            return false;
        }
        let rest = self.rest();
        let after = rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == ',' || c == '.');
        let groups = rest[..rest.len() - after.len()].trim_end_matches(',');
        let is_key =
            rest[groups.len()..].trim_start_matches(' ').starts_with(|c: char| c == ':' || c.is_alphanumeric());
        if !is_key {
            self.at += groups.len();
        }
        !is_key
    }

    fn word(&mut self) -> Result<Value, Fault> {
        let start = self.at;
        let word = &self.rest()[..word_len(self.rest())];
        let is_member = !self.open.is_empty();
        let value = match token::literal(word) {
            Some(value) => {
                if !matches!(word, "true" | "false" | "null") {
                    self.fix(FixKind::Literal, start);
                }
                value.map_or(Value::Null, Value::from)
            }
            None if token::is_non_number(word) => Value::Word(self.span(start, start + word.len())),
            None if is_member && token::opens_backticks(self.rest()) => {
                return self.delimited("`", Quote::Double).map(Value::String);
            }
            None if is_member && token::bare_word(self.rest()).is_some() => {
                self.fix(FixKind::Unquoted, start);
                self.repairs.bare_words += 1;
                Value::String(self.span(start, start + word.len()))
            }
            None => {
                // A word that the text ends in may be a literal that was cut.
                if word.len() == self.rest().trim_end().len() {
                    self.at = self.bytes.len();
                }
                return Err(self.fault(Expected::Value));
            }
        };
        self.at += word.len();
        Ok(value)
    }
}
