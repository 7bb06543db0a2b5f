//! One extraction as a stream of its steps, for interfaces.

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use futures_util::stream::BoxStream;
use futures_util::{Stream, StreamExt};
use tokio::sync::mpsc;

use super::Job;
use super::listen::{Listener, generated};
use super::run::Run;
use crate::align::Framing;
use crate::check::Repairable;
use crate::client::{Chunk, Client, ClientError, Reply, Request};
use crate::json::Json;
use crate::parser::partial_json;
use crate::repair::{Attempt, Error, Extracted};
use crate::schema::WRAPPER;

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
        client: &dyn Client,
        request: &Request,
        framing: Option<Framing>,
        timeout: Duration,
        room: usize,
    ) -> Result<Reply, ClientError> {
        self.tell(Event::Started { attempt: request.attempt() }).await;
        let mut listener = Listener::open(client, request, timeout, room).await?;
        let (mut text, mut read_up_to, mut last) = (String::new(), 0, None);
        loop {
            match listener.next().await? {
                Chunk::Done(reply) => return Ok(reply),
                Chunk::Text(more) => text.push_str(&more),
            }
            let Some(framing) = framing.filter(|_| text.len() - read_up_to > read_up_to / GROWTH) else { continue };
            read_up_to = text.len();
            let json = partial_json(&text)
                .and_then(|json| if framing.wrapped { json.get(WRAPPER).cloned() } else { Some(json) });
            if let Some(json) = json.filter(|json| last.as_ref() != Some(json)) {
                self.tell(Event::Partial(Partial(last.insert(json).clone()))).await;
            }
        }
    }
}
