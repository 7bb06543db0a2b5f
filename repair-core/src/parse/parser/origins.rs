//! Where in a reply each leaf of its value was written, whatever was mended on the way.

use std::collections::HashMap;

use super::Parser;
use crate::model::json::Json;
use crate::model::path::{Path, Segment};
use crate::model::schema::{Framing, Name, Shape, Spot};
use crate::parse::check::Repairable;
use crate::parse::read::{Extent, Tree, Value, read_encoded};

impl<T: Repairable> Parser<T> {
    /// The paths are those of the fitted value, before `grounded(or_none)` takes anything out.
    pub(crate) fn origins(&self, shape: &Shape, reply: &str, framing: Framing) -> Vec<(Path, Extent)> {
        let layers = super::Layers { shape, ..self.layers() };
        let Ok(mut tree) = layers.tree_of(reply) else { return Vec::new() };
        tree.keep_extents();
        let Ok(fitting) = layers.fit(&mut tree, framing) else { return Vec::new() };
        let fitted = tree.to_json(fitting.fitted);
        // An enum's word may be the whole reply, which is not read as JSON.
        let extent = tree.extent(fitting.written, None).or(Some(Extent { start: 0, content: 0..reply.len() }));
        let mut tracer = Tracer { tree, max_depth: self.options.max_depth, path: Path::default(), found: Vec::new() };
        tracer.trace(Written { value: fitting.written, extent }, &fitted, &shape.root_spot());
        tracer.found
    }
}

#[derive(Clone)]
struct Written {
    value: Value,
    extent: Option<Extent>,
}

/// Walks what was written and what it became side by side.
struct Tracer<'t> {
    tree: Tree<'t>,
    max_depth: usize,
    path: Path,
    found: Vec<(Path, Extent)>,
}

impl Tracer<'_> {
    fn trace(&mut self, written: Written, fitted: &Json, spot: &Spot<'_>) {
        if let Value::String(text) = written.value
            && fitted.is_container()
            && let Some(value) = read_encoded(&mut self.tree, text, self.max_depth)
        {
            return self.trace(Written { value, ..written }, fitted, spot);
        }
        match (written.value, fitted) {
            (Value::List(items), Json::List(fitted_items)) if items.len() == fitted_items.len() && items.len() > 0 => {
                for (index, at) in items.range().enumerate() {
                    self.trace_child(self.member(at), fitted, Segment::Index(index), &fitted_items[index], spot);
                }
            }
            (Value::List(items), _) if items.len() == 1 => self.trace(self.member(items.range().start), fitted, spot),
            (_, Json::List(items)) if items.len() == 1 => {
                self.trace_child(written, fitted, Segment::Index(0), &items[0], spot);
            }
            (Value::Object(members), Json::Object(fitted_members)) if !fitted_members.is_empty() => {
                let places = self.places_by_key(members.range(), fitted, spot);
                for (key, child) in fitted_members {
                    if let Some(at) = places.get(key) {
                        self.trace_child(self.member(*at), fitted, Segment::Key(key.clone()), child, spot);
                    }
                }
            }
            _ if fitted.is_container() && !fitted.is_blank() => {}
            _ => self.found.extend(written.extent.map(|extent| (self.path.clone(), extent))),
        }
    }

    fn trace_child(&mut self, written: Written, holder: &Json, segment: Segment, child: &Json, spot: &Spot<'_>) {
        let inner = spot.step(holder, &segment);
        self.path.0.push(segment);
        self.trace(written, child, &inner);
        self.path.0.pop();
    }

    fn member(&self, at: usize) -> Written {
        let value = self.tree.member(at).value;
        Written { value, extent: self.tree.extent(value, Some(at)) }
    }

    /// The written members, under the names that the type has for their keys.
    fn places_by_key(&self, members: std::ops::Range<usize>, fitted: &Json, spot: &Spot<'_>) -> HashMap<String, usize> {
        let object = spot.object_of(fitted);
        let mut places = HashMap::new();
        for at in members {
            let key = self.tree.text(self.tree.member(at).key);
            let field = object.and_then(|object| Some(&object.fields[Name::find(object.names(), key)?]));
            places.entry(field.map_or(key, |field| &field.name.text).to_owned()).or_insert(at);
        }
        places
    }
}
