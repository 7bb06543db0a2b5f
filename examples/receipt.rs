//! A receipt with a fractional quantity and grounded fields, and a text that is no receipt at all. It uses a real model.

use repair_core::{ErrorKind, Repairable};
use repair_examples::{Outcome, exit, extractor, show};
use serde::{Deserialize, Serialize};

/// A shop's receipt.
#[derive(Debug, Serialize, Deserialize, Repairable)]
#[cross(total == lines.iter().map(|line| line.amount).sum::<f64>())]
struct Receipt {
    #[repair(grounded)]
    shop: String,
    #[repair(grounded(or_none))]
    cashier: Option<String>,
    #[length(min = 1)]
    lines: Vec<Line>,
    #[repair(grounded)]
    total: f64,
}

#[derive(Debug, Serialize, Deserialize, Repairable)]
#[cross(amount == quantity * unit_price, tolerance = 0.005)]
struct Line {
    #[repair(grounded)]
    name: String,
    #[range(gt = 0)]
    quantity: f64,
    unit_price: f64,
    #[repair(grounded)]
    amount: f64,
}

async fn run() -> Outcome {
    let line = |name: &str, quantity, unit_price, amount| Line { name: name.into(), quantity, unit_price, amount };
    let lines = vec![line("Cheese", 0.25, 18.0, 4.5), line("Eggs", 6.0, 0.3, 1.8)];
    let sample = Receipt { shop: "Hill Dairy".into(), cashier: Some("Ann".into()), lines, total: 6.3 };
    let sample_text = "Hill Dairy\nCheese 0.25 kg x 18.00 = 4.50\nEggs 6 x 0.30 = 1.80\nTotal 6.30\nServed by Ann";

    let extractor = extractor().await?.instructions("Extract the receipt.").may_decline();
    let receipt = "Corner Market\nApples 0.745 kg x 2.99 = 2.23\nBread 2 x 1.50 = 3.00\nTotal 5.23";
    for text in [receipt, "Dear Sam, the weather here is lovely. See you in May."] {
        let result = extractor.extract::<Receipt>(text).example(sample_text, &sample).with_report().await;
        show(result.as_ref().map_or_else(|error| error.report(), |done| &done.report));
        match result {
            Ok(done) => {
                println!("{:?}", done.value);
                for field in done.report.fields() {
                    println!("  {} is {:?}, at {:?}", field.path(), field.quote(), field.span());
                }
            }
            Err(error) if error.kind() == ErrorKind::Declined => {
                println!("no receipt, says the model: {}", error.reason())
            }
            Err(error) if error.kind() == ErrorKind::Transport => return Err(error.into()),
            Err(error) => println!("no receipt that passes the rules: {error}"),
        }
    }
    Ok(())
}

#[tokio::main]
async fn main() -> std::process::ExitCode {
    exit(run().await)
}
