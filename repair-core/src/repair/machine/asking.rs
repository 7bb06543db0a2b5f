//! From an ask to a request, if the loop may make one.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Goal, Pending, RepairLoop};
use crate::client::{Origin, Request, RequestParts};
use crate::parse::check::Repairable;
use crate::repair::prompt::{Ask, Form, Remedy, Turns};
use crate::repair::report::{Attempt, Ending, ErrorKind, StepDown, Verdict};
use crate::repair::{Brief, Sharing, Spec, Subject};
use crate::util::hash::stable;

impl<T: Repairable> RepairLoop<T> {
    pub(super) fn prepare(&mut self, ask: Ask) -> Result<Pending, Ending> {
        if !std::mem::replace(&mut self.has_asked, true) {
            self.begin()?;
        }
        self.check_caps()?;

        let brief = &self.brief;
        let policy = &brief.policy;
        let attempts = self.transcript.attempts();
        let attempt = attempts.len() as u32 + 1;
        let form = self.form(&ask.remedy)?;
        let item = if let Goal::Item(text) = &self.goal { Some(text.as_str()) } else { None };
        let input = match (&self.goal, &ask.remedy) {
            (Goal::Merged(passages), Remedy::Fields(patch, _)) => passages.input(patch),
            (Goal::Merged(passages), _) => passages.of_root().unwrap_or_default(),
            _ => brief.input.clone(),
        };
        // A patch's own prompt is shorter, but one that starts as the first did finds a long input in the cache.
        // The first request needs the descriptions and examples too.
        let is_appended = matches!(ask.remedy, Remedy::Fields(..)) && (brief.has_long_input() || attempt == 1);
        let opening = if is_appended { self.form(&Remedy::First)? } else { Arc::clone(&form) };
        let mut turns = Turns::open(&opening, policy, &input, attempt);
        let cache_marks = match brief.marked() {
            Sharing::Nothing => Vec::new(),
            Sharing::Opening => turns.ends_of_shared()[..2].to_vec(),
            Sharing::Input => turns.ends_of_shared().to_vec(),
        };
        turns.ask(&form, item, &ask);
        let Turns { system, messages, own_words, .. } = turns;
        let is_whole = item.is_none() && !matches!(ask.remedy, Remedy::Fields(..) | Remedy::Continue(_));
        let is_bare = !form.framing.wrapped && !policy.spec.may_decline() && !policy.spec.constrain_values();
        let asked = brief.asked.as_ref().unwrap_or(self.parser.schema());
        let origin = Origin {
            bare_type: (is_whole && is_bare).then(|| (asked.clone(), self.parser.locale())),
            schema: self.parser.schema().clone(),
            input,
            examples: Arc::clone(&brief.examples),
            instructions: policy.spec.instructions.clone(),
            settings: policy.prompt_settings(attempt),
            max_output_tokens: brief.policy.spec.max_output_tokens,
            own_words,
            follows: attempts.last().map(|last| stable(&*last.reply().answer())),
            asks_for_fields: matches!(ask.remedy, Remedy::Fields(..)),
        };
        let request = Request::new(
            RequestParts {
                id: brief.id.clone(),
                attempt,
                sample: brief.sample,
                system,
                messages,
                mode: brief.mode(),
                schema: form.schema.clone(),
                temperature: brief.policy.spec.temperature,
                max_output_tokens: self.room.limit(brief.policy.spec.max_output_tokens),
                log_probabilities: brief.policy.spec.log_probabilities(),
                cache_marks: Vec::from_iter(BTreeSet::from_iter(cache_marks)),
            },
            origin,
        );
        Ok(Pending { ask, request, framing: form.framing })
    }

    fn begin(&mut self) -> Result<(), Ending> {
        for parameter in std::mem::take(&mut self.brief.refused) {
            if self.brief.policy.spec.asks_for(parameter) {
                self.give_up(parameter);
            }
        }
        let brief = &mut self.brief;
        if brief.is_driven_by_hand {
            brief.policy.spec = Spec::of_parser(&self.parser).or(brief.policy.spec.clone());
            brief.policy.spec.apply_to(&mut self.parser);
        }
        if brief.id.is_empty() && brief.input.size() <= brief.policy.spec.max_input_bytes() {
            brief.id = format!("{:016x}", self.parser.schema().fingerprint() ^ brief.input.fingerprint());
        }
        brief.check(&self.parser)?;
        if brief.mode() != brief.wanted_mode() {
            self.transcript.add_step_down(StepDown { from: brief.wanted_mode(), to: brief.mode(), reason: None });
        }
        Ok(())
    }

    fn form(&self, remedy: &Remedy) -> Result<Arc<Form>, Ending> {
        let brief = &self.brief;
        let policy = &brief.policy;
        let dialect = brief.capabilities.dialect();
        if let Remedy::Fields(patch, _) = remedy {
            return Ok(Form::for_patch(patch, self.parser.schema().shape(), policy, brief.mode(), dialect).into());
        }
        let Brief { forms, examples, .. } = brief;
        let form = match &brief.asked {
            Some(asked) if policy.subject == Subject::Part => {
                forms.whole(asked, &self.parser.by_schema(asked), examples, policy, brief.mode(), dialect)
            }
            asked => {
                let asked = asked.as_ref().unwrap_or(self.parser.schema());
                forms.whole(asked, &self.parser, examples, policy, brief.mode(), dialect)
            }
        };
        form.map_err(Ending::config)
    }

    pub(super) fn check_caps(&self) -> Result<(), Ending> {
        let attempts = self.transcript.attempts();
        if attempts.len() < self.brief.policy.spec.max_attempts().saturating_add(self.free_calls) as usize {
            return self.brief.budget.check(self.brief.policy.spec.token_budget);
        }
        let (kind, what) = match attempts.last().map(Attempt::verdict) {
            Some(Verdict::Truncated) => (ErrorKind::Truncated, "the reply was cut off"),
            Some(Verdict::Empty) => (ErrorKind::Empty, "the reply was empty"),
            Some(Verdict::Unsure) => (ErrorKind::LowConfidence, "the model was unsure"),
            _ => (ErrorKind::Exhausted, "no valid value"),
        };
        let plural = if attempts.len() == 1 { "" } else { "s" };
        Err(Ending::new(kind, format!("{what} after {} attempt{plural}", attempts.len())))
    }
}
