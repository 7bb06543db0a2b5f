//! Chooses one match for each value: by order within a list, and otherwise by nearness to its siblings.
//!
//! Only a bounded number of a value's matches is weighed, so the time is linear also where all are one common word.

use std::collections::{BTreeMap, HashMap};
use std::mem::{Discriminant, discriminant};
use std::ops::Range;
use std::rc::Rc;

use super::order::Chains;
use super::preference::{AT_ROOT, Costs, IN_ITEM, label_words};
use super::{Survey, ValueGroup, Wanted};
use crate::model::rules::Locale;
use crate::parse::search::{SearchIndex, Sought};

/// Up to this many matches are all weighed. Of more, only a few near each likely place.
const FEW: usize = 64;
const NEAR: usize = 6;
/// What an item in order adds to a chain, less its costs. It outweighs those of spelling.
const IN_ORDER: usize = 200;
const AFTER_START: usize = 10;
/// So many of an item's other values are looked for on the line of its anchor.
const WITNESSES: usize = 4;

type Span = Range<usize>;

/// For an item that is placed by itself, what is known of those before it.
#[derive(Clone, Default)]
pub(crate) struct Preceding {
    /// The item probably stands after this byte.
    pub(crate) position: usize,
    /// The spans of the item before.
    pub(crate) spans: Vec<Span>,
    /// Other items have the rest of the text, so nothing in it is unclaimed.
    pub(crate) is_item: bool,
}

/// The span for each id below `count`.
pub(super) fn place(
    survey: &Survey<'_>,
    locale: Locale,
    root: &ValueGroup<'_>,
    count: usize,
    preceding: &Preceding,
) -> Vec<Option<Span>> {
    let taken = preceding.spans.iter().map(|span| (span.start, (span.end, usize::MAX))).collect();
    let source = survey.source;
    let mut placer = Placer { source, survey, locale, matches: HashMap::new(), taken, spans: vec![None; count] };
    if preceding.position > 0 {
        placer.list(std::slice::from_ref(root), preceding.position);
    } else {
        // Lists go first. In "Tea 3, Total 3", the item then takes the first 3, and the total gets the second.
        root.lists.iter().for_each(|list| placer.list(&list.items, 0));
        placer.values(root, None, &AT_ROOT);
    }
    placer.spans
}

struct Placer<'a> {
    source: &'a SearchIndex,
    survey: &'a Survey<'a>,
    locale: Locale,
    matches: HashMap<(Discriminant<Sought<'a>>, &'a str), Rc<[Span]>>,
    /// From the start of each chosen span to its end and its value's id.
    taken: BTreeMap<usize, (usize, usize)>,
    spans: Vec<Option<Span>>,
}

/// A value with its matches, in order.
struct Found<'r, 'a> {
    wanted: &'r Wanted<'a>,
    matches: Rc<[Span]>,
}

impl<'a> Placer<'a> {
    /// The values that have a match, the most telling first. An enum's word may stand in the text by chance.
    fn found<'r>(&mut self, group: &'r ValueGroup<'a>) -> Vec<Found<'r, 'a>> {
        let mut all: Vec<_> = group.values.iter().map(|wanted| Found { wanted, matches: self.find(wanted) }).collect();
        all.retain(|found| !found.matches.is_empty());
        all.sort_by_key(|Found { wanted, matches }| {
            let is_word = matches!(wanted.sought, Sought::Name(_));
            (is_word, matches.len() > FEW, matches!(wanted.sought, Sought::Number(_)), matches.len())
        });
        all
    }

    fn find(&mut self, wanted: &Wanted<'a>) -> Rc<[Span]> {
        let find = |sought| self.source.find(sought, self.locale, usize::MAX);
        let matches = self.matches.entry((discriminant(&wanted.sought), wanted.written)).or_insert_with(|| {
            match (find(wanted.sought), wanted.sought) {
                // A plain string may hold a date.
                (none, Sought::Text(text)) if none.is_empty() && is_day(text) => find(Sought::Date(text)).into(),
                (matches, _) => matches.into(),
            }
        });
        Rc::clone(matches)
    }

    /// Each item is anchored by its most telling value, and its others go near that.
    fn list(&mut self, items: &[ValueGroup<'a>], start: usize) {
        let found: Vec<_> = items.iter().map(|item| self.found(item)).collect();
        let mut chains = Chains::new(start, AFTER_START);
        for (index, values) in found.iter().enumerate() {
            let Some((anchor, others)) = values.split_first() else { continue };
            let places: Vec<_> = chains.ends().take(NEAR).collect();
            let weighed = self.best_witnessed(anchor, others, &places).into_iter().map(|span| {
                let cost = IN_ITEM.of_spelling(anchor.wanted, &self.source.text()[span.clone()]);
                let weight = IN_ORDER - cost - self.owner(&span).map_or(0, |_| IN_ITEM.taken_by_sibling);
                (span, weight)
            });
            chains.offer(index, weighed);
        }
        for (index, span) in chains.heaviest() {
            self.take(found[index][0].wanted, span);
        }

        let mut last = start..start;
        let mut anchors = Vec::new();
        for values in &found {
            let anchor = values.split_first().and_then(|(anchor, others)| self.anchor(anchor, others, &last));
            last = anchor.clone().unwrap_or(last);
            anchors.push(anchor);
        }
        for (item, anchor) in items.iter().zip(&anchors) {
            self.values(item, anchor.as_ref(), &IN_ITEM);
        }
        let mut position = start;
        for (item, anchor) in items.iter().zip(anchors) {
            position = anchor.map_or(position, |anchor| anchor.end);
            item.lists.iter().for_each(|list| self.list(&list.items, position));
        }
    }

    /// The anchor's span. An item that is out of order takes a free match, near the item before.
    fn anchor(&mut self, anchor: &Found<'_, 'a>, others: &[Found<'_, 'a>], last: &Span) -> Option<Span> {
        if self.spans[anchor.wanted.id].is_none() {
            let cost = |span: &Span| {
                let spelling = IN_ITEM.of_spelling(anchor.wanted, &self.source.text()[span.clone()]);
                (self.owner(span).is_some(), spelling, span.start.abs_diff(last.end))
            };
            let best = self.best_witnessed(anchor, others, &[last.end]).into_iter().min_by_key(cost)?;
            self.take(anchor.wanted, best);
        }
        self.spans[anchor.wanted.id].clone()
    }

    /// Of the anchor's matches, those with the most of the item's other values on their line.
    fn best_witnessed(&self, anchor: &Found<'_, 'a>, others: &[Found<'_, 'a>], places: &[usize]) -> Vec<Span> {
        let spans = near(&anchor.matches, places);
        if spans.len() == 1 {
            return spans;
        }
        let witnesses = |span: &Span| {
            let line = self.source.line(span.start);
            let is_on_line = |other: &&Found<'_, 'a>| {
                let next = other.matches.partition_point(|it| it.start < span.start);
                let around = &other.matches[next.saturating_sub(1)..other.matches.len().min(next + 1)];
                around.iter().any(|it| self.source.line(it.start) == line)
            };
            let telling = others.iter().filter(|other| !matches!(other.wanted.sought, Sought::Name(_)));
            telling.take(WITNESSES).filter(is_on_line).count()
        };
        let counts: Vec<_> = spans.iter().map(witnesses).collect();
        let most = counts.iter().max();
        spans.into_iter().zip(&counts).filter(|(_, count)| Some(*count) == most).map(|(span, _)| span).collect()
    }

    /// Places the record's values that have no span yet, each near the anchor or the fields beside it.
    fn values(&mut self, group: &ValueGroup<'a>, anchor: Option<&Span>, costs: &Costs) {
        let is_sibling = |id: usize| group.values.binary_search_by_key(&id, |wanted| wanted.id).is_ok();
        let mut placed = BTreeMap::<usize, Span>::new();
        for Found { wanted, matches } in self.found(group) {
            if self.spans[wanted.id].is_none() {
                let beside = [placed.range(..wanted.id).next_back(), placed.range(wanted.id..).next()];
                let siblings: Vec<_> = beside.into_iter().flatten().map(|(_, span)| span).chain(anchor).collect();
                let label = if matches.len() > 1 { label_words(wanted.label) } else { Vec::new() };
                let text = self.source.text();
                let cost = |span: &Span| {
                    let distances = siblings.iter().map(|sibling| costs.of_distance(self.source, span, sibling));
                    let claim =
                        self.owner(span).map(|id| if is_sibling(id) { costs.taken_by_sibling } else { costs.taken });
                    distances.min().unwrap_or(0)
                        + claim.unwrap_or(0)
                        + costs.of_spelling(wanted, &text[span.clone()])
                        + costs.of_label(&label, text, span.start)
                        + costs.of_statement(self.survey, wanted, span)
                };
                let mut places: Vec<_> = siblings.iter().map(|sibling| sibling.end).collect();
                if anchor.is_none() && matches.len() > FEW {
                    places.extend(self.survey.places_of(wanted.field).take(FEW));
                }
                if let Some(best) = near(&matches, &places).into_iter().min_by_key(cost) {
                    self.take(wanted, best);
                }
            }
            placed.extend(self.spans[wanted.id].clone().map(|span| (wanted.id, span)));
        }
    }

    fn take(&mut self, wanted: &Wanted<'_>, span: Span) {
        self.taken.insert(span.start, (span.end, wanted.id));
        self.spans[wanted.id] = Some(span);
    }

    /// The id of a value that stands on some of these bytes.
    fn owner(&self, span: &Span) -> Option<usize> {
        let (_, (end, id)) = self.taken.range(..span.end).next_back()?;
        (*end > span.start).then_some(*id)
    }
}

/// The matches that are worth weighing, in order.
fn near(matches: &[Span], places: &[usize]) -> Vec<Span> {
    if matches.len() <= FEW || places.is_empty() {
        return matches[..matches.len().min(FEW)].to_vec();
    }
    let around = |place: &usize| {
        let next = matches.partition_point(|span| span.start < *place);
        next.saturating_sub(NEAR / 2)..matches.len().min(next + NEAR)
    };
    let mut indexes: Vec<_> = places.iter().flat_map(around).collect();
    indexes.sort_unstable();
    indexes.dedup();
    indexes.into_iter().map(|index| matches[index].clone()).collect()
}

pub(super) fn is_day(text: &str) -> bool {
    text.len() == 10 && text.parse::<chrono::NaiveDate>().is_ok()
}
