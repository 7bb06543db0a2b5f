//! One input on its way through a plan: each client in turn, then the fallback, the observers and the draft.

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::runtime::Handle;
use tracing::Span;

use super::bill::Bill;
use super::breaker::Admission;
use super::clock::Clock;
use super::events::Watcher;
use super::pacer::Turn;
use super::parts::LongText;
use super::slots::Slots;
use super::{Plan, Route, trace};
use crate::client::{Input, Request};
use crate::evidence::Preceding;
use crate::model::schema::Schema;
use crate::observe::{Observation, Record};
use crate::parse::check::Repairable;
use crate::parse::parser::contained;
use crate::repair::prompt::Ask;
use crate::repair::report::{Draft, Ending, Error, ErrorKind, Extracted, Report, Transcript};
use crate::repair::{Brief, Budget, Policy, Sharing, Spec, salvage};
use crate::util::hash::random_id;

/// A valid value, or why there is none.
pub(crate) type Done<T> = Result<Extracted<T>, Error>;
/// What a run ends with. Unless the plan accepts a draft, its value is valid.
pub(crate) type Finished<T> = Result<Draft<T>, Error>;

pub(crate) struct Run<T: Repairable + Send> {
    /// With its profile's settings, and a parser that looks for values in the input.
    pub(super) plan: Plan<T>,
    pub(super) input: Input,
    pub(super) id: String,
    pub(super) span: Span,
    pub(super) clock: Clock,
    pub(super) watcher: Option<Watcher<T>>,
    pub(super) batch: Option<Arc<Slots>>,
    /// The turn at the first client that an input of a batch has waited for already.
    pub(super) first_turn: Mutex<Option<Turn>>,
    /// Each request, with the rank of its client.
    pub(super) sent: Mutex<Vec<(usize, Request)>>,
    /// Kept only for observers.
    pub(super) bill: Option<Bill>,
    /// Whether the profile's promise holds for this run.
    pub(super) has_promise: AtomicBool,
    is_observed: AtomicBool,
    budget: Budget,
}

impl<T: Repairable + Send> Drop for Run<T> {
    fn drop(&mut self) {
        let Some(bill) = &self.bill else { return };
        let calls = std::mem::take(&mut *bill.calls());
        if !*self.is_observed.get_mut() && !calls.attempts().is_empty() && !std::thread::panicking() {
            let ending = Ending::new(ErrorKind::Cancelled, "the extraction was dropped while it ran");
            let error = Error::new(ending, Report::new(&self.id, calls));
            self.observe(error.report(), Some(&error));
        }
    }
}

impl<T: Repairable + Send> Run<T> {
    pub(super) fn new(mut plan: Plan<T>, input: Input, id: Option<String>) -> Self {
        let has_promise = plan.covers(&input);
        if let Err(mistake) = plan.resolve(&input) {
            plan.mistake.get_or_insert(mistake);
        }
        let id = id.unwrap_or_else(random_id);
        Self {
            span: trace::extraction(&id, plan.parser.schema().title()),
            clock: Clock::start(plan.extractor.policy.spec.deadline),
            bill: (!plan.extractor.observers.is_empty()).then(Bill::default),
            plan,
            input,
            id,
            watcher: None,
            batch: None,
            first_turn: Mutex::default(),
            sent: Mutex::default(),
            has_promise: has_promise.into(),
            is_observed: false.into(),
            budget: Budget::default(),
        }
    }

    /// Starts once the first client may be called, so that the deadline does not run in the batch's queue.
    pub(crate) async fn in_batch(plan: Plan<T>, input: Input, id: String, slots: Arc<Slots>) -> Self {
        let mut first_turn = None;
        let may_need_no_call = plan.profile.as_ref().is_some_and(|profile| profile.0.reader.is_some());
        if Handle::try_current().is_ok() && !may_need_no_call {
            let _alone = slots.enter().await;
            let interval = plan.extractor.policy.spec.interval();
            first_turn = Some(plan.extractor.routes[0].pacer.turn(interval, Some(&slots)).await);
        }
        let mut run = Self::new(plan, input, Some(id));
        run.first_turn = first_turn.into();
        run.batch = Some(slots);
        run
    }

    pub(super) fn policy(&self) -> &Policy {
        &self.plan.extractor.policy
    }

    pub(super) fn spec(&self) -> &Spec {
        &self.policy().spec
    }

    /// What a loop for this schema on this client is told.
    pub(super) fn brief(&self, route: &Route, schema: &Schema) -> Brief {
        Brief {
            id: self.id.clone(),
            policy: self.policy().clone(),
            input: self.input.clone(),
            examples: Arc::clone(&self.plan.examples),
            capabilities: route.capabilities(schema.fingerprint()),
            model: route.client.model().map(Arc::from),
            sample: 0,
            preceding: Preceding::default(),
            refused: route.refused(schema.fingerprint()),
            sharing: if self.batch.is_some() { Sharing::Opening } else { Sharing::Nothing },
            part: None,
            asked: None,
            first_ask: Ask::default(),
            budget: self.budget.clone(),
            forms: Arc::clone(&self.plan.forms),
            is_driven_by_hand: false,
        }
    }

    pub(crate) async fn finish(&self) -> Finished<T> {
        match self.valid_value().await {
            Ok(done) => Ok(done.into_draft()),
            Err(error) => self.draft_of(&error).await.ok_or(error),
        }
    }

    /// A model's value or else the fallback. The observers are told of it.
    pub(super) async fn valid_value(&self) -> Done<T> {
        let result = match &self.plan.profile {
            Some(profile) => Box::pin(self.under_profile(&profile.0)).await,
            None => self.value(&Ask::default()).await,
        };
        let error = match result {
            Ok(mut done) => {
                done.report = done.report.of(self.input.document());
                self.observe(&done.report, None);
                return Ok(done);
            }
            Err(error) => error.map_report(|report| report.of(self.input.document())),
        };
        let done = self.fall_back(&error).await;
        match &done {
            Ok(done) => self.observe(&done.report, Some(&error)),
            Err(error) => self.observe(error.report(), Some(error)),
        }
        done
    }

    /// Only the first client gets `first_ask`, and only for a text that it takes in one piece.
    pub(super) async fn value(&self, first_ask: &Ask) -> Done<T> {
        let Plan { parser, checks, .. } = &self.plan;
        let whole = |route| {
            let mut brief = self.brief(route, parser.schema());
            if route.rank == 0 {
                brief.first_ask = first_ask.clone();
            }
            self.vote(route, parser, brief, checks)
        };
        match self.whole_or_long(whole).await {
            ControlFlow::Break(done) => done,
            ControlFlow::Continue(long) => long.with_discarded_calls(Box::pin(self.in_parts(&long)).await),
        }
    }

    /// Refuses what no call may see. Gives the input's text if that is to be read in parts.
    pub(super) fn admit_input(&self) -> Result<Option<LongText>, Error> {
        if let Some(mistake) = &self.plan.mistake {
            return Err(self.error(Ending::config(mistake)));
        }
        self.spec().check().map_err(|ending| self.error(ending))?;
        if Handle::try_current().is_err() {
            let message = "an `Extractor` needs a Tokio runtime; without one, drive a `RepairLoop`";
            return Err(self.error(Ending::config(message)));
        }
        let long = self.long_text()?;
        for screen in &self.plan.extractor.screens {
            let verdict = contained(|| screen(&self.input)).map_err(|panicked| self.error(panicked.into()))?;
            verdict.map_err(|reason| self.error(Ending::in_words(ErrorKind::Screened, &reason)))?;
        }
        Ok(long)
    }

    /// The best value of a failed extraction, if there is one and the plan accepts it.
    pub(super) async fn draft_of(&self, error: &Error) -> Option<Draft<T>> {
        if !self.plan.accepts_draft {
            return None;
        }
        let Plan { parser, checks, .. } = &self.plan;
        let mut salvaged = salvage(parser, error)?;
        // A draft without issues says that all rules hold, the caller's checks among them.
        if salvaged.issues.is_empty() && !checks.is_empty() {
            let checking = self.check(checks, &salvaged.value, error.report().id());
            salvaged.add_issues(self.clock.in_time(checking).await.flatten().ok()?);
        }
        let mut draft = salvaged.into_draft(parser, self.policy(), error);
        draft.report = self.without_promise(draft.report);
        Some(draft)
    }

    /// Tries `work` on each client until one gives a value, or fails in a way that another would not mend.
    pub(super) async fn escalating<'a, V, F>(&'a self, work: impl Fn(&'a Route) -> F) -> Done<V>
    where
        F: Future<Output = Done<V>>,
    {
        let routes = &self.plan.extractor.routes;
        let mut failed = match work(&routes[0]).await {
            Ok(done) => return Ok(done),
            Err(error) => error,
        };
        for route in &routes[1..] {
            if !failed.ending().may_escalate() || !self.clock.allows(Duration::ZERO) {
                break;
            }
            self.has_promise.store(false, Ordering::Relaxed);
            let earlier = failed.report().transcript().clone();
            match work(route).await {
                Ok(Extracted { value, report }) => return Ok(Extracted { value, report: report.after(earlier) }),
                Err(error) => failed = error.after(earlier),
            }
        }
        Err(failed)
    }

    /// Runs `work` if the client's breaker lets it, and counts how it ends.
    pub(super) async fn under_breaker<V>(&self, route: &Route, work: impl Future<Output = Done<V>>) -> Done<V> {
        let admission = self.admission(route).await.map_err(|ending| self.error(ending))?;
        let done = work.await;
        let error = done.as_ref().err();
        if let Some(breaker) = self.plan.extractor.breaker
            && route.count(breaker, admission, error.map(|error| error.ending().blame()))
            && let Some(error) = error
        {
            for hook in &self.plan.extractor.circuit_hooks {
                if contained(|| hook(error)).is_err() {
                    tracing::warn!(parent: &self.span, "a hook of `on_circuit_open` panicked");
                }
            }
        }
        done
    }

    /// An input of a batch that has no other client left waits for the next trial, or the rest would fail at once.
    async fn admission(&self, route: &Route) -> Result<Admission, Ending> {
        let is_last = route.rank + 1 == self.plan.extractor.routes.len();
        loop {
            let counted = route.next_count();
            let open = match route.admit(self.plan.extractor.breaker) {
                Ok(admission) => return Ok(admission),
                Err(open) => open,
            };
            let next_trial = match &self.batch {
                Some(slots) if is_last => slots.next_trial(&open),
                _ => None,
            };
            let Some(next_trial) = next_trial else {
                let message = format!("the last {} extractions failed on this client", open.failures_in_a_row);
                return Err(Ending::new(ErrorKind::CircuitOpen, message));
            };
            // A turn that is not used at once must be waited for anew, or calls would bunch up.
            drop(self.take_first_turn());
            self.clock.stop_during(tokio::time::timeout_at(next_trial, counted)).await;
        }
    }

    pub(super) fn error(&self, ending: Ending) -> Error {
        Error::new(ending, Report::new(&self.id, Transcript::default()).of(self.input.document()))
    }

    pub(super) async fn fall_back(&self, error: &Error) -> Done<T> {
        self.forget_replies(error).await;
        let value = match &self.plan.fallback {
            Some(make) if !matches!(error.kind(), ErrorKind::Config | ErrorKind::Declined | ErrorKind::Screened) => {
                make(error)
            }
            _ => None,
        };
        let Some(value) = value else { return Err(error.clone()) };
        let mistake = match contained(|| self.plan.parser.validate(&value)) {
            Ok(Ok(())) => None,
            Ok(Err(issues)) => Some(Ending::config(format!("the fallback breaks its rules: {}", issues.summary()))),
            Err(panicked) => Some(panicked.into()),
        };
        if let Some(ending) = mistake {
            return Err(self.error(ending).after(error.report().transcript().clone()));
        }
        let checking = self.check(&self.plan.checks, &value, error.report().id());
        match checking.await {
            Ok(issues) if issues.is_empty() => Ok(Extracted { value, report: error.report().with_fallback() }),
            _ => Err(error.clone()),
        }
    }

    pub(super) fn observe(&self, report: &Report, error: Option<&Error>) {
        self.is_observed.store(true, Ordering::Relaxed);
        if report.is_uncertain() && error.is_none() {
            tracing::warn!(parent: &self.span, confidence = report.confidence(), "the value's confidence is low");
        }
        // A plain `.await` has no report to read them in. The message would hold the document's values.
        for warning in report.answer().iter().flat_map(|answer| &answer.warnings) {
            tracing::warn!(parent: &self.span, path = %warning.path.masked(), code = %warning.code, "a `warn` rule is broken");
        }
        let observers = &self.plan.extractor.observers;
        if observers.is_empty() && self.span.is_disabled() {
            return;
        }
        let mut record = Record::new(self.plan.parser.schema(), report, error, self.clock.elapsed());
        record.label = self.plan.extractor.label.as_deref().map(str::to_owned);
        record.model = record.model.or_else(|| self.plan.extractor.routes[0].client.model().map(str::to_owned));
        if !observers.is_empty() && (error.is_none() || report.is_fallback()) {
            record.add_evidence(report);
        }
        trace::close_extraction(&self.span, &record);
        let observation = Observation { record, report, error, input: &self.input, policy: self.policy() };
        for observer in observers {
            if catch_unwind(AssertUnwindSafe(|| observer.observe(&observation))).is_err() {
                tracing::warn!(parent: &self.span, "an observer panicked");
            }
        }
    }
}
