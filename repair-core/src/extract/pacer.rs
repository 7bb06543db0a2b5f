//! When one client may be called next: by the caller's rate limit, and by what its server has said.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::OwnedSemaphorePermit;
use tokio::time::{Instant, sleep_until};

use super::slots::{DEFAULT_CONCURRENCY, Slots};
use super::throttle::Throttle;
use crate::client::{ClientError, ClientErrorKind};

/// A timer may be so late without slowing the rate.
const TIMER_SLACK: Duration = Duration::from_millis(5);

#[derive(Default)]
pub(super) struct Pacer {
    pace: Mutex<Pace>,
    /// Calls queue for this lock, so one that gives up has not used up a start.
    queue: tokio::sync::Mutex<()>,
}

/// Leave to make one call.
pub(super) struct Turn {
    since: Instant,
    _slot: Option<OwnedSemaphorePermit>,
}

#[derive(Default)]
struct Pace {
    next_start: Option<Instant>,
    paused_until: Option<Instant>,
    throttle: Option<Throttle>,
}

#[derive(Debug, PartialEq)]
enum Start {
    Now,
    At(Instant),
    PausedUntil(Instant),
}

impl Pace {
    fn pause(&mut self, until: Instant) {
        self.paused_until = self.paused_until.max(Some(until));
    }

    /// [`Start::Now`] counts the call as started.
    fn start(&mut self, now: Instant, interval: Duration, concurrency: usize) -> Start {
        match (self.paused_until, self.next_start) {
            (Some(until), _) if until > now => Start::PausedUntil(until),
            (_, Some(due)) if due > now => Start::At(due),
            (_, due) => {
                let start = due.filter(|due| now - *due <= TIMER_SLACK).unwrap_or(now);
                let throttle = self.throttle.get_or_insert_with(|| Throttle::new(now, concurrency));
                self.next_start = Some(start + throttle.send(now).max(interval));
                Start::Now
            }
        }
    }
}

impl Pacer {
    fn pace(&self) -> MutexGuard<'_, Pace> {
        self.pace.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) async fn turn(&self, interval: Duration, batch: Option<&Slots>) -> Turn {
        loop {
            // The slot is given back during a pause, so that calls to other clients go on.
            match self.turn_or_pause(interval, batch).await {
                Ok(turn) => return turn,
                Err(until) => sleep_until(until).await,
            }
        }
    }

    async fn turn_or_pause(&self, interval: Duration, batch: Option<&Slots>) -> Result<Turn, Instant> {
        let slot = match batch {
            Some(slots) => slots.take().await,
            None => None,
        };
        let concurrency = batch.map_or(DEFAULT_CONCURRENCY, |slots| slots.concurrency);
        let _first_in_line = self.queue.lock().await;
        loop {
            let now = Instant::now();
            let start = self.pace().start(now, interval, concurrency);
            match start {
                Start::Now => return Ok(Turn { since: now, _slot: slot }),
                Start::At(due) => sleep_until(due).await,
                Start::PausedUntil(until) => return Err(until),
            }
        }
    }

    /// Frees the call's slot, and learns from how it ended.
    pub(super) fn finish(&self, turn: Turn, failure: Option<&ClientError>) {
        let now = Instant::now();
        let mut pace = self.pace();
        let pause = failure.and_then(ClientError::honoured_wait).unwrap_or_default();
        pace.pause(now + pause);
        let Some(throttle) = &mut pace.throttle else { return };
        match failure.map(ClientError::kind) {
            Some(ClientErrorKind::RateLimited) => throttle.refused(turn.since, now, pause),
            _ => throttle.answered(now),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    #[test]
    fn calls_are_spaced_and_idle_time_is_not_saved_up() {
        let first = Instant::now();
        let mut pace = Pace::default();
        for now in [first, first + 60 * SECOND] {
            assert_eq!([pace.start(now, SECOND, 1), pace.start(now, SECOND, 1)], [Start::Now, Start::At(now + SECOND)]);
        }
    }

    #[test]
    fn the_longest_pause_holds() {
        let now = Instant::now();
        let mut pace = Pace::default();
        pace.pause(now + 9 * SECOND);
        pace.pause(now + SECOND);
        assert_eq!(pace.start(now, Duration::ZERO, 1), Start::PausedUntil(now + 9 * SECOND));
    }
}
