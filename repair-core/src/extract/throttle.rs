//! Finds the rate that a server takes, once it keeps refusing calls.
//!
//! A server that limits the rate has nothing to spare when it refuses, so what it took between two refusals is its
//! rate. The throttle stays just below that, and tries more ever faster while nothing is refused.

use std::time::Duration;

use tokio::time::Instant;

/// Answers are judged so many at a time.
const WINDOW: u32 = 24;
/// So many refusals in a window are no accident.
const HEAVY: u32 = 10;
/// After so many windows in a row with a few refusals, slowing down has not helped.
const MOST_LIGHT_WINDOWS: u32 = 8;
/// A rate is measured over at least so many calls.
const LEAST_MEASURED: u32 = 30;
const SLOWEST_RATE: f64 = 0.1;
const FIRST_STRIDE: Duration = Duration::from_millis(250);
const LEAST_STRIDE: Duration = Duration::from_secs(2);
/// After so many strides without a refusal, the limit is gone.
const MOST_STRIDES: f64 = 30.0;

pub(super) struct Throttle {
    window: Window,
    light_windows: u32,
    /// The older is long enough to measure by, and the newer takes its place once it is too.
    stretches: [Stretch; 2],
    limit: Option<Limit>,
}

#[derive(Default)]
struct Window {
    answers: u32,
    refusals: u32,
}

#[derive(Clone, Copy)]
struct Stretch {
    since: Instant,
    /// The calls that were sent and not refused.
    taken: u32,
}

struct Limit {
    /// In calls a second.
    rate: f64,
    set_at: Instant,
    /// The rate grows by 4% in the first stride, and with the cube of the time.
    stride: Duration,
    sent: u32,
}

impl Limit {
    fn strides(&self, now: Instant) -> f64 {
        now.saturating_duration_since(self.set_at).div_duration_f64(self.stride)
    }

    fn rate(&self, now: Instant) -> f64 {
        self.rate * (1.0 + 0.04 * self.strides(now).powi(3))
    }
}

impl Throttle {
    pub(super) fn new(now: Instant) -> Self {
        let stretches = [Stretch { since: now, taken: 0 }; 2];
        Self { window: Window::default(), light_windows: 0, stretches, limit: None }
    }

    /// Counts a call, and gives how long the next must wait.
    pub(super) fn send(&mut self, now: Instant) -> Duration {
        self.stretches.iter_mut().for_each(|stretch| stretch.taken = stretch.taken.saturating_add(1));
        self.limit.take_if(|limit| limit.strides(now) > MOST_STRIDES);
        let Some(limit) = &mut self.limit else { return Duration::ZERO };
        limit.sent = limit.sent.saturating_add(1);
        Duration::from_secs_f64(1.0 / limit.rate(now))
    }

    pub(super) fn answered(&mut self, now: Instant) {
        self.count(now, Duration::ZERO);
    }

    /// `pause` is how long the server asks to wait.
    pub(super) fn refused(&mut self, sent_at: Instant, now: Instant, pause: Duration) {
        for stretch in self.stretches.iter_mut().filter(|stretch| stretch.since <= sent_at) {
            stretch.taken = stretch.taken.saturating_sub(1);
        }
        // A call from before the last change says nothing of the new rate.
        if let Some(limit) = self.limit.take_if(|limit| limit.sent > 0 && limit.set_at <= sent_at) {
            self.start_stretch(now);
            let lower = limit.rate(now) * if limit.sent < 3 { 0.5 } else { 0.8 };
            let rate = lower.max(0.98 * self.proven_rate(now)).min(limit.rate(now)).max(SLOWEST_RATE);
            // Each try that fails costs a refusal and the pause, so tries must be rare beside both.
            let stride = LEAST_STRIDE.max(Duration::from_secs_f64(50.0 / rate)).max(30 * pause);
            self.limit = Some(Limit { rate, set_at: now + pause, stride, sent: 0 });
        }
        self.window.refusals += 1;
        self.count(now, pause);
    }

    fn count(&mut self, now: Instant, pause: Duration) {
        self.window.answers += 1;
        if self.window.refusals >= HEAVY && self.limit.is_none() {
            let rate = self.proven_rate(now).max(1.0);
            self.limit = Some(Limit { rate, set_at: now + pause, stride: FIRST_STRIDE, sent: 0 });
            self.stretches = [Stretch { since: now, taken: 0 }; 2];
        }
        if self.window.answers < WINDOW {
            return;
        }
        let is_light = (1..HEAVY).contains(&std::mem::take(&mut self.window).refusals);
        self.light_windows = if is_light && self.limit.is_some() { self.light_windows + 1 } else { 0 };
        if self.light_windows >= MOST_LIGHT_WINDOWS {
            self.limit = None;
        }
        if self.limit.is_none() {
            self.start_stretch(now);
        }
    }

    fn start_stretch(&mut self, now: Instant) {
        let newer = self.stretches[1];
        if newer.taken >= LEAST_MEASURED && now - newer.since >= Duration::from_secs(1) {
            self.stretches = [newer, Stretch { since: now, taken: 0 }];
        }
    }

    /// A burst proves no more than its size in a second.
    fn proven_rate(&self, now: Instant) -> f64 {
        let Stretch { since, taken } = self.stretches[0];
        f64::from(taken) / (now - since).as_secs_f64().max(1.0)
    }
}
