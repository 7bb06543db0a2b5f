//! The caller's say in what a model is sent.

use std::sync::Arc;

use crate::model::issue::{Issue, Issues};
use crate::parse::answer::Answer;
use crate::util::named::named_enum;
use crate::util::text::{is_cut, quote};

named_enum! {
    /// The form in which issues go back to the model.
    Feedback {
        /// The form that measures best, which is [`Fields`](Self::Fields). In [`Tool`](crate::Mode::Tool) mode that holds only for a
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

/// What a replacement for the system prompt is made from.
///
/// ```
/// # fn build(extractor: repair_core::Extractor) -> repair_core::Extractor {
/// extractor.prompt_wording(|prompt| format!("Antworte nur mit JSON dieser Form:\n{}", prompt.shape))
/// # }
/// ```
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Prompt<'a> {
    /// Which generation the prompt is for, from 1.
    pub attempt: u32,
    /// The caller's instructions, or nothing.
    pub instructions: &'a str,
    /// The type in compact form, with its descriptions and rules. Empty when only failing fields are asked for.
    pub shape: &'a str,
    /// The prompt that would be sent.
    pub default: &'a str,
}

type Hook<F> = Option<Arc<F>>;

/// The caller's functions.
#[derive(Clone, Default)]
pub(crate) struct Wording {
    pub(crate) redact: Hook<dyn Fn(&str) -> String + Send + Sync>,
    pub(crate) prompt_wording: Hook<dyn Fn(&Prompt<'_>) -> String + Send + Sync>,
    pub(crate) feedback_wording: Hook<dyn Fn(&Correction<'_>) -> String + Send + Sync>,
}

impl Wording {
    pub(crate) fn redacted(&self, text: String) -> String {
        match &self.redact {
            Some(redact) => redact(&text),
            None => text,
        }
    }

    /// The caller's function cannot know half a secret, so a value that was cut short is quoted anew or withheld.
    pub(crate) fn redactable(&self, issues: &Issues, answer: Option<&Answer>) -> Issues {
        let Some(redact) = &self.redact else { return issues.clone() };
        let requoted = |issue: &Issue| {
            if issue.position.is_none() && !issue.got.as_deref().is_some_and(is_cut) {
                return issue.clone();
            }
            let whole = answer.and_then(|answer| answer.json.at(&issue.path)?.as_str());
            Issue { got: whole.map(|text| quote(&redact(text))), ..issue.clone() }
        };
        Issues::new(issues.iter().map(requoted).collect(), issues.omitted())
    }

    /// Whether the caller has words of their own for the prompt or the feedback.
    pub(crate) fn is_own(&self) -> bool {
        self.prompt_wording.is_some() || self.feedback_wording.is_some()
    }
}
