//! Equal files, which are paid for once.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use repair_core::Digest;

use crate::input::{Found, Survey};
use crate::row::Row;

/// Files with the same content and the same ending, which says how that content is read.
struct Group {
    /// The key and the id of each.
    files: Vec<(Digest, String)>,
    /// The row that one of them has already.
    known: Option<Row>,
}

#[derive(Default)]
pub(crate) struct Copies {
    groups: Vec<Group>,
    group_of: HashMap<Digest, usize>,
    /// By the id of a file that will be extracted, the ids of the files that wait for its row.
    waiting: HashMap<String, Vec<String>>,
}

impl Copies {
    pub(crate) fn new(inputs: &Found, survey: &Survey) -> Self {
        let mut copies = Self::default();
        let mut by_content = HashMap::new();
        for (key, id) in inputs.single_files() {
            let Some(Some(digest)) = survey.get(&key) else { continue };
            let ending = Path::new(id).extension().map(|ending| ending.to_ascii_lowercase());
            let index = *by_content.entry((*digest, ending)).or_insert(copies.groups.len());
            if index == copies.groups.len() {
                copies.groups.push(Group { files: Vec::new(), known: None });
            }
            copies.groups[index].files.push((key, id.to_owned()));
            copies.group_of.insert(key, index);
        }
        copies
    }

    pub(crate) fn note(&mut self, key: Digest, row: &Row) {
        let group = self.group_of.get(&key).map(|index| &mut self.groups[*index]);
        if let Some(group) = group.filter(|group| group.files.len() > 1) {
            group.known.get_or_insert_with(|| row.clone());
        }
    }

    /// Takes the copies out of `wanted`, and gives the rows of those whose result is known.
    pub(crate) fn take_from(&mut self, wanted: &mut HashSet<Digest>) -> Vec<Row> {
        let mut rows = Vec::new();
        for Group { mut files, known } in std::mem::take(&mut self.groups) {
            files.retain(|(key, _)| wanted.contains(key));
            let first = if known.is_none() && !files.is_empty() { Some(files.remove(0).1) } else { None };
            for (key, id) in files {
                wanted.remove(&key);
                match (&known, &first) {
                    (Some(row), _) => rows.push(row.copy_as(id)),
                    (None, first) => self.waiting.entry(first.clone().unwrap_or_default()).or_default().push(id),
                }
            }
        }
        rows
    }

    /// The rows of the files that have waited for this one.
    pub(crate) fn of(&mut self, row: &Row) -> Vec<Row> {
        self.waiting.remove(&row.id).into_iter().flatten().map(|id| row.copy_as(id)).collect()
    }
}
