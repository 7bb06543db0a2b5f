//! Asks for the failing parts of a value alone, and merges the answer in.

use std::fmt::Write;

use crate::issue::{Code, Issues, Path, Segment, cap};
use crate::json::Json;
use crate::parser::loose_json;
use crate::schema::{Id, Shape, WRAPPER};

const MOST_PARTS: usize = 20;
/// Below this size a whole reply costs little.
const LEAST_BYTES: usize = 1000;
const SURROUNDINGS_CHARS: usize = 300;

pub(super) struct Patch {
    parts: Vec<(Path, Id)>,
}

impl Patch {
    /// `None` if some fault belongs to the whole.
    pub(super) fn for_issues(issues: &Issues, base: &Json, shape: &Shape) -> Option<Self> {
        if issues.omitted() > 0 || issues.len() > MOST_PARTS {
            return None;
        }
        let mut parts = Vec::<(Path, Id)>::new();
        for issue in issues {
            let paths = match issue.code {
                Code::Cross if !issue.operands.is_empty() => issue.operands.clone(),
                // Mending these may mean taking something out.
                Code::UnknownKey | Code::UniqueItems => vec![issue.path.parent()],
                Code::Grounded if matches!(issue.path.0.last(), Some(Segment::Index(_))) => vec![issue.path.parent()],
                _ => vec![issue.path.clone()],
            };
            for (path, id) in paths.iter().map(|path| shape.locate(base, path)) {
                if path.is_root() {
                    return None;
                }
                if !parts.iter().any(|(known, _)| path.starts_with(known)) {
                    parts.retain(|(known, _)| !known.starts_with(&path));
                    parts.push((path, id));
                }
            }
        }
        let keys: std::collections::HashSet<_> = parts.iter().map(|(path, _)| path.to_string()).collect();
        (keys.len() == parts.len()).then_some(Self { parts })
    }

    pub(super) fn saves_much(&self, base: &Json) -> bool {
        let size = |json: &Json| json.to_string().len();
        let part: usize =
            self.parts.iter().map(|(path, _)| path.to_string().len() + base.at(path).map_or(0, size)).sum();
        size(base) >= LEAST_BYTES.max(4 * part)
    }

    /// An object with a key for each path.
    pub(super) fn shape(&self, whole: &Shape) -> Shape {
        let keys: Vec<_> = self.parts.iter().map(|(path, id)| (path.to_string(), *id)).collect();
        let mut shape = whole.clone();
        shape.root = shape.add_object(keys.iter().map(|(key, id)| (key.as_str(), *id)));
        shape
    }

    /// The scalars that stand beside the failing values, by which the model knows which item is meant.
    pub(super) fn surroundings(&self, base: &Json) -> String {
        let (mut text, mut shown) = (String::new(), vec![Path::default()]);
        for (path, _) in &self.parts {
            let holder =
                if matches!(base.at(&path.parent()), Some(Json::List(_))) { path.clone() } else { path.parent() };
            let (Some(Json::Object(members)), false) = (base.at(&holder), shown.contains(&holder)) else { continue };
            let is_asked =
                |key: &str| self.parts.iter().any(|(path, _)| *path == holder.join(Segment::Key(key.into())));
            let others = members
                .iter()
                .filter(|(key, value)| !is_asked(key) && !matches!(value, Json::List(_) | Json::Object(_)));
            let others = Json::Object(others.take(MOST_PARTS).cloned().collect()).to_string();
            let _ = writeln!(text, "{holder} is the one with {}", cap(&others, SURROUNDINGS_CHARS));
            shown.push(holder);
        }
        text
    }

    /// `None` unless the answer is an object of just the keys that were asked for.
    pub(super) fn merge(&self, base: &Json, answer: &str) -> Option<Json> {
        let json = loose_json(answer)?;
        let has_the_keys = |json: &&Json| {
            let all_there = self.parts.iter().all(|(path, _)| json.get(&path.to_string()).is_some());
            all_there && matches!(json, Json::Object(members) if members.len() == self.parts.len())
        };
        let patch = json.get(WRAPPER).into_iter().chain([&json]).find(has_the_keys)?;
        let mut merged = base.clone();
        for (path, _) in &self.parts {
            *merged.slot_at(path)? = patch.get(&path.to_string())?.clone();
        }
        Some(merged)
    }

    /// Whether an answer is the whole value again: outside the parts, it has lost nothing that `base` holds.
    pub(super) fn is_whole(&self, base: &Json, answer: &Json) -> bool {
        let size = |json: Option<&Json>| match json {
            Some(Json::List(items)) => items.len(),
            Some(Json::Object(members)) => members.iter().filter(|(_, value)| *value != Json::Null).count(),
            _ => 0,
        };
        self.parts.iter().all(|(path, _)| {
            let holders = (0..path.0.len()).map(|depth| Path(path.0[..depth].to_vec()));
            holders.into_iter().all(|holder| {
                let may_go = self.parts.iter().filter(|(part, _)| {
                    part.parent() == holder && part.0.last().is_some_and(|last| last.name().is_ok())
                });
                size(answer.at(&holder)) + may_go.count() >= size(base.at(&holder))
            })
        })
    }
}
