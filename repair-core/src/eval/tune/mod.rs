//! Learns a profile from labelled rows.

mod candidates;
mod learning;
mod meter;
mod threshold;
mod tuning;

use std::fmt;
use std::sync::Arc;

use futures_util::future::BoxFuture;

use self::tuning::Tuning;
use super::Labelled;
use super::rows::{Pace, Progress, job_for, pace_settings};
use crate::check::Repairable;
use crate::extract::{Extractor, Job, typed_settings, vote_setting};
use crate::report::Error;
use crate::trust::Profile;

/// A builder, and a future of a [`Profile`]. From [`Extractor::tune`].
///
/// Half of the rows choose the examples and teach the remedies and the confidence. The other half choose the threshold.
/// It fails if the settings are wrong, if the client refuses its key or is down, or if no row gets a value.
#[must_use = "a tuning does nothing unless it is awaited"]
pub struct Tune<T> {
    job: Job<T>,
    rows: Labelled<T>,
    pace: Pace,
    on_progress: Option<Progress>,
    max_error: f64,
    max_calls: Option<usize>,
}

impl Extractor {
    /// Learns a [`Profile`] of the first client from labelled rows. Needs the feature `eval`.
    pub fn tune<T: Repairable + Send>(&self, rows: &Labelled<T>) -> Tune<T> {
        let job = job_for(self, rows);
        Tune { job, rows: rows.clone(), pace: Pace::default(), on_progress: None, max_error: 0.05, max_calls: None }
    }
}

impl<T: Repairable + Send> Tune<T> {
    /// Sets the share of accepted fields that may be wrong, between 0 and 1. The default is 0.05.
    pub fn max_error(mut self, share: f64) -> Self {
        self.max_error = share;
        self
    }

    /// Caps the model calls. The default is five for each row and vote, and the least is one.
    pub fn max_calls(mut self, calls: usize) -> Self {
        self.max_calls = Some(calls);
        self
    }

    /// Calls `hook` at each model call, with the number of calls so far and the most that there may be.
    pub fn on_progress(mut self, hook: impl Fn(usize, usize) + Send + Sync + 'static) -> Self {
        self.on_progress = Some(Arc::new(hook));
        self
    }

    pace_settings!();
    typed_settings!(T);
    vote_setting!(job.extractor.settings);
}

impl<T: Repairable + Send> IntoFuture for Tune<T> {
    type Output = Result<Profile, Error>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async move { Tuning::new(self)?.run().await })
    }
}

impl<T> fmt::Debug for Tune<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tune")
            .field("job", &self.job)
            .field("rows", &self.rows)
            .field("max_error", &self.max_error)
            .field("max_calls", &self.max_calls)
            .finish_non_exhaustive()
    }
}
