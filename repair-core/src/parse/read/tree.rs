//! JSON as it was written: ordered pairs, borrowed strings, numbers as text.
//!
//! Values are small handles into one arena and never change. An edit makes a new container that shares the rest, so
//! a clean reply is never copied, and a reading that is tried and dropped leaves nothing to undo.

use super::extents::{Extent, Extents};
use crate::model::json::Json;

/// A run of text or of members: its length in the high half, and its start in the low.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Run(u64);

impl Run {
    /// The size limit keeps every offset within 32 bits.
    #[inline]
    pub(super) fn new(start: usize, end: usize) -> Self {
        Self(((end - start) as u64) << 32 | start as u64)
    }

    #[inline]
    pub(crate) fn len(self) -> usize {
        (self.0 >> 32) as usize
    }

    #[inline]
    pub(crate) fn range(self) -> std::ops::Range<usize> {
        let start = self.0 as u32 as usize;
        start..start + self.len()
    }
}

/// A variant holds one word or none, so that a value travels in two registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Value {
    Null,
    True,
    False,
    Number(Run),
    /// An unquoted token that JSON forbids: `NaN`, `007`, `2024-03-05`.
    Word(Run),
    String(Run),
    List(Run),
    Object(Run),
    /// Stands for a value that has an issue, which is the one member of the run, or absent.
    Invalid(Run),
}

impl Value {
    pub(crate) fn is_container(self) -> bool {
        matches!(self, Self::List(_) | Self::Object(_))
    }

    pub(crate) fn is_object(self) -> bool {
        matches!(self, Self::Object(_))
    }
}

impl From<bool> for Value {
    fn from(value: bool) -> Self {
        if value { Self::True } else { Self::False }
    }
}

/// A pair of an object, or with an empty key an item of a list.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Member {
    pub(crate) key: Run,
    pub(crate) value: Value,
}

impl From<Value> for Member {
    fn from(value: Value) -> Self {
        Self { key: Run::default(), value }
    }
}

#[derive(Debug)]
pub(crate) struct Tree<'a> {
    source: &'a str,
    /// Text that the source does not hold as it is. Its offsets go on from the source's end.
    spill: String,
    pub(super) members: Vec<Member>,
    /// The members of the containers that are being built, innermost last.
    pub(crate) pending: Vec<Member>,
    /// By where the object's members start, in order.
    remarks: Vec<usize>,
    /// The starts of the strings that are numbers in a copy, in order.
    numerals: Vec<usize>,
    pub(super) extents: Option<Box<Extents>>,
}

impl<'a> Tree<'a> {
    pub(crate) fn new(source: &'a str) -> Self {
        let members = Vec::with_capacity((source.len() / 12).min(1 << 17));
        Self {
            source,
            spill: String::new(),
            members,
            pending: Vec::with_capacity(24),
            remarks: Vec::new(),
            numerals: Vec::new(),
            extents: None,
        }
    }

    /// Has the reader note where it finds each scalar, which is slower.
    pub(crate) fn keep_extents(&mut self) {
        self.extents = Some(Box::default());
    }

    /// Where a value was written. `member` is its index, if it has one.
    pub(crate) fn extent(&self, value: Value, member: Option<usize>) -> Option<Extent> {
        let extents = self.extents.as_ref()?;
        member.and_then(|index| extents.of_member(index)).or_else(|| extents.of_value(value))
    }

    /// What is read next is the JSON inside this string.
    pub(super) fn enter_string(&mut self, string: Run) {
        if let Some(mut extents) = self.extents.take() {
            let text = self.text(string);
            extents.enter_string(self.source, string, text, text.len() - text.trim_start().len());
            self.extents = Some(extents);
        }
    }

    pub(crate) fn source(&self) -> &'a str {
        self.source
    }

    #[inline]
    pub(crate) fn text(&self, run: Run) -> &str {
        let range = run.range();
        let text = match range.start.checked_sub(self.source.len()) {
            None => self.source.get(range),
            Some(start) => self.spill.get(start..start + run.len()),
        };
        text.unwrap_or_default()
    }

    /// Quicker than `text`, which must check for the bounds of characters.
    #[inline(always)]
    pub(crate) fn bytes(&self, run: Run) -> &[u8] {
        self.source.as_bytes().get(run.range()).unwrap_or_else(|| self.text(run).as_bytes())
    }

    #[inline(always)]
    pub(crate) fn is(&self, run: Run, text: &str) -> bool {
        // Most keys are so short that two overlapping words cover them, for less than a call to `memcmp`.
        fn ends<const N: usize>(bytes: &[u8]) -> (Option<&[u8; N]>, Option<&[u8; N]>) {
            (bytes.first_chunk(), bytes.last_chunk())
        }

        let (ours, theirs) = (self.bytes(run), text.as_bytes());
        ours.len() == theirs.len()
            && match ours.len() {
                4..=8 => ends::<4>(ours) == ends(theirs),
                9..=16 => ends::<8>(ours) == ends(theirs),
                _ => ours == theirs,
            }
    }

    pub(crate) fn add_text(&mut self, text: &str) -> Run {
        let start = self.source.len() + self.spill.len();
        self.spill.push_str(text);
        Run::new(start, start + text.len())
    }

    /// Adds a decimal's digits, which as a string would be read as another number if a copy were read again.
    pub(crate) fn add_numeral(&mut self, digits: &str) -> Run {
        let run = self.add_text(digits);
        self.numerals.push(run.range().start);
        run
    }

    #[inline]
    pub(crate) fn members(&self, run: Run) -> &[Member] {
        &self.members[run.range()]
    }

    #[inline]
    pub(crate) fn member(&self, index: usize) -> Member {
        self.members[index]
    }

    pub(crate) fn get(&self, object: Value, key: &str) -> Option<Value> {
        let Value::Object(run) = object else { return None };
        self.members(run).iter().find(|member| self.is(member.key, key)).map(|member| member.value)
    }

    pub(super) fn remark_on_next_container(&mut self) {
        self.remarks.push(self.members.len());
    }

    pub(crate) fn has_remarks(&self) -> bool {
        !self.remarks.is_empty()
    }

    /// The comment after the last of an object's members.
    pub(crate) fn ends_in_remark(&self, members: Run) -> bool {
        members.len() > 0 && self.remarks.binary_search(&members.range().start).is_ok()
    }

    /// Whether any string or other text of the reply may hold this byte.
    pub(crate) fn may_hold(&self, byte: u8) -> bool {
        [self.source, &self.spill].iter().any(|text| memchr::memchr(byte, text.as_bytes()).is_some())
    }

    /// Whether the value holds no data: it is `null`, or an empty string, list or object.
    pub(crate) fn is_blank(&self, value: Value) -> bool {
        match value {
            Value::Null => true,
            Value::String(run) | Value::List(run) | Value::Object(run) => run.len() == 0,
            _ => false,
        }
    }

    /// Makes a container of the pending members from `base` on.
    #[inline]
    pub(crate) fn close(&mut self, base: usize) -> Run {
        let start = self.members.len();
        self.members.extend_from_slice(&self.pending[base..]);
        self.pending.truncate(base);
        Run::new(start, self.members.len())
    }

    /// Starts a container with the first `count` members of another, and gives its base.
    pub(crate) fn reopen(&mut self, run: Run, count: usize) -> usize {
        let base = self.pending.len();
        self.pending.extend_from_slice(&self.members[run.range()][..count]);
        base
    }

    pub(crate) fn collect(&mut self, members: impl IntoIterator<Item = Member>) -> Run {
        let start = self.members.len();
        self.members.extend(members);
        Run::new(start, self.members.len())
    }

    pub(crate) fn invalid(&mut self, original: Option<Value>) -> Value {
        Value::Invalid(self.collect(original.map(Member::from)))
    }

    /// An owned copy, with invalid values as they were written.
    pub(crate) fn to_json(&self, value: Value) -> Json {
        match value {
            Value::Null => Json::Null,
            Value::True | Value::False => Json::Bool(value == Value::True),
            Value::Number(run) | Value::Word(run) => Json::Number(self.text(run).to_owned()),
            Value::String(run) if run.len() > 0 && self.numerals.binary_search(&run.range().start).is_ok() => {
                Json::Number(self.text(run).to_owned())
            }
            Value::String(run) => self.text(run).into(),
            Value::List(run) => self.members(run).iter().map(|item| self.to_json(item.value)).collect(),
            Value::Object(run) => {
                let is_absent = |value| matches!(value, Value::Invalid(original) if original.len() == 0);
                let present = self.members(run).iter().filter(|member| !is_absent(member.value));
                Json::object(present.map(|member| (self.text(member.key), self.to_json(member.value))))
            }
            Value::Invalid(run) => self.members(run).first().map_or(Json::Null, |it| self.to_json(it.value)),
        }
    }

    /// An owned copy without the invalid values.
    pub(crate) fn to_valid_json(&self, value: Value) -> Option<Json> {
        let member = |member: &Member| Some((self.text(member.key), self.to_valid_json(member.value)?));
        match value {
            Value::Invalid(_) => None,
            Value::List(run) => Some(self.members(run).iter().filter_map(|it| self.to_valid_json(it.value)).collect()),
            Value::Object(run) => Some(Json::object(self.members(run).iter().filter_map(member))),
            scalar => Some(self.to_json(scalar)),
        }
    }

    pub(crate) fn add_json(&mut self, json: &Json) -> Value {
        let base = self.pending.len();
        match json {
            Json::Null => Value::Null,
            Json::Bool(value) => Value::from(*value),
            Json::Number(text) if crate::model::json::is_number(text) => Value::Number(self.add_text(text)),
            Json::Number(text) => Value::Word(self.add_text(text)),
            Json::String(text) => Value::String(self.add_text(text)),
            Json::List(items) => {
                for item in items {
                    let item = self.add_json(item);
                    self.pending.push(item.into());
                }
                Value::List(self.close(base))
            }
            Json::Object(members) => {
                for (key, value) in members {
                    let member = Member { key: self.add_text(key), value: self.add_json(value) };
                    self.pending.push(member);
                }
                Value::Object(self.close(base))
            }
        }
    }
}
