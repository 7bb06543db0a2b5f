//! Every number that a text can be read to hold, with its place.

use std::ops::Range;

use super::signs::{has_leading_point, signs};
use super::tokens::{digit, is_unspaced};
use crate::model::json::{Numeral, short_number};
use crate::model::rules::{Locale, Number, numbers_in};

const NUMBER_WORDS: &str = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen \
    fifteen sixteen seventeen eighteen nineteen twenty";
const TENS: [&str; 8] = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"];
const MAGNITUDES: [&str; 5] = ["hundred", "thousand", "million", "billion", "dozen"];

const TIGHT_MARKS: [char; 4] = ['.', ',', '\'', '’'];
const NO_BREAK_SPACES: [char; 3] = ['\u{a0}', '\u{202f}', '\u{2009}'];
const MOST_GROUPS: usize = 5;
/// No number is longer, so a longer row of digits and marks is a list or a code.
const LONGEST: usize = 64;

#[derive(Debug, Default)]
pub(super) struct Numbers {
    /// By key, and then by place.
    readings: Vec<Reading>,
    /// The commas between digits that part two values, in order.
    cell_commas: Vec<u32>,
}

#[derive(Debug)]
struct Reading {
    key: u64,
    start: u32,
    end: u32,
    /// The decimal mark that it assumes, if the other would give another number.
    mark: Option<char>,
}

impl Numbers {
    pub(super) fn new(text: &str) -> Self {
        let mut numbers = Self::default();
        let mut start = 0;
        let mut table_commas = None;
        for line in text.split_inclusive('\n') {
            // Rows of figures alone belong to the table that a row with words began.
            let commas = memchr::memchr_iter(b',', line.as_bytes()).count();
            if commas == 0 || table_commas != Some(commas) {
                table_commas = (commas > 0 && has_word_cell(line)).then_some(commas);
            }
            numbers.add_line(text, start..start + line.len(), table_commas.is_some());
            start += line.len();
        }
        numbers.readings.sort_unstable_by_key(|reading| (reading.key, reading.start));
        numbers
    }

    pub(super) fn find(&self, number: Number, locale: Locale) -> impl Iterator<Item = Range<usize>> {
        let wanted = key_of(&number.to_string());
        let first = self.readings.partition_point(|reading| Some(reading.key) < wanted);
        let equal = self.readings[first..].iter().take_while(move |reading| Some(reading.key) == wanted);
        let suits =
            move |reading: &&Reading| reading.mark.zip(locale.decimal_mark).is_none_or(|(own, given)| own == given);
        equal.filter(suits).map(|reading| reading.start as usize..reading.end as usize)
    }

    pub(super) fn parts_cells(&self, comma: usize) -> bool {
        self.cell_commas.binary_search(&(comma as u32)).is_ok()
    }

    fn add_line(&mut self, text: &str, line: Range<usize>, is_row: bool) {
        let mut at = line.start;
        while let Some(offset) = text[at..line.end].find(is_digit) {
            let start = at + offset;
            at = figure_end(text, start);
            self.add_figure(text, start..at, is_row);
        }
    }

    /// A figure is digits with marks between them: one number, or several that only the marks part.
    fn add_figure(&mut self, text: &str, figure: Range<usize>, is_row: bool) {
        let before = &text[..figure.start];
        let after = &text[figure.end..];
        if is_in_code(before, after) {
            return;
        }
        let is_quoted = before.ends_with('"') && after.starts_with('"');
        let is_at_border = |c: Option<char>| c.is_none_or(|c| ",\r\n".contains(c));
        let has_cells = is_row && !is_quoted && text[figure.clone()].contains(',');
        let is_only_cells = has_cells && is_at_border(before.chars().next_back()) && is_at_border(after.chars().next());
        let is_one = !is_only_cells && self.add_number(text, figure.clone());
        if is_one && !has_cells {
            // "1 234,50" may be one number or two, so both readings count.
            let end = spaced_end(text, &figure);
            if end > figure.end {
                self.add_number(text, figure.start..end);
            }
            return;
        }
        let mut start = figure.start;
        let is_border = |c: char| c == ',' || NO_BREAK_SPACES.contains(&c);
        for (offset, border) in text[figure.clone()].match_indices(is_border) {
            self.add_number(text, start..figure.start + offset);
            self.cell_commas.push((figure.start + offset) as u32);
            start = figure.start + offset + border.len();
        }
        if start > figure.start {
            self.add_number(text, start..figure.end);
        }
    }

    /// Says whether the bytes are a number.
    fn add_number(&mut self, text: &str, mut place: Range<usize>) -> bool {
        if place.len() > LONGEST {
            return false;
        }
        let is_dollars = text[..place.start].ends_with('$');
        if has_leading_point(&text[..place.start]) && !text[place.clone()].contains(TIGHT_MARKS) {
            place.start -= 1;
        }
        let values = values_of(&text[place.clone()], is_dollars);
        let signs = signs(text, place);
        for (units, scale, mark) in values.iter().flatten().copied() {
            for (units, place) in [(units, &signs.positive), (-units, &signs.negative)] {
                let Some(place) = place else { continue };
                self.readings.push(Reading {
                    key: key(units, scale),
                    start: place.start as u32,
                    end: place.end as u32,
                    mark,
                });
            }
        }
        values[0].is_some()
    }
}

#[inline]
fn is_digit(c: char) -> bool {
    c.is_ascii_digit() || !c.is_ascii() && digit(c).is_some()
}

fn figure_end(text: &str, start: usize) -> usize {
    let mut rest = &text[start..];
    loop {
        rest = rest.trim_start_matches(is_digit);
        match rest.strip_prefix(TIGHT_MARKS).or_else(|| rest.strip_prefix(NO_BREAK_SPACES)) {
            Some(more) if more.starts_with(is_digit) => rest = more,
            _ => return text.len() - rest.len(),
        }
    }
}

/// The end of the groups of three digits that follow a figure, each after one space.
fn spaced_end(text: &str, figure: &Range<usize>) -> usize {
    let mut end = figure.end;
    for _ in 0..MOST_GROUPS {
        match text[end..].strip_prefix(' ') {
            Some(rest) if rest.chars().take(4).take_while(|c| is_digit(*c)).count() == 3 => {
                end = figure_end(text, end + 1)
            }
            _ => break,
        }
    }
    end
}

/// The digits of `AB1234X`.
fn is_in_code(before: &str, after: &str) -> bool {
    let is_capital = |c: char| c.is_ascii_uppercase();
    before.ends_with(is_capital) && after.starts_with(is_capital) && !after.starts_with('T')
}

/// Whether a comma touches a word with no space after it, as in a table and not in a sentence.
fn has_word_cell(line: &str) -> bool {
    let is_letter = |c: char| c.is_alphabetic() && !is_unspaced(c);
    line.match_indices(',').any(|(at, _)| {
        let after = &line[at + 1..];
        after.starts_with(is_letter) || line[..at].ends_with(is_letter) && after.starts_with(is_digit)
    })
}

/// Each reading as `units / 10^scale`, with the decimal mark that sets it apart from the other.
fn values_of(figure: &str, is_dollars: bool) -> [Option<(i128, u32, Option<char>)>; 2] {
    let has_one_point = figure.bytes().filter(|byte| *byte == b'.').count() <= 1;
    if let Some((units, scale)) = short_number(figure.as_bytes()).filter(|(_, scale)| has_one_point && *scale != 3) {
        return [Some((units.into(), scale as u32, None)), None];
    }
    let digits: String = figure.chars().map(|c| digit(c).unwrap_or(c)).collect();
    let unpadded = digits.trim_start_matches('0');
    let readings = numbers_in(if unpadded.starts_with(is_digit) { unpadded } else { &digits });
    let value = |index: usize, mark| {
        Numeral::parse(readings.get(index)?)?.to_scaled().map(|(units, scale)| (units, scale, mark))
    };
    match readings.len() {
        2 if is_dollars && digits.contains(',') => [value(0, None), None],
        2 => [value(0, Some('.')), value(1, Some(','))],
        _ => [value(0, None), None],
    }
}

fn key_of(number: &str) -> Option<u64> {
    Numeral::parse(number)?.to_scaled().map(|(units, scale)| key(units, scale))
}

fn key(mut units: i128, mut scale: u32) -> u64 {
    while scale > 0 && units % 10 == 0 {
        units /= 10;
        scale -= 1;
    }
    crate::util::hash::stable_bytes(units.to_le_bytes().into_iter().chain([scale as u8]))
}

/// The English word for a number up to twenty.
pub(super) fn in_words(number: Number) -> Option<&'static str> {
    NUMBER_WORDS.split(' ').nth(number.to_string().parse().ok()?)
}

/// "one" in "twenty-one" and "two" in "two hundred" are not the numbers 1 and 2.
pub(super) fn is_in_longer_numeral(text: &str, word: &Range<usize>) -> bool {
    let is_gap = |c: char| c.is_whitespace() || c == '-';
    let is_not_letter = |c: char| !c.is_alphabetic();
    let before = text[..word.start].trim_end_matches(is_gap).rsplit(is_not_letter).next().unwrap_or_default();
    let after = text[word.end..].trim_start_matches(is_gap).split(is_not_letter).next().unwrap_or_default();
    let is_among = |word: &str, known: &[&str]| known.iter().any(|known| word.eq_ignore_ascii_case(known));
    let is_unit = |word: &str| NUMBER_WORDS.split(' ').skip(1).take(9).any(|unit| word.eq_ignore_ascii_case(unit));
    let own = &text[word.clone()];
    is_among(after, &MAGNITUDES)
        || is_among(before, &MAGNITUDES)
        || is_among(before, &TENS) && is_unit(own)
        || is_among(own, &TENS) && is_unit(after)
}
