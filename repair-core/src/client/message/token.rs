use serde::{Deserialize, Serialize};

/// What servers send for a token that they rate as impossible.
const LEAST: f32 = -9999.0;

/// A token of a reply, and how likely the model found it.
///
/// ```
/// use repair_core::Reply;
/// use repair_core::client::Token;
///
/// let seven = Token::new("7", 0.6_f64.ln()).with_alternative(Token::new("null", 0.3_f64.ln()));
/// let reply = Reply::text("[7]").with_tokens([Token::new("[", 0.0), seven, Token::new("]", 0.0)]);
/// assert_eq!(reply.tokens()[1].bytes(), b"7");
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Token {
    text: Spelling,
    log_probability: f32,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    alternatives: Vec<Token>,
}

/// `new` lets no NaN in, and JSON has none.
impl Eq for Token {}

/// A token may hold a part of a character.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum Spelling {
    Text(String),
    Bytes(Vec<u8>),
}

impl Token {
    /// `log_probability` is the natural logarithm of its chance. The bytes need not be whole characters.
    pub fn new(bytes: impl Into<Vec<u8>>, log_probability: f64) -> Self {
        let text = match String::from_utf8(bytes.into()) {
            Ok(text) => Spelling::Text(text),
            Err(error) => Spelling::Bytes(error.into_bytes()),
        };
        let log_probability = if log_probability.is_nan() { LEAST } else { (log_probability as f32).clamp(LEAST, 0.0) };
        Self { text, log_probability, alternatives: Vec::new() }
    }

    /// Adds a token that the model might have written in this one's place.
    #[must_use]
    pub fn with_alternative(mut self, alternative: Self) -> Self {
        self.alternatives.push(alternative);
        self
    }

    /// What it spells.
    pub fn bytes(&self) -> &[u8] {
        match &self.text {
            Spelling::Text(text) => text.as_bytes(),
            Spelling::Bytes(bytes) => bytes,
        }
    }

    /// The natural logarithm of its chance.
    pub fn log_probability(&self) -> f64 {
        self.log_probability.into()
    }

    /// The likeliest tokens for its place, as far as the server told them.
    pub fn alternatives(&self) -> &[Self] {
        &self.alternatives
    }
}
