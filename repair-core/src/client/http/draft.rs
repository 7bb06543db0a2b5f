//! A reply being put together from a whole response or from events.

use std::collections::BTreeMap;

use serde::de::IgnoredAny;

use crate::client::{Finish, Parameter, Reply, Request, Token, ToolCall, Usage};

/// Adds one response body, or one event's data, to a draft.
pub(crate) type Reader = fn(&mut Draft, &str) -> Result<(), Unread>;

pub(crate) enum Unread {
    /// The data is the provider's error.
    Reported,
    /// The generation ended for a reason of the server's own.
    #[cfg(feature = "openai")]
    Stopped(String),
    Unreadable(serde_json::Error),
}

impl From<serde_json::Error> for Unread {
    fn from(error: serde_json::Error) -> Self {
        Self::Unreadable(error)
    }
}

#[derive(Default)]
pub(crate) struct Draft {
    text: String,
    calls: BTreeMap<usize, ToolCall>,
    reasoning: String,
    /// What has come since the last chunk was handed on.
    fresh: String,
    size: usize,
    pub(crate) tokens: Vec<Token>,
    model: Option<String>,
    pub(crate) refusal: Option<String>,
    /// The parameter that the refusal is about.
    pub(crate) refused: Option<Parameter>,
    pub(crate) finish: Option<Finish>,
    /// Whether `Length` also stands for a full context, which then shows as fewer tokens than were allowed.
    pub(crate) length_is_vague: bool,
    pub(crate) input_tokens: Option<u64>,
    pub(crate) output_tokens: Option<u64>,
    pub(crate) cached_tokens: u64,
    pub(crate) hidden_reasoning: bool,
    /// The text now streaming is commentary, not the answer.
    #[cfg(feature = "openai")]
    pub(crate) in_aside: bool,
    /// Whether anything showed the data to be of this API.
    pub(crate) is_answer: bool,
    /// The stream's end mark has come.
    pub(crate) ended: bool,
    /// The reply is whole, though usage may follow.
    pub(crate) may_end: bool,
}

impl Draft {
    pub(crate) fn push_text(&mut self, text: &str) {
        self.text.push_str(text);
        self.push_fresh(text);
    }

    #[cfg(feature = "openai")]
    pub(crate) fn push_reasoning(&mut self, text: &str) {
        self.reasoning.push_str(text);
        self.size += text.len();
    }

    /// Some servers take all that a constrained model writes for reasoning. If it is nothing but JSON, it is no draft.
    fn find_answer_in_reasoning(&mut self) {
        if self.reasoning.is_empty() || !self.text.trim().is_empty() || !self.calls.is_empty() {
            return;
        }
        if self.reasoning.trim_start().starts_with(['{', '['])
            && serde_json::from_str::<IgnoredAny>(&self.reasoning).is_ok()
        {
            self.text = std::mem::take(&mut self.reasoning);
        } else {
            self.hidden_reasoning = true;
        }
    }

    pub(crate) fn push_call(&mut self, index: usize, id: Option<String>, name: Option<String>, arguments: &str) {
        let call = self.calls.entry(index).or_default();
        for (part, given) in [(&mut call.id, id), (&mut call.name, name)] {
            if part.is_empty() {
                *part = given.unwrap_or_default();
            }
        }
        call.arguments.push_str(arguments);
        self.push_fresh(arguments);
    }

    fn push_fresh(&mut self, text: &str) {
        self.fresh.push_str(text);
        self.size += text.len();
    }

    #[cfg(feature = "gemini")]
    pub(crate) fn call_count(&self) -> usize {
        self.calls.len()
    }

    #[cfg(feature = "anthropic")]
    pub(crate) fn has_call(&self, index: usize) -> bool {
        self.calls.contains_key(&index)
    }

    /// The reply that an error stands for, with what was streamed before it if the error has no text of its own.
    pub(super) fn unless_given(mut self, given: Reply, request: &Request) -> Reply {
        if !given.answer().is_empty() || given.finish() == Finish::Refused {
            return given;
        }
        self.finish = Some(given.finish());
        self.into_reply(request)
    }

    /// Takes the model's name from a body or an event, wherever its provider has that.
    pub(super) fn note_model(&mut self, data: &str) {
        #[derive(serde::Deserialize)]
        struct Named {
            #[serde(alias = "modelVersion")]
            model: Option<String>,
            #[serde(alias = "response")]
            message: Option<Box<Named>>,
        }

        if self.model.is_none()
            && let Ok(named) = serde_json::from_str::<Named>(data)
        {
            self.model = named.model.or_else(|| named.message?.model);
        }
    }

    pub(crate) fn size(&self) -> usize {
        self.size
    }

    pub(super) fn take_fresh(&mut self) -> Option<String> {
        Some(std::mem::take(&mut self.fresh)).filter(|text| !text.is_empty())
    }

    pub(super) fn into_reply(mut self, request: &Request) -> Reply {
        self.find_answer_in_reasoning();
        let limit = request.max_output_tokens().map(u64::from);
        let fell_short =
            self.output_tokens.zip(limit).is_some_and(|(used, limit)| used > 0 && used + limit / 10 < limit);
        let (text, finish) = match (self.refusal, self.finish) {
            (Some(words), _) => (words, Finish::Refused),
            (_, Some(Finish::Length)) if self.length_is_vague && fell_short => (self.text, Finish::ContextFull),
            (_, finish) => (self.text, finish.unwrap_or(Finish::Complete)),
        };
        let with_id = |(index, call): (usize, ToolCall)| match call.id.as_str() {
            "" => ToolCall { id: format!("call_{index}"), ..call },
            _ => call,
        };
        let usage = Usage::new(self.input_tokens.unwrap_or(0), self.output_tokens.unwrap_or(0));
        let usage = usage.with_cached_tokens(self.cached_tokens);
        Reply {
            text,
            tool_calls: self.calls.into_iter().map(with_id).collect(),
            finish,
            usage: self.input_tokens.or(self.output_tokens).map(|_| usage),
            hidden_reasoning: self.hidden_reasoning,
            tokens: self.tokens,
            refused: self.refused,
            model: self.model,
            ..Reply::text("")
        }
    }
}
