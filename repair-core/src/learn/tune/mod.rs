//! Learns a profile from labelled rows.

mod candidates;
mod copies;
mod learning;
mod meter;
mod rating;
mod readers;
mod scoring;
mod threshold;
mod trial;
mod tuning;

use std::fmt;
use std::sync::Arc;

use futures_util::future::BoxFuture;

use self::tuning::Tuning;
use super::Labelled;
use super::rows::{Progress, plan_for};
use crate::extract::{DEFAULT_CONCURRENCY, Extractor, Plan, Slots, typed_setters};
use crate::parse::check::Repairable;
use crate::profile::Profile;
use crate::repair::report::Error;

/// A builder, and a future of a [`Profile`]. From [`Extractor::tune`].
///
/// All rows teach the reader, and each is also read by a reader that has not seen it. With a model, half of the rows
/// choose the examples and teach the remedies and the confidence, and the other half choose the threshold.
/// It fails if the settings are wrong, if the client refuses its key or is down, or if no row gets a value.
#[must_use = "a tuning does nothing unless it is awaited"]
pub struct Tune<T> {
    plan: Plan<T>,
    rows: Labelled<T>,
    slots: Arc<Slots>,
    on_progress: Option<Progress>,
    max_error: f64,
    max_calls: Option<usize>,
    waives_promise: bool,
}

impl Extractor {
    /// Learns a [`Profile`] of the first client from labelled rows. Needs the feature `eval`.
    pub fn tune<T: Repairable + Send>(&self, rows: &Labelled<T>) -> Tune<T> {
        let plan = plan_for(self, rows);
        Tune {
            plan,
            rows: rows.clone(),
            slots: Slots::new(DEFAULT_CONCURRENCY),
            on_progress: None,
            max_error: 0.05,
            max_calls: None,
            waives_promise: false,
        }
    }
}

impl<T: Repairable + Send> Tune<T> {
    /// Sets the share of accepted values that may be wrong or missed, between 0 and 1. The default is 0.05.
    pub fn max_error(mut self, share: f64) -> Self {
        self.max_error = share;
        self
    }

    /// Caps the model calls. The default is five for each row and vote, and the least is one. With 0, the profile
    /// reads by its learned reader alone, and [never asks a model](Profile::needs_model).
    pub fn max_calls(mut self, calls: usize) -> Self {
        self.max_calls = Some(calls);
        self
    }

    /// Makes no promise, for when the rows are too few for one. The ordinary doubts then decide what needs review.
    pub fn no_promise(mut self) -> Self {
        self.waives_promise = true;
        self
    }

    /// How many more distinct, checked rows the promise would need even if no value were wrong. It costs nothing to ask.
    pub fn missing_rows(&self) -> usize {
        let halves = if self.max_calls == Some(0) { 1 } else { 2 };
        let checked = copies::distinct(&self.rows.rows).iter().filter(|row| row.is_checked()).count();
        let needed = if self.waives_promise { 0 } else { threshold::least_rows(self.max_error).saturating_mul(halves) };
        needed.saturating_sub(checked)
    }

    /// Calls `hook` at each model call, with the number of calls so far and the most that there may be.
    pub fn on_progress(mut self, hook: impl Fn(usize, usize) + Send + Sync + 'static) -> Self {
        self.on_progress = Some(Arc::new(hook));
        self
    }

    /// Sets how many rows run at once, at least one. The default is 8.
    pub fn concurrency(mut self, rows: usize) -> Self {
        self.slots = Slots::new(rows);
        self
    }

    typed_setters!(T; plan);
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
            .field("plan", &self.plan)
            .field("rows", &self.rows)
            .field("max_error", &self.max_error)
            .field("max_calls", &self.max_calls)
            .finish_non_exhaustive()
    }
}
