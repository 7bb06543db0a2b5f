use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use futures_util::future::BoxFuture;
use futures_util::stream::{BoxStream, FuturesUnordered};
use futures_util::{Stream, StreamExt, stream};

use super::Job;
use super::pacer::Pacer;
use super::run::{Done, Run};
use super::settings::{profile_setting, typed_settings, vote_setting};
use crate::check::Repairable;
use crate::client::Input;
use crate::report::{Draft, Error, Extracted};

pub(crate) const DEFAULT_CONCURRENCY: usize = 8;
/// An input that waits out a failure gives its place to another, until so many times the concurrency are held.
const HELD_A_CALL: usize = 4;

type Inputs<'a> = BoxStream<'a, (String, Input)>;
type InFlight<R> = FuturesUnordered<BoxFuture<'static, (String, R)>>;

/// A builder, and a stream of one result for each id, as they finish. From [`Extractor::batch`](super::Extractor::batch).
///
/// Settings, budget and deadline apply to each input, from its first call on. When a server says to wait, the
/// whole batch does. It also waits for the next trial of an open [breaker](super::Extractor::circuit_breaker).
#[must_use = "a stream does nothing unless it is polled"]
pub struct Batch<'a, T> {
    job: Job<T>,
    feed: Feed<'a>,
    in_flight: InFlight<Done<T>>,
}

impl<'a, T: Repairable + Send> Batch<'a, T> {
    pub(super) fn new(job: Job<T>, inputs: Inputs<'a>) -> Self {
        let feed = Feed { inputs: Some(inputs), concurrency: DEFAULT_CONCURRENCY, interval: Duration::ZERO };
        Self { job, feed, in_flight: InFlight::new() }.paced()
    }

    fn paced(mut self) -> Self {
        self.job.pacer = Some(Arc::new(Pacer::new(self.feed.interval, self.feed.concurrency)));
        self
    }

    /// Sets how many model calls are in flight at most, at least one. The default is 8.
    ///
    /// Up to four times as many inputs are held while some wait out a failure. While a server keeps refusing calls,
    /// they are slowed to the rate that it takes.
    pub fn concurrency(mut self, calls: usize) -> Self {
        self.feed.concurrency = calls.max(1);
        self.paced()
    }

    /// Spaces the model calls evenly, retries and votes included. 0 is no limit.
    pub fn requests_per_minute(mut self, requests: u32) -> Self {
        self.feed.interval = Duration::from_secs(60).checked_div(requests).unwrap_or_default();
        self.paced()
    }

    /// Makes a value for an input that every client has failed on; see [`Extraction::fallback_with`](super::Extraction::fallback_with).
    pub fn fallback_with(mut self, make: impl Fn(&Error) -> T + Send + Sync + 'static) -> Self {
        self.job.fallback = Some(Arc::new(move |error| Some(make(error))));
        self
    }

    /// Gives each value with its report, which also tells a fallback from a model's value.
    pub fn with_report(mut self) -> impl Stream<Item = (String, Result<Extracted<T>, Error>)> + Send + Unpin + 'a {
        stream::poll_fn(move |context| self.poll_done(context))
    }

    /// Gives each input's best value even if it breaks rules; see [`Extraction::best_effort`](super::Extraction::best_effort).
    pub fn best_effort(mut self) -> impl Stream<Item = (String, Result<Draft<T>, Error>)> + Send + Unpin + 'a {
        self.job.gives_draft = true;
        let mut in_flight = InFlight::new();
        let finish = |run: Run<T>| async move { run.finish_with_draft().await };
        stream::poll_fn(move |context| self.feed.poll(&self.job, &mut in_flight, finish, context))
    }

    typed_settings!(T);
    vote_setting!(job.extractor.settings);
    profile_setting!();

    fn poll_done(&mut self, context: &mut Context<'_>) -> Poll<Option<(String, Done<T>)>> {
        self.feed.poll(&self.job, &mut self.in_flight, |run| async move { run.finish().await }, context)
    }
}

/// The inputs, and how many of them may be in flight.
struct Feed<'a> {
    /// Dropped once they have ended, with any file or channel that they hold.
    inputs: Option<Inputs<'a>>,
    concurrency: usize,
    interval: Duration,
}

impl Feed<'_> {
    /// Starts as many inputs as there is room for, and gives one that has finished.
    fn poll<T: Repairable + Send, F: Future + Send>(
        &mut self,
        job: &Job<T>,
        in_flight: &mut InFlight<F::Output>,
        finish: impl Fn(Run<T>) -> F + Copy + Send + 'static,
        context: &mut Context<'_>,
    ) -> Poll<Option<(String, F::Output)>> {
        let resting = || job.pacer.as_deref().map_or(0, Pacer::resting);
        let most_held = self.concurrency.saturating_mul(HELD_A_CALL);
        loop {
            let room = self.concurrency.saturating_add(resting()).min(most_held);
            while in_flight.len() < room
                && let Some((id, input)) = self.ready_input(context)
            {
                let job = job.for_input(id.clone(), input);
                in_flight.push(Box::pin(async move {
                    let run = Run::in_turn(job).await;
                    (id, finish(run).await)
                }));
            }
            if in_flight.is_empty() && self.inputs.is_some() {
                return Poll::Pending;
            }
            let next = in_flight.poll_next_unpin(context);
            let has_more_room = self.concurrency.saturating_add(resting()).min(most_held) > room;
            if next.is_ready() || !has_more_room {
                return next;
            }
        }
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
        self.get_mut().poll_done(context).map(|next| next.map(|(id, done)| (id, done.map(|done| done.value))))
    }
}

impl<T> fmt::Debug for Batch<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batch")
            .field("job", &self.job)
            .field("concurrency", &self.feed.concurrency)
            .finish_non_exhaustive()
    }
}
