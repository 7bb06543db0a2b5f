//! Compares the values of several samples, field by field.

use std::collections::{BTreeSet, HashMap};

use crate::issue::Path;
use crate::json::Json;
use crate::rules::Rule;
use crate::schema::{Id, Kind, Shape};

pub(crate) struct Tally<'a> {
    shape: &'a Shape,
    /// Of the samples that gave one.
    values: Vec<&'a Json>,
    /// Of all samples: one that failed agrees with nothing.
    votes: usize,
}

impl<'a> Tally<'a> {
    pub(crate) fn new(shape: &'a Shape, values: &'a [Json], votes: usize) -> Self {
        Self { shape, values: values.iter().collect(), votes }
    }

    pub(crate) fn is_majority(&self, count: usize) -> bool {
        2 * count > self.votes
    }

    pub(crate) fn has_quorum(&self) -> bool {
        self.is_majority(self.values.len())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    pub(crate) fn holds(&self, value: &Json) -> bool {
        self.values.contains(&value)
    }

    /// The majority at every path, or a path that has none.
    pub(crate) fn majority(&self) -> Result<Json, Path> {
        self.merge(&self.values, Some(self.shape.root))
    }

    fn merge(&self, values: &[&Json], id: Option<Id>) -> Result<Json, Path> {
        if self.is_confidence(id) {
            let figure = |json: &Json| json.to_value().as_f64().unwrap_or_default();
            let mut values = values.to_vec();
            values.sort_by(|a, b| figure(a).total_cmp(&figure(b)));
            return Ok(values[(values.len() - 1) / 2].clone());
        }
        let mut groups = HashMap::<_, Vec<_>>::new();
        values.iter().for_each(|value| groups.entry(self.ballot(value, id)).or_default().push(*value));
        let group = groups.into_values().find(|group| self.is_majority(group.len())).ok_or_else(Path::default)?;
        let Some(children) = Json::zip_children(&group).filter(|_| !self.is_set(id)) else {
            return Ok(group[0].clone());
        };
        let mut members = Vec::new();
        for (segment, column) in children {
            let inner = id.and_then(|id| self.shape.child(id, group[0], &segment));
            let merged = self.merge(&or_null(&column), inner).map_err(|mut path| {
                path.prefix(&self.shape.named(id, &segment));
                path
            })?;
            if merged != Json::Null || column.contains(&Some(&Json::Null)) {
                members.push((segment.name().unwrap_or_default().to_owned(), merged));
            }
        }
        Ok(match group[0] {
            Json::List(_) => members.into_iter().map(|(_, item)| item).collect(),
            _ => Json::Object(members),
        })
    }

    /// For each scalar of `value`, the share of all votes that have the same.
    pub(crate) fn agreement(&self, value: &Json) -> Vec<(Path, f64)> {
        let (values, mut shares) = ([&[value], &self.values[..]].concat(), Vec::new());
        self.compare(&values, Some(self.shape.root), &mut Path::default(), &mut shares);
        shares.iter_mut().for_each(|(path, _)| *path = self.shape.public_part(value, path));
        shares
    }

    /// `values` is the chosen one, then the samples'.
    fn compare(&self, values: &[&Json], id: Option<Id>, path: &mut Path, shares: &mut Vec<(Path, f64)>) {
        if self.is_confidence(id) {
            return;
        }
        let chosen = self.ballot(values[0], id);
        let group: Vec<_> = values.iter().copied().filter(|value| self.ballot(value, id) == chosen).collect();
        let Some(children) = Json::zip_children(&group).filter(|children| !children.is_empty() && !self.is_set(id))
        else {
            return shares.push((path.clone(), (group.len() - 1) as f64 / self.votes as f64));
        };
        for (segment, column) in children {
            let inner = id.and_then(|id| self.shape.child(id, group[0], &segment));
            path.0.push(self.shape.named(id, &segment));
            self.compare(&or_null(&column), inner, path, shares);
            path.0.pop();
        }
    }

    /// The sample that agrees with `value` in the most places.
    pub(crate) fn closest_to<'s>(&'s self, value: &'s Json) -> &'s Json {
        let matches = |sample: &&Json| {
            let alone = Tally { shape: self.shape, values: vec![sample], votes: 1 };
            alone.agreement(value).iter().filter(|(_, share)| *share > 0.0).count()
        };
        self.values.iter().copied().rev().max_by_key(matches).unwrap_or(value)
    }

    /// Equal for scalars that are equal, and for containers whose contents can be compared one by one.
    fn ballot(&self, value: &Json, id: Option<Id>) -> String {
        match (value, id.map(|id| self.shape.core(id))) {
            (Json::List(items), _) if self.is_set(id) => {
                format!("{:?}", items.iter().map(Json::canonical).collect::<BTreeSet<_>>())
            }
            (Json::String(digits), Some(Kind::Decimal)) => Json::Number(digits.clone()).canonical(),
            (Json::List(items), _) => format!("[{}", items.len()),
            (Json::Object(_), Some(Kind::Tagged { tag, .. })) => format!("{{{:?}", value.get(&tag.text)),
            (Json::Object(members), Some(Kind::AnyOf(_))) => {
                let mut keys: Vec<_> =
                    members.iter().filter(|(_, value)| *value != Json::Null).map(|(key, _)| key).collect();
                keys.sort();
                format!("{{{keys:?}")
            }
            (Json::Object(_), _) => "{".into(),
            _ => value.canonical(),
        }
    }

    /// A set has no order to compare items by, so it is voted on as a whole.
    fn is_set(&self, id: Option<Id>) -> bool {
        let mut rules = id.into_iter().flat_map(|id| self.shape.layers(id)).flat_map(|node| &node.enforced);
        rules.any(|rule| matches!(rule, Rule::UniqueItems))
    }

    /// No two samples state the same figure, so it is not voted on.
    fn is_confidence(&self, id: Option<Id>) -> bool {
        id.is_some_and(|id| self.shape.layers(id).any(|node| node.confidence))
    }
}

/// A key that is left out means the same as `null`.
fn or_null<'a>(column: &[Option<&'a Json>]) -> Vec<&'a Json> {
    column.iter().map(|value| value.unwrap_or(&Json::Null)).collect()
}
