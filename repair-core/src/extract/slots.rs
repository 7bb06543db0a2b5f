//! What the inputs of one batch share: the places for their calls, and their patience with an open breaker.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use tokio::sync::{Mutex, MutexGuard, OwnedSemaphorePermit, Semaphore};
use tokio::time::Instant;

use super::breaker::Open;

pub(crate) const DEFAULT_CONCURRENCY: usize = 8;
/// After this many failed trials, a batch no longer waits for an open breaker.
const MOST_FAILED_TRIALS: u64 = 5;

pub(crate) struct Slots {
    pub(crate) concurrency: usize,
    free: Arc<Semaphore>,
    entrance: Mutex<()>,
    /// How many inputs are waiting out a failure.
    resting: AtomicUsize,
    /// Trials that failed before the batch first waited are not held against the client.
    earlier_trials: OnceLock<u64>,
}

/// Counts an input as resting while it lives.
pub(super) struct Rest<'a>(&'a AtomicUsize);

impl Drop for Rest<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::Relaxed);
    }
}

impl Slots {
    pub(crate) fn new(concurrency: usize) -> Arc<Self> {
        let concurrency = concurrency.clamp(1, Semaphore::MAX_PERMITS);
        Arc::new(Self {
            concurrency,
            free: Arc::new(Semaphore::new(concurrency)),
            entrance: Mutex::default(),
            resting: AtomicUsize::new(0),
            earlier_trials: OnceLock::new(),
        })
    }

    /// Lets one new input at a time wait for its turn, so that a retry waits behind no more than one.
    pub(super) async fn enter(&self) -> MutexGuard<'_, ()> {
        self.entrance.lock().await
    }

    pub(super) async fn take(&self) -> Option<OwnedSemaphorePermit> {
        // The semaphore is never closed.
        Arc::clone(&self.free).acquire_owned().await.ok()
    }

    pub(super) fn rest(&self) -> Rest<'_> {
        self.resting.fetch_add(1, Ordering::Relaxed);
        Rest(&self.resting)
    }

    pub(super) fn resting(&self) -> usize {
        self.resting.load(Ordering::Relaxed)
    }

    /// When to try an open breaker again; `None` once the batch has given up on the client.
    pub(super) fn next_trial(&self, open: &Open) -> Option<Instant> {
        let trials = &open.failed_trials;
        let first = trials.start.max(*self.earlier_trials.get_or_init(|| trials.end));
        if trials.end.saturating_sub(first) < MOST_FAILED_TRIALS { open.next_trial } else { None }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_batch_gives_up_after_five_trials_of_its_own_time() {
        let slots = Slots::new(1);
        let waits = |failed_trials| {
            slots.next_trial(&Open { failures_in_a_row: 1, next_trial: Some(Instant::now()), failed_trials }).is_some()
        };
        assert_eq!([0..20, 0..24, 0..25, 25..26].map(waits), [true, true, false, true]);
    }
}
