use std::fmt;
use std::sync::Arc;

use futures_util::StreamExt;
use futures_util::future::BoxFuture;
use tokio::time::Instant;

use super::evaluation::RowResult;
use super::labelled::Row;
use super::rows::{Pace, Progress, job_for, pace_settings, start};
use super::{Evaluation, Labelled};
use crate::check::Repairable;
use crate::extract::{Extractor, Job, profile_setting, typed_settings, vote_setting};
use crate::report::{Error, Report};

/// A builder, and a future of an [`Evaluation`]. From [`Extractor::evaluate`].
///
/// It yields after each row, so dropping it then starts no further one.
#[must_use = "an evaluation does nothing unless it is awaited"]
pub struct Evaluate<T> {
    job: Job<T>,
    rows: Labelled<T>,
    pace: Pace,
    on_progress: Option<Progress>,
}

impl Extractor {
    /// Extracts each labelled row, and measures the results. A row that fails is a result too. Needs the feature `eval`.
    pub fn evaluate<T: Repairable + Send>(&self, rows: &Labelled<T>) -> Evaluate<T> {
        Evaluate { job: job_for(self, rows), rows: rows.clone(), pace: Pace::default(), on_progress: None }
    }
}

impl<T: Repairable + Send> Evaluate<T> {
    /// Calls `hook` after each row, with the number of rows that are done and of all.
    pub fn on_progress(mut self, hook: impl Fn(usize, usize) + Send + Sync + 'static) -> Self {
        self.on_progress = Some(Arc::new(hook));
        self
    }

    pace_settings!();
    typed_settings!(T);
    vote_setting!(job.extractor.settings);
    profile_setting!();

    async fn run(mut self) -> Evaluation {
        self.pace.apply(&mut self.job);
        let started = Instant::now();
        let mut results = Vec::new();
        let mut finished = self.pace.run(self.rows.rows.iter().map(|row| extract(&self.job, row)).collect());
        while let Some((index, result)) = finished.next().await {
            results.push((index, mark(&self.rows, &self.rows.rows[index], &result)));
            if let Some(hook) = &self.on_progress {
                hook(results.len(), self.rows.len());
            }
            // Rows that end at once would leave the caller no moment to drop this future.
            tokio::task::yield_now().await;
        }
        results.sort_by_key(|(index, _)| *index);
        Evaluation::new(results.into_iter().map(|(_, result)| result).collect(), started.elapsed())
    }
}

pub(super) async fn extract<T: Repairable + Send>(job: &Job<T>, row: &Row) -> Result<Report, Error> {
    start(job, row).await.finish().await.map(|done| done.report)
}

pub(super) fn mark<T: Repairable>(rows: &Labelled<T>, row: &Row, result: &Result<Report, Error>) -> RowResult {
    let document = result.as_ref().ok().and_then(Report::document);
    RowResult::new(&row.id, result, rows.mark(row, document.map(|document| &document.json)))
}

impl<T: Repairable + Send> IntoFuture for Evaluate<T> {
    type Output = Evaluation;
    type IntoFuture = BoxFuture<'static, Evaluation>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(self.run())
    }
}

impl<T> fmt::Debug for Evaluate<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Evaluate").field("job", &self.job).field("rows", &self.rows).finish_non_exhaustive()
    }
}
