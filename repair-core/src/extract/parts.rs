//! Reads a long text in parts, a few at a time, and makes one value of them.

use std::ops::{ControlFlow, Range};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures_util::future::{BoxFuture, ready};
use futures_util::stream::BoxStream;
use futures_util::{StreamExt, stream};

use super::Route;
use super::run::{Done, Run};
use super::snapshots::is_snapshot_due;
use super::splitting::{Splitter, smaller_than};
use super::tables::Tables;
use crate::client::Input;
use crate::model::schema::{Reach, Schema};
use crate::parse::check::Repairable;
use crate::parse::search::SearchIndex;
use crate::repair::prompt::in_table;
use crate::repair::report::{Blame, Ending, Error, ErrorKind, Extracted, Transcript};
use crate::repair::{Assembly, Brief, RepairLoop, Sharing, Subject};

const PARTS_AT_A_TIME: usize = 4;

/// A long text while it is read.
pub(super) struct LongText {
    pub(super) text: Arc<str>,
    tables: Tables,
    splitter: Splitter,
    /// Lowered when a part proves too long for the model, so that the others need not find that out.
    most_bytes: AtomicUsize,
    is_given_up: AtomicBool,
    /// Those about parts that had to be split again.
    discarded_calls: Mutex<Transcript>,
}

impl LongText {
    fn new(text: &str, splitter: Splitter, discarded_calls: Transcript) -> Self {
        Self {
            tables: Tables::of(text),
            text: text.into(),
            splitter,
            most_bytes: splitter.bytes.into(),
            is_given_up: false.into(),
            discarded_calls: discarded_calls.into(),
        }
    }

    /// What a model is shown of a part.
    pub(super) fn input_of(&self, part: &Range<usize>) -> Input {
        let own = &self.text[part.clone()];
        match self.tables.header_above(part.start) {
            Some(header) => in_table(&self.text[header], own).into(),
            None => own.into(),
        }
    }

    /// No further part is begun.
    fn give_up(&self) {
        self.is_given_up.store(true, Ordering::Relaxed);
    }

    fn discarded_calls(&self) -> MutexGuard<'_, Transcript> {
        self.discarded_calls.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn with_discarded_calls<V>(&self, done: Done<V>) -> Done<V> {
        let calls = std::mem::take(&mut *self.discarded_calls());
        match done {
            Ok(Extracted { value, report }) => Ok(Extracted { value, report: report.after(calls) }),
            Err(error) => Err(error.after(calls)),
        }
    }

    fn splitter(&self) -> Splitter {
        self.splitter.at_most(self.most_bytes.load(Ordering::Relaxed))
    }
}

impl<T: Repairable + Send> Run<T> {
    /// `None` if the input is not to be read in parts.
    pub(super) fn long_text(&self) -> Result<Option<LongText>, Error> {
        let Some(bytes) = self.spec().chunked else { return Ok(None) };
        let splitter = Splitter { bytes };
        let input = &self.input;
        splitter.check(input.size()).map_err(|ending| self.error(ending))?;
        let text = input.text();
        if !input.is_plain_text() || (text.len() <= bytes && !input.document().media().is_empty()) {
            if text.len() <= splitter.bytes {
                return Ok(None);
            }
            return Err(self.error(Ending::config("`chunked` splits text alone, not a conversation or a file")));
        }
        let splitter = splitter.at_most(self.spec().max_input_bytes());
        splitter.check(text.len()).map_err(|ending| self.error(ending))?;
        Ok(Some(LongText::new(&text, splitter, Transcript::default())))
    }

    /// Tries the input whole. Gives its text instead if that is to be read in parts: by a setting, or since no client
    /// takes so much.
    pub(super) async fn whole_or_long<'a, V, F>(
        &'a self,
        work: impl Fn(&'a Route) -> F,
    ) -> ControlFlow<Done<V>, LongText>
    where
        F: Future<Output = Done<V>>,
    {
        let long = match self.admit_input() {
            Ok(long) => long,
            Err(error) => return ControlFlow::Break(Err(error)),
        };
        if let Some(long) = long {
            return self.unsplit(&long, work).await.map_or(ControlFlow::Continue(long), ControlFlow::Break);
        }
        let done = self.escalating(|route| self.under_breaker(route, work(route))).await;
        let text = self.input.document().text();
        match (&done, smaller_than(text.len())) {
            (Err(error), Some(bytes)) if error.ending().is_too_long() && self.can_split() => {
                ControlFlow::Continue(LongText::new(text, Splitter { bytes }, error.report().transcript().clone()))
            }
            _ => ControlFlow::Break(done),
        }
    }

    fn can_split(&self) -> bool {
        cfg!(feature = "chunked") && self.input.is_plain_text()
    }

    /// Tries a text that fits into one part as it is. `None` if it must be split.
    async fn unsplit<'a, V, F>(&'a self, long: &LongText, work: impl Fn(&'a Route) -> F) -> Option<Done<V>>
    where
        F: Future<Output = Done<V>>,
    {
        if long.text.len() > long.splitter.bytes {
            return None;
        }
        self.read_or_shrink(long, long.text.len(), work).await
    }

    /// Tries each client in turn. `None` if so many bytes are too long, and smaller parts are to be tried first.
    async fn read_or_shrink<'a, V, F>(
        &'a self,
        long: &LongText,
        bytes: usize,
        work: impl Fn(&'a Route) -> F,
    ) -> Option<Done<V>>
    where
        F: Future<Output = Done<V>>,
    {
        let is_too_long = &AtomicBool::new(false);
        let smaller = smaller_than(bytes);
        let on_route = |route| {
            let working = self.under_breaker(route, work(route));
            async move {
                match working.await {
                    Err(error) if smaller.is_some() && error.ending().blame() == Blame::Size => {
                        is_too_long.store(true, Ordering::Relaxed);
                        Err(error.map_ending(|ending| ending.blaming(Blame::Caller)))
                    }
                    done => done,
                }
            }
        };
        match self.escalating(on_route).await {
            Err(error) if is_too_long.load(Ordering::Relaxed) => {
                long.most_bytes.fetch_min(smaller?, Ordering::Relaxed);
                long.discarded_calls().append(error.report().transcript().clone());
                None
            }
            done => Some(done),
        }
    }

    /// What `read` makes of each part, in their order.
    pub(super) fn each_part<'a, V: Send + 'a>(
        &'a self,
        long: &'a LongText,
        read: &'a (impl Fn(&'a Route, Range<usize>) -> BoxFuture<'a, Done<V>> + Sync),
    ) -> BoxStream<'a, (Range<usize>, Done<V>)> {
        let read_all_of = move |part: Range<usize>| -> BoxFuture<'a, Vec<_>> {
            Box::pin(async move {
                let mut outcomes = Vec::new();
                let mut waiting = vec![part];
                while let Some(part) = waiting.pop() {
                    let outcome = if part.len() <= long.splitter().bytes {
                        self.read_or_shrink(long, part.len(), |route| read(route, part.clone())).await
                    } else {
                        None
                    };
                    match outcome {
                        Some(Err(error)) if !self.plan.accepts_draft => {
                            long.give_up();
                            outcomes.push((part, Err(error)));
                            break;
                        }
                        Some(outcome) => outcomes.push((part, outcome)),
                        None => waiting.extend(long.splitter().parts(&long.text, part).into_iter().rev()),
                    }
                }
                outcomes
            })
        };
        let parts = stream::iter(long.splitter().parts(&long.text, 0..long.text.len()));
        let wanted = parts.take_while(move |_| ready(!long.is_given_up.load(Ordering::Relaxed)));
        wanted.map(read_all_of).buffered(PARTS_AT_A_TIME).flat_map(stream::iter).boxed()
    }

    /// What a loop is told of one part.
    pub(super) fn part_brief(&self, route: &Route, schema: &Schema, long: &LongText, part: Range<usize>) -> Brief {
        let mut brief = self.brief(route, schema);
        brief.id = format!("{}/{part:?}", self.id);
        brief.input = long.input_of(&part);
        brief.part = Some(part);
        brief.sharing = Sharing::Opening;
        brief.policy.subject = Subject::Part;
        // A part that holds nothing gives nothing, and only all of them together can decline.
        brief.policy.spec.may_decline = None;
        brief
    }

    pub(super) async fn in_parts(&self, long: &LongText) -> Done<T> {
        let parser = &self.plan.parser;
        let part_parser = parser.for_parts();
        let asked = parser.schema().relaxed(Reach::OutsideLists);
        let read = |route, part: Range<usize>| -> BoxFuture<'_, _> {
            let parser = part_parser.with_source(SearchIndex::new(long.text[part.clone()].into()));
            let brief = Brief { asked: Some(asked.clone()), ..self.part_brief(route, parser.schema(), long, part) };
            Box::pin(async move { self.vote(route, &parser, brief, &[]).await })
        };

        let mut assembly = Assembly::new(parser, self.policy(), &self.id, &long.text);
        let mut outcomes = self.each_part(long, &read);
        let mut shown = 0;
        if let Some(watcher) = &self.watcher {
            watcher.started(1).await;
        }
        while let Some((part, outcome)) = outcomes.next().await {
            if outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::Config) {
                long.give_up();
            }
            let end = part.end;
            assembly.add(part, &outcome.map(|done| done.report));
            if let Some(watcher) = &self.watcher
                && is_snapshot_due(shown, end)
            {
                shown = end;
                watcher.merged(assembly.snapshot(), parser).await;
            }
        }

        let merged = assembly.finish()?;
        let judging = self.escalating(|route| {
            let mut brief = Brief { input: Input::default(), ..self.brief(route, parser.schema()) };
            brief.policy.spec.may_decline = None;
            let text = Arc::clone(&long.text);
            let (repair, offered) = RepairLoop::for_merged(parser.clone(), brief, &merged, text, long.splitter().bytes);
            self.drive(route, repair, offered, &self.plan.checks)
        });
        let judged = judging.await;
        assembly.conclude(judged)
    }
}
