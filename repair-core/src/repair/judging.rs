//! What the loop makes of a reply, and which remedy follows.

use super::{
    Attempt, Ending, ErrorKind, Extracted, Feedback, Patch, Plan, Rejected, RepairLoop, Verdict, changes, declined,
};
use crate::align::Framing;
use crate::check::Repairable;
use crate::client::{Finish, Message, Mode, Reply};
use crate::issue::{Code, FixKind, Issue};
use crate::json::Json;
use crate::parser::{Reading, Want, loose_json, partial_json};

const BYTES_A_TOKEN: usize = 4;
const MOST_EMPTY_IN_A_ROW: u32 = 3;
/// The least room after a cut at a limit that the server chose.
const LEAST_ROOM: u32 = 1024;

impl<T: Repairable> RepairLoop<T> {
    /// Counts a reply as an attempt, whatever comes of it.
    pub(crate) fn record(&mut self, reply: &Reply) -> Option<Framing> {
        self.request().ok()?;
        let (request, framing) = self.state.pending.take()?;
        let estimate = || {
            let turns: usize = request.messages().iter().map(|message| Message::text(message).len()).sum();
            (request.system().len() + turns + reply.answer().len()).div_ceil(BYTES_A_TOKEN) as u64
        };
        let reported = reply.usage().map(|usage| usage.total_tokens()).filter(|tokens| *tokens > 0);
        self.state.spent = self.state.spent.saturating_add(reported.unwrap_or_else(estimate));
        self.state.generations += 1;
        self.state.failures = 0;
        self.report.attempts.push(Attempt::new(reply.clone(), request.mode(), self.model.clone(), self.sample));
        Some(framing)
    }

    /// Takes one item of a list as the first reply. It stands first in the report, though it was no call.
    pub(crate) fn start_from_item(&mut self, item: &str, framing: Framing) -> Option<Extracted<T>> {
        let reply = Reply::text(item);
        (self.state.generations, self.state.focus) = (1, Some(item.to_owned()));
        self.report.attempts.push(Attempt { is_call: false, ..Attempt::new(reply.clone(), Mode::Text, None, 0) });
        let reading = self.parser.read(item, Want { framing, json: true });
        self.settle(reply, reading)
    }

    pub(super) fn judge(&mut self, reply: Reply, framing: Framing) -> Option<Extracted<T>> {
        let answer = reply.answer();
        let is_empty = reply.finish() == Finish::Malformed || answer.trim().is_empty();
        self.state.empty_in_a_row = if is_empty { self.state.empty_in_a_row + 1 } else { 0 };
        match reply.finish() {
            Finish::Refused => self.end(Verdict::Refused, Ending::in_words(ErrorKind::Refused, reply.content())),
            Finish::ContextFull => {
                self.end(Verdict::Truncated, Ending::new(ErrorKind::Truncated, "the context window is full"))
            }
            Finish::Length => self.widen(&reply, framing),
            // Some servers call a reply complete though it ran into the limit.
            _ if self.fills_its_room(&reply) && loose_json(&answer).is_none() => self.widen(&reply, framing),
            _ if self.state.empty_in_a_row >= MOST_EMPTY_IN_A_ROW => {
                self.end(Verdict::Empty, Ending::new(ErrorKind::Empty, "the replies stay empty"));
            }
            _ if is_empty => self.mark(Verdict::Empty),
            _ => match self.policy.may_decline.then(|| declined(&answer)).flatten() {
                Some(reason) => self.end(Verdict::Declined, Ending::in_words(ErrorKind::Declined, &reason)),
                None => {
                    let (reading, merged) = self.read(&answer, framing);
                    return self.settle(merged.unwrap_or(reply), reading);
                }
            },
        }
        None
    }

    /// For an answer of some fields, it also gives the reply that the whole value would have been.
    fn read(&self, answer: &str, framing: Framing) -> (Reading<T>, Option<Reply>) {
        let base = self.state.rejected.as_ref().and_then(|rejected| rejected.fitted.as_ref());
        let (Plan::Fields(patch), Some(base)) = (&self.state.plan, base) else {
            return (self.parser.read(answer, Want { framing, json: true }), None);
        };
        if let Some(merged) = patch.merge(base, answer) {
            return (self.parser.read_json(&merged, framing), Some(Reply::text(format!("{merged:#}"))));
        }
        let reading = self.parser.read(answer, Want { framing: Framing { wrapped: true, ..framing }, json: true });
        // A part of the value can pass for the whole, as one item does for a list.
        if reading.fitted.as_ref().is_some_and(|whole| patch.is_whole(base, whole)) {
            return (reading, None);
        }
        (Reading::refused(Issue::here(Code::Missing, "expected an object with the keys that were asked for")), None)
    }

    fn settle(&mut self, reply: Reply, reading: Reading<T>) -> Option<Extracted<T>> {
        let Reading { result, fixes, omitted_fixes, source, fitted, observed } = reading;
        if let Some(attempt) = self.report.attempts.last_mut() {
            (attempt.fixes, attempt.omitted_fixes) = (fixes, omitted_fixes);
        }
        if let Some(fitted) = &fitted
            && let Some(before) = self.state.latest.replace(fitted.clone())
        {
            self.report.changes.extend(changes::between(&before, fitted, self.parser.schema().shape()));
        }
        let value = match result {
            Ok(value) => value,
            Err(issues) => {
                self.rebuff(Rejected { reply, issues, fitted }, source.as_ref());
                return None;
            }
        };

        if let Some(stated) = observed.confidence {
            let (figure, thresholds) = (self.policy.calibrated(stated), self.policy.thresholds);
            self.report.rate(stated, figure, thresholds);
            if figure < thresholds.reject {
                self.end(Verdict::Unsure, thresholds.rejection(figure));
                return None;
            }
            if figure < thresholds.retry {
                self.mark(Verdict::Unsure);
                self.state.plan = Plan::First;
                return None;
            }
        }
        self.report.locate(observed.located);
        self.end(Verdict::Valid, Ending::config("the loop has already given its value"));
        Some(Extracted { value, report: self.report.clone() })
    }

    /// Plans the remedy for wrong content. `written` is the answer as JSON, if it was that.
    pub(super) fn rebuff(&mut self, rejected: Rejected, written: Option<&Json>) {
        if let Some(attempt) = self.report.attempts.last_mut() {
            (attempt.verdict, attempt.issues) = (Verdict::Invalid, Some(rejected.issues.clone()));
        }
        let answer = written.map_or_else(|| rejected.reply.answer().trim().to_owned(), Json::canonical);
        let outcome = crate::hash::stable(answer) ^ crate::hash::stable(rejected.issues.to_string()).rotate_left(1);
        let is_repeat = self.state.seen.contains(&outcome);
        self.state.seen.push(outcome);
        let (state, feedback) = (&mut self.state, self.policy.feedback);

        if matches!(state.plan, Plan::Fields(_)) {
            (state.plan, state.patch_failed) = (Plan::Correct, true);
            if rejected.fitted.is_none() {
                // The whole reply before the patch is still the one to correct.
                return;
            }
        }
        if is_repeat && state.went_fresh {
            state.ending = Some(Ending::new(ErrorKind::Stalled, "the model repeats a wrong answer"));
            return;
        }
        state.went_fresh |= is_repeat;
        let may_patch =
            !state.patch_failed && state.focus.is_none() && matches!(feedback, Feedback::Auto | Feedback::Fields);
        let patch = || {
            let base = rejected.fitted.as_ref().filter(|_| may_patch)?;
            let patch = Patch::for_issues(&rejected.issues, base, self.parser.schema().shape())?;
            (feedback == Feedback::Fields || state.mode != Some(Mode::Tool) || patch.saves_much(base)).then_some(patch)
        };
        state.plan = if is_repeat || rejected.issues.find(Code::TooLarge).is_some() {
            Plan::Fresh
        } else {
            patch().map_or(Plan::Correct, Plan::Fields)
        };
        state.rejected = Some(rejected);
    }

    fn fills_its_room(&self, reply: &Reply) -> bool {
        reply
            .usage()
            .zip(self.state.output_limit)
            .is_some_and(|(usage, limit)| usage.output_tokens() == u64::from(limit))
    }

    /// Doubles the room for the next reply.
    fn widen(&mut self, reply: &Reply, framing: Framing) {
        let reported = reply.usage().map_or(0, |usage| usage.output_tokens());
        let used = u32::try_from(reported.max((reply.answer().len() / BYTES_A_TOKEN) as u64)).unwrap_or(u32::MAX);
        let had = self.state.output_limit.unwrap_or(used.max(LEAST_ROOM / 2));
        let ceiling = self.policy.ceiling();
        if had >= ceiling {
            self.end(
                Verdict::Truncated,
                Ending::new(ErrorKind::Truncated, format!("the reply needs over {had} tokens")),
            );
        } else {
            self.mark(Verdict::Truncated);
            self.state.output_limit = Some(had.saturating_mul(2).min(ceiling));
            self.state.ran_on = !matches!(self.state.plan, Plan::Fields(_)) && self.has_stray_keys(reply, framing);
        }
    }

    fn has_stray_keys(&self, cut: &Reply, framing: Framing) -> bool {
        let Some(fragment) = partial_json(&cut.answer()) else { return false };
        let Reading { result, fixes, .. } = self.parser.read(&fragment.to_string(), Want { framing, json: false });
        fixes.iter().any(|fix| fix.kind == FixKind::UnknownKey)
            || result.is_err_and(|issues| issues.find(Code::UnknownKey).is_some())
    }

    pub(crate) fn mark(&mut self, verdict: Verdict) {
        if let Some(attempt) = self.report.attempts.last_mut() {
            attempt.verdict = verdict;
        }
    }

    fn end(&mut self, verdict: Verdict, ending: Ending) {
        self.mark(verdict);
        self.state.ending = Some(ending);
    }
}
