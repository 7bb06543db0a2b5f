//! A value with what is known of each place in it, and the functions over such values.

mod diff;
mod matching;
mod patch;
mod vote;

use std::ops::Range;

pub use self::diff::Change;
pub(crate) use self::diff::changes;
pub(crate) use self::patch::Patch;
pub(crate) use self::vote::Tally;
use crate::json::Json;
use crate::path::{Path, PathMap, Segment};

#[derive(Clone)]
pub(crate) struct Document {
    /// After fixes. Values with issues stand as they were written.
    pub(crate) json: Json,
    pub(crate) facts: PathMap<Facts>,
    /// The lowest of the value's confidence fields.
    pub(crate) stated_confidence: Option<f64>,
    /// The texts of its sensitive fields, to be kept out of messages.
    pub(crate) secrets: Vec<String>,
    /// It was read by dropping keys or mending quotes, so a part without an issue may yet be misread.
    pub(crate) is_doubtful: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Facts {
    /// Where a `grounded` value stands in the input. The items of a set share one path.
    pub(crate) sources: Vec<Range<usize>>,
    /// The share of the votes that gave this value.
    pub(crate) agreement: Option<f64>,
}

impl Document {
    pub(crate) fn new(json: Json) -> Self {
        Self { json, facts: PathMap::default(), stated_confidence: None, secrets: Vec::new(), is_doubtful: false }
    }

    /// Adds an item to a list. One that was lost stands as `null`, so that the others keep their indexes.
    pub(crate) fn push_item(&mut self, item: Option<&Self>) {
        let Json::List(items) = &mut self.json else { return };
        let index = Segment::Index(items.len());
        let Some(item) = item else { return items.push(Json::Null) };
        items.push(item.json.clone());
        for (path, facts) in item.facts.iter() {
            let mut path = path.clone();
            path.prefix(&index);
            *self.facts.entry(&path) = facts.clone();
        }
    }

    pub(crate) fn sources(&self) -> Vec<(Path, Range<usize>)> {
        let mut sources = Vec::new();
        for (path, facts) in self.facts.iter() {
            sources.extend(facts.sources.iter().map(|source| (path.clone(), source.clone())));
        }
        sources
    }
}
