//! Tunes many times on a simulated model whose errors cluster by row, and counts the broken promises.

use repair_core::Extractor;
use repair_tests::simulated::{Simulated, rows};

use crate::Failure;

const MAX_ERROR: f64 = 0.05;
const LABELLED_ROWS: u64 = 300;
/// Enough to know a profile's true error to about a quarter of a point.
const FRESH_ROWS: u64 = 3000;

pub(crate) async fn run(tunings: u64) -> Result<String, Failure> {
    let extractor = Extractor::new(Simulated::with_probabilities());
    let mut broken = 0;
    let mut accepting = 0;
    let mut shares = 0.0;
    for seed in 0..tunings {
        let first = seed * (LABELLED_ROWS + FRESH_ROWS);
        let labelled = rows(first..first + LABELLED_ROWS);
        // The simulated model ignores examples, so no calls go into choosing them.
        let profile = extractor.tune(&labelled).max_error(MAX_ERROR).max_calls(2 * LABELLED_ROWS as usize).await?;
        if profile.threshold().is_none() {
            continue;
        }
        let fresh = rows(first + LABELLED_ROWS..first + LABELLED_ROWS + FRESH_ROWS);
        let evaluation = extractor.evaluate(&fresh).profile(profile).await;
        accepting += 1;
        shares += evaluation.accepted().value;
        broken += u64::from(evaluation.accepted_error().is_some_and(|error| error.value > MAX_ERROR));
    }
    let share = 100.0 * shares / tunings as f64;
    Ok(format!(
        "{tunings} tunings: {broken} broke the promise, {accepting} had a threshold, {share:.1}% of all fields accepted"
    ))
}
