//! Scores the evidence: which wrong fields it shows to a reviewer, and which right ones.

use std::collections::BTreeMap;
use std::path::Path;

use repair_core::{Doubt, Report};
use serde::{Deserialize, Serialize};

use crate::Failure;
use crate::score::{Outcome, is_same, wilson};
use crate::tasks::{self, NAMES};

/// The evidence for one labelled field. A list is one field: it has its items' doubts and their lowest confidence.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Evidence {
    doubts: Vec<Doubt>,
    confidence: Option<f64>,
}

pub(crate) fn evidence(report: &Report) -> BTreeMap<String, Evidence> {
    let mut by_name = BTreeMap::<String, Evidence>::new();
    for field in report.fields() {
        let path = field.path().to_string();
        let evidence = by_name.entry(path.split('[').next().unwrap_or_default().to_owned()).or_default();
        evidence.doubts.extend(field.doubts());
        evidence.confidence = evidence.confidence.into_iter().chain(field.confidence()).reduce(f64::min);
    }
    by_name
}

#[derive(Default)]
struct Fields<'a> {
    right: Vec<&'a Evidence>,
    wrong: Vec<&'a Evidence>,
}

pub(crate) fn table(folder: &Path, outcomes: &[Outcome]) -> Result<String, Failure> {
    let mut table = String::from(
        "| task | wrong fields | caught | right fields | flagged | AUROC | caught and flagged without probabilities |\n",
    );
    table += &format!("|{}", " --- |".repeat(7));
    let mut all = Fields::default();
    for name in NAMES {
        let mut fields = Fields::default();
        for row in tasks::rows(folder, name)? {
            let Some(outcome) = outcomes.iter().find(|it| it.task == name && it.id == row.id) else { continue };
            let Some(value) = &outcome.value else { continue };
            for (key, gold) in &row.gold {
                let side = if is_same(&value[key], gold) { &mut fields.right } else { &mut fields.wrong };
                side.push(outcome.evidence.get(key).ok_or_else(|| format!("{} has no evidence for {key}", row.id))?);
            }
        }
        table += &line(name, &fields);
        all.right.extend(fields.right);
        all.wrong.extend(fields.wrong);
    }
    Ok(table + &line("all", &all))
}

fn line(name: &str, Fields { right, wrong }: &Fields<'_>) -> String {
    let with_interval = |fields: &[&Evidence]| {
        let hits = fields.iter().filter(|field| !field.doubts.is_empty()).count();
        let (low, high) = wilson(hits as u64, fields.len() as u64);
        format!("{:.0}% ({low:.0}–{high:.0})", percent(hits, fields.len()))
    };
    let without_probabilities = |fields: &[&Evidence]| {
        let hits = fields.iter().filter(|field| field.doubts.iter().any(|doubt| *doubt != Doubt::Unlikely));
        percent(hits.count(), fields.len())
    };
    let confidences = |fields: &[&Evidence]| fields.iter().filter_map(|field| field.confidence).collect::<Vec<_>>();
    format!(
        "\n| {name} | {} | {} | {} | {} | {:.2} | {:.0}%, {:.0}% |",
        wrong.len(),
        with_interval(wrong),
        right.len(),
        with_interval(right),
        auroc(&confidences(right), &confidences(wrong)),
        without_probabilities(wrong),
        without_probabilities(right),
    )
}

fn percent(part: usize, whole: usize) -> f64 {
    100.0 * part as f64 / whole as f64
}

/// The chance that a right field has a higher confidence than a wrong one. A tie counts half.
fn auroc(right: &[f64], wrong: &[f64]) -> f64 {
    let wins = |right: &f64| {
        let below = wrong.iter().filter(|wrong| *wrong < right).count();
        let equal = wrong.iter().filter(|wrong| *wrong == right).count();
        below as f64 + equal as f64 / 2.0
    };
    right.iter().map(wins).sum::<f64>() / (right.len() * wrong.len()) as f64
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_auroc_counts_pairs_and_halves_ties() {
        assert_eq!(super::auroc(&[0.9, 0.5], &[0.5, 0.7]), 2.5 / 4.0);
    }
}
