//! A value's leaves in the order of its type, each with what to look for in the input.

use std::collections::HashMap;
use std::ops::Range;

use super::labels::{Labels, Sort};
use super::{ListGroup, ValueGroup, Wanted};
use crate::model::json::{Json, is_rounded_as_float};
use crate::model::path::{Path, Segment};
use crate::model::rules::Number;
use crate::model::schema::{Kind, Node, Shape, Spot, Word};
use crate::parse::search::Sought;

pub(crate) struct Leaf<'a> {
    pub(crate) path: Path,
    pub(crate) value: &'a Json,
    /// It is a boolean or an enum's word.
    pub(crate) is_choice: bool,
    pub(crate) is_sensitive: bool,
    pub(crate) is_inferred: bool,
    /// The input should hold it.
    pub(crate) is_expected: bool,
    /// Its type holds only whole numbers.
    pub(crate) is_whole: bool,
    /// It is a float with more digits than one holds.
    pub(crate) is_rounded: bool,
    pub(crate) sought: Option<Sought<'a>>,
    /// The words of its enum.
    pub(crate) words: &'a [Word],
    /// Its index among the labelled fields.
    pub(crate) field: Option<usize>,
}

#[derive(Default)]
pub(crate) struct Leaves<'a> {
    pub(crate) all: Vec<Leaf<'a>>,
    pub(crate) root: ValueGroup<'a>,
    /// For each place in the value, the root first, the leaves at or under it.
    ranges: Vec<Range<usize>>,
    /// From a place and a step to the place under it.
    children: HashMap<(usize, Segment), usize>,
}

/// What holds for a place and all under it.
#[derive(Clone, Copy, Default)]
struct Within<'a> {
    is_inferred: bool,
    is_sensitive: bool,
    /// The nearest key.
    label: &'a str,
}

impl<'a> Leaves<'a> {
    pub(crate) fn new(value: &'a Json, shape: &'a Shape, labels: &'a Labels) -> Self {
        let mut walk = Walk { shape, labels, leaves: Self::default(), path: Path::default() };
        let mut root = ValueGroup::default();
        walk.visit(value, &shape.root_spot(), Within::default(), &mut root);
        Self { root, ..walk.leaves }
    }

    /// The leaves at or under `path`. Where the value has no such place, those of the nearest one that holds it.
    pub(crate) fn under(&self, path: &Path) -> Range<usize> {
        let mut place = 0;
        for segment in &path.0 {
            let Some(child) = self.children.get(&(place, segment.clone())) else { break };
            place = *child;
        }
        self.ranges[place].clone()
    }
}

struct Walk<'a> {
    shape: &'a Shape,
    labels: &'a Labels,
    leaves: Leaves<'a>,
    path: Path,
}

impl<'a> Walk<'a> {
    /// `group` is the one that the value belongs to.
    fn visit(&mut self, value: &'a Json, spot: &Spot<'a>, mut within: Within<'a>, group: &mut ValueGroup<'a>) {
        within.is_inferred |= spot.has(|node| node.inferred || node.confidence);
        within.is_sensitive |= spot.is_sensitive();
        let place = self.leaves.ranges.len();
        let first = self.leaves.all.len();
        self.leaves.ranges.push(first..first);
        match value {
            Json::List(items) if spot.has(|node| matches!(node.kind, Kind::Tuple(_))) => {
                for (index, item) in items.iter().enumerate() {
                    self.visit_child(place, (value, spot), Segment::Index(index), item, within, group);
                }
            }
            Json::List(items) => {
                let mut list = Vec::new();
                for (index, item) in items.iter().enumerate() {
                    let mut own = ValueGroup::default();
                    self.visit_child(place, (value, spot), Segment::Index(index), item, within, &mut own);
                    list.push(own);
                }
                if !within.is_inferred {
                    let item = spot.step(value, &Segment::Index(0));
                    let is_number = |id| Sort::of(self.shape.core(id)) == Some(Sort::Number);
                    let has_number = |node: &Node| match &node.kind {
                        Kind::Object(object) => object.fields.iter().any(|field| is_number(field.shape)),
                        _ => false,
                    };
                    let is_secret = within.is_sensitive || spot.may_hold_secret();
                    let has_numbers = item.has(has_number);
                    group.lists.push(ListGroup { path: self.path.clone(), items: list, has_numbers, is_secret });
                }
            }
            Json::Object(_) => {
                for (key, member) in self.members(value, spot) {
                    let segment = spot.named(Segment::Key(key.to_owned()));
                    self.visit_child(place, (value, spot), segment, member, Within { label: key, ..within }, group);
                }
            }
            _ => {}
        }
        if self.leaves.all.len() == first {
            self.add_leaf(value, spot, within, group);
        }
        self.leaves.ranges[place].end = self.leaves.all.len();
    }

    fn visit_child(
        &mut self,
        place: usize,
        (holder, spot): (&Json, &Spot<'a>),
        segment: Segment,
        child: &'a Json,
        within: Within<'a>,
        group: &mut ValueGroup<'a>,
    ) {
        let inner = spot.step(holder, &segment);
        let is_secret = within.is_sensitive && matches!(segment, Segment::Key(_));
        self.path.0.push(if is_secret { Segment::Key("*".into()) } else { segment.clone() });
        self.leaves.children.insert((place, segment), self.leaves.ranges.len());
        self.visit(child, &inner, within, group);
        self.path.0.pop();
    }

    /// The declared fields, with `null` for an absent one, and then any other keys.
    fn members(&self, value: &'a Json, spot: &Spot<'a>) -> Vec<(&'a str, &'a Json)> {
        let Json::Object(written) = value else { return Vec::new() };
        let mut left: HashMap<_, _> = written.iter().map(|(key, member)| (key.as_str(), member)).collect();
        let mut members = Vec::new();
        for field in spot.object_of(value).into_iter().flat_map(|object| &object.fields) {
            if !matches!(self.shape[field.shape].kind, Kind::Never) {
                let key = field.name.text.as_str();
                members.push((key, left.remove(key).unwrap_or(&Json::Null)));
            }
        }
        let takes_others = !self.shape.is_derived || spot.object_of(value).is_none_or(|object| object.keeps_rest());
        if takes_others {
            members.extend(written.iter().filter_map(|(key, _)| left.remove_entry(key.as_str())));
        }
        members
    }

    fn add_leaf(&mut self, value: &'a Json, spot: &Spot<'a>, within: Within<'a>, group: &mut ValueGroup<'a>) {
        let sought = if within.is_inferred { None } else { sought(value, spot) };
        let is_default = |node: &Node| node.default.as_ref().is_some_and(|it| it.canonical() == value.canonical());
        let is_expected = !matches!(sought, None | Some((Sought::Name(_), _))) && !spot.has(is_default);
        let is_choice = matches!(value, Json::Bool(_)) || spot.has(|node| matches!(node.kind, Kind::Words(_)));
        let field = self.labels.field_at(&self.path.pattern());
        let is_float = spot.has(|node| matches!(node.kind, Kind::Float { single: false }));
        if let Some((sought, written)) = sought {
            group.values.push(Wanted { id: self.leaves.all.len(), sought, written, label: within.label, field });
        }
        self.leaves.all.push(Leaf {
            path: self.path.clone(),
            value,
            is_choice,
            is_sensitive: within.is_sensitive,
            is_inferred: within.is_inferred,
            is_expected,
            is_whole: !is_float && spot.has(|node| matches!(node.kind, Kind::Integer { .. })),
            is_rounded: is_float && matches!(value, Json::Number(digits) if is_rounded_as_float(digits)),
            sought: sought.map(|(sought, _)| sought),
            words: spot.words(),
            field,
        });
    }
}

/// What to look for, and how the model wrote it.
fn sought<'a>(value: &'a Json, spot: &Spot<'_>) -> Option<(Sought<'a>, &'a str)> {
    let (Json::String(text) | Json::Number(text)) = value else { return None };
    let is_word =
        |node: &Node| matches!(&node.kind, Kind::Words(words) if words.iter().any(|word| word.name.text == *text));
    let is_date = |node: &Node| matches!(&node.kind, Kind::Text { format: Some(format) } if format.contains("date"));
    let is_time = |node: &Node| matches!(&node.kind, Kind::Text { format: Some(format) } if format.ends_with("time"));
    let is_number = matches!(value, Json::Number(_)) || spot.has(|node| matches!(node.kind, Kind::Decimal));
    let sought = match is_number.then(|| Number::parse(text)).flatten() {
        Some(number) => Sought::Number(number),
        None if text.trim().is_empty() => return None,
        None if spot.has(is_word) => Sought::Name(text),
        None if spot.has(is_date) => Sought::Date(text),
        None if spot.has(is_time) => Sought::Time(text),
        None => Sought::Text(text),
    };
    Some((sought, text))
}
