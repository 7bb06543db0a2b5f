//! From a reply that gave no value to the next phase.

use super::{Goal, Phase, RepairLoop, valid_attempt};
use crate::client::{Mode, Reply, repeats_itself};
use crate::evidence::Rating;
use crate::model::issue::{Code, Issues};
use crate::model::schema::Framing;
use crate::parse::check::Repairable;
use crate::repair::arrival::Unread;
use crate::repair::budget::tokens_in;
use crate::repair::combine::{Kept, Patch};
use crate::repair::judge::{ValidAnswer, WrongAnswer};
use crate::repair::prompt::{Ask, Feedback, Rejected, Remedy, Reminder};
use crate::repair::report::{Attempt, Blame, Call, Ending, ErrorKind, Verdict};
use crate::repair::stall::Progress;

impl<T: Repairable> RepairLoop<T> {
    /// `last` is the remedy that the wrong answer came of.
    pub(super) fn after_wrong(&mut self, call: Call, wrong: WrongAnswer, last: Remedy) -> Phase {
        let WrongAnswer { rejected, fixes, canonical } = wrong;
        self.transcript.add_attempt(Attempt {
            issues: Some(rejected.issues.clone()),
            fixes,
            answer: rejected.answer.clone(),
            ..Attempt::unread(call, Verdict::Invalid)
        });
        let gave_no_value = rejected.answer.is_none();
        if gave_no_value && (matches!(last, Remedy::Continue(_)) || matches!(self.goal, Goal::Merged(_))) {
            // Nothing else could be asked without losing what is known.
            return Phase::Ready(last.into());
        }
        if let Goal::Merged(passages) = &self.goal {
            let remedy = match passages.of_root() {
                Some(_) => Some(Remedy::Fresh(rejected.issues.clone())),
                None => passages
                    .patch(&rejected, self.parser.schema().shape())
                    .map(|(patch, told)| Remedy::Fields(patch, told)),
            };
            return self.after_wrong_merge(remedy, &canonical, &rejected.issues);
        }
        if let Remedy::Fields(_, earlier) = last {
            self.has_patch_failed = true;
            if gave_no_value && earlier.issues.is_empty() {
                return Phase::Ready(Ask::default());
            }
            if gave_no_value {
                // The whole answer before the patch is still the one to correct.
                return Phase::Ready(Remedy::Correct(earlier).into());
            }
        }
        let remedy = match self.stall.wrong_answer(&canonical, &rejected.issues.to_string()) {
            Progress::Stalled => {
                return Phase::Ended(Ending::new(ErrorKind::Stalled, "the model repeats a wrong answer"));
            }
            Progress::Repeat => Remedy::Fresh(rejected.issues),
            Progress::New if rejected.issues.find(Code::TooLarge).is_some() => Remedy::Fresh(rejected.issues),
            Progress::New => match self.patch_for(&rejected) {
                Some(patch) => Remedy::Fields(patch, rejected),
                None => Remedy::Correct(rejected),
            },
        };
        Phase::Ready(remedy.into())
    }

    fn after_wrong_merge(&mut self, remedy: Option<Remedy>, canonical: &str, issues: &Issues) -> Phase {
        let Some(remedy) = remedy else {
            let ending =
                Ending::new(ErrorKind::Exhausted, "the parts give no valid value, and no passage could mend it");
            return Phase::Ended(ending.blaming(Blame::Input));
        };
        if self.stall.wrong_answer(canonical, &issues.to_string()) != Progress::New {
            return Phase::Ended(Ending::new(ErrorKind::Stalled, "the model repeats a wrong answer"));
        }
        // A call that decides among rivals mends no fault of the model's.
        self.free_calls += u32::from(issues.find(Code::Ambiguous).is_some());
        Phase::Ready(remedy.into())
    }

    /// A patch keeps all that has no issue, so the rest must have been read beyond doubt.
    fn patch_for(&self, rejected: &Rejected) -> Option<Patch> {
        let feedback = self.brief.policy.spec.feedback();
        let base = rejected.answer.as_ref()?;
        let is_wanted = matches!(self.goal, Goal::Value) && matches!(feedback, Feedback::Auto | Feedback::Fields);
        if !is_wanted || self.has_patch_failed || base.is_doubtful {
            return None;
        }
        if feedback == Feedback::Auto
            && self.brief.has_long_input()
            && self.brief.keeps_schema_for(base.json.to_string().len())
        {
            return None;
        }
        let patch = Patch::for_issues(&rejected.issues, &base.json, self.parser.schema().shape())?;
        let prefers_tool_result = feedback == Feedback::Auto && self.brief.mode() == Mode::Tool;
        (!prefers_tool_result || patch.saves_much(&base.json)).then_some(patch)
    }

    pub(super) fn after_unsure(&mut self, call: Call, rating: Rating, valid: &ValidAnswer) -> Phase {
        self.transcript.add_attempt(valid_attempt(call, Verdict::Unsure, valid));
        if rating.is_hopeless() || matches!(self.goal, Goal::Merged(_)) {
            return Phase::Ended(Ending::too_unsure(rating));
        }
        Phase::Ready(Ask { remedy: Remedy::First, reminder: Some(Reminder::Unsure) })
    }

    /// Nothing was learnt of the value, so the same remedy is tried again.
    pub(super) fn after_unread(&mut self, call: Call, unread: Unread, remedy: Remedy, framing: Framing) -> Phase {
        if matches!(unread, Unread::Cut) && repeats_itself(&call.reply.answer(), self.brief.input.document().text()) {
            self.transcript.add_attempt(Attempt::unread(call, Verdict::Truncated));
            if std::mem::replace(&mut self.has_looped, true) {
                return Phase::Ended(Ending::new(ErrorKind::Stalled, "the model repeats itself without end"));
            }
            return Phase::Ready(Ask { remedy, reminder: Some(Reminder::Repeated) });
        }
        if let Unread::Cut = unread
            && let Some(kept) = self.kept_after(&call.reply, &remedy, framing)
        {
            self.free_calls += 1;
            self.continuations += 1;
            self.transcript.add_attempt(Attempt::unread(call, Verdict::Truncated));
            return Phase::Ready(Remedy::Continue(kept.into()).into());
        }
        if let Some(parameter) = call.reply.refused.filter(|parameter| self.brief.policy.spec.asks_for(*parameter)) {
            self.give_up(parameter);
            self.free_calls += 1;
            self.transcript.add_attempt(Attempt::unread(call, Verdict::Refused));
            return Phase::Ready(remedy.into());
        }
        let (verdict, reminder) = match unread {
            Unread::Final(verdict, ending) => (verdict, Err(ending)),
            Unread::Empty if self.stall.stays_empty() => {
                let cause = if call.reply.hidden_reasoning { " but for their reasoning" } else { "" };
                (Verdict::Empty, Err(Ending::new(ErrorKind::Empty, format!("the replies stay empty{cause}"))))
            }
            Unread::Empty => (Verdict::Empty, Ok(Some(Reminder::Empty))),
            Unread::RanOn => (Verdict::Truncated, Ok(Some(Reminder::WhiteSpace))),
            Unread::Cut => (Verdict::Truncated, self.make_room(&call.reply, &remedy, framing)),
        };
        self.transcript.add_attempt(Attempt::unread(call, verdict));
        match reminder {
            Ok(reminder) => Phase::Ready(Ask { remedy, reminder }),
            Err(ending) => Phase::Ended(ending),
        }
    }

    /// What the loop would go on from, after this cut reply.
    pub(in crate::repair) fn kept_after(&self, cut: &Reply, remedy: &Remedy, framing: Framing) -> Option<Kept> {
        let earlier = match remedy {
            _ if self.continuations >= self.brief.policy.spec.may_continue() => return None,
            Remedy::Fields(..) => return None,
            Remedy::Continue(earlier) => Some(&**earlier),
            _ => None,
        };
        self.judge(framing).keep(&cut.answer(), earlier)
    }

    fn make_room(&mut self, cut: &Reply, remedy: &Remedy, framing: Framing) -> Result<Option<Reminder>, Ending> {
        let policy = &self.brief.policy;
        let used = cut.usage().unwrap_or_default().output_tokens().max(tokens_in(cut.answer().len()));
        self.room.double(policy.spec.max_output_tokens, used, policy.spec.output_token_ceiling())?;
        let has_stray_keys = !matches!(remedy, Remedy::Fields(..)) && self.judge(framing).has_stray_keys(cut);
        Ok(has_stray_keys.then_some(Reminder::StrayKeys))
    }
}
