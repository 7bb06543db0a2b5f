//! A nested task: receipts with their lines.

use std::path::Path;

use repair_core::{Error, ErrorKind, Extracted, Extractor, Repairable};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::score::{Outcome, bootstrap, is_same, ratio};
use crate::tasks::{self, INSTRUCTION};
use crate::{Failure, Rows};

const TASK: &str = "receipt";
const LIMIT: u32 = 400;

/// A receipt. Amounts are whole rupiah: 25.000 and 25,000 both mean 25000.
#[derive(Serialize, Deserialize, Repairable)]
struct Receipt {
    /// In the order printed.
    #[length(min = 1)]
    items: Vec<Item>,
    subtotal: Option<u32>,
    discount: Option<u32>,
    service: Option<u32>,
    /// Also printed as PB1 or Pajak.
    tax: Option<u32>,
    total: u32,
    /// Cash handed over (Tunai).
    cash: Option<u32>,
    /// Change given back (Kembali).
    change: Option<u32>,
}

#[derive(Serialize, Deserialize, Repairable)]
struct Item {
    #[length(min = 1)]
    name: String,
    #[range(1, 99)]
    quantity: Option<u8>,
    /// Only if it is printed apart from the price.
    unit_price: Option<u32>,
    /// For the whole line.
    price: u32,
}

/// Prints each row's outcome as it comes.
pub(crate) async fn run(rows: &Rows) -> Result<(), Failure> {
    let all = tasks::rows(&rows.tasks, TASK)?;
    let extractor = Extractor::new(rows.client()?).instructions(INSTRUCTION).temperature(0.0);
    let extractor = extractor.max_output_tokens(LIMIT).output_token_ceiling(LIMIT);
    for row in rows.chosen(&all)? {
        let mut call = extractor.extract::<Receipt>(&row.text);
        for example in tasks::examples(&all)? {
            call = call.example(&example.text, &Receipt::deserialize(&example.gold)?);
        }
        println!("{}", serde_json::to_string(&outcome(&row.id, call.with_report().await)?)?);
    }
    Ok(())
}

/// A failure of the server or the set-up says nothing of the extraction, and ends the run.
fn outcome(id: &str, result: Result<Extracted<Receipt>, Error>) -> Result<Outcome, Failure> {
    let (value, report) = match result {
        Ok(done) => (Some(serde_json::to_value(done.value)?), done.report),
        Err(error) if matches!(error.kind(), ErrorKind::Transport | ErrorKind::Config) => return Err(error.into()),
        Err(error) => (None, error.report().clone()),
    };
    let calls = report.attempts().len() as u64;
    Ok(Outcome { task: TASK.into(), id: id.into(), value, calls, tokens: report.usage().total_tokens() })
}

pub(crate) fn table(folder: &Path, outcomes: &[Outcome]) -> Result<String, Failure> {
    let rows = tasks::rows(folder, TASK)?;
    let mut counts = Vec::new();
    for outcome in outcomes {
        let row = rows.iter().find(|row| row.id == outcome.id).ok_or_else(|| format!("no row {}", outcome.id))?;
        counts.push(right_fields(outcome.value.as_ref(), &Value::Object(row.gold.clone())));
    }
    if counts.is_empty() {
        return Err("there are no outcomes to score".into());
    }
    let (low, high) = bootstrap(&counts);
    let right: u64 = counts.iter().map(|(right, _)| right).sum();
    Ok(format!(
        "| valid | fields right | calls | tokens a right field |\n|{}\n| {} of {} | {:.1}% ({:.1}–{:.1}) | {} | {:.1} |",
        " --- |".repeat(4),
        outcomes.iter().filter(|outcome| outcome.value.is_some()).count(),
        outcomes.len(),
        100.0 * ratio(counts.iter().copied()),
        100.0 * low,
        100.0 * high,
        outcomes.iter().map(|outcome| outcome.calls).sum::<u64>(),
        outcomes.iter().map(|outcome| outcome.tokens).sum::<u64>() as f64 / right as f64,
    ))
}

/// The right fields and all fields of the labelled value. Items are matched in order.
fn right_fields(got: Option<&Value>, gold: &Value) -> (u64, u64) {
    let counts: Vec<_> = match gold {
        Value::Array(items) => {
            items.iter().enumerate().map(|(at, it)| right_fields(got.and_then(|got| got.get(at)), it)).collect()
        }
        Value::Object(fields) => fields.iter().map(|(key, it)| right_fields(got.map(|got| &got[key]), it)).collect(),
        _ => return (got.is_some_and(|got| is_same(got, gold)).into(), 1),
    };
    counts.into_iter().fold((0, 0), |sum, count| (sum.0 + count.0, sum.1 + count.1))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn a_missing_item_has_every_field_wrong() {
        let gold = json!({"items": [{"name": "Tea", "quantity": null}, {"name": "Pie", "quantity": null}], "total": 5});
        let got = json!({"items": [{"name": "tea", "quantity": null}], "total": 6});
        assert_eq!(super::right_fields(Some(&got), &gold), (2, 5));
    }
}
