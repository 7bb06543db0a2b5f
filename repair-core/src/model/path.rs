//! Places in a value.

use std::collections::HashMap;
use std::fmt::{self, Write};
use std::hash::{Hash, Hasher};

use crate::util::text::quote;

/// A place in a value, in the JSON's names: `items[1].price`. The root displays as the empty string.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Path(pub(crate) Vec<Segment>);

#[derive(Clone, Debug, Eq)]
pub(crate) enum Segment {
    /// A name that the type declares.
    Field(String),
    /// A name that the model chose, which statistics must not keep.
    Key(String),
    Index(usize),
}

impl Segment {
    pub(crate) fn key(&self) -> Option<&str> {
        match self {
            Self::Field(name) | Self::Key(name) => Some(name),
            Self::Index(_) => None,
        }
    }

    pub(crate) fn index(&self) -> Option<usize> {
        if let Self::Index(index) = self { Some(*index) } else { None }
    }
}

/// Who chose a name makes no difference to the place.
impl PartialEq for Segment {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key() && self.index() == other.index()
    }
}

impl Hash for Segment {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
        self.index().hash(state);
    }
}

impl Path {
    /// Whether this is the whole value.
    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    /// The JSON Pointer (RFC 6901): `/items/1/price`.
    pub fn pointer(&self) -> String {
        let step = |segment: &Segment| match segment {
            Segment::Field(name) | Segment::Key(name) => format!("/{}", name.replace('~', "~0").replace('/', "~1")),
            Segment::Index(index) => format!("/{index}"),
        };
        self.0.iter().map(step).collect()
    }

    /// The path without what the model chose: `items[].price`, `scores.*`.
    pub(crate) fn pattern(&self) -> String {
        let step = |segment: &Segment| match segment {
            Segment::Field(name) => format!(".{name}"),
            Segment::Key(_) => ".*".into(),
            Segment::Index(_) => "[]".into(),
        };
        let pattern: String = self.0.iter().map(step).collect();
        pattern.strip_prefix('.').unwrap_or(&pattern).to_owned()
    }

    /// Whether the type declares every step, so that the path is its own pattern.
    pub(crate) fn is_declared(&self) -> bool {
        self.0.iter().all(|segment| matches!(segment, Segment::Field(_)))
    }

    /// The path with `*` for each key that the model chose.
    pub(crate) fn masked(&self) -> Self {
        let mask =
            |segment: &Segment| if let Segment::Key(_) = segment { Segment::Key("*".into()) } else { segment.clone() };
        Self(self.0.iter().map(mask).collect())
    }

    /// Ends the path before the first key that the model chose.
    pub(crate) fn cut_at_key(&mut self) {
        let declared = self.0.iter().take_while(|segment| !matches!(segment, Segment::Key(_))).count();
        self.0.truncate(declared);
    }

    /// The path from the root, of one that starts at `holder`.
    pub(crate) fn under(&self, holder: &Self) -> Self {
        Self([holder.0.as_slice(), &self.0].concat())
    }

    pub(crate) fn starts_with(&self, other: &Self) -> bool {
        self.0.starts_with(&other.0)
    }

    /// For a path into a list, the index of the item.
    pub(crate) fn item(&self) -> Option<usize> {
        self.0.first()?.index()
    }

    /// `price` for `[2].price`.
    pub(crate) fn within_item(&self) -> Self {
        Self(self.0.iter().skip(1).cloned().collect())
    }

    pub(crate) fn parent(&self) -> Self {
        Self(self.0[..self.0.len().saturating_sub(1)].to_vec())
    }

    pub(crate) fn join(&self, segment: Segment) -> Self {
        Self(self.0.iter().cloned().chain([segment]).collect())
    }

    pub(crate) fn prefix(&mut self, segment: &Segment) {
        self.0.insert(0, segment.clone());
    }
}

/// Reads the displayed form, `items[1].price`.
impl From<&str> for Path {
    fn from(text: &str) -> Self {
        let steps = text.split(['.', '[']).filter(|step| !step.is_empty());
        let segment = |step: &str| match step.strip_suffix(']').and_then(|index| index.parse().ok()) {
            Some(index) => Segment::Index(index),
            None => Segment::Field(step.to_owned()),
        };
        Self(steps.map(segment).collect())
    }
}

impl From<String> for Path {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_plain = |name: &str| {
            (1..=100).contains(&name.len()) && !name.contains(|c: char| c.is_control() || c.is_whitespace() && c != ' ')
        };
        let mut text = String::new();
        for segment in &self.0 {
            match segment {
                Segment::Index(index) => write!(text, "[{index}]")?,
                Segment::Field(name) | Segment::Key(name) if !is_plain(name) => write!(text, "[{}]", quote(name))?,
                Segment::Field(name) | Segment::Key(name) if text.is_empty() => text.push_str(name),
                Segment::Field(name) | Segment::Key(name) => write!(text, ".{name}")?,
            }
        }
        f.pad(&text)
    }
}

impl fmt::Debug for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.to_string(), f)
    }
}

impl serde::Serialize for Path {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> serde::Deserialize<'de> for Path {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        let path = Self::from(text.as_str());
        // With a bracket in a key, the steps cannot be told apart again, and the text stands as one.
        Ok(if path.to_string() == text { path } else { Self(vec![Segment::Field(text)]) })
    }
}

/// A map from paths that keeps the order of insertion.
#[derive(Clone, Default)]
pub(crate) struct PathMap<V> {
    entries: Vec<(Path, V)>,
    places: HashMap<Path, usize>,
}

impl<V: Default> PathMap<V> {
    pub(crate) fn entry(&mut self, path: &Path) -> &mut V {
        let place = self.places.get(path).copied().unwrap_or_else(|| {
            self.places.insert(path.clone(), self.entries.len());
            self.entries.push((path.clone(), V::default()));
            self.entries.len() - 1
        });
        &mut self.entries[place].1
    }

    pub(crate) fn get(&self, path: &Path) -> Option<&V> {
        Some(&self.entries[*self.places.get(path)?].1)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &(Path, V)> {
        self.entries.iter()
    }
}
