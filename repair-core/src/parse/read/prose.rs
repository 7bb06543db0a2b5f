//! Finds the JSON values of a reply among its prose, fences, tags and reasoning. No byte is read twice as JSON.

use std::ops::Range;

use super::expected::Expected;
use super::lead::{Lead, is_announced, is_declared, is_given, is_in_quotation};
use super::tag::{Tag, flat_reasoning_end, opens_flat_reasoning, reasoning_end, tag_at};
use super::token::{self, is_fence, mark};
use super::tree::{Tree, Value};
use super::value::{Fault, Reader};
use crate::model::issue::{Code, FixKind};
use crate::model::json::is_number;

/// Something in the reply that is, or set out to be, JSON.
#[derive(Debug)]
pub(crate) struct Candidate {
    /// With a fault, what was whole before it.
    pub(crate) value: Value,
    pub(crate) extent: Range<usize>,
    pub(crate) fault: Option<Fault>,
    /// How many containers were open at the fault. Each is the last member of the one before.
    pub(crate) open: usize,
    /// Whether only a comma, a line break or a bullet parts it from the one before.
    pub(crate) in_a_row: bool,
    pub(crate) is_after_prose: bool,
    pub(crate) lead: Lead,
    pub(crate) has_mended_quotes: bool,
    /// What follows promises more of a row: a last comma, or an ellipsis.
    pub(crate) unfinished_row: Option<Fault>,
    /// Its part of the document's `repairs`, and how many there were in all.
    pub(crate) repairs: (Range<usize>, usize),
}

impl Candidate {
    /// Whether it broke at `...`, `<name>` or a type's name, as a template does.
    pub(crate) fn is_template(&self) -> bool {
        self.fault.is_some_and(|fault| {
            fault.code == Code::Syntax
                && [Expected::Value, Expected::ItemsNotEllipsis, Expected::ItemsNotComment].contains(&fault.expected)
        })
    }
}

#[derive(Debug, Default)]
pub(crate) struct Found {
    pub(crate) candidates: Vec<Candidate>,
    pub(crate) repairs: Vec<(FixKind, usize)>,
    /// The one line of text in a reply that has no other, which may be an enum's word.
    pub(crate) lone_line: Option<Range<usize>>,
    /// Whether anything but white space stands around the candidates.
    pub(crate) has_surroundings: bool,
    /// Whether some of that is prose, rather than fences, tags and reasoning.
    pub(crate) has_prose: bool,
    /// Whether the reply ends inside its reasoning.
    pub(crate) cut_in_reasoning: bool,
}

pub(crate) fn read(tree: &mut Tree<'_>, max_depth: usize, max_fixes: usize) -> Found {
    let reader = Reader::new(tree.source(), tree, max_depth);
    let mut scanner = Scanner {
        reader,
        found: Found::default(),
        max_fixes,
        line: Line::Empty,
        lines: 0,
        gap: 0,
        has_unclosed_tag: false,
    };
    scanner.scan();
    let Scanner { reader, mut found, lines, .. } = scanner;
    found.repairs = reader.repairs.kept;
    found.has_prose = lines > 0;
    if lines != 1 || !found.candidates.is_empty() {
        found.lone_line = None;
    }
    found
}

/// What the current line holds so far. Tags and fences start a new one.
#[derive(Clone, Copy, PartialEq)]
enum Line {
    Empty,
    EndsInColon,
    Prose,
}

pub(super) struct Scanner<'t, 'a> {
    pub(super) reader: Reader<'t, 'a>,
    pub(super) found: Found,
    max_fixes: usize,
    line: Line,
    /// How many lines have held prose.
    lines: usize,
    /// Where the text since the last candidate starts.
    pub(super) gap: usize,
    /// A search for the end of reasoning has failed, and is not to be repeated.
    has_unclosed_tag: bool,
}

impl Scanner<'_, '_> {
    fn scan(&mut self) {
        while let Some((next, len)) = mark(self.reader.bytes, self.reader.at) {
            match next {
                b'\n' | b'\r' => {
                    self.line = Line::Empty;
                    self.reader.at += 1;
                }
                b' ' | b'\t' => {
                    self.found.has_surroundings |= len > 1;
                    self.reader.at += len;
                }
                b'<' | b'[' | 0xE2 if self.tag() => {}
                b'{' | b'[' if !self.is_mentioned() => self.container(),
                b'(' if self.is_tuple() => self.container(),
                b'a' if self.is_at_start() && opens_flat_reasoning(self.reader.rest()) => self.skip_flat_reasoning(),
                b'`' | b'~' if is_fence(self.reader.rest()) => self.fence(),
                _ if self.line != Line::Prose && may_start_scalar(next) && self.scalar() => {}
                _ => self.prose(next, len),
            }
        }
    }

    fn prose(&mut self, next: u8, len: usize) {
        let start = self.reader.at;
        let rest = &self.reader.bytes[start + len..];
        let is_plain = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b' ' || (0x80..0xC0).contains(*byte);
        self.reader.at += len + if next == b':' { 0 } else { rest.iter().take_while(is_plain).count() };
        let run = self.reader.text.get(start..self.reader.at).unwrap_or_default();
        if let Some(end) = flat_reasoning_end(run) {
            self.reader.at = start + end;
            return self.forget_reasoning();
        }
        if self.line == Line::Empty {
            self.lines += 1;
            self.found.lone_line = Some(start..start);
        }
        if let Some(line) = &mut self.found.lone_line {
            line.end = self.reader.at;
        }
        self.found.has_surroundings = true;
        self.line = if next == b':' { Line::EndsInColon } else { Line::Prose };
        if let Some(before) = run.trim_end().strip_suffix("null") {
            self.null_in_prose(start + before.len());
        }
    }

    /// "The answer is null."
    fn null_in_prose(&mut self, at: usize) {
        let (before, after) = self.reader.text.split_at(at);
        if !before.ends_with(char::is_alphanumeric) && is_announced(before) && is_given(before, &after[4..], false) {
            self.reader.at = at;
            self.read_candidate();
        }
    }

    fn is_at_start(&self) -> bool {
        self.lines == 0 && self.found.candidates.is_empty()
    }

    fn skip_flat_reasoning(&mut self) {
        match flat_reasoning_end(self.reader.rest()) {
            Some(end) => self.reader.at += end,
            None => self.end_in_reasoning(),
        }
        self.found.has_surroundings = true;
    }

    fn end_in_reasoning(&mut self) {
        self.found.cut_in_reasoning = true;
        self.reader.at = self.reader.bytes.len();
    }

    /// Round brackets are a list only around the whole reply, or around what is called the answer.
    fn is_tuple(&self) -> bool {
        let (before, rest) = self.reader.text.split_at(self.reader.at);
        let opens_items = rest[1..].starts_with(['"', '\'', '{', ')']);
        if !self.is_at_start() {
            return (opens_items || rest.len() == 1) && is_declared(before);
        }
        let is_cut_off = rest[1..].starts_with('{') && !rest.contains(')');
        if is_cut_off {
            return true;
        }
        (opens_items || rest[1..].starts_with(|c: char| c.is_ascii_digit()))
            && rest.trim_end_matches(|c: char| c.is_whitespace() || c == '`').ends_with(')')
    }

    /// A bracket that is itself in quotes, or ends a smiley.
    fn is_mentioned(&self) -> bool {
        let (before, after) = self.reader.bytes.split_at(self.reader.at);
        let is_quoted =
            matches!((before, after), ([.., open @ (b'"' | b'\'' | b'`')], [_, close, ..]) if open == close);
        let is_in_prose = self.line == Line::Prose;
        let stands_alone = is_quoted && !after.get(2).is_some_and(u8::is_ascii_alphabetic);
        let halves = self.reader.text.split_at_checked(self.reader.at);
        let is_in_quotation = || halves.is_some_and(|(before, after)| is_in_quotation(before, after));
        let ends_smiley = before.ends_with(b":-");
        ends_smiley || (is_in_prose && (stands_alone || is_in_quotation()))
    }

    fn fence(&mut self) {
        let after = self.reader.rest().trim_start_matches(['`', '~']);
        self.reader.in_fence = !self.reader.in_fence;
        let language = after.bytes().take_while(u8::is_ascii_alphanumeric).count();
        // In ```high``` the word is the content.
        let is_language = self.reader.in_fence && !is_fence(&after[language..]);
        self.reader.at = self.reader.bytes.len() - after.len() + if is_language { language } else { 0 };
        self.found.has_surroundings = true;
        self.line = Line::Empty;
    }

    /// Skips a tag, and with a reasoning tag all the reasoning.
    fn tag(&mut self) -> bool {
        let Some((tag, len)) = tag_at(self.reader.rest()) else { return false };
        self.reader.at += len;
        self.found.has_surroundings = true;
        // "I use <think> tags" after an answer is prose, unless the tag is closed.
        let may_be_prose = self.line == Line::Prose && !self.found.candidates.is_empty();
        match tag {
            Tag::OpensReasoning(_) if may_be_prose && self.has_unclosed_tag => {}
            Tag::OpensReasoning(kind) => match reasoning_end(self.reader.rest(), Some(kind)) {
                Some(end) => self.reader.at += end,
                None if may_be_prose => self.has_unclosed_tag = true,
                None => self.end_in_reasoning(),
            },
            Tag::ClosesReasoning(_) => self.forget_reasoning(),
            Tag::Other => {}
        }
        self.line = Line::Empty;
        true
    }

    fn forget_reasoning(&mut self) {
        self.found.candidates.clear();
        self.found.has_surroundings = true;
        self.lines = 0;
        self.line = Line::Empty;
        self.reader.in_fence = false;
    }

    /// Reads a string, number or literal that is the rest of its line.
    fn scalar(&mut self) -> bool {
        let start = self.reader.at;
        let rest = self.reader.rest();
        let is_first = self.is_at_start();
        let end = match token::quote(self.reader.bytes, start) {
            Some((kind, len)) if self.reader.allowance > 0 => {
                let end = self.reader.next_quote(start + len, kind).map(|(_, after)| after);
                let cost = end.unwrap_or(self.reader.bytes.len()) - start;
                self.reader.allowance = self.reader.allowance.saturating_sub(cost);
                match end {
                    Some(end) if is_first || !rest[..end - start].contains('\n') => end,
                    None if is_first
                        && rest.starts_with('"')
                        && (!rest[1..].starts_with(['{', '[']) || rest.contains("\\\"")) =>
                    {
                        self.read_candidate();
                        return true;
                    }
                    _ => return false,
                }
            }
            _ => {
                let len = rest.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte)).count();
                if !is_number(&rest[..len]) && token::literal(&rest[..len]).is_none() {
                    return false;
                }
                start + len
            }
        };
        let fills_line = ends_line(&self.reader.text[end..]);
        if fills_line {
            self.read_candidate();
        }
        fills_line
    }

    fn container(&mut self) {
        let bare_words = self.reader.repairs.bare_words;
        self.read_candidate();
        let Some(candidate) = self.found.candidates.last() else { return };
        let extent = candidate.extent.clone();
        let is_prose = match candidate.fault {
            Some(fault) => fault.code == Code::Syntax && !self.was_json(candidate.value, extent.start, fault),
            None => self.is_in_passing(candidate, self.reader.repairs.bare_words - bare_words),
        };
        if is_prose {
            self.found.candidates.pop();
            self.found.has_surroundings = true;
            self.lines += 1;
        } else if let Some(fault) = candidate.fault {
            self.skip_broken(extent.start, fault);
        } else {
            self.check_edges(extent);
        }
        self.line = Line::Prose;
    }

    /// Whether whole brackets are a part of a sentence: `[]` as a term, the citation `[1]`, or `[sic]`.
    fn is_in_passing(&self, candidate: &Candidate, bare_words: usize) -> bool {
        let (Value::List(members) | Value::Object(members)) = candidate.value else { return false };
        let members = self.reader.tree.members(members);
        let before = &self.reader.text[..candidate.extent.start];
        let after = &self.reader.text[candidate.extent.end..];
        let stands_alone = self.line == Line::Empty && ends_line(after);
        let is_list = !candidate.value.is_object();
        if is_list && bare_words > 0 && !members.iter().any(|item| item.value.is_container()) {
            // One word in brackets is a label, such as `[DONE]`.
            return members.len() == 1 || self.line == Line::Prose || !ends_line(after);
        }
        match members {
            _ if stands_alone || candidate.in_a_row => false,
            // After another value it may take that one back, in whatever words.
            _ if self.found.candidates.len() > 1 && !before.ends_with(char::is_alphanumeric) => false,
            [] => !(candidate.extent.len() == 2 && is_given(before, after, false)),
            [only] if is_list && matches!(only.value, Value::Number(_)) => {
                let starts_row = self.line == Line::Empty && after.starts_with(',');
                self.line != Line::EndsInColon && !starts_row && !is_given(before, after, true)
            }
            _ => false,
        }
    }

    /// Whether a container that broke was JSON at all, rather than `{name}` or `[see below]`.
    fn was_json(&self, partial: Value, start: usize, fault: Fault) -> bool {
        let (read, unread) = self.reader.text[start..].split_at(fault.at - start);
        let has_members = matches!(partial, Value::List(members) | Value::Object(members) if members.len() > 0);
        match partial {
            Value::Object(_) if ["\\\"", "\\n "].iter().any(|escape| unread.starts_with(escape)) => true,
            // Words in brackets, "[see also, below]".
            Value::List(_)
                if self.line == Line::Prose
                    && read[1..].starts_with(char::is_alphabetic)
                    && !read.contains(['"', '{']) =>
            {
                false
            }
            // An interval, "[0, 120)".
            Value::List(_) if unread.starts_with(')') && !read.contains(['"', '\'', '{']) => false,
            Value::Object(_) => {
                let has_key = read.contains([':', '：']) || (read.contains('"') && fault.expected == Expected::Colon);
                has_members || has_key
            }
            _ => {
                let is_shortened = match fault.expected {
                    Expected::ItemsNotEllipsis => has_members,
                    expected => expected == Expected::ItemsNotComment,
                };
                let has_marks_of_json = read.contains(['"', '\'', '{', ',', '\n']);
                let opens_its_line = has_members && self.line == Line::Empty;
                is_shortened || has_marks_of_json || opens_its_line
            }
        }
    }

    fn read_candidate(&mut self) {
        let reader = &mut self.reader;
        let start = reader.at;
        let kept = reader.repairs.kept.len();
        let total = reader.repairs.total;
        reader.repairs.room = self.max_fixes;
        reader.repairs.mended_strings = 0;
        let read = reader.value();
        let open = reader.open.len();
        let (value, fault, unread) = match read {
            Ok(value) => (value, None, ""),
            Err(fault) => {
                let unread = reader.rest();
                reader.at = fault.at;
                (reader.abandon(), Some(fault), unread)
            }
        };
        let repairs = (kept..reader.repairs.kept.len(), reader.repairs.total - total);
        let has_mended_quotes = reader.repairs.mended_strings > 0;
        let may_be_draft = match fault {
            Some(fault) if fault.code == Code::Truncated => {
                repairs.1 > 0 || fault.is_in_string() && unread.contains('\n')
            }
            _ => fault.is_some() || has_mended_quotes,
        };
        let cost = reader.at - start;
        if may_be_draft
            && reader.allowance > cost
            && let Some(end) = end_inside_draft(&reader.text[start..reader.at], fault.is_none())
        {
            reader.allowance -= cost;
            reader.at = start + end;
            return self.forget_reasoning();
        }
        let in_a_row = !self.found.candidates.is_empty() && is_row_gap(&reader.text[self.gap..start]);
        self.gap = reader.at;
        // Only a scalar, or a value that follows another, is judged by the words before it.
        let is_in_question = !value.is_container() || !self.found.candidates.is_empty();
        let lead = match self.line {
            _ if is_in_question && !in_a_row && is_announced(&reader.text[..start]) => {
                if is_declared(&reader.text[..start]) { Lead::Declared } else { Lead::Announced }
            }
            Line::Empty => Lead::Alone,
            _ => Lead::Labelled,
        };
        self.found.candidates.push(Candidate {
            value,
            extent: start..reader.at,
            fault,
            open,
            in_a_row,
            is_after_prose: self.lines > 0,
            lead,
            has_mended_quotes,
            unfinished_row: None,
            repairs,
        });
    }
}

/// The end of reasoning that broke off inside a draft, whose open string then ran on over the closing tag.
/// An answer must follow the tag, or it is only mentioned.
fn end_inside_draft(draft: &str, is_whole: bool) -> Option<usize> {
    reasoning_end(draft, None).filter(|end| match draft[*end..].trim_start_matches(' ') {
        after if is_whole => after.contains('{') || after.trim_start().starts_with(['[', '`']),
        after => after.starts_with(['\n', '\r', '{', '[', '`']) || after.trim_end().ends_with('{'),
    })
}

fn may_start_scalar(byte: u8) -> bool {
    !byte.is_ascii_alphabetic() || matches!(byte.to_ascii_lowercase(), b't' | b'f' | b'n')
}

fn ends_line(text: &str) -> bool {
    let rest = text.trim_start_matches([' ', '\t']);
    rest.is_empty() || rest.starts_with(['\n', '\r', '<']) || is_fence(rest)
}

fn is_row_gap(gap: &str) -> bool {
    gap.chars().all(|c| c.is_whitespace() || c.is_ascii_digit() || ",，;-*•.)".contains(c))
}
