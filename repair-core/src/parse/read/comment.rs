//! Comments, and the data that one may stand for.

use super::expected::Expected;
use super::lead::{is_among, line_end, words};
use super::token::is_ellipsis;
use super::value::{Fault, Reader};
use crate::model::issue::Code;

const MARKS: [char; 5] = ['/', '*', '#', ' ', '('];

/// After a list's last item any comment is refused. Between two items, one with these is.
const SURE_SIGNS: [&str; 9] =
    ["...", ". . .", "…", "and so on", "omitted", "more items", "remaining items", "for brevity", "省略"];

impl Reader<'_, '_> {
    /// Refuses the comment at the reader's place if it may be data.
    pub(super) fn check_comment(&self, comment: &str) -> Result<(), Fault> {
        let before = line_end(&self.text[..self.at], 80).trim_end();
        if continues_string(before, comment) {
            return Err(Fault { code: Code::Syntax, at: self.at, expected: Expected::EscapedQuotes });
        }
        let text = comment.trim_start_matches(MARKS).to_lowercase();
        let in_list = self.open.last().is_some_and(|container| !container.is_object());
        let hides_items = in_list && (is_sure_of_more(&text) || is_item(before, comment));
        if is_ellipsis(&text) || hides_items { Err(self.fault(Expected::ItemsNotComment)) } else { Ok(()) }
    }
}

/// `"Pipe 2" #4 steel",`: the comment holds what may be the string's true end.
fn continues_string(before: &str, comment: &str) -> bool {
    let Some(quote) = before.trim_end_matches(',').chars().next_back().filter(|c| ['"', '\''].contains(c)) else {
        return false;
    };
    let ends_string =
        |(_, after): (&str, &str)| after.trim().is_empty() || after.trim_start().starts_with([',', '}', ']']);
    !comment.starts_with("/*")
        && comment.matches(quote).count() % 2 == 1
        && comment.split_once(quote).is_some_and(ends_string)
}

/// `#rust,` or `//cdn.example.com` where an item would start.
fn is_item(before: &str, comment: &str) -> bool {
    let text = comment.strip_prefix("//").or(comment.strip_prefix('#')).unwrap_or_default().trim_end();
    let is_in_place = before.is_empty() || before.ends_with('[');
    text.starts_with(char::is_alphanumeric) && (text.ends_with(',') || is_in_place && !text.contains(' '))
}

fn is_sure_of_more(text: &str) -> bool {
    text.starts_with("etc") || SURE_SIGNS.iter().any(|sign| text.contains(sign)) || counts_more(text)
}

/// "38 more".
pub(super) fn counts_more(text: &str) -> bool {
    let is_count = |word: &str| word.bytes().all(|byte| byte.is_ascii_digit());
    words(text).zip(words(text).skip(1)).any(|(count, word)| is_count(count) && is_among(word, &["more", "others"]))
}

/// Whether one of the last few lines is like `"age": 34, // in years`.
pub(super) fn follows_annotated_line(before: &str) -> bool {
    const NEAR_BYTES: usize = 400;
    let near = (before.len().saturating_sub(NEAR_BYTES)..).find_map(|start| before.get(start..)).unwrap_or_default();
    let starts_comment = |rest: &str| {
        rest.starts_with(' ') && ["//", "/*", "#"].iter().any(|mark| rest.trim_start_matches(' ').starts_with(mark))
    };
    near.split(',').skip(1).any(starts_comment)
}
