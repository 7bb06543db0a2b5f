//! An extraction's deadline.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::time::Instant;

use crate::repair::report::{Blame, Ending, ErrorKind};

pub(super) struct Clock {
    started: Instant,
    deadline: Option<Duration>,
    /// Spent in a batch's queue, which the deadline does not count.
    stopped: Mutex<Duration>,
}

impl Clock {
    pub(super) fn start(deadline: Option<Duration>) -> Self {
        Self { started: Instant::now(), deadline, stopped: Mutex::default() }
    }

    fn stopped(&self) -> MutexGuard<'_, Duration> {
        self.stopped.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn elapsed(&self) -> Duration {
        self.started.elapsed().saturating_sub(*self.stopped())
    }

    /// Whether there would be time left after this wait.
    pub(super) fn allows(&self, wait: Duration) -> bool {
        self.deadline.is_none_or(|deadline| deadline.saturating_sub(self.elapsed()) > wait)
    }

    pub(super) async fn in_time<R>(&self, work: impl Future<Output = R>) -> Result<R, Ending> {
        let Some(deadline) = self.deadline else { return Ok(work.await) };
        tokio::time::timeout(deadline.saturating_sub(self.elapsed()), work).await.map_err(|_| self.too_late())
    }

    pub(super) async fn stop_during(&self, wait: impl Future) {
        let since = Instant::now();
        wait.await;
        *self.stopped() += since.elapsed();
    }

    pub(super) fn too_late(&self) -> Ending {
        let message = format!("no value within the deadline of {:?}", self.deadline.unwrap_or_default());
        Ending::new(ErrorKind::Timeout, message).blaming(Blame::Caller)
    }
}
