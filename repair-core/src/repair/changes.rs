//! What changed from one attempt to the next.

use std::fmt;

use crate::issue::{Path, cap};
use crate::json::Json;
use crate::schema::Shape;

const SHOWN_CHARS: usize = 200;

/// A value that the model changed when it was told of an issue. It passes the rules now, but may be made up.
///
/// It displays as `age: 150 -> 120`; its `Debug` shows the path only.
#[derive(Clone, PartialEq, Eq)]
pub struct Change {
    pub(crate) path: Path,
    before: Option<String>,
    after: Option<String>,
}

impl Change {
    /// Where.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The old value as JSON, capped at 200 characters. `None` if it was absent, or is sensitive.
    pub fn before(&self) -> Option<&str> {
        self.before.as_deref()
    }

    /// The new value, likewise.
    pub fn after(&self) -> Option<&str> {
        self.after.as_deref()
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.path.is_root() {
            write!(f, "{}: ", self.path)?;
        }
        match (self.before(), self.after()) {
            (None, None) => f.write_str("changed"),
            (before, after) => write!(f, "{} -> {}", before.unwrap_or("nothing"), after.unwrap_or("nothing")),
        }
    }
}

impl fmt::Debug for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Change").field("path", &self.path).finish_non_exhaustive()
    }
}

pub(super) fn between(before: &Json, after: &Json, shape: &Shape) -> Vec<Change> {
    let mut changes = Vec::new();
    compare(Some(before), Some(after), &mut Path::default(), &mut |path, old, new| {
        let is_secret = shape.is_sensitive(before, path) || shape.is_sensitive(after, path);
        let shown = |json: Option<&Json>| {
            json.filter(|_| !is_secret).map(|json| cap(&json.to_string(), SHOWN_CHARS).into_owned())
        };
        changes.push(Change { path: shape.public_part(after, path), before: shown(old), after: shown(new) });
    });
    changes
}

fn compare(
    before: Option<&Json>,
    after: Option<&Json>,
    path: &mut Path,
    found: &mut impl FnMut(&Path, Option<&Json>, Option<&Json>),
) {
    let sides = [before, after].map(|json| json.unwrap_or(&Json::Null));
    match Json::zip_children(&sides) {
        Some(children) => {
            for (segment, pair) in children {
                path.0.push(segment);
                compare(pair[0], pair[1], path, found);
                path.0.pop();
            }
        }
        None if sides[0] == sides[1] || sides[0].canonical() == sides[1].canonical() => {}
        None => found(path, before, after),
    }
}
