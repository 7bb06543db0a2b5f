//! Simulated traffic whose quality drops midway: an alert fires, and a ledger and a report page show why.
//!
//!     cargo run --example monitor -- OUT_DIR

use std::path::PathBuf;
use std::time::Duration;

use repair_core::client::{Usage, from_fn};
use repair_core::observe::{Alert, Ledger, Summary, report_page};
use repair_core::{Extractor, Repairable, Reply, Request};
use repair_examples::{Outcome, exit};
use serde::Deserialize;
use serde_json::json;

const EXTRACTIONS: u64 = 400;

#[derive(Deserialize, Repairable)]
#[cross(total == items.iter().map(|item| item.price).sum::<f64>())]
struct Invoice {
    #[pattern("^INV-[0-9]+$")]
    number: String,
    items: Vec<Item>,
    total: f64,
    #[repair(confidence)]
    confidence: f64,
}

#[derive(Deserialize, Repairable)]
struct Item {
    #[range(min = 0)]
    price: f64,
}

fn simulate(request: &Request) -> Reply {
    let number: u64 = request.id().parse().unwrap_or_default();
    let mut rng = fastrand::Rng::with_seed(number * 10 + u64::from(request.attempt()));
    let fault_rate = if number < EXTRACTIONS / 2 { 0.05 } else { 0.45 };
    let confidence = 1.0 - rng.f64() * (0.2 + fault_rate);
    let mut invoice =
        json!({"number": format!("INV-{number}"), "items": [{"price": 12.5}], "total": 12.5, "confidence": confidence});
    match (rng.f64() < fault_rate).then(|| rng.u8(..7)) {
        None => {}
        Some(0..4) => invoice["items"][0]["price"] = format!("about {}", rng.u8(10..15)).into(),
        Some(4 | 5) => invoice["number"] = format!("<b>{number}</b>").into(),
        Some(_) => invoice["total"] = rng.u8(13..20).into(),
    }
    Reply::text(invoice.to_string()).with_usage(Usage::new(120 + 60 * u64::from(request.attempt()), 40))
}

async fn run() -> Outcome {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("usage: monitor OUT_DIR")?);
    let (ledger, page) = (folder.join("ledger.jsonl"), folder.join("report.html"));
    std::fs::create_dir_all(&folder)?;
    std::fs::File::create(&ledger)?;
    println!("This traffic is simulated: no model is called, and the replies get worse halfway.");

    let client = from_fn(|request| async move {
        tokio::time::sleep(Duration::from_millis(5)).await;
        Ok(simulate(&request))
    });
    let alert =
        Alert::new(50, 0.25, |rate| println!("ALERT: {:.0}% of the last 50 extractions needed repair", rate * 100.0));
    let extractor = Extractor::new(client.with_model("simulated"))
        .observer(Ledger::open(&ledger)?.keep_failed_cases())
        .observer(alert);
    for number in 0..EXTRACTIONS {
        let label = if number < EXTRACTIONS / 2 { "prompt-1" } else { "prompt-2" };
        let call = extractor.extract::<Invoice>(format!("Invoice INV-{number}: one lamp, 12.50."));
        // A failure is in the ledger.
        let _ = call.id(number.to_string()).label(label).await;
    }

    let records = Ledger::read(&ledger)?.collect::<Result<Vec<_>, _>>()?;
    println!("\n{}\n", records.iter().cloned().collect::<Summary>());
    std::fs::write(&page, report_page(records))?;
    println!("wrote {} and {}", ledger.display(), page.display());
    Ok(())
}

#[tokio::main]
async fn main() -> std::process::ExitCode {
    exit(run().await)
}
