//! The brackets, keys and commas around each value of a reply.

use crate::model::json::Json;
use crate::model::path::{Path, Segment};
use crate::model::rules::Rule;
use crate::model::schema::{Field, Id, Kind, Rest, Shape};

const MOST_DEPTH: usize = 6;
/// Any other format is left to the schema's own grammar.
const FORMATS: [&str; 2] = ["date", "uri"];

/// An open container.
#[derive(Clone, Copy)]
pub(super) enum Frame {
    /// With the index of the field that is being written.
    Object { id: Id, field: usize },
    /// With the index of the item that is being written.
    List { id: Id, item: usize },
}

/// Where the reply stands before a value.
#[derive(Clone)]
pub(super) struct Position {
    pub(super) frames: Vec<Frame>,
    pub(super) id: Id,
}

/// How a value may start.
pub(super) struct Opening {
    /// Its space and the brackets of the lists that it opens.
    pub(super) lead: String,
    pub(super) at: Position,
    pub(super) start: Start,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Start {
    Scalar,
    Null,
    EmptyList,
    /// Up to its first key.
    Object,
}

/// All that may follow a value, up to the next.
#[derive(Clone)]
pub(super) struct Ending {
    pub(super) text: String,
    /// `None` at the reply's end.
    pub(super) next: Option<Position>,
    /// The depth of the innermost list that it closes or goes on with, and whether it goes on.
    pub(super) list: Option<(usize, bool)>,
}

/// Whether a type is made of objects with fixed keys, lists and plain scalars alone.
pub(super) fn is_plain(shape: &Shape, id: Id, depth: usize) -> bool {
    depth <= MOST_DEPTH
        && match shape.core(id) {
            Kind::Object(object) => {
                let is_fixed = !object.fields.is_empty() && matches!(object.rest, Rest::Dropped | Rest::Denied);
                is_fixed && object.fields.iter().all(|field| is_plain(shape, field.shape, depth + 1))
            }
            Kind::List(item) => is_plain(shape, *item, depth + 1),
            Kind::Text { format } => format.as_deref().is_none_or(|format| FORMATS.contains(&format)),
            Kind::Bool | Kind::Integer { .. } | Kind::Float { .. } | Kind::Decimal | Kind::Words(_) => true,
            _ => false,
        }
}

pub(super) fn fields(shape: &Shape, object: Id) -> &[Field] {
    if let Kind::Object(object) = shape.core(object) { &object.fields } else { &[] }
}

pub(super) fn key(field: &Field) -> String {
    format!("{}:", Json::from(field.name.text.as_str()))
}

impl Position {
    /// The field that it is the value of, unless it is an item or the root.
    pub(super) fn field<'s>(&self, shape: &'s Shape) -> Option<&'s Field> {
        let Frame::Object { id, field } = *self.frames.last()? else { return None };
        fields(shape, id).get(field)
    }

    /// An optional key is left out of the reply where the model writes `null`.
    pub(super) fn may_be_null(&self, shape: &Shape) -> bool {
        shape.takes_null(self.id) || self.field(shape).is_some_and(|field| !field.required)
    }

    pub(super) fn pattern(&self, shape: &Shape) -> String {
        let segment = |frame: &Frame| match *frame {
            Frame::Object { id, field } => Segment::Field(fields(shape, id)[field].name.text.clone()),
            Frame::List { item, .. } => Segment::Index(item),
        };
        Path(self.frames.iter().map(segment).collect()).pattern()
    }

    /// The nodes of the value and of all that holds it.
    pub(super) fn ids(&self) -> impl Iterator<Item = Id> {
        self.frames.iter().map(|frame| frame.id()).chain([self.id])
    }

    /// The depth of the innermost list that it is in.
    pub(super) fn list_depth(&self) -> Option<usize> {
        self.frames.iter().rposition(|frame| matches!(frame, Frame::List { .. }))
    }

    fn inside(&self, frame: Frame, id: Id) -> Self {
        Self { frames: self.frames.iter().copied().chain([frame]).collect(), id }
    }

    /// At the first field of the object that stands here.
    pub(super) fn in_object(&self, shape: &Shape) -> Self {
        self.inside(Frame::Object { id: self.id, field: 0 }, fields(shape, self.id)[0].shape)
    }

    pub(super) fn openings(&self, shape: &Shape, lead: &str) -> Vec<Opening> {
        let opening = |start| Opening { lead: lead.to_owned(), at: self.clone(), start };
        let mut openings = Vec::from_iter(self.may_be_null(shape).then(|| opening(Start::Null)));
        match shape.core(self.id) {
            Kind::Object(_) => openings.push(opening(Start::Object)),
            Kind::List(item) => {
                openings.extend((least_items(shape, self.id) == 0).then(|| opening(Start::EmptyList)));
                let first = self.inside(Frame::List { id: self.id, item: 0 }, *item);
                openings.extend(first.openings(shape, &format!("{lead}[")));
            }
            _ => openings.push(opening(Start::Scalar)),
        }
        openings
    }

    /// A list's length is a rule like any other, so only its one item at least is enforced.
    pub(super) fn endings(&self, shape: &Shape) -> Vec<Ending> {
        let mut endings = Vec::new();
        let mut closers = String::new();
        let mut list = None;
        for (depth, frame) in self.frames.iter().enumerate().rev() {
            let outer = Self { frames: self.frames[..depth].to_vec(), id: self.id };
            match (*frame, shape.core(frame.id())) {
                (Frame::List { id, item }, Kind::List(item_id)) => {
                    let next = outer.inside(Frame::List { id, item: item + 1 }, *item_id);
                    endings.push(Ending {
                        text: format!("{closers},"),
                        next: Some(next),
                        list: list.or(Some((depth, true))),
                    });
                    list = list.or(Some((depth, false)));
                    closers.push(']');
                }
                (Frame::Object { id, field }, Kind::Object(object)) if field + 1 < object.fields.len() => {
                    let following = &object.fields[field + 1];
                    let next = outer.inside(Frame::Object { id, field: field + 1 }, following.shape);
                    endings.push(Ending { text: format!("{closers}, {}", key(following)), next: Some(next), list });
                    return endings;
                }
                _ => closers.push('}'),
            }
        }
        endings.push(Ending { text: closers, next: None, list });
        endings
    }
}

impl Frame {
    pub(super) fn id(self) -> Id {
        let (Self::Object { id, .. } | Self::List { id, .. }) = self;
        id
    }
}

fn least_items(shape: &Shape, list: Id) -> usize {
    let rules = shape.layers(list).flat_map(|node| node.rules());
    rules.map(|rule| if let Rule::Length(length) = rule { length.min } else { 0 }).max().unwrap_or(0)
}
