//! The items of a list, each judged and if need be repaired by itself as the reply arrives.

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll};

use futures_util::stream::{self, BoxStream};
use futures_util::{Stream, StreamExt};

use super::Job;
use super::generated::generated;
use super::run::{Done, Run};
use super::settings::typed_settings;
use crate::check::Repairable;
use crate::report::{Error, Extracted};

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
