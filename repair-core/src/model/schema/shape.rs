//! A schema compiled for walking: what `align`, the prompt and the dialects all read.

use super::name::{Name, fold};
use super::note::Stated;
use crate::model::json::Json;
use crate::model::rules::{Rule, TextRule, Unit};

pub(crate) type Id = usize;

#[derive(Clone, Debug)]
pub(crate) struct Shape {
    pub(super) nodes: Vec<Node>,
    pub(crate) root: Id,
    /// A node for a value of any type.
    pub(crate) any: Id,
    pub(crate) needs: Needs,
    /// Whether serde builds the value. If not, the value is the fitted JSON itself.
    pub(crate) is_derived: bool,
}

/// What holds anywhere in the type.
#[derive(Clone, Debug, Default)]
pub(crate) struct Needs {
    pub(crate) input: bool,
    /// A picture alone will not do as that input.
    pub(crate) text: bool,
    pub(crate) contexts: Vec<String>,
    pub(crate) secrecy: bool,
    /// Some value must be checked part by part even if the whole decodes.
    pub(crate) by_parts: bool,
    pub(crate) normalizing: bool,
    #[cfg(feature = "json-schema")]
    pub(crate) extensions: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Node {
    pub(crate) kind: Kind,
    /// Its name under `$defs`.
    pub(crate) name: Option<String>,
    pub(crate) title: Option<String>,
    pub(crate) description: Option<String>,
    /// Rules of the derive, which run on the decoded value.
    pub(crate) stated: Vec<Stated>,
    /// Rules that only the schema holds, which `align` enforces.
    pub(crate) enforced: Vec<Rule>,
    pub(crate) says: Vec<String>,
    pub(crate) labels: Vec<String>,
    pub(crate) sensitive: bool,
    pub(crate) opaque: bool,
    pub(crate) confidence: bool,
    pub(crate) inferred: bool,
    #[cfg_attr(not(feature = "local"), allow(dead_code, reason = "only the in-process model is guided"))]
    pub(crate) grounded: bool,
    /// What stands in for an absent value, if the schema says.
    pub(crate) default: Option<Json>,
    #[cfg(feature = "json-schema")]
    pub(crate) extensions: super::extensions::Extensions,
}

#[derive(Clone, Debug, Default)]
#[repr(u8)] // A plain tag is quicker to match than a niche.
pub(crate) enum Kind {
    #[default]
    Any,
    Never,
    Null,
    Bool,
    Integer {
        min: i128,
        max: u128,
    },
    Float {
        single: bool,
    },
    Decimal,
    Text {
        format: Option<String>,
    },
    Words(Vec<Word>),
    List(Id),
    Tuple(Vec<Id>),
    Object(Object),
    Nullable(Id),
    /// Objects told apart by the word under `tag`.
    Tagged {
        tag: Name,
        words: Vec<Word>,
        variants: Vec<Id>,
    },
    AnyOf(Vec<Id>),
    Ref(Id),
}

#[derive(Clone, Debug)]
pub(crate) struct Word {
    pub(crate) name: Name,
    pub(crate) description: Option<String>,
    pub(crate) takes_unknown: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Object {
    pub(crate) fields: Vec<Field>,
    pub(crate) rest: Rest,
}

#[derive(Clone, Debug)]
pub(crate) struct Field {
    pub(crate) name: Name,
    pub(crate) shape: Id,
    pub(crate) required: bool,
    /// serde wants the key even for `None`.
    pub(crate) key_needed: bool,
}

/// What becomes of keys that are not fields.
#[derive(Clone, Debug)]
pub(crate) enum Rest {
    Dropped,
    Denied,
    Kept { keys: Keys, values: Id },
}

#[derive(Clone, Debug)]
pub(crate) enum Keys {
    Any,
    Integer,
    Matching(TextRule),
}

impl Object {
    pub(crate) fn names(&self) -> impl Iterator<Item = &Name> + Clone {
        self.fields.iter().map(|field| &field.name)
    }

    pub(crate) fn keeps_rest(&self) -> bool {
        matches!(self.rest, Rest::Kept { .. })
    }

    pub(crate) fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name.text == name)
    }
}

impl Kind {
    pub(crate) fn unit(&self) -> Option<Unit> {
        match self {
            Self::Text { .. } => Some(Unit::Characters),
            Self::List(_) => Some(Unit::Items),
            Self::Object(_) => Some(Unit::Entries),
            _ => None,
        }
    }
}

impl Node {
    pub(crate) fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.enforced.iter().chain(self.stated.iter().map(|stated| &stated.rule))
    }
}

impl std::ops::Index<Id> for Shape {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id]
    }
}

impl Shape {
    /// The node and those that it stands for through references and `Option`s.
    pub(crate) fn layers(&self, id: Id) -> impl Iterator<Item = &Node> {
        let inner = |node: &&Node| match node.kind {
            Kind::Ref(id) | Kind::Nullable(id) => Some(&self[id]),
            _ => None,
        };
        std::iter::successors(Some(&self[id]), inner)
    }

    pub(crate) fn kinds(&self) -> impl Iterator<Item = &Kind> {
        self.nodes.iter().map(|node| &node.kind)
    }

    /// The kind behind references and `Option`s.
    pub(crate) fn core(&self, id: Id) -> &Kind {
        &self.layers(id).last().unwrap_or(&self[id]).kind
    }

    /// The kinds that a value may take at `id`, unions opened.
    pub(crate) fn alternatives(&self, id: Id) -> Vec<&Kind> {
        match self.core(id) {
            Kind::AnyOf(variants) | Kind::Tagged { variants, .. } => {
                variants.iter().flat_map(|id| self.alternatives(*id)).collect()
            }
            kind => vec![kind],
        }
    }

    pub(crate) fn takes_null(&self, id: Id) -> bool {
        self.layers(id).any(|node| match &node.kind {
            Kind::Nullable(_) | Kind::Null | Kind::Any => true,
            Kind::AnyOf(variants) => variants.iter().any(|id| self.takes_null(*id)),
            _ => false,
        })
    }

    /// Whether the root is always an object.
    pub(crate) fn is_object(&self) -> bool {
        matches!(self.core(self.root), Kind::Object(_)) && !self.takes_null(self.root)
    }

    /// Whether `key` names a field of the value at `id`, in any of its variants.
    pub(crate) fn has_field(&self, id: Id, key: &str) -> bool {
        let has = |kind: &&Kind| matches!(kind, Kind::Object(object) if Name::find(object.names(), key).is_some());
        self.alternatives(id).iter().any(has)
    }

    /// Whether the text may be the start of a word of some enum that also takes unknown words.
    pub(crate) fn may_begin_open_enum(&self, text: &str) -> bool {
        let start = fold(text);
        let may_begin = |words: &[Word]| {
            words.iter().any(|word| word.takes_unknown)
                && words.iter().any(|word| fold(&word.name.text).starts_with(&start))
        };
        self.nodes
            .iter()
            .any(|node| matches!(&node.kind, Kind::Words(words) | Kind::Tagged { words, .. } if may_begin(words)))
    }

    pub(crate) fn add(&mut self, kind: Kind) -> Id {
        self.nodes.push(Node { kind, ..Node::default() });
        self.nodes.len() - 1
    }

    /// Adds an object whose fields are all required.
    pub(crate) fn add_object<'a>(&mut self, fields: impl IntoIterator<Item = (&'a str, Id)>) -> Id {
        let field =
            |(name, shape)| Field { name: Name::new(name, Vec::new()), shape, required: true, key_needed: false };
        self.add(Kind::Object(Object { fields: fields.into_iter().map(field).collect(), rest: Rest::Dropped }))
    }

    pub(crate) fn add_text(&mut self, description: &str) -> Id {
        let id = self.add(Kind::Text { format: None });
        self.nodes[id].description = Some(description.to_owned());
        id
    }

    /// The nodes directly inside `id`.
    pub(super) fn children(&self, id: Id) -> Vec<Id> {
        match &self[id].kind {
            Kind::List(id) | Kind::Nullable(id) | Kind::Ref(id) => vec![*id],
            Kind::Tuple(ids) | Kind::AnyOf(ids) | Kind::Tagged { variants: ids, .. } => ids.clone(),
            Kind::Object(Object { fields, rest }) => {
                let rest = if let Rest::Kept { values, .. } = rest { Some(*values) } else { None };
                fields.iter().map(|field| field.shape).chain(rest).collect()
            }
            _ => Vec::new(),
        }
    }

    /// For each node, how many places under the root use it, and whether it holds itself.
    pub(super) fn uses(&self) -> Vec<Uses> {
        fn visit(shape: &Shape, id: Id, open: &mut Vec<Id>, uses: &mut [Uses]) {
            uses[id].count += 1;
            uses[id].recursive |= open.contains(&id);
            if uses[id].count == 1 {
                open.push(id);
                shape.children(id).into_iter().for_each(|child| visit(shape, child, open, uses));
                open.pop();
            }
        }
        let mut uses = vec![Uses::default(); self.nodes.len()];
        visit(self, self.root, &mut Vec::new(), &mut uses);
        uses
    }

    /// A name for a node that must be written once and referred to.
    pub(super) fn name(&self, id: Id) -> String {
        self[id].name.clone().unwrap_or_else(|| format!("Type{id}"))
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Uses {
    pub(super) count: usize,
    pub(super) recursive: bool,
}
