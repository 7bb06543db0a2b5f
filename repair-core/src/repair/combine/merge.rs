//! Joins the values that the parts of a long text gave. Each leaf keeps the place where it was read.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::completion::complete;
use super::twins::{Seam, overlap, twins};
use crate::evidence::Spans;
use crate::model::json::Json;
use crate::model::path::{Path, Segment};
use crate::model::rules::Rule;
use crate::model::schema::{Kind, Shape, Spot};
use crate::parse::align::is_none_word;
use crate::parse::answer::{Answer, Facts, Origin};

const MOST_RIVALS: usize = 8;

pub(crate) struct Merged(pub(super) Node);

pub(super) enum Node {
    Leaf(Box<Leaf>),
    Members(Members),
    List { items: Vec<Item>, is_set: bool },
}

#[derive(Clone)]
pub(super) struct Leaf {
    pub(super) json: Json,
    facts: Facts,
    /// Its span, if that tells where it was read.
    pub(super) anchor: Option<Range<usize>>,
    part: Range<usize>,
    is_confidence: bool,
}

/// An object or a tuple.
pub(super) struct Members {
    pub(super) members: Vec<(Segment, Node)>,
    /// Filled when another is joined to it.
    places: HashMap<Segment, usize>,
    /// The same for records of one variant of the type.
    variant: usize,
    is_tuple: bool,
    part: Range<usize>,
}

pub(crate) struct Item {
    pub(super) node: Node,
    /// From its first anchor to its last.
    pub(crate) extent: Option<Range<usize>>,
    anchored_bytes: usize,
    pub(crate) part: Range<usize>,
}

/// What is done about two values for one leaf.
#[derive(Clone, Copy, PartialEq)]
enum Conflict {
    /// Outside lists, both are kept as rivals.
    Ask,
    /// The same item, read twice.
    Note,
    /// The other reading is of an item that its part had cut.
    Ignore,
}

impl Merged {
    pub(crate) fn of_part(answer: &Answer, spans: &Spans, shape: &Shape, part: Range<usize>) -> Self {
        let mut builder = Builder { answer, spans, part, path: Path::default() };
        Self(builder.node(&answer.json, &shape.root_spot(), &Facts::default()))
    }

    pub(crate) fn join(&mut self, later: Self, seam: &Seam) {
        self.0.join(later.0, seam, Conflict::Ask);
    }

    pub(crate) fn states_nothing(&self) -> bool {
        self.0.states_nothing()
    }

    pub(crate) fn into_items(self) -> Vec<Item> {
        if let Node::List { items, .. } = self.0 { items } else { Vec::new() }
    }

    pub(crate) fn to_answer(&self, shape: &Shape) -> Answer {
        let mut answer = self.0.to_answer();
        complete(&mut answer.json, &shape.root_spot());
        answer
    }
}

impl Item {
    fn new(node: Node, part: Range<usize>) -> Self {
        Self { extent: node.extent(), anchored_bytes: node.anchored_bytes(), node, part }
    }

    /// For an item that is nothing but an enum's word: where that word stands.
    pub(super) fn word_span(&self) -> Option<&Range<usize>> {
        let Node::Leaf(leaf) = &self.node else { return None };
        leaf.facts.origin.as_ref()?.span.as_ref()
    }

    /// Marks an item that has been taken for another by their order alone, where they may have been two.
    fn doubt(node: &mut Node) {
        match node {
            Node::Leaf(leaf) => leaf.facts.is_disputed = true,
            Node::Members(record) => record.members.iter_mut().for_each(|(_, node)| Self::doubt(node)),
            Node::List { .. } => {}
        }
    }

    /// With the paths of the item.
    pub(crate) fn facts(&self) -> Vec<(Path, Facts)> {
        self.node.to_answer().facts.iter().cloned().collect()
    }

    /// Of two readings of one item, whether this is the fuller.
    pub(crate) fn is_fuller_than(&self, twin: &Self) -> bool {
        self.anchored_bytes > twin.anchored_bytes
    }

    /// Whether it holds something that the twin's part could not show.
    pub(crate) fn reaches_beyond(&self, twin: &Self) -> bool {
        self.extent.as_ref().is_some_and(|extent| !holds(&twin.part, extent))
    }

    pub(crate) fn to_json(&self) -> Json {
        self.node.to_answer().json
    }

    pub(crate) fn join(&mut self, mut twin: Self, seam: &Seam) {
        let part = self.part.start..twin.part.end;
        let is_swapped = twin.is_fuller_than(self);
        let was_cut = if is_swapped { twin.reaches_beyond(self) } else { self.reaches_beyond(&twin) };
        let conflict = if was_cut { Conflict::Ignore } else { Conflict::Note };
        if is_swapped {
            self.node.swap_leaves(&mut twin.node);
        }
        self.node.join(twin.node, seam, conflict);
        self.extent = self.node.extent();
        self.anchored_bytes = self.node.anchored_bytes();
        self.part = part;
    }
}

fn holds(outer: &Range<usize>, inner: &Range<usize>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

impl Node {
    fn extent(&self) -> Option<Range<usize>> {
        let hull = |a: Range<usize>, b: Range<usize>| a.start.min(b.start)..a.end.max(b.end);
        match self {
            Self::Leaf(leaf) => leaf.anchor.clone(),
            Self::Members(record) => record.members.iter().filter_map(|(_, node)| node.extent()).reduce(hull),
            Self::List { items, .. } => items.iter().filter_map(|item| item.extent.clone()).reduce(hull),
        }
    }

    fn anchored_bytes(&self) -> usize {
        match self {
            Self::Leaf(leaf) => leaf.anchor.as_ref().map_or(0, Range::len),
            Self::Members(record) => record.members.iter().map(|(_, node)| node.anchored_bytes()).sum(),
            Self::List { items, .. } => items.iter().map(|item| item.anchored_bytes).sum(),
        }
    }

    fn states_nothing(&self) -> bool {
        match self {
            Self::Leaf(leaf) => {
                leaf.json.is_blank() || leaf.anchor.is_none() && leaf.json.as_str().is_some_and(is_none_word)
            }
            Self::Members(record) => record.members.iter().all(|(_, node)| node.states_nothing()),
            Self::List { items, .. } => items.is_empty(),
        }
    }

    /// Exchanges all but the lists, whose order is that of the text.
    fn swap_leaves(&mut self, other: &mut Self) {
        match (self, other) {
            (Self::List { .. }, Self::List { .. }) => {}
            (Self::Members(ours), Self::Members(theirs)) if ours.variant == theirs.variant => {
                for (segment, node) in &mut theirs.members {
                    if let Some(own) = ours.member(segment) {
                        own.swap_leaves(node);
                    }
                }
            }
            (ours, theirs) => std::mem::swap(ours, theirs),
        }
    }

    fn join(&mut self, later: Self, seam: &Seam, conflict: Conflict) {
        match (self, later) {
            (Self::List { items, .. }, Self::List { items: later, .. }) => join_lists(items, later, seam),
            (Self::Members(ours), Self::Members(theirs)) if ours.variant == theirs.variant => {
                for (segment, node) in theirs.members {
                    match ours.member(&segment) {
                        Some(own) => own.join(node, seam, conflict),
                        None => ours.members.push((segment, node)),
                    }
                }
            }
            (_, later) if later.states_nothing() => {}
            (ours, later) if ours.states_nothing() => *ours = later,
            (Self::Leaf(ours), later) => ours.join(later.to_leaf(), conflict),
            (ours, later) => {
                let mut leaf = ours.to_leaf();
                leaf.join(later.to_leaf(), conflict);
                *ours = Self::Leaf(leaf.into());
            }
        }
    }

    /// Values of different kinds cannot be joined, so each is a rival as a whole.
    fn to_leaf(&self) -> Leaf {
        let part = match self {
            Self::Leaf(leaf) => return Leaf::clone(leaf),
            Self::Members(record) => record.part.clone(),
            Self::List { items, .. } => items.first().map(|item| item.part.clone()).unwrap_or_default(),
        };
        let anchor = self.extent();
        let facts = Facts { origin: Some(Origin { part: part.clone(), span: anchor.clone() }), ..Facts::default() };
        Leaf { json: self.to_answer().json, facts, anchor, part, is_confidence: false }
    }

    fn to_answer(&self) -> Answer {
        let mut answer = Answer::new(Json::Null);
        answer.json = self.to_json(&mut Path::default(), &mut answer);
        answer
    }

    /// Adds the facts of its leaves to `answer`.
    fn to_json(&self, path: &mut Path, answer: &mut Answer) -> Json {
        let mut child = |segment: Segment, node: &Self| {
            path.0.push(segment);
            let json = node.to_json(path, answer);
            path.0.pop();
            json
        };
        match self {
            Self::Leaf(leaf) => {
                *answer.facts.entry(path) = leaf.facts.clone();
                leaf.json.clone()
            }
            Self::Members(Members { members, is_tuple: true, .. }) => {
                members.iter().map(|(segment, node)| child(segment.clone(), node)).collect()
            }
            Self::Members(Members { members, .. }) => Json::object(
                members.iter().map(|(segment, node)| (segment.key().unwrap_or_default(), child(segment.clone(), node))),
            ),
            Self::List { items, is_set } => {
                let mut seen = HashSet::new();
                let distinct = items.iter().filter(|item| !is_set || seen.insert(item.to_json().canonical()));
                distinct.enumerate().map(|(index, item)| child(Segment::Index(index), &item.node)).collect()
            }
        }
    }
}

impl Members {
    fn member(&mut self, segment: &Segment) -> Option<&mut Node> {
        for (place, (segment, _)) in self.members.iter().enumerate().skip(self.places.len()) {
            self.places.insert(segment.clone(), place);
        }
        Some(&mut self.members[*self.places.get(segment)?].1)
    }
}

impl Leaf {
    fn join(&mut self, later: Self, conflict: Conflict) {
        let meaning = |json: &Json| json.canonical().to_lowercase().split_whitespace().collect::<String>();
        if self.is_confidence {
            let figure = |leaf: &Self| leaf.json.to_value().as_f64();
            if figure(&later) < figure(self) {
                *self = later;
            }
            return;
        }
        if meaning(&self.json) == meaning(&later.json) || self.is_whole_of(&later) {
            return;
        }
        if later.is_whole_of(self) && !self.facts.is_disputed {
            *self = later;
            return;
        }
        self.facts.is_disputed |= conflict != Conflict::Ignore;
        if conflict != Conflict::Ask {
            return;
        }
        let mut rivals = std::mem::take(&mut self.facts.rivals);
        if rivals.is_empty() {
            rivals.push(self.as_rival());
        }
        if rivals.iter().all(|(rival, _)| meaning(rival) != meaning(&later.json)) {
            rivals.push(later.as_rival());
            // A value that the text is seen to hold goes before one that it is not.
            rivals.sort_by_key(|(_, origin)| origin.span.is_none());
            rivals.truncate(MOST_RIVALS);
        }
        if self.anchor.is_none() && later.anchor.is_some() {
            *self = later;
        }
        self.facts.is_disputed = true;
        self.facts.rivals = rivals;
    }

    /// Whether `other` is the piece of this value that its part could see.
    fn is_whole_of(&self, other: &Self) -> bool {
        let Some((ours, theirs)) = self.anchor.as_ref().zip(other.anchor.as_ref()) else { return false };
        overlap(ours, theirs) > 0 && !holds(&other.part, ours)
    }

    fn as_rival(&self) -> (Json, Origin) {
        (self.json.clone(), Origin { part: self.part.clone(), span: self.anchor.clone() })
    }
}

fn join_lists(items: &mut Vec<Item>, later: Vec<Item>, seam: &Seam) {
    let twins = twins(items, &later, seam);
    let first_near = items.iter().rposition(|item| !seam.is_near(item)).map_or(0, |last_far| last_far + 1);
    let mut past_the_seam = Vec::new();
    for (item, twin) in later.into_iter().zip(twins) {
        match twin {
            Some(twin) => {
                if item.extent.is_none() && item.word_span().is_none() {
                    Item::doubt(&mut items[twin].node);
                }
                items[twin].join(item, seam);
            }
            None if past_the_seam.is_empty() && seam.may_hold(&item) => items.push(item),
            None => past_the_seam.push(item),
        }
    }
    // What only one part found in the overlap goes between the others.
    if items[first_near..].iter().all(|item| item.extent.is_some()) {
        items[first_near..].sort_by_key(|item| item.extent.as_ref().map(|extent| extent.start));
    }
    items.extend(past_the_seam);
}

struct Builder<'a> {
    answer: &'a Answer,
    spans: &'a Spans,
    part: Range<usize>,
    path: Path,
}

impl Builder<'_> {
    /// `outer` is what is known of the containers around the value.
    fn node(&mut self, json: &Json, spot: &Spot<'_>, outer: &Facts) -> Node {
        let mut facts = self.answer.facts.get(&self.path).cloned().unwrap_or_default();
        facts.is_repaired |= outer.is_repaired;
        facts.agreement = facts.agreement.or(outer.agreement);
        if !json.is_container() {
            return Node::Leaf(self.leaf(json, spot, facts).into());
        }
        let mut members = Vec::new();
        for (segment, child) in json.children() {
            let inner = spot.step(json, &segment);
            let segment = spot.named(segment);
            self.path.0.push(segment.clone());
            members.push((segment, self.node(child, &inner, &facts)));
            self.path.0.pop();
        }
        let is_list = matches!(json, Json::List(_));
        if is_list && !spot.has(|node| matches!(node.kind, Kind::Tuple(_))) {
            let items = members.into_iter().map(|(_, node)| Item::new(node, self.part.clone())).collect();
            let is_set = spot.has(|node| node.rules().any(|rule| matches!(rule, Rule::UniqueItems)));
            return Node::List { items, is_set };
        }
        let variant = spot.object_of(json).map_or(0, |object| std::ptr::from_ref(object).addr());
        Node::Members(Members { members, places: HashMap::new(), variant, is_tuple: is_list, part: self.part.clone() })
    }

    fn leaf(&self, json: &Json, spot: &Spot<'_>, mut facts: Facts) -> Leaf {
        let found = self.spans.get(&self.path);
        let span = found.map(|(span, _)| self.part.start + span.start..self.part.start + span.end);
        let anchor = if matches!(found, Some((_, true))) { span.clone() } else { None };
        facts.origin = Some(Origin { part: self.part.clone(), span });
        let is_confidence = spot.has(|node| node.confidence);
        Leaf { json: json.clone(), facts, anchor, part: self.part.clone(), is_confidence }
    }
}
