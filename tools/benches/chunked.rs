//! `chunked` with a model that answers at once. Linear work keeps the time and the memory for each megabyte level.

use std::time::Instant;

use peak_alloc::PeakAlloc;
use repair_core::client::from_fn;
use repair_core::{Extractor, Repairable, Reply, Request};
use serde::{Deserialize, Serialize};

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

const PART_BYTES: usize = 8000;

#[derive(Serialize, Deserialize, Repairable)]
struct Payment {
    #[repair(grounded)]
    payee: String,
    amount: u32,
}

fn read(request: &Request) -> Reply {
    let payment = |sentence: &str| {
        let (payee, amount) = sentence.trim().strip_prefix("We paid ")?.split_once(" the sum of ")?;
        Some(Payment { payee: payee.into(), amount: amount.parse().ok()? })
    };
    let payments: Vec<_> = request.messages()[0].text().split('.').filter_map(payment).collect();
    Reply::text(serde_json::to_string(&payments).unwrap())
}

/// Gives the number of payments too.
fn text(bytes: usize, separator: &str) -> (String, usize) {
    let mut text = String::new();
    let mut count = 0;
    while text.len() < bytes {
        text += &format!("We paid Firm {} the sum of {}. ", count % 977, 100 + count % 7);
        text += &"Nothing else of note took place on that day. ".repeat(4);
        text += separator;
        count += 1;
    }
    (text, count)
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let extractor = Extractor::new(from_fn(|request| std::future::ready(Ok(read(&request))))).chunked(PART_BYTES);
    println!("| text | size | time | peak heap |\n| --- | --- | --- | --- |");
    for (name, separator) in [("paragraphs", "\n\n"), ("one line", "")] {
        for megabytes in [1, 10] {
            let (text, count) = text(megabytes * 1_000_000, separator);
            HEAP.reset_peak_usage();
            let before = HEAP.current_usage();
            let start = Instant::now();
            let done = extractor.extract::<Vec<Payment>>(text).with_report().await.unwrap();
            assert!(done.value.len() == count && !done.report.needs_review());
            let heap = (HEAP.peak_usage() - before) as f64 / 1e6;
            println!("| {name} | {megabytes} MB | {:.2?} | {heap:.0} MB |", start.elapsed());
        }
    }
}
