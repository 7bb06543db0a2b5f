use std::collections::VecDeque;
use std::fmt;
use std::sync::{Mutex, PoisonError};

use super::{Observation, Observer};

/// The rate must fall to this part of the threshold before the alert can fire again, or it would flap.
const REARM_AT: f64 = 0.8;

/// Calls back when too many of the latest extractions needed repair: they asked again, or ended on a reply with issues.
///
/// It fires once when the rate over a full window passes the threshold, and again only after the rate has fallen to
/// four fifths of it.
///
/// ```
/// let alert = repair_core::observe::Alert::new(100, 0.2, |rate| eprintln!("{:.0}% need repair", rate * 100.0));
/// ```
pub struct Alert {
    size: usize,
    threshold: f64,
    callback: Box<dyn Fn(f64) + Send + Sync>,
    window: Mutex<Window>,
}

#[derive(Default)]
struct Window {
    latest: VecDeque<bool>,
    repairs: usize,
    has_fired: bool,
}

impl Alert {
    /// `window` counts extractions that got a reply; `threshold` is a share from 0 to 1. The callback gets the rate.
    pub fn new(window: usize, threshold: f64, callback: impl Fn(f64) + Send + Sync + 'static) -> Self {
        Self { size: window.max(1), threshold, callback: Box::new(callback), window: Mutex::default() }
    }

    fn slide(&self, needed_repair: bool) -> Option<f64> {
        let mut window = self.window.lock().unwrap_or_else(PoisonError::into_inner);
        window.latest.push_back(needed_repair);
        window.repairs += usize::from(needed_repair);
        if window.latest.len() > self.size && window.latest.pop_front() == Some(true) {
            window.repairs -= 1;
        }
        let rate = window.repairs as f64 / self.size as f64;
        let fires = !window.has_fired && window.latest.len() == self.size && rate > self.threshold;
        window.has_fired = fires || window.has_fired && rate > self.threshold * REARM_AT;
        fires.then_some(rate)
    }
}

impl Observer for Alert {
    fn observe(&self, seen: &Observation<'_>) {
        let record = seen.record();
        if record.attempts > 0
            && !record.is_cancelled()
            && let Some(rate) = self.slide(record.retries > 0 || record.last_layer.is_some())
        {
            (self.callback)(rate);
        }
    }
}

impl fmt::Debug for Alert {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Alert").field("window", &self.size).field("threshold", &self.threshold).finish_non_exhaustive()
    }
}
