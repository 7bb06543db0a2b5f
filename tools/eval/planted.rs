//! Presents a gold value with one planted fault as the first reply, and counts returns to the gold value.

use std::collections::BTreeMap;

use indicatif::ProgressIterator;
use repair_core::{Client, Feedback, Parser, RepairLoop, Repairable, Reply};
use serde::Serialize;
use serde_json::{Value, json};

use crate::score::{is_same, wilson};
use crate::tasks::{self, FIRST_LIMIT, INSTRUCTION, NAMES, Row, plain};
use crate::{Failure, Rows};

const FORMS: [&str; 4] = ["bare", "list", "inline", "fields"];
const FAULTS: [&str; 4] = ["out of range", "wrong type", "missing field", "cross rule"];

#[derive(Clone, Copy, Default)]
struct Count {
    cases: u64,
    valid: u64,
    gold: u64,
    tokens: u64,
}

type Counts = BTreeMap<(usize, usize), Count>;

pub(crate) async fn run(rows: &Rows) -> Result<String, Failure> {
    let ([book, place, booking], mut counts) = (NAMES, Counts::new());
    task::<plain::RateBook>(book, "rating_value", rows, &mut counts).await?;
    task::<plain::Restaurant>(place, "name", rows, &mut counts).await?;
    task::<plain::Booking>(booking, "party_size", rows, &mut counts).await?;

    let mut table =
        format!("| feedback | {} | gold in all | 95% interval | valid | tokens a call |\n|", FAULTS.join(" | "));
    table += &" --- |".repeat(9);
    for (form, name) in FORMS.into_iter().enumerate() {
        let cells: Vec<_> =
            (0..FAULTS.len()).map(|fault| counts.get(&(form, fault)).copied().unwrap_or_default()).collect();
        let sum = |of: fn(&Count) -> u64| cells.iter().map(of).sum::<u64>();
        let (cases, gold) = (sum(|count| count.cases), sum(|count| count.gold));
        let (low, high) = wilson(gold, cases);
        let by_fault: Vec<_> = cells.iter().map(|count| format!("{} of {}", count.gold, count.cases)).collect();
        let (valid, tokens) = (sum(|count| count.valid), sum(|count| count.tokens) / cases.max(1));
        table += &format!(
            "\n| {name} | {} | {gold} of {cases} | {low:.0}% to {high:.0}% | {valid} | {tokens} |",
            by_fault.join(" | ")
        );
    }
    Ok(table)
}

/// The value that the fault puts in the required field; `Null` takes the field out.
fn planted(fault: usize, row: &Row, field: &str) -> Option<Value> {
    match (fault, &row.gold[field]) {
        (0, Value::Number(number)) => Some(json!(number.as_u64()? + 40)),
        (0, _) => Some(json!("")),
        (1, Value::Number(_)) => Some(json!("several")),
        (1, _) => Some(json!(true)),
        (2, _) => Some(Value::Null),
        _ => Some(json!(row.gold.get("best_rating")?.as_u64()? + 2)),
    }
}

/// The gold value in declaration order, as a model would write it, with one field changed.
fn faulty<T: Repairable + Serialize>(row: &Row, field: &str, value: &Value) -> Result<String, Failure> {
    let in_order = serde_json::to_string(&T::deserialize(&row.gold)?)?;
    let mut members: Vec<_> = row.gold.iter().filter(|(name, _)| *name != field || !value.is_null()).collect();
    members.sort_by_key(|(name, _)| in_order.find(&format!("\"{name}\":")));
    let members =
        members.into_iter().map(|(name, gold)| format!("\"{name}\": {}", if name == field { value } else { gold }));
    Ok(format!("{{{}}}", members.collect::<Vec<_>>().join(", ")))
}

async fn task<T: Repairable + Serialize>(
    name: &str,
    field: &str,
    rows: &Rows,
    counts: &mut Counts,
) -> Result<(), Failure> {
    let (all, client) = (tasks::rows(&rows.tasks, name)?, rows.client()?);
    for row in rows.chosen(&all)?.iter().progress() {
        for (fault, value) in (0..FAULTS.len()).filter_map(|fault| Some((fault, planted(fault, row, field)?))) {
            for (form, feedback) in
                [Feedback::List, Feedback::List, Feedback::Inline, Feedback::Fields].into_iter().enumerate()
            {
                let repair = RepairLoop::new(Parser::<T>::new(), &row.text).capabilities(client.capabilities());
                let repair =
                    repair.instructions(INSTRUCTION).temperature(0.0).max_output_tokens(FIRST_LIMIT).feedback(feedback);
                let mut repair =
                    if form == 0 { repair.feedback_wording(|_| "Invalid, try again.".into()) } else { repair };
                if repair.reply(Reply::text(faulty::<T>(row, field, &value)?)).is_some() {
                    return Err(format!("the fault planted in {} breaks no rule", row.id).into());
                }
                let reply = client.complete(&repair.request()?).await?;
                let count = counts.entry((form, fault)).or_default();
                count.cases += 1;
                count.tokens += reply.usage().unwrap_or_default().total_tokens();
                if let Some(done) = repair.reply(reply) {
                    let value = serde_json::to_value(done.value)?;
                    count.valid += 1;
                    count.gold += u64::from(row.gold.iter().all(|(name, gold)| is_same(&value[name], gold)));
                }
            }
        }
    }
    Ok(())
}
