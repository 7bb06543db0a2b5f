//! Finds values in the input's text.

mod codes;
mod compound;
mod dates;
mod number_words;
mod numbers;
mod phrases;
mod respelling;
mod signs;
mod tokens;

use std::ops::Range;
use std::sync::OnceLock;

use repair_document::Document;

use self::codes::Codes;
use self::dates::Dates;
pub(crate) use self::number_words::number_named;
pub(crate) use self::numbers::NumberReading;
use self::numbers::Numbers;
use self::phrases::Phrases;
use self::tokens::Breaks;
pub(crate) use self::tokens::{is_unspaced, words_of};
use crate::model::rules::{DayOrder, Locale, Number};
use crate::parse::notation::signs_of;

/// The indexes keep offsets in 32 bits.
const MOST_BYTES: usize = u32::MAX as usize;

/// The text that values come from. Each index is built when it is first needed.
#[derive(Debug, Default)]
pub(crate) struct SearchIndex {
    document: Document,
    phrases: OnceLock<Vec<Phrases>>,
    numbers: OnceLock<Numbers>,
    dates: OnceLock<Dates>,
    codes: OnceLock<Codes>,
    line_ends: OnceLock<Vec<u32>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Coverage {
    Whole,
    /// The model also saw a picture, which may state what the text does not.
    Partial,
    /// The model saw only a picture.
    Nothing,
}

/// What to look for.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Sought<'a> {
    Text(&'a str),
    /// A name such as `coffee_shop` or `CoffeeShop`, whose words the text may join in any way.
    Name(&'a str),
    Number(Number),
    /// A text that starts with YYYY-MM-DD.
    Date(&'a str),
    /// A text that starts with HH:MM.
    Time(&'a str),
}

impl SearchIndex {
    pub(crate) fn new(document: Document) -> Self {
        Self { document, ..Self::default() }
    }

    pub(crate) fn document(&self) -> &Document {
        &self.document
    }

    pub(crate) fn text(&self) -> &str {
        let text = self.document.text();
        text.get(..text.len().min(MOST_BYTES)).unwrap_or_default()
    }

    /// How much of what the model saw is in the text.
    pub(crate) fn coverage(&self) -> Coverage {
        if self.document.media().is_empty() {
            Coverage::Whole
        } else if self.text().trim().is_empty() {
            Coverage::Nothing
        } else {
            Coverage::Partial
        }
    }

    /// The first `most` places of a value, in order.
    pub(crate) fn find(&self, sought: Sought<'_>, locale: Locale, most: usize) -> Vec<Range<usize>> {
        let mut found = match sought {
            Sought::Text(value) => match self.phrase(value, most) {
                none if none.is_empty() => self.find_respelt(value, most),
                found => found,
            },
            Sought::Name(name) => self.find_name(name, most),
            Sought::Number(number) => self.find_number(number, locale, most),
            Sought::Date(date) => self.dates().find(date, locale.day_order).take(most).collect(),
            Sought::Time(time) => self.dates().find_time(time).take(most).collect(),
        };
        found.sort_by_key(|place| (place.start, place.end));
        found.dedup();
        found.truncate(most);
        found
    }

    /// The order of day and month: the one that is set, or else the one that the text's own dates show.
    pub(crate) fn day_order(&self, locale: Locale) -> Option<DayOrder> {
        locale.day_order.or_else(|| self.dates().order)
    }

    /// The decimal mark that is set, or else the one that the text's own amounts show.
    pub(crate) fn decimal_mark(&self, locale: Locale) -> Option<char> {
        locale.decimal_mark.or_else(|| self.numbers().mark())
    }

    /// Whether the value at `span` rests on one of two readings, and nothing settles that one. For a field of whole
    /// numbers, `25.000` is taken as thousands unless the text's other amounts say otherwise.
    pub(crate) fn is_ambiguous(&self, sought: Sought<'_>, span: &Range<usize>, locale: Locale, is_whole: bool) -> bool {
        match sought {
            Sought::Date(_) => self.dates().has_two_readings(span) && self.day_order(locale).is_none(),
            Sought::Number(number) => {
                let there = self.numbers().within(span);
                let own = there.iter().find(|reading| reading.span() == *span && reading.is(number));
                own.is_some_and(|own| own.is_unlikely || !self.is_settled(own, locale, is_whole))
            }
            _ => false,
        }
    }

    /// Whether the decimal mark that a reading assumes is the text's.
    pub(crate) fn is_settled(&self, reading: &NumberReading, locale: Locale, is_whole: bool) -> bool {
        let Some(own) = reading.mark else { return true };
        let settled = self.decimal_mark(locale);
        if is_whole && reading.reads_thousands() && locale.decimal_mark.is_none() {
            let is_rival = |other: &NumberReading| other.mark == settled && other.mark != Some(own) && other.is_whole();
            return settled.is_none() || !self.numbers().within(&reading.span()).iter().any(is_rival);
        }
        settled == Some(own)
    }

    /// The number of the line that holds this byte, from 0.
    pub(crate) fn line(&self, at: usize) -> usize {
        self.line_ends().partition_point(|end| (*end as usize) < at)
    }

    /// Without its line break. It is empty past the last line.
    pub(crate) fn line_span(&self, line: usize) -> Range<usize> {
        let end = |line: usize| self.line_ends().get(line).map_or(self.text().len(), |end| *end as usize);
        line.checked_sub(1).map_or(0, |before| self.text().len().min(end(before) + 1))..end(line)
    }

    pub(crate) fn line_count(&self) -> usize {
        self.line_ends().len() + 1
    }

    pub(crate) fn numbers(&self) -> &Numbers {
        self.numbers.get_or_init(|| Numbers::new(self.text(), self.dates()))
    }

    pub(crate) fn dates(&self) -> &Dates {
        self.dates.get_or_init(|| Dates::new(self.text()))
    }

    fn line_ends(&self) -> &[u32] {
        let find = || memchr::memchr_iter(b'\n', self.text().as_bytes()).map(|end| end as u32).collect();
        self.line_ends.get_or_init(find)
    }

    fn find_name(&self, name: &str, most: usize) -> Vec<Range<usize>> {
        let words = words_of(name);
        let mut spellings = vec![words.join(" "), words.join("-"), words.concat(), name.to_owned()];
        spellings.dedup();
        let found: Vec<_> = spellings.iter().flat_map(|spelling| self.phrase(spelling, most)).collect();
        if !found.is_empty() {
            return found;
        }
        signs_of(name).iter().flat_map(|sign| self.phrase(sign, most)).collect()
    }

    fn find_number(&self, number: Number, locale: Locale, most: usize) -> Vec<Range<usize>> {
        let readings = self.numbers().find(number, locale.decimal_mark);
        let mut found: Vec<_> = readings.map(NumberReading::span).take(most).collect();
        if let Some(word) = number.to_string().parse().ok().and_then(number_words::in_words) {
            self.find_phrase(&word, most, |place| !number_words::is_in_longer_numeral(self.text(), place), &mut found);
        }
        found
    }

    fn phrase(&self, value: &str, most: usize) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        self.find_phrase(value, most, |_| true, &mut found);
        found
    }

    fn find_phrase(
        &self,
        value: &str,
        most: usize,
        suits: impl Fn(&Range<usize>) -> bool,
        found: &mut Vec<Range<usize>>,
    ) {
        let text = self.text();
        let wanted = tokens::tokenize(value, Breaks::Kept).hashes;
        let parts_cells = |comma| self.numbers().parts_cells(comma);
        for phrases in self.phrases.get_or_init(|| Phrases::readings(text)) {
            let places = phrases.find(&wanted).filter_map(|place| tokens::with_marks_of(value, text, place));
            found
                .extend(places.filter(|place| compound::is_whole(text, place, parts_cells) && suits(place)).take(most));
        }
    }
}
