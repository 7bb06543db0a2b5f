//! Tells that a server has cut the prompt to fit its context, as an older Ollama does without a word.

use crate::client::{ClientError, ClientErrorKind, Reply, Request};

/// A shorter prompt fits any context.
const LEAST_BYTES: usize = 8 << 10;
/// Prose has about four, and no tokenizer comes near twice that over a whole prompt.
const CHARACTERS_A_TOKEN: u64 = 4;
const MOST_CHARACTERS_A_TOKEN: u64 = 8;

pub(super) fn refuse_if_cut(request: &Request, reply: Reply) -> Result<Reply, ClientError> {
    let tokens = reply.usage().map_or(0, |usage| usage.input_tokens());
    let mut texts: Vec<_> = request.messages().iter().map(|message| message.text()).collect();
    texts.push(request.system().to_owned());
    let bytes: usize = texts.iter().map(String::len).sum();
    if tokens == 0 || bytes <= LEAST_BYTES {
        return Ok(reply);
    }
    // A count that fills a usual context exactly is hardly chance.
    let fills_context =
        tokens >= 2048 && tokens.checked_next_power_of_two().is_some_and(|context| context - tokens <= 1);
    let most = if fills_context { CHARACTERS_A_TOKEN } else { MOST_CHARACTERS_A_TOKEN };
    if texts.iter().map(|text| characters(text)).sum::<u64>() <= tokens.saturating_mul(most) {
        return Ok(reply);
    }
    let message = format!("the server read only {tokens} tokens of its {bytes} bytes");
    Err(ClientError::new(ClientErrorKind::TooLong, message))
}

/// A run of spaces or dashes is one token, and an ideograph is most of one.
fn characters(text: &str) -> u64 {
    let mut count = 0;
    let mut last = None;
    for c in text.chars() {
        if c.is_alphanumeric() || last != Some(c) {
            count += if ('\u{3040}'..='\u{9fff}').contains(&c) { 3 } else { 1 };
        }
        last = Some(c);
    }
    count
}
