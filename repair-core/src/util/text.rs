//! How outside text appears in a message: short, on one line, and plainly a quotation.

use std::borrow::Cow;

const VALUE_CHARS: usize = 60;
const SENTENCE_CHARS: usize = 500;
pub(crate) const LISTED_CHOICES: usize = 50;

pub(crate) fn cap(text: &str, chars: usize) -> Cow<'_, str> {
    match text.char_indices().nth(chars) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}

/// Whether a quotation may have been cut short by [`cap`].
pub(crate) fn is_cut(quotation: &str) -> bool {
    quotation.contains('…')
}

pub(crate) fn quote(text: &str) -> String {
    let quoted = serde_json::Value::from(cap(text, VALUE_CHARS)).to_string();
    // JSON lets these line breaks stand unescaped.
    quoted.replace('\u{85}', "\\u0085").replace('\u{2028}', "\\u2028").replace('\u{2029}', "\\u2029")
}

pub(crate) fn one_line(text: &str) -> String {
    let text = cap(text, SENTENCE_CHARS);
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ")
}

/// `a`, `a or b`, `a, b or c`.
pub(crate) fn one_of(choices: impl IntoIterator<Item = String>) -> String {
    let mut choices: Vec<_> = choices.into_iter().collect();
    if choices.len() > LISTED_CHOICES + 1 {
        let rest = choices.split_off(LISTED_CHOICES).len();
        choices.push(format!("one of {rest} more"));
    }
    match choices.pop() {
        None => "nothing".into(),
        Some(last) if choices.is_empty() => last,
        Some(last) => format!("{} or {last}", choices.join(", ")),
    }
}
