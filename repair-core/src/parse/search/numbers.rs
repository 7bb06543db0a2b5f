//! Every number that a text can be read to hold, with its place.

use std::ops::Range;

use super::dates::Dates;
use super::signs::{has_leading_point, scale, signs};
use super::tokens::is_unspaced;
use crate::model::json::{Numeral, short_number};
use crate::model::rules::{Number, numbers_in};
use crate::parse::notation::{currency_after, currency_before, digit, is_digit, writes_decimal_point};

const TIGHT_MARKS: [char; 6] = ['.', ',', '\'', '’', '．', '，'];
const NO_BREAK_SPACES: [char; 3] = ['\u{a0}', '\u{202f}', '\u{2009}'];
const MOST_GROUPS: usize = 5;
/// No number is longer, so a longer row of digits and marks is a list or a code.
const LONGEST: usize = 64;
/// One decimal mark counts as the text's own if so many times as many amounts show it as show the other.
const CLEAR_MAJORITY: usize = 4;

#[derive(Debug, Default)]
pub(crate) struct Numbers {
    /// By the start of their digits.
    pub(crate) all: Vec<NumberReading>,
    /// A hash of each value with its index, sorted.
    by_key: Vec<(u64, u32)>,
    /// The commas between digits that part two values, in order.
    cell_commas: Vec<u32>,
    /// How many amounts can only have a decimal point, and how many only a comma.
    shown_marks: [usize; 2],
}

#[derive(Clone, Debug)]
pub(crate) struct NumberReading {
    /// The value is `units / 10^scale`.
    units: i128,
    scale: u8,
    start: u32,
    end: u32,
    /// Where its digits start, after any sign.
    pub(crate) digits_start: u32,
    /// The decimal mark that it assumes, if the other would give another number.
    pub(crate) mark: Option<char>,
    /// It passes over a trailing minus or a word of scale.
    pub(crate) is_unlikely: bool,
}

impl NumberReading {
    pub(crate) fn span(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// Without trailing zeros.
    pub(crate) fn value(&self) -> Number {
        match reduced(self.units, self.scale.into()) {
            (units, 0) => Number::Integer(units),
            (units, scale) => Number::Decimal { units, scale },
        }
    }

    pub(crate) fn is_whole(&self) -> bool {
        reduced(self.units, self.scale.into()).1 == 0
    }

    /// Whether it takes the mark of `1.234` for one of thousands.
    pub(crate) fn reads_thousands(&self) -> bool {
        self.mark.is_some() && self.scale == 0
    }

    pub(super) fn is(&self, number: Number) -> bool {
        key_of(&number.to_string()) == Some(self.key())
    }

    fn key(&self) -> u64 {
        key(self.units, self.scale.into())
    }
}

impl Numbers {
    pub(super) fn new(text: &str, dates: &Dates) -> Self {
        let mut scanner = Scanner { text, numbers: Self::default(), taken: taken_by(text, dates), next_taken: 0 };
        let mut start = 0;
        let mut table_commas = None;
        for line in text.split_inclusive('\n') {
            // Rows of figures alone belong to the table that a row with words began.
            let commas = memchr::memchr_iter(b',', line.as_bytes()).count();
            if commas == 0 || table_commas != Some(commas) {
                table_commas = (commas > 0 && has_word_cell(line)).then_some(commas);
            }
            scanner.add_line(start..start + line.len(), table_commas.is_some());
            start += line.len();
        }
        let mut numbers = scanner.numbers;
        numbers.by_key = numbers.all.iter().map(NumberReading::key).zip(0..).collect();
        numbers.by_key.sort_unstable();
        numbers
    }

    /// `mark` is the one that the caller has set.
    pub(crate) fn find(&self, number: Number, mark: Option<char>) -> impl Iterator<Item = &NumberReading> {
        let wanted = key_of(&number.to_string());
        let first = self.by_key.partition_point(|(key, _)| Some(*key) < wanted);
        let equal = self.by_key[first..].iter().take_while(move |(key, _)| Some(*key) == wanted);
        let readings = equal.map(|(_, index)| &self.all[*index as usize]);
        readings.filter(move |reading| reading.mark.zip(mark).is_none_or(|(own, given)| own == given))
    }

    /// Those whose digits start in these bytes.
    pub(crate) fn within(&self, span: &Range<usize>) -> &[NumberReading] {
        let index = |at: usize| self.all.partition_point(|reading| (reading.digits_start as usize) < at);
        &self.all[index(span.start)..index(span.end)]
    }

    /// The decimal mark that the text's own amounts show.
    pub(super) fn mark(&self) -> Option<char> {
        let [points, commas] = self.shown_marks;
        if points > CLEAR_MAJORITY * commas { Some('.') } else { (commas > CLEAR_MAJORITY * points).then_some(',') }
    }

    pub(super) fn parts_cells(&self, comma: usize) -> bool {
        self.cell_commas.binary_search(&(comma as u32)).is_ok()
    }
}

/// The bytes of dates and times, whose pieces are no numbers, in order. The year of "5 March 2024" is one all the same.
fn taken_by(text: &str, dates: &Dates) -> Vec<Range<usize>> {
    let mut taken = Vec::new();
    for date in &dates.all {
        let written = &text[date.span.clone()];
        match written.rsplit_once(' ') {
            Some((rest, year)) if date.names_month && year.len() == 4 && year.starts_with(is_digit) => {
                taken.push(date.span.start..date.span.start + rest.len());
            }
            // "2 set 50" may well be an order.
            Some(_) if !date.has_century() && !written.contains(char::is_uppercase) => {}
            _ => taken.push(date.span.clone()),
        }
    }
    taken.extend(dates.times.iter().filter(|time| time.is_sure).map(|time| time.span.clone()));
    taken.sort_by_key(|span| span.start);
    taken
}

struct Scanner<'a> {
    text: &'a str,
    numbers: Numbers,
    taken: Vec<Range<usize>>,
    next_taken: usize,
}

impl Scanner<'_> {
    fn add_line(&mut self, line: Range<usize>, is_row: bool) {
        let mut at = line.start;
        while let Some(offset) = self.text[at..line.end].find(is_digit) {
            let start = at + offset;
            while self.taken.get(self.next_taken).is_some_and(|span| span.end <= start) {
                self.next_taken += 1;
            }
            at = figure_end(self.text, start);
            match self.taken.get(self.next_taken) {
                Some(span) if span.start <= start => at = span.end.min(line.end),
                // In a table, a comma may part a number from the date after it.
                Some(span) if span.start < at => {
                    let own = self.text[start..span.start].trim_end_matches(|c| !is_digit(c));
                    at = span.start;
                    self.add_figure(start..start + own.len(), is_row);
                }
                _ => self.add_figure(start..at, is_row),
            }
        }
    }

    /// A figure is digits with marks between them: one number, or several that only the marks part.
    fn add_figure(&mut self, figure: Range<usize>, is_row: bool) {
        let text = self.text;
        let before = &text[..figure.start];
        let after = &text[figure.end..];
        if is_in_code(before, after) {
            return;
        }
        let is_quoted = before.ends_with('"') && after.starts_with('"');
        let is_at_border = |c: Option<char>| c.is_none_or(|c| ",\r\n".contains(c));
        let has_cells = is_row && !is_quoted && text[figure.clone()].contains(',');
        let is_only_cells = has_cells && is_at_border(before.chars().next_back()) && is_at_border(after.chars().next());
        let is_one = !is_only_cells && self.add_number(figure.clone());
        if is_one && !has_cells {
            self.count_mark(&text[figure.clone()]);
            // "1 234,50" may be one number or two, so both readings count.
            let end = spaced_end(text, &figure);
            if end > figure.end {
                self.add_number(figure.start..end);
            }
            return;
        }
        let mut start = figure.start;
        let is_border = |c: char| c == ',' || c == '，' || NO_BREAK_SPACES.contains(&c);
        for (offset, border) in text[figure.clone()].match_indices(is_border) {
            self.add_number(start..figure.start + offset);
            self.numbers.cell_commas.push((figure.start + offset) as u32);
            start = figure.start + offset + border.len();
        }
        if start > figure.start {
            self.add_number(start..figure.end);
        }
    }

    /// `12.50`, `1,234.5` and `1,234,567` show a decimal point. `3.2` may be the number of a section.
    fn count_mark(&mut self, figure: &str) {
        let Some(last) = figure.rfind(['.', ',']) else { return };
        let is_comma = figure.as_bytes()[last] == b',';
        let earlier = figure[..last].rfind(['.', ',']).map(|at| figure.as_bytes()[at] == b',');
        match earlier {
            Some(was_comma) if was_comma == is_comma => self.numbers.shown_marks[usize::from(!is_comma)] += 1,
            None if figure.len() - last != 3 => {}
            _ => self.numbers.shown_marks[usize::from(is_comma)] += 1,
        }
    }

    /// Says whether the bytes are a number.
    fn add_number(&mut self, mut place: Range<usize>) -> bool {
        let text = self.text;
        if place.len() > LONGEST {
            return false;
        }
        let digits_start = place.start as u32;
        let has_point_currency = || {
            let currency = currency_before(&text[..place.start]).or_else(|| currency_after(&text[place.end..]));
            currency.is_some_and(|(_, mark)| writes_decimal_point(mark))
        };
        let mut values = values_of(&text[place.clone()], has_point_currency);
        if has_leading_point(&text[..place.start]) && !text[place.clone()].contains(TIGHT_MARKS) {
            place.start -= 1;
            values = values_of(&text[place.clone()], || false);
        }
        let multiplier = scale(text, &place);
        let signs = signs(text, place);
        for (units, scale, mark) in values.iter().flatten().copied() {
            let Ok(scale) = u8::try_from(scale) else { continue };
            for (units, place) in [(units, &signs.positive), (-units, &signs.negative)] {
                let Some(place) = place else { continue };
                let is_unlikely = units > 0 && signs.is_positive_unlikely;
                let start = place.start as u32;
                let plain =
                    NumberReading { units, scale, start, end: place.end as u32, digits_start, mark, is_unlikely };
                let scaled = multiplier.as_ref().and_then(|multiplier| {
                    let units = units.checked_mul(10_i128.pow(multiplier.power))?;
                    Some(NumberReading { units, end: multiplier.end as u32, ..plain.clone() })
                });
                let is_unlikely = is_unlikely || multiplier.as_ref().is_some_and(|multiplier| multiplier.is_sure);
                self.numbers.all.push(NumberReading { is_unlikely, ..plain });
                self.numbers.all.extend(scaled);
            }
        }
        values[0].is_some()
    }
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
fn values_of(figure: &str, has_point_currency: impl FnOnce() -> bool) -> [Option<(i128, u32, Option<char>)>; 2] {
    let has_one_point = figure.bytes().filter(|byte| *byte == b'.').count() <= 1;
    if let Some((units, scale)) = short_number(figure.as_bytes()).filter(|(_, scale)| has_one_point && *scale != 3) {
        return [Some((units.into(), scale as u32, None)), None];
    }
    let narrow = |c| match c {
        '．' => '.',
        '，' => ',',
        other => digit(other).unwrap_or(other),
    };
    let digits: String = figure.chars().map(narrow).collect();
    let unpadded = digits.trim_start_matches('0');
    let readings = numbers_in(if unpadded.starts_with(is_digit) { unpadded } else { &digits });
    let value = |index: usize, mark| {
        let reading = readings.get(index)?;
        let (units, scale) = Numeral::parse(reading)?.to_scaled()?;
        // The zeros of `25.000` are kept, by which the reading 25 is told from 25000.
        let decimals = reading.split_once('.').map_or(0, |(_, decimals)| decimals.len() as u32).max(scale);
        Some((units.checked_mul(10_i128.checked_pow(decimals - scale)?)?, decimals, mark))
    };
    match readings.len() {
        2 if figure.contains(['．', '，']) || digits.contains(',') && has_point_currency() => [value(0, None), None],
        2 => [value(0, Some('.')), value(1, Some(','))],
        _ => [value(0, None), None],
    }
}

fn key_of(number: &str) -> Option<u64> {
    Numeral::parse(number)?.to_scaled().map(|(units, scale)| key(units, scale))
}

fn reduced(mut units: i128, mut scale: u32) -> (i128, u32) {
    while scale > 0 && units % 10 == 0 {
        units /= 10;
        scale -= 1;
    }
    (units, scale)
}

fn key(units: i128, scale: u32) -> u64 {
    let (units, scale) = reduced(units, scale);
    crate::util::hash::stable_bytes(units.to_le_bytes().into_iter().chain([scale as u8]))
}
