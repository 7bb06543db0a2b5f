//! Where a value in a reply really ends, and the signs that it is only a part of what was meant.

use std::ops::Range;

use super::comment::counts_more;
use super::expected::Expected;
use super::prose::Scanner;
use super::tag::{Tag, tag_at};
use super::token::{self, is_ellipsis, is_fence, mark};
use super::value::Fault;
use crate::model::issue::Code;

impl Scanner<'_, '_> {
    /// Moves past the rest of broken JSON, so that no part of it is taken for a whole answer.
    pub(super) fn skip_broken(&mut self, start: usize, fault: Fault) {
        let bytes = self.reader.bytes;
        let mut at = start;
        let mut depth = 0usize;
        let mut in_string = false;
        while let Some((next, len)) = mark(bytes, at) {
            match next {
                b'\\' => at += 1,
                b'"' => in_string = !in_string,
                b'\n' => in_string = false,
                b'<' | b'[' | 0xE2
                    if at >= fault.at
                        && matches!(tag_at(&self.reader.text[at..]), Some((Tag::ClosesReasoning(_), _))) =>
                {
                    break;
                }
                b'{' | b'[' if !in_string => depth += 1,
                b'}' | b']' if !in_string => depth = depth.saturating_sub(1),
                b'`' if at >= fault.at && !in_string && bytes[at..].starts_with(b"```") => break,
                _ => {}
            }
            at += len;
            if depth == 0 && at > fault.at {
                break;
            }
        }
        let at = (at.min(bytes.len())..).find(|at| self.reader.text.is_char_boundary(*at)).unwrap_or(bytes.len());
        self.reader.at = at;
        self.gap = at;
    }

    /// A whole value is at fault if members stand outside its brackets: then a bracket came too early, or is missing.
    /// A comma or an ellipsis after it is a fault only for a list, which the reader cannot know, so that is noted apart.
    pub(super) fn check_edges(&mut self, extent: Range<usize>) {
        let text = self.reader.text;
        if extent.len() == text.len() {
            return;
        }
        let after = text[extent.end..].trim_start_matches(|c: char| c.is_whitespace() || c == '}' || c == ']');
        let nearby = (extent.start.saturating_sub(400)..).find(|at| text.is_char_boundary(*at)).unwrap_or(0);
        let before = text[nearby..extent.start].trim_end();
        if after.is_empty() && before.is_empty() || is_fence(after) && !before.ends_with(':') {
            return;
        }
        let beyond_comma = after.strip_prefix([',', '，']).map(str::trim_start);
        let next = beyond_comma.unwrap_or(after);
        let mut at = text.len() - next.len();
        let is_object = text[..extent.end].ends_with(['}', '｝']);
        let mut member_follows = false;
        if beyond_comma.is_some() {
            at = self.reader.skip_blank(at);
            member_follows = at < text.len() && self.is_member_at(at, !is_object);
        }

        let fault = if member_follows || has_stray_closer(after) {
            Some(Fault { code: Code::Syntax, at, expected: Expected::ClosingBracketLast })
        } else if follows_member(before) {
            Some(Fault { code: Code::Syntax, at: extent.start, expected: Expected::OpeningBrace })
        } else {
            None
        };
        let unfinished_row = if next.is_empty() && beyond_comma.is_some() {
            Some(Fault { code: Code::Truncated, at, expected: Expected::More })
        } else if beyond_comma.is_some() && is_object && self.ends_in_remark(text.len() - next.len(), at) {
            Some(Fault { code: Code::Syntax, at: text.len() - next.len(), expected: Expected::ItemsNotComment })
        } else {
            promises_more(next).then_some(Fault { code: Code::Syntax, at, expected: Expected::ItemsNotEllipsis })
        };
        if let Some(candidate) = self.found.candidates.last_mut() {
            candidate.fault = fault;
            candidate.unfinished_row = unfinished_row;
        }
    }

    /// Whether a comment stands between these offsets, with no further object after it.
    fn ends_in_remark(&self, start: usize, end: usize) -> bool {
        start < end && !self.reader.text[end..].starts_with('{')
    }

    /// Whether a key starts at `at`, or after a list an item.
    fn is_member_at(&mut self, at: usize, after_list: bool) -> bool {
        let rest = &self.reader.text[at..];
        let is_quoted = token::quote(self.reader.bytes, at).is_some();
        let is_item = after_list && (is_quoted || rest.starts_with(|c: char| c.is_ascii_digit()));
        // A word that the reply ends in is no key.
        is_item || self.reader.is_key_at(at) && (is_quoted || rest.contains([':', '：']))
    }
}

/// "...", or "and 40 more".
fn promises_more(after: &str) -> bool {
    let after = after.trim_start_matches(['/', '#', ' ', '(']);
    let count = after.strip_prefix("and ").or(after.strip_prefix("plus ")).unwrap_or(after);
    let opening = count.get(..count.len().min(16)).unwrap_or_default();
    is_ellipsis(after) || opening.starts_with(|c: char| c.is_ascii_digit()) && counts_more(opening)
}

/// Whether the paragraph after a value closes a bracket that nothing opened, straight after what could be a value.
fn has_stray_closer(after: &str) -> bool {
    let end = after.find(['{', '[', '}', ']', '`']).filter(|end| after[*end..].starts_with(['}', ']']));
    end.map(|end| &after[..end]).is_some_and(|text| {
        let ends_in_value = text.trim_end().ends_with(|c: char| c.is_alphanumeric() || "\"',".contains(c));
        ends_in_value && !text.contains("\n\n") && text.contains(['"', '\'', ':', ','])
    })
}

/// Whether the text ends in `, "key":`, so that the value is a member of an object whose opening brace is missing.
fn follows_member(before: &str) -> bool {
    let key = before.strip_suffix(':').and_then(|text| text.trim_end().strip_suffix('"'));
    let before_key = key.and_then(|text| text.rsplit_once('"')).map(|(text, _)| text.trim_end());
    let last_value = before_key.and_then(|text| text.strip_suffix(','));
    last_value.is_some_and(|text| {
        text.ends_with(|c: char| "\"]}el".contains(c) || c.is_ascii_digit())
            && text.rsplit_once('\n').map_or(text, |(_, line)| line).contains("\":")
    })
}
