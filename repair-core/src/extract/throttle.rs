//! Finds the rate that a server takes, once it keeps refusing calls.
//!
//! A server that limits the rate has nothing to spare when it refuses, so what it took between two refusals is its
//! rate. The throttle stays just below that, and tries more ever faster while nothing is refused.

use std::time::Duration;

use tokio::time::Instant;

/// Answers are judged at least so many at a time.
const LEAST_WINDOW: usize = 24;
/// So many refusals in a window are no accident, if they name a wait. Otherwise it takes two fifths of the window.
const LEAST_REFUSALS: usize = 4;
/// A rate is measured over at least so many calls.
const LEAST_MEASURED: u32 = 30;
/// A refusal within so many calls of the last shows a rate that is far too high.
const AT_ONCE: u32 = 3;
/// So many calls without a refusal show that slowing down has helped.
const CALM: u32 = 50;
/// If the rate has fallen to this part with no calm, the refusals do not come of the rate.
const FUTILE_FALL: f64 = 0.4;
const SLOWEST_RATE: f64 = 0.1;
const FIRST_STRIDE: Duration = Duration::from_millis(250);
const LEAST_STRIDE: Duration = Duration::from_secs(2);
/// After so many strides without a refusal, the limit is gone.
const MOST_STRIDES: f64 = 30.0;

pub(super) struct Throttle {
    window: Window,
    window_size: usize,
    /// The older is long enough to measure by, and the newer takes its place once it is too.
    stretches: [Stretch; 2],
    limit: Option<Limit>,
}

#[derive(Default)]
struct Window {
    answers: usize,
    refusals: usize,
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
    /// To what part the rate has fallen since the last calm.
    fall: f64,
}

impl Limit {
    fn strides(&self, now: Instant) -> f64 {
        now.saturating_duration_since(self.set_at).div_duration_f64(self.stride)
    }

    fn rate(&self, now: Instant) -> f64 {
        self.rate * (1.0 + 0.04 * self.strides(now).powi(3))
    }

    /// After a refusal. `None` if the limit is of no use.
    fn lowered(&self, proven_rate: f64, now: Instant, pause: Duration) -> Option<Self> {
        let refused_rate = self.rate(now);
        let lower = refused_rate * if self.sent < AT_ONCE { 0.5 } else { 0.85 };
        let rate = lower.max(0.99 * proven_rate).min(refused_rate).max(SLOWEST_RATE);
        // Each try that fails costs a refusal and the pause, so in the end tries must be rare beside both.
        let longest = LEAST_STRIDE.max(Duration::from_secs_f64(80.0 / rate)).max(30 * pause);
        let (stride, fall) = match self.sent {
            ..AT_ONCE => (self.stride, self.fall),
            AT_ONCE..CALM => (longest.min(4 * self.stride), self.fall * rate / refused_rate),
            CALM.. => (longest.min(4 * self.stride), 1.0),
        };
        (fall > FUTILE_FALL).then_some(Self { rate, set_at: now + pause, stride, sent: 0, fall })
    }
}

impl Throttle {
    pub(super) fn new(now: Instant, concurrency: usize) -> Self {
        let stretches = [Stretch { since: now, taken: 0 }; 2];
        Self { window: Window::default(), window_size: concurrency.max(LEAST_WINDOW), stretches, limit: None }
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
        self.window.answers += 1;
        if self.window.answers >= self.window_size {
            self.window = Window::default();
            if self.limit.is_none() {
                self.start_stretch(now);
            }
        }
    }

    /// `pause` is how long the server asks to wait.
    pub(super) fn refused(&mut self, sent_at: Instant, now: Instant, pause: Duration) {
        for stretch in self.stretches.iter_mut().filter(|stretch| stretch.since <= sent_at) {
            stretch.taken = stretch.taken.saturating_sub(1);
        }
        // A call from before the last change says nothing of the new rate.
        if let Some(limit) = self.limit.take_if(|limit| limit.sent > 0 && limit.set_at <= sent_at) {
            self.start_stretch(now);
            self.limit = limit.lowered(self.proven_rate(now), now, pause);
        }
        self.window.refusals += 1;
        let least = if pause.is_zero() { self.window_size.div_ceil(5) * 2 } else { LEAST_REFUSALS };
        if self.limit.is_none() && self.window.refusals >= least {
            let rate = self.proven_rate(now).max(1.0);
            self.limit = Some(Limit { rate, set_at: now + pause, stride: FIRST_STRIDE, sent: 0, fall: 1.0 });
        }
        self.answered(now);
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
