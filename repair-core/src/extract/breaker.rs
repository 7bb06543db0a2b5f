//! Stops calls to a client that keeps failing, but for a trial now and then.

use std::time::Duration;

use tokio::time::Instant;

use crate::repair::report::Blame;

#[derive(Clone, Copy)]
pub(super) struct Breaker {
    pub(super) failures: u32,
    pub(super) cooldown: Duration,
}

/// The state of one client's breaker.
#[derive(Default)]
pub(super) struct Circuit {
    failures_in_a_row: u32,
    /// When the last failure ended or the last trial began.
    last_tried: Option<Instant>,
    failed_trials: u64,
    failed_trials_when_closed: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Admission {
    Usual,
    Trial,
}

#[derive(Debug, PartialEq)]
pub(super) struct Open {
    pub(super) failures_in_a_row: u32,
    /// `None` if it lies beyond any clock.
    pub(super) next_trial: Option<Instant>,
    /// The numbers of the trials that have failed since it opened. They count on over its whole life.
    pub(super) failed_trials: std::ops::Range<u64>,
}

impl Circuit {
    /// A trial restarts the cooldown, so others wait while it runs, and one that is dropped blocks nothing.
    pub(super) fn admit(&mut self, breaker: Breaker, now: Instant) -> Result<Admission, Open> {
        if !self.is_open(breaker) {
            return Ok(Admission::Usual);
        }
        if let Some(last) = self.last_tried
            && now.duration_since(last) < breaker.cooldown
        {
            return Err(Open {
                failures_in_a_row: self.failures_in_a_row,
                next_trial: last.checked_add(breaker.cooldown),
                failed_trials: self.failed_trials_when_closed..self.failed_trials,
            });
        }
        self.last_tried = Some(now);
        Ok(Admission::Trial)
    }

    pub(super) fn is_open(&self, breaker: Breaker) -> bool {
        self.failures_in_a_row >= breaker.failures.max(1)
    }

    /// Counts an extraction that was admitted. One that gave a value has no blame.
    pub(super) fn count(&mut self, admission: Admission, blame: Option<Blame>, now: Instant) {
        match blame {
            Some(Blame::Client) => {
                self.failures_in_a_row = self.failures_in_a_row.saturating_add(1);
                self.failed_trials += u64::from(admission == Admission::Trial);
                self.last_tried = Some(now);
            }
            Some(Blame::Caller | Blame::Size | Blame::Mismatch) => {}
            Some(Blame::Input) | None => {
                self.failures_in_a_row = 0;
                self.failed_trials_when_closed = self.failed_trials;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BREAKER: Breaker = Breaker { failures: 2, cooldown: Duration::from_secs(30) };

    fn after(blames: &[Option<Blame>], now: Instant) -> Circuit {
        let mut circuit = Circuit::default();
        for blame in blames {
            circuit.count(Admission::Usual, *blame, now);
        }
        circuit
    }

    #[test]
    fn only_the_clients_failures_in_a_row_open_it() {
        let now = Instant::now();
        let is_open_after =
            |between| after(&[Some(Blame::Client), between, Some(Blame::Client)], now).admit(BREAKER, now).is_err();
        assert_eq!([None, Some(Blame::Input), Some(Blame::Caller)].map(is_open_after), [false, false, true]);
    }

    #[test]
    fn one_trial_goes_through_each_cooldown() {
        let start = Instant::now();
        let later = start + BREAKER.cooldown;
        let mut circuit = after(&[Some(Blame::Client); 2], start);
        assert_eq!(circuit.admit(BREAKER, start).unwrap_err().next_trial, Some(later));
        assert_eq!(circuit.admit(BREAKER, later), Ok(Admission::Trial));
        assert_eq!(circuit.admit(BREAKER, later).unwrap_err().failed_trials, 0..0);

        circuit.count(Admission::Trial, Some(Blame::Client), later);
        assert_eq!(circuit.admit(BREAKER, later).unwrap_err().failed_trials, 0..1);
        circuit.count(Admission::Trial, None, later);
        assert_eq!(circuit.admit(BREAKER, later), Ok(Admission::Usual));
    }
}
