use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use futures_util::future::BoxFuture;
use futures_util::stream::{BoxStream, FuturesUnordered};
use futures_util::{Stream, StreamExt, stream};

use super::Plan;
use super::run::{Finished, Run};
use super::setters::{profile_setter, typed_setters};
use super::slots::{DEFAULT_CONCURRENCY, Slots};
use crate::client::Input;
use crate::parse::check::Repairable;
use crate::repair::report::{Draft, Error, Extracted};

/// An input that waits out a failure gives its place to another, until so many times the concurrency are held.
const HELD_A_CALL: usize = 4;

/// A builder, and a stream of one result for each id, as they finish. From [`Extractor::batch`](super::Extractor::batch).
///
/// Settings, budget and deadline apply to each input, from its first call on. When a server says to wait, the
/// whole batch does. It also waits for the next trial of an open [breaker](super::Extractor::circuit_breaker).
#[must_use = "a stream does nothing unless it is polled"]
pub struct Batch<'a, T> {
    plan: Plan<T>,
    /// Dropped once they have ended, with any file or channel that they hold.
    inputs: Option<BoxStream<'a, (String, Input)>>,
    slots: Arc<Slots>,
    in_flight: FuturesUnordered<BoxFuture<'static, (String, Finished<T>)>>,
}

impl<'a, T: Repairable + Send> Batch<'a, T> {
    pub(super) fn new(plan: Plan<T>, inputs: BoxStream<'a, (String, Input)>) -> Self {
        Self { plan, inputs: Some(inputs), slots: Slots::new(DEFAULT_CONCURRENCY), in_flight: FuturesUnordered::new() }
    }

    /// Sets how many model calls are in flight at most, at least one. The default is 8.
    ///
    /// Up to four times as many inputs are held while some wait out a failure. While a server keeps refusing calls,
    /// they are slowed to the rate that it takes.
    pub fn concurrency(mut self, calls: usize) -> Self {
        self.slots = Slots::new(calls);
        self
    }

    /// Makes a value for an input that every client has failed on; see [`Extraction::fallback_with`](super::Extraction::fallback_with).
    pub fn fallback_with(mut self, make: impl Fn(&Error) -> T + Send + Sync + 'static) -> Self {
        self.plan = self.plan.fallback_with(make);
        self
    }

    /// Gives each value with its report, which also tells a fallback from a model's value.
    pub fn with_report(mut self) -> impl Stream<Item = (String, Result<Extracted<T>, Error>)> + Send + Unpin + 'a {
        let finished = stream::poll_fn(move |context| self.poll_finished(context));
        finished.map(|(id, finished)| (id, finished.map(Draft::into_valid)))
    }

    /// Gives each input's best value even if it breaks rules; see [`Extraction::best_effort`](super::Extraction::best_effort).
    pub fn best_effort(mut self) -> impl Stream<Item = (String, Result<Draft<T>, Error>)> + Send + Unpin + 'a {
        self.plan.accepts_draft = true;
        stream::poll_fn(move |context| self.poll_finished(context))
    }

    typed_setters!(T; plan);
    profile_setter!(plan);

    /// Starts as many inputs as there is room for, and gives one that has finished.
    fn poll_finished(&mut self, context: &mut Context<'_>) -> Poll<Option<(String, Finished<T>)>> {
        loop {
            let room = self.room();
            while self.in_flight.len() < room
                && let Some((id, input)) = self.ready_input(context)
            {
                let starting = Run::in_batch(self.plan.clone(), input, id.clone(), Arc::clone(&self.slots));
                self.in_flight.push(Box::pin(async move { (id, starting.await.finish().await) }));
            }
            if self.in_flight.is_empty() && self.inputs.is_some() {
                return Poll::Pending;
            }
            let next = self.in_flight.poll_next_unpin(context);
            if next.is_ready() || self.room() <= room {
                return next;
            }
        }
    }

    /// How many inputs may be held now.
    fn room(&self) -> usize {
        let concurrency = self.slots.concurrency;
        (concurrency + self.slots.resting()).min(concurrency.saturating_mul(HELD_A_CALL))
    }

    fn ready_input(&mut self, context: &mut Context<'_>) -> Option<(String, Input)> {
        let Poll::Ready(next) = self.inputs.as_mut()?.poll_next_unpin(context) else { return None };
        if next.is_none() {
            self.inputs = None;
        }
        next
    }
}

impl<T: Repairable + Send> Stream for Batch<'_, T> {
    type Item = (String, Result<T, Error>);

    fn poll_next(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let next = self.get_mut().poll_finished(context);
        next.map(|next| next.map(|(id, finished)| (id, finished.map(|finished| finished.value))))
    }
}

impl<T> fmt::Debug for Batch<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batch")
            .field("plan", &self.plan)
            .field("concurrency", &self.slots.concurrency)
            .finish_non_exhaustive()
    }
}
