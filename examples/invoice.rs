//! Reads invoices of any kind of file, and prints each with the fields that a person should look at, and their pages.
//!
//!     cargo run --release -p repair-examples --features local --example invoice -- sample/invoices/*

use chrono::NaiveDate;
use repair_core::{Document, Repairable};
use repair_examples::{Outcome, exit, extractor};
use serde::Deserialize;

/// An invoice.
#[derive(Debug, Deserialize, Repairable)]
#[repair(warn(cross(total == net + tax)))]
struct Invoice {
    /// The company that sends the invoice.
    supplier: String,
    #[range("2000-01-01", "2099-12-31")]
    date: NaiveDate,
    #[range(min = 0)]
    net: f64,
    #[cross(tax <= net)]
    tax: f64,
    total: f64,
}

async fn run() -> Outcome {
    let plan = extractor().await?.plan::<Invoice>().log_probabilities();
    for path in std::env::args().skip(1) {
        let done = plan.extract(Document::open(&path)?).with_report().await?;
        let Invoice { supplier, date, net, tax, total } = done.value;
        println!("{path}: {supplier}, {date}, {net:.2} + {tax:.2} tax, total {total:.2}");
        for warning in done.report.warnings() {
            println!("  warning: {warning}");
        }
        for field in done.report.fields().iter().filter(|field| field.needs_review()) {
            let quote = field.quote().map(|quote| format!(" {quote:?}")).unwrap_or_default();
            let page = field.place().map(|place| format!(" on page {}", place.page())).unwrap_or_default();
            let reasons: Vec<_> = field.doubts().iter().map(|doubt| doubt.reason()).collect();
            println!("  check {}{quote}{page}: {}", field.path(), reasons.join(" "));
        }
    }
    Ok(())
}

#[tokio::main]
async fn main() -> std::process::ExitCode {
    exit(run().await)
}
