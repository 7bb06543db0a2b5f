//! What the characters around a number say of its sign and its scale.

use std::ops::Range;

use super::tokens::is_unspaced;
use crate::parse::notation::{currency_after, currency_before};

const MINUSES: [char; 4] = ['-', '−', '–', '－'];
/// Each with its power of ten. A word may have an ending, as in `millions` and `Millionen`.
const SCALE_WORDS: [(&str, u32); 17] = [
    ("thousand", 3),
    ("tausend", 3),
    ("тыс", 3),
    ("lakh", 5),
    ("million", 6),
    ("millón", 6),
    ("millones", 6),
    ("milion", 6),
    ("miljoen", 6),
    ("milh", 6),
    ("миллион", 6),
    ("crore", 7),
    ("billion", 9),
    ("milliard", 9),
    ("miliard", 9),
    ("miljard", 9),
    ("trillion", 12),
];
const SHORT_SCALES: [(&str, u32); 9] =
    [("tsd", 3), ("mio", 6), ("mln", 6), ("mn", 6), ("млн", 6), ("bn", 9), ("mrd", 9), ("mld", 9), ("млрд", 9)];
/// These are units too, as in `5m`, unless a currency goes with them.
const SCALE_LETTERS: [(&str, u32); 4] = [("k", 3), ("m", 6), ("mm", 6), ("b", 9)];
const SCALE_SIGNS: [(char, u32); 7] = [('千', 3), ('万', 4), ('萬', 4), ('만', 4), ('億', 8), ('亿', 8), ('억', 8)];

/// The place of each reading that a number has.
#[derive(Default)]
pub(super) struct Signs {
    pub(super) positive: Option<Range<usize>>,
    pub(super) negative: Option<Range<usize>>,
    /// A minus follows it, which is more likely its sign than a dash.
    pub(super) is_positive_unlikely: bool,
}

/// A word or letter after a number that multiplies it.
pub(super) struct Scale {
    pub(super) power: u32,
    pub(super) end: usize,
    pub(super) is_sure: bool,
}

/// A dash is a minus only where nothing stands before it that it could join. An accountant's marks are also plain
/// punctuation, so with them both readings count.
pub(super) fn signs(text: &str, digits: Range<usize>) -> Signs {
    let before = without_currency_at_end(&text[..digits.start]);
    if let Some(rest) = before.strip_suffix(MINUSES) {
        let negative = Some(rest.len()..digits.end);
        let is_range = rest.strip_suffix(' ').is_some_and(|rest| rest.ends_with(|c: char| c.is_numeric() || c == '%'));
        let joins = |c: char| c.is_alphanumeric() || "%°)]-–—+'\"”".contains(c) && !opens_quotation(rest);
        let (positive, negative) = match (rest.chars().next_back(), currency_before(rest)) {
            // Without spaces between words, a dash and a minus look the same.
            (Some(c), _) if is_unspaced(c) || is_range => (Some(digits), negative),
            // `$-5`, but not `5$-6$`.
            (_, Some((earlier, _))) if !earlier.ends_with(char::is_numeric) => (None, negative),
            (Some(c), currency) if joins(c) || currency.is_some() && c != ' ' => (Some(digits), None),
            _ => (None, negative),
        };
        return Signs { positive, negative, is_positive_unlikely: false };
    }
    let after = &text[digits.end..];
    let beyond = currency_after(after).map_or(after, |(rest, _)| rest);
    let end = |rest: &str| text.len() - rest.len();
    if let Some((opening, rest)) = before.strip_suffix('(').zip(beyond.strip_prefix(')')) {
        return Signs { positive: Some(digits), negative: Some(opening.len()..end(rest)), is_positive_unlikely: false };
    }
    let is_apart = |rest: &&str| {
        let is_before_amount = !rest.starts_with(char::is_whitespace) && currency_after(rest).is_some();
        !rest.starts_with(|c: char| c.is_alphanumeric() || c == '-') && !is_before_amount
    };
    let minus = after.strip_prefix(MINUSES).or(beyond.strip_prefix(MINUSES)).filter(is_apart);
    let word = beyond.strip_prefix(' ').unwrap_or(beyond);
    let credit = word.strip_prefix("CR").or(word.strip_prefix("Cr")).filter(is_apart);
    // In "3- and 4-year terms" it is a hyphen.
    let is_amount = text[digits.clone()].contains(['.', ',']);
    let is_positive_unlikely = minus.is_some_and(|rest| is_amount || !rest.starts_with(' '));
    let negative = minus.or(credit).map(|rest| digits.start..end(rest));
    Signs { positive: Some(digits), negative, is_positive_unlikely }
}

pub(super) fn scale(text: &str, digits: &Range<usize>) -> Option<Scale> {
    let after = &text[digits.end..];
    let rest = after.strip_prefix([' ', '\u{a0}']).unwrap_or(after);
    let start = text.len() - rest.len();
    let first = rest.chars().next().filter(|first| first.is_alphabetic())?;
    if let Some((sign, power)) = SCALE_SIGNS.into_iter().find(|(sign, _)| *sign == first) {
        return Some(Scale { power, end: start + sign.len_utf8(), is_sure: true });
    }
    let length: usize = rest.chars().take(12).take_while(|c| c.is_alphabetic()).map(char::len_utf8).sum();
    let word = rest[..length].to_lowercase();
    let end = start + length;
    let has_stem = |stem: &str| word.strip_prefix(stem).is_some_and(|ending| ending.chars().count() <= 3);
    let named = SCALE_WORDS.into_iter().find(|(stem, _)| has_stem(stem));
    if let Some((_, power)) = named.or_else(|| SHORT_SCALES.into_iter().find(|(short, _)| *short == word)) {
        return Some(Scale { power, end, is_sure: true });
    }
    let (_, power) = SCALE_LETTERS.into_iter().find(|(letter, _)| *letter == word)?;
    let is_sure = currency_before(&text[..digits.start]).or_else(|| currency_after(&text[end..])).is_some();
    let may_be_scale = start == digits.end && (first.is_uppercase() || word == "k");
    (is_sure || may_be_scale).then_some(Scale { power, end, is_sure })
}

fn opens_quotation(before: &str) -> bool {
    before.strip_suffix(['"', '\'']).is_some_and(|rest| !rest.ends_with(char::is_alphanumeric))
}

fn without_currency_at_end(text: &str) -> &str {
    currency_before(text).map_or(text, |(rest, _)| rest)
}

/// Whether the full stop before a number is its point, as in `.5`, and not the end of a word or of a row of dots.
pub(super) fn has_leading_point(before: &str) -> bool {
    let Some(rest) = before.strip_suffix('.') else { return false };
    let is_open = |c: char| c.is_whitespace() || "(=+<>~".contains(c) || MINUSES.contains(&c);
    let follows_sign = !rest.ends_with(char::is_alphabetic) && currency_before(rest).is_some();
    (rest.chars().next_back().is_none_or(is_open) || follows_sign) && !rest.ends_with(". ")
}
