//! What the English words before a value say of it. They can only make a value count that would be passed over as a
//! mention, so a reply in another language gets the same verdict or a stricter one.

const SENTENCE_BYTES: usize = 120;

const ANSWER_WORDS: [&str; 7] = ["answer", "result", "output", "final", "correction", "corrected", "actually"];
const DECLARING_WORDS: [&str; 5] = ["answer", "final", "correction", "corrected", "actually"];
const LINKING_WORDS: [&str; 10] = ["is", "are", "be", "gives", "return", "returns", "leaves", "answer", "just", "only"];
const HEDGES: [&str; 7] = ["if", "would", "otherwise", "unless", "else", "could", "example"];
const TYPE_NAMES: [&str; 12] =
    ["string", "str", "integer", "int", "number", "float", "boolean", "bool", "any", "array", "object", "yyyy"];

/// How a value is brought in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Lead {
    /// It starts its line.
    Alone,
    /// Its sentence speaks of an answer or a result.
    Announced,
    /// The words just before it call it the answer, as in "Final answer:".
    Declared,
    /// After other words, as a step of the working may be.
    Labelled,
}

impl Lead {
    pub(crate) fn is_announced(self) -> bool {
        matches!(self, Self::Announced | Self::Declared)
    }
}

pub(super) fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

pub(super) fn is_among(word: &str, known: &[&str]) -> bool {
    known.iter().any(|known| word.eq_ignore_ascii_case(known))
}

pub(super) fn holds_any(text: &str, known: &[&str]) -> bool {
    words(text).any(|word| is_among(word, known))
}

/// Whether the text starts with what a template has for a value: `...`, `<name>` or a type's name.
pub(crate) fn is_placeholder(text: &str) -> bool {
    let text = text.trim_start_matches('"');
    let word = text.split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
    text.starts_with(['.', '…', '<', '?', '_']) || is_among(word, &TYPE_NAMES)
}

/// At most this many bytes of the text's last line.
pub(super) fn line_end(text: &str, bytes: usize) -> &str {
    let start = (text.len().saturating_sub(bytes)..).find(|at| text.is_char_boundary(*at)).unwrap_or(0);
    text[start..].rsplit('\n').next().unwrap_or_default()
}

fn last_sentence(before: &str) -> &str {
    line_end(before, SENTENCE_BYTES).rsplit(". ").next().unwrap_or_default()
}

/// The sentence that leads to a value. A colon leads on to the next line, and into a fence.
fn lead_in(before: &str) -> &str {
    let bare = before.trim_end().trim_end_matches("json").trim_end_matches(['`', '*']).trim_end();
    last_sentence(if bare.ends_with(':') { bare } else { before })
}

pub(super) fn is_announced(before: &str) -> bool {
    holds_any(lead_in(before), &ANSWER_WORDS)
}

pub(super) fn is_declared(before: &str) -> bool {
    let sentence = lead_in(before);
    let last_word = words(sentence).rev().find(|word| !is_among(word, &["is", "json"]));
    let is_called_answer = last_word.is_some_and(|word| is_among(word, &DECLARING_WORDS))
        || sentence.ends_with(':') && sentence.to_ascii_lowercase().contains("final answer:");
    is_called_answer && !holds_any(sentence, &HEDGES)
}

/// Whether `[]`, `[3]` or `null` in a line of prose is given as the answer, rather than mentioned or cited.
pub(super) fn is_given(before: &str, after: &str, may_be_citation: bool) -> bool {
    const DECORATION: [char; 4] = [' ', '*', '`', '\t'];
    let sentence = last_sentence(before).trim_end_matches(DECORATION);
    let is_linked = sentence.ends_with(char::is_alphabetic)
        && words(sentence).next_back().is_some_and(|word| is_among(word, &LINKING_WORDS));
    let is_led_to = is_linked || sentence.ends_with([':', '：', '=', '→']) || sentence.is_empty() && !may_be_citation;

    let after = after.trim_start_matches(DECORATION);
    let ends_sentence = after.is_empty() || after.starts_with(['\n', '\r', '<', '.', '。', '!']);
    let goes_on_to_explain =
        ["(", "—", "–", "- ", ",", "because", "since", "as "].iter().any(|it| after.starts_with(it));
    is_led_to && !holds_any(sentence, &HEDGES) && (ends_sentence || goes_on_to_explain && !may_be_citation)
}

/// Whether a bracket stands in a quotation that ends before the bracket is closed, as in `the line opens with "W, ["`.
pub(super) fn is_in_quotation(before: &str, after: &str) -> bool {
    let Some(end) = after.bytes().take(SENTENCE_BYTES).position(|byte| b"\"'`]}\n\\".contains(&byte)) else {
        return false;
    };
    let quote = char::from(after.as_bytes()[end]);
    let line = line_end(before, SENTENCE_BYTES);
    let Some((outside, quoted)) = line.rsplit_once(quote) else { return false };
    let is_open =
        !outside.ends_with(char::is_alphanumeric) && !quoted.is_empty() && !quoted.starts_with([' ', ':', ',']);
    let closes = after[end + 1..].starts_with([' ', '.', ',', ';', ')', '\n', '\r']);
    "\"'`".contains(quote) && is_open && closes
}
