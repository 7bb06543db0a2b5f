//! A value held against the labelled one.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::json::Json;
use crate::model::path::{Path, Segment};
use crate::model::schema::{Kind, Shape, Spot};

/// An item is compared with so many on each side of its place.
const NEAR: usize = 12;

type Comparer = dyn Fn(&Value, &Value) -> bool + Send + Sync;
/// By pattern.
pub(super) type Comparers = HashMap<String, Arc<Comparer>>;

#[derive(Default)]
pub(super) struct Marks {
    /// One for each leaf of either value. A list of scalars is one field.
    pub(super) fields: Vec<FieldMark>,
    pub(super) items: BTreeMap<String, ItemCounts>,
    /// How many leaves the labelled items have that the value lacks.
    pub(super) missed: usize,
    /// By the paths of the value that was marked. Each also holds for what is under it.
    truths: HashMap<Path, Truth>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct FieldMark {
    #[serde(rename = "path")]
    pub(super) pattern: String,
    #[serde(rename = "stated")]
    pub(super) is_stated: bool,
    #[serde(rename = "right")]
    pub(super) is_right: bool,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct ItemCounts {
    pub(super) right: usize,
    pub(super) given: usize,
    pub(super) labelled: usize,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Truth {
    pub(super) is_right: bool,
    /// The labelled value has nothing there.
    pub(super) is_unstated: bool,
}

impl Marks {
    pub(super) fn new(got: Option<&Json>, gold: &Json, shape: &Shape, comparers: &Comparers) -> Self {
        let mut marker = Marker { shape, comparers, path: Path::default(), marks: Self::default() };
        marker.visit(got, Some(gold), &shape.root_spot());
        marker.marks
    }

    pub(super) fn truth(&self, leaf: &Path) -> Truth {
        let mut path = leaf.clone();
        loop {
            if let Some(truth) = self.truths.get(&path) {
                return *truth;
            }
            if path.0.pop().is_none() {
                return Truth::default();
            }
        }
    }

    pub(super) fn right(&self) -> usize {
        self.fields.iter().filter(|field| field.is_right).count()
    }

    fn is_exact(&self) -> bool {
        self.right() == self.fields.len()
    }
}

struct Marker<'a> {
    shape: &'a Shape,
    comparers: &'a Comparers,
    path: Path,
    marks: Marks,
}

impl<'a> Marker<'a> {
    /// A side is `None` where it lacks the whole item or row, so that even its nulls are wrong.
    fn visit(&mut self, got: Option<&Json>, gold: Option<&Json>, spot: &Spot<'a>) {
        let pattern = self.path.pattern();
        let is_right = match (got, gold, self.comparers.get(&pattern)) {
            (Some(got), Some(gold), Some(is_same)) => is_same(&got.to_value(), &gold.to_value()),
            (_, _, Some(_)) => false,
            _ if [got, gold].into_iter().flatten().all(is_nothing) => got.is_some() && gold.is_some(),
            (None | Some(Json::Null | Json::Object(_)), None | Some(Json::Null | Json::Object(_)), _) => {
                return self.members(got, gold, spot);
            }
            (None | Some(Json::Null | Json::List(_)), None | Some(Json::Null | Json::List(_)), _) => {
                return self.list(got, gold, spot);
            }
            (Some(got), Some(gold), _) => plain(got) == plain(gold),
            _ => false,
        };
        let is_stated = gold.is_some_and(|gold| !is_nothing(gold));
        self.marks.fields.push(FieldMark { pattern, is_stated, is_right });
        if got.is_some() {
            self.marks.truths.insert(self.path.clone(), Truth { is_right, is_unstated: !is_stated });
        } else {
            self.marks.missed += 1;
        }
    }

    fn members(&mut self, got: Option<&Json>, gold: Option<&Json>, spot: &Spot<'a>) {
        let first = self.marks.fields.len();
        let [got_object, gold_object] = [got, gold].map(|side| side.filter(|value| value.is_container()));
        let mut seen = HashSet::new();
        let written =
            [got_object, gold_object].map(|side| side.map(|it| it.children().into_iter().collect::<HashMap<_, _>>()));
        for holder in [gold_object, got_object].into_iter().flatten() {
            let object = spot.object_of(holder);
            let declared = object.into_iter().flat_map(|object| &object.fields);
            let declared = declared.filter(|field| !matches!(self.shape[field.shape].kind, Kind::Never));
            let declared = declared.map(|field| {
                let default = self.shape.layers(field.shape).find_map(|node| node.default.as_ref());
                (Segment::Field(field.name.text.clone()), default)
            });
            let others = holder.children().into_iter().map(|(key, _)| (key, None));
            for (key, default) in declared.chain(others).collect::<Vec<_>>() {
                if seen.insert(key.clone()) {
                    let [got, gold] = written.each_ref().map(|side| {
                        side.as_ref().map(|side| side.get(&key).copied().or(default).unwrap_or(&Json::Null))
                    });
                    let inner = spot.step(holder, &key);
                    self.path.0.push(key);
                    self.visit(got, gold, &inner);
                    self.path.0.pop();
                }
            }
        }
        self.sum_up(first, got, gold);
    }

    fn list(&mut self, got: Option<&Json>, gold: Option<&Json>, spot: &Spot<'a>) {
        let first = self.marks.fields.len();
        let [given, labelled] = [got, gold].map(|side| side.and_then(Json::as_list).map_or(&[][..], Vec::as_slice));
        let holder = Json::List(Vec::new());
        let spot_of = |index| spot.step(&holder, &Segment::Index(index));
        let is_tuple = spot.has(|node| matches!(node.kind, Kind::Tuple(_)));
        let partners = if is_tuple {
            (0..given.len()).map(|index| (index < labelled.len()).then_some(index)).collect()
        } else {
            self.partners(given, labelled, &spot_of(0))
        };
        let taken: HashSet<_> = partners.iter().flatten().collect();
        let found = given.iter().zip(&partners).map(|(item, partner)| (Some(item), partner.map(|it| &labelled[it])));
        let missed = (0..labelled.len()).filter(|index| !taken.contains(index)).map(|it| (None, Some(&labelled[it])));
        let mut right = 0;
        for (index, (got, gold)) in found.chain(missed).enumerate() {
            let first = self.marks.fields.len();
            self.path.0.push(Segment::Index(index));
            self.visit(got, gold, &spot_of(if is_tuple { index } else { 0 }));
            self.path.0.pop();
            right += usize::from(self.marks.fields[first..].iter().all(|field| field.is_right));
        }
        let whole = self.sum_up(first, got, gold);
        if is_tuple {
            return;
        }
        let pattern = self.path.pattern();
        let counts = self.marks.items.entry(pattern.clone()).or_default();
        counts.right += right;
        counts.given += given.len();
        counts.labelled += labelled.len();
        if !given.iter().chain(labelled).any(Json::is_container) {
            self.marks.fields.truncate(first);
            self.marks.fields.push(FieldMark { pattern, is_stated: !whole.is_unstated, is_right: whole.is_right });
        }
    }

    /// The truth of a container whose fields start at `first`, for when it is a leaf: null, empty or secret.
    fn sum_up(&mut self, first: usize, got: Option<&Json>, gold: Option<&Json>) -> Truth {
        let is_right = self.marks.fields[first..].iter().all(|field| field.is_right);
        let truth = Truth { is_right, is_unstated: gold.is_none_or(is_nothing) };
        if got.is_some() {
            self.marks.truths.insert(self.path.clone(), truth);
        }
        truth
    }

    /// For each given item, its labelled one: an equal one first, and then the one with the most stated fields in common.
    fn partners(&self, given: &[Json], labelled: &[Json], spot: &Spot<'a>) -> Vec<Option<usize>> {
        let mut free = HashMap::<_, Vec<_>>::new();
        for (index, item) in labelled.iter().enumerate().rev() {
            free.entry(plain(item)).or_default().push(index);
        }
        let mut partners: Vec<_> = given.iter().map(|item| free.get_mut(&plain(item))?.pop()).collect();
        let mut left: HashSet<_> = free.into_values().flatten().collect();
        let mut holders = HashMap::<_, Vec<_>>::new();
        for index in (0..labelled.len()).filter(|index| left.contains(index)) {
            members(&labelled[index]).for_each(|member| holders.entry(member).or_default().push(index));
        }
        let mut pairs = Vec::new();
        for (index, item) in given.iter().enumerate().filter(|(index, _)| partners[*index].is_none()) {
            // Those that share a member with it, and those near its own place, which a comparer may find equal.
            let near = |all: &'_ [usize]| {
                let next = all.partition_point(|other| *other < index);
                all[next.saturating_sub(NEAR)..all.len().min(next + NEAR)].to_vec()
            };
            let sharing = members(item).filter_map(|member| holders.get(&member)).flat_map(|all| near(all));
            let candidates: HashSet<_> = sharing.chain(index.saturating_sub(NEAR)..index + NEAR).collect();
            for partner in candidates.intersection(&left) {
                let path = self.path.join(Segment::Index(index));
                let mut trial = Marker { path, marks: Marks::default(), ..*self };
                trial.visit(Some(item), Some(&labelled[*partner]), spot);
                let common = trial.marks.fields.iter().filter(|field| field.is_right && field.is_stated).count();
                if common > 0 || trial.marks.is_exact() {
                    pairs.push((std::cmp::Reverse(common), index.abs_diff(*partner), index, *partner));
                }
            }
        }
        pairs.sort_unstable();
        for (_, _, index, partner) in pairs {
            if partners[index].is_none() && left.remove(&partner) {
                partners[index] = Some(partner);
            }
        }
        partners
    }
}

fn members(item: &Json) -> impl Iterator<Item = (Segment, String)> {
    item.children().into_iter().filter(|(_, member)| !member.is_blank()).map(|(key, member)| (key, plain(member)))
}

fn is_nothing(value: &Json) -> bool {
    value.is_blank() && value.as_str().is_none()
}

/// A text that is the same for values that differ only in case, white space and the spelling of numbers.
fn plain(value: &Json) -> String {
    match value {
        Json::String(text) => format!("\"{}", text.to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ")),
        _ => value.canonical(),
    }
}
