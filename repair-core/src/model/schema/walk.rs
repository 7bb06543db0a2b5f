//! Follows a path through a shape and a value of it together.

use super::shape::{Id, Kind, Node, Object, Rest, Shape, Word};
use crate::model::json::Json;
use crate::model::path::{Path, Segment};

impl Shape {
    /// The node under `segment` of `value`, which is of the node `id`. An untagged union has no answer.
    fn child(&self, id: Id, value: &Json, segment: &Segment) -> Option<Id> {
        match (self.core(id), segment.key()) {
            (Kind::List(item), None) => Some(*item),
            (Kind::Tuple(items), None) => items.get(segment.index()?).copied(),
            (Kind::Object(object), Some(key)) => match (object.field(key), &object.rest) {
                (Some(field), _) => Some(field.shape),
                (None, Rest::Kept { values, .. }) => Some(*values),
                (None, _) => None,
            },
            (Kind::Tagged { tag, .. }, Some(key)) if key != tag.text => {
                self.child(self.tagged_variant(id, value)?, value, segment)
            }
            _ => None,
        }
    }

    fn tagged_variant(&self, id: Id, value: &Json) -> Option<Id> {
        let Kind::Tagged { tag, words, variants } = self.core(id) else { return None };
        let word = value.get(&tag.text)?.as_str()?;
        Some(variants[words.iter().position(|one| one.name.text == word)?])
    }

    /// The longest start of `path` whose node is known, and that node.
    pub(crate) fn locate(&self, value: &Json, path: &Path) -> (Path, Id) {
        let mut id = self.root;
        let mut holder = Some(value);
        let mut reached = Path::default();
        for segment in &path.0 {
            let Some(child) = holder.and_then(|holder| self.child(id, holder, segment)) else { break };
            id = child;
            holder = holder.and_then(|holder| holder.child(segment));
            reached.0.push(segment.clone());
        }
        (reached, id)
    }

    /// A path that a user wrote, with each key that the type does not declare marked as the model's.
    pub(crate) fn with_declared_names(&self, mut value: &Json, path: &Path) -> Path {
        let mut spot = self.root_spot();
        let mut named = Path::default();
        for segment in &path.0 {
            let is_models = value.child(segment).is_some() && segment.key().is_some_and(|key| !spot.declares(key));
            named.0.push(match segment.key() {
                Some(key) if is_models => Segment::Key(key.to_owned()),
                _ => segment.clone(),
            });
            spot = spot.step(value, segment);
            value = value.child(segment).unwrap_or(&Json::Null);
        }
        named
    }

    /// Whether the value at `path` is, lies inside or may hold a sensitive field.
    pub(crate) fn may_hold_secret_at(&self, mut value: &Json, path: &Path) -> bool {
        let mut spot = self.root_spot();
        for segment in &path.0 {
            if spot.is_sensitive() {
                return true;
            }
            spot = spot.step(value, segment);
            value = value.child(segment).unwrap_or(&Json::Null);
        }
        spot.may_hold_secret()
    }

    pub(crate) fn root_spot(&self) -> Spot<'_> {
        Spot { shape: self, ids: vec![self.root] }
    }
}

/// The nodes that a place in a value may be of: several inside an untagged union, and none inside a value of any type.
#[derive(Clone)]
pub(crate) struct Spot<'a> {
    shape: &'a Shape,
    ids: Vec<Id>,
}

impl<'a> Spot<'a> {
    /// The spot under `segment` of `holder`, which is the value at this one.
    pub(crate) fn step(&self, holder: &Json, segment: &Segment) -> Self {
        let shape = self.shape;
        let mut ids = Vec::new();
        let mut open = self.ids.clone();
        while let Some(id) = open.pop() {
            match (shape.tagged_variant(id, holder), shape.core(id)) {
                (Some(variant), _) => open.push(variant),
                (None, Kind::AnyOf(variants) | Kind::Tagged { variants, .. }) => open.extend(variants),
                (None, _) => ids.extend(shape.child(id, holder, segment)),
            }
        }
        ids.sort_unstable();
        ids.dedup();
        Self { shape, ids }
    }

    /// The kind of object that `value` is here: of several, the one that fits its keys best.
    pub(crate) fn object_of(&self, value: &Json) -> Option<&'a Object> {
        let Json::Object(members) = value else { return None };
        let shape = self.shape;
        let ids = self.ids.iter().map(|id| shape.tagged_variant(*id, value).unwrap_or(*id));
        let objects: Vec<_> = ids
            .flat_map(|id| shape.alternatives(id))
            .filter_map(|kind| if let Kind::Object(object) = kind { Some(object) } else { None })
            .collect();
        if let [only] = objects[..] {
            return Some(only);
        }
        let misfits = |object: &&Object| {
            let has_place = |key: &str| match object.field(key) {
                Some(field) => !matches!(shape[field.shape].kind, Kind::Never),
                None => object.keeps_rest(),
            };
            let lacking = object.fields.iter().filter(|field| field.required && value.get(&field.name.text).is_none());
            lacking.count() + members.iter().filter(|(key, _)| !has_place(key)).count()
        };
        objects.into_iter().min_by_key(misfits)
    }

    /// The nodes that `value` is of here: through references and `Option`s, and of a union the variants that it may be.
    #[cfg(feature = "json-schema")]
    pub(crate) fn nodes_of(&self, value: &Json) -> Vec<Id> {
        let shape = self.shape;
        let object = self.object_of(value);
        let may_be = |id: &&Id| {
            shape.alternatives(**id).into_iter().any(|kind| match (kind, object) {
                (Kind::Object(own), Some(object)) => std::ptr::eq(own, object),
                (kind, object) => object.is_none() && !matches!(kind, Kind::Object(_)),
            })
        };
        let mut nodes = self.ids.clone();
        let mut next = 0;
        while let Some(id) = nodes.get(next) {
            match &shape[*id].kind {
                Kind::Ref(inner) | Kind::Nullable(inner) => nodes.push(*inner),
                Kind::AnyOf(variants) | Kind::Tagged { variants, .. } => nodes.extend(variants.iter().filter(may_be)),
                _ => {}
            }
            next += 1;
        }
        nodes
    }

    /// Whether the type says nothing of this place, as inside a value of any type.
    pub(crate) fn is_open(&self) -> bool {
        self.ids.is_empty()
    }

    /// Whether every value here is an object of one kind.
    pub(crate) fn is_object(&self) -> bool {
        matches!(self.ids[..], [id] if matches!(self.shape.core(id), Kind::Object(_)))
    }

    pub(crate) fn takes_null(&self) -> bool {
        self.is_open() || self.ids.iter().any(|id| self.shape.takes_null(*id))
    }

    /// Either of the two.
    pub(crate) fn or(mut self, other: Self) -> Self {
        self.ids.extend(other.ids);
        self
    }

    /// The segment as a field if the type declares it here.
    pub(crate) fn named(&self, segment: Segment) -> Segment {
        match segment {
            Segment::Key(key) if self.declares(&key) => Segment::Field(key),
            other => other,
        }
    }

    pub(crate) fn declares(&self, key: &str) -> bool {
        self.has(|node| matches!(&node.kind, Kind::Object(object) if object.field(key).is_some()))
    }

    /// Whether the test holds for some node here, through references, `Option`s and unions.
    pub(crate) fn has(&self, test: impl Fn(&'a Node) -> bool + Copy) -> bool {
        fn holds<'a>(shape: &'a Shape, id: Id, test: impl Fn(&'a Node) -> bool + Copy) -> bool {
            shape.layers(id).any(|node| match &node.kind {
                _ if test(node) => true,
                Kind::AnyOf(variants) | Kind::Tagged { variants, .. } => {
                    variants.iter().any(|id| holds(shape, *id, test))
                }
                _ => false,
            })
        }
        self.ids.iter().any(|id| holds(self.shape, *id, test))
    }

    /// The words of its enum, if it is of one.
    pub(crate) fn words(&self) -> &'a [Word] {
        let words = |id: &Id| if let Kind::Words(words) = self.shape.core(*id) { Some(words.as_slice()) } else { None };
        self.ids.iter().find_map(words).unwrap_or_default()
    }

    /// Whether this is a sensitive field, whose own keys are part of its value.
    pub(crate) fn is_sensitive(&self) -> bool {
        self.shape.needs.secrecy && self.has(|node| node.sensitive)
    }

    /// Whether the value here is or may hold a sensitive field.
    pub(crate) fn may_hold_secret(&self) -> bool {
        if !self.shape.needs.secrecy {
            return false;
        }
        let mut seen = vec![false; self.shape.nodes.len()];
        let mut open = self.ids.clone();
        while let Some(id) = open.pop() {
            if self.shape[id].sensitive {
                return true;
            }
            if !std::mem::replace(&mut seen[id], true) {
                open.extend(self.shape.children(id));
            }
        }
        false
    }
}
