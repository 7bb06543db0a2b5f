use std::fmt;
use std::sync::Arc;

use futures_util::StreamExt;
use futures_util::future::BoxFuture;
use tokio::time::Instant;

use super::evaluation::RowResult;
use super::labelled::LabelledRow;
use super::rows::{Progress, extract, plan_for, run_all};
use super::{Evaluation, Labelled};
use crate::extract::{DEFAULT_CONCURRENCY, Extractor, Plan, Slots, profile_setter, typed_setters};
use crate::parse::check::Repairable;
use crate::repair::report::{Error, Report};

/// A builder, and a future of an [`Evaluation`]. From [`Extractor::evaluate`].
///
/// It yields after each row, so dropping it then starts no further one.
#[must_use = "an evaluation does nothing unless it is awaited"]
pub struct Evaluate<T> {
    plan: Plan<T>,
    rows: Labelled<T>,
    slots: Arc<Slots>,
    on_progress: Option<Progress>,
}

impl Extractor {
    /// Extracts each labelled row that has nothing unchecked, and measures the results.
    /// A row that fails is a result too. Needs the feature `eval`.
    pub fn evaluate<T: Repairable + Send>(&self, rows: &Labelled<T>) -> Evaluate<T> {
        Evaluate {
            plan: plan_for(self, rows),
            rows: rows.clone(),
            slots: Slots::new(DEFAULT_CONCURRENCY),
            on_progress: None,
        }
    }
}

impl<T: Repairable + Send> Evaluate<T> {
    /// Shows the model each of these rows as a worked example.
    pub fn examples(mut self, rows: &Labelled<T>) -> Self {
        self.plan = self.plan.examples(rows);
        self
    }

    /// Calls `hook` after each row, with the number of rows that are done and of all.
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
    profile_setter!(plan);

    async fn run(self) -> Evaluation {
        let started = Instant::now();
        let mut results = Vec::new();
        let rows: Vec<_> = self.rows.rows.iter().filter(|row| row.is_checked()).collect();
        let work = rows.iter().map(|row| extract(&self.plan, row, &self.slots));
        let mut finished = run_all(work.collect(), &self.slots);
        while let Some((index, result)) = finished.next().await {
            results.push((index, mark(&self.rows, rows[index], &result)));
            if let Some(hook) = &self.on_progress {
                hook(results.len(), rows.len());
            }
            // Rows that end at once would leave the caller no moment to drop this future.
            tokio::task::yield_now().await;
        }
        results.sort_by_key(|(index, _)| *index);
        let promise = self.plan.profile.as_ref().and_then(|profile| profile.threshold().map(|_| profile.max_error()));
        Evaluation::new(results.into_iter().map(|(_, result)| result).collect(), started.elapsed(), promise)
    }
}

pub(super) fn mark<T: Repairable>(rows: &Labelled<T>, row: &LabelledRow, result: &Result<Report, Error>) -> RowResult {
    let answer = result.as_ref().ok().and_then(Report::answer);
    RowResult::new(&row.id, result, rows.mark(row, answer.map(|answer| &answer.json)))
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
        f.debug_struct("Evaluate").field("plan", &self.plan).field("rows", &self.rows).finish_non_exhaustive()
    }
}
