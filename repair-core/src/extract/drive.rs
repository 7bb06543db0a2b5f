//! Drives a loop against one client. Every call of every run starts in `next_request` and ends in `settle`.

use std::panic::AssertUnwindSafe;
use std::sync::{Arc, PoisonError};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::try_join_all;

use super::Route;
use super::call::Call;
use super::events::Watcher;
use super::pacer::Turn;
use super::plan::Check;
use super::run::{Done, Run};
use super::slots::Slots;
use crate::client::{ClientError, Request};
use crate::model::issue::Issue;
use crate::parse::check::Repairable;
use crate::parse::parser::{Panicked, contained};
use crate::repair::report::{Blame, Ending, Error, ErrorKind, Extracted};
use crate::repair::{Machine, RepairLoop};

/// How a call has ended: with what it gave, with the client's failure, or with the deadline.
pub(super) type CallOutcome<R> = Result<Result<R, ClientError>, Ending>;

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

            let (request, turn) = self.next_request(route, &mut repair).await?;
            watcher = if repair.is_worth_watching() { self.watcher.as_ref() } else { None };
            let previewer = repair.whole_framing().map(|framing| repair.parser().previewer(framing));
            let call = self.call(route, &request);
            let calling = async {
                match watcher {
                    Some(watcher) => {
                        watcher.call(call, request.attempt(), previewer, self.plan.parser.reply_limit()).await
                    }
                    None => call.complete().await,
                }
            };
            let outcome = self.await_client(calling).await;
            if let Some(reply) = self.settle(route, &mut repair, turn, outcome).await? {
                offered = repair.reply(reply);
            }
        }
    }

    /// Tells the clients that their replies have come to nothing.
    pub(super) async fn forget_replies(&self, error: &Error) {
        // After an outage or a spent budget, the replies so far are still worth having.
        use ErrorKind::{Empty, Exhausted, LowConfidence, Stalled, Truncated};
        if matches!(error.kind(), Exhausted | Stalled | Truncated | Empty | LowConfidence) {
            let sent = std::mem::take(&mut *self.sent.lock().unwrap_or_else(PoisonError::into_inner));
            for (rank, request) in sent {
                self.plan.extractor.routes[rank].client.forget(&request).await;
            }
        }
    }

    pub(super) fn call<'a>(&self, route: &'a Route, request: &'a Request) -> Call<'a> {
        self.sent.lock().unwrap_or_else(PoisonError::into_inner).push((route.rank, request.clone()));
        Call::new(&*route.client, request, self.spec().timeout(), &self.span, self.bill.as_ref())
    }

    /// The next request, once the deadline and the client's pace allow it. The turn is to be held during the call.
    pub(super) async fn next_request(
        &self,
        route: &Route,
        machine: &mut impl Machine,
    ) -> Result<(Request, Option<Turn>), Error> {
        let request = machine.request()?;
        if !self.clock.allows(Duration::ZERO) {
            return Err(machine.abort(self.clock.too_late()));
        }
        let interval = self.spec().interval();
        if self.batch.is_none() && interval.is_zero() {
            return Ok((request, None));
        }
        let turn = match self.take_first_turn() {
            Some(turn) if route.rank == 0 => turn,
            of_another_client => {
                drop(of_another_client);
                let waiting = route.pacer.turn(interval, self.batch.as_deref());
                self.clock.in_time(waiting).await.map_err(|ending| machine.abort(ending))?
            }
        };
        Ok((request, Some(turn)))
    }

    pub(super) fn take_first_turn(&self) -> Option<Turn> {
        self.first_turn.lock().unwrap_or_else(PoisonError::into_inner).take()
    }

    /// A client that hangs until the deadline has failed, as far as its breaker goes.
    pub(super) async fn await_client<R>(&self, work: impl Future<Output = R>) -> Result<R, Ending> {
        if !self.clock.allows(Duration::ZERO) {
            return Err(self.clock.too_late());
        }
        self.clock.in_time(work).await.map_err(|ending| ending.blaming(Blame::Client))
    }

    /// Tells the client's route how a call has ended, and waits out a failure. `None` if the loop is to ask again.
    pub(super) async fn settle<R>(
        &self,
        route: &Route,
        machine: &mut impl Machine,
        turn: Option<Turn>,
        outcome: CallOutcome<R>,
    ) -> Result<Option<R>, Error> {
        if let Some(turn) = turn {
            route.pacer.finish(turn, outcome.as_ref().ok().and_then(|result| result.as_ref().err()));
        }
        match outcome {
            Ok(Ok(given)) => {
                route.learn(machine.schema().fingerprint(), machine.transcript());
                Ok(Some(given))
            }
            Ok(Err(error)) => self.back_off(machine, error).await.map(|()| None),
            Err(ending) => Err(machine.abort(ending)),
        }
    }

    async fn back_off(&self, machine: &mut impl Machine, error: ClientError) -> Result<(), Error> {
        let wait = machine.failure(error.clone());
        if wait.is_zero() {
            return Ok(());
        }
        if !self.clock.allows(wait) {
            // There is time left, which another client may use.
            return Err(machine.abort(self.clock.too_late().blaming(Blame::Client).caused_by(error)));
        }
        let _resting = self.batch.as_deref().map(Slots::rest);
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
        let limit = self.spec().check_timeout();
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
