//! Finds the same item in several lists by what it holds, wherever it stands.

use std::collections::{HashMap, HashSet, VecDeque};

/// How many unmatched items an item is compared with, which keeps matching linear.
const MOST_COMPARED: usize = 32;

/// What an item holds: a text for each of its scalars, with its place.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Content(pub(super) Vec<String>);

impl Content {
    /// The share of the larger item that the other has too.
    fn likeness(&self, other: &Self) -> f64 {
        let ours: HashSet<_> = self.0.iter().collect();
        let shared = other.0.iter().filter(|leaf| ours.contains(leaf)).count();
        shared as f64 / self.0.len().max(other.0.len()).max(1) as f64
    }
}

/// One item, as the index that it has in each list.
pub(super) type Group = Vec<Option<usize>>;

/// Groups equal items. Where such a group is not `is_settled`, it joins others that share half of its content.
pub(super) fn groups(lists: &[Vec<Content>], is_settled: impl Fn(&Group) -> bool) -> Vec<Group> {
    let (mut settled, open): (Vec<_>, Vec<_>) = equal_items(lists).into_iter().partition(is_settled);
    let content = |group: &Group| group.iter().zip(lists).find_map(|(index, list)| list.get((*index)?));
    let mut open = VecDeque::from(open);
    while let Some(mut group) = open.pop_front() {
        loop {
            let is_apart = |other: &Group| group.iter().zip(other).all(|(a, b)| a.is_none() || b.is_none());
            let likeness = |other: &Group| content(&group).zip(content(other)).map_or(0.0, |(a, b)| a.likeness(b));
            let near = open.iter().enumerate().take(MOST_COMPARED * lists.len()).filter(|(_, other)| is_apart(other));
            let scored = near.map(|(at, other)| (at, likeness(other))).filter(|(_, likeness)| *likeness >= 0.5);
            let nearest = scored.min_by(|a, b| b.1.total_cmp(&a.1));
            let Some(other) = nearest.and_then(|(at, _)| open.remove(at)) else { break };
            for (ours, theirs) in group.iter_mut().zip(other) {
                *ours = ours.or(theirs);
            }
        }
        settled.push(group);
    }
    settled
}

/// An item that stands twice in a list is two items. The groups come roughly in the order of the lists.
fn equal_items(lists: &[Vec<Content>]) -> Vec<Group> {
    let mut groups = Vec::<Group>::new();
    let mut places = HashMap::new();
    for (column, list) in lists.iter().enumerate() {
        let mut counts = HashMap::<_, usize>::new();
        for (index, content) in list.iter().enumerate() {
            let count = counts.entry(content).or_default();
            *count += 1;
            let place = *places.entry((content, *count)).or_insert_with(|| {
                groups.push(vec![None; lists.len()]);
                groups.len() - 1
            });
            groups[place][column] = Some(index);
        }
    }
    groups.sort_by_key(|group| group.iter().flatten().min().copied());
    groups
}

/// The groups in the order of the list that holds most of them. One that it lacks follows its neighbour in another.
pub(super) fn in_order(groups: Vec<Group>, lists: usize) -> Vec<Group> {
    let order_in = |column: usize| {
        let mut held: Vec<_> = (0..groups.len()).filter(|at| groups[*at][column].is_some()).collect();
        held.sort_by_key(|at| groups[*at][column]);
        held
    };
    let orders: Vec<_> = (0..lists).map(order_in).collect();
    let support = |order: &Vec<usize>| orders.iter().filter(|other| *other == order).count();
    let leading = orders.iter().rev().max_by_key(|order| (order.len(), support(order)));

    let mut ranks = vec![None; groups.len()];
    for (place, at) in leading.into_iter().flatten().enumerate() {
        ranks[*at] = Some((place + 1, 0));
    }
    for order in &orders {
        let mut rank = (0, 0);
        for at in order {
            rank = *ranks[*at].get_or_insert((rank.0, rank.1 + 1));
        }
    }
    let mut ranked: Vec<_> = ranks.into_iter().zip(groups).collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, group)| group).collect()
}
