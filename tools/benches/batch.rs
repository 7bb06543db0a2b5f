//! Batches against a server on loopback that answers in 50 ms, as a share of the ideal throughput or of its limit.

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
/// In requests a second.
const LIMIT: f64 = 1000.0;

async fn failing_server(failure_share: f64) -> String {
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

/// A token bucket that holds a fifth of a second's worth.
struct Bucket {
    tokens: f64,
    filled_at: Instant,
    requests: usize,
    refused: usize,
}

impl Bucket {
    fn takes_one(&mut self) -> bool {
        let since = std::mem::replace(&mut self.filled_at, Instant::now()).elapsed();
        self.tokens = (self.tokens + since.as_secs_f64() * LIMIT).min(LIMIT / 5.0);
        self.requests += 1;
        if self.tokens < 1.0 {
            self.refused += 1;
            return false;
        }
        self.tokens -= 1.0;
        true
    }
}

async fn limiting_server(bucket: Arc<Mutex<Bucket>>) -> String {
    serve(Router::new().fallback(move |_: Bytes| async move {
        if !bucket.lock().unwrap().takes_one() {
            return Canned::new(429, "text/plain", "slow down").into_response();
        }
        tokio::time::sleep(LATENCY).await;
        Wire::Chat.respond(Answer::Text(VALID), false).into_response()
    }))
    .await
}

struct Figures {
    /// In inputs a second.
    rate: f64,
    valid: usize,
    megabytes: f64,
}

async fn run(url: &str, count: usize) -> Figures {
    let extractor = Extractor::new(Wire::Chat.client(url));
    let mut answered = vec![0u8; count];
    let mut valid = 0;
    HEAP.reset_peak_usage();
    let before = HEAP.current_usage();
    let start = Instant::now();
    let inputs = (0..count).map(|id| (id.to_string(), INPUT.to_owned()));
    let mut results = extractor.batch::<Contact>(inputs).concurrency(CONCURRENCY);
    while let Some((id, result)) = results.next().await {
        answered[id.parse::<usize>().unwrap()] += 1;
        valid += usize::from(result.is_ok());
    }
    assert!(answered.iter().all(|results| *results == 1), "an id has no result, or two");
    let rate = count as f64 / start.elapsed().as_secs_f64();
    Figures { rate, valid, megabytes: (HEAP.peak_usage() - before) as f64 / 1e6 }
}

#[tokio::main]
async fn main() {
    println!("| inputs | answers that fail | inputs a second | of the ideal | peak heap | valid |");
    println!("|{}", " --- |".repeat(6));
    for (count, failure_share) in [(10_000, 0.0), (100_000, 0.0), (10_000, 0.2), (100_000, 0.2)] {
        let Figures { rate, valid, megabytes } = run(&failing_server(failure_share).await, count).await;
        let share = rate * LATENCY.as_secs_f64() / CONCURRENCY as f64 * 100.0;
        println!("| {count} | {:.0}% | {rate:.0} | {share:.1}% | {megabytes:.1} MB | {valid} |", failure_share * 100.0);
    }

    let bucket = Arc::new(Mutex::new(Bucket { tokens: LIMIT, filled_at: Instant::now(), requests: 0, refused: 0 }));
    let Figures { rate, valid, .. } = run(&limiting_server(Arc::clone(&bucket)).await, 20_000).await;
    let Bucket { requests, refused, .. } = *bucket.lock().unwrap();
    let refused = 100.0 * refused as f64 / requests as f64;
    println!("\nunder a limit: {:.1}% of it, {refused:.1}% refused, {valid} of 20000 valid", 100.0 * rate / LIMIT);
}
