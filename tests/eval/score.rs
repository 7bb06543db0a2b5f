//! Scores outcomes against the gold values.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Failure;
use crate::review::Evidence;
use crate::tasks::{self, NAMES, Row, is_stated};

const RESAMPLES: usize = 2000;

#[derive(Serialize, Deserialize)]
pub(crate) struct Outcome {
    pub(crate) task: String,
    pub(crate) id: String,
    pub(crate) value: Option<Value>,
    pub(crate) calls: u64,
    pub(crate) tokens: u64,
    #[serde(default)]
    pub(crate) evidence: BTreeMap<String, Evidence>,
}

/// Strings compare without case, runs of white space or a leading "the"; lists compare as sets.
pub(crate) fn is_same(got: &Value, gold: &Value) -> bool {
    let plain = |text: &str| {
        let text = text.to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ");
        text.strip_prefix("the ").unwrap_or(&text).to_owned()
    };
    let set = |items: &[Value]| items.iter().map(Value::to_string).collect::<BTreeSet<_>>();
    match (got, gold) {
        (Value::String(got), Value::String(gold)) => plain(got) == plain(gold),
        (Value::Array(got), Value::Array(gold)) => set(got) == set(gold),
        _ => got == gold,
    }
}

/// Each measure's name, and whether it is a share.
const MEASURES: [(&str, bool); 9] = [
    ("valid at once", true),
    ("valid in the end", true),
    ("fields right", true),
    ("stated", true),
    ("unstated", true),
    ("exact", true),
    ("calls per valid value", false),
    ("tokens per valid value", false),
    ("tokens per right field", false),
];

/// A row's numerator and denominator for each measure.
fn parts(outcome: &Outcome, row: &Row) -> [(u64, u64); 9] {
    let count = |stated: bool| {
        let fields = row.gold.iter().filter(|(_, gold)| is_stated(gold) == stated);
        let is_right =
            |(name, gold): (&String, _)| outcome.value.as_ref().is_some_and(|value| is_same(&value[name], gold));
        (fields.clone().filter(|field| is_right(*field)).count() as u64, fields.count() as u64)
    };
    let (stated, unstated, valid) = (count(true), count(false), u64::from(outcome.value.is_some()));
    let (right, all) = (stated.0 + unstated.0, stated.1 + unstated.1);
    let at_once = valid * u64::from(outcome.calls == 1);
    let Outcome { calls, tokens, .. } = *outcome;
    [
        (at_once, 1),
        (valid, 1),
        (right, all),
        stated,
        unstated,
        ((right == all).into(), 1),
        (calls, valid),
        (tokens, valid),
        (tokens, right),
    ]
}

pub(crate) fn ratio(parts: impl Iterator<Item = (u64, u64)>) -> f64 {
    let (above, below) = parts.fold((0, 0), |sum, part| (sum.0 + part.0, sum.1 + part.1));
    above as f64 / below as f64
}

/// The 95% Wilson interval of a share of rows, in percent.
pub(crate) fn wilson(hits: u64, rows: u64) -> (f64, f64) {
    let (share, rows, z) = (hits as f64 / rows as f64, rows as f64, 1.96_f64);
    let centre = share + z * z / (2.0 * rows);
    let spread = z * (share * (1.0 - share) / rows + z * z / (4.0 * rows * rows)).sqrt();
    let scale = 100.0 / (1.0 + z * z / rows);
    (((centre - spread) * scale).max(0.0), (centre + spread) * scale)
}

/// The 95% interval from resampling whole rows, since the fields of one row go together.
pub(crate) fn bootstrap(parts: &[(u64, u64)]) -> (f64, f64) {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut resample = || ratio((0..parts.len()).map(|_| parts[rng.usize(..parts.len())]));
    let mut ratios: Vec<_> = (0..RESAMPLES).map(|_| resample()).collect();
    ratios.sort_by(f64::total_cmp);
    (ratios[RESAMPLES / 40], ratios[RESAMPLES - 1 - RESAMPLES / 40])
}

pub(crate) fn table(folder: &Path, outcomes: &[Outcome]) -> Result<String, Failure> {
    let mut by_task = Vec::new();
    for name in NAMES {
        let rows = tasks::rows(folder, name)?;
        let scored = outcomes.iter().filter(|outcome| outcome.task == name).map(|outcome| {
            let row = rows
                .iter()
                .find(|row| row.id == outcome.id)
                .ok_or_else(|| format!("{name} has no row {}", outcome.id))?;
            Ok(parts(outcome, row))
        });
        by_task.push(scored.collect::<Result<Vec<_>, Failure>>()?);
    }
    let all = by_task.concat();
    if all.is_empty() {
        return Err("there are no outcomes to score".into());
    }
    let counts: Vec<_> = by_task.iter().map(|rows| rows.len().to_string()).collect();
    let mut table = format!("| measure | all | 95% interval | {} |\n|{}", NAMES.join(" | "), " --- |".repeat(6));
    table += &format!("\n| rows | {} | | {} |", all.len(), counts.join(" | "));
    for (index, (name, is_share)) in MEASURES.into_iter().enumerate() {
        let show = |value: f64| match value {
            _ if is_share => format!("{:.1}%", value * 100.0),
            ..10.0 => format!("{value:.2}"),
            _ => format!("{value:.1}"),
        };
        let column: Vec<_> = all.iter().map(|row| row[index]).collect();
        let (low, high) = if is_share && column.iter().all(|part| part.1 == 1) {
            let (low, high) = wilson(column.iter().map(|part| part.0).sum(), column.len() as u64);
            (low / 100.0, high / 100.0)
        } else {
            bootstrap(&column)
        };
        let tasks: Vec<_> = by_task.iter().map(|rows| show(ratio(rows.iter().map(|row| row[index])))).collect();
        table += &format!(
            "\n| {name} | {} | {} to {} | {} |",
            show(ratio(column.into_iter())),
            show(low),
            show(high),
            tasks.join(" | ")
        );
    }
    Ok(table)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_row_is_scored_by_the_stated_rules() {
        let gold = json!({"name": "The  Mill", "tags": ["a", "b"], "city": null, "extras": [], "size": 2});
        let row: Row = serde_json::from_value(json!({"id": "1", "text": "", "gold": gold})).unwrap();
        let value = Some(json!({"name": "mill", "tags": ["b", "a"], "city": "null", "extras": [], "size": 3}));
        let outcome =
            Outcome { task: String::new(), id: "1".into(), value, calls: 2, tokens: 90, evidence: BTreeMap::new() };
        assert_eq!(parts(&outcome, &row), [(0, 1), (1, 1), (3, 5), (2, 3), (1, 2), (0, 1), (2, 1), (90, 1), (90, 3)]);
        assert_eq!(parts(&Outcome { value: None, ..outcome }, &row)[2..5], [(0, 5), (0, 3), (0, 2)]);
    }

    #[test]
    fn the_wilson_interval_matches_a_known_one() {
        let (low, high) = wilson(81, 263);
        assert_eq!(format!("{low:.2} {high:.2}"), "25.53 36.62");
    }
}
