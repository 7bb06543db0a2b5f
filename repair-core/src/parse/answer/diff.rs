//! What changed from one attempt to the next.

use std::fmt;

use crate::model::json::Json;
use crate::model::path::{Path, Segment};
use crate::model::schema::{Shape, Spot};
use crate::util::text::cap;

const SHOWN_CHARS: usize = 200;

/// A value that the model changed when it was told of an issue. It passes the rules now, but may be made up.
///
/// It displays as `age: 150 -> 120`; its `Debug` shows only the path, without a map's keys.
#[derive(Clone, PartialEq, Eq)]
pub struct Change {
    path: Path,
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

    /// The change of a list's item, as one of the list.
    pub(crate) fn in_item(mut self, index: usize) -> Self {
        self.path.prefix(&Segment::Index(index));
        self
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
        f.debug_struct("Change").field("path", &self.path.masked()).finish_non_exhaustive()
    }
}

pub(crate) fn changes(before: &Json, after: &Json, shape: &Shape) -> Vec<Change> {
    let mut changes = Vec::new();
    compare([Some(before), Some(after)], &shape.root_spot(), &mut Path::default(), &mut changes);
    changes
}

/// A key that is left out means the same as `null`. A sensitive field changes as a whole.
fn compare(pair: [Option<&Json>; 2], spot: &Spot<'_>, path: &mut Path, changes: &mut Vec<Change>) {
    let [before, after] = pair.map(|json| json.unwrap_or(&Json::Null));
    if before == after {
        return;
    }
    if !spot.is_sensitive()
        && let Some(children) = Json::zip_children(&[before, after])
    {
        for (segment, column) in children {
            let inner = spot.step(before, &segment).or(spot.step(after, &segment));
            path.0.push(spot.named(segment));
            compare([column[0], column[1]], &inner, path, changes);
            path.0.pop();
        }
    } else if before.canonical() != after.canonical() {
        let shown = if spot.may_hold_secret() { [None, None] } else { pair };
        let [before, after] = shown.map(|json| Some(cap(&json?.to_string(), SHOWN_CHARS).into_owned()));
        changes.push(Change { path: path.clone(), before, after });
    }
}
