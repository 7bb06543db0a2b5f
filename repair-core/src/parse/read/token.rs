//! The smallest pieces of almost-JSON, each recognised without side effects.

use super::lead::is_placeholder;

/// Punctuation and white space in their full-width and no-break forms, as `(ASCII, length)`.
#[cold]
fn wide(bytes: &[u8]) -> Option<(u8, usize)> {
    match *bytes {
        [0xEF, 0xBC, 0x8C, ..] | [0xE3, 0x80, 0x81, ..] => Some((b',', 3)),
        [0xEF, 0xBC, 0x9A, ..] => Some((b':', 3)),
        [0xEF, 0xBC, 0xBB, ..] => Some((b'[', 3)),
        [0xEF, 0xBC, 0xBD, ..] => Some((b']', 3)),
        [0xEF, 0xBD, 0x9B, ..] => Some((b'{', 3)),
        [0xEF, 0xBD, 0x9D, ..] => Some((b'}', 3)),
        [0xC2, 0xA0, ..] => Some((b' ', 2)),
        [0xE3, 0x80, 0x80, ..] | [0xEF, 0xBB, 0xBF, ..] | [0xE2, 0x80, 0x80..=0x8B | 0xA8 | 0xA9 | 0xAF, ..] => {
            Some((b' ', 3))
        }
        _ => None,
    }
}

/// The byte at `at` and its length, with wide punctuation read as ASCII.
#[inline]
pub(super) fn mark(bytes: &[u8], at: usize) -> Option<(u8, usize)> {
    let byte = *bytes.get(at)?;
    Some(if byte < 0xC2 { (byte, 1) } else { wide(&bytes[at..]).unwrap_or((byte, 1)) })
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Quote {
    Double,
    Single,
    CurlyDouble,
    CurlySingle,
}

/// The quote at `at` and its length.
#[inline]
pub(super) fn quote(bytes: &[u8], at: usize) -> Option<(Quote, usize)> {
    match *bytes.get(at..)? {
        [b'"', ..] => Some((Quote::Double, 1)),
        [b'\'', ..] => Some((Quote::Single, 1)),
        [0xE2, 0x80, 0x9C..=0x9E, ..] | [0xEF, 0xBC, 0x82, ..] => Some((Quote::CurlyDouble, 3)),
        [0xE2, 0x80, 0x98 | 0x99, ..] => Some((Quote::CurlySingle, 3)),
        _ => None,
    }
}

impl Quote {
    /// Only a curly quote may be closed by another kind: inside straight ones, curly quotes are text.
    #[inline]
    pub(super) fn is_closed_by(self, other: Self) -> bool {
        self == other || matches!((self, other), (Self::CurlyDouble, Self::Double) | (Self::CurlySingle, Self::Single))
    }
}

/// The length of the comment at `at`, to the end of the text if it is not closed.
pub(super) fn comment_len(bytes: &[u8], at: usize) -> Option<usize> {
    let rest = &bytes[at..];
    match rest {
        [b'/', b'/', ..] | [b'#', ..] => Some(memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())),
        [b'/', b'*', body @ ..] => Some(memchr::memmem::find(body, b"*/").map_or(rest.len(), |end| end + 4)),
        _ => None,
    }
}

pub(super) fn is_ellipsis(text: &str) -> bool {
    text.starts_with("..") || text.starts_with('…')
}

pub(super) fn is_fence(text: &str) -> bool {
    text.starts_with("```") || text.starts_with("~~~")
}

/// The length of the unquoted key or word that `text` starts with.
pub(super) fn word_len(text: &str) -> usize {
    text.find(|c: char| !(c.is_alphanumeric() || matches!(c, '_' | '-' | '$'))).unwrap_or(text.len())
}

/// A literal's value (`None` for null), in any capitals.
pub(super) fn literal(word: &str) -> Option<Option<bool>> {
    let spellings = [("true", Some(true)), ("false", Some(false)), ("null", None), ("none", None)];
    spellings.into_iter().find(|(spelling, _)| word.eq_ignore_ascii_case(spelling)).map(|(_, value)| value)
}

/// Words that stand where a number would, and are an issue of their field rather than of syntax.
pub(super) fn is_non_number(word: &str) -> bool {
    ["nan", "inf", "infinity", "undefined", "nil"].iter().any(|spelling| word.eq_ignore_ascii_case(spelling))
}

/// The word that `text` starts with, if it is a whole value without quotes. A type's name stands for one, in a template.
pub(super) fn bare_word(text: &str) -> Option<&str> {
    let (word, after) = text.split_at(word_len(text));
    let next = after.trim_start_matches([' ', '\t']);
    let is_whole = mark(next.as_bytes(), 0).is_some_and(|(next, _)| b",}])\n\r".contains(&next))
        || next.len() < after.len() && next.starts_with(['/', '#']) && comment_len(next.as_bytes(), 0).is_some();
    (is_whole && word.starts_with(char::is_alphabetic) && !is_placeholder(word)).then_some(word)
}

pub(super) fn opens_backticks(text: &str) -> bool {
    text.starts_with('`') && !is_fence(text)
}
