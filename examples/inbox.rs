//! The whole job for a derived type: a folder in, and out come rows that a second run goes on with, and a review page.
//!
//!     cargo run --example inbox -- sample/invoices

use repair_core::Repairable;
use repair_examples::{Outcome, exit, extractor};
use repair_job::Job;
use serde::{Deserialize, Serialize};

/// An invoice.
#[derive(Serialize, Deserialize, Repairable)]
#[repair(warn(cross(total == net + tax)))]
struct Invoice {
    /// The company that sends the invoice.
    supplier: String,
    /// The invoice's own number.
    number: String,
    #[range(min = 0)]
    net: f64,
    #[range(min = 0)]
    tax: f64,
    total: f64,
}

async fn run() -> Outcome {
    let folder = std::env::args().nth(1).ok_or("name a folder of invoices")?;
    let plan = extractor().await?.plan::<Invoice>().log_probabilities();
    let summary = Job::new([folder]).out("invoices.csv").review("review.html").run(&plan).await?;
    println!("{summary}");
    Ok(())
}

#[tokio::main]
async fn main() -> std::process::ExitCode {
    exit(run().await)
}
