//! Compares the values of several samples: objects field by field, and lists item by item, by content.

use std::collections::{BTreeSet, HashMap};

use super::matching::{Content, Group, groups, in_order};
use crate::model::json::Json;
use crate::model::path::{Path, Segment};
use crate::model::rules::Rule;
use crate::model::schema::{Kind, Shape, Spot};
use crate::parse::answer::Answer;

pub(crate) struct Tally<'a> {
    shape: &'a Shape,
    /// Of the samples that gave one.
    values: Vec<&'a Json>,
    /// Of all samples: one that failed agrees with nothing.
    votes: usize,
}

/// A value, or the path below it that has no majority.
type Elected = Result<Json, Path>;

impl<'a> Tally<'a> {
    pub(crate) fn new(shape: &'a Shape, values: Vec<&'a Json>, votes: usize) -> Self {
        Self { shape, values, votes }
    }

    pub(crate) fn is_majority(&self, count: usize) -> bool {
        2 * count > self.votes
    }

    pub(crate) fn holds(&self, value: &Json) -> bool {
        self.values.contains(&value)
    }

    pub(crate) fn majority(&self) -> Elected {
        self.merge(&self.values, &self.shape.root_spot())
    }

    fn merge(&self, values: &[&Json], spot: &Spot<'_>) -> Elected {
        if is_confidence(spot) {
            return Ok(median(values));
        }
        let mut alike = HashMap::<_, Vec<_>>::new();
        for value in values {
            alike.entry(ballot(value, spot)).or_default().push(*value);
        }
        let group = alike.into_values().find(|group| self.is_majority(group.len())).ok_or_else(Path::default)?;
        match group[0] {
            Json::List(_) if is_set(spot) => Ok(group[0].clone()),
            Json::List(_) if !is_tuple(spot) => self.merge_items(&group, spot),
            Json::List(_) | Json::Object(_) => self.merge_members(&group, spot),
            scalar => Ok(scalar.clone()),
        }
    }

    fn merge_members(&self, holders: &[&Json], spot: &Spot<'_>) -> Elected {
        let mut members = Vec::new();
        let mut dropped = Dropped::new(holders.len());
        for (segment, column) in Json::zip_children(holders).unwrap_or_default() {
            let inner = spot.step(holders[0], &segment);
            let segment = spot.named(segment);
            let merged = self.merge(&or_null(&column), &inner).map_err(|path| under(&segment, path))?;
            dropped.note(&segment, &column, &merged);
            if merged != Json::Null || column.contains(&Some(&Json::Null)) {
                members.push((segment.key().unwrap_or_default().to_owned(), merged));
            }
        }
        if self.is_majority(dropped.most_holders()) {
            return Err(Path::default());
        }
        Ok(match holders[0] {
            Json::List(_) => members.into_iter().map(|(_, item)| item).collect(),
            _ => Json::Object(members),
        })
    }

    /// Keeps the items that most samples hold, each as some sample gave it.
    fn merge_items(&self, lists: &[&Json], spot: &Spot<'_>) -> Elected {
        let inner = spot.step(lists[0], &Segment::Index(0));
        let is_held = |group: &Group| self.is_majority(group.iter().flatten().count());
        let mut kept = groups(&contents(lists, &inner), is_held);
        kept.retain(is_held);
        // Most samples have a further item, and disagree on what it is.
        if self.is_majority(lists.iter().filter(|list| items(list).len() > kept.len()).count()) {
            return Err(Path::default());
        }
        let mut elected = Vec::new();
        for (index, group) in in_order(kept, lists.len()).iter().enumerate() {
            let versions = versions(group, lists);
            let merged = self.merge(&versions, &inner).map_err(|path| under(&Segment::Index(index), path))?;
            let merged_content = content(&merged, &inner);
            let is_given = versions.iter().any(|version| content(version, &inner) == merged_content);
            elected.push(if is_given { merged } else { self.closest(&merged, &versions, &inner).clone() });
        }
        Ok(Json::List(elected))
    }

    /// Notes for each scalar of the answer the share of all votes that have the same, and gives the lowest.
    pub(crate) fn note_agreement(&self, answer: &mut Answer) -> f64 {
        let share = |count: usize| count as f64 / self.votes as f64;
        let mut counts = Vec::new();
        compare(&answer.json, &self.values, &self.shape.root_spot(), &mut Path::default(), &mut counts);
        for (path, count) in &counts {
            answer.facts.entry(path).agreement = Some(share(*count));
        }
        answer.valid_share = Some(share(self.values.len()));
        counts.iter().map(|(_, count)| *count).min().map_or(1.0, share)
    }

    /// The sample that agrees with `value` in the most places.
    pub(crate) fn closest_to<'s>(&'s self, value: &'s Json) -> &'s Json {
        self.closest(value, &self.values, &self.shape.root_spot())
    }

    fn closest<'s>(&self, value: &'s Json, samples: &[&'s Json], spot: &Spot<'_>) -> &'s Json {
        let matches = |sample: &&Json| {
            let mut counts = Vec::new();
            compare(value, &[sample], spot, &mut Path::default(), &mut counts);
            counts.iter().map(|(_, count)| count).sum::<usize>()
        };
        samples.iter().copied().rev().max_by_key(matches).unwrap_or(value)
    }
}

/// What the samples hold under keys that the majority leaves empty.
struct Dropped {
    /// For each sample, its map entries beyond those that are kept.
    further_entries: Vec<isize>,
    /// For each value of a declared field, the samples that hold it.
    holders: HashMap<String, BTreeSet<usize>>,
}

impl Dropped {
    fn new(samples: usize) -> Self {
        Self { further_entries: vec![0; samples], holders: HashMap::new() }
    }

    fn note(&mut self, segment: &Segment, column: &[Option<&Json>], merged: &Json) {
        let is_kept = *merged != Json::Null;
        for (sample, value) in or_null(column).into_iter().enumerate() {
            let is_held = *value != Json::Null;
            match segment {
                Segment::Key(_) => self.further_entries[sample] += isize::from(is_held) - isize::from(is_kept),
                _ if is_kept || value.is_blank() || matches!(value, Json::Bool(_)) => {}
                _ => drop(self.holders.entry(value.canonical()).or_default().insert(sample)),
            }
        }
    }

    /// How many samples hold one thing that would be lost, each under a key of its own.
    fn most_holders(&self) -> usize {
        let of_entries = self.further_entries.iter().filter(|count| **count > 0).count();
        self.holders.values().map(BTreeSet::len).fold(of_entries, usize::max)
    }
}

/// Counts the samples that agree with each scalar of `chosen`. A sensitive field counts as one, by its weakest part.
fn compare(chosen: &Json, samples: &[&Json], spot: &Spot<'_>, path: &mut Path, counts: &mut Vec<(Path, usize)>) {
    if is_confidence(spot) {
        return;
    }
    let wanted = ballot(chosen, spot);
    let mut all = vec![chosen];
    all.extend(samples.iter().filter(|sample| ballot(sample, spot) == wanted));
    let start = counts.len();
    match chosen {
        Json::List(_) if is_set(spot) => {}
        Json::List(own) if own.is_empty() => all.retain(|list| list.is_blank()),
        Json::List(own) if !is_tuple(spot) => {
            let inner = spot.step(chosen, &Segment::Index(0));
            let mut found = groups(&contents(&all, &inner), |group| !group.contains(&None));
            found.retain(|group| group[0].is_some());
            found.sort_by_key(|group| group[0]);
            for (index, group) in found.iter().enumerate() {
                path.0.push(Segment::Index(index));
                compare(&own[index], &versions(group, &all)[1..], &inner, path, counts);
                path.0.pop();
            }
        }
        _ => {
            for (segment, column) in Json::zip_children(&all).unwrap_or_default() {
                let inner = spot.step(chosen, &segment);
                let column = or_null(&column);
                path.0.push(spot.named(segment));
                compare(column[0], &column[1..], &inner, path, counts);
                path.0.pop();
            }
        }
    }
    if counts.len() == start || spot.is_sensitive() {
        let weakest = counts.drain(start..).map(|(_, count)| count).min();
        counts.push((path.clone(), weakest.unwrap_or(all.len() - 1)));
    }
}

/// Equal for scalars that are equal, and for containers whose contents can be compared one by one.
fn ballot(value: &Json, spot: &Spot<'_>) -> String {
    match value {
        Json::List(items) if is_set(spot) => {
            format!("{:?}", items.iter().map(Json::canonical).collect::<BTreeSet<_>>())
        }
        Json::List(items) if is_tuple(spot) => format!("[{}", items.len()),
        Json::List(_) => "[".into(),
        Json::String(digits) if spot.has(|node| matches!(node.kind, Kind::Decimal)) => {
            Json::Number(digits.clone()).canonical()
        }
        Json::Object(members) => format!("{{{:?}", variant_marks(members, spot)),
        _ => value.canonical(),
    }
}

/// What tells the variants of a union apart: the tag's word, or without a tag the keys.
fn variant_marks(members: &[(String, Json)], spot: &Spot<'_>) -> BTreeSet<String> {
    let is_untagged = spot.has(|node| matches!(node.kind, Kind::AnyOf(_)));
    let is_tag = |key: &str| spot.has(|node| matches!(&node.kind, Kind::Tagged { tag, .. } if tag.text == key));
    let mut marks = BTreeSet::new();
    for (key, value) in members {
        if is_tag(key) {
            marks.insert(format!("{key}: {value}"));
        } else if is_untagged && *value != Json::Null {
            marks.insert(key.clone());
        }
    }
    marks
}

fn contents(lists: &[&Json], item: &Spot<'_>) -> Vec<Vec<Content>> {
    lists.iter().map(|list| items(list).iter().map(|json| content(json, item)).collect()).collect()
}

/// The order of a list inside an item does not make it another item.
fn content(item: &Json, spot: &Spot<'_>) -> Content {
    fn gather(value: &Json, spot: &Spot<'_>, place: &str, leaves: &mut Vec<String>) {
        if *value == Json::Null || is_confidence(spot) {
            return;
        }
        if !value.is_container() {
            return leaves.push(format!("{place}={}", ballot(value, spot)));
        }
        for (segment, child) in value.children() {
            let index = if is_tuple(spot) { segment.index() } else { None };
            gather(child, &spot.step(value, &segment), &format!("{place}/{:?}{index:?}", segment.key()), leaves);
        }
    }
    let mut leaves = Vec::new();
    gather(item, spot, "", &mut leaves);
    leaves.sort_unstable();
    Content(leaves)
}

fn items(list: &Json) -> &[Json] {
    if let Json::List(items) = list { items } else { &[] }
}

/// An item as each list that holds it has it.
fn versions<'a>(group: &Group, lists: &[&'a Json]) -> Vec<&'a Json> {
    group.iter().zip(lists).filter_map(|(index, list)| items(list).get((*index)?)).collect()
}

/// A set has no indexes for its items' shares, so it is voted on as a whole.
fn is_set(spot: &Spot<'_>) -> bool {
    spot.has(|node| node.enforced.iter().any(|rule| matches!(rule, Rule::UniqueItems)))
}

fn is_tuple(spot: &Spot<'_>) -> bool {
    spot.has(|node| matches!(node.kind, Kind::Tuple(_)))
}

/// No two samples state the same figure, so it is not voted on.
fn is_confidence(spot: &Spot<'_>) -> bool {
    spot.has(|node| node.confidence)
}

fn median(figures: &[&Json]) -> Json {
    let figure = |json: &Json| json.to_value().as_f64().unwrap_or_default();
    let mut figures = figures.to_vec();
    figures.sort_by(|a, b| figure(a).total_cmp(&figure(b)));
    figures[(figures.len() - 1) / 2].clone()
}

fn under(segment: &Segment, mut path: Path) -> Path {
    path.prefix(segment);
    path
}

/// A key that is left out means the same as `null`.
fn or_null<'a>(column: &[Option<&'a Json>]) -> Vec<&'a Json> {
    column.iter().map(|value| value.unwrap_or(&Json::Null)).collect()
}
