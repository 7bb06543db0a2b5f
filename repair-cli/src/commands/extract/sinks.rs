//! Takes each document's result, and decides whether the run goes on.

use std::num::NonZeroU64;
use std::pin::pin;

use futures_util::{Stream, StreamExt};
use repair_core::Extracted;
use serde_json::Value;
use tokio::sync::mpsc;
use tokio::task::spawn_blocking;

use super::tally::Tally;
use crate::input::Remarks;
use crate::output::Output;
use crate::review::Review;
use crate::row::Row;
use crate::stop::{Omen, Outcome, Stop, Watch, interruption};

/// So many results may wait to be written.
const BACKLOG: usize = 64;

pub(super) enum Finished {
    /// Its spans are still to be found.
    Value(String, Box<Extracted<Value>>, Remarks),
    Outcome(Box<Outcome>),
}

/// All that is told of each row.
pub(super) struct Sinks {
    pub(super) schema_hash: String,
    pub(super) output: Output,
    pub(super) review: Option<Review>,
    pub(super) tally: Tally,
}

impl Finished {
    pub(super) fn of(outcome: Outcome) -> Self {
        Self::Outcome(Box::new(outcome))
    }

    /// With the error's words.
    fn omen(&self) -> (Omen, &str) {
        match self {
            Self::Value(..) => (Omen::Nothing, ""),
            Self::Outcome(outcome) => (outcome.omen, outcome.row.error.as_ref().map_or("", |error| &error.message)),
        }
    }

    fn tokens(&self) -> u64 {
        match self {
            Self::Value(_, done, _) => done.report.usage().total_tokens(),
            Self::Outcome(outcome) => outcome.row.usage.input_tokens.saturating_add(outcome.row.usage.output_tokens),
        }
    }

    fn into_row(self, schema_hash: &str) -> Row {
        match self {
            Self::Value(id, done, remarks) => Outcome::new(id, schema_hash, Ok(*done), remarks).row,
            Self::Outcome(outcome) => outcome.row,
        }
    }
}

impl Sinks {
    /// Until the results end, or something stops the run. Rows are made and written on a thread of their own, so
    /// that they do not hold up the calls.
    pub(super) async fn take(
        self,
        results: impl Stream<Item = Finished>,
        budget: Option<NonZeroU64>,
    ) -> anyhow::Result<(Self, Option<Stop>)> {
        let left = self.tally.left();
        let (sender, receiver) = mpsc::channel(BACKLOG);
        let writing = spawn_blocking(move || self.write_all(receiver));
        let stop = tokio::select! {
            biased;
            stop = interruption() => Some(stop),
            stop = forward(results, sender, left, budget) => stop,
        };
        Ok((writing.await??, stop))
    }

    fn write_all(mut self, mut results: mpsc::Receiver<Finished>) -> anyhow::Result<Self> {
        self.tally.start();
        let mut waiting = Vec::new();
        while results.blocking_recv_many(&mut waiting, BACKLOG) > 0 {
            let rows: Vec<_> = waiting.drain(..).map(|finished| finished.into_row(&self.schema_hash)).collect();
            self.tally.aside(|| self.output.write(&rows))?;
            for row in rows {
                self.tally.add(&row);
                if let Some(review) = &mut self.review {
                    review.add(row);
                }
            }
        }
        self.tally.finish();
        Ok(self)
    }
}

async fn forward(
    results: impl Stream<Item = Finished>,
    writer: mpsc::Sender<Finished>,
    mut left: usize,
    budget: Option<NonZeroU64>,
) -> Option<Stop> {
    let mut results = pin!(results);
    let mut watch = Watch::default();
    let mut tokens = 0_u64;
    while let Some(finished) = results.next().await {
        let (omen, reason) = finished.omen();
        let stop = watch.see(omen, reason);
        tokens = tokens.saturating_add(finished.tokens());
        left = left.saturating_sub(1);
        if omen != Omen::Mistake {
            // A writer that has ended has an error of its own.
            writer.send(finished).await.ok()?;
        }
        if stop.is_some() {
            return stop;
        }
        if left > 0 && budget.is_some_and(|budget| tokens >= budget.get()) {
            return Some(Stop::Failed("--total-token-budget is spent".into()));
        }
    }
    None
}
