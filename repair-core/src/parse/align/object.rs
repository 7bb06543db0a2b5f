//! Objects: keys are matched to fields, and the others are dropped, kept or questioned.

use std::collections::HashMap;

use super::{Aligner, describe};
use crate::model::issue::{Code, FixKind, Issue};
use crate::model::json::Numeral;
use crate::model::path::Segment;
use crate::model::schema::{Field, Id, Keys, Name, Object, Rest};
use crate::parse::read::{Member, Run, Value};

pub(super) const ABSENT: u32 = u32::MAX;

/// An object while it is fitted. Its members so far are the tree's pending ones from `base` on.
pub(super) struct Open<'o> {
    pub(super) object: &'o Object,
    pub(super) base: usize,
    /// Where its fields start in the aligner's slots.
    pub(super) slots: usize,
    pub(super) changed: bool,
}

impl Aligner<'_, '_> {
    pub(super) fn object(&mut self, members: Run, object: &Object, id: Id) -> Value {
        let faults = self.score.issues();
        let dropped = self.score.dropped;
        let mark = self.out.findings.mark();
        let fitted = self.deeper(|aligner| {
            let mut open =
                Open { object, base: aligner.tree.pending.len(), slots: aligner.slots.len(), changed: false };
            aligner.slots.resize(open.slots + object.fields.len(), ABSENT);
            let strays = aligner.exact_keys(members, &mut open);
            if !strays.is_empty() {
                aligner.other_keys(strays, &mut open);
            }
            if aligner.score.dropped > dropped {
                aligner.question_keys_dropped_inside(mark, &open);
            }
            if aligner.tree.has_remarks() {
                aligner.question_remark(members, &open);
            }
            if aligner.slots[open.slots..].contains(&ABSENT) {
                aligner.absent_fields(&mut open);
            }
            aligner.slots.truncate(open.slots);
            if open.changed {
                return Value::Object(aligner.tree.close(open.base));
            }
            aligner.tree.pending.truncate(open.base);
            Value::Object(members)
        });
        if self.score.issues() > faults {
            self.enforce_for_undecodable(fitted, id);
        }
        fitted
    }

    /// Fits the members whose keys are fields as written, and gives the places of the others.
    #[inline]
    fn exact_keys(&mut self, members: Run, open: &mut Open<'_>) -> Vec<usize> {
        let fields = &open.object.fields;
        let mut strays = Vec::new();
        let mut next = 0;
        for at in members.range() {
            let key = self.tree.member(at).key;
            let is_named = |field: &Field| self.tree.is(key, &field.name.text);
            let index =
                if fields.get(next).is_some_and(is_named) { Some(next) } else { fields.iter().position(is_named) };
            match index.filter(|index| self.slots[open.slots + index] == ABSENT) {
                Some(index) => {
                    self.field(at, key, index, open);
                    next = index + 1;
                }
                None => strays.push(at),
            }
        }
        strays
    }

    #[inline]
    fn field(&mut self, at: usize, key: Run, index: usize, open: &mut Open<'_>) {
        let field = &open.object.fields[index];
        let member = self.tree.member(at);
        let mark = self.out.findings.mark();
        self.slots[open.slots + index] = at as u32;
        self.score.matched += 1;
        if member.value == Value::Null && !field.required && !self.shape.takes_null(field.shape) {
            open.changed = true;
            if !self.framing.nulls {
                self.fix(FixKind::Defaulted);
            }
        } else {
            let value = self.fit(member.value, field.shape);
            open.changed |= value != member.value;
            self.tree.pending.push(Member { key, value });
        }
        self.out.findings.nest(mark, || Segment::Field(field.name.text.clone()));
    }

    fn other_keys(&mut self, strays: Vec<usize>, open: &mut Open<'_>) {
        let mut repeats = Repeats::default();
        let mut unknown = Vec::new();
        for at in strays {
            let key = self.tree.text(self.tree.member(at).key).to_owned();
            match self.field_meant(&key, open) {
                Some(index) => self.respelt_field(at, index, open, &mut repeats),
                None => unknown.push((at, key)),
            }
        }
        let object = open.object;
        match &object.rest {
            Rest::Kept { keys, values } => self.entries(unknown, keys, *values, open, &mut repeats),
            _ => self.unknown_keys(unknown, open),
        }
    }

    fn field_meant(&self, key: &str, open: &Open<'_>) -> Option<usize> {
        if open.object.fields.is_empty() {
            return None;
        }
        let index = Name::find(open.object.names(), key)?;
        let Field { name, required, .. } = &open.object.fields[index];
        // Where other keys are kept, a reply that fits as it is must not be altered.
        let is_needed = *required && self.slots[open.slots + index] == ABSENT;
        let is_declared = name.text == key || name.aliases.iter().any(|alias| alias == key);
        (is_declared || is_needed || !matches!(open.object.rest, Rest::Kept { .. })).then_some(index)
    }

    fn respelt_field(&mut self, at: usize, index: usize, open: &mut Open<'_>, repeats: &mut Repeats) {
        let field = &open.object.fields[index];
        let mark = self.out.findings.mark();
        let first = self.slots[open.slots + index];
        open.changed = true;
        if first == ABSENT {
            self.fix(FixKind::KeyMatched);
            self.out.findings.nest(mark, || Segment::Field(field.name.text.clone()));
            let key = self.tree.add_text(&field.name.text);
            return self.field(at, key, index, open);
        }
        let mut pending = self.tree.pending[open.base..].iter();
        let place = pending.position(|member| self.tree.text(member.key) == field.name.text);
        self.repeated(first as usize, at, field.shape, place.map(|place| open.base + place), repeats);
        self.out.findings.nest(mark, || Segment::Field(field.name.text.clone()));
    }

    /// A key that stands again. `place` is that of its first value among the pending members.
    fn repeated(&mut self, first: usize, again: usize, id: Id, place: Option<usize>, repeats: &mut Repeats) {
        let mut meaning = |at| {
            let value = self.tree.member(at).value;
            // Containers are compared as written, since fitting them again at every level would not be linear.
            let is_container = matches!(value, Value::List(_) | Value::Object(_));
            let fitted = if is_container { value } else { self.attempt(|aligner| aligner.fit(value, id)).value };
            self.tree.to_json(fitted).canonical()
        };
        let Some(known) = repeats.entry(first).or_insert_with(|| Some(meaning(first))) else { return };
        if *known == meaning(again) {
            return self.fix(FixKind::DuplicateKey);
        }
        repeats.insert(first, None);
        let values = [first, again].map(|at| self.tree.member(at).value);
        let is_secret = self.shape.layers(id).any(|node| node.sensitive);
        let invalid = self.reject(Some(values[0]), |_, tree| {
            let issue =
                Issue::expected(Code::DuplicateKey, "this key once", values.map(|it| describe(tree, it)).join(" and "));
            if is_secret { issue.without_value() } else { issue }
        });
        if let Some(place) = place {
            self.tree.pending[place].value = invalid;
        }
    }

    fn entries(
        &mut self,
        entries: Vec<(usize, String)>,
        keys: &Keys,
        values: Id,
        open: &mut Open<'_>,
        repeats: &mut Repeats,
    ) {
        let mut seen = HashMap::<String, (usize, usize)>::with_capacity(entries.len());
        for (at, written) in entries {
            let mark = self.out.findings.mark();
            let member = self.tree.member(at);
            let fitted = match self.entry_key(&written, keys) {
                Err(wanted) => {
                    let issue = Issue::here(Code::UnknownKey, format!("expected a key that is {wanted}"));
                    Some(Member { value: self.reject(Some(member.value), |_, _| issue), ..member })
                }
                Ok(key) => match seen.get(&key) {
                    Some(&(first, place)) => {
                        self.repeated(first, at, values, Some(place), repeats);
                        None
                    }
                    None => {
                        let span = if key == written { member.key } else { self.respelt_key(&key) };
                        seen.insert(key, (at, self.tree.pending.len()));
                        Some(Member { key: span, value: self.fit(member.value, values) })
                    }
                },
            };
            open.changed |= fitted != Some(member);
            self.tree.pending.extend(fitted);
            self.out.findings.nest(mark, || Segment::Key(written));
        }
    }

    fn respelt_key(&mut self, key: &str) -> Run {
        self.fix(FixKind::KeyMatched);
        self.tree.add_text(key)
    }

    /// The one spelling of a map's key, so that `"1"` and `"01"` meet; or what it should have been.
    fn entry_key(&self, key: &str, keys: &Keys) -> Result<String, String> {
        match keys {
            Keys::Matching(rule) if !rule.holds(key) => Err(rule.words()),
            Keys::Any | Keys::Matching(_) => Ok(key.to_owned()),
            Keys::Integer => {
                let digits = key.trim().parse::<i128>().map_or_else(|_| key.to_owned(), |number| number.to_string());
                let whole = if digits.contains('.') { None } else { Numeral::parse(&digits) };
                whole.and_then(|numeral| numeral.to_integer()).ok_or_else(|| "an integer".into())
            }
        }
    }

    fn absent_fields(&mut self, open: &mut Open<'_>) {
        for (index, field) in open.object.fields.iter().enumerate() {
            if self.slots[open.slots + index] != ABSENT || !(field.required || field.key_needed) {
                continue;
            }
            let value = if field.required {
                self.missing(&field.name, |shape| shape.expects(field.shape))
            } else {
                Value::Null
            };
            let key = self.tree.add_text(&field.name.text);
            self.tree.pending.push(Member { key, value });
            open.changed = true;
        }
    }

    pub(super) fn missing(
        &mut self,
        name: &Name,
        wanted: impl FnOnce(&crate::model::schema::Shape) -> String,
    ) -> Value {
        let mark = self.out.findings.mark();
        let value =
            self.reject(None, |shape, _| Issue::here(Code::Missing, format!("missing; expected {}", wanted(shape))));
        self.out.findings.nest(mark, || Segment::Field(name.text.clone()));
        value
    }
}

/// By the place of a key's first member: what its value means, or `None` once a conflict is reported.
type Repeats = HashMap<usize, Option<String>>;
