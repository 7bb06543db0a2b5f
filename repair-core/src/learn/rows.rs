//! Runs labelled rows as a batch.

use std::sync::Arc;

use futures_util::{Stream, StreamExt, stream};

use super::Labelled;
use super::labelled::LabelledRow;
use crate::client::Example;
use crate::extract::{Extractor, Plan, Run, Slots};
use crate::parse::check::Repairable;
use crate::repair::report::{Error, Report};

pub(super) type Progress = Arc<dyn Fn(usize, usize) + Send + Sync>;

/// The outcome of each piece of work, with its index, as they finish.
pub(super) fn run_all<F: Future>(work: Vec<F>, slots: &Slots) -> impl Stream<Item = (usize, F::Output)> + use<F> {
    let indexed = |(index, work): (usize, F)| async move { (index, work.await) };
    stream::iter(work.into_iter().enumerate().map(indexed).collect::<Vec<_>>()).buffer_unordered(slots.concurrency)
}

pub(super) fn plan_for<T: Repairable + Send>(extractor: &Extractor, rows: &Labelled<T>) -> Plan<T> {
    let mut plan = extractor.plan().parser(rows.parser.clone());
    plan.hides_own_example = true;
    plan
}

pub(super) async fn start<T: Repairable + Send>(plan: &Plan<T>, row: &LabelledRow, slots: &Arc<Slots>) -> Run<T> {
    let mut plan = plan.clone();
    let is_own = |example: &Example| example.input.document().text() == row.text();
    if plan.examples.iter().any(is_own) {
        plan.set_examples(plan.examples.iter().filter(|example| !is_own(example)).cloned().collect());
    }
    Run::in_batch(plan, row.document.clone().into(), row.id.clone(), Arc::clone(slots)).await
}

pub(super) async fn extract<T: Repairable + Send>(
    plan: &Plan<T>,
    row: &LabelledRow,
    slots: &Arc<Slots>,
) -> Result<Report, Error> {
    start(plan, row, slots).await.finish().await.map(|finished| finished.report)
}
