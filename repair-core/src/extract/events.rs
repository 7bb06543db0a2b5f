//! One extraction as a stream of its steps, for interfaces.

use std::fmt;
use std::pin::Pin;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll};

use futures_util::stream::{self, BoxStream, PollNext};
use futures_util::{Stream, StreamExt};
use serde::{Serialize, Serializer};
use tokio::sync::mpsc;

use super::Plan;
use super::call::Call;
use super::run::Run;
use super::snapshots::{Partial, Snapshots};
use crate::client::{Chunk, ClientError, Input, Reply};
use crate::evidence::Field;
use crate::model::issue::Issue;
use crate::model::json::Json;
use crate::model::schema::Framing;
use crate::parse::check::Repairable;
use crate::parse::parser::{Parser, Previewer};
use crate::repair::report::{Attempt, Draft, Error, Extracted, Verdict};

/// A step of an extraction. With votes, the steps are those of the first.
///
/// It serializes for a front end, with no raw reply: `{"type": "started", "attempt"}`, `{"type": "partial", "value"}` as
/// [`Partial::decode`] has it, `{"type": "failed", "verdict", "issues"}` and
/// `{"type": "done", "value", "needs_review", "fields", "warnings"}`. A draft is `{"type": "draft", "value", "issues",
/// "fields", "warnings"}`.
#[derive(Debug)]
#[non_exhaustive]
pub enum Event<T> {
    /// A call begins, so earlier snapshots are void; one that still holds is sent again at once.
    /// After a failure of the client, the number repeats.
    #[non_exhaustive]
    Started {
        /// Which generation this is for its client, from 1.
        attempt: u32,
    },
    /// What the model has written so far.
    Partial(Partial),
    /// A reply was not accepted; see its verdict and issues.
    Failed(Attempt),
    /// The validated value. It is the last event.
    Done(Extracted<T>),
    /// Under [`best_effort`](crate::Extraction::best_effort), the last event if no attempt was valid.
    Draft(Draft<T>),
}

/// The form of an [`Event`] for a front end.
#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Sent<'a, T> {
    Started { attempt: u32 },
    Partial { value: Json },
    Failed { verdict: Verdict, issues: Vec<&'a Issue> },
    Done { value: &'a T, needs_review: bool, fields: &'a [Field], warnings: &'a [Issue] },
    Draft { value: &'a T, issues: &'a [Issue], fields: &'a [Field], warnings: &'a [Issue] },
}

impl<T: Serialize> Serialize for Event<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let sent = match self {
            Self::Started { attempt } => Sent::Started { attempt: *attempt },
            Self::Partial(partial) => Sent::Partial { value: partial.aligned() },
            Self::Failed(attempt) => {
                Sent::Failed { verdict: attempt.verdict(), issues: attempt.issues().into_iter().flatten().collect() }
            }
            Self::Done(Extracted { value, report }) => Sent::Done {
                value,
                needs_review: report.needs_review(),
                fields: report.fields(),
                warnings: report.warnings(),
            },
            Self::Draft(Draft { value, issues, report }) => {
                Sent::Draft { value, issues, fields: report.fields(), warnings: report.warnings() }
            }
        };
        sent.serialize(serializer)
    }
}

/// A stream of [`Event`]s that ends in [`Event::Done`] or an error. From [`Extraction::events`](super::Extraction::events).
#[must_use = "a stream does nothing unless it is polled"]
pub struct Events<T>(BoxStream<'static, Result<Event<T>, Error>>);

impl<T: Repairable + Send> Events<T> {
    pub(super) fn new(plan: Plan<T>, input: Input, id: Option<String>) -> Self {
        let last_event = |draft: Draft<T>| {
            if draft.report.is_draft() { Event::Draft(draft) } else { Event::Done(draft.into_valid()) }
        };
        Self(sent_by(move |sender| async move {
            let mut run = Run::new(plan, input, id);
            run.watcher = Some(Watcher { sender: sender.clone(), last_snapshot: Mutex::default() });
            let _ = sender.send(run.finish().await.map(last_event)).await;
        }))
    }
}

/// A stream of what `work` sends. The work runs only while the stream is polled, and is dropped with it.
pub(super) fn sent_by<I, F>(work: impl FnOnce(mpsc::Sender<I>) -> F) -> BoxStream<'static, I>
where
    I: Send + 'static,
    F: Future<Output = ()> + Send + 'static,
{
    let (sender, mut receiver) = mpsc::channel(1);
    let working = stream::once(work(sender)).filter_map(|()| async { None });
    let received = stream::poll_fn(move |context| receiver.poll_recv(context));
    // With the work first, what it sends is given at once, with no turn through the runtime.
    stream::select_with_strategy(working, received, |(): &mut ()| PollNext::Left).boxed()
}

impl<T> Stream for Events<T> {
    type Item = Result<Event<T>, Error>;

    fn poll_next(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.get_mut().0.poll_next_unpin(context)
    }
}

impl<T> fmt::Debug for Events<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Events").finish_non_exhaustive()
    }
}

pub(super) struct Watcher<T> {
    sender: mpsc::Sender<Result<Event<T>, Error>>,
    last_snapshot: Mutex<Option<Partial>>,
}

impl<T> Watcher<T> {
    async fn tell(&self, event: Event<T>) {
        // The receiver is dropped only together with this work.
        let _ = self.sender.send(Ok(event)).await;
    }

    fn last_snapshot(&self) -> MutexGuard<'_, Option<Partial>> {
        self.last_snapshot.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn show(&self, partial: Option<Partial>) {
        if let Some(partial) = partial {
            *self.last_snapshot() = Some(partial.clone());
            self.tell(Event::Partial(partial)).await;
        }
    }

    pub(super) async fn started(&self, attempt: u32) {
        self.tell(Event::Started { attempt }).await;
    }

    pub(super) async fn failed(&self, attempts: &[Attempt]) {
        for attempt in attempts {
            self.tell(Event::Failed(attempt.clone())).await;
        }
    }

    /// Shows what the parts of a long text have given so far.
    pub(super) async fn merged<V: Repairable>(&self, json: String, parser: &Parser<V>) {
        self.show(Some(Partial::new(json, parser.previewer(Framing::default())))).await;
    }

    /// One streamed call. Without a `previewer` the reply holds only some of the value, and the last snapshot stands.
    pub(super) async fn call(
        &self,
        call: Call<'_>,
        attempt: u32,
        previewer: Option<Previewer>,
        most_bytes: usize,
    ) -> Result<Reply, ClientError> {
        self.started(attempt).await;
        let last = self.last_snapshot().take();
        if previewer.is_none() {
            self.show(last).await;
        }
        let mut snapshots = previewer.map(Snapshots::new);
        let mut listener = call.stream(most_bytes).await?;
        loop {
            match listener.next().await? {
                Chunk::Text(more) => self.show(snapshots.as_mut().and_then(|it| it.push(&more))).await,
                Chunk::Done(reply) => {
                    self.show(snapshots.as_mut().and_then(Snapshots::take)).await;
                    return Ok(reply);
                }
            }
        }
    }
}
