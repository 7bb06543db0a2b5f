//! A text as words, runs of digits and single other characters, with case and Unicode form folded away.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::parse::notation::digit;
use crate::util::hash::stable;

/// Markdown's marks of emphasis and code.
const EMPHASIS: [char; 4] = ['*', '_', '`', '~'];

/// Scripts without spaces between words, where any character may start or end one.
static UNSPACED: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー]").ok()
});

#[derive(Debug, Default)]
pub(super) struct Tokens {
    /// Of each token's folded text.
    pub(super) hashes: Vec<u64>,
    pub(super) spans: Vec<[u32; 2]>,
}

/// What becomes of a hyphen at the end of a line.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Breaks {
    Kept,
    /// The two halves are one word.
    Joined,
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Letter,
    Digit,
    Single,
    Blank,
    /// Soft hyphens and zero-width characters.
    Invisible,
}

#[inline]
fn class_of(c: char) -> Class {
    match c {
        'a'..='z' | 'A'..='Z' => Class::Letter,
        '0'..='9' => Class::Digit,
        _ if c.is_whitespace() => Class::Blank,
        '\0'..='\x7f' => Class::Single,
        '\u{ad}' | '\u{200b}'..='\u{200d}' | '\u{feff}' => Class::Invisible,
        _ if digit(c).is_some() => Class::Digit,
        _ if c.is_alphabetic() && !is_unspaced(c) => Class::Letter,
        _ => Class::Single,
    }
}

pub(super) fn tokenize(text: &str, breaks: Breaks) -> Tokens {
    let mut tokens = Tokens::default();
    let mut start = 0;
    while let Some(first) = text[start..].chars().next() {
        let class = class_of(first);
        let mut end = start + first.len_utf8();
        if matches!(class, Class::Blank | Class::Invisible) || is_emphasis(text, start) {
            start = end;
            continue;
        }
        end = token_end(text, end, class);
        let mut joined = None;
        if breaks == Breaks::Joined
            && class == Class::Letter
            && let Some(second_half) = after_break(text, end)
        {
            let last = token_end(text, second_half, class);
            joined = Some(hash(&format!("{}{}", &text[start..end], &text[second_half..last])));
            end = last;
        }
        tokens.hashes.push(joined.unwrap_or_else(|| hash(&text[start..end])));
        tokens.spans.push([start as u32, end as u32]);
        start = end;
    }
    tokens
}

#[inline]
fn token_end(text: &str, from: usize, class: Class) -> usize {
    let mut end = from;
    for (offset, c) in text[from..].char_indices() {
        match class_of(c) {
            Class::Invisible => {}
            other if other == class && class != Class::Single || !c.is_ascii() && is_joining(c) => {
                end = from + offset + c.len_utf8();
            }
            _ => break,
        }
    }
    end
}

/// Where a word goes on, if a hyphen and a line break follow at `at`.
fn after_break(text: &str, at: usize) -> Option<usize> {
    let rest = text[at..].strip_prefix(['-', '‐', '\u{ad}'])?.trim_start_matches([' ', '\r']);
    let next = rest.strip_prefix('\n')?.trim_start_matches([' ', '\t']);
    next.starts_with(char::is_alphabetic).then_some(text.len() - next.len())
}

pub(super) fn has_breaks(text: &str) -> bool {
    memchr::memchr_iter(b'\n', text.as_bytes()).any(|at| {
        let word = text[..at].trim_end_matches([' ', '\r']).strip_suffix(['-', '‐', '\u{ad}']);
        word.is_some_and(|word| word.ends_with(char::is_alphabetic))
    })
}

/// Between two letters or digits, as in `snake_case` and `5*3`, a mark is text.
#[inline]
fn is_emphasis(text: &str, at: usize) -> bool {
    let (before, rest) = text.split_at(at);
    rest.starts_with(EMPHASIS)
        && !(before.ends_with(char::is_alphanumeric) && rest[1..].starts_with(char::is_alphanumeric))
}

/// Tokens pass over marks of emphasis, but `A*` is not `A`: the marks at a value's ends must stand in the text too.
pub(super) fn with_marks_of(value: &str, text: &str, place: Range<usize>) -> Option<Range<usize>> {
    let value = value.trim();
    let leading = &value[..value.len() - value.trim_start_matches(EMPHASIS).len()];
    let trailing = &value[value.trim_end_matches(EMPHASIS).len()..];
    let are_there = text[..place.start].ends_with(leading) && text[place.end..].starts_with(trailing);
    are_there.then(|| place.start - leading.len()..place.end + trailing.len())
}

#[inline]
fn hash(token: &str) -> u64 {
    if token.is_ascii() {
        return crate::util::hash::stable_bytes(token.bytes().map(|byte| byte.to_ascii_lowercase()));
    }
    stable(fold(token))
}

fn fold(text: &str) -> String {
    let plain = |c| match c {
        '‘' | '’' | 'ʼ' => Some('\''),
        '“' | '”' | '„' | '«' | '»' => Some('"'),
        '‐'..='―' | '−' => Some('-'),
        'ё' => Some('е'),
        // The last is the dot that `İ` leaves in lower case.
        '\u{ad}' | '\u{200b}'..='\u{200d}' | '\u{feff}' | '\u{307}' => None,
        other => Some(digit(other).unwrap_or(other)),
    };
    // Through upper case, so that `ß` meets `ss` and both sigmas meet.
    text.nfkc().flat_map(char::to_uppercase).flat_map(char::to_lowercase).filter_map(plain).collect()
}

pub(crate) fn is_unspaced(c: char) -> bool {
    c >= '\u{e00}' && UNSPACED.as_ref().is_some_and(|set| set.is_match(c.encode_utf8(&mut [0; 4])))
}

/// Whether normalization joins it to the character before: a mark, the rest of a Hangul syllable, a voicing mark.
fn is_joining(c: char) -> bool {
    is_combining_mark(c) || matches!(c, '\u{1160}'..='\u{11ff}' | '\u{ff9e}' | '\u{ff9f}')
}

/// The lower-case words of a name in any case convention.
pub(crate) fn words_of(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut after_lower = false;
    for c in name.chars() {
        if after_lower && c.is_uppercase() {
            spaced.push(' ');
        }
        spaced.extend(c.to_lowercase());
        after_lower = c.is_lowercase();
    }
    spaced.split([' ', '_', '-']).filter(|word| !word.is_empty()).map(str::to_owned).collect()
}
