use std::fmt::{self, Write};
use std::hash::{Hash, Hasher};

use super::quote;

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
    pub(crate) fn name(&self) -> Result<&str, usize> {
        match self {
            Self::Field(name) | Self::Key(name) => Ok(name),
            Self::Index(index) => Err(*index),
        }
    }
}

impl PartialEq for Segment {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl Hash for Segment {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name().hash(state);
    }
}

impl Path {
    /// Whether this is the whole value.
    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    /// The JSON Pointer (RFC 6901): `/items/1/price`.
    pub fn pointer(&self) -> String {
        let step = |segment: &Segment| match segment.name() {
            Ok(name) => format!("/{}", name.replace('~', "~0").replace('/', "~1")),
            Err(index) => format!("/{index}"),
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

    /// The path with `*` for each key that the model chose.
    pub(crate) fn masked(&self) -> Self {
        let mask =
            |segment: &Segment| if let Segment::Key(_) = segment { Segment::Key("*".into()) } else { segment.clone() };
        Self(self.0.iter().map(mask).collect())
    }

    pub(crate) fn starts_with(&self, other: &Self) -> bool {
        self.0.starts_with(&other.0)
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
            match segment.name() {
                Ok(name) if !is_plain(name) => write!(text, "[{}]", quote(name))?,
                Ok(name) if text.is_empty() => text.push_str(name),
                Ok(name) => write!(text, ".{name}")?,
                Err(index) => write!(text, "[{index}]")?,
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
