//! A schema compiled for walking: what `align`, the prompt and the dialects all read.

use super::note::Stated;
use crate::issue::{Path, Segment};
use crate::json::Json;
use crate::rules::{Rule, TextRule, Unit};

pub(crate) type Id = usize;

#[derive(Clone, Debug)]
pub(crate) struct Shape {
    pub(super) nodes: Vec<Node>,
    pub(crate) root: Id,
    /// A node for a value of any type.
    pub(crate) any: Id,
    pub(crate) needs: Needs,
}

/// What holds anywhere in the type.
#[derive(Clone, Debug, Default)]
pub(crate) struct Needs {
    pub(crate) input: bool,
    pub(crate) contexts: Vec<String>,
    pub(crate) secrecy: bool,
    /// Some value must be checked part by part even if the whole decodes.
    pub(crate) by_parts: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Node {
    pub(crate) kind: Kind,
    /// Its name under `$defs`.
    pub(crate) name: Option<String>,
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

/// A key or enum word, with the other spellings that mean it.
#[derive(Clone, Debug)]
pub(crate) struct Name {
    pub(crate) text: String,
    pub(crate) aliases: Vec<String>,
    folded: Vec<String>,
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

impl Name {
    pub(crate) fn new(text: &str, aliases: Vec<String>) -> Self {
        let folded = [text].into_iter().chain(aliases.iter().map(String::as_str)).map(fold).collect();
        Self { text: text.to_owned(), aliases, folded }
    }

    /// The one name among `names` that `text` means: as written, by an alias, or but for case and separators.
    pub(crate) fn find<'a>(names: impl Iterator<Item = &'a Self> + Clone, text: &str) -> Option<usize> {
        let exact = || names.clone().position(|name| name.text == text);
        let alias = || names.clone().position(|name| name.aliases.iter().any(|alias| alias == text));
        exact().or_else(alias).or_else(|| {
            let folded = fold(text);
            let mut fitting = names.clone().enumerate().filter(|(_, name)| name.folded.contains(&folded));
            fitting.next().filter(|_| !folded.is_empty() && fitting.next().is_none()).map(|(index, _)| index)
        })
    }
}

/// Lower case without separators. One that is a sign or parts two digits stays: `A-`, `-1` and `1-2` mean more.
pub(crate) fn fold(text: &str) -> String {
    let chars: Vec<_> = text.trim().chars().collect();
    let separates = |at: usize| {
        let (before, after) = (at.checked_sub(1).map(|at| chars[at]), chars.get(at + 1).copied());
        let between_digits = before.zip(after).is_some_and(|(a, b)| a.is_ascii_digit() && b.is_ascii_digit());
        let at_an_end = before.is_none() || after.is_none();
        !between_digits
            && (chars[at] == '_' || chars[at].is_whitespace() || matches!(chars[at], '-' | '.') && !at_an_end)
    };
    (0..chars.len()).filter(|at| !separates(*at)).flat_map(|at| chars[at].to_lowercase()).collect()
}

impl Object {
    pub(crate) fn names(&self) -> impl Iterator<Item = &Name> + Clone {
        self.fields.iter().map(|field| &field.name)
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

    /// The node under `segment` of `value`, which is of the node `id`. An untagged union has no answer.
    pub(crate) fn child(&self, id: Id, value: &Json, segment: &Segment) -> Option<Id> {
        match (self.core(id), segment.name()) {
            (Kind::List(item), Err(_)) => Some(*item),
            (Kind::Tuple(items), Err(index)) => items.get(index).copied(),
            (Kind::Object(object), Ok(key)) => object.field(key).map(|field| field.shape).or(match object.rest {
                Rest::Kept { values, .. } => Some(values),
                _ => None,
            }),
            (Kind::Tagged { tag, words, variants }, Ok(key)) if key != tag.text => {
                let word = value.get(&tag.text)?.as_str()?;
                self.child(variants[words.iter().position(|one| one.name.text == word)?], value, segment)
            }
            _ => None,
        }
    }

    /// The segment as a field if the type at `id` declares it.
    pub(crate) fn named(&self, id: Option<Id>, segment: &Segment) -> Segment {
        match (id, segment.name()) {
            (Some(id), Ok(key)) if self.has_field(id, key) => Segment::Field(key.to_owned()),
            _ => segment.clone(),
        }
    }

    /// The longest start of `path` whose node is known, and that node.
    pub(crate) fn locate(&self, value: &Json, path: &Path) -> (Path, Id) {
        let (mut id, mut value, mut reached) = (self.root, Some(value), Path::default());
        for segment in &path.0 {
            let Some(child) = value.and_then(|value| self.child(id, value, segment)) else { break };
            (id, value) = (child, value.and_then(|value| value.child(segment)));
            reached.0.push(segment.clone());
        }
        (reached, id)
    }

    /// `path` as far as a sensitive field, whose own keys are part of its value.
    pub(crate) fn public_part(&self, value: &Json, path: &Path) -> Path {
        let starts = (0..path.0.len()).map(|len| Path(path.0[..len].to_vec()));
        let is_marked = |start: &Path| self.layers(self.locate(value, start).1).any(|node| node.sensitive);
        starts.take_while(|_| self.needs.secrecy).find(is_marked).unwrap_or_else(|| path.clone())
    }

    /// Whether the value at `path` is, holds or may lie in a sensitive field.
    pub(crate) fn is_sensitive(&self, value: &Json, path: &Path) -> bool {
        if !self.needs.secrecy {
            return false;
        }
        let (mut id, mut value) = (self.root, Some(value));
        for segment in &path.0 {
            let is_marked = self.layers(id).any(|node| node.sensitive);
            let Some(child) = value.filter(|_| !is_marked).and_then(|value| self.child(id, value, segment)) else {
                break;
            };
            (id, value) = (child, value.and_then(|value| value.child(segment)));
        }
        let (mut seen, mut open) = (vec![false; self.nodes.len()], vec![id]);
        while let Some(id) = open.pop() {
            if self[id].sensitive {
                return true;
            }
            if !std::mem::replace(&mut seen[id], true) {
                open.extend(self.children(id));
            }
        }
        false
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
    pub(super) fn usage(&self) -> Vec<Usage> {
        fn visit(shape: &Shape, id: Id, open: &mut Vec<Id>, usage: &mut [Usage]) {
            usage[id].count += 1;
            usage[id].recursive |= open.contains(&id);
            if usage[id].count == 1 {
                open.push(id);
                shape.children(id).into_iter().for_each(|child| visit(shape, child, open, usage));
                open.pop();
            }
        }
        let mut usage = vec![Usage::default(); self.nodes.len()];
        visit(self, self.root, &mut Vec::new(), &mut usage);
        usage
    }

    /// A name for a node that must be written once and referred to.
    pub(super) fn name(&self, id: Id) -> String {
        self[id].name.clone().unwrap_or_else(|| format!("Type{id}"))
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Usage {
    pub(super) count: usize,
    pub(super) recursive: bool,
}
