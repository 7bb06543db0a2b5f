//! Finds values in the input's text.

mod compound;
mod dates;
mod numbers;
mod phrases;
mod signs;
mod tokens;

use std::ops::Range;
use std::sync::OnceLock;

use self::dates::Dates;
use self::numbers::Numbers;
use self::phrases::Phrases;
use self::tokens::Breaks;
pub(crate) use self::tokens::words_of;
use crate::model::rules::{Locale, Number};
use repair_document::Document;

/// The indexes keep offsets in 32 bits.
const MOST_BYTES: usize = u32::MAX as usize;

/// The text that values come from. Each index is built when it is first needed.
#[derive(Debug, Default)]
pub(crate) struct SearchIndex {
    document: Document,
    phrases: OnceLock<Vec<Phrases>>,
    numbers: OnceLock<Numbers>,
    dates: OnceLock<Dates>,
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
        let text = self.text();
        let mut found = Vec::new();
        match sought {
            Sought::Text(value) => self.find_phrase(value, most, |_| true, &mut found),
            Sought::Name(name) => {
                let words = words_of(name);
                let mut spellings = vec![words.join(" "), words.join("-"), words.concat(), name.to_owned()];
                spellings.dedup();
                for spelling in spellings {
                    self.find_phrase(&spelling, most, |_| true, &mut found);
                }
            }
            Sought::Number(number) => {
                found.extend(self.numbers().find(number, locale).take(most));
                if let Some(word) = numbers::in_words(number) {
                    self.find_phrase(word, most, |place| !numbers::is_in_longer_numeral(text, place), &mut found);
                }
            }
            Sought::Date(date) => {
                found.extend(self.dates.get_or_init(|| Dates::new(text)).find(date, locale).take(most))
            }
        }
        found.sort_by_key(|place| (place.start, place.end));
        found.dedup();
        found.truncate(most);
        found
    }

    /// The number of the line that holds this byte, from 0.
    pub(crate) fn line(&self, at: usize) -> usize {
        let find = || memchr::memchr_iter(b'\n', self.text().as_bytes()).map(|end| end as u32).collect();
        self.line_ends.get_or_init(find).partition_point(|end| (*end as usize) < at)
    }

    fn numbers(&self) -> &Numbers {
        self.numbers.get_or_init(|| Numbers::new(self.text()))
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
