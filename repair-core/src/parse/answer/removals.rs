//! What `grounded(or_none)` took out of a value, and where that moves the rest.

use std::collections::{HashMap, HashSet};

use crate::model::path::{Path, Segment};

/// By the paths from before the removal.
#[derive(Clone, Default)]
pub(crate) struct Removals {
    nulled: HashSet<Path>,
    /// For each list, the indexes of the items that went, in order.
    items: HashMap<Path, Vec<usize>>,
}

impl Removals {
    pub(super) fn add_nulled(&mut self, path: Path) {
        self.nulled.insert(path);
    }

    pub(super) fn add_item(&mut self, path: &Path) {
        if let Some(index) = path.0.last().and_then(Segment::index) {
            let gone = self.items.entry(path.parent()).or_default();
            gone.insert(gone.partition_point(|other| *other < index), index);
        }
    }

    /// Where the place at `path` is now. `None` if it went with an item.
    pub(super) fn place(&self, path: &Path) -> Option<Path> {
        let mut moved = path.clone();
        let mut holder = Path::default();
        for (depth, segment) in path.0.iter().enumerate() {
            if let Some(index) = segment.index()
                && let Some(gone) = self.items.get(&holder)
            {
                moved.0[depth] = Segment::Index(index - gone.binary_search(&index).err()?);
            }
            holder.0.push(segment.clone());
        }
        Some(moved)
    }

    /// Where the value that was written at `path` is now. `None` if it went.
    pub(super) fn value(&self, path: &Path) -> Option<Path> {
        if self.nulled.contains(path) { None } else { self.place(path) }
    }
}
