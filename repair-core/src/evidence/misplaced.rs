//! Values that the document holds, but for something else.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::claims::{Claims, amounts, is_amount};
use super::labels::Sort;
use super::statements::{STRONG, Statement};
use super::{Leaf, Leaves, ListGroup, Survey, ValueGroup};
use crate::model::json::Json;
use crate::model::rules::{Locale, Number};
use crate::parse::align::is_none_word;
use crate::parse::search::{NumberReading, Sought};

/// A label of this strength is the field's name and little else.
const PLAIN: f32 = 0.8;
/// Of an enum with more words, no rival is sought.
const MOST_RIVALS: usize = 200;
const MOST_SUMMANDS: usize = 16;

type Span = Range<usize>;

pub(super) struct Check<'a> {
    pub(super) survey: &'a Survey<'a>,
    pub(super) leaves: &'a Leaves<'a>,
    pub(super) spans: &'a [Option<Span>],
    pub(super) claims: &'a Claims,
    pub(super) locale: Locale,
}

impl Check<'_> {
    /// The indexes of the leaves that are in doubt.
    pub(super) fn misplaced(&self) -> Vec<usize> {
        let outside_lists = self.leaves.all.iter().enumerate().filter(|(_, leaf)| leaf.path.is_declared());
        let by_field: HashMap<_, _> = outside_lists.filter_map(|(index, leaf)| Some((leaf.field?, index))).collect();
        let passed_over = self.passed_over();
        let has_unclaimed_sum = LazyCell::new(|| self.has_unclaimed_sum());
        let mut found = Vec::new();
        for (index, leaf) in self.leaves.all.iter().enumerate() {
            let unclaimed = leaf.field.and_then(|field| passed_over.get(&field)).copied().unwrap_or(0.0);
            let is_misplaced = match &self.spans[index] {
                _ if leaf.is_inferred => false,
                None if *leaf.value == Json::Null => unclaimed >= STRONG || self.is_amount(leaf) && *has_unclaimed_sum,
                None => self.has_only_rival(leaf),
                Some(_) if leaf.is_choice => false,
                Some(_) if self.own_strength(index) > 0.0 => false,
                Some(_) => unclaimed >= PLAIN || self.has_other_label(index, &by_field),
            };
            found.extend(is_misplaced.then_some(index));
        }
        self.add_items(&self.leaves.root, &mut found);
        found
    }

    /// Whether it is a number outside the lists.
    fn is_amount(&self, leaf: &Leaf<'_>) -> bool {
        leaf.path.is_declared() && leaf.field.is_some_and(|field| self.survey.labels.fields[field].sort == Sort::Number)
    }

    /// Whether the text has an amount that no field has, and that is the sum or the difference of two which fields have.
    /// It then belongs with those, under whatever label it stands.
    fn has_unclaimed_sum(&self) -> bool {
        // Small numbers add up by chance.
        const LEAST_LENGTH: usize = 3;
        let source = self.survey.source;
        let cents = |number: Number| (number.to_f64().abs() * 100.0).round() as i64;
        let size =
            |leaf: &Leaf<'_>| if let Some(Sought::Number(number)) = leaf.sought { Some(cents(number)) } else { None };
        let own: Vec<_> =
            self.leaves.all.iter().filter(|leaf| self.is_amount(leaf)).filter_map(size).take(MOST_SUMMANDS).collect();
        let pairs = own.iter().enumerate().flat_map(|(index, a)| own[..index].iter().map(move |b| (*a, *b)));
        let mut sums: HashSet<_> = pairs.flat_map(|(a, b)| [a.saturating_add(b), (a - b).abs()]).collect();
        sums.retain(|sum| *sum > 0 && !own.contains(sum));
        let is_sum = |reading: &NumberReading| {
            let span = reading.span();
            sums.contains(&cents(reading.value()))
                && span.len() >= LEAST_LENGTH
                && is_amount(source.text(), reading)
                && !self.claims.touch(&span)
        };
        !sums.is_empty() && source.numbers().all.iter().any(is_sum)
    }

    fn statement_of(&self, index: usize) -> Option<&Statement> {
        self.survey.statements.at(self.spans[index].as_ref()?)
    }

    fn own_strength(&self, index: usize) -> f32 {
        let pair = self.statement_of(index).zip(self.leaves.all[index].field);
        pair.map_or(0.0, |(statement, field)| statement.strength_for(field))
    }

    /// In a sentence, one label may mislead, as in "with tax 119". Two that point across each other do not.
    fn has_other_label(&self, index: usize, by_field: &HashMap<usize, usize>) -> bool {
        let Some((statement, own)) = self.statement_of(index).zip(self.leaves.all[index].field) else { return false };
        let fields = &self.survey.labels.fields;
        statement.fields.iter().any(|(field, strength)| {
            let Some(other) = by_field.get(field).copied() else { return false };
            let is_swapped = self.statement_of(other).is_some_and(|theirs| theirs.strength_for(own) > 0.0);
            // "Name: Mira Voss" may hold both `name` and `surname`.
            let holds_both = self.spans[other] != self.spans[index]
                && self.statement_of(other).is_some_and(|theirs| std::ptr::eq(theirs, statement));
            let is_form = statement.is_marked || fields[own].sort != Sort::Text;
            let means_other = *strength >= STRONG && is_form || is_swapped && self.own_strength(other) == 0.0;
            fields[*field].sort == fields[own].sort && means_other && !holds_both
        })
    }

    /// For each field outside the lists, the strength of its best label whose value no field has taken.
    fn passed_over(&self) -> HashMap<usize, f32> {
        let source = self.survey.source;
        let mut strengths = HashMap::new();
        for statement in self.survey.statements.0.iter().filter(|statement| !self.claims.touch(&statement.value)) {
            let value = &source.text()[statement.value.clone()];
            for (field, strength) in &statement.fields {
                let labelled = &self.survey.labels.fields[*field];
                let has_value = match labelled.sort {
                    _ if labelled.is_in_list => false,
                    Sort::Number => amounts(source, &statement.value).next().is_some(),
                    Sort::Date => source.dates().within(&statement.value).next().is_some(),
                    Sort::Text | Sort::Choice => statement.is_marked && !is_none_word(value),
                };
                if has_value {
                    let best = strengths.entry(*field).or_insert(0.0_f32);
                    *best = best.max(*strength);
                }
            }
        }
        strengths
    }

    /// An enum's word that the text lacks, while it has another of them.
    fn has_only_rival(&self, leaf: &Leaf<'_>) -> bool {
        let is_unclaimed = |word: &str| {
            let places = self.survey.source.find(Sought::Name(word), self.locale, 8);
            // One or two letters stand in any text.
            word.len() > 2 && places.iter().any(|place| !self.claims.touch(place))
        };
        leaf.sought.is_some()
            && leaf.words.len() <= MOST_RIVALS
            && leaf.words.iter().any(|word| is_unclaimed(&word.name.text))
    }

    fn add_items(&self, group: &ValueGroup<'_>, found: &mut Vec<usize>) {
        for list in &group.lists {
            self.add_list(list, found);
            list.items.iter().for_each(|item| self.add_items(item, found));
        }
    }

    fn add_list(&self, list: &ListGroup<'_>, found: &mut Vec<usize>) {
        let source = self.survey.source;
        let anchors: Vec<_> = list.items.iter().map(|item| item.anchor(self.spans)).collect();
        let mut starts: Vec<_> = anchors.iter().flatten().map(|anchor| anchor.start).collect();
        starts.sort_unstable();
        let anchor_lines: HashSet<_> = starts.iter().map(|start| source.line(*start)).collect();
        let mut users = HashMap::<&Span, usize>::new();
        for (_, span) in list.items.iter().flat_map(|item| item.placed(self.spans)) {
            *users.entry(span).or_default() += 1;
        }
        let mut seen = HashSet::new();
        for (item, anchor) in list.items.iter().zip(&anchors) {
            let Some(anchor) = anchor else { continue };
            let written: Vec<_> = item.values.iter().map(|wanted| wanted.written).collect();
            if !seen.insert((anchor.start, written)) && item.lists.is_empty() {
                found.extend(item.values.iter().map(|wanted| wanted.id));
                continue;
            }
            let own_line = source.line(anchor.start);
            for (wanted, span) in item.placed(self.spans).filter(|(_, span)| source.line(span.start) != own_line) {
                let between = anchor.start.min(span.start) + 1..anchor.start.max(span.start);
                let next = starts.partition_point(|start| *start < between.start);
                let passes_another = starts.get(next).is_some_and(|start| between.contains(start));
                let is_in_other_row = anchor_lines.contains(&source.line(span.start));
                // A heading or a ditto may serve several items.
                let may_be_shared = users[span] > 1 && !(is_in_other_row && matches!(wanted.sought, Sought::Number(_)));
                found.extend((passes_another && !may_be_shared).then_some(wanted.id));
            }
        }
    }
}
