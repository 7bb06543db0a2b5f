//! The loop's next request, if it may make one.

use super::frame::Frame;
use super::{Ending, ErrorKind, Plan, RepairLoop, Verdict, feedback};
use crate::align::Framing;
use crate::check::Repairable;
use crate::client::{Content, Message, Mode, Request, RequestParts, Role, push_user};

const CUE: &str = "Give the JSON.";

impl<T: Repairable> RepairLoop<T> {
    pub(super) fn next_request(&mut self) -> Result<(Request, Framing), Ending> {
        let mode = match self.state.mode {
            Some(mode) => mode,
            None => {
                self.check_setup()?;
                self.state.output_limit = self.policy.max_output_tokens;
                self.enter_mode(self.policy.mode.unwrap_or(self.capabilities.preferred_mode()), None)
            }
        };
        self.check_caps()?;
        let (policy, state, attempt) = (&self.policy, &self.state, self.state.generations + 1);
        let (shape, dialect) = (self.parser.schema().shape(), self.capabilities.dialect());
        let (frame, examples) = match &state.plan {
            Plan::Fields(patch) => (Frame::for_patch(patch.shape(shape), shape, policy, mode, dialect), &[][..]),
            _ => (Frame::new(shape, policy, mode, dialect), &self.examples[..]),
        };

        let mut messages = Vec::new();
        for (index, example) in examples.iter().enumerate() {
            example.add_turns(index, &self.parser, &frame, &mut messages)?;
        }
        join_turns(&mut messages, self.input.messages());
        // With neither a decoder nor examples, a small model may answer the input as if it were talk.
        let needs_cue =
            mode == Mode::Text && examples.is_empty() && !policy.reasoning && policy.prompt_wording.is_none();
        let ends_in_user_turn = self.input.messages().last().is_some_and(|message| message.role() == Role::User);
        if !ends_in_user_turn || needs_cue && !matches!(state.plan, Plan::Fields(_)) {
            push_user(&mut messages, Content::Text(CUE.into()));
        }
        if let Some(item) = &state.focus {
            push_user(
                &mut messages,
                Content::Text(policy.redacted(format!("Give this one item only, corrected: {item}"))),
            );
        }
        let mut turns = feedback::Turns { messages: &mut messages, policy, attempt };
        match (&state.plan, &state.rejected) {
            (Plan::Correct, Some(rejected)) => turns.correct(rejected, mode),
            (Plan::Fresh, Some(rejected)) => turns.fresh(&rejected.issues),
            (Plan::Fields(patch), Some(rejected)) => {
                turns.fields(rejected, patch, &frame.compact());
                if needs_cue {
                    turns.say(CUE);
                }
            }
            _ => {}
        }
        match self.report.attempts.last().map(|attempt| attempt.verdict) {
            Some(Verdict::Empty) => turns.say("Your last reply was empty. Give the JSON."),
            Some(Verdict::Truncated) if state.ran_on => {
                turns.say("Your last reply was too long. Give only the keys of the form, once each.");
            }
            Some(Verdict::Unsure) => turns.say("Read the input again with care, then give the JSON."),
            _ => {}
        }

        let framing = frame.framing();
        let request = Request::new(RequestParts {
            id: self.report.id.clone(),
            attempt,
            sample: self.sample,
            system: frame.system(policy, attempt, !examples.is_empty()),
            messages,
            mode,
            schema: frame.schema,
            temperature: policy.temperature,
            max_output_tokens: state.output_limit,
        });
        Ok((request, framing))
    }

    fn check_setup(&mut self) -> Result<(), Ending> {
        let (policy, schema) = (&self.policy, self.parser.schema());
        let (size, limit) = (self.input.size(), policy.max_input_bytes);
        if size > limit {
            return Err(Ending::new(
                ErrorKind::InputTooLarge,
                format!("the input has {size} bytes, and the limit is {limit}"),
            ));
        }
        if self.report.id.is_empty() {
            self.report.id = format!("{:016x}", schema.fingerprint() ^ self.input.fingerprint());
        }
        let mistake = if let Some(context) = self.parser.lacking_context() {
            format!("a check needs a context of type `{context}`; pass one to `context`")
        } else if schema.shape().needs.input && self.parser.input_text().is_none_or(|text| text.trim().is_empty()) {
            "`grounded` fields need text in the input".into()
        } else if policy.may_decline && schema.shape().has_field(schema.shape().root, super::NO_ANSWER) {
            format!("`may_decline` needs the key `{}`, which is a field of the type", super::NO_ANSWER)
        } else {
            return policy.check();
        };
        Err(Ending::config(mistake))
    }

    pub(super) fn check_caps(&self) -> Result<(), Ending> {
        if self.state.generations >= self.policy.max_attempts {
            let count = match self.state.generations {
                1 => "1 attempt".into(),
                count => format!("{count} attempts"),
            };
            return Err(match self.report.attempts.last().map(|attempt| attempt.verdict) {
                Some(Verdict::Truncated) => {
                    Ending::new(ErrorKind::Truncated, format!("the reply was cut off after {count}"))
                }
                Some(Verdict::Empty) => Ending::new(ErrorKind::Empty, format!("the reply was empty after {count}")),
                Some(Verdict::Unsure) => {
                    Ending::new(ErrorKind::LowConfidence, format!("the model was unsure after {count}"))
                }
                _ => Ending::new(ErrorKind::Exhausted, format!("no valid value after {count}")),
            });
        }
        let spent = self.state.spent.saturating_add(self.spent_elsewhere);
        match self.policy.token_budget {
            Some(budget) if spent >= budget => {
                Err(Ending::new(ErrorKind::Budget, format!("{spent} of {budget} tokens are spent")))
            }
            _ => Ok(()),
        }
    }
}

/// Appends turns, the first into the last if both are the caller's.
pub(super) fn join_turns(messages: &mut Vec<Message>, turns: &[Message]) {
    for turn in turns {
        match messages.last_mut() {
            Some(last) if last.role == Role::User && turn.role == Role::User => {
                last.content.extend_from_slice(&turn.content)
            }
            _ => messages.push(turn.clone()),
        }
    }
}
