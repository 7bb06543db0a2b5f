//! What a provider's own words say of a request that it has refused. They are read once, when the error is made.

use super::Parameter;

/// How providers say that a prompt is too long, in lower case and with spaces for underscores.
const TOO_LONG: [&str; 11] = [
    "context length",
    "context size",
    "context window",
    "context limit",
    "maximum model length",
    "prompt is too long",
    "input is too long",
    "number of tokens allowed",
    "maximum prompt length",
    "too large for model",
    "request too large",
];

pub(crate) fn says_too_long(words: &str) -> bool {
    let words = words.to_lowercase().replace('_', " ");
    TOO_LONG.iter().any(|phrase| words.contains(phrase))
}

pub(crate) fn refused_parameter(status: u16, words: &str) -> Option<Parameter> {
    let letters: String = words.to_lowercase().split([' ', '_', '-']).collect();
    // A figure out of range is the caller's mistake.
    let is_about_range =
        ["between", "range", "lessthan", "greaterthan", "maximum"].iter().any(|it| letters.contains(it));
    if is_bad_request(status) && letters.contains("temperature") && !is_about_range {
        return Some(Parameter::Temperature);
    }
    letters.contains("logprob").then_some(Parameter::LogProbabilities)
}

pub(super) fn names_parameters(words: &str) -> bool {
    words.contains("requested parameters")
}

pub(super) fn names_pictures(words: &str) -> bool {
    let words = words.to_lowercase();
    ["image", "vision", "multimodal"].iter().any(|word| words.contains(word))
}

pub(super) fn is_bad_request(status: u16) -> bool {
    matches!(status, 400 | 422)
}

/// Anthropic's category for a model that will not write its reasoning into a reply.
pub(crate) const REASONING_REFUSED: &str = "reasoning_extraction";
