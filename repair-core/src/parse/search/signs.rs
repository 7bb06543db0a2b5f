//! What the characters around a number say of its sign.

use std::ops::Range;

use super::tokens::is_unspaced;

const CURRENCY_SIGNS: &str = "$€£¥₽₹₩₺₴₪₱₫฿";
const CURRENCY_CODES: [&str; 16] =
    ["USD", "EUR", "GBP", "CHF", "JPY", "CNY", "INR", "CAD", "AUD", "SEK", "NOK", "IDR", "Rp", "Rs", "RM", "kr"];
const MINUSES: [char; 4] = ['-', '−', '–', '－'];

pub(super) fn is_currency_code(text: &str) -> bool {
    CURRENCY_CODES.contains(&text)
}

/// The place of each reading that a number has.
#[derive(Default)]
pub(super) struct Signs {
    pub(super) positive: Option<Range<usize>>,
    pub(super) negative: Option<Range<usize>>,
}

/// A dash is a minus only where nothing stands before it that it could join. An accountant's marks are also plain
/// punctuation, so with them both readings count.
pub(super) fn signs(text: &str, digits: Range<usize>) -> Signs {
    let before = without_currency_after(&text[..digits.start]);
    if let Some(rest) = before.strip_suffix(MINUSES) {
        let negative = Some(rest.len()..digits.end);
        let is_range = rest.strip_suffix(' ').is_some_and(|rest| rest.ends_with(|c: char| c.is_numeric() || c == '%'));
        return match rest.chars().next_back() {
            // Without spaces between words, a dash and a minus look the same.
            Some(c) if is_unspaced(c) || is_range => Signs { positive: Some(digits), negative },
            _ if follows_currency(rest) => Signs { positive: None, negative },
            Some(c)
                if c.is_alphanumeric()
                    || "%°)]-–—+'\"”".contains(c) && !opens_quotation(rest)
                    || CURRENCY_SIGNS.contains(c) =>
            {
                Signs { positive: Some(digits), negative: None }
            }
            _ => Signs { positive: None, negative },
        };
    }
    let after = &text[digits.end..];
    let beyond = without_currency_before(after);
    let end = |rest: &str| text.len() - rest.len();
    let negative = if let Some((opening, rest)) = before.strip_suffix('(').zip(beyond.strip_prefix(')')) {
        Some(opening.len()..end(rest))
    } else {
        let mark = after.strip_prefix(MINUSES).or_else(|| {
            let word = beyond.strip_prefix(' ').unwrap_or(beyond);
            word.strip_prefix("CR").or(word.strip_prefix("Cr"))
        });
        let is_apart =
            |rest: &&str| !rest.starts_with(|c: char| c.is_alphanumeric() || c == '-' || CURRENCY_SIGNS.contains(c));
        mark.filter(is_apart).map(|rest| digits.start..end(rest))
    };
    Signs { positive: Some(digits), negative }
}

fn opens_quotation(before: &str) -> bool {
    before.strip_suffix(['"', '\'']).is_some_and(|rest| !rest.ends_with(char::is_alphanumeric))
}

/// `$-5`, but not `5$-6$`.
fn follows_currency(before: &str) -> bool {
    let rest = without_currency_after(before);
    rest.len() < before.len() && !rest.ends_with(char::is_numeric)
}

fn without_currency_after(text: &str) -> &str {
    let tight = text.strip_suffix([' ', '\u{a0}']).unwrap_or(text);
    let by_code = || CURRENCY_CODES.iter().find_map(|code| tight.strip_suffix(code));
    match tight.chars().next_back() {
        Some(c) if c.is_ascii_alphabetic() => by_code().unwrap_or(text),
        Some(c) if CURRENCY_SIGNS.contains(c) => &tight[..tight.len() - c.len_utf8()],
        _ => text,
    }
}

fn without_currency_before(text: &str) -> &str {
    let tight = text.strip_prefix([' ', '\u{a0}']).unwrap_or(text);
    match tight.chars().next() {
        Some(c) if c.is_ascii_alphabetic() => {
            CURRENCY_CODES.iter().find_map(|code| tight.strip_prefix(code)).unwrap_or(text)
        }
        Some(c) if CURRENCY_SIGNS.contains(c) => &tight[c.len_utf8()..],
        _ => text,
    }
}

/// Whether the full stop before a number is its point, as in `.5`, and not the end of a word or of a row of dots.
pub(super) fn has_leading_point(before: &str) -> bool {
    let is_open =
        |c: char| c.is_whitespace() || "(=+<>~".contains(c) || MINUSES.contains(&c) || CURRENCY_SIGNS.contains(c);
    before.strip_suffix('.').is_some_and(|rest| rest.chars().next_back().is_none_or(is_open) && !rest.ends_with(". "))
}
