//! Spaces the calls of a batch, and holds them all when a server says to wait.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::time::{Instant, sleep_until};

pub(super) struct Pacer {
    interval: Duration,
    times: Mutex<Times>,
}

#[derive(Default)]
struct Times {
    next_slot: Option<Instant>,
    paused_until: Option<Instant>,
}

impl Pacer {
    pub(super) fn new(interval: Duration) -> Self {
        Self { interval, times: Mutex::default() }
    }

    fn times(&self) -> MutexGuard<'_, Times> {
        self.times.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn pause(&self, wait: Duration) {
        let mut times = self.times();
        times.paused_until = times.paused_until.max(Some(Instant::now() + wait));
    }

    /// Waits for this call's turn.
    pub(super) async fn turn(&self) {
        loop {
            let now = Instant::now();
            let slot = {
                let mut times = self.times();
                let slot = times.next_slot.max(times.paused_until).map_or(now, |slot| slot.max(now));
                times.next_slot = Some(slot + self.interval);
                slot
            };
            if slot > now {
                sleep_until(slot).await;
            }
            // A pause may have begun meanwhile.
            if self.times().paused_until <= Some(slot) {
                return;
            }
        }
    }
}
