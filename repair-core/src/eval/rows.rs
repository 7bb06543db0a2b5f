//! Runs labelled rows as a batch.

use std::sync::Arc;
use std::time::Duration;

use futures_util::{Stream, StreamExt, stream};

use super::Labelled;
use super::labelled::Row;
use crate::check::Repairable;
use crate::extract::{DEFAULT_CONCURRENCY, Extractor, Job, Pacer, Run};
use crate::message::Input;

pub(super) type Progress = Arc<dyn Fn(usize, usize) + Send + Sync>;

#[derive(Clone, Copy)]
pub(super) struct Pace {
    pub(super) concurrency: usize,
    pub(super) interval: Duration,
}

impl Default for Pace {
    fn default() -> Self {
        Self { concurrency: DEFAULT_CONCURRENCY, interval: Duration::ZERO }
    }
}

impl Pace {
    pub(super) fn apply<T>(self, job: &mut Job<T>) {
        job.pacer = Some(Arc::new(Pacer::new(self.interval, self.concurrency)));
    }

    /// The outcome of each piece of work, with its index, as they finish.
    pub(super) fn run<F: Future>(self, work: Vec<F>) -> impl Stream<Item = (usize, F::Output)> {
        let indexed = |(index, work): (usize, F)| async move { (index, work.await) };
        stream::iter(work.into_iter().enumerate().map(indexed).collect::<Vec<_>>()).buffer_unordered(self.concurrency)
    }
}

pub(super) fn job_for<T: Repairable>(extractor: &Extractor, rows: &Labelled<T>) -> Job<T> {
    let mut job = Job::new(extractor.clone(), Input::default());
    job.set_parser(rows.parser.clone());
    job.is_labelled = true;
    job
}

/// No row is its own example.
pub(super) async fn start<T: Repairable + Send>(job: &Job<T>, row: &Row) -> Run<T> {
    let mut job = job.for_input(row.id.clone(), row.text.clone().into());
    if job.examples.iter().any(|example| example.input.text() == row.text) {
        job.examples = job.examples.iter().filter(|example| example.input.text() != row.text).cloned().collect();
        job.forms = Arc::default();
    }
    Run::in_turn(job).await
}

/// The setters of a builder with a `pace`.
macro_rules! pace_settings {
    () => {
        /// Sets how many rows run at once, at least one. The default is 8.
        pub fn concurrency(mut self, rows: usize) -> Self {
            self.pace.concurrency = rows.max(1);
            self
        }

        /// Spaces the model calls evenly. 0 is no limit.
        pub fn requests_per_minute(mut self, requests: u32) -> Self {
            self.pace.interval = std::time::Duration::from_secs(60).checked_div(requests).unwrap_or_default();
            self
        }
    };
}

pub(super) use pace_settings;
