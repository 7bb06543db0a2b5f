//! What an earlier reply held, and the final answer lacks.

use std::collections::HashSet;

use crate::model::json::Json;
use crate::model::path::{Path, Segment};

/// The lists that have fewer items now, and the places that are empty now while a value of the earlier reply is gone.
pub(super) fn losses(earlier: &Json, now: &Json) -> Vec<Path> {
    let mut scalars = Vec::new();
    now.gather_scalars(&mut scalars);
    let mut walk = Walk { kept: scalars.into_iter().collect(), path: Path::default(), losses: Vec::new() };
    walk.compare(earlier, now);
    walk.losses
}

struct Walk {
    kept: HashSet<String>,
    path: Path,
    losses: Vec<Path>,
}

impl Walk {
    fn compare(&mut self, earlier: &Json, now: &Json) {
        match (earlier, now) {
            (Json::List(before), Json::List(after)) if after.len() < before.len() => {
                self.losses.push(self.path.clone())
            }
            (_, Json::Null) if self.is_gone(earlier) => self.losses.push(self.path.clone()),
            _ => self.compare_children(earlier, now),
        }
    }

    fn compare_children(&mut self, earlier: &Json, now: &Json) {
        let children = Json::zip_children(&[earlier, now]).unwrap_or_default();
        // A value under a key that is no longer there may have been meant for any place that is empty now.
        let has_stray =
            children.iter().any(|(_, pair)| pair[1].is_none() && pair[0].is_some_and(|it| self.is_gone(it)));
        for (segment, pair) in children {
            let is_key = matches!(segment, Segment::Key(_));
            self.path.0.push(segment);
            match (pair[0], pair[1]) {
                (Some(before), Some(after)) if !before.is_blank() => self.compare(before, after),
                (_, Some(after)) if is_key && has_stray && after.is_blank() => self.losses.push(self.path.clone()),
                (Some(before), None) if self.is_gone(before) && now.is_blank() => self.losses.push(self.path.parent()),
                _ => {}
            }
            self.path.0.pop();
        }
    }

    fn is_gone(&self, earlier: &Json) -> bool {
        let mut scalars = Vec::new();
        earlier.gather_scalars(&mut scalars);
        scalars.iter().any(|scalar| !scalar.is_empty() && !self.kept.contains(scalar))
    }
}
