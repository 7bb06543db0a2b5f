//! A cheap model first, then a strong one, then a fallback and a queue for a person. The clients are scripted.

use std::sync::mpsc;

use repair_core::testing::Scripted;
use repair_core::{Extractor, Repairable};
use repair_examples::Outcome;

#[derive(Debug, serde::Deserialize, Repairable)]
#[serde(rename_all = "snake_case")]
enum Team {
    Billing,
    Shipping,
    Triage,
}

#[tokio::main]
async fn main() -> Outcome {
    let cheap = Scripted::new(["billing", "parcels", "legal"]);
    let strong = Scripted::new(["shipping", "lawyers"]);
    let (queue, reviews) = mpsc::channel();
    let extractor = Extractor::new(cheap).escalate_to(strong).max_attempts(1).on_failure(move |seen| {
        // The queue outlives the extractor.
        let _ = queue.send((seen.record().id.clone(), seen.case()));
    });

    for (id, ticket) in [("T-1", "I was charged twice."), ("T-2", "Where is my box?"), ("T-3", "I will sue.")] {
        let done = extractor.extract(ticket).id(id).fallback(Team::Triage).with_report().await?;
        let (calls, is_fallback) = (done.report.attempts().len(), done.report.is_fallback());
        println!("{id}: {:?} (calls: {calls}, fallback: {is_fallback})", done.value);
    }
    for (id, case) in reviews.try_iter() {
        println!("to review, {id}: {:?}\n  {}", case.input().text(), case.error.unwrap_or_default());
    }
    Ok(())
}
