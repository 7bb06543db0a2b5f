//! Spaces the calls of a batch, and holds them all when a server says to wait.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::time::{Instant, sleep_until};

pub(super) struct Pacer {
    interval: Duration,
    paused_until: Mutex<Option<Instant>>,
    /// Calls queue for this lock, so one that gives up has used no slot.
    next_slot: tokio::sync::Mutex<Option<Instant>>,
    /// Lets one new input at a time into that queue, so that a retry waits behind no more than one.
    entrance: tokio::sync::Mutex<()>,
}

impl Pacer {
    pub(super) fn new(interval: Duration) -> Self {
        Self { interval, paused_until: Mutex::default(), next_slot: Default::default(), entrance: Default::default() }
    }

    fn paused_until(&self) -> MutexGuard<'_, Option<Instant>> {
        self.paused_until.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn pause(&self, wait: Duration) {
        let mut until = self.paused_until();
        *until = (*until).max(Some(Instant::now() + wait));
    }

    /// Waits for the turn of an input's first call.
    pub(super) async fn first_turn(&self) {
        let _alone = self.entrance.lock().await;
        self.turn().await;
    }

    pub(super) async fn turn(&self) {
        let mut next_slot = self.next_slot.lock().await;
        let mut slot = Instant::now();
        // A pause may begin during the wait.
        while let Some(later) = self.earliest(*next_slot).filter(|earliest| *earliest > slot) {
            slot = later;
            sleep_until(slot).await;
        }
        *next_slot = Some(slot + self.interval);
    }

    fn earliest(&self, next_slot: Option<Instant>) -> Option<Instant> {
        next_slot.max(*self.paused_until())
    }
}
