//! Token probabilities, which both APIs give in one form.

use serde::Deserialize;

use crate::client::Token;

#[derive(Deserialize)]
pub(super) struct SaidToken {
    token: Option<String>,
    /// Unlike `token`, right for a part of a character.
    bytes: Option<Vec<u8>>,
    /// `null` where a server had to write minus infinity.
    logprob: Option<f64>,
    top_logprobs: Option<Vec<SaidToken>>,
}

impl From<SaidToken> for Token {
    fn from(said: SaidToken) -> Self {
        let bytes = said.bytes.filter(|bytes| !bytes.is_empty()).or(said.token.map(String::into_bytes));
        let token = Self::new(bytes.unwrap_or_default(), said.logprob.unwrap_or(f64::NEG_INFINITY));
        said.top_logprobs.into_iter().flatten().map(Self::from).fold(token, Self::with_alternative)
    }
}
