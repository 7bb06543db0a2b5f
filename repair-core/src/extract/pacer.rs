//! What the inputs of a batch wait for together: their turns, a server that says to wait, and an open breaker.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use tokio::time::{Instant, sleep_until};

use super::breaker::Open;

/// After this many failed trials, a batch no longer waits for an open breaker.
const MOST_FAILED_TRIALS: u64 = 5;

pub(super) struct Pacer {
    pace: Mutex<Pace>,
    /// Calls queue for this lock, so one that gives up has used no slot.
    queue: tokio::sync::Mutex<()>,
    /// Lets one new input at a time into that queue, so that a retry waits behind no more than one.
    entrance: tokio::sync::Mutex<()>,
    /// Trials that failed before the batch first waited are not held against the client.
    earlier_trials: OnceLock<u64>,
}

struct Pace {
    interval: Duration,
    next_slot: Option<Instant>,
    /// By the client's rank.
    pauses: HashMap<usize, Instant>,
}

#[derive(Debug, PartialEq)]
enum Turn {
    Now,
    At(Instant),
    PausedUntil(Instant),
}

impl Pace {
    fn new(interval: Duration) -> Self {
        Self { interval, next_slot: None, pauses: HashMap::new() }
    }

    fn pause(&mut self, client: usize, until: Instant) {
        let known = self.pauses.entry(client).or_insert(until);
        *known = until.max(*known);
    }

    /// [`Turn::Now`] takes the slot.
    fn turn(&mut self, client: usize, now: Instant) -> Turn {
        match (self.pauses.get(&client), self.next_slot) {
            (Some(&until), _) if until > now => Turn::PausedUntil(until),
            (_, Some(slot)) if slot > now => Turn::At(slot),
            _ => {
                self.next_slot = Some(now + self.interval);
                Turn::Now
            }
        }
    }
}

impl Pacer {
    pub(super) fn new(interval: Duration) -> Self {
        Self {
            pace: Mutex::new(Pace::new(interval)),
            queue: Default::default(),
            entrance: Default::default(),
            earlier_trials: OnceLock::new(),
        }
    }

    fn pace(&self) -> MutexGuard<'_, Pace> {
        self.pace.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn pause(&self, client: usize, wait: Duration) {
        self.pace().pause(client, Instant::now() + wait);
    }

    /// Waits for the turn of an input's first call.
    pub(super) async fn first_turn(&self) {
        let _alone = self.entrance.lock().await;
        self.turn(0).await;
    }

    pub(super) async fn turn(&self, client: usize) {
        let mut place = self.queue.lock().await;
        let mut now = Instant::now();
        loop {
            let turn = self.pace().turn(client, now);
            match turn {
                Turn::Now => return,
                Turn::At(slot) => {
                    sleep_until(slot).await;
                    // Counting from the slot keeps a late timer from slowing the rate.
                    now = slot;
                }
                Turn::PausedUntil(until) => {
                    // Calls to other clients go on meanwhile.
                    drop(place);
                    sleep_until(until).await;
                    place = self.queue.lock().await;
                    now = Instant::now();
                }
            }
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
        let mut pace = Pace::new(SECOND);
        assert_eq!([pace.turn(0, start), pace.turn(1, start)], [Turn::Now, Turn::At(start + SECOND)]);
        let later = start + 60 * SECOND;
        assert_eq!([pace.turn(0, later), pace.turn(0, later)], [Turn::Now, Turn::At(later + SECOND)]);
    }

    #[test]
    fn the_longest_pause_holds_and_only_for_its_client() {
        let start = Instant::now();
        let mut pace = Pace::new(Duration::ZERO);
        pace.pause(0, start + 9 * SECOND);
        pace.pause(0, start + SECOND);
        assert_eq!([pace.turn(0, start), pace.turn(1, start)], [Turn::PausedUntil(start + 9 * SECOND), Turn::Now]);
    }

    #[test]
    fn a_batch_gives_up_after_five_trials_of_its_own_time() {
        let pacer = Pacer::new(Duration::ZERO);
        let waits = |failed_trials| {
            pacer.next_trial(&Open { failures_in_a_row: 1, next_trial: Some(Instant::now()), failed_trials }).is_some()
        };
        assert_eq!([0..20, 0..24, 0..25, 25..26].map(waits), [true, true, false, true]);
    }
}
