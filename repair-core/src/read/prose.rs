//! Finds the JSON values of a reply among its prose, fences, tags and reasoning. No byte is read twice as JSON.

use std::ops::Range;

use super::tag::{Tag, reasoning_end, tag_at};
use super::token::{self, is_ellipsis, is_fence, mark};
use super::tree::{Tree, Value};
use super::value::{A_COLON, A_VALUE, ALL_ITEMS, Fault, Reader};
use crate::issue::{Code, FixKind};
use crate::json::is_number;

/// Something in the reply that is, or set out to be, JSON.
#[derive(Debug)]
pub(crate) struct Candidate {
    /// With a fault, what was whole before it.
    pub(crate) value: Value,
    pub(crate) extent: Range<usize>,
    pub(crate) fault: Option<Fault>,
    /// Whether only a comma, a line break or a bullet parts it from the one before.
    pub(crate) in_a_row: bool,
    pub(crate) is_after_prose: bool,
    pub(crate) has_mended_quotes: bool,
    /// What follows promises more of a row: a last comma, or an ellipsis.
    pub(crate) unfinished_row: Option<Fault>,
    /// Its part of the document's `repairs`, and how many there were in all.
    pub(crate) repairs: (Range<usize>, usize),
}

impl Candidate {
    /// Whether it broke at `...`, `<name>` or a type's name, as a template does.
    pub(crate) fn is_template(&self) -> bool {
        self.fault.is_some_and(|fault| fault.code == Code::Syntax && [A_VALUE, ALL_ITEMS].contains(&fault.expected))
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
    found.lone_line = found.lone_line.filter(|_| lines == 1 && found.candidates.is_empty());
    found
}

/// What the current line holds so far. Tags and fences start a new one.
#[derive(Clone, Copy, PartialEq)]
enum Line {
    Empty,
    EndsInColon,
    Prose,
}

struct Scanner<'t, 'a> {
    reader: Reader<'t, 'a>,
    found: Found,
    max_fixes: usize,
    line: Line,
    /// How many lines have held prose.
    lines: usize,
    /// Where the text since the last candidate starts.
    gap: usize,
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
                b'<' | b'[' if self.tag() => {}
                b'{' | b'[' if !self.is_mentioned() => self.container(),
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
        if self.line == Line::Empty {
            self.lines += 1;
            self.found.lone_line = Some(start..start);
        }
        if let Some(line) = &mut self.found.lone_line {
            line.end = self.reader.at;
        }
        self.found.has_surroundings = true;
        self.line = if next == b':' { Line::EndsInColon } else { Line::Prose };
    }

    /// A bracket that is itself in quotes, or ends a smiley.
    fn is_mentioned(&self) -> bool {
        let (before, after) = self.reader.bytes.split_at(self.reader.at);
        let is_quoted =
            matches!((before, after), ([.., open @ (b'"' | b'\'' | b'`')], [_, close, ..]) if open == close);
        is_quoted && self.line == Line::Prose && !after.get(2).is_some_and(u8::is_ascii_alphabetic)
            || before.ends_with(b":-")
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
                None => (self.found.cut_in_reasoning, self.reader.at) = (true, self.reader.bytes.len()),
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
        (self.lines, self.line, self.reader.in_fence) = (0, Line::Empty, false);
    }

    /// Reads a string, number or literal that is the rest of its line.
    fn scalar(&mut self) -> bool {
        let (start, rest) = (self.reader.at, self.reader.rest());
        let is_first = self.lines == 0 && self.found.candidates.is_empty();
        let end = match token::quote(self.reader.bytes, start) {
            Some((kind, len)) if self.reader.allowance > 0 => {
                let end = self.reader.next_quote(start + len, kind).map(|(_, after)| after);
                let cost = end.unwrap_or(self.reader.bytes.len()) - start;
                self.reader.allowance = self.reader.allowance.saturating_sub(cost);
                match end {
                    Some(end) if is_first || !rest[..end - start].contains('\n') => end,
                    None if is_first
                        && rest.starts_with('"')
                        && !rest[1..].starts_with(['{', '[']) | rest.contains("\\\"") =>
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
        let line = self.line;
        self.read_candidate();
        let Some(candidate) = self.found.candidates.last() else { return };
        let (text, extent) = (self.reader.text, candidate.extent.clone());
        let stands_alone = line == Line::Empty && ends_line(&text[extent.end..]);
        let is_prose = match (candidate.fault, candidate.value) {
            (Some(fault), value) => fault.code == Code::Syntax && !self.was_json(value, extent.start, fault),
            _ if stands_alone || candidate.in_a_row => false,
            (None, Value::List(members) | Value::Object(members)) => match self.reader.tree.members(members) {
                [] => true,
                // A citation, "[1]".
                [only] => {
                    matches!(only.value, Value::Number(_))
                        && only.key.len() == 0
                        && line != Line::EndsInColon
                        && !(line == Line::Empty && text[extent.end..].starts_with(','))
                }
                _ => false,
            },
            _ => false,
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

    /// Whether a container that broke was JSON at all, rather than `{name}` or `[see below]`.
    fn was_json(&self, partial: Value, start: usize, fault: Fault) -> bool {
        let (read, unread) = self.reader.text[start..].split_at(fault.at - start);
        let has_members = matches!(partial, Value::List(members) | Value::Object(members) if members.len() > 0);
        match partial {
            Value::Object(_) if ["\\\"", "\\n "].iter().any(|escape| unread.starts_with(escape)) => true,
            // An interval, "[0, 120)".
            Value::List(_) if unread.starts_with(')') && !read.contains(['"', '\'', '{']) => false,
            Value::Object(_) => {
                has_members || read.contains([':', '：']) || read.contains('"') && fault.expected == A_COLON
            }
            _ => {
                fault.expected == ALL_ITEMS && has_members
                    || read.contains(['"', '\'', '{', ','])
                    || read.contains('\n')
                    || has_members && self.line == Line::Empty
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
        let (value, fault, unread) = match reader.value() {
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
        self.found.candidates.push(Candidate {
            value,
            extent: start..reader.at,
            fault,
            in_a_row,
            is_after_prose: self.lines > 0,
            has_mended_quotes,
            unfinished_row: None,
            repairs,
        });
    }

    /// Moves past the rest of broken JSON, so that no part of it is taken for a whole answer.
    fn skip_broken(&mut self, start: usize, fault: Fault) {
        let bytes = self.reader.bytes;
        let (mut at, mut depth, mut in_string) = (start, 0usize, false);
        while let Some((next, len)) = mark(bytes, at) {
            match next {
                b'\\' => at += 1,
                b'"' => in_string = !in_string,
                b'\n' => in_string = false,
                b'<' | b'['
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
        (self.reader.at, self.gap) = (at, at);
    }

    /// Looks for signs that a whole value is only part of what was meant.
    fn check_edges(&mut self, extent: Range<usize>) {
        let text = self.reader.text;
        let after = text[extent.end..].trim_start_matches(|c: char| c.is_whitespace() || c == '}' || c == ']');
        let is_list = !text[..extent.end].ends_with(['}', '｝']);
        let nearby = (extent.start.saturating_sub(400)..).find(|at| text.is_char_boundary(*at)).unwrap_or(0);
        let before = text[nearby..extent.start].trim_end();
        if after.is_empty() && before.is_empty() || is_fence(after) && !before.ends_with(':') {
            return;
        }
        let beyond_comma = after.strip_prefix([',', '，']).map(str::trim_start);
        let next = beyond_comma.unwrap_or(after);
        let at = text.len() - next.len();
        let at = if beyond_comma.is_some() { self.reader.skip_blank(at) } else { at };
        let is_quoted = token::quote(self.reader.bytes, at).is_some();

        let member_follows = at < text.len()
            && (is_quoted || beyond_comma.is_some())
            && (self.reader.is_key_at(at) && next.contains([':', '：']) | is_quoted & beyond_comma.is_some()
                || is_list && beyond_comma.is_some() && (is_quoted || next.starts_with(|c: char| c.is_ascii_digit())));
        let fault = if member_follows || has_stray_closer(after) {
            Some(Fault { code: Code::Syntax, at, expected: "the last closing bracket after every key and item" })
        } else if follows_member(before) {
            Some(Fault { code: Code::Syntax, at: extent.start, expected: "an opening `{` before the first key" })
        } else {
            None
        };
        let unfinished_row = match next {
            "" if beyond_comma.is_some() => Some(Fault { code: Code::Truncated, at, expected: "more" }),
            _ if is_ellipsis(next.trim_start_matches(['/', '#', ' '])) => {
                Some(Fault { code: Code::Syntax, at, expected: ALL_ITEMS })
            }
            _ => None,
        };
        if let Some(candidate) = self.found.candidates.last_mut() {
            (candidate.fault, candidate.unfinished_row) = (fault, unfinished_row);
        }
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
