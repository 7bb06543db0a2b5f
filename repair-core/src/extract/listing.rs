//! Drives the loop of a list, and one for each item that needs it.

use std::collections::VecDeque;
use std::ops::Range;
use std::pin::pin;
use std::sync::Arc;

use futures_util::StreamExt;
use futures_util::future::{BoxFuture, Either, join, select};
use tokio::sync::mpsc;

use super::Route;
use super::call::Listener;
use super::parts::LongText;
use super::run::{Done, Run};
use crate::check::Repairable;
use crate::client::{Chunk, ClientError};
use crate::repair::{Brief, Delivered, ListItem, ListLoop, Machine, Overlaps, RepairLoop};
use crate::report::{Ending, Error, Extracted, Report, Transcript};

/// How many chunks that have come already are taken in before an item is judged.
const READ_AHEAD_CHUNKS: usize = 16;

type Sender<T> = mpsc::Sender<Done<T>>;

/// One streamed reply, and the items of it that wait to be judged.
struct Feed<'a, T> {
    list: &'a mut ListLoop<T>,
    /// `None` once the reply has ended.
    listener: Option<Listener>,
    waiting: VecDeque<ListItem>,
    failure: Option<ClientError>,
}

impl<T: Repairable> Feed<'_, T> {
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
    Caller(&'a Sender<T>),
    /// Those of a part wait until it is known which of them the next part has too.
    Store(&'a mut Vec<ListItem>),
}

impl<T: Repairable + Send> Run<T> {
    pub(super) async fn list(&self, sender: &Sender<T>) {
        match self.whole_list(sender).await {
            Ok(Extracted { value: first_loss, report }) => {
                let error = first_loss.map(|ending| Error::new(ending, report.clone()));
                self.observe(&report, error.as_ref());
            }
            Err(error) => {
                self.observe(error.report(), Some(&error));
                let _ = sender.send(Err(error)).await;
            }
        }
    }

    /// `Ok` once the whole list is delivered, with why its first lost item was lost.
    async fn whole_list(&self, sender: &Sender<T>) -> Done<Option<Ending>> {
        let schema = self.job.parser.list().schema().clone();
        let whole = |route| self.list_from(route, self.brief(route, &schema), Outlet::Caller(sender));
        let Some(long) = self.admit_input()? else {
            return self.escalating(|route| self.under_breaker(route, whole(route))).await;
        };
        if let Some(done) = self.unsplit(&long, whole).await {
            return done;
        }
        long.with_vain_calls(Box::pin(self.list_in_parts(&long, sender)).await)
    }

    async fn list_from(&self, route: &Route, brief: Brief, mut outlet: Outlet<'_, T>) -> Done<Option<Ending>> {
        let parser = self.job.parser.list();
        let schema = parser.schema().clone();
        let mut list = ListLoop::new(parser, brief);
        let mut delivered = Delivered::new();
        while !list.is_over() {
            let Ok((request, _turn)) = self.next_request(route, &mut list).await else { break };
            let reading = async {
                let listener = self.call(route, &request).stream(self.job.parser.reply_limit()).await?;
                let mut feed =
                    Feed { list: &mut list, listener: Some(listener), waiting: VecDeque::new(), failure: None };
                while let Some(item) = feed.next_item().await {
                    match &mut outlet {
                        Outlet::Store(items) => items.push(item),
                        Outlet::Caller(sender) if self.send_plain(&item, &mut delivered, sender) => {}
                        Outlet::Caller(sender) => {
                            feed.pull_during(Box::pin(self.deliver(&item, None, &mut delivered, sender))).await;
                        }
                    }
                    if let Outlet::Caller(sender) = outlet
                        && sender.capacity() == 0
                    {
                        drop(sender.reserve().await);
                    }
                }
                feed.failure.map_or(Ok(()), Err)
            };
            match self.clock.in_time(reading).await {
                Ok(Ok(())) => route.learn(schema.fingerprint(), list.transcript()),
                Ok(Err(error)) => drop(self.back_off(&mut list, error).await),
                Err(ending) => drop(list.abort(ending)),
            }
        }
        match list.finish(&delivered) {
            (report, Some(ending)) => Err(Error::new(ending, report)),
            (report, None) => Ok(Extracted { value: delivered.first_loss(), report }),
        }
    }

    async fn list_in_parts(&self, long: &LongText, sender: &Sender<T>) -> Done<Option<Ending>> {
        let parser = self.job.parser.list();
        let policy = &self.settings().policy;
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
                    self.deliver(&item, Some((long, part)), &mut delivered, sender).await;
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
    fn send_plain(&self, item: &ListItem, delivered: &mut Delivered, sender: &Sender<T>) -> bool {
        if self.job.gives_reports || !self.job.checks.is_empty() || !self.job.extractor.observers.is_empty() {
            return false;
        }
        let Ok(place) = sender.try_reserve() else { return false };
        let Some(value) = item.plain_value(&self.job.parser) else { return false };
        delivered.add_unreported();
        place.send(Ok(Extracted { value, report: Report::default() }));
        true
    }

    /// An item of a long text goes back with its own part alone.
    async fn deliver(
        &self,
        item: &ListItem,
        part: Option<(&LongText, Range<usize>)>,
        delivered: &mut Delivered,
        sender: &Sender<T>,
    ) {
        let preceding = &delivered.preceding;
        let mend = |route| {
            let mut brief = self.brief(route, self.job.parser.schema());
            brief.id = format!("{}/{}", self.id, item.index);
            // The examples are of whole lists.
            brief.examples = Arc::default();
            brief.preceding = preceding.clone();
            if let Some((long, part)) = &part {
                brief.input = long.text[part.clone()].into();
                brief.part = Some(part.clone());
                brief.preceding.position = part.start;
            }
            let (repair, offered) = RepairLoop::for_item(self.job.parser.clone(), brief, item);
            self.drive(route, repair, offered, &self.job.checks)
        };
        let done = self.escalating(mend).await;
        if let Ok(done) = &done
            && self.job.gives_reports
        {
            delivered.advance_past(&done.report);
        }
        delivered.add(item, done.as_ref().map(|done| &done.report));
        let _ = sender.send(done).await;
    }
}
