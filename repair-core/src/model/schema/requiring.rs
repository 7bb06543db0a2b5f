//! Leaves a model no `null` at some places.

use super::shape::{Id, Kind, Node, Shape};
use crate::model::path::{Path, Segment};

impl Shape {
    /// A path that leads through anything but declared fields changes nothing.
    pub(super) fn requiring(&self, paths: &[Path]) -> Self {
        let mut shape = self.clone();
        for path in paths {
            if let Some(root) = shape.required(shape.root, &path.0) {
                shape.nodes[root].name = shape.nodes[shape.root].name.take();
                shape.root = root;
            }
        }
        shape
    }

    /// A copy of the node with a value needed at `path`. Other uses of the same types stay as they are.
    fn required(&mut self, id: Id, path: &[Segment]) -> Option<Id> {
        let mut node = Node { name: None, ..self[id].clone() };
        match (&mut node.kind, path) {
            (Kind::Ref(inner) | Kind::Nullable(inner), _) => node.kind = Kind::Ref(self.required(*inner, path)?),
            (_, []) => return Some(id),
            (Kind::Object(object), [step, rest @ ..]) => {
                let field = object.fields.iter_mut().find(|field| Some(&*field.name.text) == step.key())?;
                field.shape = self.required(field.shape, rest)?;
                field.required = true;
            }
            _ => return None,
        }
        self.nodes.push(node);
        Some(self.nodes.len() - 1)
    }
}
