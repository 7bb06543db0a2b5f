//! What the calls of a batch wait for together: a place, their turn, a server that says to wait, and an open breaker.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, sleep_until};

use super::breaker::Open;
use super::throttle::Throttle;
use crate::client::{ClientError, ClientErrorKind};

/// After this many failed trials, a batch no longer waits for an open breaker.
const MOST_FAILED_TRIALS: u64 = 5;
/// A timer may be so late without slowing the rate.
const TIMER_SLACK: Duration = Duration::from_millis(5);

pub(crate) struct Pacer {
    pace: Mutex<Pace>,
    places: Arc<Semaphore>,
    /// Calls queue for this lock, so one that gives up has used no slot.
    queue: tokio::sync::Mutex<()>,
    /// Lets one new input at a time into that queue, so that a retry waits behind no more than one.
    entrance: tokio::sync::Mutex<()>,
    /// How many inputs are waiting out a failure.
    resting: AtomicUsize,
    /// Trials that failed before the batch first waited are not held against the client.
    earlier_trials: OnceLock<u64>,
}

/// Leave to make one call.
pub(super) struct Turn {
    client: usize,
    since: Instant,
    _place: Option<OwnedSemaphorePermit>,
}

impl Turn {
    /// A first turn may go to another client, when the breaker of the first is open.
    pub(super) fn for_client(self, client: usize) -> Self {
        Self { client, ..self }
    }
}

/// Counts an input as resting while it lives.
pub(super) struct Rest<'a>(&'a AtomicUsize);

impl Drop for Rest<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::Relaxed);
    }
}

struct Pace {
    interval: Duration,
    concurrency: usize,
    next_slot: Option<Instant>,
    /// By the client's rank.
    pauses: HashMap<usize, Instant>,
    throttles: HashMap<usize, Throttle>,
}

#[derive(Debug, PartialEq)]
enum Slot {
    Now,
    At(Instant),
    PausedUntil(Instant),
}

impl Pace {
    fn new(interval: Duration, concurrency: usize) -> Self {
        Self { interval, concurrency, next_slot: None, pauses: HashMap::new(), throttles: HashMap::new() }
    }

    fn pause(&mut self, client: usize, until: Instant) {
        let known = self.pauses.entry(client).or_insert(until);
        *known = until.max(*known);
    }

    fn throttle(&mut self, client: usize, now: Instant) -> &mut Throttle {
        self.throttles.entry(client).or_insert_with(|| Throttle::new(now, self.concurrency))
    }

    /// [`Slot::Now`] takes the slot.
    fn slot(&mut self, client: usize, now: Instant) -> Slot {
        match (self.pauses.get(&client), self.next_slot) {
            (Some(&until), _) if until > now => Slot::PausedUntil(until),
            (_, Some(slot)) if slot > now => Slot::At(slot),
            (_, slot) => {
                let start = slot.filter(|slot| now - *slot <= TIMER_SLACK).unwrap_or(now);
                self.next_slot = Some(start + self.throttle(client, now).send(now).max(self.interval));
                Slot::Now
            }
        }
    }
}

impl Pacer {
    pub(crate) fn new(interval: Duration, concurrency: usize) -> Self {
        Self {
            pace: Mutex::new(Pace::new(interval, concurrency)),
            places: Arc::new(Semaphore::new(concurrency.min(Semaphore::MAX_PERMITS))),
            queue: Default::default(),
            entrance: Default::default(),
            resting: AtomicUsize::new(0),
            earlier_trials: OnceLock::new(),
        }
    }

    fn pace(&self) -> MutexGuard<'_, Pace> {
        self.pace.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn rest(&self) -> Rest<'_> {
        self.resting.fetch_add(1, Ordering::Relaxed);
        Rest(&self.resting)
    }

    pub(super) fn resting(&self) -> usize {
        self.resting.load(Ordering::Relaxed)
    }

    /// Waits for the turn of an input's first call.
    pub(super) async fn first_turn(&self) -> Turn {
        let _alone = self.entrance.lock().await;
        self.turn(0).await
    }

    pub(super) async fn turn(&self, client: usize) -> Turn {
        loop {
            // Calls to other clients go on during a pause.
            match self.turn_or_pause(client).await {
                Ok(turn) => return turn,
                Err(until) => sleep_until(until).await,
            }
        }
    }

    async fn turn_or_pause(&self, client: usize) -> Result<Turn, Instant> {
        let _first_in_line = self.queue.lock().await;
        // The semaphore is never closed.
        let place = Arc::clone(&self.places).acquire_owned().await.ok();
        loop {
            let now = Instant::now();
            let slot = self.pace().slot(client, now);
            match slot {
                Slot::Now => return Ok(Turn { client, since: now, _place: place }),
                Slot::At(slot) => sleep_until(slot).await,
                Slot::PausedUntil(until) => return Err(until),
            }
        }
    }

    /// Frees the call's place, and learns from how it ended.
    pub(super) fn finish(&self, turn: Turn, failure: Option<&ClientError>) {
        let now = Instant::now();
        let mut pace = self.pace();
        let pause = failure.and_then(ClientError::honoured_wait).unwrap_or_default();
        pace.pause(turn.client, now + pause);
        let throttle = pace.throttle(turn.client, now);
        match failure.map(ClientError::kind) {
            Some(ClientErrorKind::RateLimited) => throttle.refused(turn.since, now, pause),
            _ => throttle.answered(now),
        }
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

    const SECOND: Duration = Duration::from_secs(1);

    #[test]
    fn slots_are_spaced_and_idle_time_is_not_saved_up() {
        let start = Instant::now();
        let mut pace = Pace::new(SECOND, 1);
        assert_eq!([pace.slot(0, start), pace.slot(1, start)], [Slot::Now, Slot::At(start + SECOND)]);
        let later = start + 60 * SECOND;
        assert_eq!([pace.slot(0, later), pace.slot(0, later)], [Slot::Now, Slot::At(later + SECOND)]);
    }

    #[test]
    fn the_longest_pause_holds_and_only_for_its_client() {
        let start = Instant::now();
        let mut pace = Pace::new(Duration::ZERO, 1);
        pace.pause(0, start + 9 * SECOND);
        pace.pause(0, start + SECOND);
        assert_eq!([pace.slot(0, start), pace.slot(1, start)], [Slot::PausedUntil(start + 9 * SECOND), Slot::Now]);
    }

    #[test]
    fn a_batch_gives_up_after_five_trials_of_its_own_time() {
        let pacer = Pacer::new(Duration::ZERO, 1);
        let waits = |failed_trials| {
            pacer.next_trial(&Open { failures_in_a_row: 1, next_trial: Some(Instant::now()), failed_trials }).is_some()
        };
        assert_eq!([0..20, 0..24, 0..25, 25..26].map(waits), [true, true, false, true]);
    }
}
