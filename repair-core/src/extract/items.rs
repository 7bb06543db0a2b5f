//! The items of a list, each judged and if need be repaired by itself as the reply arrives.

use std::collections::VecDeque;
use std::fmt;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll};

use futures_util::future::{Either, select};
use futures_util::stream::{self, BoxStream};
use futures_util::{FutureExt, Stream, StreamExt};
use tokio::sync::mpsc;

use super::call::Listener;
use super::generated::generated;
use super::run::{Done, Run};
use super::settings::typed_settings;
use super::{Job, Route};
use crate::check::Repairable;
use crate::client::{Chunk, ClientError};
use crate::repair::{Brief, Delivered, ListItem, ListLoop, Machine, RepairLoop};
use crate::report::{Ending, Error, Extracted};

/// How many chunks that have come already are taken in before an item is judged.
const READ_AHEAD_CHUNKS: usize = 16;

/// A builder, and a stream of a list's items in order. From [`Extractor::extract_items`](super::Extractor::extract_items).
///
/// An item that cannot be repaired is an `Err` in its place, and the stream goes on.
/// If the list itself is cut off or broken, its whole items come first and an `Err` last.
#[must_use = "a stream does nothing unless it is polled"]
pub struct Items<T> {
    job: Job<T>,
    running: Option<BoxStream<'static, Done<T>>>,
}

impl<T: Repairable + Send> Items<T> {
    pub(super) fn new(job: Job<T>) -> Self {
        Self { job, running: None }
    }

    /// Sets the id of the list's requests. Those that repair an item add `/` and its index.
    pub fn id(mut self, id: impl Into<String>) -> Self {
        self.job.id = Some(id.into());
        self
    }

    /// Gives each item with its report, whose paths start at the item. Its first attempt is the item as the list had it.
    pub fn with_report(mut self) -> impl Stream<Item = Result<Extracted<T>, Error>> + Send + Unpin {
        self.job.gives_reports = true;
        stream::poll_fn(move |context| self.poll_done(context))
    }

    typed_settings!([T]);

    fn poll_done(&mut self, context: &mut Context<'_>) -> Poll<Option<Done<T>>> {
        let start = || {
            let job = self.job.clone();
            generated(|sender| async move { Run::new(job, None).list(&sender).await })
        };
        self.running.get_or_insert_with(start).poll_next_unpin(context)
    }
}

impl<T: Repairable + Send> Stream for Items<T> {
    type Item = Result<T, Error>;

    fn poll_next(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.get_mut().poll_done(context).map_ok(|done| done.value)
    }
}

impl<T> fmt::Debug for Items<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Items").field(&self.job).finish()
    }
}

type Sender<T> = mpsc::Sender<Done<T>>;

/// One streamed reply, and the items of it that wait to be judged.
struct Feed<'a, T> {
    list: &'a mut ListLoop<T>,
    /// `None` once the reply has ended.
    listener: Option<Listener>,
    waiting: VecDeque<ListItem>,
    failure: Option<ClientError>,
}

impl<T: Repairable> Feed<'_, T> {
    /// Safe to cancel.
    async fn pull(&mut self) {
        let Some(listener) = &mut self.listener else { return };
        match listener.next().await {
            Ok(Chunk::Text(text)) => return self.waiting.extend(self.list.text(&text)),
            Ok(Chunk::Done(reply)) => self.waiting.extend(self.list.reply(reply)),
            Err(error) => self.failure = Some(error),
        }
        self.listener = None;
    }

    async fn next_item(&mut self) -> Option<ListItem> {
        while self.waiting.is_empty() && self.listener.is_some() {
            self.pull().await;
        }
        // The reply's cost may be known by now, and must count before an item's repair starts.
        for _ in 0..READ_AHEAD_CHUNKS {
            if self.listener.is_none() || self.pull().now_or_never().is_none() {
                break;
            }
        }
        self.waiting.pop_front()
    }

    /// Keeps reading while `work` runs: a server with one slot takes no repair until the list is written.
    async fn pull_during<R>(&mut self, work: impl Future<Output = R>) -> R {
        let mut work = pin!(work);
        while self.listener.is_some() {
            if let Either::Left((result, _)) = select(&mut work, pin!(self.pull())).await {
                return result;
            }
        }
        work.await
    }
}

impl<T: Repairable + Send> Run<T> {
    async fn list(&self, sender: &Sender<T>) {
        match self.escalating(|route| self.under_breaker(route, self.list_from(route, sender))).await {
            Ok(Extracted { value: first_loss, report }) => {
                let error = first_loss.map(|ending| Error::new(ending, report.clone()));
                self.observe(&report, error.as_ref());
            }
            Err(error) => {
                self.observe(error.report(), Some(&error));
                let _ = sender.send(Err(error)).await;
            }
        }
    }

    /// `Ok` once the whole list is delivered, with why its first lost item was lost.
    async fn list_from(&self, route: &Route, sender: &Sender<T>) -> Done<Option<Ending>> {
        let parser = self.job.parser.list();
        let schema = parser.schema().clone();
        let mut list = ListLoop::new(parser, self.brief(route, &schema));
        let mut delivered = Delivered::new();
        while !list.is_over() {
            let Ok(request) = self.next_request(route, &mut list).await else { break };
            let reading = async {
                let listener = self.call(route, &request).stream(self.job.parser.reply_limit()).await?;
                let mut feed =
                    Feed { list: &mut list, listener: Some(listener), waiting: VecDeque::new(), failure: None };
                while let Some(item) = feed.next_item().await {
                    feed.pull_during(self.deliver(&item, &mut delivered, sender)).await;
                }
                feed.failure.map_or(Ok(()), Err)
            };
            match self.clock.in_time(reading).await {
                Ok(Ok(())) => self.learn(route, &schema, &request, list.step_downs()),
                Ok(Err(error)) => drop(self.back_off(route, &mut list, error).await),
                Err(ending) => drop(list.abort(ending)),
            }
        }
        match list.finish(&delivered) {
            (report, Some(ending)) => Err(Error::new(ending, report)),
            (report, None) => Ok(Extracted { value: delivered.first_loss(), report }),
        }
    }

    async fn deliver(&self, item: &ListItem, delivered: &mut Delivered, sender: &Sender<T>) {
        let position = delivered.position;
        let done = self.escalating(|route| self.mend(route, item, position)).await;
        if let Ok(done) = &done
            && self.job.gives_reports
        {
            delivered.advance_past(&done.report);
        }
        delivered.add(item, done.as_ref().map(|done| &done.report));
        let _ = sender.send(done).await;
    }

    async fn mend(&self, route: &Route, item: &ListItem, position: usize) -> Done<T> {
        // The examples are of whole lists.
        let brief = Brief {
            id: format!("{}/{}", self.id, item.index),
            examples: Arc::default(),
            position,
            ..self.brief(route, self.job.parser.schema())
        };
        let (repair, offered) = RepairLoop::for_item(self.job.parser.clone(), brief, item);
        self.drive(route, repair, offered).await
    }
}
