//! Finds the dates in a text, with every day that each can mean.

use std::ops::Range;

use chrono::NaiveDate;

use super::cursor::{Cursor, Figure, is_digit, is_letter};
use super::months::month_named;
use crate::model::rules::DayOrder;

const ORDINAL_ENDINGS: [&str; 10] = ["st", "nd", "rd", "th", "er", "e", "º", "ª", "го", "ter"];
const LINKS: [&str; 6] = ["day", "of", "de", "del", "d", "the"];
/// Thailand counts from so many years earlier.
const BUDDHIST_ERA: u32 = 543;

#[derive(Clone, Debug)]
pub(crate) struct WrittenDate {
    pub(crate) span: Range<usize>,
    /// At least one. Of two, the first has the day first.
    pub(crate) readings: Vec<DateReading>,
    /// The order that it can only have, as `25/12/2024` does.
    pub(crate) shown_order: Option<DayOrder>,
    pub(crate) names_month: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct DateReading {
    /// One of two digits stands as it is, for any century.
    pub(crate) year: u32,
    pub(crate) month: u32,
    pub(crate) day: u32,
    /// The order that it assumes, if the other would give another date.
    pub(crate) order: Option<DayOrder>,
}

impl WrittenDate {
    pub(crate) fn has_century(&self) -> bool {
        self.readings.iter().any(|reading| reading.year >= 100)
    }
}

impl DateReading {
    fn new(year: Figure, month: u32, day: u32) -> Option<Self> {
        let is_buddhist = (2400..2700).contains(&year.value);
        let is_year = year.digits == 2 || year.digits == 4 && year.value >= 1000;
        let year = year.value - if is_buddhist { BUDDHIST_ERA } else { 0 };
        Some(Self { year, month, day, order: None }).filter(|reading| is_year && reading.date().is_some())
    }

    /// A year of two digits is taken to be from 1970 to 2069.
    pub(crate) fn date(self) -> Option<NaiveDate> {
        let year = match self.year {
            0..70 => self.year + 2000,
            70..100 => self.year + 1900,
            year => year,
        };
        NaiveDate::from_ymd_opt(year as i32, self.month, self.day)
    }
}

/// In the order of their first figures. Two may overlap, since what looks like a short year may be the next date's day.
pub(crate) fn dates_in(text: &str) -> Vec<WrittenDate> {
    let mut dates = Vec::<WrittenDate>::new();
    let mut cursor = Cursor { text, at: 0 };
    while cursor.next_figure().is_some() {
        let forms = [in_figures, with_units, day_then_name, year_then_name, name_then_day];
        let found = forms.into_iter().find_map(|form| form(cursor).filter(|date| ends_well(text, date)));
        match &found {
            Some(date) if date.has_century() => cursor.at = date.span.end,
            _ => cursor.skip_digits(),
        }
        // In "03/31/20-04/06/20", "20-04/06" is no date.
        let is_of_figures = |date: &WrittenDate| !date.names_month && !date.has_century();
        let is_inside_last = |date: &WrittenDate| {
            dates
                .last()
                .is_some_and(|last| date.span.start < last.span.end && is_of_figures(last) && is_of_figures(date))
        };
        let found = found.filter(|date| !is_inside_last(date));
        dates.extend(found);
    }
    dates
}

/// In "5 March 10:30" and "2 May 25.000", the last figure is no year.
fn ends_well(text: &str, date: &WrittenDate) -> bool {
    let after = &text[date.span.end..];
    let goes_on = |marks: &[char]| after.strip_prefix(marks).is_some_and(|rest| rest.starts_with(is_digit));
    let is_short_year_of_amount = date.names_month && !date.has_century() && goes_on(&['.', ',']);
    !goes_on(&[':']) && !is_short_year_of_amount
}

fn is_dash(c: char) -> bool {
    matches!(c, '-' | '‐'..='―' | '－')
}

fn is_gap(c: char) -> bool {
    c.is_whitespace() || is_dash(c) || matches!(c, '*' | '.' | ',' | '/')
}

fn only(span: Range<usize>, reading: DateReading, names_month: bool) -> WrittenDate {
    WrittenDate { span, readings: vec![reading], shown_order: None, names_month }
}

/// `2024-03-05`, `05/03/24`, `5. 3. 2024`.
fn in_figures(mut cursor: Cursor<'_>) -> Option<WrittenDate> {
    let start = cursor.at;
    let separator = |cursor: &mut Cursor<'_>| {
        let mark = cursor.mark(|c| is_dash(c) || matches!(c, '/' | '.' | '／' | '．'))?;
        if mark == '.' {
            cursor.space();
        }
        Some(mark)
    };
    let first = cursor.figure(4)?;
    let before = separator(&mut cursor)?;
    let second = cursor.figure(2)?;
    let after = separator(&mut cursor)?;
    // "12.50-15" is a range of prices, and "1-05/03/24" starts with a count. "5/3-24" is a Nordic date.
    if (before == '.') != (after == '.') || is_dash(before) && !is_dash(after) {
        return None;
    }
    let third = cursor.figure(4)?;
    let span = start..cursor.at;
    if first.digits == 4 && third.digits <= 2 {
        return Some(only(span, DateReading::new(first, second.value, third.value)?, false));
    }
    if first.digits > 2 {
        return None;
    }
    let day_first = DateReading::new(third, second.value, first.value);
    let month_first = DateReading::new(third, first.value, second.value);
    let (readings, shown_order) = match (day_first, month_first) {
        (Some(one), Some(other)) if one == other => (vec![one], None),
        (Some(one), Some(other)) => {
            let one = DateReading { order: Some(DayOrder::DayFirst), ..one };
            (vec![one, DateReading { order: Some(DayOrder::MonthFirst), ..other }], None)
        }
        (Some(one), None) => (vec![one], Some(DayOrder::DayFirst)),
        (None, other) => (vec![other?], Some(DayOrder::MonthFirst)),
    };
    Some(WrittenDate { span, readings, shown_order, names_month: false })
}

/// `2024年3月5日`, `2024년 3월 5일`.
fn with_units(mut cursor: Cursor<'_>) -> Option<WrittenDate> {
    let start = cursor.at;
    let mut part = |most, units: &str| {
        cursor.space();
        let figure = cursor.figure(most)?;
        cursor.space();
        cursor.mark(|c| units.contains(c)).map(|_| figure)
    };
    let year = part(4, "年년")?;
    let month = part(2, "月월")?;
    let day = part(2, "日号號일")?;
    Some(only(start..cursor.at, DateReading::new(year, month.value, day.value)?, true))
}

/// `5th of March, 2024`, `1er août 2024`, `5-Mar-24`, `5 tháng 3 năm 2024`.
fn day_then_name(mut cursor: Cursor<'_>) -> Option<WrittenDate> {
    let start = cursor.at;
    let day = day(&mut cursor)?;
    skip_links(&mut cursor);
    let month = if cursor.word_among(&["tháng"]) {
        cursor.space();
        cursor.figure(2)?.value
    } else {
        month_named(cursor.word())?
    };
    skip_links(&mut cursor);
    if cursor.word_among(&["năm"]) {
        cursor.space();
    }
    let year = year(&mut cursor)?;
    Some(only(start..cursor.at, DateReading::new(year, month, day)?, true))
}

/// `2024 Mar 5`, `2024. március 5`.
fn year_then_name(mut cursor: Cursor<'_>) -> Option<WrittenDate> {
    let start = cursor.at;
    let year = cursor.figure(4).filter(|year| year.digits == 4)?;
    cursor.marks(2, |c| is_gap(c) && !matches!(c, ',' | '\n' | '\t'));
    let month = month_named(cursor.word())?;
    cursor.marks(2, is_gap);
    let day = cursor.figure(2)?.value;
    // In "No. 1042 March 5, 2024" the year comes last.
    let mut ahead = cursor;
    ahead.marks(2, is_gap);
    if ahead.figure(4).is_some_and(|year| year.digits == 4) {
        return None;
    }
    Some(only(start..cursor.at, DateReading::new(year, month, day)?, true))
}

/// `March 5, 2024`, `Mar. the 5th, '24`. The cursor is at the day.
fn name_then_day(mut cursor: Cursor<'_>) -> Option<WrittenDate> {
    let before = cursor.before();
    let day = day(&mut cursor)?;
    if cursor.marks(4, is_gap) == 0 {
        return None;
    }
    let year = year(&mut cursor)?;
    let near = before.strip_suffix("the ").unwrap_or(before);
    let gap: usize = near.chars().rev().take(4).take_while(|c| is_gap(*c)).map(char::len_utf8).sum();
    let with_name = &near[..near.len() - gap];
    let name_bytes: usize = with_name.chars().rev().take(20).take_while(|c| is_letter(*c)).map(char::len_utf8).sum();
    let start = with_name.len() - name_bytes;
    Some(only(start..cursor.at, DateReading::new(year, month_named(&with_name[start..])?, day)?, true))
}

fn day(cursor: &mut Cursor<'_>) -> Option<u32> {
    let day = cursor.figure(2)?.value;
    cursor.word_among(&ORDINAL_ENDINGS);
    Some(day)
}

fn year(cursor: &mut Cursor<'_>) -> Option<Figure> {
    cursor.mark(|c| matches!(c, '\'' | '’'));
    cursor.figure(4)
}

fn skip_links(cursor: &mut Cursor<'_>) {
    cursor.marks(4, is_gap);
    for _ in 0..2 {
        if cursor.word_among(&LINKS) {
            cursor.mark(|c| c.is_whitespace() || matches!(c, '\'' | '’'));
        }
    }
}
