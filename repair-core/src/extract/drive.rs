//! Drives one loop against one client, within the deadline and a batch's pace.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::try_join_all;

use super::Route;
use super::call::Call;
use super::events::Watcher;
use super::job::Check;
use super::run::{Done, Run};
use crate::check::Repairable;
use crate::client::{ClientError, Request};
use crate::issue::Issue;
use crate::parser::{Panicked, contained};
use crate::repair::{Machine, RepairLoop};
use crate::report::{Blame, Ending, Error, ErrorKind, Extracted, StepDown};
use crate::schema::Schema;

impl<T: Repairable + Send> Run<T> {
    /// Drives a loop to its end. `offered` is a value that it has given already.
    pub(super) async fn drive<V: Repairable + Send>(
        &self,
        route: &Route,
        mut repair: RepairLoop<V>,
        mut offered: Option<Extracted<V>>,
        checks: &[Arc<Check<V>>],
    ) -> Done<V> {
        let mut watcher: Option<&Watcher<T>> = None;
        let mut told = 0;
        loop {
            if let Some(done) = offered.take() {
                let checking = self.check(checks, &done.value, done.report.id());
                match self.clock.in_time(checking).await.flatten() {
                    Ok(issues) if issues.is_empty() => return Ok(done),
                    Ok(issues) => repair.reject(issues),
                    Err(ending) => return Err(repair.abort(ending)),
                }
            }
            if let Some(watcher) = watcher {
                let attempts = repair.report().attempts();
                watcher.failed(&attempts[told..]).await;
                told = attempts.len();
            }

            let request = self.next_request(route, &mut repair).await?;
            watcher = if request.sample() == 0 && repair.part().is_none() { self.watcher.as_ref() } else { None };
            let previewer = repair.whole_framing().map(|framing| repair.parser().previewer(framing));
            let call = self.call(route, &request);
            let calling = async {
                match watcher {
                    Some(watcher) => {
                        watcher.call(call, request.attempt(), previewer, self.job.parser.reply_limit()).await
                    }
                    None => call.complete().await,
                }
            };
            match self.clock.in_time(calling).await {
                Ok(Ok(reply)) => {
                    self.learn(route, repair.parser().schema(), &request, repair.step_downs());
                    offered = repair.reply(reply);
                }
                Ok(Err(error)) => self.back_off(route, &mut repair, error).await?,
                // A client that hangs until the deadline has failed, as far as its breaker goes.
                Err(ending) => return Err(repair.abort(ending.blaming(Blame::Client))),
            }
        }
    }

    /// Remembers what had to be given up for a request that has got a reply.
    pub(super) fn learn(&self, route: &Route, schema: &Schema, request: &Request, step_downs: &[StepDown]) {
        route.learn(schema.fingerprint(), step_downs);
        if self.settings().policy.log_probabilities && !request.log_probabilities() {
            route.give_up_probabilities(schema.fingerprint());
        }
    }

    pub(super) fn call<'a>(&self, route: &'a Route, request: &'a Request) -> Call<'a> {
        Call::new(&*route.client, request, self.settings().timeout, &self.span, self.bill.as_ref())
    }

    /// The next request, once the deadline and the batch's pace allow it.
    pub(super) async fn next_request(&self, route: &Route, machine: &mut impl Machine) -> Result<Request, Error> {
        let request = machine.request()?;
        if !self.clock.allows(Duration::ZERO) {
            return Err(machine.abort(self.clock.too_late()));
        }
        if let Some(pacer) = &self.job.pacer
            && !self.has_turn.swap(false, Ordering::Relaxed)
        {
            self.clock.in_time(pacer.turn(route.rank)).await.map_err(|ending| machine.abort(ending))?;
        }
        Ok(request)
    }

    /// A turn that is not used at once must be waited for anew, or calls would bunch up.
    pub(super) fn forfeit_turn(&self) {
        self.has_turn.store(false, Ordering::Relaxed);
    }

    pub(super) async fn back_off(
        &self,
        route: &Route,
        machine: &mut impl Machine,
        error: ClientError,
    ) -> Result<(), Error> {
        if let Some((pacer, asked)) = self.job.pacer.as_ref().zip(error.honoured_wait()) {
            pacer.pause(route.rank, asked);
        }
        let wait = machine.failure(error.clone());
        if wait.is_zero() {
            return Ok(());
        }
        if !self.clock.allows(wait) {
            // There is time left, which another client may use.
            return Err(machine.abort(self.clock.too_late().blaming(Blame::Client).caused_by(error)));
        }
        tokio::time::sleep(wait).await;
        Ok(())
    }

    /// Runs the caller's checks that need I/O. The future does not borrow the value, which need not be `Sync`.
    pub(super) fn check<V>(
        &self,
        checks: &[Arc<Check<V>>],
        value: &V,
        id: &str,
    ) -> impl Future<Output = Result<Vec<Issue>, Ending>> + use<T, V> {
        let checks = contained(|| checks.iter().map(|check| check(value, id)).collect::<Vec<_>>());
        let limit = self.settings().check_timeout;
        async move {
            let checking = AssertUnwindSafe(try_join_all(checks?)).catch_unwind();
            let ending = match tokio::time::timeout(limit, checking).await {
                Ok(Ok(Ok(issues))) => return Ok(issues.concat()),
                Ok(Ok(Err(error))) => Ending::new(ErrorKind::Transport, "a check could not be run").caused_by(error),
                Ok(Err(_)) => Panicked.into(),
                Err(_) => Ending::new(ErrorKind::Timeout, format!("a check took over {limit:?}")),
            };
            Err(ending.blaming(Blame::Caller))
        }
    }
}
