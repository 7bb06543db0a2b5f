//! A job while it runs. Documents are read, and rows are made and written, on threads of their own, so that neither
//! holds up the calls.

use std::collections::HashSet;
use std::future::{pending, ready};
use std::num::NonZeroUsize;
use std::pin::pin;
use std::time::Instant;

use futures_util::future::BoxFuture;
use futures_util::stream::BoxStream;
use futures_util::{Stream, StreamExt, stream};
use repair_core::{Digest, FailureScope, Plan, Repairable};
use serde::Serialize;
use tokio::sync::mpsc;
use tokio::task::{JoinHandle, spawn_blocking};

use crate::copies::Copies;
use crate::error::{Error, Result};
use crate::input::{Source, Unread};
use crate::job::spec_of;
use crate::output::Output;
use crate::review::Review;
use crate::{Draft, Entry, Failure, Outcome, Row, Stop, Summary, Watch};

/// So many inputs are found ahead of the model.
const READ_AHEAD: usize = 32;
/// So many results may wait to be written.
const BACKLOG: usize = 64;

pub(crate) type RowHook = Box<dyn FnMut(&Row, &Summary) + Send>;

/// What the caller has set to end a run early.
#[derive(Default)]
pub(crate) struct Limits {
    pub(crate) token_budget: Option<u64>,
    pub(crate) interruption: Option<BoxFuture<'static, ()>>,
}

/// One document's result, whose spans may still have to be found.
pub(crate) struct Finished {
    failure: Option<(FailureScope, String)>,
    tokens: u64,
    row: Box<dyn FnOnce() -> Row + Send>,
}

impl From<Outcome> for Finished {
    fn from(Outcome { row, scope }: Outcome) -> Self {
        let failure = scope.zip(row.error.as_ref().map(|error| error.message.clone()));
        Self { failure, tokens: row.usage.total_tokens(), row: Box::new(|| row) }
    }
}

/// The wanted documents in their order, and the task that goes through the inputs.
pub(crate) fn read_ahead(
    source: Source,
    mut wanted: HashSet<Digest>,
) -> (BoxStream<'static, Entry>, JoinHandle<Result<()>>) {
    let (sender, mut receiver) = mpsc::channel(READ_AHEAD);
    let send = move |unread| sender.blocking_send(unread).map_err(|_| Error::new("the run has ended"));
    let finding = spawn_blocking(move || match source {
        Source::Found(inputs) => {
            inputs.for_each(|unread| if wanted.remove(&unread.key) { send(unread) } else { Ok(()) })
        }
        Source::Live(lines) => lines.for_each(send),
    });
    // Several at once, so that the task is not woken for each.
    let found =
        stream::poll_fn(move |context| receiver.poll_recv(context)).ready_chunks(READ_AHEAD).flat_map(stream::iter);
    let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
    (found.map(read).buffered(cores).boxed(), finding)
}

async fn read(unread: Unread) -> Entry {
    if !unread.is_file() {
        return unread.read();
    }
    let id = unread.id.clone();
    let reading = spawn_blocking(move || unread.read());
    reading.await.unwrap_or_else(|error| Entry { id, document: Err(Failure::unreadable(error)) })
}

pub(crate) fn through_plan<T: Repairable + Serialize + Send>(
    plan: &Plan<T>,
    schema: Digest,
    concurrency: Option<usize>,
    entries: BoxStream<'static, Entry>,
) -> impl Stream<Item = Finished> + use<T> {
    let (set_aside, mut unreadable) = mpsc::unbounded_channel();
    let readable = entries.filter_map(move |Entry { id, document }| {
        ready(match document {
            Ok(document) => Some((id, document.into())),
            Err(failure) => {
                let _ = set_aside.send(Outcome::failed(id, schema, failure));
                None
            }
        })
    });
    let mut batch = plan.batch(readable);
    if let Some(calls) = concurrency {
        batch = batch.concurrency(calls);
    }
    let plan = plan.clone();
    let answered = batch.with_report().map(move |(_, result)| match result {
        Ok(done) => {
            let tokens = done.report.usage().total_tokens();
            Finished { failure: None, tokens, row: Box::new(move || Row::new(schema, Ok(&done))) }
        }
        Err(error) => {
            let mut outcome = Outcome::new::<T>(schema, Err(&error));
            outcome.row.draft = plan.draft_of(&error).and_then(|draft| Draft::new(&draft));
            outcome.into()
        }
    });
    stream::select(answered, stream::poll_fn(move |context| unreadable.poll_recv(context)).map(Finished::from))
}

/// All that is told of each row.
pub(crate) struct Sinks {
    pub(crate) plan: Option<Digest>,
    pub(crate) reader: Digest,
    pub(crate) output: Output,
    pub(crate) review: Option<Review>,
    pub(crate) copies: Copies,
    pub(crate) keeps_drafts: bool,
    pub(crate) summary: Summary,
    pub(crate) on_row: Option<RowHook>,
}

impl Sinks {
    /// Until the results end, or something stops the run.
    pub(crate) async fn take(self, results: impl Stream<Item = Finished>, left: usize, limits: Limits) -> Result<Self> {
        let (sender, receiver) = mpsc::channel(BACKLOG);
        let writing = spawn_blocking(move || self.write_all(receiver));
        let stop = tokio::select! {
            biased;
            () = limits.interruption.unwrap_or_else(|| Box::pin(pending())) => Some(Stop::Interrupted),
            stop = forward(results, sender, left, limits.token_budget) => stop,
        };
        let mut sinks = writing.await.map_err(Error::new)??;
        sinks.summary.stop = stop;
        Ok(sinks)
    }

    fn write_all(mut self, mut results: mpsc::Receiver<Finished>) -> Result<Self> {
        let started = Instant::now();
        let own_spec = self.plan.map(|plan| spec_of(plan, self.reader));
        let mut waiting = Vec::new();
        while results.blocking_recv_many(&mut waiting, BACKLOG) > 0 {
            let mut rows: Vec<_> = waiting.drain(..).map(|finished| (finished.row)()).collect();
            for row in rows.iter_mut().filter(|row| row.source.is_some()) {
                row.spec = own_spec.or_else(|| Some(spec_of(row.spec?, self.reader)));
            }
            let copies: Vec<_> = rows.iter().flat_map(|row| self.copies.of(row)).collect();
            rows.extend(copies);
            self.write(rows)?;
        }
        self.summary.elapsed = started.elapsed();
        Ok(self)
    }

    /// A draft goes to the review page in any case, so that nobody has to type a whole document.
    pub(crate) fn write(&mut self, mut rows: Vec<Row>) -> Result<()> {
        let drafts: Vec<_> = rows.iter_mut().map(|row| row.draft.take_if(|_| !self.keeps_drafts)).collect();
        self.output.write(&rows)?;
        for (mut row, draft) in rows.into_iter().zip(drafts) {
            self.summary.add(&row);
            if let Some(hook) = &mut self.on_row {
                hook(&row, &self.summary);
            }
            if let Some(review) = &mut self.review {
                row.draft = row.draft.or(draft);
                review.add(row);
            }
        }
        Ok(())
    }
}

async fn forward(
    results: impl Stream<Item = Finished>,
    writer: mpsc::Sender<Finished>,
    mut left: usize,
    budget: Option<u64>,
) -> Option<Stop> {
    let mut results = pin!(results);
    let mut watch = Watch::default();
    let mut tokens = 0_u64;
    while let Some(finished) = results.next().await {
        let stop = watch.see(finished.failure.as_ref().map(|(scope, reason)| (*scope, reason.as_str())));
        tokens = tokens.saturating_add(finished.tokens);
        left = left.saturating_sub(1);
        if !matches!(stop, Some(Stop::Mistake(_))) {
            // A writer that has ended has an error of its own.
            writer.send(finished).await.ok()?;
        }
        if stop.is_some() {
            return stop;
        }
        if left > 0 && budget.is_some_and(|budget| tokens >= budget) {
            return Some(Stop::Budget);
        }
    }
    None
}
