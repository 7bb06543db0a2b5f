use std::fmt;

use serde::Serialize;

use crate::Guide;

/// Is shown the reply so far, and says whether to cut it there.
pub type StopRule = Box<dyn Fn(&str) -> bool + Send>;

/// What a [`Model`](crate::Model) is asked.
#[derive(Default)]
pub struct Request {
    /// The conversation, which the model's own chat template makes a prompt of.
    pub turns: Vec<Turn>,
    /// A JSON Schema that the reply must keep to. With `None`, it is free text.
    pub schema: Option<serde_json::Value>,
    /// Leads the reply in place of the schema.
    pub guide: Option<Box<dyn Guide>>,
    /// It is asked every few tokens.
    pub stop_rule: Option<StopRule>,
    /// At 0, the likeliest token is always chosen.
    pub temperature: f32,
    /// The same seed gives the same reply.
    pub seed: u64,
    /// The reply is cut after so many tokens.
    pub max_tokens: u32,
    /// Whether the reply comes with the chance of each token.
    pub wants_probabilities: bool,
}

impl fmt::Debug for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Request").field("turns", &self.turns.len()).finish_non_exhaustive()
    }
}

/// One turn of a conversation.
#[derive(Clone, Debug, Serialize)]
pub struct Turn {
    /// `system`, `user` or `assistant`.
    pub role: &'static str,
    /// The text. A control token in it stays text.
    pub content: String,
}
