//! One extraction under way: each client in turn, then the fallback, then the observers.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Duration;

use futures_util::future::{BoxFuture, try_join_all};
use tokio::time::Instant;
use tracing::{Instrument, Span};

use super::events::Watcher;
use super::job::CheckResult;
use super::listen::timed;
use super::settings::Settings;
use super::{Job, Route, spans};
use crate::align::Framing;
use crate::check::Repairable;
use crate::client::{ClientError, Reply, Request};
use crate::issue::Issue;
use crate::observe::{Observation, Record};
use crate::parser::Parser;
use crate::repair::{Ending, Error, ErrorKind, Extracted, RepairLoop, Report};

pub(super) type Done<T> = Result<Extracted<T>, Error>;

/// An item of a list as it was written, to be judged and if need be repaired.
#[derive(Clone, Copy)]
pub(super) struct Item<'a> {
    pub(super) index: usize,
    pub(super) text: &'a str,
    pub(super) framing: Framing,
}

pub(super) struct Run<T> {
    pub(super) job: Job<T>,
    pub(super) id: String,
    pub(super) span: Span,
    watcher: Option<Watcher<T>>,
    started: Instant,
    /// Over all clients and votes.
    spent: AtomicU64,
    /// Whether the next call has waited for its turn in a batch already.
    has_turn: AtomicBool,
}

impl<T: Repairable + Send> Run<T> {
    pub(super) fn new(mut job: Job<T>, watcher: Option<Watcher<T>>) -> Self {
        job.parser = job.parser.grounded_in(|| job.input.text());
        let id = job.id.take().unwrap_or_else(random_id);
        let span = spans::extraction(&id, job.parser.schema().title());
        Self { job, id, span, watcher, started: Instant::now(), spent: AtomicU64::new(0), has_turn: false.into() }
    }

    /// Starts once a batch's pace allows a first call, so that the deadline does not run in the queue.
    pub(super) async fn in_turn(job: Job<T>) -> Self {
        if let Some(pacer) = job.pacer.as_ref().filter(|_| tokio::runtime::Handle::try_current().is_ok()) {
            pacer.first_turn().await;
        }
        Self { has_turn: true.into(), ..Self::new(job, None) }
    }

    pub(super) fn settings(&self) -> &Settings {
        &self.job.extractor.settings
    }

    pub(super) async fn finish(&self) -> Done<T> {
        let error = match self.escalating(|route| self.guarded(route, self.vote(route))).await {
            Ok(done) => {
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

    /// Tries `work` on each client until one gives a value, or fails in a way that another would not mend.
    pub(super) async fn escalating<'a, V, F>(&'a self, work: impl Fn(&'a Route) -> F) -> Done<V>
    where
        F: Future<Output = Done<V>>,
    {
        let mut failed =
            self.error(Ending::config("an `Extractor` needs a Tokio runtime; without one, drive a `RepairLoop`"));
        if tokio::runtime::Handle::try_current().is_err() {
            return Err(failed);
        }
        for route in &self.job.extractor.routes {
            let earlier = failed.into_parts().1;
            let (ending, report) = match work(route).await {
                Ok(done) => return Ok(Extracted { report: done.report.after(earlier), ..done }),
                Err(error) => error.into_parts(),
            };
            failed = Error::new(ending, report.after(earlier));
            if !failed.ending().blames_client() || self.time_left() == Some(Duration::ZERO) {
                break;
            }
        }
        Err(failed)
    }

    /// Runs `work` if the client's circuit is closed, and counts how it ends.
    pub(super) async fn guarded<V>(&self, route: &Route, work: impl Future<Output = Done<V>>) -> Done<V> {
        route.admit(self.job.extractor.breaker).map_err(|ending| self.error(ending))?;
        let done = work.await;
        route.settle(done.as_ref().err().map(Error::ending));
        done
    }

    pub(super) fn error(&self, ending: Ending) -> Error {
        Error::new(ending, Report { id: self.id.clone(), ..Report::default() })
    }

    pub(super) fn new_loop<V: Repairable>(&self, route: &Route, parser: Parser<V>) -> RepairLoop<V> {
        let capabilities = route.capabilities(parser.schema().fingerprint());
        let mut repair = RepairLoop::new(parser, self.job.input.clone()).capabilities(capabilities).id(&self.id);
        repair.policy = self.settings().policy.clone();
        repair.model = route.client.model().map(str::to_owned);
        repair
    }

    /// The loop for one vote.
    pub(super) fn sample_loop(&self, route: &Route, sample: u32) -> RepairLoop<T> {
        let mut repair = self.new_loop(route, self.job.parser.clone());
        (repair.examples, repair.sample) = (self.job.examples.clone(), sample);
        repair
    }

    /// Drives a loop to its end.
    pub(super) async fn drive(&self, route: &Route, repair: &mut RepairLoop<T>, item: Option<Item<'_>>) -> Done<T> {
        let watcher = self.watcher.as_ref().filter(|_| repair.sample == 0);
        let mut accepted = item.and_then(|item| repair.start_from_item(item.text, item.framing));
        let mut told = repair.report().attempts().len();
        loop {
            if let Some(done) = accepted {
                let checking = self.start_checks(&done.value, done.report.id());
                match self.in_time(self.await_checks(checking)).await.flatten() {
                    Ok(issues) if issues.is_empty() => return Ok(done),
                    Ok(issues) => repair.reject(issues),
                    Err(ending) => return Err(repair.abort(ending)),
                }
            }
            if let Some(watcher) = watcher {
                watcher.failed(&repair.report().attempts()[told..]).await;
                told = repair.report().attempts().len();
            }
            let request = self.next_request(repair).await?;
            let span = spans::call(&self.span, &request, route.client.model());
            let (timeout, framing) = (self.settings().timeout, repair.whole_framing());
            let call = async {
                match watcher {
                    Some(watcher) => {
                        watcher.call(&*route.client, &request, framing, timeout, self.job.parser.reply_limit()).await
                    }
                    None => timed(timeout, route.client.complete(&request)).await,
                }
            };
            // A client that hangs until the deadline has failed, as far as its breaker goes.
            let hung = |ending| repair.abort(Ending { is_callers: false, ..ending });
            let result = self.in_time(call.instrument(span.clone())).await.map_err(hung)?;
            spans::close_call(&span, result.as_ref());
            drop(span);
            accepted = match result {
                Ok(reply) => self.counting(route, repair, reply, RepairLoop::reply),
                Err(error) => self.back_off(repair, error).await.map(|()| None)?,
            };
        }
    }

    /// The next request, once the budget, the deadline and the batch's pace allow it.
    pub(super) async fn next_request<V: Repairable>(&self, repair: &mut RepairLoop<V>) -> Result<Request, Error> {
        repair.spent_elsewhere = self.spent.load(Ordering::Relaxed).saturating_sub(repair.spent());
        let request = repair.request()?;
        if self.time_left() == Some(Duration::ZERO) {
            return Err(repair.abort(self.too_late()));
        }
        if let Some(pacer) = self.job.pacer.as_ref().filter(|_| !self.has_turn.swap(false, Ordering::Relaxed)) {
            self.in_time(pacer.turn()).await.map_err(|ending| repair.abort(ending))?;
        }
        Ok(request)
    }

    /// Hands a reply to the loop by `take`, and counts its cost against the shared budget.
    pub(super) fn counting<V: Repairable, R>(
        &self,
        route: &Route,
        repair: &mut RepairLoop<V>,
        reply: Reply,
        take: impl FnOnce(&mut RepairLoop<V>, Reply) -> R,
    ) -> R {
        let before = repair.spent();
        let taken = take(repair, reply);
        let add = |spent: u64| Some(spent.saturating_add(repair.spent() - before));
        let _ = self.spent.fetch_update(Ordering::Relaxed, Ordering::Relaxed, add);
        route.learn(repair.fingerprint(), repair.report());
        taken
    }

    pub(super) async fn back_off<V: Repairable>(
        &self,
        repair: &mut RepairLoop<V>,
        error: ClientError,
    ) -> Result<(), Error> {
        if let Some((pacer, asked)) = self.job.pacer.as_ref().zip(error.honoured_wait()) {
            pacer.pause(asked);
        }
        let wait = repair.failure(error);
        if wait.is_zero() {
            return Ok(());
        }
        if self.time_left().is_some_and(|left| left <= wait) {
            return Err(repair.abort(self.too_late()));
        }
        tokio::time::sleep(wait).await;
        Ok(())
    }

    pub(super) fn start_checks(&self, value: &T, id: &str) -> Vec<BoxFuture<'static, CheckResult>> {
        self.job.checks.iter().map(|check| check(value, id)).collect()
    }

    pub(super) async fn await_checks(
        &self,
        checks: Vec<BoxFuture<'static, CheckResult>>,
    ) -> Result<Vec<Issue>, Ending> {
        let limit = self.settings().check_timeout;
        match tokio::time::timeout(limit, try_join_all(checks)).await {
            Ok(Ok(issues)) => Ok(issues.concat()),
            Ok(Err(error)) => Err(Ending {
                source: Some(error.into()),
                ..Ending::callers(ErrorKind::Transport, "a check could not be run")
            }),
            Err(_) => Err(Ending::callers(ErrorKind::Timeout, format!("a check took over {limit:?}"))),
        }
    }

    async fn fall_back(&self, error: &Error) -> Done<T> {
        let applies = !matches!(error.kind(), ErrorKind::Config | ErrorKind::Declined);
        let Some(value) = self.job.fallback.as_ref().filter(|_| applies).and_then(|make| make(error)) else {
            return Err(error.clone());
        };
        let mut report = error.report().clone();
        report.forget_value();
        if let Err(issues) = self.job.parser.validate(&value) {
            return Err(Error::new(
                Ending::config(format!("the fallback breaks its rules: {}", issues.summary())),
                report,
            ));
        }
        let checking = self.start_checks(&value, &self.id);
        match self.await_checks(checking).await {
            Ok(issues) if issues.is_empty() => Ok(Extracted { value, report: Report { is_fallback: true, ..report } }),
            _ => Err(error.clone()),
        }
    }

    pub(super) fn observe(&self, report: &Report, error: Option<&Error>) {
        if report.is_uncertain() && error.is_none() {
            tracing::warn!(parent: &self.span, confidence = report.confidence(), "the value's confidence is low");
        }
        let observers = &self.job.extractor.observers;
        if observers.is_empty() && self.span.is_disabled() {
            return;
        }
        let mut record = Record::new(self.job.parser.schema(), report, error, self.started.elapsed());
        record.label = self.settings().label.as_deref().map(str::to_owned);
        record.model = record.model.or_else(|| self.job.extractor.routes[0].client.model().map(str::to_owned));
        spans::close_extraction(&self.span, &record);
        let observation =
            Observation { record, report, error, input: &self.job.input, policy: &self.settings().policy };
        for observer in observers {
            if catch_unwind(AssertUnwindSafe(|| observer.observe(&observation))).is_err() {
                tracing::warn!(parent: &self.span, "an observer panicked");
            }
        }
    }

    fn time_left(&self) -> Option<Duration> {
        self.settings().deadline.map(|deadline| deadline.saturating_sub(self.started.elapsed()))
    }

    pub(super) async fn in_time<R>(&self, work: impl Future<Output = R>) -> Result<R, Ending> {
        match self.time_left() {
            Some(left) => tokio::time::timeout(left, work).await.map_err(|_| self.too_late()),
            None => Ok(work.await),
        }
    }

    fn too_late(&self) -> Ending {
        let deadline = self.settings().deadline.unwrap_or_default();
        Ending::callers(ErrorKind::Timeout, format!("no value within the deadline of {deadline:?}"))
    }
}

/// 128 bits keyed by the operating system's randomness, since ids serve as idempotency keys across machines.
fn random_id() -> String {
    use std::hash::{BuildHasher, RandomState};
    let keys = RandomState::new();
    format!("{:016x}{:016x}", keys.hash_one(0), keys.hash_one(1))
}
