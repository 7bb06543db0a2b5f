//! What an object leaves over, held against the places that it leaves empty. A key is dropped only if it could fill none.

use std::cell::LazyCell;

use super::Aligner;
use super::object::{ABSENT, Open};
use crate::model::issue::{Code, FixKind, Issue, Mark};
use crate::model::path::Segment;
use crate::model::schema::{Field, Kind, Name, Object, Rest, fold};
use crate::parse::read::{Run, Value};
use crate::parse::search::words_of;
use crate::util::text::{one_of, quote};

const MOST_COMPARISONS: usize = 10_000;

/// A field without a value, or with one that says nothing.
#[derive(Clone, Copy)]
struct Gap<'o> {
    field: &'o Field,
    is_absent: bool,
}

impl Aligner<'_, '_> {
    /// `unknown` has each key with its member's place.
    pub(super) fn unknown_keys(&mut self, unknown: Vec<(usize, String)>, open: &mut Open<'_>) {
        let gaps = self.gaps(open);
        let is_denied = matches!(open.object.rest, Rest::Denied);
        // A missing field is an issue by itself, so only an object of optional ones could pass for "nothing found".
        let absent = gaps.iter().filter(|gap| gap.is_absent && !gap.field.required).count();
        let matches_nothing = absent > 0 && absent == self.real_fields(open.object).count();
        // Each key is held against each gap, so with very many of both, any key with data is taken for a misspelt one.
        let is_crowded = unknown.len().saturating_mul(gaps.len()) > MOST_COMPARISONS;
        let shape = self.shape;
        let object = open.object;
        let is_real = |field: &&Field| !matches!(shape[field.shape].kind, Kind::Never);
        let names = LazyCell::new(|| one_of(object.fields.iter().filter(is_real).map(|field| quote(&field.name.text))));
        for (at, key) in unknown {
            let mark = self.out.findings.mark();
            let value = self.tree.member(at).value;
            let has_data = !self.tree.is_blank(value);
            let mut advice = if is_crowded { None } else { gaps.iter().find_map(|gap| self.advice(&key, value, *gap)) };
            if advice.is_none() && has_data && !is_crowded {
                advice = self.inner_field_for(&key, open).map(belongs_in);
            }
            open.changed = true;
            self.score.dropped += usize::from(has_data);
            self.score.near_misses += usize::from(advice.is_some());
            let may_matter = advice.is_some() || matches_nothing || is_crowded && has_data;
            if !is_denied && !may_matter {
                self.fix(FixKind::UnknownKey);
            } else {
                let advice = advice.unwrap_or_else(|| format!("expected only {}", *names));
                self.question(is_denied, Issue::here(Code::UnknownKey, format!("unknown key; {advice}")));
            }
            self.out.findings.nest(mark, || Segment::Key(key));
        }
    }

    /// The key's data is in no fitted value, so no patch could bring it back.
    fn question(&mut self, serde_refuses: bool, issue: Issue) {
        if serde_refuses {
            self.score.faults += 1;
        } else {
            self.score.doubts += 1;
        }
        self.out.findings.is_doubtful = true;
        self.out.findings.issues.push(|| issue);
    }

    fn real_fields<'o>(&self, object: &'o Object) -> impl Iterator<Item = &'o Field> {
        object.fields.iter().filter(|field| !matches!(self.shape[field.shape].kind, Kind::Never))
    }

    fn gaps<'o>(&self, open: &Open<'o>) -> Vec<Gap<'o>> {
        let mut gaps = Vec::new();
        for (field, &at) in open.object.fields.iter().zip(&self.slots[open.slots..]) {
            let is_absent = at == ABSENT;
            let is_real = !matches!(self.shape[field.shape].kind, Kind::Never);
            if is_real && (is_absent || self.tree.is_blank(self.tree.member(at as usize).value)) {
                gaps.push(Gap { field, is_absent });
            }
        }
        gaps
    }

    /// What to write instead, if the member could be data for the gap.
    fn advice(&self, key: &str, value: Value, Gap { field, is_absent }: Gap<'_>) -> Option<String> {
        let name = &field.name.text;
        let has_data = !self.tree.is_blank(value);
        let is_alike = is_near(key, name) || holds(key, name) || has_data && holds(name, key);
        if is_alike && (is_absent || has_data) || self.has_keys_of(value, field) {
            Some(format!("did you mean {}?", quote(name)))
        } else if self.holds_field(value, &field.name) {
            Some(format!("it holds {}, which belongs beside it", quote(name)))
        } else {
            (has_data && self.is_own_key(field.shape, key)).then(|| belongs_in(field))
        }
    }

    /// Whether a value, or its first item, has the keys of the field's own type.
    fn has_keys_of(&self, value: Value, field: &Field) -> bool {
        match value {
            Value::List(items) => {
                self.tree.members(items).first().is_some_and(|item| self.has_keys_of(item.value, field))
            }
            Value::Object(members) => {
                let is_own = |key| self.is_own_key(field.shape, self.tree.text(key));
                let own = self.tree.members(members).iter().filter(|member| is_own(member.key)).count();
                own > 0 && 2 * own >= members.len()
            }
            _ => false,
        }
    }

    /// Whether the field's name stands anywhere inside a value, with data under it.
    fn holds_field(&self, value: Value, name: &Name) -> bool {
        match value {
            Value::List(members) | Value::Object(members) => self.tree.members(members).iter().any(|member| {
                let key = self.tree.text(member.key);
                let is_it =
                    !key.is_empty() && (Name::find([name].into_iter(), key).is_some() || holds(key, &name.text));
                is_it && !self.tree.is_blank(member.value) || self.holds_field(member.value, name)
            }),
            Value::String(text) => {
                let text = self.tree.text(text);
                text.trim_start().starts_with(['{', '[']) && text.contains(&format!("\"{}\"", name.text))
            }
            _ => false,
        }
    }

    /// The field whose object declares the key and has nothing under it.
    fn inner_field_for<'o>(&self, key: &str, open: &Open<'o>) -> Option<&'o Field> {
        open.object.fields.iter().find(|field| {
            let Kind::Object(inner) = self.shape.core(field.shape) else { return false };
            let Some(index) = Name::find(inner.names(), key) else { return false };
            let fitted =
                self.tree.pending[open.base..].iter().find(|member| self.tree.is(member.key, &field.name.text));
            let held = fitted.and_then(|member| self.tree.get(member.value, &inner.fields[index].name.text));
            held.is_none_or(|value| self.tree.is_blank(value))
        })
    }

    /// A key that an inner object dropped may be a field of this one, written a level too deep.
    #[cold]
    pub(super) fn question_keys_dropped_inside(&mut self, mark: Mark, open: &Open<'_>) {
        let gaps = self.gaps(open);
        let mut issues = Vec::new();
        for path in self.out.findings.dropped_since(mark).filter(|path| path.0.len() > 1) {
            let key = path.0.last().and_then(Segment::key).unwrap_or_default();
            if let Some(index) = Name::find(gaps.iter().map(|gap| &gap.field.name), key) {
                let message =
                    format!("unknown key; {} belongs in an outer object", quote(&gaps[index].field.name.text));
                issues.push(Issue { path: path.clone(), ..Issue::here(Code::UnknownKey, message) });
            }
        }
        for issue in issues {
            self.question(false, issue);
        }
    }

    /// A comment after the last entry may stand for more, whatever it says, unless all fields are there.
    #[cold]
    pub(super) fn question_remark(&mut self, members: Run, open: &Open<'_>) {
        let may_be_short = || open.object.keeps_rest() || self.gaps(open).iter().any(|gap| gap.is_absent);
        if self.tree.ends_in_remark(members) && may_be_short() {
            self.question(false, Issue::here(Code::Syntax, "expected every entry written out, not a comment"));
        }
    }
}

fn belongs_in(field: &Field) -> String {
    format!("it belongs inside {}", quote(&field.name.text))
}

/// Whether a key is two edits from a field's name.
fn is_near(key: &str, name: &str) -> bool {
    if key.len() > name.len() + 100 {
        return false;
    }
    let key = fold(key);
    let name = fold(name);
    let size = name.chars().count();
    key.chars().count().abs_diff(size) <= 2 && strsim::osa_distance(&key, &name) <= 2.min(size.saturating_sub(1))
}

/// A short name counts only as a whole word: "confidence" does not hold "id".
fn holds(longer: &str, shorter: &str) -> bool {
    if longer.len().abs_diff(shorter.len()) > 100 {
        return false;
    }
    let shorter = fold(shorter);
    if shorter.chars().count() >= 4 { fold(longer).contains(&shorter) } else { words_of(longer).contains(&shorter) }
}
