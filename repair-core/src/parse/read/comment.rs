//! Comments, and the data that one may stand for.

use super::expected::Expected;
use super::lead::{holds_any, is_among, line_end, words};
use super::token::is_ellipsis;
use super::value::{Fault, Reader};
use crate::model::issue::Code;

const MARKS: [char; 5] = ['/', '*', '#', ' ', '('];

/// These say that something is left out, wherever in a list they stand.
const SURE_SIGNS: [&str; 9] =
    ["...", ". . .", "…", "and so on", "omitted", "more items", "remaining items", "for brevity", "省略"];
/// These say so after the last member.
const MORE_WORDS: [&str; 14] = [
    "more",
    "rest",
    "remaining",
    "others",
    "etc",
    "truncated",
    "continues",
    "continued",
    "additional",
    "further",
    "skipped",
    "weitere",
    "usw",
    "autres",
];
const MORE_ELSEWHERE: [&str; 10] = ["其余", "更多", "等等", "その他", "以下", "остальн", "т.д", "ещё", "еще", "más"];
const NOTHING_WORDS: [&str; 4] = ["no", "none", "nothing", "empty"];

/// A comment after the last member of an object. Only the type can tell whether that object may be short.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Remark {
    OnItsOwnLine,
    SaysMore,
}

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

/// What the comments between a container's last member and its end come to.
pub(super) fn remark(gap: &str, is_empty: bool) -> Option<Remark> {
    let text = gap.to_lowercase();
    let mut opening = words(&text);
    let first_word = opening.next().unwrap_or_default();
    let says_nothing_is_left = is_among(first_word, &NOTHING_WORDS);
    let says_more =
        first_word == "other" || holds_any(&text, &MORE_WORDS) || MORE_ELSEWHERE.iter().any(|sign| text.contains(sign));
    if is_sure_of_more(&text) || says_more && !says_nothing_is_left {
        return Some(Remark::SaysMore);
    }
    let has_own_line = gap.lines().skip(1).any(|line| line.trim_start().starts_with(['/', '#']));
    (has_own_line && !(is_empty && says_nothing_is_left)).then_some(Remark::OnItsOwnLine)
}
