//! The numbers, dates and runs of words that a text offers as values.

use std::ops::Range;

use crate::evidence::cells::cells;
use crate::evidence::claims::is_amount;
use crate::model::json::Json;
use crate::model::rules::{Locale, Number};
use crate::parse::search::{NumberReading, SearchIndex, Sought};

/// After so many words the model goes on by itself.
const MOST_WORDS: usize = 12;
/// An amount of so many digits has marks.
const LEAST_DIGITS_OF_CODE: usize = 10;
const LARGEST_NUMBER_WORD: i128 = 20;

pub(super) type Span = Range<usize>;

/// A value that the text has.
#[derive(Clone)]
pub(super) struct Offer {
    pub(super) span: Span,
    /// As the reply has it.
    pub(super) json: String,
    /// The ways in which the model may write it.
    pub(super) spellings: Vec<String>,
    pub(super) number: Option<Number>,
    /// It is a percentage, a piece of a code, or two figures with a space between.
    pub(super) is_odd: bool,
    /// It is the start of a longer run.
    pub(super) is_open: bool,
}

impl Offer {
    pub(super) fn new(span: Span, json: String) -> Self {
        Self { span, spellings: vec![json.clone()], json, number: None, is_odd: false, is_open: false }
    }
}

pub(super) struct Places<'a> {
    pub(super) source: &'a SearchIndex,
    pub(super) locale: Locale,
}

impl Places<'_> {
    pub(super) fn numbers(&self, within: &Span, is_whole: bool) -> Vec<Offer> {
        let text = self.source.text();
        let mut offers = Vec::new();
        for readings in self.source.numbers().within(within).chunk_by(|a, b| a.digits_start == b.digits_start) {
            let suits = |reading: &&NumberReading| !reading.is_unlikely && (!is_whole || reading.is_whole());
            let mut readings: Vec<_> = readings.iter().filter(suits).collect();
            let is_settled = |reading: &NumberReading| {
                // For a whole number, "6.000" is rather 6000 than 6, whatever the other amounts say.
                let may_be_thousands = is_whole && self.locale.decimal_mark.is_none() && reading.reads_thousands();
                may_be_thousands || self.source.is_settled(reading, self.locale, is_whole)
            };
            if readings.iter().any(|reading| is_settled(reading)) {
                readings.retain(|reading| is_settled(reading));
            }
            // Where nothing settles it, the printed form stands for the likelier reading.
            readings.sort_by_key(|reading| !reading.reads_thousands());
            for (index, reading) in readings.iter().enumerate() {
                let span = reading.span();
                let number = reading.value();
                let mut offer = Offer::new(span.clone(), number.to_string());
                let printed = &text[reading.digits_start as usize..span.end];
                let is_first_there = readings[..index]
                    .iter()
                    .all(|earlier| earlier.digits_start != reading.digits_start || earlier.span().end != span.end);
                if is_first_there && printed.bytes().all(|byte| byte.is_ascii_digit() || b".,".contains(&byte)) {
                    let sign = if offer.json.starts_with('-') { "-" } else { "" };
                    let decimals = printed.rsplit_once(['.', ',']).map_or(0, |(_, decimals)| decimals.len());
                    let padded = (decimals == 2).then(|| format!("{:.2}", number.to_f64()));
                    offer.spellings.extend(
                        [printed.to_owned(), printed.replace(',', ".")].map(|digits| format!("{sign}{digits}")),
                    );
                    offer.spellings.extend(padded);
                }
                let is_code =
                    printed.len() >= LEAST_DIGITS_OF_CODE && printed.bytes().all(|byte| byte.is_ascii_digit());
                offer.is_odd = !is_amount(text, reading)
                    || is_code
                    || printed.contains(' ') && self.source.decimal_mark(self.locale) != Some(',');
                offers.push(Offer { number: Some(number), ..offer });
            }
        }
        offers
    }

    /// "four" for 4.
    pub(super) fn number_words(&self) -> Vec<Offer> {
        let of = |number: Number| {
            let spans = self.source.find(Sought::Number(number), self.locale, 8).into_iter();
            let words = spans.filter(|span| self.source.text()[span.clone()].starts_with(char::is_alphabetic));
            words.map(move |span| Offer { number: Some(number), ..Offer::new(span, number.to_string()) })
        };
        (0..=LARGEST_NUMBER_WORD).map(Number::Integer).flat_map(of).collect()
    }

    pub(super) fn dates(&self, within: &Span) -> Vec<Offer> {
        let order = self.source.day_order(self.locale);
        let mut offers = Vec::new();
        for date in self.source.dates().within(within) {
            let in_order =
                date.readings.iter().filter(|reading| reading.order.zip(order).is_none_or(|(own, given)| own == given));
            for (index, day) in in_order.filter_map(|reading| reading.date()).enumerate() {
                let mut offer = Offer::new(date.span.clone(), quoted(&day.to_string()));
                offer.spellings.extend((index == 0).then(|| quoted(&self.source.text()[date.span.clone()])));
                offers.push(offer);
            }
        }
        offers
    }

    /// Each run of words inside one cell, with and without the marks at its ends.
    pub(super) fn runs(&self, within: &Span) -> Vec<Offer> {
        let text = self.source.text();
        let mut offers = Vec::new();
        for line in self.source.line(within.start)..=self.source.line(within.end) {
            let line = self.source.line_span(line);
            let line = line.start.max(within.start)..line.end.min(within.end).max(line.start.max(within.start));
            for cell in cells(text, line) {
                let words = words(text, &cell);
                for (index, first) in words.iter().enumerate() {
                    for (count, last) in (1..).zip(words[index..].iter().take(MOST_WORDS + 1)) {
                        add_run(text, first.start..last.end, count > MOST_WORDS, &mut offers);
                    }
                }
            }
        }
        offers
    }
}

/// A colon or a `#` parts words too, as in `No:123`.
pub(super) fn words(text: &str, within: &Span) -> Vec<Span> {
    let mut words = Vec::new();
    let mut start = within.start;
    for piece in text[within.clone()].split_inclusive(|c: char| c.is_whitespace() || c == ':' || c == '#') {
        let word = piece.trim_end();
        words.extend((!word.is_empty()).then_some(start..start + word.len()));
        start += piece.len();
    }
    words
}

/// Without the punctuation around it, but with a bracket that it opens or closes.
pub(super) fn trimmed(text: &str, span: &Span) -> Span {
    let run = &text[span.clone()];
    let is_paired = run.matches('(').count() == run.matches(')').count();
    let is_outer = |c: char| ".,;:!?*_\"'“”«»[]#~-|".contains(c) || c.is_whitespace() || !is_paired && "()".contains(c);
    let start = span.end - run.trim_start_matches(is_outer).len();
    start..start + run.trim_matches(is_outer).len()
}

fn add_run(text: &str, whole: Span, is_open: bool, offers: &mut Vec<Offer>) {
    let bare = trimmed(text, &whole);
    if !text[bare.clone()].contains(char::is_alphanumeric) {
        return;
    }
    let with_stop = text[bare.end..whole.end].starts_with(['.', '!', '?']).then_some(bare.start..bare.end + 1);
    for span in [bare].into_iter().chain(with_stop.filter(|_| !is_open)) {
        let mut json = quoted(&text[span.clone()]);
        if is_open {
            json.pop();
        }
        offers.push(Offer { is_open, ..Offer::new(span, json) });
    }
}

pub(super) fn quoted(text: &str) -> String {
    Json::from(text).to_string()
}
