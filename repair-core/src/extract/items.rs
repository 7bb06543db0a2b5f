//! The items of a list, each judged and if need be repaired by itself as the reply arrives.

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll};

use futures_util::stream::{self, BoxStream};
use futures_util::{Stream, StreamExt};

use super::Plan;
use super::events::sent_by;
use super::list::{Delivery, deliver_whole_list};
use super::run::{Finished, Run};
use super::setters::{profile_setter, typed_setters};
use crate::client::Input;
use crate::parse::check::Repairable;
use crate::repair::report::{Draft, Error, Extracted};

/// A builder, and a stream of a list's items in order. From [`Extractor::extract_items`](super::Extractor::extract_items).
///
/// An item that cannot be repaired is an `Err` in its place, and the stream goes on.
/// If the list itself is cut off or broken, its whole items come first and an `Err` last.
///
/// With votes or a profile, the items wait until the whole list is known, and that is valid or fails as a whole. The
/// profile must be one of `Vec<T>`.
#[must_use = "a stream does nothing unless it is polled"]
pub struct Items<T> {
    plan: Plan<T>,
    input: Input,
    id: Option<String>,
    running: Option<BoxStream<'static, Finished<T>>>,
}

impl<T: Repairable + Send> Items<T> {
    pub(super) fn new(plan: Plan<T>, input: Input) -> Self {
        Self { plan, input, id: None, running: None }
    }

    /// Sets the id of the list's requests. Those that repair an item add `/` and its index.
    pub fn id(mut self, id: impl Into<String>) -> Self {
        self.id = Some(id.into());
        self
    }

    /// Gives each item with its report, whose paths start at the item. Its first attempt is the item as the list had it.
    pub fn with_report(self) -> impl Stream<Item = Result<Extracted<T>, Error>> + Send + Unpin {
        self.with_reports().map(|finished| finished.map(Draft::into_valid))
    }

    /// Gives an item that cannot be repaired as a draft; see [`Extraction::best_effort`](super::Extraction::best_effort).
    pub fn best_effort(mut self) -> impl Stream<Item = Result<Draft<T>, Error>> + Send + Unpin {
        self.plan.accepts_draft = true;
        self.with_reports()
    }

    /// Makes a value in the place of an item that cannot be repaired. A failure of the list itself is still an `Err`.
    pub fn fallback_with(mut self, make: impl Fn(&Error) -> T + Send + Sync + 'static) -> Self {
        self.plan = self.plan.fallback_with(make);
        self
    }

    typed_setters!([T]; plan);
    profile_setter!(plan);

    fn with_reports(mut self) -> impl Stream<Item = Finished<T>> + Send + Unpin {
        stream::poll_fn(move |context| self.poll_finished(true, context))
    }

    fn poll_finished(&mut self, wants_reports: bool, context: &mut Context<'_>) -> Poll<Option<Finished<T>>> {
        let start = || {
            let plan = self.plan.clone();
            let input = self.input.clone();
            let id = self.id.take();
            sent_by(move |sender| async move {
                if plan.profile.is_some() || plan.extractor.policy.spec.votes() > 1 {
                    Box::pin(deliver_whole_list(Run::new(plan.for_list(), input, id), &sender)).await;
                } else {
                    Run::new(plan, input, id).list(&Delivery { sender, wants_reports }).await;
                }
            })
        };
        self.running.get_or_insert_with(start).poll_next_unpin(context)
    }
}

impl<T: Repairable + Send> Stream for Items<T> {
    type Item = Result<T, Error>;

    fn poll_next(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.get_mut().poll_finished(false, context).map_ok(|finished| finished.value)
    }
}

impl<T> fmt::Debug for Items<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Items").field("id", &self.id).field("plan", &self.plan).finish_non_exhaustive()
    }
}
