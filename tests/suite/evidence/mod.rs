//! Evidence for every field, and what real documents need beside it.

mod both_ways;
mod choices;
mod doubts;
mod normalizers;
mod places;
mod probabilities;
mod warnings;

use repair_core::{Extracted, Repairable, Report};

use crate::support::scripted;

async fn extracted<T: Repairable + Send>(input: &str, reply: &str) -> Extracted<T> {
    scripted([reply]).0.extract::<T>(input).with_report().await.unwrap()
}

/// Each field that needs review, as `path: doubt doubt`.
fn doubts(report: &Report) -> Vec<String> {
    let line = |field: &repair_core::Field| {
        let doubts: Vec<_> = field.doubts().iter().map(ToString::to_string).collect();
        format!("{}: {}", field.path(), doubts.join(" "))
    };
    report.fields().iter().filter(|field| field.needs_review()).map(line).collect()
}
