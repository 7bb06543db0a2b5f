//! Asks for the failing parts of a value alone, and merges the answer in.

use std::collections::HashSet;

use crate::model::issue::{Code, Issue, Issues};
use crate::model::json::Json;
use crate::model::path::{Path, Segment};
use crate::model::schema::{Field, Id, Name, Shape};

const MOST_TARGETS: usize = 20;
/// Below this size a whole reply costs little.
const LEAST_BYTES: usize = 1000;

#[derive(Clone)]
pub(crate) struct Patch {
    /// None lies inside another.
    targets: Vec<(Path, Id)>,
}

impl Patch {
    /// `None` if some fault belongs to the whole.
    pub(crate) fn for_issues(issues: &Issues, base: &Json, shape: &Shape) -> Option<Self> {
        if issues.omitted() > 0 || issues.len() > MOST_TARGETS {
            return None;
        }
        let mut patch = Self { targets: Vec::new() };
        for path in issues.iter().flat_map(places_to_mend) {
            let (path, id) = shape.locate(base, &path);
            if path.is_root() {
                return None;
            }
            if !patch.covers(&path) {
                patch.add(path, id);
            }
        }
        patch.has_distinct_keys().then_some(patch)
    }

    /// A patch for those places of the issues that `may_ask` allows. `None` if there are none.
    pub(crate) fn for_some(
        issues: &Issues,
        base: &Json,
        shape: &Shape,
        mut may_ask: impl FnMut(&Path) -> bool,
    ) -> Option<Self> {
        let mut patch = Self { targets: Vec::new() };
        for path in issues.iter().take(MOST_TARGETS).flat_map(places_to_mend) {
            let (path, id) = shape.locate(base, &path);
            if !path.is_root() && !patch.covers(&path) && may_ask(&path) {
                patch.add(path, id);
            }
        }
        (!patch.targets.is_empty() && patch.has_distinct_keys()).then_some(patch)
    }

    /// A patch for these fields of the root.
    pub(crate) fn for_fields(fields: &[&Field]) -> Self {
        let target = |field: &&Field| (Path(vec![Segment::Field(field.name.text.clone())]), field.shape);
        Self { targets: fields.iter().map(target).collect() }
    }

    fn add(&mut self, path: Path, id: Id) {
        self.targets.retain(|(known, _)| !known.starts_with(&path));
        self.targets.push((path, id));
    }

    fn has_distinct_keys(&self) -> bool {
        self.paths().map(Path::to_string).collect::<HashSet<_>>().len() == self.targets.len()
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &Path> {
        self.targets.iter().map(|(path, _)| path)
    }

    pub(crate) fn saves_much(&self, base: &Json) -> bool {
        let size = |json: &Json| json.to_string().len();
        let asked: usize = self.paths().map(|path| path.to_string().len() + base.at(path).map_or(0, size)).sum();
        size(base) >= LEAST_BYTES.max(4 * asked)
    }

    /// An object with a key for each path.
    pub(crate) fn shape(&self, whole: &Shape) -> Shape {
        let keys: Vec<_> = self.targets.iter().map(|(path, id)| (path.to_string(), *id)).collect();
        let mut shape = whole.clone();
        shape.root = shape.add_object(keys.iter().map(|(key, id)| (key.as_str(), *id)));
        shape
    }

    /// The objects around the failing values, each with only its other scalars: by them a model knows which is meant.
    pub(crate) fn surroundings(&self, base: &Json) -> Vec<(Path, Json)> {
        let mut found = Vec::<(Path, Json)>::new();
        for path in self.paths() {
            let is_item = matches!(base.at(&path.parent()), Some(Json::List(_)));
            let holder = if is_item { path.clone() } else { path.parent() };
            let Some(Json::Object(members)) = base.at(&holder) else { continue };
            if holder.is_root() || found.iter().any(|(known, _)| *known == holder) {
                continue;
            }
            let is_asked = |key: &str| self.is_asked(&holder.join(Segment::Key(key.into())));
            let others = members.iter().filter(|(key, value)| !is_asked(key) && !value.is_container());
            let others = Json::Object(others.take(MOST_TARGETS).cloned().collect());
            found.push((holder, others));
        }
        found
    }

    /// Whether the path is, or lies inside, one that is asked for.
    pub(crate) fn covers(&self, path: &Path) -> bool {
        self.paths().any(|asked| path.starts_with(asked))
    }

    /// The path in the whole value, of one in an answer of the patch's shape.
    pub(crate) fn in_whole(&self, path: &Path) -> Option<Path> {
        let (key, rest) = path.0.split_first()?;
        let asked = self.paths().find(|asked| Some(asked.to_string().as_str()) == key.key())?;
        Some(Path(rest.to_vec()).under(asked))
    }

    fn is_asked(&self, path: &Path) -> bool {
        self.paths().any(|asked| asked == path)
    }

    /// The value under each path's key in an answer of the patch's shape. `None` unless each has exactly one.
    pub(crate) fn values_by_key<'a>(&self, answer: &'a Json) -> Option<Vec<&'a Json>> {
        let Json::Object(members) = answer else { return None };
        let names: Vec<_> = self.paths().map(|path| Name::new(&path.to_string(), Vec::new())).collect();
        let mut values = vec![None; names.len()];
        for (key, value) in members {
            if let Some(index) = Name::find(names.iter(), key)
                && values[index].replace(value).is_some_and(|earlier| earlier != value)
            {
                return None;
            }
        }
        values.into_iter().collect()
    }

    /// The value at each path of an answer in the whole's form. In a list of another length, an index means nothing.
    pub(crate) fn values_by_path<'a>(&self, base: &Json, answer: &'a Json) -> Option<Vec<&'a Json>> {
        let value_at = |path: &Path| {
            let mut old = base;
            let mut new = answer;
            for segment in &path.0 {
                if let (Json::List(old), Json::List(new)) = (old, new)
                    && old.len() != new.len()
                {
                    return None;
                }
                old = old.child(segment).unwrap_or(&Json::Null);
                new = new.child(segment)?;
            }
            Some(new)
        };
        self.paths().map(value_at).collect()
    }

    /// `base` with a value put at each path.
    pub(crate) fn apply(&self, base: &Json, values: &[&Json]) -> Option<Json> {
        let mut merged = base.clone();
        for (path, value) in self.paths().zip(values) {
            *merged.slot_at(path)? = (*value).clone();
        }
        Some(merged)
    }

    /// Whether `answer` has a value wherever `base` has one, outside the paths that were asked for.
    pub(crate) fn loses_nothing(&self, base: &Json, answer: &Json) -> bool {
        self.keeps(base, Some(answer), &mut Path::default())
    }

    fn keeps(&self, old: &Json, new: Option<&Json>, path: &mut Path) -> bool {
        // An item that is taken out shortens its list, which was not asked for.
        let may_go = path.0.last().is_some_and(|last| last.key().is_some());
        if old.is_blank() || self.is_asked(path) && (may_go || new.is_some()) {
            return true;
        }
        let Some(new) = new else { return false };
        let Some(children) = Json::zip_children(&[old, new]) else { return !old.is_container() && !new.is_blank() };
        children.into_iter().all(|(segment, column)| {
            path.0.push(segment);
            let is_kept = column[0].is_none_or(|old| self.keeps(old, column[1], path));
            path.0.pop();
            is_kept
        })
    }
}

fn places_to_mend(issue: &Issue) -> Vec<Path> {
    let is_item = matches!(issue.path.0.last(), Some(Segment::Index(_)));
    match issue.code {
        Code::Cross if !issue.operands.is_empty() => issue.operands.clone(),
        // Mending these may mean taking something out.
        Code::UnknownKey | Code::UniqueItems => vec![issue.path.parent()],
        Code::Grounded if is_item => vec![issue.path.parent()],
        _ => vec![issue.path.clone()],
    }
}
