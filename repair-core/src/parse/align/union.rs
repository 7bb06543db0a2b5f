//! Enums with data: by their tag, or by trying each variant in serde's order.

use super::scalar::find_word;
use super::{Aligner, FAR_FROM_FITTING, Trial, describe};
use crate::model::issue::{Code, Issue, Mark};
use crate::model::json::Numeral;
use crate::model::path::Segment;
use crate::model::schema::{Field, Id, Kind, Name, Object, Rest, Word, word_list};
use crate::parse::read::{Member, Run, Value};

/// How many values serde may visit in vain on a variant before it is steered past it.
const TOLERATED_WASTE: usize = 64;

impl Trial {
    fn fits_as_it_is(&self) -> bool {
        self.score.faults + self.score.broken_rules + self.score.changes == 0
    }

    fn questions_key_dropped_by(&self, other: &Self) -> bool {
        let is_dropped = |path| other.findings.dropped_since(Mark::START).any(|dropped| dropped == path);
        self.score.near_misses > 0
            && self.score.doubts > 0
            && self.findings.issues.kept.iter().any(|issue| issue.code == Code::UnknownKey && is_dropped(&issue.path))
    }

    /// Whether it is the right variant with faulty values, rather than another one.
    fn has_all_keys(&self) -> bool {
        let is_of_variant = |issue: &Issue| {
            issue.path.0.len() <= 1 && matches!(issue.code, Code::Missing | Code::UnknownKey | Code::UnknownVariant)
        };
        self.score.faults < FAR_FROM_FITTING && !self.findings.issues.kept.iter().any(is_of_variant)
    }
}

impl Aligner<'_, '_> {
    pub(super) fn tagged(&mut self, members: Run, tag: &Name, words: &[Word], variants: &[Id]) -> Value {
        let object = Value::Object(members);
        let is_tag = |member: &&Member| Name::find([tag].into_iter(), self.tree.text(member.key)).is_some();
        let respelt = || self.tree.members(members).iter().find(is_tag).map(|member| member.value);
        let Some(value) = self.tree.get(object, &tag.text).or_else(respelt) else {
            self.missing(tag, |_| word_list(words));
            return self.tree.invalid(Some(object));
        };
        if let Value::String(text) | Value::Number(text) = value
            && let Some(index) = find_word(words, self.tree.text(text))
        {
            return self.fit(object, variants[index]);
        }
        let mark = self.out.findings.mark();
        self.score.matched += 1;
        let invalid = self.reject(Some(object), |_, tree| {
            Issue::expected(Code::UnknownVariant, word_list(words), describe(tree, value))
        });
        self.out.findings.nest(mark, || Segment::Field(tag.text.clone()));
        invalid
    }

    pub(super) fn union(&mut self, value: Value, variants: &[Id], id: Id, outer: Id) -> Value {
        if let Some(trial) = self.fitted_unions.get(&(value, id)).cloned() {
            return self.adopt(trial);
        }
        self.open_unions += 1;
        let trial = self.attempt(|aligner| aligner.choose(value, variants, outer));
        self.open_unions -= 1;
        let may_nest = match value {
            Value::String(text) => self.tree.text(text).contains(['{', '[']),
            other => matches!(other, Value::List(_) | Value::Object(_)),
        };
        if self.open_unions > 0 && may_nest {
            self.fitted_unions.insert((value, id), trial.clone());
        }
        self.adopt(trial)
    }

    /// Of the variants that the value can be, the one that drops least wins, and of those the one that needs no fix.
    fn choose(&mut self, value: Value, variants: &[Id], outer: Id) -> Value {
        let mut trials: Vec<(Id, Trial)> = Vec::new();
        let (likely, unlikely): (Vec<Id>, Vec<Id>) = variants.iter().partition(|id| self.may_fit_as_it_is(value, **id));
        let mut reach = variants.len();
        for id in likely {
            let mut trial = self.attempt(|aligner| aligner.fit(value, id));
            let place = variants.iter().position(|variant| *variant == id).unwrap_or(0);
            if trial.fits_as_it_is() && trial.score.dropped == 0 {
                self.keep_numbers(value, &mut trial, &variants[..place], &trials);
                return self.take_variant(id, trial, &trials);
            }
            // serde takes the first variant that the value fits as it is, so no later one can be built.
            let is_last = trial.fits_as_it_is() && self.shape.is_derived && self.is_untagged(id);
            trials.push((id, trial));
            if is_last {
                reach = place;
                break;
            }
        }
        for id in unlikely.into_iter().filter(|id| variants[..reach].contains(id)) {
            trials.push((id, self.attempt(|aligner| aligner.fit(value, id))));
        }
        trials.sort_by_key(|(id, _)| variants.iter().position(|variant| variant == id));

        let Some(chosen) = self.best_trial(&trials) else { return self.mismatch(value, outer) };
        trials.truncate(chosen + 1);
        let Some((id, mut trial)) = trials.pop() else { return value };
        if !self.shape.is_derived && trial.score.dropped > 0 {
            trial = self.keeping_declared_keys(value, id, variants).unwrap_or(trial);
        }
        self.take_variant(id, trial, &trials)
    }

    fn is_untagged(&self, variant: Id) -> bool {
        self.shape.layers(variant).any(|node| !node.labels.is_empty())
    }

    fn best_trial(&self, trials: &[(Id, Trial)]) -> Option<usize> {
        let trial = |at: &usize| &trials[*at].1;
        let resembling = || (0..trials.len()).filter(|at| trial(at).score.matched > 0);
        let fitting = || resembling().filter(|at| trial(at).score.issues() == 0);

        // A conversion goes before wrapping in a list; two conversions that differ are no single reading.
        let mut converted = fitting().filter(|at| !trial(at).value.is_container());
        if let Some(first) = converted.next() {
            let meaning = |at: &usize| self.tree.to_json(trial(at).value).canonical();
            return converted.all(|at| meaning(&at) == meaning(&first)).then_some(first);
        }
        let Some(best) = fitting().min_by_key(|at| (trial(at).score.dropped, trial(at).score.changes > 0)) else {
            let closeness = |at: &usize| trial(at).score.matched as isize * 2 - trial(at).score.issues() as isize;
            return resembling().rev().max_by_key(closeness);
        };
        // A variant that has a place for the dropped data is the one that was meant, though its value is at fault.
        let keeps_more = |at: &usize| trial(at).score.dropped < trial(&best).score.dropped && trial(at).has_all_keys();
        let meant = resembling().filter(keeps_more).min_by_key(|at| trial(at).score.dropped);
        Some(meant.or_else(|| resembling().find(|at| trial(at).questions_key_dropped_by(trial(&best)))).unwrap_or(best))
    }

    /// An instance of a run-time schema may hold the keys of several branches.
    fn keeping_declared_keys(&mut self, value: Value, chosen: Id, variants: &[Id]) -> Option<Trial> {
        let shape = self.shape;
        let (Value::Object(members), Kind::Object(own @ Object { rest: Rest::Dropped, .. })) =
            (value, shape.core(chosen))
        else {
            return None;
        };
        let mut object = own.clone();
        for kind in variants.iter().flat_map(|id| shape.alternatives(*id)) {
            let Kind::Object(other) = kind else { continue };
            for field in &other.fields {
                if object.field(&field.name.text).is_none() && self.tree.get(value, &field.name.text).is_some() {
                    object.fields.push(Field { shape: shape.any, required: false, ..field.clone() });
                }
            }
        }
        if object.fields.len() == own.fields.len() {
            return None;
        }
        Some(self.attempt(|aligner| aligner.object(members, &object, chosen)))
    }

    /// A decimal is fitted as a string, so that no digit is lost. If an earlier variant would take that string, serde
    /// must be given the number as it was written.
    fn keep_numbers(&mut self, value: Value, trial: &mut Trial, earlier: &[Id], tried: &[(Id, Trial)]) {
        let takes_text = |id: &Id| match tried.iter().find(|(tried, _)| tried == id) {
            Some((_, trial)) => trial.score.issues() == 0,
            None => {
                !value.is_container()
                    && self.shape.alternatives(*id).iter().any(|it| matches!(it, Kind::Text { format: None }))
            }
        };
        if !self.shape.is_derived || trial.value == value || !earlier.iter().any(takes_text) {
            return;
        }
        trial.value = value;
        if self.has_long_number(value) {
            *trial = self.attempt(|aligner| {
                aligner.reject(Some(value), |_, _| Issue::here(Code::Type, "expected numbers of at most 15 digits"))
            });
        }
    }

    /// Whether a number in the value has more digits than a float keeps.
    fn has_long_number(&self, value: Value) -> bool {
        match value {
            Value::Number(text) => {
                let text = self.tree.text(text);
                text.parse::<f64>().is_ok_and(|float| Numeral::parse(&float.to_string()) != Numeral::parse(text))
                    && text.parse::<i64>().is_err()
            }
            Value::List(members) | Value::Object(members) => {
                self.tree.members(members).iter().any(|member| self.has_long_number(member.value))
            }
            _ => false,
        }
    }

    fn may_fit_as_it_is(&self, value: Value, id: Id) -> bool {
        match (self.shape.core(id), value) {
            (Kind::Object(object), Value::Object(_)) => {
                let mut required = object.fields.iter().filter(|field| field.required).peekable();
                required.peek().is_none() || required.any(|field| self.tree.get(value, &field.name.text).is_some())
            }
            (Kind::Any | Kind::AnyOf(_), _) | (_, Value::Null) => true,
            (Kind::Tagged { .. }, Value::Object(_)) | (Kind::List(_) | Kind::Tuple(_), Value::List(_)) => true,
            (Kind::Integer { .. } | Kind::Float { .. } | Kind::Decimal, Value::Number(_)) => true,
            (Kind::Text { .. } | Kind::Words(_) | Kind::Decimal, Value::String(_))
            | (Kind::Bool, Value::True | Value::False) => true,
            _ => false,
        }
    }

    fn take_variant(&mut self, id: Id, mut trial: Trial, earlier: &[(Id, Trial)]) -> Value {
        for (failed, attempt) in earlier.iter().filter(|(_, attempt)| attempt.score.matched > TOLERATED_WASTE / 8) {
            match self.steered_past(trial.value, id, *failed, attempt) {
                Some(value) => trial.value = value,
                None => trial.score.wasted = trial.score.wasted.saturating_add(attempt.score.visits()),
            }
        }
        for label in self.shape.layers(id).flat_map(|node| &node.labels) {
            self.out.choices.insert((trial.value, crate::util::hash::stable(label)));
        }
        self.adopt(trial)
    }

    /// serde decodes a variant's members in order until one fails, which in a recursive type doubles the work at
    /// every level. This puts first a member that the `failed` variant cannot take.
    fn steered_past(&mut self, value: Value, chosen: Id, failed: Id, attempt: &Trial) -> Option<Value> {
        let shape = self.shape;
        let (Value::Object(members), Kind::Object(ours), Kind::Object(theirs)) =
            (value, shape.core(chosen), shape.core(failed))
        else {
            return None;
        };
        let mut members = self.tree.members(members).to_vec();
        let issues = || attempt.findings.issues.kept.iter().filter(|issue| issue.path.0.len() == 1);
        let key_of = |issue: &Issue| issue.path.0[0].key().map(str::to_owned);
        let is_refused = |issue: &&Issue| issue.code != Code::UnknownKey || matches!(theirs.rest, Rest::Denied);
        let place = |key: String| members.iter().position(|member| self.tree.text(member.key) == key);
        if let Some(place) = issues().filter(is_refused).filter_map(key_of).find_map(place) {
            members[..=place].rotate_right(1);
        } else {
            // An absent key is noticed last of all, but `null` under it at once; the chosen variant ignores both.
            let is_bait = |key: &String| {
                ours.field(key).is_none() && theirs.field(key).is_some_and(|it| !shape.takes_null(it.shape))
            };
            let is_worth_it = attempt.score.visits() > TOLERATED_WASTE && matches!(ours.rest, Rest::Dropped);
            if !is_worth_it {
                return None;
            }
            let key = issues().filter_map(key_of).find(is_bait)?;
            members.insert(0, Member { key: self.tree.add_text(&key), value: Value::Null });
        }
        Some(Value::Object(self.tree.collect(members)))
    }
}
