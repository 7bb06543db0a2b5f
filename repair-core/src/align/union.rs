//! Enums with data: by their tag, or by trying each variant in serde's order.

use super::scalar::find_word;
use super::{Aligner, Trial, describe};
use crate::issue::{Code, Issue};
use crate::path::Segment;
use crate::read::{Member, Run, Value};
use crate::schema::{Id, Kind, Name, Rest, Word, word_list};

/// How many values serde may visit in vain on a variant before it is steered past it.
const TOLERATED_WASTE: usize = 64;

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

    fn choose(&mut self, value: Value, variants: &[Id], outer: Id) -> Value {
        let mut trials: Vec<(Id, Trial)> = Vec::new();
        // serde takes the first variant that the value fits as it is, so no later one may win over that.
        let (likely, unlikely): (Vec<Id>, Vec<Id>) = variants.iter().partition(|id| self.may_fit_as_it_is(value, **id));
        for id in likely {
            let trial = self.attempt(|aligner| aligner.fit(value, id));
            if trial.score.faults + trial.score.broken_rules + trial.score.changes == 0 {
                return self.take_variant(id, trial, &trials);
            }
            trials.push((id, trial));
        }
        trials.extend(unlikely.into_iter().map(|id| (id, self.attempt(|aligner| aligner.fit(value, id)))));
        trials.sort_by_key(|(id, _)| variants.iter().position(|variant| variant == id));

        let fits = |trial: &Trial| trial.score.issues() == 0 && trial.score.matched > 0;
        let is_scalar = |value| !matches!(value, Value::List(_) | Value::Object(_));
        // A conversion goes before wrapping in a list; two conversions that differ are no single reading.
        let converted: Vec<_> =
            (0..trials.len()).filter(|at| fits(&trials[*at].1) && is_scalar(trials[*at].1.value)).collect();
        let meaning = |at: &usize| self.tree.to_json(trials[*at].1.value).canonical();
        if converted.iter().skip(1).any(|at| meaning(at) != meaning(&converted[0])) {
            return self.mismatch(value, outer);
        }
        let closeness = |(_, trial): &(Id, Trial)| trial.score.matched as isize * 2 - trial.score.issues() as isize;
        let closest = || {
            (0..trials.len())
                .rev()
                .filter(|at| trials[*at].1.score.matched > 0)
                .max_by_key(|at| closeness(&trials[*at]))
        };
        let fitting = converted.first().copied().or_else(|| trials.iter().position(|(_, trial)| fits(trial)));
        let Some(chosen) = fitting.or_else(closest) else { return self.mismatch(value, outer) };
        trials.truncate(chosen + 1);
        trials.pop().map_or(value, |(id, trial)| self.take_variant(id, trial, &trials))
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
            self.out.choices.insert((trial.value, crate::hash::stable(label)));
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
            let key = issues().filter_map(key_of).find(is_bait).filter(|_| is_worth_it)?;
            members.insert(0, Member { key: self.tree.add_text(&key), value: Value::Null });
        }
        Some(Value::Object(self.tree.collect(members)))
    }
}
