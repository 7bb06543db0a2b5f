//! One extraction under way: each client in turn, then the fallback, then the observers.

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
use super::settings::Settings;
use super::{Job, Route, trace};
use crate::check::Repairable;
use crate::ground::Preceding;
use crate::hash::random_id;
use crate::observe::{Observation, Record};
use crate::parser::contained;
use crate::repair::{Brief, Budget, Sharing, salvage};
use crate::report::{Blame, Draft, Ending, Error, ErrorKind, Extracted, Report, Transcript};
use crate::schema::Schema;

pub(crate) type Done<T> = Result<Extracted<T>, Error>;

pub(crate) struct Run<T: Repairable + Send> {
    pub(super) job: Job<T>,
    pub(super) id: String,
    pub(super) span: Span,
    pub(super) clock: Clock,
    pub(super) watcher: Option<Watcher<T>>,
    /// The turn in a batch that the first call has waited for already.
    pub(super) first_turn: Mutex<Option<Turn>>,
    /// Kept only for observers.
    pub(super) bill: Option<Bill>,
    pub(super) has_escalated: AtomicBool,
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
    pub(super) fn new(mut job: Job<T>, watcher: Option<Watcher<T>>) -> Self {
        job.parser = job.parser.grounded_in(&job.input);
        if let Some(profile) = job.profile.clone()
            && let Err(mistake) = job.adopt(&profile)
        {
            job.mistake.get_or_insert(mistake);
        }
        let id = job.id.take().unwrap_or_else(random_id);
        let span = trace::extraction(&id, job.parser.schema().title());
        let clock = Clock::start(job.extractor.settings.deadline);
        let bill = (!job.extractor.observers.is_empty()).then(Bill::default);
        let budget = Budget::default();
        Self {
            job,
            id,
            span,
            clock,
            watcher,
            first_turn: Mutex::default(),
            bill,
            has_escalated: false.into(),
            is_observed: false.into(),
            budget,
        }
    }

    /// Starts once a batch's pace allows a first call, so that the deadline does not run in the queue.
    pub(crate) async fn in_turn(job: Job<T>) -> Self {
        let turn = match &job.pacer {
            Some(pacer) if Handle::try_current().is_ok() => Some(pacer.first_turn().await),
            _ => None,
        };
        let mut run = Self::new(job, None);
        run.first_turn = turn.into();
        run
    }

    pub(super) fn settings(&self) -> &Settings {
        &self.job.extractor.settings
    }

    /// What a loop for this schema on this client is told.
    pub(super) fn brief(&self, route: &Route, schema: &Schema) -> Brief {
        Brief {
            id: self.id.clone(),
            policy: self.settings().policy.clone(),
            input: self.job.input.clone(),
            examples: Arc::clone(&self.job.examples),
            capabilities: route.capabilities(schema.fingerprint()),
            model: route.client.model().map(Arc::from),
            sample: 0,
            preceding: Preceding::default(),
            refused: route.refused(schema.fingerprint()),
            sharing: if self.job.pacer.is_some() { Sharing::Opening } else { Sharing::Nothing },
            part: None,
            asked: None,
            budget: self.budget.clone(),
            forms: Arc::clone(&self.job.forms),
        }
    }

    pub(crate) async fn finish(&self) -> Done<T> {
        let error = match self.value().await {
            Ok(mut done) => {
                if let Some(profile) = &self.job.profile {
                    done = Box::pin(self.revise(done, profile)).await;
                }
                self.observe(&done.report, None);
                return Ok(done);
            }
            Err(error) => error,
        };
        let done = self.fall_back(&error).await;
        match &done {
            Ok(done) => self.observe(&done.report, Some(&error)),
            Err(error) => self.observe(error.report(), Some(error)),
        }
        done
    }

    async fn value(&self) -> Done<T> {
        let Job { parser, checks, .. } = &self.job;
        let whole = |route| self.vote(route, parser, self.brief(route, parser.schema()), checks);
        let Some(long) = self.admit_input()? else {
            return self.escalating(|route| self.under_breaker(route, whole(route))).await;
        };
        if let Some(done) = self.unsplit(&long, whole).await {
            return done;
        }
        long.with_vain_calls(Box::pin(self.in_parts(&long)).await)
    }

    /// Refuses what no call may see. Gives the input's text if that is to be read in parts.
    pub(super) fn admit_input(&self) -> Result<Option<LongText>, Error> {
        if let Some(mistake) = &self.job.mistake {
            return Err(self.error(Ending::config(mistake)));
        }
        if Handle::try_current().is_err() {
            let message = "an `Extractor` needs a Tokio runtime; without one, drive a `RepairLoop`";
            return Err(self.error(Ending::config(message)));
        }
        let long = self.long_text()?;
        for screen in &self.job.extractor.screens {
            let verdict = contained(|| screen(&self.job.input)).map_err(|panicked| self.error(panicked.into()))?;
            verdict.map_err(|reason| self.error(Ending::in_words(ErrorKind::Screened, &reason)))?;
        }
        Ok(long)
    }

    /// As `finish`, but an extraction that fails gives its best value if it has one.
    pub(super) async fn finish_with_draft(&self) -> Result<Draft<T>, Error> {
        let error = match self.finish().await {
            Ok(Extracted { value, report }) => return Ok(Draft { value, issues: Vec::new(), report }),
            Err(error) => error,
        };
        let Some(mut salvaged) = salvage(&self.job.parser, &error) else { return Err(error) };
        // A draft without issues says that all rules hold, the caller's checks among them.
        if salvaged.issues.is_empty() && !self.job.checks.is_empty() {
            let checking = self.check(&self.job.checks, &salvaged.value, &self.id);
            let Ok(Ok(issues)) = self.clock.in_time(checking).await else { return Err(error) };
            salvaged.add_issues(issues);
        }
        let mut draft = salvaged.into_draft(&self.job.parser, &self.settings().policy, self.settings().votes, &error);
        draft.report = self.without_promise(draft.report);
        Ok(draft)
    }

    /// Tries `work` on each client until one gives a value, or fails in a way that another would not mend.
    pub(super) async fn escalating<'a, V, F>(&'a self, work: impl Fn(&'a Route) -> F) -> Done<V>
    where
        F: Future<Output = Done<V>>,
    {
        let routes = &self.job.extractor.routes;
        let mut failed = match work(&routes[0]).await {
            Ok(done) => return Ok(done),
            Err(error) => error,
        };
        for route in &routes[1..] {
            if !matches!(failed.ending().blame(), Blame::Client | Blame::Size) || !self.clock.allows(Duration::ZERO) {
                break;
            }
            self.has_escalated.store(true, Ordering::Relaxed);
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
        if let Some(breaker) = self.job.extractor.breaker
            && route.count(breaker, admission, error.map(|error| error.ending().blame()))
            && let Some(error) = error
        {
            for hook in &self.job.extractor.circuit_hooks {
                if contained(|| hook(error)).is_err() {
                    tracing::warn!(parent: &self.span, "a hook of `on_circuit_open` panicked");
                }
            }
        }
        done
    }

    /// An input of a batch that has no other client left waits for the next trial, or the rest would fail at once.
    async fn admission(&self, route: &Route) -> Result<Admission, Ending> {
        let is_last = route.rank + 1 == self.job.extractor.routes.len();
        loop {
            let counted = route.next_count();
            let open = match route.admit(self.job.extractor.breaker) {
                Ok(admission) => return Ok(admission),
                Err(open) => open,
            };
            let next_trial = match &self.job.pacer {
                Some(pacer) if is_last => pacer.next_trial(&open),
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
        Error::new(ending, Report::new(&self.id, Transcript::default()))
    }

    async fn fall_back(&self, error: &Error) -> Done<T> {
        let value = match &self.job.fallback {
            Some(make) if !matches!(error.kind(), ErrorKind::Config | ErrorKind::Declined | ErrorKind::Screened) => {
                make(error)
            }
            _ => None,
        };
        let Some(value) = value else { return Err(error.clone()) };
        let mistake = match contained(|| self.job.parser.validate(&value)) {
            Ok(Ok(())) => None,
            Ok(Err(issues)) => Some(Ending::config(format!("the fallback breaks its rules: {}", issues.summary()))),
            Err(panicked) => Some(panicked.into()),
        };
        if let Some(ending) = mistake {
            return Err(self.error(ending).after(error.report().transcript().clone()));
        }
        let checking = self.check(&self.job.checks, &value, &self.id);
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
        let observers = &self.job.extractor.observers;
        if observers.is_empty() && self.span.is_disabled() {
            return;
        }
        let mut record = Record::new(self.job.parser.schema(), report, error, self.clock.elapsed());
        record.label = self.settings().label.as_deref().map(str::to_owned);
        record.model = record.model.or_else(|| self.job.extractor.routes[0].client.model().map(str::to_owned));
        if !observers.is_empty() && (error.is_none() || report.is_fallback()) {
            record.add_evidence(report);
        }
        trace::close_extraction(&self.span, &record);
        let wording = &self.settings().policy.wording;
        let observation = Observation { record, report, error, input: &self.job.input, wording };
        for observer in observers {
            if catch_unwind(AssertUnwindSafe(|| observer.observe(&observation))).is_err() {
                tracing::warn!(parent: &self.span, "an observer panicked");
            }
        }
    }
}
