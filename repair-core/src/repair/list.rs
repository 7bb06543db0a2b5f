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
use super::{Brief, Budget, Delivered, Machine, RepairLoop};
use crate::check::Repairable;
use crate::document::{Chance, Document};
use crate::evidence::{Evidence, Setting};
use crate::issue::{Code, Issues};
use crate::json::Json;
use crate::message::{ClientError, Reply, Request};
use crate::parser::{Parser, loose_json};
use crate::path::{Path, Segment};
use crate::read::{ItemStream, Layout, StreamedItem};
use crate::report::{Attempt, Blame, Ending, Error, ErrorKind, Report, StepDown, Verdict};
use crate::schema::{Framing, Kind, Rest};

/// An item as it was written, to be judged and if need be repaired.
pub(crate) struct ListItem {
    pub(crate) index: usize,
    pub(super) text: String,
    pub(super) json: Json,
    pub(super) framing: Framing,
    pub(super) chances: Vec<(Path, Chance)>,
}

pub(crate) struct ListLoop<T> {
    whole: RepairLoop<Vec<T>>,
    parser: Parser<Vec<T>>,
    budget: Budget,
    may_decline: bool,
    setting: Setting,
    /// Token probabilities come with the end of a reply, so items that are to have them wait for it.
    holds_items: bool,
    stream: ItemStream,
    framing: Framing,
    /// Of the prompt and the reply so far.
    bytes: usize,
    /// The estimate that stands in the budget while the reply is coming.
    charged: u64,
    given: Vec<Json>,
    /// The list's last call, whose verdict waits for those of its items.
    last: Option<Attempt>,
    ending: Option<Ending>,
}

/// Why a reply is not the whole list.
struct Broken {
    verdict: Verdict,
    ending: Ending,
    issues: Option<Issues>,
}

impl<T: Repairable> ListLoop<T> {
    pub(crate) fn new(parser: Parser<Vec<T>>, brief: Brief) -> Self {
        Self {
            budget: brief.budget.clone(),
            may_decline: brief.policy.wording.may_decline,
            setting: brief.policy.setting(&parser),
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

    pub(crate) fn step_downs(&self) -> &[StepDown] {
        self.whole.step_downs()
    }

    /// Takes more of the reply, and gives the items that it completes.
    pub(crate) fn text(&mut self, more: &str) -> Vec<ListItem> {
        self.bytes += more.len();
        self.estimate(tokens_in(self.bytes));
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
        let Some(Pending { request, .. }) = self.whole.pending() else { return Vec::new() };
        let streamed = self.stream.flush();
        let mut items = self.hand_on(streamed);
        match self.rest(&reply, &request) {
            Ok(rest) => {
                items.extend(rest.into_iter().map(|json| self.give(json.to_string(), json)));
                self.add_chances(&mut items, &reply, &request);
                self.last = Some(Attempt::unread(self.whole.charge(&request, reply), Verdict::Valid));
            }
            Err(_) if self.given.is_empty() => drop(self.whole.reply(reply)),
            Err(Broken { verdict, ending, issues }) => {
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
        transcript.append(delivered.repairs.clone());
        let evidence = Evidence::new(Arc::new(delivered.document.clone()), self.setting);
        let report = Report::new(earlier.id(), transcript).rated(delivered.lowest_rating).about(evidence);
        // Another client would start the list again.
        let ending = match self.ending {
            Some(ending) if !self.given.is_empty() => Some(ending.blaming(Blame::Caller)),
            ending => ending,
        };
        (report, ending)
    }

    /// `items` are the last of the reply's.
    fn add_chances(&self, items: &mut [ListItem], reply: &Reply, request: &Request) {
        let shape = self.parser.schema().shape();
        let Ok(answer) = arrival::answer(reply, request, shape, false) else { return };
        let first = self.given.len() - items.len();
        for (path, chance) in chances(&self.parser, shape, reply, &answer, self.framing) {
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
            items.push(self.give(item.text, item.json));
        }
        items
    }

    fn give(&mut self, text: String, json: Json) -> ListItem {
        self.given.push(json.clone());
        let framing = Framing { wrapped: false, ..self.framing };
        ListItem { index: self.given.len() - 1, text, json, framing, chances: Vec::new() }
    }

    /// What the stream takes for the first item may be a wrapper around the list, or a refusal.
    fn is_surely_item(&self, item: &StreamedItem) -> bool {
        if item.is_mended && self.parser.is_strict() || self.may_decline && reason_to_decline(&item.json).is_some() {
            return false;
        }
        if !self.given.is_empty() {
            return true;
        }
        let spot = self.parser.schema().shape().root_spot().step(&Json::Null, &Segment::Index(0));
        match &item.json {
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
    fn rest(&self, reply: &Reply, request: &Request) -> Result<Vec<Json>, Broken> {
        let shape = self.parser.schema().shape();
        let count = self.given.len();
        let cut = || Ending::new(ErrorKind::Truncated, format!("the list was cut off after {count} items"));
        let answer = arrival::answer(reply, request, shape, self.may_decline).map_err(|unread| {
            let (verdict, ending) = match unread {
                Unread::Cut | Unread::RanOn => (Verdict::Truncated, cut()),
                Unread::Empty => (Verdict::Empty, Ending::new(ErrorKind::Empty, "the reply is malformed")),
                Unread::Final(verdict, ending) => (verdict, ending),
            };
            Broken { verdict, ending, issues: None }
        })?;

        let reading = self.parser.fit(shape, &answer, self.framing);
        let faults: Vec<_> = reading.issues().filter(|issue| issue.path.is_root()).cloned().collect();
        if faults.is_empty()
            && let Some(Document { json: Json::List(fitted), .. }) = reading.document
        {
            let written = reading.written.and_then(|written| written_items(written, fitted.len()));
            let items = if reading.result.is_ok() { written.or(Some(fitted)) } else { written };
            if let Some(mut items) = items.filter(|items| items.starts_with(&self.given)) {
                return Ok(items.split_off(count));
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
        Err(Broken { verdict: Verdict::Invalid, ending, issues: (!faults.is_empty()).then(|| Issues::new(faults, 0)) })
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
    fn request(&mut self) -> Result<Request, Error> {
        let request = self.whole.request().inspect_err(|error| self.ending = Some(error.ending().clone()))?;
        self.stream = ItemStream::new(self.parser.depth_limit());
        self.framing = self.whole.whole_framing().unwrap_or_default();
        self.holds_items = request.log_probabilities();
        self.bytes = prompt_bytes(&request);
        Ok(request)
    }

    fn failure(&mut self, error: ClientError) -> Duration {
        if !self.given.is_empty() {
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
