//! How long to wait after a client's failure.

use std::time::Duration;

use crate::client::{ClientError, Request};

const FIRST_WAIT: Duration = Duration::from_millis(500);
const LONGEST_OWN_WAIT: Duration = Duration::from_secs(8);

/// `None` if waiting will not help. The jitter comes from the request's id, so a replay waits the same.
pub(super) fn wait(error: &ClientError, request: &Request, earlier_failures: u32) -> Option<Duration> {
    if !error.is_transient() {
        return None;
    }
    if error.retry_after().is_some() {
        return error.honoured_wait();
    }
    let seed =
        crate::hash::stable(format!("{} {} {} {earlier_failures}", request.id(), request.sample(), request.attempt()));
    let full = FIRST_WAIT.saturating_mul(2u32.saturating_pow(earlier_failures)).min(LONGEST_OWN_WAIT);
    Some(full.mul_f64(1.0 - fastrand::Rng::with_seed(seed).f64() / 4.0))
}
