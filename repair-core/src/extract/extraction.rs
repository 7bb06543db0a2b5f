use std::fmt;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};

use futures_util::future::BoxFuture;

use super::run::Run;
use super::settings::{profile_setting, typed_settings, vote_setting};
use super::{Events, Job};
use crate::check::Repairable;
use crate::report::{Draft, Error, Extracted};

/// One extraction: a builder, and a future of the value. From [`Extractor::extract`](super::Extractor::extract).
#[must_use = "an extraction does nothing unless it is awaited"]
pub struct Extraction<T> {
    job: Job<T>,
    running: Option<BoxFuture<'static, Result<Extracted<T>, Error>>>,
}

impl<T: Repairable + Send> Extraction<T> {
    pub(super) fn new(job: Job<T>) -> Self {
        Self { job, running: None }
    }

    /// Gives the report beside the value.
    pub fn with_report(self) -> WithReport<T> {
        WithReport(self)
    }

    /// Gives the best value even if it breaks rules, for a document that is itself wrong: an invoice that does not add up.
    ///
    /// If no attempt is valid, the value is the decodable one with the fewest issues, the earliest of equals. It is an
    /// error only if there is none, or as `config` or `declined`. Observers are told of the failure all the same.
    pub fn best_effort(mut self) -> impl Future<Output = Result<Draft<T>, Error>> + Send + Unpin {
        self.job.gives_draft = true;
        Box::pin(async move { Run::new(self.job, None).finish_with_draft().await })
    }

    /// Streams the replies, and tells of each step on the way to the value.
    pub fn events(self) -> Events<T> {
        Events::new(self.job)
    }

    /// Sets the id that requests, checks, observers and the report carry. The default is random.
    pub fn id(mut self, id: impl Into<String>) -> Self {
        self.job.id = Some(id.into());
        self
    }

    /// Gives this value when every client has failed; see [`fallback_with`](Self::fallback_with).
    pub fn fallback(mut self, value: T) -> Self {
        let value = Mutex::new(Some(value));
        self.job.fallback = Some(Arc::new(move |_| value.lock().ok()?.take()));
        self
    }

    /// Makes a value when every client has failed, unless the error is `config`, `declined` or `screened`.
    /// It must pass the rules like any other, and the report [marks it](crate::Report::is_fallback).
    pub fn fallback_with(mut self, make: impl Fn(&Error) -> T + Send + Sync + 'static) -> Self {
        self.job.fallback = Some(Arc::new(move |error| Some(make(error))));
        self
    }

    typed_settings!(T);
    vote_setting!(job.extractor.settings);
    profile_setting!();

    fn poll_done(&mut self, context: &mut Context<'_>) -> Poll<Result<Extracted<T>, Error>> {
        let start = || {
            let job = self.job.clone();
            Box::pin(async move { Run::new(job, None).finish().await }) as _
        };
        self.running.get_or_insert_with(start).as_mut().poll(context)
    }
}

impl<T: Repairable + Send> Future for Extraction<T> {
    type Output = Result<T, Error>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        self.get_mut().poll_done(context).map_ok(|done| done.value)
    }
}

impl<T> fmt::Debug for Extraction<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Extraction").field(&self.job).finish()
    }
}

/// A future of the value and its report. From [`Extraction::with_report`].
#[must_use = "an extraction does nothing unless it is awaited"]
pub struct WithReport<T>(Extraction<T>);

impl<T: Repairable + Send> Future for WithReport<T> {
    type Output = Result<Extracted<T>, Error>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        self.get_mut().0.poll_done(context)
    }
}

impl<T> fmt::Debug for WithReport<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("WithReport").field(&self.0.job).finish()
    }
}
