//! What a profile makes of a valid value: which nulls to ask about again, which values to take out, and each field's
//! chance of being right.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::evidence::Evidence;
use crate::model::json::Json;
use crate::model::path::{Path, Segment};
use crate::model::schema::Framing;
use crate::parse::answer::{Answer, Chance, Estimates};
use crate::parse::check::{Located, Repairable};
use crate::parse::parser::{Given, Parser};
use crate::profile::{Chances, Lessons, Prediction, Signals, Terms, signals, terms};
use crate::repair::Policy;
use crate::repair::report::Report;

pub(crate) struct Revision<'a, T> {
    parser: &'a Parser<T>,
    policy: &'a Policy,
    lessons: &'a Lessons,
    input: Terms,
    first: &'a Answer,
    leaves: Vec<(Signals, Prediction)>,
    second: Option<&'a Answer>,
    /// The leaves of the second answer that may stand for nulls of the first.
    offers: Vec<(Signals, Prediction)>,
}

/// The changes to the first answer.
#[derive(Default)]
pub(crate) struct Edits {
    filled: Vec<Path>,
    removed: Vec<Path>,
}

impl<'a, T: Repairable> Revision<'a, T> {
    pub(crate) fn new(parser: &'a Parser<T>, policy: &'a Policy, lessons: &'a Lessons, first: &'a Answer) -> Self {
        let input = terms(parser.input_text().unwrap_or_default());
        let mut revision =
            Self { parser, policy, lessons, input, first, leaves: Vec::new(), second: None, offers: Vec::new() };
        revision.leaves = revision.weigh(first);
        revision
    }

    pub(crate) fn has_chances(&self) -> bool {
        self.leaves.iter().any(|(leaf, _)| leaf.chance.is_some())
    }

    pub(crate) fn doubtful_nulls(&self) -> Vec<Path> {
        let is_doubtful = |(leaf, prediction): &&(Signals, Prediction)| {
            prediction.doubts_null(leaf) && self.lessons.asks_again.contains(&leaf.pattern)
        };
        self.leaves.iter().filter(is_doubtful).map(|(leaf, _)| leaf.path.clone()).collect()
    }

    /// Takes the answer to a request for a value at each of `asked`.
    pub(crate) fn offer(&mut self, second: &'a Answer, asked: &[Path]) {
        self.second = Some(second);
        self.offers = self.weigh(&with_second_answers(self.first, second, asked));
        self.offers.retain(|(leaf, _)| leaf.is_second_answer);
    }

    /// The best first. Changes that are each sound may break a rule together, and the last changes nothing.
    pub(crate) fn edits(&self) -> [Edits; 4] {
        let kept = self.offers.iter().filter(|(leaf, prediction)| !prediction.prefers_nothing(leaf));
        let filled: Vec<_> = kept.map(|(leaf, _)| leaf.path.clone()).collect();
        let goes = |(leaf, prediction): &&(Signals, Prediction)| {
            prediction.prefers_nothing(leaf)
                && self.lessons.removes.contains(&leaf.pattern)
                && self.first.json.at(&leaf.path).is_some()
        };
        let removed: Vec<_> = self.leaves.iter().filter(goes).map(|(leaf, _)| leaf.path.clone()).collect();
        [
            Edits { filled: filled.clone(), removed: removed.clone() },
            Edits { removed, ..Edits::default() },
            Edits { filled, ..Edits::default() },
            Edits::default(),
        ]
    }

    /// The changed value, if it passes the type's rules.
    pub(crate) fn apply(&self, edits: &Edits) -> Option<(T, Answer)> {
        let mut base = with_second_answers(self.first, self.second.unwrap_or(self.first), &edits.filled);
        let mut located = Vec::new();
        for path in edits.removed.iter().rev() {
            let index = path.0.last().and_then(Segment::index);
            match (index, base.json.slot_at(&path.parent())?) {
                (Some(index), Json::List(items)) => drop(items.remove(index)),
                _ => *base.json.slot_at(path)? = Json::Null,
            }
            located.push((path.clone(), if index.is_some() { Located::Removed } else { Located::Nulled }));
        }
        let reading = self.parser.read(Given::Value(&base.json), Framing { nulls: true, ..Framing::default() }).ok()?;
        let (value, mut answer) = reading.result.ok().zip(reading.answer)?;
        answer.add_located(located);
        answer.add_merged(&base);
        Some((value, answer))
    }

    /// Gives each leaf of the answer that `edits` have led to its chance.
    pub(crate) fn estimate(&self, edits: &Edits, answer: &Answer) -> Chances {
        let mut chances = HashMap::new();
        let mut note = |path: Path, chance: f64| {
            chances.entry(path).and_modify(|least: &mut f64| *least = least.min(chance)).or_insert(chance);
        };
        let removed: HashSet<_> = edits.removed.iter().collect();
        for (leaf, prediction) in &self.leaves {
            let offer = self.offers.iter().find(|(offer, _)| offer.path == leaf.path);
            let chance = match offer {
                Some((_, offer)) if edits.filled.contains(&leaf.path) => offer.right,
                Some((_, offer)) => offer.unstated,
                None if removed.contains(&leaf.path) => prediction.unstated,
                None => prediction.right,
            };
            let moved = if removed.is_empty() { Some(leaf.path.clone()) } else { answer.moved(&leaf.path) };
            // A list that has lost all its items is a leaf itself.
            note(moved.unwrap_or_else(|| answer.moved(&leaf.path.parent()).unwrap_or_default()), chance);
        }
        chances
    }

    fn weigh(&self, answer: &Answer) -> Vec<(Signals, Prediction)> {
        let with_prediction = |leaf| {
            let prediction = self.lessons.predict(&leaf, &self.input);
            (leaf, prediction)
        };
        signals(answer, &self.policy.evidence_context(self.parser)).0.into_iter().map(with_prediction).collect()
    }
}

impl Edits {
    pub(crate) fn is_empty(&self) -> bool {
        self.filled.is_empty() && self.removed.is_empty()
    }
}

/// The report of an answer whose review the estimates decide.
pub(crate) fn with_estimates<T: Repairable>(
    report: Report,
    mut answer: Answer,
    estimates: Estimates,
    parser: &Parser<T>,
    policy: &Policy,
) -> Report {
    answer.estimates = Some(estimates);
    report.about(Evidence::new(Arc::new(answer), policy.evidence_context(parser)))
}

/// `first` with the scalars that `second` has at `paths`.
pub(crate) fn with_second_answers(first: &Answer, second: &Answer, paths: &[Path]) -> Answer {
    let mut merged = first.clone();
    for path in paths {
        let Some(value) = second.json.at(path).filter(|value| !value.is_container() && !value.is_blank()) else {
            continue;
        };
        let Some(slot) = merged.json.slot_at(path) else { continue };
        *slot = value.clone();
        let facts = merged.facts.entry(path);
        let of_null = facts.chance.map(|chance| chance.of_value);
        facts.chance = second.facts.get(path).and_then(|it| it.chance).map(|chance| Chance { of_null, ..chance });
        facts.is_repaired = true;
        facts.is_second_answer = true;
    }
    merged
}
