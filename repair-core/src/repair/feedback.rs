//! The turns that tell a model what was wrong.

use std::fmt::Write;

use serde::de::IgnoredAny;

use super::{Patch, Policy, Rejected};
use crate::client::{Content, Message, Mode, Reply, Role, ToolCall, ToolResult, push_user};
use crate::issue::{Issue, Issues, Path, Segment};
use crate::json::Json;
use crate::named::named_enum;

const MOST_ISSUES_SENT: usize = 20;
const FROM_THE_INPUT: &str = "Take values from the input only; never make one up to pass a rule.";

named_enum! {
    /// The form in which issues go back to the model.
    Feedback {
        /// The form that measures best, which is [`Fields`](Self::Fields). In [`Mode::Tool`] that holds only for a
        /// large value with few faults; otherwise the issues are the tool's result.
        Auto = "auto",
        /// The reply, then its issues, one a line.
        List = "list",
        /// The reply with each issue as a comment beside its value.
        Inline = "inline",
        /// A request for the failing fields alone, without the old answer. They are merged in, and the whole is
        /// validated again. If that fails, or a fault has no field, it is [`List`](Self::List).
        Fields = "fields",
    }
}

/// What a replacement for the feedback text is made from.
///
/// ```
/// # fn build(extractor: repair_core::Extractor) -> repair_core::Extractor {
/// extractor.feedback_wording(|correction| match correction.attempt {
///     2 => correction.default.to_owned(),
///     _ => format!("Last try. {}", correction.default),
/// })
/// # }
/// ```
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Correction<'a> {
    /// Which generation the feedback is for, from 2.
    pub attempt: u32,
    /// The first twenty issues.
    pub issues: &'a Issues,
    /// The text that would be sent.
    pub default: &'a str,
}

/// The feedback on a tool's arguments.
pub(super) fn for_tool(issues: &Issues) -> String {
    format!(
        "These arguments are not valid:\n{}\nCall the tool again with them corrected. {FROM_THE_INPUT}",
        capped(issues)
    )
}

pub(super) struct Turns<'a> {
    pub(super) messages: &'a mut Vec<Message>,
    pub(super) policy: &'a Policy,
    pub(super) attempt: u32,
}

impl Turns<'_> {
    pub(super) fn correct(&mut self, Rejected { reply, issues, fitted }: &Rejected, mode: Mode) {
        if mode == Mode::Tool && !reply.tool_calls().is_empty() && !reply.hidden_reasoning {
            return self.answer_calls(reply, self.worded(issues, for_tool(issues)));
        }
        let ask = format!("Give the whole JSON again, corrected. {FROM_THE_INPUT}");
        if let Some(json) = fitted.as_ref().filter(|_| self.policy.feedback == Feedback::Inline) {
            let text =
                format!("An earlier answer has the faults noted in it:\n{}\n{ask}", annotated(json, &capped(issues)));
            return self.say(&self.worded(issues, text));
        }
        let echo = self.policy.redacted(reply.answer().trim().to_owned());
        if reply.hidden_reasoning || echo.trim().is_empty() {
            self.say(&format!("Your last answer was:\n{echo}"));
        } else {
            self.messages.push(Message::assistant(echo));
        }
        self.say(&self.worded(issues, format!("That is not valid:\n{}\n{ask}", capped(issues))));
    }

    fn answer_calls(&mut self, reply: &Reply, feedback: String) {
        let (mut calls, mut results) = (Vec::new(), Vec::new());
        for (index, call) in reply.tool_calls().iter().enumerate() {
            let mut text = if index == 0 { feedback.clone() } else { "Not run. Make one call only.".into() };
            let mut arguments = self.policy.redacted(call.arguments.trim().to_owned());
            // Servers refuse a replayed call whose arguments are not an object.
            if !arguments.starts_with('{') || serde_json::from_str::<IgnoredAny>(&arguments).is_err() {
                text = format!("You sent:\n{}\n{text}", std::mem::replace(&mut arguments, "{}".into()));
            }
            results.push(Content::ToolResult(ToolResult::error(call, text)));
            calls.push(Content::ToolCall(ToolCall::new(&call.id, &call.name, arguments)));
        }
        self.messages.extend([Message::new(Role::Assistant, calls), Message::new(Role::User, results)]);
    }

    pub(super) fn fresh(&mut self, issues: &Issues) {
        let issues = issues.without_values();
        let text = format!(
            "Earlier answers had these faults:\n{}\nWork out the JSON afresh. {FROM_THE_INPUT}",
            capped(&issues)
        );
        self.say(&self.worded(&issues, text));
    }

    pub(super) fn fields(&mut self, Rejected { issues, fitted, .. }: &Rejected, patch: &Patch, form: &str) {
        let surroundings = fitted.as_ref().map(|base| patch.surroundings(base)).unwrap_or_default();
        let text = format!("An earlier answer had these faults:\n{}\n{surroundings}{FROM_THE_INPUT}", capped(issues));
        self.say(&self.worded(issues, text));
        self.say(&self.policy.redacted(format!("Give only these values, in this form:\n{form}")));
    }

    pub(super) fn say(&mut self, text: &str) {
        push_user(self.messages, Content::Text(text.into()));
    }

    fn worded(&self, issues: &Issues, default: String) -> String {
        let correction = Correction { attempt: self.attempt, issues: &capped(issues), default: &default };
        let own = self.policy.feedback_wording.as_ref().map(|word| word(&correction));
        let text = self.policy.redacted(own.unwrap_or(default));
        // Providers refuse an empty turn.
        if text.trim().is_empty() { "That is not valid.".into() } else { text }
    }
}

fn capped(issues: &Issues) -> Issues {
    let more = issues.omitted() + issues.len().saturating_sub(MOST_ISSUES_SENT);
    Issues::new(issues.iter().take(MOST_ISSUES_SENT).cloned().collect(), more)
}

/// The value without spaces, and a line break only after each comment.
fn annotated(json: &Json, issues: &Issues) -> String {
    let (mut text, mut open) = (String::new(), issues.iter().collect());
    write_annotated(json, &mut Path::default(), "", &mut open, &mut text);
    for issue in open {
        let _ = write!(text, "\n// {issue}");
    }
    if issues.omitted() > 0 {
        let _ = write!(text, "\n// and {} more", issues.omitted());
    }
    text
}

fn write_annotated(json: &Json, path: &mut Path, after: &str, open: &mut Vec<&Issue>, text: &mut String) {
    let holds_issue = open.iter().any(|issue| issue.path.starts_with(path) && issue.path != *path);
    let (children, brackets): (Vec<_>, _) = match json {
        Json::List(items) if holds_issue => {
            (items.iter().enumerate().map(|(at, item)| (Segment::Index(at), item)).collect(), ["[", "]"])
        }
        Json::Object(members) if holds_issue => {
            (members.iter().map(|(key, value)| (Segment::Key(key.clone()), value)).collect(), ["{", "}"])
        }
        _ => {
            let _ = write!(text, "{json:#}");
            (Vec::new(), ["", ""])
        }
    };
    text.push_str(brackets[0]);
    let count = children.len();
    for (index, (segment, child)) in children.into_iter().enumerate() {
        if let Ok(key) = segment.name() {
            let _ = write!(text, "{}:", Json::from(key));
        }
        path.0.push(segment);
        write_annotated(child, path, if index + 1 < count { "," } else { "" }, open, text);
        path.0.pop();
    }
    text.push_str(brackets[1]);
    text.push_str(after);
    for issue in open.extract_if(.., |issue| issue.path == *path && !path.is_root()) {
        let _ = writeln!(text, " // {}", Issue { path: Path::default(), ..issue.clone() });
    }
}
