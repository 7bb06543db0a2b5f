//! Holds a string field to words that are known only at run time.

use std::collections::HashSet;

use super::name::Name;
use super::shape::{Id, Kind, Node, Rest, Shape, Word};
use crate::util::text::quote;

impl Shape {
    /// `path` is a pattern such as `items[].category`. The error says what is wrong.
    pub(super) fn with_choices(&self, path: &str, words: &[String]) -> Result<Self, String> {
        if words.is_empty() {
            return Err(format!("`choices` has no words for {}", quote(path)));
        }
        let mut seen = HashSet::new();
        let word = |text: &String| Word { name: Name::new(text, Vec::new()), description: None, takes_unknown: false };
        let words: Vec<_> = words.iter().filter(|text| seen.insert(*text)).map(word).collect();
        let mut shape = self.clone();
        let Some(root) = shape.narrowed(self.root, path, &words) else {
            return Err(format!(
                "`choices` needs the path of a string, and {} is none; an item is `list[]`",
                quote(path)
            ));
        };
        shape.nodes[root].name = shape.nodes[self.root].name.take();
        shape.root = root;
        Ok(shape)
    }

    /// A copy of the node with the words at `path`. Other uses of the same types stay as they are.
    fn narrowed(&mut self, id: Id, path: &str, words: &[Word]) -> Option<Id> {
        let mut node = Node { name: None, ..self[id].clone() };
        let mut is_found = false;
        let mut narrow = |inner: &mut Id, rest: Option<&str>| {
            if let Some(copy) = rest.and_then(|rest| self.narrowed(*inner, rest, words)) {
                *inner = copy;
                is_found = true;
            }
        };
        match &mut node.kind {
            Kind::Text { format: None } if path.is_empty() => {
                node.kind = Kind::Words(words.to_vec());
                is_found = true;
            }
            Kind::Ref(inner) | Kind::Nullable(inner) => narrow(inner, Some(path)),
            Kind::AnyOf(variants) | Kind::Tagged { variants, .. } => {
                variants.iter_mut().for_each(|variant| narrow(variant, Some(path)));
            }
            Kind::List(item) => narrow(item, after(path, "[]")),
            Kind::Tuple(items) => {
                for (index, item) in items.iter_mut().enumerate() {
                    narrow(item, after(path, &format!("[{index}]")));
                }
            }
            Kind::Object(object) => {
                for field in &mut object.fields {
                    narrow(&mut field.shape, after(path, &field.name.text));
                }
                if let Rest::Kept { values, .. } = &mut object.rest {
                    narrow(values, after(path, "*"));
                }
            }
            _ => {}
        }
        if !is_found {
            return None;
        }
        self.nodes.push(node);
        Some(self.nodes.len() - 1)
    }
}

/// The rest of the path, if its first step is this one.
fn after<'p>(path: &'p str, step: &str) -> Option<&'p str> {
    let rest = path.strip_prefix(step).filter(|rest| rest.len() < path.len())?;
    if rest.is_empty() || rest.starts_with('[') { Some(rest) } else { rest.strip_prefix('.') }
}
