//! Gives each item of a list one of its matches, so that as many as can be stand in the list's order.

use std::collections::BTreeMap;
use std::ops::Range;

/// The best chains so far, by where they end. One that ends later also weighs more, or it would be of no use.
pub(super) struct Chains {
    best: BTreeMap<usize, Chain>,
    links: Vec<Link>,
}

#[derive(Clone, Copy)]
struct Chain {
    weight: usize,
    last: Option<usize>,
}

struct Link {
    item: usize,
    span: Range<usize>,
    previous: Option<usize>,
}

impl Chains {
    /// A chain that starts at `start` or later weighs `bonus` more.
    pub(super) fn new(start: usize, bonus: usize) -> Self {
        let best = [(0, Chain { weight: 0, last: None }), (start, Chain { weight: bonus, last: None })];
        Self { best: best.into(), links: Vec::new() }
    }

    /// Where the chains end, the heaviest first.
    pub(super) fn ends(&self) -> impl Iterator<Item = usize> {
        self.best.keys().rev().copied()
    }

    /// Offers the next item's matches, each with its weight. A chain may also pass the item over.
    pub(super) fn offer(&mut self, item: usize, matches: impl Iterator<Item = (Range<usize>, usize)>) {
        let extended = |(span, weight): (Range<usize>, usize)| {
            let (_, chain) = self.best.range(..=span.start).next_back()?;
            Some((chain.weight + weight, Link { item, span, previous: chain.last }))
        };
        for (weight, link) in matches.filter_map(extended).collect::<Vec<_>>() {
            let end = link.span.end;
            if self.best.range(..=end).next_back().is_some_and(|(_, chain)| chain.weight >= weight) {
                continue;
            }
            while let Some((&later, _)) = self.best.range(end..).next().filter(|(_, chain)| chain.weight <= weight) {
                self.best.remove(&later);
            }
            self.best.insert(end, Chain { weight, last: Some(self.links.len()) });
            self.links.push(link);
        }
    }

    /// The items of the heaviest chain, with their spans.
    pub(super) fn heaviest(&self) -> impl Iterator<Item = (usize, Range<usize>)> {
        let last = self.best.values().next_back().and_then(|chain| chain.last);
        let indexes = std::iter::successors(last, |index| self.links[*index].previous);
        indexes.map(|index| (self.links[index].item, self.links[index].span.clone()))
    }
}
