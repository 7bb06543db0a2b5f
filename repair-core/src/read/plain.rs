//! The common case, read quickly: members in a row that are scalars, with no escape and nothing in doubt.

use super::string::plain_len;
use super::tree::{Member, Span, Value};
use super::value::Reader;
use crate::issue::FixKind;
use crate::json::number_len;

impl Reader<'_, '_> {
    /// Reads as many as there are after `last`, and gives the last of all. It stops before the comma of any other.
    #[inline]
    pub(super) fn plain_members(&mut self, in_object: bool, last: Option<Value>) -> Option<Value> {
        let from = self.at + usize::from(last.is_some());
        if !self.borrows || last.is_some() && self.bytes.get(self.at) != Some(&b',') {
            return last;
        }
        let count = self.tree.pending.len();
        match next(self.bytes, from) {
            Some((b'{' | b'[' | b'}' | b']', _)) | None => return last,
            Some((b'\'', at)) => self.members_in::<b'\''>(at, in_object),
            Some((_, at)) => self.members_in::<b'"'>(at, in_object),
        }
        self.tree.pending[count..].last().map(|member| member.value).or(last)
    }

    #[inline(never)]
    fn members_in<const QUOTE: u8>(&mut self, mut at: usize, in_object: bool) {
        let bytes = self.bytes;
        while let Some((member, end, following)) = member::<QUOTE>(bytes, at, in_object) {
            if QUOTE != b'"' {
                if in_object {
                    self.fix(FixKind::Quotes, at);
                }
                if let Value::String(text) = member.value {
                    self.fix(FixKind::Quotes, text.range().start - 1);
                }
            }
            self.tree.pending.push(member);
            (self.at, at) = (end, following);
        }
    }
}

/// The next byte that is not white space, and its offset.
#[inline(always)]
fn next(bytes: &[u8], mut at: usize) -> Option<(u8, usize)> {
    loop {
        match *bytes.get(at)? {
            byte @ b'!'.. => return Some((byte, at)),
            b' ' | b'\n' | b'\r' | b'\t' => at += 1,
            _ => return None,
        }
    }
}

/// The text of the string that opens at `at`, and the offset after it.
#[inline(always)]
fn string<const QUOTE: u8>(bytes: &[u8], at: usize) -> Option<(Span, usize)> {
    let text = bytes.get(at..)?.strip_prefix(&[QUOTE])?;
    let len = plain_len(text, QUOTE);
    (*text.get(len)? == QUOTE).then(|| (Span::new(at + 1, at + 1 + len), at + len + 2))
}

/// The member at `at`, where it ends, and where the next one would start.
#[inline(always)]
fn member<const QUOTE: u8>(bytes: &[u8], mut at: usize, in_object: bool) -> Option<(Member, usize, usize)> {
    let mut key = Span::default();
    if in_object {
        (key, at) = string::<QUOTE>(bytes, at)?;
        at = if *bytes.get(at)? == b':' { next(bytes, at + 1)?.1 } else { return None };
    }
    let rest = bytes.get(at..)?;
    let (value, end) = match rest {
        [first, ..] if *first == QUOTE => string::<QUOTE>(bytes, at).map(|(text, end)| (Value::String(text), end))?,
        [b't', b'r', b'u', b'e', ..] => (Value::Bool(true), at + 4),
        [b'f', b'a', b'l', b's', b'e', ..] => (Value::Bool(false), at + 5),
        [b'n', b'u', b'l', b'l', ..] => (Value::Null, at + 4),
        _ => number_len(rest).map(|len| (Value::Number(Span::new(at, at + len)), at + len))?,
    };
    let following = match next(bytes, end)? {
        (b'}' | b']', _) => bytes.len(),
        (b',', comma) => match next(bytes, comma + 1)? {
            // Other text after the comma may show that the quote was inside the string.
            (byte, _) if matches!(value, Value::String(_)) && ![QUOTE, b'}', b']'].contains(&byte) => return None,
            (_, following) => following,
        },
        _ => return None,
    };
    Some((Member { key, value }, end, following))
}
