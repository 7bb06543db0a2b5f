//! Scores outcomes against the gold values.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use repair_core::client::{Finish, Usage, from_fn};
use repair_core::eval::{Evaluation, Labelled};
use repair_core::{Extractor, Parser, Repairable, Reply, Request};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Failure;
use crate::receipts::{self, Receipt};
use crate::tasks::{self, NAMES, Row, plain};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Outcome {
    pub(crate) task: String,
    pub(crate) id: String,
    pub(crate) value: Option<Value>,
    pub(crate) calls: u64,
    pub(crate) tokens: u64,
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

/// The rows for the library's evaluation, with each field compared by the tasks' rule.
pub(crate) fn labelled<T: Repairable>(rows: &[Row]) -> Result<Labelled<T>, Failure> {
    let lines = rows.iter().map(serde_json::to_string).collect::<Result<Vec<_>, _>>()?;
    let mut labelled = Labelled::from_json_lines(&lines.join("\n"), Parser::new())?;
    let is_flat = |value: &Value| !value.get(0).is_some_and(Value::is_object);
    for (field, _) in rows[0].gold.iter().filter(|(_, value)| is_flat(value)) {
        labelled = labelled.compare(field, is_same)?;
    }
    Ok(labelled)
}

/// A table for each short task, and one for all.
pub(crate) fn tables(evaluations: [Evaluation; 3]) -> String {
    let mut text: String = NAMES.iter().zip(&evaluations).map(|(name, it)| format!("## {name}\n{it}\n")).collect();
    text.extend(evaluations.into_iter().reduce(Evaluation::merged).map(|all| format!("## all\n{all}")));
    text
}

/// Scores another program's outcomes as ours are scored, by a client that plays them back.
pub(crate) async fn replay(folder: &Path, outcomes: &Path) -> Result<String, Failure> {
    let outcomes: Vec<Outcome> = tasks::read_lines(outcomes)?;
    if outcomes.iter().all(|outcome| outcome.task == receipts::TASK) {
        return Ok(replay_task::<Receipt>(folder, receipts::TASK, &outcomes).await?.to_string());
    }
    let [book, place, booking] = NAMES;
    Ok(tables([
        replay_task::<plain::RateBook>(folder, book, &outcomes).await?,
        replay_task::<plain::Restaurant>(folder, place, &outcomes).await?,
        replay_task::<plain::Booking>(folder, booking, &outcomes).await?,
    ]))
}

async fn replay_task<T: Repairable + Send>(folder: &Path, task: &str, all: &[Outcome]) -> Result<Evaluation, Failure> {
    let by_id: HashMap<_, _> = all.iter().filter(|it| it.task == task).map(|it| (it.id.clone(), it.clone())).collect();
    let mut rows = tasks::rows(folder, task)?;
    rows.retain(|row| by_id.contains_key(&row.id));
    let client = from_fn(move |request: Request| std::future::ready(Ok(by_id[request.id()].reply(request.attempt()))));
    Ok(Extractor::new(client).evaluate(&labelled::<T>(&rows)?).await)
}

impl Outcome {
    /// The calls before the last give no value, and the last has all the tokens.
    fn reply(&self, attempt: u32) -> Reply {
        if u64::from(attempt) < self.calls {
            return Reply::text(format!("attempt {attempt}"));
        }
        let reply = match &self.value {
            Some(value) => Reply::text(value.to_string()),
            None => Reply::text("no valid value").with_finish(Finish::Refused),
        };
        reply.with_usage(Usage::new(self.tokens, 0))
    }
}

/// The 95% Wilson interval of a share of rows, in percent.
pub(crate) fn wilson(hits: u64, rows: u64) -> (f64, f64) {
    let (share, rows, z) = (hits as f64 / rows as f64, rows as f64, 1.96_f64);
    let centre = share + z * z / (2.0 * rows);
    let spread = z * (share * (1.0 - share) / rows + z * z / (4.0 * rows * rows)).sqrt();
    let scale = 100.0 / (1.0 + z * z / rows);
    (((centre - spread) * scale).max(0.0), (centre + spread) * scale)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn values_compare_by_the_stated_rules() {
        assert!(is_same(&json!("mill"), &json!("The  Mill")) && is_same(&json!(["b", "a"]), &json!(["a", "b"])));
        assert!(!is_same(&json!("null"), &Value::Null) && !is_same(&json!(3), &json!(2)));
    }

    #[test]
    fn the_wilson_interval_matches_a_known_one() {
        let (low, high) = wilson(81, 263);
        assert_eq!(format!("{low:.2} {high:.2}"), "25.53 36.62");
    }
}
