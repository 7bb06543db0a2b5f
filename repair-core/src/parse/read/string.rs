//! Reads strings: other quotes, raw line breaks, bad escapes, and quotes that were not escaped.

use std::ops::Range;

use super::escape::unescape;
use super::expected::Expected;
use super::quotes::InnerQuotes;
use super::token::{self, Quote};
use super::tree::Run;
use super::value::{Fault, Reader};
use crate::model::issue::{Code, FixKind};

/// The offset of the first quote, backslash or control character, eight bytes at a time.
#[inline(always)]
pub(super) fn plain_len(bytes: &[u8], quote: u8) -> usize {
    const ONES: u64 = u64::MAX / 255;
    let mut rest = bytes;
    while let Some((word, after)) = rest.split_first_chunk() {
        let word = u64::from_le_bytes(*word);
        let equal = |byte: u8| (word ^ (ONES * u64::from(byte))).wrapping_sub(ONES);
        let found = (word.wrapping_sub(ONES * 0x20) | equal(quote) | equal(b'\\')) & !word & (ONES << 7);
        if found != 0 {
            return bytes.len() - rest.len() + found.trailing_zeros() as usize / 8;
        }
        rest = after;
    }
    bytes.len() - rest.len()
        + rest.iter().take_while(|byte| **byte >= 0x20 && **byte != quote && **byte != b'\\').count()
}

impl Reader<'_, '_> {
    /// The end of a string that has nothing to unescape, if `is_end` accepts what follows it.
    #[inline]
    fn plain_string(&mut self, kind: Quote, is_end: impl Fn(&[u8]) -> bool) -> Option<Run> {
        let (start, quote) = (self.at + 1, self.bytes[self.at]);
        if !quote.is_ascii() {
            return None;
        }
        let end = start + plain_len(&self.bytes[start..], quote);
        if self.bytes.get(end) != Some(&quote) || !is_end(&self.bytes[end + 1..]) {
            return None;
        }
        if kind != Quote::Double {
            self.fix(FixKind::Quotes, self.at);
        }
        self.at = end + 1;
        Some(self.span(start, end))
    }

    #[inline]
    pub(super) fn key_string(&mut self, (kind, len): (Quote, usize)) -> Result<Run, Fault> {
        if let Some(span) = self.plain_string(kind, |after| after.first() == Some(&b':')) {
            return Ok(span);
        }
        let (end, after) = self.next_quote(self.at + len, kind).ok_or_else(|| self.unterminated(&[]))?;
        self.finish_string(kind, self.at + len..end, after, true)
    }

    #[inline]
    pub(super) fn string(&mut self, (kind, len): (Quote, usize)) -> Result<Run, Fault> {
        let quote = self.bytes[self.at];
        let is_end = |after: &[u8]| match after {
            [b',', b' ', next, ..] | [b',', next, ..] => *next == quote,
            [b'}' | b']', ..] => true,
            _ => false,
        };
        self.plain_string(kind, is_end).map_or_else(|| self.any_string(kind, len), Ok)
    }

    fn any_string(&mut self, kind: Quote, len: usize) -> Result<Run, Fault> {
        if let Some(triple) = ["\"\"\"", "'''"].into_iter().find(|triple| self.rest().starts_with(triple)) {
            return self.delimited(triple, kind);
        }
        let start = self.at + len;
        let mut inner = Vec::new();
        let mut from = start;
        let (end, after) = loop {
            let (end, after) = self.next_quote(from, kind).ok_or_else(|| self.unterminated(&inner))?;
            if self.is_valid_after(after, inner.is_empty()) {
                break (end, after);
            }
            inner.push(end);
            from = after;
        };
        if let Some(&first) = inner.first() {
            let quotes = InnerQuotes {
                text: &self.text[start..end],
                offsets: inner.iter().map(|at| at - start).collect(),
                in_list: self.open.last().is_some_and(|container| !container.is_object()),
            };
            let is_doubtful = quotes.may_be_structure()
                || inner.len() % 2 == 1 && self.has_even_end(after, kind)
                || self.allowance == 0;
            if is_doubtful {
                return Err(Fault { code: Code::Syntax, at: first, expected: Expected::EscapedQuotes });
            }
            self.repairs.mended_strings += 1;
            inner.iter().for_each(|at| self.fix(FixKind::InnerQuote, *at));
        }
        self.finish_string(kind, start..end, after, false)
    }

    /// A string between triple quotes or backticks, in which other quotes are text.
    #[cold]
    pub(super) fn delimited(&mut self, delimiter: &str, kind: Quote) -> Result<Run, Fault> {
        let start = self.at + delimiter.len();
        let mut end = start;
        loop {
            let rest = &self.bytes[end..];
            match rest {
                [] => {
                    return Err(Fault {
                        code: Code::Truncated,
                        at: self.bytes.len(),
                        expected: Expected::ClosingQuote,
                    });
                }
                [b'\\', _, ..] => end += 2,
                // Of four quotes in a row, the first is text.
                _ if rest.starts_with(delimiter.as_bytes()) && !rest[1..].starts_with(delimiter.as_bytes()) => break,
                _ => end += 1,
            }
        }
        if kind == Quote::Double {
            self.fix(FixKind::Quotes, self.at);
        }
        self.finish_string(kind, start..end, end + delimiter.len(), false)
    }

    #[cold]
    fn unterminated(&self, inner: &[usize]) -> Fault {
        let looks_whole = self.text.trim_end().ends_with(['}', ']', '`']);
        match inner.first() {
            Some(&at) if looks_whole => Fault { code: Code::Syntax, at, expected: Expected::EscapedQuotes },
            _ => Fault { code: Code::Truncated, at: self.bytes.len(), expected: Expected::ClosingQuote },
        }
    }

    /// The start and end of the next quote that could close a string of this kind.
    pub(super) fn next_quote(&self, mut at: usize, kind: Quote) -> Option<(usize, usize)> {
        let straight = if matches!(kind, Quote::Double | Quote::CurlyDouble) { b'"' } else { b'\'' };
        loop {
            let rest = self.bytes.get(at..)?;
            at += match kind {
                Quote::Double | Quote::Single => memchr::memchr2(straight, b'\\', rest)?,
                _ => rest.iter().position(|byte| [straight, b'\\', 0xE2, 0xEF].contains(byte))?,
            };
            match token::quote(self.bytes, at) {
                Some((found, len))
                    if kind.is_closed_by(found) && !(straight == b'\'' && self.is_apostrophe(at, len)) =>
                {
                    return Some((at, at + len));
                }
                _ => at += if self.bytes[at] == b'\\' { 2 } else { 1 },
            }
        }
    }

    fn is_apostrophe(&self, at: usize, len: usize) -> bool {
        self.text[..at].ends_with(char::is_alphanumeric) && self.text[at + len..].starts_with(char::is_alphabetic)
    }

    fn finish_string(&mut self, kind: Quote, content: Range<usize>, after: usize, is_key: bool) -> Result<Run, Fault> {
        if kind != Quote::Double {
            self.fix(FixKind::Quotes, self.at);
        }
        self.at = after;
        let raw = &self.text[content.clone()];
        if let Some(offset) = raw.bytes().position(|byte| byte < 0x20) {
            self.fix(FixKind::ControlCharacter, content.start + offset);
        }
        if !raw.contains('\\') {
            return Ok(self.span(content.start, content.end));
        }
        let two_readings =
            |at| Fault { code: Code::Syntax, at: content.start + at, expected: Expected::EscapedBackslashes };
        let unescaped = unescape(raw, is_key, kind == Quote::Double).map_err(two_readings)?;
        for at in unescaped.mended {
            self.fix(FixKind::Escape, content.start + at);
        }
        Ok(self.tree.add_text(&unescaped.text))
    }
}
