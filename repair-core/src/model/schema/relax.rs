//! The type as one part of a long text can give it: no field is required, and no list has a length.

use std::collections::HashMap;

use super::shape::{Id, Kind, Node, Rest, Shape};

/// How far fields are made optional.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Reach {
    /// What a model is asked for: it may lack any field, but gives an item whole.
    OutsideLists,
    /// What is read, since the edge of a part may cut an item.
    Everywhere,
}

impl Shape {
    pub(super) fn relaxed(&self, reach: Reach) -> Self {
        let mut relaxer = Relaxer { shape: self.clone(), reach, copies: HashMap::new() };
        let root = relaxer.copy(self.root, None);
        let mut shape = relaxer.shape;
        shape.nodes[root].name = shape.nodes[self.root].name.take();
        let holds_more = matches!(shape.core(root), Kind::Object(_) | Kind::List(_));
        shape.root = if holds_more { root } else { shape.optional(root) };
        shape
    }

    fn optional(&mut self, id: Id) -> Id {
        let is_list = matches!(self.core(id), Kind::List(_));
        if is_list || self.takes_null(id) { id } else { self.add(Kind::Nullable(id)) }
    }
}

struct Relaxer {
    shape: Shape,
    reach: Reach,
    copies: HashMap<Id, Id>,
}

impl Relaxer {
    /// `tag` is the key that tells this variant from others, and so stays as it is.
    fn copy(&mut self, id: Id, tag: Option<&str>) -> Id {
        if let Some(copy) = self.copies.get(&id) {
            return *copy;
        }
        let mut node = Node { name: None, ..self.shape[id].clone() };
        if !matches!(
            node.kind,
            Kind::Ref(_) | Kind::Nullable(_) | Kind::Tagged { .. } | Kind::List(_) | Kind::Object(_)
        ) {
            return id;
        }
        // It holds the original meanwhile, so that a type inside itself has a kind to look at.
        let copy = self.shape.nodes.len();
        self.shape.nodes.push(node.clone());
        self.copies.insert(id, copy);

        if matches!(self.shape.core(id), Kind::List(_) | Kind::Object(_)) {
            node.stated.clear();
            node.enforced.clear();
        }
        match &mut node.kind {
            Kind::Ref(inner) | Kind::Nullable(inner) => *inner = self.copy(*inner, tag),
            Kind::Tagged { tag, variants, .. } => {
                variants.iter_mut().for_each(|variant| *variant = self.copy(*variant, Some(&tag.text)));
            }
            Kind::List(item) if self.reach == Reach::Everywhere => *item = self.copy(*item, None),
            Kind::Object(object) => {
                // These are the sentences of its `cross` rules, which hold only for the whole.
                node.says.clear();
                for field in object.fields.iter_mut().filter(|field| Some(field.name.text.as_str()) != tag) {
                    let inner = self.copy(field.shape, None);
                    field.shape = if field.required { self.shape.optional(inner) } else { inner };
                    field.required = false;
                    field.key_needed = false;
                }
                if let Rest::Kept { values, .. } = &mut object.rest {
                    *values = self.copy(*values, None);
                }
            }
            _ => {}
        }
        self.shape.nodes[copy] = node;
        copy
    }
}
