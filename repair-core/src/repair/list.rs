//! The loop for a list whose items are handed on as they are written.
//!
//! Until the first item is out, a bad reply gets the usual remedies. After that the list cannot be asked for again:
//! each item has a loop of its own, and a fault of the list itself ends it.

use std::sync::Arc;
use std::time::Duration;

use super::arrival::{self, Unread, reason_to_decline};
use super::brief::Goal;
use super::budget::{prompt_bytes, tokens_in};
use super::chances::chances;
use super::machine::Pending;
use super::{Brief, Budget, Delivered, Machine, Policy, RepairLoop};
use crate::client::{ClientError, Reply, Request};
use crate::model::issue::{Code, Issues};
use crate::model::json::Json;
use crate::model::path::{Path, Segment};
use crate::model::schema::{Framing, Kind, Rest, Schema};
use crate::parse::answer::{Answer, Chance, Facts};
use crate::parse::check::Repairable;
use crate::parse::parser::{Parser, Reading, loose_json};
use crate::parse::read::{ItemStream, Layout, StreamedItem, Written};
use crate::repair::combine::Kept;
use crate::repair::prompt::Remedy;
use crate::repair::report::{Attempt, Ending, Error, ErrorKind, Report, Transcript, Verdict};

/// An item as it was written, to be judged and if need be repaired.
pub(crate) struct ListItem {
    pub(crate) index: usize,
    pub(super) written: Arc<Written>,
    pub(super) framing: Framing,
    pub(super) chances: Vec<(Path, Chance)>,
    /// Where it was read in a long text.
    pub(super) facts: Vec<(Path, Facts)>,
}

impl ListItem {
    /// The value, if it is plainly valid and there is nothing to tell of it.
    pub(crate) fn plain_value<T: Repairable>(&self, parser: &Parser<T>) -> Option<T> {
        parser.read_plain(&self.written.text)
    }
}

pub(crate) struct ListLoop<T> {
    whole: RepairLoop<Vec<T>>,
    parser: Parser<Vec<T>>,
    budget: Budget,
    policy: Policy,
    /// Only the end of a reply shows its token probabilities, or what it repeats of the one that it continues.
    holds_items: bool,
    stream: ItemStream,
    framing: Framing,
    /// Of the prompt and the reply so far.
    bytes: usize,
    /// The estimate that stands in the budget while the reply is coming.
    charged: u64,
    given: Vec<Arc<Written>>,
    /// The list's last call, whose verdict waits for those of its items.
    last: Option<Attempt>,
    ending: Option<Ending>,
}

/// Why a reply is not the whole list.
struct Broken {
    verdict: Verdict,
    ending: Ending,
    issues: Option<Issues>,
    is_cut: bool,
}

impl<T: Repairable> ListLoop<T> {
    pub(crate) fn new(parser: Parser<Vec<T>>, brief: Brief) -> Self {
        Self {
            budget: brief.budget.clone(),
            policy: brief.policy.clone(),
            holds_items: false,
            stream: ItemStream::new(parser.depth_limit()),
            whole: RepairLoop::with_goal(parser.clone(), brief, Goal::List),
            parser,
            framing: Framing::default(),
            bytes: 0,
            charged: 0,
            given: Vec::new(),
            last: None,
            ending: None,
        }
    }

    pub(crate) fn is_over(&self) -> bool {
        self.last.is_some() || self.ending.is_some()
    }

    /// Takes more of the reply, and gives the items that it completes.
    pub(crate) fn text(&mut self, more: &str) -> Vec<ListItem> {
        self.bytes += more.len();
        if self.policy.spec.token_budget.is_some() {
            self.estimate(tokens_in(self.bytes));
        }
        if self.holds_items {
            self.stream.hold(more);
            return Vec::new();
        }
        let streamed = self.stream.push(more);
        self.hand_on(streamed)
    }

    /// Takes the whole reply, and gives the items that are not out yet.
    pub(crate) fn reply(&mut self, reply: Reply) -> Vec<ListItem> {
        self.estimate(0);
        let Some(Pending { ask, request, framing }) = self.whole.pending() else { return Vec::new() };
        let earlier = if let Remedy::Continue(kept) = &ask.remedy { Some(&**kept) } else { None };
        let streamed = if earlier.is_none() { self.stream.flush() } else { Vec::new() };
        let mut items = self.hand_on(streamed);
        let rest = self.rest(&reply, &request, earlier);
        if let Err(Broken { is_cut: true, .. }) = rest
            && let Some(kept) = self.whole.kept_after(&reply, &ask.remedy, framing)
            && let Some(more) = self.not_given(kept.items().to_vec())
        {
            items.extend(more.into_iter().map(|json| self.give(json.into())));
            drop(self.whole.reply(reply));
            return items;
        }
        match rest {
            Ok(rest) => {
                items.extend(rest.into_iter().map(|json| self.give(json.into())));
                if earlier.is_none() {
                    self.add_chances(&mut items, &reply, &request);
                }
                self.last = Some(Attempt::unread(self.whole.charge(&request, reply), Verdict::Valid));
            }
            Err(Broken { is_cut, .. }) if self.given.is_empty() || is_cut && earlier.is_some() => {
                drop(self.whole.reply(reply));
            }
            Err(Broken { verdict, ending, issues, .. }) => {
                self.last = Some(Attempt { issues, ..Attempt::unread(self.whole.charge(&request, reply), verdict) });
                self.ending = Some(ending);
            }
        }
        items
    }

    /// The report of the list with the repairs of its items, and why the list is not whole.
    pub(crate) fn finish(self, delivered: &Delivered) -> (Report, Option<Ending>) {
        let earlier = self.whole.report();
        let mut transcript = earlier.transcript().clone();
        if let Some(mut last) = self.last {
            let issues: Vec<_> = delivered.issues.iter().cloned().chain(last.issues.into_iter().flatten()).collect();
            if !issues.is_empty() && last.verdict == Verdict::Valid {
                last.verdict = Verdict::Invalid;
            }
            last.issues = (!issues.is_empty()).then(|| Issues::new(issues, 0));
            transcript.add_attempt(last);
        }
        let report = delivered.report(earlier.id(), transcript, &self.parser, &self.policy);
        // Another client would start the list again. Only the items of a part are not out yet.
        let ending = match self.ending {
            Some(ending) if !self.given.is_empty() && self.whole.part().is_none() => Some(ending.without_escalation()),
            ending => ending,
        };
        (report, ending)
    }

    /// `items` are the last of the reply's.
    fn add_chances(&self, items: &mut [ListItem], reply: &Reply, request: &Request) {
        let shape = self.parser.schema().shape();
        let Ok(answer_text) = arrival::answer(reply, request, shape, false) else { return };
        let first = self.given.len() - items.len();
        for (path, chance) in chances(&self.parser, shape, reply, &answer_text, self.framing) {
            if let Some((Segment::Index(index), rest)) = path.0.split_first()
                && let Some(item) = index.checked_sub(first).and_then(|index| items.get_mut(index))
            {
                item.chances.push((Path(rest.to_vec()), chance));
            }
        }
    }

    fn estimate(&mut self, tokens: u64) {
        self.budget.revise(self.charged, tokens);
        self.charged = tokens;
    }

    fn hand_on(&mut self, streamed: Vec<StreamedItem>) -> Vec<ListItem> {
        let mut items = Vec::new();
        for item in streamed {
            if !self.is_surely_item(&item) {
                self.stream.stop();
                break;
            }
            items.push(self.give(item.written));
        }
        items
    }

    fn give(&mut self, written: Written) -> ListItem {
        let written = Arc::new(written);
        self.given.push(Arc::clone(&written));
        let framing = Framing { wrapped: false, ..self.framing };
        ListItem { index: self.given.len() - 1, written, framing, chances: Vec::new(), facts: Vec::new() }
    }

    /// The items after those that are given. `None` unless the list starts with those.
    fn not_given(&self, mut list: Vec<Json>) -> Option<Vec<Json>> {
        let start = list.get(..self.given.len())?;
        self.given.iter().map(|item| item.json()).eq(start).then(|| list.split_off(self.given.len()))
    }

    /// What the stream takes for the first item may be a wrapper around the list, or a refusal.
    fn is_surely_item(&self, item: &StreamedItem) -> bool {
        if item.is_mended && self.parser.is_strict()
            || self.policy.spec.may_decline() && reason_to_decline(item.written.json()).is_some()
        {
            return false;
        }
        if !self.given.is_empty() {
            return true;
        }
        let spot = self.parser.schema().shape().root_spot().step(&Json::Null, &Segment::Index(0));
        match item.written.json() {
            Json::Object(members) if item.layout == Layout::Row => {
                !members.is_empty() && members.iter().all(|(key, _)| spot.declares(key))
            }
            _ if spot.has(|node| matches!(node.kind, Kind::Any)) => true,
            Json::Object(members) => {
                let is_map =
                    spot.has(|node| matches!(&node.kind, Kind::Object(it) if matches!(it.rest, Rest::Kept { .. })));
                let may_hold_list =
                    |value: &Json| value.is_container() || value.as_str().is_some_and(|it| it.starts_with(['{', '[']));
                is_map || members.iter().all(|(key, value)| !may_hold_list(value) || spot.declares(key))
            }
            Json::List(_) => spot.has(|node| matches!(node.kind, Kind::List(_) | Kind::Tuple(_))),
            _ => true,
        }
    }

    /// Reads the reply as `parse` does. It must be one list that starts with the items given; the others are the rest.
    fn rest(&self, reply: &Reply, request: &Request, earlier: Option<&Kept>) -> Result<Vec<Json>, Broken> {
        let shape = self.parser.schema().shape();
        let count = self.given.len();
        let cut = || Ending::new(ErrorKind::Truncated, format!("the list was cut off after {count} items"));
        let answer_text = arrival::answer(reply, request, shape, self.policy.spec.may_decline()).map_err(|unread| {
            let is_cut = matches!(unread, Unread::Cut);
            let (verdict, ending) = match unread {
                Unread::Cut | Unread::RanOn => (Verdict::Truncated, cut()),
                Unread::Empty => (Verdict::Empty, Ending::new(ErrorKind::Empty, "the reply is malformed")),
                Unread::Final(verdict, ending) => (verdict, ending),
            };
            Broken { verdict, ending, issues: None, is_cut }
        })?;
        if self.stream.has_given_all_of(&answer_text) {
            return Ok(Vec::new());
        }

        let mut reading = self.parser.fit(shape, &answer_text, self.framing);
        if let Some(kept) = earlier {
            reading = match self.whole.judge(self.framing).whole_with(kept, &reading) {
                Ok(whole) => self.parser.fit(shape, &whole.to_string(), Framing { wrapped: false, ..self.framing }),
                Err(issues) => Reading::refused(issues),
            };
        }
        let faults: Vec<_> = reading.issues().filter(|issue| issue.path.is_root()).cloned().collect();
        if faults.is_empty()
            && let Some(Answer { json: Json::List(fitted), .. }) = reading.answer
        {
            let written = reading.written.and_then(|written| written_items(written, fitted.len()));
            let items = if reading.result.is_ok() { written.or(Some(fitted)) } else { written };
            if let Some(rest) = items.and_then(|items| self.not_given(items)) {
                return Ok(rest);
            }
        }
        let ending = if faults.iter().any(|issue| issue.code == Code::Truncated) {
            cut()
        } else {
            Ending::new(
                ErrorKind::Exhausted,
                format!("the reply is not one list that starts with the {count} items given"),
            )
        };
        let issues = (!faults.is_empty()).then(|| Issues::new(faults, 0));
        Err(Broken { verdict: Verdict::Invalid, ending, issues, is_cut: false })
    }
}

/// The items before any fix, of a value that was read as a list of `count`.
fn written_items(written: Json, count: usize) -> Option<Vec<Json>> {
    if let Some(decoded @ Json::List(_)) = written.as_str().and_then(loose_json) {
        return written_items(decoded, count);
    }
    match written {
        Json::List(items) if items.len() == count => Some(items),
        Json::List(mut items) if items.len() == 1 => written_items(items.pop()?, count),
        Json::List(_) => None,
        item => (count == 1).then(|| vec![item]),
    }
}

impl<T: Repairable> Machine for ListLoop<T> {
    fn schema(&self) -> &Schema {
        self.parser.schema()
    }

    fn transcript(&self) -> &Transcript {
        self.whole.transcript()
    }

    fn request(&mut self) -> Result<Request, Error> {
        let request = self.whole.request().inspect_err(|error| self.ending = Some(error.ending().clone()))?;
        self.stream = ItemStream::new(self.parser.depth_limit());
        if let Some(Pending { ask, framing, .. }) = self.whole.pending() {
            self.framing = framing;
            self.holds_items = request.log_probabilities() || matches!(ask.remedy, Remedy::Continue(_));
        }
        self.bytes = prompt_bytes(&request);
        Ok(request)
    }

    fn failure(&mut self, error: ClientError) -> Duration {
        // A reply whose items are held can be asked for again.
        if !self.given.is_empty() && !self.holds_items {
            self.ending = Some(error.into());
            return Duration::ZERO;
        }
        self.estimate(0);
        self.whole.failure(error)
    }

    fn abort(&mut self, ending: Ending) -> Error {
        self.ending = Some(ending.clone());
        self.whole.abort(ending)
    }
}
