use std::borrow::Cow;
use std::iter::Sum;
use std::ops::Add;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::refusal::REASONING_REFUSED;
use super::{Parameter, Token, ToolCall};
use crate::util::named::named_enum;

named_enum! {
    /// Why the model stopped.
    Finish {
        /// It was done, or the server did not say.
        Complete = "complete",
        /// It reached the limit on output tokens.
        Length = "length",
        /// It filled the context window, so more room would not help.
        ContextFull = "context_full",
        /// It refused, or a filter stopped it. The reply's text holds the provider's words.
        Refused = "refused",
        /// The provider says that the output is unusable, or stopped it for a reason that is not known.
        Malformed = "malformed",
    }
}

/// What a model answered.
///
/// It serializes, so that a workflow engine can store it and replay a [`RepairLoop`](crate::RepairLoop).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Reply {
    pub(crate) text: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) tool_calls: Vec<ToolCall>,
    pub(crate) finish: Finish,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) usage: Option<Usage>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) hidden_reasoning: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) tokens: Vec<Token>,
    /// The parameter that a refusal is about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) refused: Option<Parameter>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) model: Option<String>,
    /// Set by a replay, where the recorded request asked for some fields and today's asks for the whole value.
    #[serde(skip)]
    pub(crate) answers_fields: bool,
    /// It comes from the caller's own cache, so its usage was paid in an earlier run.
    #[serde(skip)]
    pub(crate) is_from_disk: bool,
}

impl Reply {
    /// A complete reply of text.
    pub fn text(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            tool_calls: Vec::new(),
            finish: Finish::Complete,
            usage: None,
            hidden_reasoning: false,
            tokens: Vec::new(),
            refused: None,
            model: None,
            answers_fields: false,
            is_from_disk: false,
        }
    }

    /// Sets why the model stopped.
    #[must_use]
    pub fn with_finish(mut self, finish: Finish) -> Self {
        self.finish = finish;
        self
    }

    /// Sets what the call cost.
    #[must_use]
    pub fn with_usage(mut self, usage: Usage) -> Self {
        self.usage = Some(usage);
        self
    }

    /// Adds a tool call.
    #[must_use]
    pub fn with_tool_call(mut self, call: ToolCall) -> Self {
        self.tool_calls.push(call);
        self
    }

    /// Sets the tokens that spell the answer, for a request that [asks](super::Request::log_probabilities) for them.
    /// Others may stand before and after those, such as the tokens of reasoning.
    #[must_use]
    pub fn with_tokens(mut self, tokens: impl IntoIterator<Item = Token>) -> Self {
        self.tokens = tokens.into_iter().collect();
        self
    }

    /// Says that the turn had signed reasoning, without which the provider refuses it back.
    /// A retry then leaves the turn out, and quotes the answer in the caller's turn.
    #[must_use]
    pub fn with_hidden_reasoning(mut self) -> Self {
        self.hidden_reasoning = true;
        self
    }

    /// Sets the name that the server gives for its model, which may be more exact than the one that was asked for.
    #[must_use]
    pub fn with_model(mut self, name: impl Into<String>) -> Self {
        self.model = Some(name.into());
        self
    }

    /// The name that the server gave for its model. A profile's promise holds only for those that tuning has seen.
    pub fn model(&self) -> Option<&str> {
        self.model.as_deref()
    }

    /// The text, without tool calls.
    pub fn content(&self) -> &str {
        &self.text
    }

    /// The tool calls.
    pub fn tool_calls(&self) -> &[ToolCall] {
        &self.tool_calls
    }

    /// Why the model stopped.
    pub fn finish(&self) -> Finish {
        self.finish
    }

    /// What the call cost, if the server said.
    pub fn usage(&self) -> Option<Usage> {
        self.usage
    }

    /// What the call has cost in this run.
    pub(crate) fn paid_usage(&self) -> Option<Usage> {
        if self.is_from_disk { Some(Usage::default()) } else { self.usage }
    }

    /// The tokens with their probabilities. Empty unless the client gave them.
    pub fn tokens(&self) -> &[Token] {
        &self.tokens
    }

    /// The text that the value is read from: the arguments of the tool calls if there are any, else the content.
    pub fn answer(&self) -> Cow<'_, str> {
        match &self.tool_calls[..] {
            [] => self.text.as_str().into(),
            [call] => call.arguments.as_str().into(),
            // With a word between them, several calls are rival answers rather than the rows of one list.
            calls => calls.iter().map(|call| call.arguments.as_str()).collect::<Vec<_>>().join("\nand\n").into(),
        }
    }
}

impl Serialize for Reply {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, serializer)
    }
}

impl<'de> Deserialize<'de> for Reply {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut reply = Self::deserialize(deserializer)?;
        // Replies that were stored before they had `refused` name it only in their text.
        if reply.finish == Finish::Refused && reply.text.contains(REASONING_REFUSED) {
            reply.refused = Some(Parameter::MayReason);
        }
        Ok(reply)
    }
}

/// A piece of a streamed reply.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Chunk {
    /// More of the text, or of a tool call's arguments.
    Text(String),
    /// The whole reply. A stream that ends without it has failed.
    Done(Reply),
}

/// Tokens spent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Usage {
    input_tokens: u64,
    output_tokens: u64,
    #[serde(default, skip_serializing_if = "is_zero")]
    cached_tokens: u64,
}

pub(crate) fn is_zero(count: &u64) -> bool {
    *count == 0
}

impl Usage {
    /// Input counts cached tokens, and output counts reasoning.
    pub fn new(input_tokens: u64, output_tokens: u64) -> Self {
        Self { input_tokens, output_tokens, cached_tokens: 0 }
    }

    /// Says how many of the input's tokens were read from the provider's cache.
    #[must_use]
    pub fn with_cached_tokens(self, tokens: u64) -> Self {
        Self { cached_tokens: tokens.min(self.input_tokens), ..self }
    }

    /// The part of [`input_tokens`](Self::input_tokens) that was read from the provider's cache.
    pub fn cached_tokens(self) -> u64 {
        self.cached_tokens
    }

    /// The prompt's tokens, cached ones included.
    pub fn input_tokens(self) -> u64 {
        self.input_tokens
    }

    /// The reply's tokens, reasoning included.
    pub fn output_tokens(self) -> u64 {
        self.output_tokens
    }

    /// Both together.
    pub fn total_tokens(self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }
}

impl Add for Usage {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            input_tokens: self.input_tokens.saturating_add(other.input_tokens),
            output_tokens: self.output_tokens.saturating_add(other.output_tokens),
            cached_tokens: self.cached_tokens.saturating_add(other.cached_tokens),
        }
    }
}

impl Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(usages: I) -> Self {
        usages.fold(Self::default(), Add::add)
    }
}
