//! Keys and texts that say something about the answer, and are not the answer.

use crate::parse::search::words_of;

/// What stands under these is never the value.
const ASIDES: [&str; 14] = [
    "error",
    "errors",
    "refusal",
    "warning",
    "warnings",
    "exception",
    "reasoning",
    "thought",
    "thoughts",
    "thinking",
    "explanation",
    "rationale",
    "analysis",
    "apology",
];
/// These may stand beside a wrapper key.
const METADATA: [&str; 24] = [
    "status",
    "success",
    "ok",
    "code",
    "type",
    "kind",
    "object",
    "confidence",
    "message",
    "msg",
    "note",
    "notes",
    "comment",
    "remark",
    "reason",
    "info",
    "detail",
    "details",
    "description",
    "summary",
    "version",
    "found",
    "valid",
    "schema",
];
const COUNTS: [&str; 7] = ["count", "total", "n", "num", "number", "length", "size"];
const DENIALS: [&str; 9] = ["no", "not", "none", "nothing", "cannot", "unable", "sorry", "failed", "without"];
const FAILURES: [&str; 9] =
    ["error", "fail", "failed", "failure", "unable", "cannot", "partial", "incomplete", "truncated"];
const NOT_THERE: [&str; 12] = [
    "found",
    "available",
    "mentioned",
    "provided",
    "given",
    "specified",
    "listed",
    "present",
    "stated",
    "named",
    "identified",
    "detected",
];

fn has_word(key: &str, known: &[&str]) -> bool {
    words_of(key).iter().any(|word| known.contains(&word.trim_start_matches('$')))
}

fn words(text: &str) -> Vec<String> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

pub(super) fn is_aside(key: &str) -> bool {
    let words = words_of(key);
    words.first().is_some_and(|word| ASIDES.contains(&word.as_str())) && (words.len() == 1 || words[0] == "error")
}

pub(super) fn is_metadata(key: &str) -> bool {
    is_aside(key) || has_word(key, &METADATA) || is_count(key)
}

pub(super) fn is_count(key: &str) -> bool {
    has_word(key, &COUNTS)
}

pub(super) fn is_failure(status: &str) -> bool {
    words(status).iter().any(|word| FAILURES.contains(&word.as_str()))
}

/// "The text names no cities."
pub(super) fn is_denial(text: &str) -> bool {
    words(text).iter().any(|word| DENIALS.contains(&word.as_str())) || text.contains("n't") || text.contains("n’t")
}

/// "No tags found", which is no tag under any key.
pub(super) fn says_nothing_is_there(text: &str) -> bool {
    text.len() < 200 && is_denial(text) && words(text).iter().skip(1).any(|word| NOT_THERE.contains(&word.as_str()))
}

pub(super) fn is_sentence(text: &str) -> bool {
    let count = text.split_whitespace().count();
    count >= 3 && (is_denial(text) || text.ends_with(['.', '!'])) || text.ends_with('。')
}
