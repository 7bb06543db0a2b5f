//! Copies and near copies among the labelled rows. They go wrong together, so they count once.

use std::collections::{BTreeSet, HashMap};

use crate::eval::labelled::LabelledRow;
use crate::util::hash::stable;

/// Two rows with the same label are near copies if at least this share of their words is common to both.
const ALIKE: f64 = 0.5;
const MOST_COMPARED: usize = 200;

/// One row for each group of copies, in an order that owes nothing to the file's. A checked row goes before its copies.
pub(super) fn distinct(rows: &[LabelledRow]) -> Vec<&LabelledRow> {
    let mut order: Vec<_> = rows.iter().collect();
    order.sort_by_cached_key(|row| (!row.is_checked(), fastrand::Rng::with_seed(stable(row.text())).u64(..)));
    let mut texts = BTreeSet::new();
    let mut by_label = HashMap::<String, Vec<BTreeSet<String>>>::new();
    order.retain(|row| {
        let text = row.text().to_lowercase();
        let words: Vec<_> = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let is_copy = !words.is_empty() && !texts.insert(stable(words.join(" ")));
        let words: BTreeSet<_> = words.into_iter().map(str::to_owned).collect();
        let is_alike = |other: &BTreeSet<String>| {
            other.intersection(&words).count() as f64 > ALIKE * other.union(&words).count() as f64
        };
        let others = by_label.entry(row.gold.canonical()).or_default();
        let is_new = !is_copy && !others.iter().rev().take(MOST_COMPARED).any(is_alike);
        others.extend(is_new.then_some(words));
        is_new
    });
    order
}
