//! Finds the items that two overlapping parts both gave. Equal items at different places are two.

use std::ops::Range;

use super::merge::{Item, Node};
use crate::model::path::Segment;

/// Where a part meets the text before it.
pub(crate) struct Seam {
    /// Where the text before it ends.
    pub(crate) end: usize,
    pub(crate) part: Range<usize>,
}

impl Seam {
    /// Whether the part may give this earlier item again.
    pub(crate) fn is_near(&self, earlier: &Item) -> bool {
        earlier.extent.as_ref().map_or(earlier.part.end, |extent| extent.end) > self.part.start
    }

    /// Whether this item of the part may have been given before.
    pub(super) fn may_hold(&self, later: &Item) -> bool {
        later.extent.as_ref().map_or(self.part.start, |extent| extent.start) < self.end
    }

    /// About how many of a part's items lie in the overlap, and at least one.
    fn share_of(&self, items: usize) -> usize {
        (items * self.end.saturating_sub(self.part.start)).div_ceil(self.part.len().max(1)) + 1
    }
}

pub(super) fn overlap(a: &Range<usize>, b: &Range<usize>) -> usize {
    a.end.min(b.end).saturating_sub(a.start.max(b.start))
}

/// For each later item, the index of the earlier one that is the same.
pub(crate) fn twins(earlier: &[Item], later: &[Item], seam: &Seam) -> Vec<Option<usize>> {
    let first = earlier.iter().rposition(|item| item.part.end <= seam.part.start).map_or(0, |last| last + 1);
    let near = (first..earlier.len()).filter(|index| seam.is_near(&earlier[*index]));
    let mut tail: Vec<_> = near.map(|index| Candidate::new(index, &earlier[index], seam)).collect();
    let held = later.iter().enumerate().filter(|(_, item)| seam.may_hold(item));
    let head: Vec<_> = held.map(|(index, item)| Candidate::new(index, item, seam)).collect();

    let mut twins = vec![None; later.len()];
    let in_overlap =
        |it: &Candidate<'_>| it.extent().is_some_and(|it| seam.part.start <= it.start && it.end <= seam.end);
    let tests: [Test<'_>; 3] = [
        &|a, b| a.value == b.value && a.stands_with(b),
        &|a, b| a.stands_with(b),
        // Both parts saw both places, and each gave the item once.
        &|a, b| a.value == b.value && in_overlap(a) && in_overlap(b),
    ];
    for is_twin in tests {
        for item in &head {
            if twins[item.index].is_none()
                && let Some(place) = tail.iter().position(|other| is_twin(other, item))
            {
                twins[item.index] = Some(tail.remove(place).index);
            }
        }
    }

    // Without spans only the order tells: the earlier items must end as the later ones begin.
    let last_before = (first..earlier.len()).rfind(|index| !seam.is_near(&earlier[*index]));
    let first_after = later.iter().position(|item| !seam.may_hold(item));
    let tail: Vec<_> = tail.iter().filter(|it| it.extent().is_none() && Some(it.index) > last_before).collect();
    let head: Vec<_> =
        head.iter().filter(|it| it.extent().is_none() && first_after.is_none_or(|first| it.index < first)).collect();
    let most = tail.len().min(head.len()).min(seam.share_of((earlier.len() - first).max(later.len())));
    let run = |count: usize| tail[tail.len() - count..].iter().zip(&head);
    let longest =
        (0..=most).rfind(|count| run(*count).all(|(a, b)| a.value == b.value && !a.stands_apart_from(b))).unwrap_or(0);
    for (twin, item) in run(longest) {
        twins[item.index] = Some(twin.index);
    }
    twins
}

type Test<'t> = &'t dyn Fn(&Candidate<'_>, &Candidate<'_>) -> bool;

struct Candidate<'a> {
    index: usize,
    item: &'a Item,
    /// The same for equal items.
    value: Vec<(Vec<&'a Segment>, String)>,
    anchors: Vec<Anchor<'a>>,
}

struct Anchor<'a> {
    /// Its keys in the item.
    keys: Vec<&'a Segment>,
    value: String,
    span: &'a Range<usize>,
    is_in_list: bool,
}

impl<'a> Candidate<'a> {
    fn new(index: usize, item: &'a Item, seam: &Seam) -> Self {
        let mut candidate = Self { index, item, value: Vec::new(), anchors: Vec::new() };
        candidate.add(&item.node, &mut Vec::new(), false, seam);
        candidate.value.sort_by_cached_key(|(keys, _)| format!("{keys:?}"));
        candidate
    }

    fn add(&mut self, node: &'a Node, keys: &mut Vec<&'a Segment>, is_in_list: bool, seam: &Seam) {
        match node {
            Node::Leaf(leaf) if leaf.json.is_blank() => {}
            Node::Leaf(leaf) => {
                let value = leaf.json.canonical();
                if let Some(span) = &leaf.anchor {
                    self.anchors.push(Anchor { keys: keys.clone(), value: value.clone(), span, is_in_list });
                }
                self.value.push((keys.clone(), value));
            }
            Node::Members(record) => {
                for (key, member) in &record.members {
                    keys.push(key);
                    self.add(member, keys, is_in_list, seam);
                    keys.pop();
                }
            }
            Node::List { items, .. } => {
                // An item may run through the whole text, and only what lies at the seam can tell.
                for item in items.iter().filter(|item| seam.is_near(item) && seam.may_hold(item)) {
                    self.add(&item.node, keys, true, seam);
                }
            }
        }
    }

    fn extent(&self) -> Option<&Range<usize>> {
        self.item.extent.as_ref()
    }

    /// Whether both are an enum's word, and the text has it at a place for each.
    fn stands_apart_from(&self, other: &Self) -> bool {
        self.item.word_span().zip(other.item.word_span()).is_some_and(|(ours, theirs)| ours != theirs)
    }

    /// Whether more of their fields' text is shared than is apart. Two rows may share a heading, but if one field has
    /// different values from different places, they are two.
    fn stands_with(&self, other: &Self) -> bool {
        if self.extent().zip(other.extent()).is_none_or(|(ours, theirs)| overlap(ours, theirs) == 0) {
            return false;
        }
        let mut shared = 0;
        let mut apart = 0;
        for ours in &self.anchors {
            for theirs in other.anchors.iter().filter(|theirs| theirs.keys == ours.keys) {
                match overlap(ours.span, theirs.span) {
                    0 if ours.is_in_list => {}
                    0 if ours.value != theirs.value => return false,
                    0 => apart += ours.span.len(),
                    bytes => shared += bytes,
                }
            }
        }
        shared > apart
    }
}
