//! Prose after the answer that brings another value for one of its fields, as in `{"total": 100} No, 119.`
//!
//! It goes by the kinds of things in the prose and never by its words, so it holds in any language.

use std::collections::HashSet;

use super::{Aligner, is_none_word};
use crate::model::json::Numeral;
use crate::model::rules::numbers_in;
use crate::model::schema::{Kind, Name, Word};
use crate::parse::notation::{dates_in, digit};
use crate::parse::read::{Candidate, Value};
use crate::parse::search::words_of;

const QUOTES: [(char, char); 6] = [('"', '"'), ('“', '”'), ('„', '“'), ('«', '»'), ('「', '」'), ('`', '`')];

/// The text from `start` on, in the pieces between any later values.
pub(super) fn prose_after<'t>(text: &'t str, start: usize, values: &[Candidate]) -> Vec<&'t str> {
    let mut pieces = Vec::new();
    let mut from = start + closing_fence(text, start);
    for value in values.iter().filter(|value| value.extent.start >= start && value.value.is_container()) {
        // A colon there leads to that value, and so not to nothing.
        pieces.extend(text.get(from..value.extent.start).map(|piece| piece.trim_end().trim_end_matches([':', '：'])));
        from = value.extent.end;
    }
    pieces.extend(text.get(from..));
    pieces.retain(|piece| piece.contains(char::is_alphanumeric));
    pieces
}

/// The length of what closes the fence around a value that ends at `end`, so that the prose after it is not taken for code.
fn closing_fence(text: &str, end: usize) -> usize {
    let Some((before, after)) = text.split_at_checked(end) else { return 0 };
    match after.trim_start().strip_prefix("```") {
        Some(rest) if !rest.starts_with(char::is_alphabetic) && before.contains('`') => after.len() - rest.len(),
        _ => 0,
    }
}

/// Whether it has no figure, quotation, label, name or truth, as in "Anything else?".
fn is_plain_sentences(prose: &str) -> bool {
    let mut starts_sentence = true;
    let mut is_plain = |byte: u8| {
        let is_allowed = byte.is_ascii_lowercase() || starts_sentence && byte.is_ascii_uppercase();
        starts_sentence = b".!?\n".contains(&byte) || starts_sentence && byte == b' ';
        is_allowed || b".!?\n ,'".contains(&byte)
    };
    let is_truth = |word: &[u8]| word.eq_ignore_ascii_case(b"true") || word.eq_ignore_ascii_case(b"false");
    prose.bytes().all(&mut is_plain) && !prose.as_bytes().split(|byte| !byte.is_ascii_alphabetic()).any(is_truth)
}

/// All that the answer says, which prose may repeat.
#[derive(Default)]
struct Said {
    /// Of its keys and strings, in lower case.
    words: HashSet<String>,
    /// Its numbers without their signs, the figures in its strings, and the lengths of its lists.
    numbers: HashSet<String>,
    truths: HashSet<bool>,
    has_number: bool,
    has_text: bool,
    has_name: bool,
}

impl Aligner<'_, '_> {
    #[cold]
    pub(super) fn has_rival(&self, answer: Value, prose: Vec<&str>) -> bool {
        // Gathering what the answer says takes far longer than reading it.
        let has_enum_word = |prose: &str| self.enums().any(|list| words(prose).any(|word| is_among(list, word)));
        if prose.iter().all(|prose| is_plain_sentences(prose) && !has_enum_word(prose)) {
            return false;
        }
        let mut said = Said::default();
        self.gather(answer, &mut said);
        let is_rival = |prose: &str| {
            said.has_number && said.has_other_number(prose)
                || said.has_text && said.has_other_quotation(prose)
                || said.has_name && said.has_other_name(prose)
                || said.has_text && said.ends_in_other_words(prose)
                || self.has_other_choice(&said, prose)
                || !self.tree.is_blank(answer) && ends_in_nothing(prose)
        };
        prose.into_iter().any(is_rival)
    }

    fn gather(&self, value: Value, said: &mut Said) {
        match value {
            Value::List(members) | Value::Object(members) => {
                said.numbers
                    .insert(Numeral::parse(&members.len().to_string()).map(|it| it.to_string()).unwrap_or_default());
                for member in self.tree.members(members) {
                    said.add_words(self.tree.text(member.key));
                    said.words.extend(words_of(self.tree.text(member.key)));
                    self.gather(member.value, said);
                }
            }
            Value::String(text) | Value::Word(text) | Value::Number(text) => {
                let text = self.tree.text(text);
                let is_number = matches!(value, Value::Number(_));
                said.has_number |= text.starts_with(|c: char| c.is_ascii_digit()) || is_number;
                said.has_text |= !is_number;
                said.has_name |= text.starts_with(char::is_uppercase);
                said.numbers.extend(figures(text).flat_map(|figure| readings(&figure)));
                said.add_words(text);
            }
            Value::True | Value::False => drop(said.truths.insert(value == Value::True)),
            _ => {}
        }
    }

    /// The other truth, or another word of an enum that the answer uses.
    fn has_other_choice(&self, said: &Said, prose: &str) -> bool {
        let is_used = |name: &Name| said.has_words_of(&name.text);
        let lists: Vec<_> = self.enums().filter(|words| words.iter().any(|word| is_used(&word.name))).collect();
        let unsaid: HashSet<_> =
            prose.split(|c: char| !c.is_alphanumeric() && c != '_').map(str::to_lowercase).collect();
        unsaid.iter().filter(|word| !said.has_words_of(word)).any(|word| match word.parse::<bool>() {
            Ok(truth) => !said.truths.is_empty() && !said.truths.contains(&truth),
            Err(_) => lists.iter().any(|list| is_among(list, word)),
        })
    }

    fn enums(&self) -> impl Iterator<Item = &[Word]> {
        self.shape.kinds().filter_map(|kind| if let Kind::Words(words) = kind { Some(&words[..]) } else { None })
    }
}

fn is_among(list: &[Word], word: &str) -> bool {
    Name::find(list.iter().map(|it| &it.name), word).is_some()
}

impl Said {
    fn add_words(&mut self, text: &str) {
        self.words.extend(words(text).map(str::to_lowercase));
    }

    fn has_words_of(&self, text: &str) -> bool {
        words(text).all(|word| self.words.contains(&word.to_lowercase()))
    }

    fn has_other_number(&self, prose: &str) -> bool {
        let is_said = |figure: &String| readings(figure).iter().any(|number| self.numbers.contains(number));
        prose.lines().map(without_list_marker).flat_map(figures).any(|figure| !is_said(&figure))
    }

    fn has_other_quotation(&self, prose: &str) -> bool {
        let is_other =
            |quoted: &str| !is_none_word(quoted) && !self.has_words_of(quoted) && dates_in(quoted).is_empty();
        let unfenced = prose.split("```").step_by(2);
        unfenced.flat_map(|prose| QUOTES.into_iter().flat_map(move |marks| quotations(prose, marks))).any(is_other)
    }

    /// "Final answer: b; c", which is a value and no sentence.
    fn ends_in_other_words(&self, prose: &str) -> bool {
        const MOST_WORDS: usize = 3;
        after_last_label(prose).is_some_and(|last| {
            let is_sentence = words(last).count() > MOST_WORDS || last.trim_end().ends_with(['.', '!', '?', '。']);
            // It may be the rest of a sketch of the form, such as `{"age": integer}`.
            !is_sentence && !last.contains('}') && !self.has_words_of(last)
        })
    }

    /// A word with a capital inside a sentence.
    fn has_other_name(&self, prose: &str) -> bool {
        let sentences = prose.split(['.', '!', '?', '\n']);
        let inner = sentences.flat_map(|sentence| words(without_list_marker(sentence)).skip(1));
        let is_name = |word: &&str| word.starts_with(char::is_uppercase) && word.contains(char::is_lowercase);
        inner.filter(is_name).any(|word| !is_none_word(word) && !self.has_words_of(word))
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// The runs of digits and marks, but for those in a word such as `u8`.
fn figures(text: &str) -> impl Iterator<Item = String> {
    let pieces = text.split(|c: char| digit(c).is_none() && !c.is_ascii_alphabetic() && c != '.' && c != ',');
    let figure = |piece: &str| -> String {
        let start = piece.trim_start_matches(['.', ',']).chars();
        let figure: String = start.map_while(|c| digit(c).or(matches!(c, '.' | ',').then_some(c))).collect();
        figure.trim_end_matches(['.', ',']).to_owned()
    };
    pieces.map(figure).filter(|figure| !figure.is_empty())
}

fn readings(figure: &str) -> Vec<String> {
    let unpadded = figure.trim_start_matches('0');
    let numbers = numbers_in(if unpadded.starts_with(|c: char| c.is_ascii_digit()) { unpadded } else { figure });
    let known: Vec<_> = numbers.iter().filter_map(|number| Some(Numeral::parse(number)?.to_string())).collect();
    if known.is_empty() { vec![figure.to_owned()] } else { known }
}

fn without_list_marker(line: &str) -> &str {
    let rest = line.trim_start().trim_start_matches(|c: char| c.is_ascii_digit());
    rest.strip_prefix(". ").or(rest.strip_prefix(") ")).unwrap_or(line)
}

fn quotations(text: &str, (opening, closing): (char, char)) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let (quoted, after) = rest.split_once(opening)?.1.split_once(closing)?;
        rest = after;
        Some(quoted)
    })
}

/// "Answer: none".
fn ends_in_nothing(prose: &str) -> bool {
    after_last_label(prose).is_some_and(|last| is_none_word(last.trim_matches(|c: char| !c.is_alphanumeric())))
}

/// A colon after a space, as in a smiley, ends no label.
fn after_last_label(prose: &str) -> Option<&str> {
    let (before, last) = prose.rsplit_once([':', '：'])?;
    (!before.ends_with(char::is_whitespace)).then_some(last)
}
