//! The common case, read quickly: members in a row that are scalars or objects of scalars, with no escape and nothing in doubt.

use super::string::plain_len;
use super::tree::{Member, Run, Value};
use super::value::Reader;
use crate::model::issue::FixKind;
use crate::model::json::number_len;

impl Reader<'_, '_> {
    /// Reads as many as there are after `last`, and gives the last of all. It stops before the comma of any other.
    #[inline]
    pub(super) fn plain_members(&mut self, in_object: bool, last: Option<Value>) -> Option<Value> {
        let rest = match (self.bytes.get(self.at..), last) {
            (Some([b',', rest @ ..]), Some(_)) | (Some(rest), None) if self.is_quick => skip_space(rest),
            _ => return last,
        };
        match rest {
            [b'{', b'"' | b' ' | b'\r' | b'\n', ..] if !in_object && self.open.len() < self.max_depth => {
                self.rows(rest, last)
            }
            [b'{' | b'[' | b'}' | b']', ..] | [] => last,
            [b'\'', ..] => self.members_in::<b'\''>(rest, in_object, last),
            _ => self.members_in::<b'"'>(rest, in_object, last),
        }
    }

    /// Objects of scalars. Nothing nests in one, so its members go straight to their place in the tree.
    #[inline(never)]
    fn rows(&mut self, mut rest: &[u8], mut last: Option<Value>) -> Option<Value> {
        let len = self.bytes.len();
        while let [b'{', inside @ ..] = rest {
            let start = self.tree.members.len();
            let Some(after) = row(skip_space(inside), len, &mut self.tree.members) else {
                self.tree.members.truncate(start);
                break;
            };
            let object = Value::Object(Run::new(start, self.tree.members.len()));
            self.tree.pending.push(object.into());
            self.at = len - after.len();
            last = Some(object);
            rest = after.strip_prefix(b",").map_or(&[], skip_space);
        }
        last
    }

    #[inline(never)]
    fn members_in<const QUOTE: u8>(
        &mut self,
        mut rest: &[u8],
        in_object: bool,
        mut last: Option<Value>,
    ) -> Option<Value> {
        let len = self.bytes.len();
        while let Some((member, after, following)) = member::<QUOTE>(rest, len, in_object) {
            if QUOTE != b'"' {
                if in_object {
                    self.fix(FixKind::Quotes, len - rest.len());
                }
                if let Value::String(text) = member.value {
                    self.fix(FixKind::Quotes, text.range().start - 1);
                }
            }
            self.tree.pending.push(member);
            self.at = len - after.len();
            rest = following;
            last = Some(member.value);
        }
        last
    }
}

#[inline(always)]
fn skip_space(mut rest: &[u8]) -> &[u8] {
    // Most bytes fail the first test, which is one comparison.
    while let [..=b' ', after @ ..] = rest
        && matches!(rest[0], b' ' | b'\n' | b'\r' | b'\t')
    {
        rest = after;
    }
    rest
}

/// Adds the members that open `rest`, and gives what follows their closing brace.
#[inline(always)]
fn row<'t>(mut rest: &'t [u8], len: usize, members: &mut Vec<Member>) -> Option<&'t [u8]> {
    loop {
        let (member, after, following) = member::<b'"'>(rest, len, true)?;
        members.push(member);
        if following.is_empty() {
            return skip_space(after).strip_prefix(b"}");
        }
        rest = following;
    }
}

/// The string that opens `rest`, which is the end of a text of `len` bytes, and what follows the string.
#[inline(always)]
fn string<const QUOTE: u8>(rest: &[u8], len: usize) -> Option<(Run, &[u8])> {
    let text = rest.strip_prefix(&[QUOTE])?;
    let (start, plain) = (len - text.len(), plain_len(text, QUOTE));
    Some((Run::new(start, start + plain), text.get(plain..)?.strip_prefix(&[QUOTE])?))
}

/// The member that opens `rest`, what follows it, and where the next one would start.
#[inline(always)]
fn member<const QUOTE: u8>(mut rest: &[u8], len: usize, in_object: bool) -> Option<(Member, &[u8], &[u8])> {
    let mut key = Run::default();
    if in_object {
        (key, rest) = string::<QUOTE>(rest, len)?;
        rest = skip_space(rest.strip_prefix(b": ").or_else(|| rest.strip_prefix(b":"))?);
    }
    let (value, after) = match rest {
        [first, ..] if *first == QUOTE => {
            string::<QUOTE>(rest, len).map(|(text, after)| (Value::String(text), after))?
        }
        [b't', b'r', b'u', b'e', after @ ..] => (Value::True, after),
        [b'f', b'a', b'l', b's', b'e', after @ ..] => (Value::False, after),
        [b'n', b'u', b'l', b'l', after @ ..] => (Value::Null, after),
        _ => {
            let after = rest.get(number_len(rest)?..)?;
            (Value::Number(Run::new(len - rest.len(), len - after.len())), after)
        }
    };
    let following = match skip_space(after) {
        [b',', b' ', following @ ..] | [b',', following @ ..] => skip_space(following),
        [b'}' | b']', ..] => return Some((Member { key, value }, after, &[])),
        _ => return None,
    };
    // Other text after the comma may show that the quote was inside the string.
    // In an object, it may also be the rest of `25,000`.
    let is_clear = match *following.first()? {
        next if [QUOTE, b'}', b']'].contains(&next) => true,
        b'0'..=b'9' if in_object => false,
        _ => !matches!(value, Value::String(_)),
    };
    is_clear.then_some((Member { key, value }, after, following))
}
