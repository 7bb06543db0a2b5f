//! The system prompt and the turns of one request.

use serde::de::IgnoredAny;

use super::annotation::annotated;
use super::{Ask, Correction, Echo, Feedback, Form, Prompt, Rejected, Remedy, sentences};
use crate::client::{Content, Input, Message, Mode, Reply, Role, ToolCall, ToolResult, join_turns, push_user};
use crate::model::issue::Issues;
use crate::model::json::Json;
use crate::repair::combine::{Kept, Patch};
use crate::repair::{Policy, Subject};
use crate::util::text::cap;

const LANDMARK_CHARS: usize = 300;
const LAST_ITEMS_SHOWN: usize = 3;

pub(crate) struct Turns<'a> {
    pub(crate) system: String,
    pub(crate) messages: Vec<Message>,
    /// What the caller's wording functions gave, with a placeholder where they repeat our text.
    pub(crate) own_words: Vec<String>,
    ends: [usize; 3],
    form: &'a Form,
    policy: &'a Policy,
    attempt: u32,
}

impl<'a> Turns<'a> {
    /// The system prompt, the examples and the input.
    pub(crate) fn open(form: &'a Form, policy: &'a Policy, input: &Input, attempt: u32) -> Self {
        let count = |messages: &[Message]| messages.iter().map(|message| message.content().len()).sum::<usize>();
        let example_contents = count(&form.examples);
        let mut turns = Self {
            system: String::new(),
            messages: form.examples.clone(),
            own_words: Vec::new(),
            ends: [0, example_contents, example_contents + count(input.messages())],
            form,
            policy,
            attempt,
        };
        turns.write_system(form.is_for_patch);
        join_turns(&mut turns.messages, input.messages());
        let ends_in_user_turn = input.messages().last().is_some_and(|message| message.role() == Role::User);
        if !ends_in_user_turn || turns.needs_cue() && !form.is_for_patch {
            turns.say(sentences::CUE);
        }
        turns
    }

    /// After how many contents the system prompt, the examples and the input end.
    pub(crate) fn ends_of_shared(&self) -> [usize; 3] {
        self.ends
    }

    /// `form` is that of the answer, and `item` the item of a list that is asked for by itself.
    pub(crate) fn ask(&mut self, form: &'a Form, item: Option<&str>, ask: &Ask) {
        self.form = form;
        if let Some(item) = item {
            self.say(self.policy.wording.redacted(sentences::only_this_item(item)));
        }
        match &ask.remedy {
            Remedy::First => {}
            Remedy::Correct(rejected) => self.correct(rejected),
            Remedy::Fresh(issues) => self.start_afresh(issues),
            Remedy::Fields(patch, rejected) => self.ask_for_fields(patch, rejected),
            Remedy::Continue(kept) => self.ask_for_the_rest(kept),
        }
        if let Some(reminder) = ask.reminder {
            self.say(sentences::reminder(reminder));
        }
    }

    /// With neither a decoder nor examples, a small model may answer the input as if it were talk.
    fn needs_cue(&self) -> bool {
        let is_plain_prompt = !self.policy.spec.may_reason() && self.policy.wording.prompt_wording.is_none();
        self.form.mode == Mode::Text && self.form.examples.is_empty() && is_plain_prompt
    }

    fn write_system(&mut self, asks_for_fields: bool) {
        let instructions = self.policy.spec.instructions.as_deref().unwrap_or_default();
        // A patch's keys are the model's text, so its form goes in the caller's turn.
        let shape = if asks_for_fields { "" } else { &self.form.text };
        let lead = match self.form.mode {
            Mode::Tool => sentences::CALL_THE_TOOL,
            Mode::Text if self.policy.spec.may_reason() => sentences::THINK_FIRST,
            _ => sentences::REPLY_WITH_JSON,
        };
        let way_out = if self.policy.spec.may_decline() { sentences::MAY_DECLINE } else { "" };
        let of_a_part = if self.policy.subject == Subject::Part { sentences::ONE_PART } else { "" };
        let locale = sentences::about_locale(&self.policy.spec);
        let with_task = |task: &str| {
            let mut paragraphs = vec![instructions, task, &locale, of_a_part, way_out];
            paragraphs.retain(|paragraph| !paragraph.is_empty());
            if paragraphs.is_empty() { format!("{lead}.") } else { paragraphs.join("\n") }
        };
        let default = match &self.form.remarks {
            Some(remarks) => with_task(remarks),
            None if asks_for_fields => with_task(&format!("{lead}.")),
            None => with_task(&sentences::in_form(lead, shape)),
        };

        self.system = default.clone();
        if let Some(reword) = &self.policy.wording.prompt_wording {
            self.system = reword(&Prompt { attempt: self.attempt, instructions, shape, default: &default });
            self.own_words.push(with_placeholders(&self.system, [default.clone(), shape.to_owned()]));
        }
    }

    fn correct(&mut self, rejected: &Rejected) {
        let issues = self.issues_to_tell(rejected);
        let mut has_hidden_reasoning = false;
        if let Echo::Reply(reply, faulty_call) = &rejected.echo {
            has_hidden_reasoning = reply.hidden_reasoning;
            if self.form.mode == Mode::Tool && !reply.tool_calls().is_empty() && !has_hidden_reasoning {
                let feedback = self.worded(&issues, sentences::invalid_arguments(&issues));
                return self.answer_calls(reply, *faulty_call, &feedback);
            }
        }
        if self.policy.spec.feedback() == Feedback::Inline
            && let Some(answer) = &rejected.answer
        {
            return self.tell(&issues, sentences::annotated_answer(&annotated(&answer.json, &issues)));
        }
        let echo = self.policy.wording.redacted(rejected.echo.text());
        if has_hidden_reasoning || echo.trim().is_empty() {
            self.say(sentences::last_answer(&echo));
        } else {
            self.messages.push(Message::assistant(echo));
        }
        self.tell(&issues, sentences::invalid_answer(&issues));
    }

    fn answer_calls(&mut self, reply: &Reply, faulty_call: usize, feedback: &str) {
        let mut calls = Vec::new();
        let mut results = Vec::new();
        for (index, call) in reply.tool_calls().iter().enumerate() {
            let mut result = if index == faulty_call { feedback } else { sentences::ONE_CALL_ONLY }.to_owned();
            let mut arguments = self.policy.wording.redacted(call.arguments.trim().to_owned());
            // Servers refuse a replayed call whose arguments are not an object.
            if !arguments.starts_with('{') || serde_json::from_str::<IgnoredAny>(&arguments).is_err() {
                result = sentences::arguments_sent(&arguments, &result);
                arguments = "{}".into();
            }
            results.push(Content::ToolResult(ToolResult::error(call, result)));
            calls.push(Content::ToolCall(ToolCall::new(&call.id, &call.name, arguments)));
        }
        self.messages.push(Message::new(Role::Assistant, calls));
        self.messages.push(Message::new(Role::User, results));
    }

    fn start_afresh(&mut self, issues: &Issues) {
        let issues = sentences::capped(issues).without_values();
        self.tell(&issues, sentences::start_afresh(&issues));
    }

    fn ask_for_fields(&mut self, patch: &Patch, rejected: &Rejected) {
        let mut landmarks = String::new();
        for (place, neighbours) in rejected.answer.iter().flat_map(|base| patch.surroundings(&base.json)) {
            let neighbours = self.policy.wording.redacted(neighbours.to_string());
            landmarks += &sentences::landmark(place, &cap(&neighbours, LANDMARK_CHARS));
        }
        let issues = self.issues_to_tell(rejected);
        if !issues.is_empty() {
            self.tell(&issues, sentences::faulty_fields(&issues, &landmarks));
        }
        self.say(self.policy.wording.redacted(sentences::only_these_values(&self.form.text)));
        if self.needs_cue() {
            self.say(sentences::CUE);
        }
    }

    fn ask_for_the_rest(&mut self, kept: &Kept) {
        let items = kept.items();
        let last: Vec<_> = items[items.len().saturating_sub(LAST_ITEMS_SHOWN)..].iter().map(Json::to_string).collect();
        self.say(self.policy.wording.redacted(sentences::the_rest(&kept.list, items.len(), &last.join("\n"))));
    }

    fn issues_to_tell(&self, rejected: &Rejected) -> Issues {
        self.policy.wording.redactable(&sentences::capped(&rejected.issues), rejected.answer.as_deref())
    }

    fn say(&mut self, text: impl Into<String>) {
        push_user(&mut self.messages, Content::Text(text.into()));
    }

    fn tell(&mut self, issues: &Issues, default: String) {
        let feedback = self.worded(issues, default);
        self.say(feedback);
    }

    /// The feedback in the caller's words, if there are any, and redacted.
    fn worded(&mut self, issues: &Issues, default: String) -> String {
        let Some(reword) = &self.policy.wording.feedback_wording else { return self.sendable(default) };
        let own = reword(&Correction { attempt: self.attempt, issues, default: &default });
        let ours = issues.iter().flat_map(|issue| [issue.to_string(), issue.message().to_owned()]);
        let template = with_placeholders(&own, [default].into_iter().chain(ours));
        self.own_words.push(self.policy.wording.redacted(template));
        self.sendable(own)
    }

    fn sendable(&self, feedback: String) -> String {
        let feedback = self.policy.wording.redacted(feedback);
        // Providers refuse an empty turn.
        if feedback.trim().is_empty() { sentences::NOT_VALID.into() } else { feedback }
    }
}

fn with_placeholders(text: &str, ours: impl IntoIterator<Item = String>) -> String {
    let ours = ours.into_iter().filter(|part| !part.is_empty());
    ours.fold(text.to_owned(), |text, part| text.replace(&part, "{…}"))
}
