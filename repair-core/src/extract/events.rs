//! One extraction as a stream of its steps, for interfaces.

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll};

use futures_util::stream::BoxStream;
use futures_util::{Stream, StreamExt};
use tokio::sync::mpsc;

use super::Job;
use super::call::Call;
use super::generated::generated;
use super::run::Run;
use crate::check::Repairable;
use crate::client::{Chunk, ClientError, Reply};
use crate::json::Json;
use crate::parser::partial_json;
use crate::report::{Attempt, Error, Extracted};
use crate::schema::{Framing, WRAPPER};

/// A snapshot is taken when the text has grown by this part, which keeps all the reading linear in the reply.
const GROWTH: usize = 16;

/// A step of an extraction. With votes, the steps are those of the first.
#[derive(Debug)]
#[non_exhaustive]
pub enum Event<T> {
    /// A call begins, so earlier snapshots are void. After a failure of the client, the number repeats.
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
}

/// Unfinished JSON. No rule has been checked, so it is for display only. It displays and serializes in the order written.
#[derive(Clone, Debug, PartialEq)]
pub struct Partial(Json);

impl Partial {
    /// The snapshot as a `Value`.
    pub fn to_value(&self) -> serde_json::Value {
        self.0.to_value()
    }
}

impl fmt::Display for Partial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0)
    }
}

impl serde::Serialize for Partial {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

/// A stream of [`Event`]s that ends in [`Event::Done`] or an error. From [`Extraction::events`](super::Extraction::events).
#[must_use = "a stream does nothing unless it is polled"]
pub struct Events<T>(BoxStream<'static, Result<Event<T>, Error>>);

impl<T: Repairable + Send> Events<T> {
    pub(super) fn new(job: Job<T>) -> Self {
        Self(generated(|sender| async move {
            let done = Run::new(job, Some(Watcher(sender.clone()))).finish().await;
            let _ = sender.send(done.map(Event::Done)).await;
        }))
    }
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

pub(super) struct Watcher<T>(mpsc::Sender<Result<Event<T>, Error>>);

impl<T> Watcher<T> {
    async fn tell(&self, event: Event<T>) {
        // The receiver is dropped only together with this work.
        let _ = self.0.send(Ok(event)).await;
    }

    pub(super) async fn failed(&self, attempts: &[Attempt]) {
        for attempt in attempts {
            self.tell(Event::Failed(attempt.clone())).await;
        }
    }

    /// One streamed call. `framing` is `None` if the reply will hold only some fields, which make no snapshot.
    pub(super) async fn call(
        &self,
        call: Call<'_>,
        attempt: u32,
        framing: Option<Framing>,
        most_bytes: usize,
    ) -> Result<Reply, ClientError> {
        self.tell(Event::Started { attempt }).await;
        let mut listener = call.stream(most_bytes).await?;
        let mut snapshots = Snapshots::default();
        loop {
            let more = match listener.next().await? {
                Chunk::Done(reply) => return Ok(reply),
                Chunk::Text(more) => more,
            };
            if let Some(partial) = framing.and_then(|framing| snapshots.push(&more, framing)) {
                self.tell(Event::Partial(partial)).await;
            }
        }
    }
}

#[derive(Default)]
struct Snapshots {
    text: String,
    read_up_to: usize,
    last: Option<Json>,
}

impl Snapshots {
    /// Gives a snapshot if one is due, and differs from the last.
    fn push(&mut self, more: &str, framing: Framing) -> Option<Partial> {
        self.text.push_str(more);
        if self.text.len() - self.read_up_to <= self.read_up_to / GROWTH {
            return None;
        }
        self.read_up_to = self.text.len();
        let mut json = partial_json(&self.text)?;
        if framing.wrapped {
            json = json.get(WRAPPER)?.clone();
        }
        if self.last.as_ref() == Some(&json) {
            return None;
        }
        self.last = Some(json.clone());
        Some(Partial(json))
    }
}
