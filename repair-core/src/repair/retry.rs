//! Whether to send a request again after a client's failure, and when.

use std::time::Duration;

use crate::client::ClientError;

const FIRST_WAIT: Duration = Duration::from_millis(500);
const LONGEST_OWN_WAIT: Duration = Duration::from_secs(8);

/// Counts the failures since the last reply.
#[derive(Default)]
pub(super) struct Retry {
    failures: u32,
}

impl Retry {
    /// `None` if waiting will not help. The jitter comes from the request's name, so a replay waits the same.
    pub(super) fn wait(&mut self, error: &ClientError, request_name: &str, most_retries: u32) -> Option<Duration> {
        let earlier = self.failures;
        if !error.is_transient() || earlier >= most_retries {
            return None;
        }
        self.failures += 1;
        if error.retry_after().is_some() {
            return error.honoured_wait();
        }
        let seed = crate::util::hash::stable(format!("{request_name} {earlier}"));
        let full = FIRST_WAIT.saturating_mul(2u32.saturating_pow(earlier)).min(LONGEST_OWN_WAIT);
        Some(full.mul_f64(1.0 - fastrand::Rng::with_seed(seed).f64() / 4.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn waits(error: &ClientError, name: &str, most: u32) -> Vec<Duration> {
        let mut retry = Retry::default();
        std::iter::from_fn(|| retry.wait(error, name, most)).collect()
    }

    #[test]
    fn waits_double_up_to_the_longest_less_a_jitter() {
        let waits = waits(&ClientError::from_status(503, "down"), "a", 6);
        assert_eq!(waits.len(), 6);
        for (wait, full) in waits.iter().zip([0.5, 1.0, 2.0, 4.0, 8.0, 8.0]) {
            assert!((0.75 * full..=full).contains(&wait.as_secs_f64()), "{waits:?}");
        }
    }

    #[test]
    fn the_jitter_is_the_requests_own() {
        let down = ClientError::from_status(503, "down");
        assert_eq!(waits(&down, "a", 2), waits(&down, "a", 2));
        assert_ne!(waits(&down, "a", 2), waits(&down, "b", 2));
    }

    #[test]
    fn a_server_is_obeyed_within_reason() {
        let busy = |seconds| ClientError::from_status(429, "busy").with_retry_after(Duration::from_secs(seconds));
        assert_eq!(waits(&busy(30), "a", 1), [Duration::from_secs(30)]);
        assert!(waits(&busy(3600), "a", 1).is_empty());
        assert!(waits(&ClientError::from_status(401, "no"), "a", 1).is_empty());
    }
}
