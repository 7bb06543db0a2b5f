//! One of a reply's values read as the type, and what makes it a rival of another.

use super::{Aligner, Trial};
use crate::model::issue::{Code, FixKind, Issue};
use crate::model::json::Json;
use crate::parse::read::{Candidate, Fault, Lead, Member, Value, is_placeholder};

/// A later mention of an item is looked for among this many, beside the one at its own index.
const ITEMS_COMPARED: usize = 64;

/// One candidate, or a row of them.
pub(super) struct Contender<'d> {
    pub(super) candidates: &'d [Candidate],
    pub(super) source: Value,
    pub(super) trial: Trial,
    pub(super) fault: Option<Fault>,
}

impl Contender<'_> {
    pub(super) fn first(&self) -> &Candidate {
        &self.candidates[0]
    }

    pub(super) fn resembles(&self) -> bool {
        self.trial.score.matched > 0 || self.trial.score.issues() == 0 && is_empty(self.source)
    }

    pub(super) fn fits(&self) -> bool {
        self.trial.score.faults == 0 && self.resembles()
    }

    /// Whether it is a whole answer with faulty values, rather than a fragment or a template.
    fn is_faulty_answer(&self) -> bool {
        let is_of_value = |issue: &Issue| match issue.code {
            Code::Missing | Code::UnknownKey | Code::SchemaEcho => false,
            _ => !issue.got().is_some_and(is_form),
        };
        self.resembles() && self.trial.findings.issues.kept.iter().all(is_of_value)
    }
}

fn is_empty(value: Value) -> bool {
    matches!(value, Value::List(members) | Value::Object(members) if members.len() == 0) || value == Value::Null
}

fn is_form(text: &str) -> bool {
    is_placeholder(text) || text.contains('|')
}

/// Whether all that `part` says stands in `whole` too.
fn is_part_of(part: &Json, whole: Option<&Json>) -> bool {
    match (part, whole) {
        (Json::Object(members), _) => {
            members.len() <= ITEMS_COMPARED
                && members.iter().all(|(key, value)| is_part_of(value, whole.and_then(|it| it.get(key))))
        }
        (Json::List(items), Some(Json::List(others))) => items.iter().enumerate().all(|(index, item)| {
            others
                .get(index)
                .into_iter()
                .chain(others.iter().take(ITEMS_COMPARED))
                .any(|other| is_part_of(item, Some(other)))
        }),
        (Json::String(text), _) if is_form(text) => true,
        (_, Some(whole)) if !whole.is_container() => part.canonical() == whole.canonical(),
        _ => part.is_blank(),
    }
}

impl Aligner<'_, '_> {
    pub(super) fn contender<'d>(&mut self, candidates: &'d [Candidate], wants_list: bool) -> Contender<'d> {
        let mut source = candidates[0].value;
        let trial = self.attempt(|aligner| {
            if candidates.len() > 1 {
                aligner.fix(FixKind::Wrapped);
                source = Value::List(aligner.tree.collect(candidates.iter().map(|part| Member::from(part.value))));
            }
            let (written, fitted) = aligner.root(source);
            source = written;
            fitted
        });
        let last = &candidates[candidates.len() - 1];
        // A comma after a whole list promises nothing, but an ellipsis does.
        let unfinished =
            last.unfinished_row.filter(|fault| wants_list && (last.value.is_object() || fault.code == Code::Syntax));
        Contender { candidates, source, trial, fault: candidates.iter().find_map(|part| part.fault).or(unfinished) }
    }

    /// Whether `other`, which does not fit, could be the answer that `fitting` is only a draft, an example or a part of.
    /// `meaning` is the fitted value of `fitting`.
    pub(super) fn rivals(
        &self,
        other: &Contender<'_>,
        fitting: &Contender<'_>,
        meaning: &Json,
        wants_list: bool,
    ) -> bool {
        if other.first().extent.start < fitting.first().extent.start {
            return fitting.first().in_a_row && other.is_faulty_answer();
        }
        let loses_items = wants_list && other.resembles() && (other.first().in_a_row || is_empty(fitting.source));
        let is_announced = other.first().lead.is_announced();
        let says_none = is_announced && is_empty(other.source) && !is_empty(fitting.source);
        let is_misspelt = other.trial.score.near_misses > 0 && (is_announced || !other.resembles());
        let is_echo = other.trial.findings.issues.kept.iter().any(|issue| issue.code == Code::SchemaEcho);
        // What is nothing like the type has lost its keys in the fitting.
        let said = if other.resembles() { other.trial.value } else { other.source };
        let differs = || !is_part_of(&self.tree.to_json(said), Some(meaning));
        let is_declared = other.first().lead == Lead::Declared;
        loses_items
            || says_none
            || is_misspelt
            || other.is_faulty_answer()
            || (other.resembles() || is_declared) && !is_echo && differs()
    }
}
