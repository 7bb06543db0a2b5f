//! Drives the loop of a list, and one for each item that needs it.

use std::collections::VecDeque;
use std::ops::{ControlFlow, Range};
use std::pin::pin;
use std::sync::Arc;

use futures_util::StreamExt;
use futures_util::future::{BoxFuture, Either, join, select};
use tokio::sync::mpsc;

use super::Route;
use super::call::Listener;
use super::drive::CallOutcome;
use super::parts::LongText;
use super::run::{Done, Finished, Run};
use crate::client::{Chunk, ClientError};
use crate::model::issue::Issue;
use crate::parse::check::Repairable;
use crate::repair::report::{Draft, Ending, Error, Extracted, Report, Transcript, Verdict};
use crate::repair::{Brief, Delivered, ListItem, ListLoop, Overlaps, RepairLoop};

/// How many chunks that have come already are taken in before an item is judged.
const READ_AHEAD_CHUNKS: usize = 16;

/// The caller's end of a list.
pub(super) struct Delivery<T> {
    pub(super) sender: mpsc::Sender<Finished<T>>,
    pub(super) wants_reports: bool,
}

/// One streamed reply, and the items of it that wait to be judged.
struct ItemReader<'a, T> {
    list: &'a mut ListLoop<T>,
    /// `None` once the reply has ended.
    listener: Option<Listener>,
    waiting: VecDeque<ListItem>,
    failure: Option<ClientError>,
}

impl<T: Repairable> ItemReader<'_, T> {
    /// Safe to cancel.
    async fn pull(&mut self) {
        if let Some(listener) = &mut self.listener {
            let chunk = listener.next().await;
            self.take(chunk);
        }
    }

    fn take(&mut self, chunk: Result<Chunk, ClientError>) {
        match chunk {
            Ok(Chunk::Text(text)) => return self.waiting.extend(self.list.text(&text)),
            Ok(Chunk::Done(reply)) => self.waiting.extend(self.list.reply(reply)),
            Err(error) => self.failure = Some(error),
        }
        self.listener = None;
    }

    async fn next_item(&mut self) -> Option<ListItem> {
        while self.waiting.is_empty() && self.listener.is_some() {
            self.pull().await;
        }
        self.waiting.pop_front()
    }

    /// Keeps reading while `work` runs: a server with one slot takes no repair until the list is written.
    async fn pull_during<R>(&mut self, work: impl Future<Output = R>) -> R {
        // The reply's cost may be known by now, and must count before an item's repair starts.
        for _ in 0..READ_AHEAD_CHUNKS {
            let Some(chunk) = self.listener.as_mut().and_then(Listener::ready) else { break };
            self.take(chunk);
        }
        let mut work = pin!(work);
        while self.listener.is_some() {
            if let Either::Left((result, _)) = select(&mut work, pin!(self.pull())).await {
                return result;
            }
        }
        work.await
    }
}

/// Where the items of a reply go.
enum Outlet<'a, T> {
    Caller(&'a Delivery<T>),
    /// Those of a part wait until it is known which of them the next part has too.
    Store(&'a mut Vec<ListItem>),
}

impl<T: Repairable + Send> Run<T> {
    pub(super) async fn list(&self, delivery: &Delivery<T>) {
        match self.deliver_all(delivery).await {
            Ok(Extracted { value: first_loss, report }) => {
                let error = first_loss.map(|ending| Error::new(ending, report.clone()));
                self.observe(&report, error.as_ref());
            }
            Err(error) => {
                self.observe(error.report(), Some(&error));
                let _ = delivery.sender.send(Err(error)).await;
            }
        }
    }

    /// `Ok` once the whole list is delivered, with why its first lost item was lost.
    async fn deliver_all(&self, delivery: &Delivery<T>) -> Done<Option<Ending>> {
        let schema = self.plan.parser.list().schema().clone();
        let whole = |route| self.list_from(route, self.brief(route, &schema), Outlet::Caller(delivery));
        match self.whole_or_long(whole).await {
            ControlFlow::Break(done) => done,
            ControlFlow::Continue(long) => {
                long.with_discarded_calls(Box::pin(self.list_in_parts(&long, delivery)).await)
            }
        }
    }

    async fn list_from(&self, route: &Route, brief: Brief, mut outlet: Outlet<'_, T>) -> Done<Option<Ending>> {
        let mut list = ListLoop::new(self.plan.parser.list(), brief);
        let mut delivered = Delivered::new();
        while !list.is_over() {
            let Ok((request, turn)) = self.next_request(route, &mut list).await else { break };
            let opening = self.call(route, &request).stream(self.plan.parser.reply_limit());
            let outcome = match self.await_client(opening).await {
                Ok(Ok(listener)) => self.read_items(&mut list, listener, &mut outlet, &mut delivered).await,
                Ok(Err(error)) => Ok(Err(error)),
                Err(ending) => Err(ending),
            };
            // The list keeps its own ending.
            let _ = self.settle(route, &mut list, turn, outcome).await;
        }
        match list.finish(&delivered) {
            (report, Some(ending)) => Err(Error::new(ending, report)),
            (report, None) => Ok(Extracted { value: delivered.first_loss(), report }),
        }
    }

    /// Hands on the items of one reply.
    async fn read_items(
        &self,
        list: &mut ListLoop<T>,
        listener: Listener,
        outlet: &mut Outlet<'_, T>,
        delivered: &mut Delivered,
    ) -> CallOutcome<()> {
        let mut reader = ItemReader { list, listener: Some(listener), waiting: VecDeque::new(), failure: None };
        while let Some(item) = self.await_client(reader.next_item()).await? {
            match outlet {
                Outlet::Store(items) => items.push(item),
                Outlet::Caller(delivery) => {
                    if !self.send_plain(&item, delivered, delivery) {
                        reader.pull_during(Box::pin(self.deliver(&item, None, delivered, delivery))).await;
                    }
                    // Nothing more is read until the caller has taken the item.
                    drop(delivery.sender.reserve().await);
                }
            }
        }
        Ok(reader.failure.map_or(Ok(()), Err))
    }

    async fn list_in_parts(&self, long: &LongText, delivery: &Delivery<T>) -> Done<Option<Ending>> {
        let parser = self.plan.parser.list();
        let policy = self.policy();
        let read = |route, part| -> BoxFuture<'_, _> {
            let brief = self.part_brief(route, parser.schema(), long, part);
            Box::pin(async move {
                let mut items = Vec::new();
                let listed = self.list_from(route, brief, Outlet::Store(&mut items)).await;
                listed.map(|done| Extracted { value: items, report: done.report })
            })
        };

        // The parts are read on while an item is repaired, since one of them may hold what the repair waits for.
        let (settle, mut settled) = mpsc::unbounded_channel();
        let mut calls = Transcript::default();
        let mut failure = None;
        let reading = async {
            let settle = settle;
            let mut overlaps = Overlaps::new(&parser, policy, &long.text);
            let mut outcomes = self.each_part(long, &read);
            while let Some((part, outcome)) = outcomes.next().await {
                calls.append(outcome.as_ref().map_or_else(Error::report, |done| &done.report).transcript().clone());
                match outcome {
                    _ if failure.is_some() => {}
                    Ok(done) => drop(settle.send(overlaps.add(part, done.value))),
                    Err(error) => failure = Some(error.ending().clone().in_part(&part)),
                }
            }
            drop(settle.send(overlaps.rest()));
        };
        let mut delivered = Delivered::new();
        let delivering = async {
            while let Some(items) = settled.recv().await {
                for (item, part) in items {
                    self.deliver(&item, Some((long, part)), &mut delivered, delivery).await;
                }
            }
        };
        join(reading, delivering).await;
        let report = delivered.report(&self.id, calls, &parser, policy);
        match failure {
            Some(ending) => Err(Error::new(ending, report)),
            None => Ok(Extracted { value: delivered.first_loss(), report }),
        }
    }

    /// Most items are valid and get no report, and so need no loop. Says whether this one is sent.
    fn send_plain(&self, item: &ListItem, delivered: &mut Delivered, delivery: &Delivery<T>) -> bool {
        if delivery.wants_reports || !self.plan.checks.is_empty() || !self.plan.extractor.observers.is_empty() {
            return false;
        }
        let Ok(place) = delivery.sender.try_reserve() else { return false };
        let Some(value) = item.plain_value(&self.plan.parser) else { return false };
        delivered.add_unreported();
        place.send(Ok(Draft { value, issues: Vec::new(), report: Report::default() }));
        true
    }

    /// An item of a long text goes back with its own part alone.
    async fn deliver(
        &self,
        item: &ListItem,
        part: Option<(&LongText, Range<usize>)>,
        delivered: &mut Delivered,
        delivery: &Delivery<T>,
    ) {
        let preceding = &delivered.preceding;
        let mend = |route| {
            let mut brief = self.brief(route, self.plan.parser.schema());
            brief.id = format!("{}/{}", self.id, item.index);
            // The examples are of whole lists.
            brief.examples = Arc::default();
            brief.preceding = preceding.clone();
            if let Some((long, part)) = &part {
                brief.input = long.input_of(part);
                brief.part = Some(part.clone());
                brief.preceding.position = part.start;
            }
            let (repair, offered) = RepairLoop::for_item(self.plan.parser.clone(), brief, item);
            self.drive(route, repair, offered, &self.plan.checks)
        };
        let done = self.escalating(mend).await;
        if let Ok(done) = &done
            && delivery.wants_reports
        {
            delivered.advance_past(&done.report);
        }
        delivered.add(item, done.as_ref().map(|done| &done.report));
        let finished = match done {
            Ok(Extracted { value, report }) => {
                Ok(Extracted { value, report: report.of(self.input.document()) }.into_draft())
            }
            Err(error) => match self.fall_back(&error).await {
                Ok(fallback) => Ok(fallback.into_draft()),
                Err(error) => self.draft_of(&error).await.ok_or(error),
            },
        };
        let _ = delivery.sender.send(finished).await;
    }
}

/// Hands on the items of a list that is extracted as one value.
pub(super) async fn deliver_whole_list<T: Repairable + Send>(run: Run<Vec<T>>, sender: &mpsc::Sender<Finished<T>>) {
    let (list, error) = match run.valid_value().await {
        Ok(done) => (Some(done.into_draft()), None),
        Err(error) => (run.draft_of(&error).await, Some(error)),
    };
    let mut items_explain_failure = false;
    if let Some(Draft { value: items, issues, report }) = list {
        items_explain_failure = !issues.is_empty() && issues.iter().all(|issue| issue.path.item().is_some());
        for (index, value) in items.into_iter().enumerate() {
            let own = issues.iter().filter(|issue| issue.path.item() == Some(index));
            let issues: Vec<_> = own.map(Issue::within_item).collect();
            let report = report.of_item(index, if issues.is_empty() { Verdict::Valid } else { Verdict::Invalid });
            let _ = sender.send(Ok(Draft { value, issues, report })).await;
        }
    }
    if let Some(error) = error
        && !items_explain_failure
    {
        let _ = sender.send(Err(error)).await;
    }
}
