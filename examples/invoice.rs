//! Reads an invoice that does not add up, and prints the fields that a person should look at. It uses a real model.

use repair_core::Repairable;
use repair_examples::{Outcome, exit, extractor};
use serde::Deserialize;

/// A seller's invoice.
#[derive(Debug, Deserialize, Repairable)]
#[repair(warn(cross(total == net + tax, tolerance = 0.005)))]
struct Invoice {
    #[repair(trim, length(min = 1))]
    seller: String,
    #[repair(trim, uppercase, length(min = 1))]
    invoice_number: String,
    net: f64,
    tax: f64,
    total: f64,
}

const TEXT: &str = "Seller: Hill Dairy\nInvoice number: HD-2291\nNet: 120.00\nTax: 24.00\nTotal: 154.00";

async fn run() -> Outcome {
    let text = std::env::args().nth(1).map_or(Ok(TEXT.into()), std::fs::read_to_string)?;
    let draft = extractor().await?.extract::<Invoice>(&text).log_probabilities().best_effort().await?;
    println!("{:?}", draft.value);
    for issue in draft.issues.iter().chain(draft.report.warnings()) {
        println!("{issue}");
    }
    for field in draft.report.fields().iter().filter(|field| field.needs_review()) {
        print!("review {} {:?}: ", field.path(), field.doubts());
        match field.span() {
            Some(span) => println!("{:?} on line {}", &text[span.clone()], text[..span.end].lines().count()),
            None => println!("no place in the text"),
        }
    }
    Ok(())
}

#[tokio::main]
async fn main() -> std::process::ExitCode {
    exit(run().await)
}
