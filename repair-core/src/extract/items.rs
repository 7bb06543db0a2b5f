//! The items of a list, each judged and if need be repaired by itself as the reply arrives.

use std::collections::VecDeque;
use std::fmt;
use std::pin::{Pin, pin};
use std::task::{Context, Poll};

use futures_util::future::{Either, select};
use futures_util::stream::BoxStream;
use futures_util::{Stream, StreamExt};
use tokio::sync::mpsc;
use tracing::Instrument;

use super::listen::{Listener, generated};
use super::run::{Done, Item, Run};
use super::settings::typed_settings;
use super::splitter::Splitter;
use super::{Job, Route, spans};
use crate::align::Framing;
use crate::check::Repairable;
use crate::client::{Chunk, ClientError, Finish, Reply};
use crate::issue::{Code, Issue, Issues, Segment};
use crate::json::Json;
use crate::parser::{Parser, Want, loose_json};
use crate::repair::{Ending, Error, ErrorKind, Extracted, RepairLoop, Report, Verdict, declined};

/// A builder, and a stream of a list's items in order. From [`Extractor::extract_items`](super::Extractor::extract_items).
///
/// An item that cannot be repaired is an `Err` in its place, and the stream goes on.
/// If the list itself is cut off or broken, its whole items come first and an `Err` last.
#[must_use = "a stream does nothing unless it is polled"]
pub struct Items<T> {
    job: Job<T>,
    running: Option<BoxStream<'static, Result<T, Error>>>,
}

impl<T: Repairable + Send> Items<T> {
    pub(super) fn new(job: Job<T>) -> Self {
        Self { job, running: None }
    }

    /// Sets the id of the list's requests. Those that repair an item add `/` and its index.
    pub fn id(mut self, id: impl Into<String>) -> Self {
        self.job.id = Some(id.into());
        self
    }

    typed_settings!([T]);
}

impl<T: Repairable + Send> Stream for Items<T> {
    type Item = Result<T, Error>;

    fn poll_next(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let Self { job, running } = self.get_mut();
        let start = || {
            let job = job.clone();
            generated(|sender| async move { Run::new(job, None).list(&sender).await })
        };
        running.get_or_insert_with(start).poll_next_unpin(context)
    }
}

impl<T> fmt::Debug for Items<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Items").field(&self.job).finish()
    }
}

type Sender<T> = mpsc::Sender<Result<T, Error>>;

/// One streamed reply, and the items of it that wait to be judged.
struct Source<'a> {
    listener: Listener,
    splitter: Splitter<'a>,
    waiting: VecDeque<String>,
    end: Option<Result<Reply, ClientError>>,
}

impl Source<'_> {
    /// Safe to cancel.
    async fn pull(&mut self) {
        match self.listener.next().await {
            Ok(Chunk::Text(text)) => self.waiting.extend(self.splitter.push(&text)),
            Ok(Chunk::Done(reply)) => self.end = Some(Ok(reply)),
            Err(error) => self.end = Some(Err(error)),
        }
    }

    /// Keeps reading while `work` runs: a server with one slot takes no repair until the list is written.
    async fn pull_during<R>(&mut self, work: impl Future<Output = R>) -> R {
        let mut work = pin!(work);
        while self.end.is_none() {
            if let Either::Left((result, _)) = select(&mut work, pin!(self.pull())).await {
                return result;
            }
        }
        work.await
    }
}

/// The items handed on so far.
#[derive(Default)]
struct Delivery {
    texts: Vec<String>,
    /// Of the items as first written, with the list's paths.
    issues: Vec<Issue>,
    repairs: Report,
    first_failure: Option<Ending>,
}

impl<T: Repairable + Send> Run<T> {
    async fn list(&self, sender: &Sender<T>) {
        match self.escalating(|route| self.guarded(route, self.list_from(route, sender))).await {
            Ok(Extracted { value: failure, report }) => {
                let error = failure.map(|ending| Error::new(ending, report.clone()));
                self.observe(&report, error.as_ref());
            }
            Err(error) => {
                self.observe(error.report(), Some(&error));
                let _ = sender.send(Err(error)).await;
            }
        }
    }

    /// `Ok` once the list is delivered, with why its first lost item was lost.
    async fn list_from(&self, route: &Route, sender: &Sender<T>) -> Done<Option<Ending>> {
        let parser = self.job.parser.list();
        let mut repair = self.new_loop(route, parser.clone());
        repair.examples = self.job.examples.clone();
        repair.policy.ask_for_whole_replies();
        let mut delivery = Delivery::default();
        let ending = loop {
            let request = self.next_request(&mut repair).await?;
            let framing = repair.whole_framing().unwrap_or_default();
            let span = spans::call(&self.span, &request, route.client.model());
            let listening = async {
                let listener =
                    Listener::open(&*route.client, &request, self.settings().timeout, parser.reply_limit()).await?;
                let splitter = Splitter::new(self.job.parser.schema().shape());
                let mut source = Source { listener, splitter, waiting: VecDeque::new(), end: None };
                loop {
                    match (source.waiting.pop_front(), source.end.take()) {
                        (Some(text), end) => {
                            source.end = end;
                            source.pull_during(self.deliver(text, framing, &mut delivery, sender)).await;
                        }
                        (None, Some(end)) => return Ok((end?, source.splitter.is_closed())),
                        (None, None) => source.pull().await,
                    }
                }
            };
            let result = match self.in_time(listening.instrument(span.clone())).await {
                Ok(result) => result,
                Err(ending) => break Some(ending),
            };
            spans::close_call(&span, result.as_ref().map(|(reply, _)| reply));
            let (reply, is_closed) = match result {
                Ok(ended) => ended,
                Err(error) if delivery.texts.is_empty() => {
                    self.back_off(&mut repair, error).await?;
                    continue;
                }
                Err(error) => break Some(error.into()),
            };
            let rest = self.rest_of(&parser, &reply, framing, &delivery.texts, is_closed);
            if rest.is_err() && delivery.texts.is_empty() {
                // Nothing is out yet, so the loop's own remedies apply.
                let _ = self.counting(route, &mut repair, reply, RepairLoop::reply);
                continue;
            }
            self.counting(route, &mut repair, reply, |repair, reply| repair.record(&reply));
            match rest {
                Ok(rest) => {
                    repair.mark(Verdict::Valid);
                    for item in rest {
                        self.deliver(item.to_string(), framing, &mut delivery, sender).await;
                    }
                    break None;
                }
                Err((verdict, ending, issues)) => {
                    repair.mark(verdict);
                    delivery.issues.extend(issues.into_iter().flatten());
                    break Some(ending);
                }
            }
        };

        let mut report = repair.report;
        if let Some(attempt) = report.attempts.last_mut().filter(|_| !delivery.issues.is_empty()) {
            attempt.verdict = if attempt.verdict == Verdict::Valid { Verdict::Invalid } else { attempt.verdict };
            attempt.issues = Some(Issues::new(delivery.issues, 0));
        }
        let report = Report { id: self.id.clone(), ..delivery.repairs.after(report) };
        match ending {
            // Another client would start the list again.
            Some(ending) => Err(Error::new(
                Ending { is_callers: ending.is_callers || !delivery.texts.is_empty(), ..ending },
                report,
            )),
            None => Ok(Extracted { value: delivery.first_failure, report }),
        }
    }

    /// The items that the whole reply holds beyond those delivered.
    fn rest_of(
        &self,
        parser: &Parser<Vec<T>>,
        reply: &Reply,
        framing: Framing,
        delivered: &[String],
        is_closed: bool,
    ) -> Result<Vec<Json>, (Verdict, Ending, Option<Issues>)> {
        let answer = reply.answer();
        let cut = || Ending::new(ErrorKind::Truncated, format!("the list was cut off after {} items", delivered.len()));
        match reply.finish() {
            Finish::Complete => {}
            Finish::Length | Finish::ContextFull => return Err((Verdict::Truncated, cut(), None)),
            Finish::Refused => {
                return Err((Verdict::Refused, Ending::in_words(ErrorKind::Refused, reply.content()), None));
            }
            Finish::Malformed => {
                return Err((Verdict::Empty, Ending::new(ErrorKind::Empty, "the reply is malformed"), None));
            }
        }
        if let Some(reason) = self.settings().policy.may_decline.then(|| declined(&answer)).flatten() {
            return Err((Verdict::Declined, Ending::in_words(ErrorKind::Declined, &reason), None));
        }
        let reading = parser.read(&answer, Want { framing, json: true });
        let issues = reading.result.err();
        let is_nested = |items: &[Json]| issues.is_some() && items.iter().all(|item| matches!(item, Json::List(_)));
        let items = match (reading.source, reading.fitted) {
            (Some(Json::List(items)), _) if items.is_empty() || !delivered.is_empty() || !is_nested(&items) => {
                Some(items)
            }
            (_, Some(Json::List(items))) if issues.is_none() => Some(items),
            // The broken text was inside an item, which has been dealt with.
            (None, _) if is_closed && !delivered.is_empty() => return Ok(Vec::new()),
            _ => None,
        };
        let is_same = |(text, item): (&String, &Json)| {
            loose_json(&format!("[{text}]")).is_some_and(|list| list == Json::List(vec![item.clone()]))
        };
        match items {
            Some(mut items) if items.len() >= delivered.len() && delivered.iter().zip(&items).all(is_same) => {
                Ok(items.split_off(delivered.len()))
            }
            _ if issues.as_ref().is_some_and(|issues| issues.find(Code::Truncated).is_some()) => {
                Err((Verdict::Invalid, cut(), issues))
            }
            _ => {
                let message = format!("the reply is not one list that starts with the {} items given", delivered.len());
                Err((Verdict::Invalid, Ending::new(ErrorKind::Exhausted, message), issues))
            }
        }
    }

    async fn deliver(&self, text: String, framing: Framing, delivery: &mut Delivery, sender: &Sender<T>) {
        let item = Item { index: delivery.texts.len(), text: &text, framing: Framing { wrapped: false, ..framing } };
        let mend = |route| async move {
            let mut repair = self.new_loop(route, self.job.parser.clone()).id(format!("{}/{}", self.id, item.index));
            self.drive(route, &mut repair, Some(item)).await
        };
        let done = self.escalating(mend).await;
        let mut report = done.as_ref().map_or_else(|error| error.report(), |done| &done.report).clone();
        for mut issue in report.attempts.first().and_then(|written| written.issues.clone()).into_iter().flatten() {
            issue.path.prefix(&Segment::Index(item.index));
            delivery.issues.push(issue);
        }
        report.attempts.retain(|attempt| attempt.is_call);
        report.changes.iter_mut().for_each(|change| change.path.prefix(&Segment::Index(item.index)));
        report.forget_value();
        delivery.repairs = report.after(std::mem::take(&mut delivery.repairs));
        delivery.first_failure = delivery.first_failure.take().or_else(|| Some(done.as_ref().err()?.ending().clone()));
        delivery.texts.push(text);
        let _ = sender.send(done.map(|done| done.value)).await;
    }
}
