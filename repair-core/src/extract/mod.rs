//! Drives the loop against clients, and adds what needs a clock or several calls at once.
//!
//! A [`Plan`] holds all that is set before an input is known, and a `Run` takes one input through it. The builders are
//! views of a run: of its value, its draft, its events or its items, or of many runs at once.

mod batch;
mod bill;
mod breaker;
mod call;
mod clock;
mod drive;
mod events;
mod extraction;
mod items;
mod list;
mod pacer;
mod parts;
mod plan;
mod profiled;
mod reading_first;
mod route;
mod run;
mod setters;
mod slots;
mod snapshots;
mod splitting;
mod tables;
mod throttle;
mod trace;
mod vote;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use futures_util::{Stream, StreamExt, stream};

pub use self::batch::Batch;
use self::breaker::Breaker;
pub use self::events::{Event, Events};
pub use self::extraction::{BestEffort, Extraction, WithReport};
pub use self::items::Items;
pub use self::plan::Plan;
use self::route::Route;
pub(crate) use self::setters::extractor_setters;
pub use self::snapshots::Partial;
#[cfg(feature = "eval")]
pub(crate) use self::{
    run::Run,
    setters::{profile_setter, typed_setters},
    slots::{DEFAULT_CONCURRENCY, Slots},
};
use crate::client::{Client, ClientError, Input, from_fn};
use crate::observe::{Observation, Observer};
use crate::parse::check::Repairable;
use crate::repair::report::{Error, ErrorKind};
use crate::repair::{Policy, loop_setters};

type CircuitHook = dyn Fn(&Error) + Send + Sync;
type Screen = dyn Fn(&Input) -> Result<(), String> + Send + Sync;

/// Gets validated values from a client. Build one and share it: clones are cheap. It needs a Tokio runtime.
///
/// Its settings are the defaults of every call, and each call can set them anew.
///
/// ```
/// use repair_core::{Extractor, Repairable, Reply, client};
///
/// #[derive(serde::Deserialize, Repairable)]
/// struct Person {
///     #[range(0, 120)]
///     age: u8,
/// }
///
/// # #[tokio::main(flavor = "current_thread")] async fn main() -> Result<(), repair_core::Error> {
/// # let client = client::from_fn(|_| async { Ok(Reply::text("{\"age\": 34}")) });
/// let extractor = Extractor::new(client).max_attempts(2);
/// let person: Person = extractor.extract("Mira is 34.").await?;
/// let done = extractor.extract::<Person>("Mira is 34.").with_report().await?;
/// assert_eq!((person.age, done.report.attempts().len()), (34, 1));
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Extractor {
    /// The first client, then those to escalate to.
    routes: Vec<Arc<Route>>,
    breaker: Option<Breaker>,
    circuit_hooks: Vec<Arc<CircuitHook>>,
    screens: Vec<Arc<Screen>>,
    observers: Vec<Arc<dyn Observer>>,
    pub(crate) label: Option<Arc<str>>,
    pub(crate) policy: Policy,
}

impl Extractor {
    /// An extractor with the default settings.
    pub fn new(client: impl Client + 'static) -> Self {
        Self {
            routes: vec![Route::new(client, 0)],
            breaker: None,
            circuit_hooks: Vec::new(),
            screens: Vec::new(),
            observers: Vec::new(),
            label: None,
            policy: Policy::default(),
        }
    }

    /// Whether the first model chooses among the input's values, as the in-process one does.
    pub(crate) fn copies_from_input(&self) -> bool {
        self.routes[0].client.capabilities().copies
    }

    /// An extractor for a [profile that needs no model](crate::Profile::needs_model), and to tune one. Any call to a
    /// model is a `config` error.
    pub fn without_model() -> Self {
        Self::new(from_fn(|_| async { Err(ClientError::config("this extractor has no model")) }))
    }

    /// Extracts one value. Nothing happens until the result is awaited, and dropping it stops the work.
    pub fn extract<T: Repairable + Send>(&self, input: impl Into<Input>) -> Extraction<T> {
        Extraction::new(self.plan(), input.into())
    }

    /// Extracts a list, and yields each item as soon as it is whole and valid.
    pub fn extract_items<T: Repairable + Send>(&self, input: impl Into<Input>) -> Items<T> {
        Items::new(self.plan(), input.into())
    }

    /// Extracts one value from each `(id, text)`, several at a time. Inputs are taken only as there is room.
    pub fn batch<'a, T: Repairable + Send>(
        &self,
        inputs: impl IntoIterator<Item = (String, String), IntoIter: Send + 'a>,
    ) -> Batch<'a, T> {
        self.batch_inputs(stream::iter(inputs).map(|(id, text)| (id, text.into())))
    }

    /// As [`batch`](Self::batch), for any [`Input`] and from a stream, which is polled only as there is room.
    pub fn batch_inputs<'a, T: Repairable + Send>(
        &self,
        inputs: impl Stream<Item = (String, Input)> + Send + 'a,
    ) -> Batch<'a, T> {
        self.plan().batch(inputs)
    }

    /// Starts a [`Plan`], which holds the settings for one type and can be used for many inputs.
    pub fn plan<T: Repairable + Send>(&self) -> Plan<T> {
        Plan::from(self.clone())
    }

    /// Adds a check of each input, before any call. Its `Err` is the reason of a [`Screened`](ErrorKind::Screened) error,
    /// which gets no retry, no other client and no fallback. Observers are told of it.
    #[must_use]
    pub fn screen(mut self, screen: impl Fn(&Input) -> Result<(), String> + Send + Sync + 'static) -> Self {
        self.screens.push(Arc::new(screen));
        self
    }

    /// Adds a client to try, from the start, when those before it have failed.
    ///
    /// A refusal, a decline, low confidence, and a spent budget or deadline are not passed on.
    #[must_use]
    pub fn escalate_to(mut self, client: impl Client + 'static) -> Self {
        self.routes.push(Route::new(client, self.routes.len()));
        self
    }

    /// Stops calling a client after this many extractions in a row have failed on it.
    /// After `cooldown` one trial goes through, and its success lets all through again.
    ///
    /// A [batch](Self::batch) with no other client to try waits for each trial, and gives up after five have failed.
    #[must_use]
    pub fn circuit_breaker(mut self, failures: u32, cooldown: Duration) -> Self {
        self.breaker = Some(Breaker { failures, cooldown });
        self
    }

    /// Calls `hook` once each time that a client's breaker opens, with the failure that opened it.
    #[must_use]
    pub fn on_circuit_open(mut self, hook: impl Fn(&Error) + Send + Sync + 'static) -> Self {
        self.circuit_hooks.push(Arc::new(hook));
        self
    }

    /// Tells `observer` of every extraction that ends, or is dropped after a call has begun. If it panics, the call is unharmed.
    #[must_use]
    pub fn observer(mut self, observer: impl Observer + 'static) -> Self {
        self.observers.push(Arc::new(observer));
        self
    }

    /// Calls `hook` for each extraction that no client answered, fallback or not.
    #[must_use]
    pub fn on_failure(self, hook: impl Fn(&Observation<'_>) + Send + Sync + 'static) -> Self {
        self.observer(move |seen: &Observation<'_>| {
            if has_failed(seen) {
                hook(seen);
            }
        })
    }

    /// Calls `hook` for each extraction that no client answered, or whose value
    /// [needs review](crate::Report::needs_review).
    #[must_use]
    pub fn on_review(self, hook: impl Fn(&Observation<'_>) + Send + Sync + 'static) -> Self {
        self.observer(move |seen: &Observation<'_>| {
            if has_failed(seen) || seen.report().needs_review() {
                hook(seen);
            }
        })
    }

    #[cfg(feature = "eval")]
    pub(crate) fn first_client(&self) -> Arc<dyn Client> {
        Arc::clone(&self.routes[0].client)
    }

    /// Leaves no client to escalate to.
    #[cfg(feature = "eval")]
    pub(crate) fn use_only(&mut self, client: impl Client + 'static) {
        self.routes = vec![Route::new(client, 0)];
    }

    loop_setters!(policy);
    extractor_setters!();
}

fn has_failed(seen: &Observation<'_>) -> bool {
    seen.error().is_some_and(|error| error.kind() != ErrorKind::Cancelled)
}

impl fmt::Debug for Extractor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let models: Vec<_> = self.routes.iter().map(|route| route.client.model()).collect();
        f.debug_struct("Extractor").field("models", &models).finish_non_exhaustive()
    }
}
