//! Finds a string that the text writes a little otherwise than the model does.

use std::ops::Range;

use super::codes::{self, Codes};
use super::tokens::{Breaks, tokenize};
use super::{SearchIndex, number_words};

/// Arabic and Hebrew join words such as "and", "in" and "to" to the front of the next.
const ARABIC_PREFIXES: [&str; 11] = ["و", "ب", "ل", "ف", "ك", "وب", "ول", "وك", "فب", "فل", "ال"];
const HEBREW_PREFIXES: [&str; 15] = ["ו", "ב", "ל", "מ", "ש", "כ", "ה", "וב", "ול", "ומ", "וה", "שב", "של", "מה", "כש"];
/// A longer value is not sought in pieces.
const MOST_WORDS: usize = 40;
const MOST_STARTS: usize = 8;
/// The next piece stands within so many lines, since a cell beside it may have a line of its own.
const MOST_LINES_BETWEEN: usize = 2;
const LONGEST_LINE: usize = 1000;

impl SearchIndex {
    pub(super) fn find_respelt(&self, value: &str, most: usize) -> Vec<Range<usize>> {
        let ways = [Self::as_code, Self::with_prefix, Self::with_number_word, Self::in_pieces];
        ways.into_iter().map(|way| way(self, value.trim(), most)).find(|found| !found.is_empty()).unwrap_or_default()
    }

    fn as_code(&self, value: &str, most: usize) -> Vec<Range<usize>> {
        let Some(key) = codes::key_of(value) else { return Vec::new() };
        self.codes.get_or_init(|| Codes::new(self.text())).find(key).iter().take(most).cloned().collect()
    }

    fn with_prefix(&self, value: &str, most: usize) -> Vec<Range<usize>> {
        let prefixes: &[&str] = match value.chars().next() {
            Some('\u{620}'..='\u{64a}') => &ARABIC_PREFIXES,
            Some('א'..='ת') => &HEBREW_PREFIXES,
            _ => &[],
        };
        let mut found = Vec::new();
        for prefix in prefixes {
            // After "to", the Arabic article loses its first letter.
            let rest =
                if prefix.ends_with('ل') && value.starts_with("ال") { &value['ا'.len_utf8()..] } else { value };
            let whole = self.phrase(&format!("{prefix}{rest}"), most).into_iter();
            let starts_plainly = |span: &Range<usize>| self.text()[span.clone()].starts_with(prefix);
            found.extend(whole.filter(starts_plainly).map(|span| span.start + prefix.len()..span.end));
        }
        found
    }

    fn with_number_word(&self, value: &str, most: usize) -> Vec<Range<usize>> {
        let spellings = number_words::other_spellings(value);
        let found = spellings.iter().flat_map(|spelling| self.phrase(spelling, most));
        found.filter(|span| !number_words::is_in_longer_numeral(self.text(), span)).collect()
    }

    /// An address whose lines the model has joined with commas, or a cell that is wrapped beside other cells.
    fn in_pieces(&self, value: &str, _: usize) -> Vec<Range<usize>> {
        let text = self.text();
        let breaks: Vec<_> = value.match_indices(char::is_whitespace).map(|(at, _)| at).take(MOST_WORDS + 1).collect();
        if breaks.len() > MOST_WORDS {
            return Vec::new();
        }
        for at in breaks.into_iter().rev() {
            let rest = words(&value[at..]);
            let starts = self.phrase(value[..at].trim_end_matches([',', ';', ' ']), MOST_STARTS).into_iter();
            let found: Vec<_> = starts.filter_map(|start| with_later_pieces(text, start, &rest)).collect();
            if !found.is_empty() {
                return found;
            }
        }
        Vec::new()
    }
}

/// Without the marks that join pieces.
fn words(text: &str) -> Vec<u64> {
    tokenize(&text.replace([',', ';'], " "), Breaks::Kept).hashes
}

/// The span from the first piece on, as far as no other cell stands between.
fn with_later_pieces(text: &str, mut span: Range<usize>, mut rest: &[u64]) -> Option<Range<usize>> {
    // The figures of its row may follow the first piece.
    let after = text[span.end..].trim_start_matches(|c: char| c.is_ascii_digit() || [',', '.', ' ', '\r'].contains(&c));
    if !after.starts_with(['\t', '\n']) {
        return None;
    }
    let mut at = text.len() - after.len();
    let mut lines_between = 0;
    while !rest.is_empty() {
        let near = &text.as_bytes()[at..text.len().min(at + LONGEST_LINE)];
        at += memchr::memchr(b'\n', near)? + 1;
        let line = text[at..].split('\n').next().filter(|line| line.len() <= LONGEST_LINE)?;
        let mut cell_start = at;
        lines_between += 1;
        for cell in line.split('\t') {
            let own = tokenize(&cell.replace([',', ';'], " "), Breaks::Kept);
            let shared = own.hashes.len().min(rest.len());
            if shared > 0 && own.hashes[..shared] == rest[..shared] {
                if text[span.end..cell_start].trim_matches(|c: char| c.is_whitespace() || c == ',').is_empty() {
                    span.end = cell_start + own.spans[shared - 1][1] as usize;
                }
                rest = &rest[shared..];
                lines_between = 0;
                break;
            }
            cell_start += cell.len() + 1;
        }
        if lines_between >= MOST_LINES_BETWEEN {
            return None;
        }
    }
    Some(span)
}
