//! Batches against a server on loopback that answers in 50 ms, as a share of the ideal throughput.

use std::io;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::Router;
use axum::body::{Body, Bytes};
use axum::response::Response;
use futures_util::{StreamExt, stream};
use peak_alloc::PeakAlloc;
use repair_core::Extractor;
use repair_tests::scenarios::{INPUT, VALID};
use repair_tests::server::{Canned, serve};
use repair_tests::types::Contact;
use repair_tests::wire::{Answer, Wire};

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

const LATENCY: Duration = Duration::from_millis(50);
const CONCURRENCY: usize = 256;

async fn server(failure_share: f64) -> String {
    let (valid, rng) =
        (Wire::Chat.respond(Answer::Text(VALID), false), Arc::new(Mutex::new(fastrand::Rng::with_seed(1))));
    serve(Router::new().fallback(move |_: Bytes| async move {
        tokio::time::sleep(LATENCY).await;
        let mut rng = rng.lock().unwrap();
        match (rng.f64() < failure_share).then(|| rng.u8(..3)) {
            None => valid.into_response(),
            Some(0) => Wire::Chat.respond(Answer::RateLimited, false).into_response(),
            Some(1) => Canned::new(500, "text/plain", "down").into_response(),
            // A body that fails makes the server drop the connection.
            Some(_) => Response::new(Body::from_stream(stream::iter([Err::<Bytes, _>(io::Error::other("drop"))]))),
        }
    }))
    .await
}

async fn run(count: usize, failure_share: f64) {
    let extractor = Extractor::new(Wire::Chat.client(&server(failure_share).await));
    let (mut answered, mut valid) = (vec![0u8; count], 0);
    HEAP.reset_peak_usage();
    let (start, before) = (Instant::now(), HEAP.current_usage());
    let inputs = (0..count).map(|id| (id.to_string(), INPUT.to_owned()));
    let mut results = extractor.batch::<Contact>(inputs).concurrency(CONCURRENCY);
    while let Some((id, result)) = results.next().await {
        answered[id.parse::<usize>().unwrap()] += 1;
        valid += usize::from(result.is_ok());
    }
    assert!(answered.iter().all(|results| *results == 1), "an id has no result, or two");
    let rate = count as f64 / start.elapsed().as_secs_f64();
    let share = rate * LATENCY.as_secs_f64() / CONCURRENCY as f64 * 100.0;
    let heap = (HEAP.peak_usage() - before) as f64 / 1e6;
    println!("| {count} | {:.0}% | {rate:.0} | {share:.1}% | {heap:.1} MB | {valid} |", failure_share * 100.0);
}

fn main() {
    println!(
        "| inputs | answers that fail | inputs a second | of the ideal | peak heap | valid |\n|{}",
        " --- |".repeat(6)
    );
    for (count, failure_share) in [(10_000, 0.0), (100_000, 0.0), (10_000, 0.2), (100_000, 0.2)] {
        tokio::runtime::Runtime::new().unwrap().block_on(run(count, failure_share));
    }
}
