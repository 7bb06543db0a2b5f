//! What a profile makes of a valid value: which nulls to ask about again, which values to take out, and each field's
//! chance of being right.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::Policy;
use crate::check::{Located, Repairable};
use crate::document::{Chance, Document, Estimates};
use crate::evidence::{Evidence, signals};
use crate::json::Json;
use crate::parser::{Given, Parser};
use crate::path::{Path, Segment};
use crate::report::Report;
use crate::schema::Framing;
use crate::trust::{Lessons, Outlook, Signals, Terms, terms};

pub(crate) struct Revision<'a, T> {
    parser: &'a Parser<T>,
    policy: &'a Policy,
    lessons: &'a Lessons,
    input: Terms,
    first: &'a Document,
    leaves: Vec<(Signals, Outlook)>,
    second: Option<&'a Document>,
    /// The leaves of the second answer that may stand for nulls of the first.
    offers: Vec<(Signals, Outlook)>,
}

/// The changes to the first answer.
#[derive(Default)]
pub(crate) struct Edits {
    filled: Vec<Path>,
    removed: Vec<Path>,
}

impl<'a, T: Repairable> Revision<'a, T> {
    pub(crate) fn new(parser: &'a Parser<T>, policy: &'a Policy, lessons: &'a Lessons, first: &'a Document) -> Self {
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
        let is_doubtful = |(leaf, outlook): &&(Signals, Outlook)| {
            outlook.doubts_null(leaf) && self.lessons.asks_again.contains(&leaf.pattern)
        };
        self.leaves.iter().filter(is_doubtful).map(|(leaf, _)| leaf.path.clone()).collect()
    }

    /// Takes the answer to a request for a value at each of `asked`.
    pub(crate) fn offer(&mut self, second: &'a Document, asked: &[Path]) {
        self.second = Some(second);
        self.offers = self.weigh(&with_second_answers(self.first, second, asked));
        self.offers.retain(|(leaf, _)| leaf.is_second_answer);
    }

    /// The best first. Changes that are each sound may break a rule together, and the last changes nothing.
    pub(crate) fn edits(&self) -> [Edits; 4] {
        let kept = self.offers.iter().filter(|(leaf, outlook)| !outlook.prefers_nothing(leaf));
        let filled: Vec<_> = kept.map(|(leaf, _)| leaf.path.clone()).collect();
        let goes = |(leaf, outlook): &&(Signals, Outlook)| {
            outlook.prefers_nothing(leaf)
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
    pub(crate) fn apply(&self, edits: &Edits) -> Option<(T, Document)> {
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
        let (value, mut document) = reading.result.ok().zip(reading.document)?;
        document.add_located(located);
        document.add_merged(&base);
        Some((value, document))
    }

    /// Gives each leaf of the document that `edits` have led to its chance.
    pub(crate) fn estimate(&self, edits: &Edits, document: &Document, threshold: Option<f64>) -> Estimates {
        let mut chances = HashMap::new();
        let mut note = |path: Path, chance: f64| {
            chances.entry(path).and_modify(|least: &mut f64| *least = least.min(chance)).or_insert(chance);
        };
        let removed: HashSet<_> = edits.removed.iter().collect();
        for (leaf, outlook) in &self.leaves {
            let offer = self.offers.iter().find(|(offer, _)| offer.path == leaf.path);
            let chance = match offer {
                Some((_, offer)) if edits.filled.contains(&leaf.path) => offer.right,
                Some((_, offer)) => offer.unstated,
                None if removed.contains(&leaf.path) => outlook.unstated,
                None => outlook.right,
            };
            let moved = if removed.is_empty() { Some(leaf.path.clone()) } else { document.moved(&leaf.path) };
            // A list that has lost all its items is a leaf itself.
            note(moved.unwrap_or_else(|| document.moved(&leaf.path.parent()).unwrap_or_default()), chance);
        }
        Estimates { chances, threshold }
    }

    fn weigh(&self, document: &Document) -> Vec<(Signals, Outlook)> {
        let with_outlook = |leaf| {
            let outlook = self.lessons.outlook(&leaf, &self.input);
            (leaf, outlook)
        };
        signals(document, &self.policy.setting(self.parser)).into_iter().map(with_outlook).collect()
    }
}

impl Edits {
    pub(crate) fn is_empty(&self) -> bool {
        self.filled.is_empty() && self.removed.is_empty()
    }
}

/// The report of a document whose review the estimates decide.
pub(crate) fn vetted<T: Repairable>(
    report: Report,
    mut document: Document,
    estimates: Estimates,
    parser: &Parser<T>,
    policy: &Policy,
) -> Report {
    document.estimates = Some(estimates);
    report.about(Evidence::new(Arc::new(document), policy.setting(parser)))
}

/// `first` with the scalars that `second` has at `paths`.
pub(crate) fn with_second_answers(first: &Document, second: &Document, paths: &[Path]) -> Document {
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
