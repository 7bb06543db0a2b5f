//! Finds a long code, such as an IBAN or a telephone number, however its groups are spaced.

use std::collections::HashMap;
use std::ops::{Range, RangeInclusive};

use crate::util::hash::stable_bytes;

const LENGTHS: RangeInclusive<usize> = 8..=40;
const MOST_GROUPS: usize = 10;
const SEPARATORS: [char; 4] = [' ', '\u{a0}', '\u{202f}', '-'];

/// By a hash of the letters and digits.
#[derive(Debug, Default)]
pub(super) struct Codes(HashMap<u64, Vec<Range<usize>>>);

impl Codes {
    pub(super) fn new(text: &str) -> Self {
        let mut codes = Self::default();
        let mut groups = Vec::<Range<usize>>::new();
        let mut start = 0;
        for piece in text.split_inclusive(|c: char| !c.is_ascii_alphanumeric()) {
            let word = piece.trim_end_matches(|c: char| !c.is_ascii_alphanumeric());
            let is_group = has_digit(word) || !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_uppercase());
            if is_group {
                groups.push(start..start + word.len());
            }
            if !is_group || !piece.ends_with(SEPARATORS) {
                codes.add(text, &groups);
                groups.clear();
            }
            start += piece.len();
        }
        codes.add(text, &groups);
        codes
    }

    /// A code may start or end beside a word such as `IBAN`, but not beside more of its digits.
    fn add(&mut self, text: &str, groups: &[Range<usize>]) {
        let is_border = |group: Option<&Range<usize>>| group.is_none_or(|group| !has_digit(&text[group.clone()]));
        for first in (0..groups.len()).filter(|first| is_border(first.checked_sub(1).map(|before| &groups[before]))) {
            for last in (first..groups.len()).take(MOST_GROUPS).filter(|last| is_border(groups.get(last + 1))) {
                let span = groups[first].start..groups[last].end;
                if let Some(key) = key_of(&text[span.clone()]) {
                    self.0.entry(key).or_default().push(span);
                }
            }
        }
    }

    pub(super) fn find(&self, key: u64) -> &[Range<usize>] {
        self.0.get(&key).map_or(&[], Vec::as_slice)
    }
}

fn has_digit(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit())
}

/// `None` for a text that is no such code.
pub(super) fn key_of(code: &str) -> Option<u64> {
    let code = code.trim_start_matches('+');
    if code.len() > 2 * LENGTHS.end() || !code.chars().all(|c| c.is_ascii_alphanumeric() || SEPARATORS.contains(&c)) {
        return None;
    }
    let bytes = code.bytes().filter(u8::is_ascii_alphanumeric).map(|byte| byte.to_ascii_uppercase());
    let length = bytes.clone().count();
    let is_mostly_digits = 2 * bytes.clone().filter(u8::is_ascii_digit).count() >= length;
    (LENGTHS.contains(&length) && is_mostly_digits).then(|| stable_bytes(bytes))
}
