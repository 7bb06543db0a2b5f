//! Batches against a failing or limiting server, on a simulated clock.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::StreamExt;
use repair_core::client::from_fn;
use repair_core::{ClientError, Extractor, Reply};
use tokio::time::{Instant, sleep};

use crate::support::*;

const LATENCY: Duration = Duration::from_millis(50);

#[derive(Debug, Default)]
struct Tally {
    calls: usize,
    failed: usize,
    in_flight: usize,
    most_in_flight: usize,
    valid: usize,
    seconds: f64,
}

/// `refuse` gets the seconds since the start and the calls in flight. A 429 comes at once.
async fn run(
    inputs: usize,
    concurrency: usize,
    refuse: impl FnMut(f64, usize) -> Option<ClientError> + Send + 'static,
) -> Tally {
    let start = Instant::now();
    let state = Arc::new(Mutex::new((Tally::default(), refuse)));
    let server = Arc::clone(&state);
    let client = from_fn(move |_| {
        let server = Arc::clone(&server);
        async move {
            let refusal = {
                let (tally, refuse) = &mut *server.lock().unwrap();
                let refusal = refuse(start.elapsed().as_secs_f64(), tally.in_flight);
                tally.calls += 1;
                tally.failed += usize::from(refusal.is_some());
                if let Some(refusal) = refusal.as_ref().filter(|error| error.status() == Some(429)) {
                    return Err(refusal.clone());
                }
                tally.in_flight += 1;
                tally.most_in_flight = tally.most_in_flight.max(tally.in_flight);
                refusal
            };
            sleep(LATENCY).await;
            server.lock().unwrap().0.in_flight -= 1;
            refusal.map_or(Ok(Reply::text("[]")), Err)
        }
    });
    let batch = Extractor::new(client).batch::<Vec<u8>>((0..inputs).map(|id| (id.to_string(), TEXT.to_owned())));
    let results: Vec<_> = batch.concurrency(concurrency).map(|(_, result)| result.is_ok()).collect().await;
    assert_eq!(results.len(), inputs);
    let tally = std::mem::take(&mut state.lock().unwrap().0);
    Tally { valid: results.iter().filter(|is_ok| **is_ok).count(), seconds: start.elapsed().as_secs_f64(), ..tally }
}

fn too_many(wait: Option<f64>) -> ClientError {
    let error = ClientError::from_status(429, "slow down");
    wait.into_iter().map(Duration::from_secs_f64).fold(error, ClientError::with_retry_after)
}

#[track_caller]
fn assert_near_limit(name: &str, tally: &Tally, limit: f64) {
    let share = tally.valid as f64 / tally.seconds / limit;
    let refused = tally.failed as f64 / tally.calls as f64;
    assert!(share >= 0.9 && refused < 0.05, "{name}: {share:.2} of the limit, {refused:.3} refused, {tally:?}");
}

#[tokio::test(start_paused = true)]
async fn an_input_that_waits_gives_up_its_place() {
    let mut rng = fastrand::Rng::with_seed(1);
    let tally = run(4000, 16, move |_, _| match rng.u8(..15) {
        0 => Some(too_many(Some(0.0))),
        1 | 2 => Some(ClientError::from_status(500, "down")),
        _ => None,
    })
    .await;
    let share = 4000.0 / tally.seconds * LATENCY.as_secs_f64() / 16.0;
    assert!(share >= 0.7 && tally.most_in_flight == 16, "{share:.2}, {tally:?}");
}

#[tokio::test(start_paused = true)]
async fn a_batch_finds_the_rate_of_a_token_bucket() {
    for (rate, burst, wait) in
        [(100.0, 100.0, None), (100.0, 10.0, None), (100.0, 100.0, Some(1.0)), (10.0, 10.0, Some(0.0))]
    {
        let mut tokens = burst;
        let mut last = 0.0;
        let tally = run(4000, 64, move |now, _| {
            tokens = f64::min(burst, tokens + (now - last) * rate);
            last = now;
            let is_taken = tokens >= 1.0;
            tokens -= f64::from(is_taken);
            (!is_taken).then(|| too_many(wait))
        })
        .await;
        assert_near_limit(&format!("{rate} a second, {burst} at once, waits {wait:?}"), &tally, rate);
    }
}

#[tokio::test(start_paused = true)]
async fn a_batch_finds_the_rate_of_a_fixed_window() {
    for names_wait in [true, false] {
        let mut counts = vec![0; 1000];
        let tally = run(4000, 64, move |now, _| {
            counts[now as usize] += 1;
            (counts[now as usize] > 100).then(|| too_many(names_wait.then_some(1.0 - now.fract())))
        })
        .await;
        assert_near_limit(&format!("names its wait: {names_wait}"), &tally, 100.0);
    }
}

#[tokio::test(start_paused = true)]
async fn a_batch_finds_a_limit_on_calls_at_once_and_speeds_up_when_it_is_lifted() {
    let tally = run(6000, 64, |_, in_flight| (in_flight >= 10).then(|| too_many(None))).await;
    assert_near_limit("10 at once", &tally, 200.0);
    let lifted = run(6000, 64, |now, in_flight| (now < 3.0 && in_flight >= 10).then(|| too_many(None))).await;
    assert!(lifted.seconds < tally.seconds * 0.6, "{lifted:?}");
}
