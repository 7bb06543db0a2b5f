use std::fmt;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};

use futures_util::future::BoxFuture;

use super::run::{Finished, Run};
use super::setters::{profile_setter, typed_setters};
use super::{Events, Plan};
use crate::client::Input;
use crate::parse::check::Repairable;
use crate::repair::report::{Draft, Error, Extracted};

/// One extraction: a builder, and a future of the value. From [`Extractor::extract`](super::Extractor::extract).
#[must_use = "an extraction does nothing unless it is awaited"]
pub struct Extraction<T> {
    plan: Plan<T>,
    input: Input,
    id: Option<String>,
    running: Option<BoxFuture<'static, Finished<T>>>,
}

impl<T: Repairable + Send> Extraction<T> {
    pub(super) fn new(plan: Plan<T>, input: Input) -> Self {
        Self { plan, input, id: None, running: None }
    }

    /// Gives the report beside the value.
    pub fn with_report(self) -> WithReport<T> {
        WithReport(self)
    }

    /// Gives the best value even if it breaks rules, for a document that is itself wrong: an invoice that does not add up.
    ///
    /// If no attempt is valid, the value is the decodable one with the fewest issues, the earliest of equals. It is an
    /// error only if there is none, or as `config` or `declined`. Observers are told of the failure all the same.
    pub fn best_effort(mut self) -> BestEffort<T> {
        self.plan.accepts_draft = true;
        BestEffort(self)
    }

    /// Streams the replies, and tells of each step on the way to the value.
    pub fn events(self) -> Events<T> {
        Events::new(self.plan, self.input, self.id)
    }

    /// Sets the id that requests, checks, observers and the report carry. The default is random.
    pub fn id(mut self, id: impl Into<String>) -> Self {
        self.id = Some(id.into());
        self
    }

    /// Gives this value when every client has failed; see [`fallback_with`](Self::fallback_with).
    pub fn fallback(mut self, value: T) -> Self {
        let value = Mutex::new(Some(value));
        self.plan.fallback = Some(Arc::new(move |_| value.lock().ok()?.take()));
        self
    }

    /// Makes a value when every client has failed, unless the error is `config`, `declined` or `screened`.
    /// It must pass the rules like any other, and the report [marks it](crate::Report::is_fallback).
    pub fn fallback_with(mut self, make: impl Fn(&Error) -> T + Send + Sync + 'static) -> Self {
        self.plan = self.plan.fallback_with(make);
        self
    }

    typed_setters!(T; plan);
    profile_setter!(plan);

    fn poll_finished(&mut self, context: &mut Context<'_>) -> Poll<Finished<T>> {
        let start = || {
            let run = Run::new(self.plan.clone(), self.input.clone(), self.id.take());
            Box::pin(async move { run.finish().await }) as _
        };
        self.running.get_or_insert_with(start).as_mut().poll(context)
    }
}

impl<T: Repairable + Send> Future for Extraction<T> {
    type Output = Result<T, Error>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        self.get_mut().poll_finished(context).map_ok(|finished| finished.value)
    }
}

impl<T> fmt::Debug for Extraction<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Extraction").field("id", &self.id).field("plan", &self.plan).finish_non_exhaustive()
    }
}

/// A future of the value and its report. From [`Extraction::with_report`].
#[derive(Debug)]
#[must_use = "an extraction does nothing unless it is awaited"]
pub struct WithReport<T>(Extraction<T>);

impl<T: Repairable + Send> Future for WithReport<T> {
    type Output = Result<Extracted<T>, Error>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        self.get_mut().0.poll_finished(context).map_ok(Draft::into_valid)
    }
}

/// A future of the best value, valid or not. From [`Extraction::best_effort`].
#[derive(Debug)]
#[must_use = "an extraction does nothing unless it is awaited"]
pub struct BestEffort<T>(Extraction<T>);

impl<T: Repairable + Send> BestEffort<T> {
    /// As [`Extraction::events`]. If no attempt is valid, the last event is [`Event::Draft`](super::Event::Draft).
    pub fn events(self) -> Events<T> {
        self.0.events()
    }
}

impl<T: Repairable + Send> Future for BestEffort<T> {
    type Output = Result<Draft<T>, Error>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        self.get_mut().0.poll_finished(context)
    }
}
