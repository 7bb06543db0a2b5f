//! Finds the times of day in a text.

use std::ops::Range;

use super::cursor::{Cursor, is_digit};

/// These make a time of a bare hour, or of one with a point.
const CLOCK_WORDS: [&str; 4] = ["uhr", "uur", "hrs", "o"];

#[derive(Clone, Debug)]
pub(crate) struct WrittenTime {
    pub(crate) span: Range<usize>,
    pub(crate) hour: u32,
    pub(crate) minute: u32,
    pub(crate) second: u32,
    /// It is written as `2:30` is, which may be in the afternoon.
    pub(crate) may_be_later: bool,
    /// It has a colon or am or pm, and so is surely no amount, as `8h` may be.
    pub(crate) is_sure: bool,
}

impl WrittenTime {
    /// Each as seconds from midnight.
    pub(crate) fn readings(&self) -> impl Iterator<Item = u32> {
        let seconds = (self.hour * 60 + self.minute) * 60 + self.second;
        [seconds].into_iter().chain(self.may_be_later.then_some(seconds + 12 * 3600))
    }
}

pub(crate) fn times_in(text: &str) -> Vec<WrittenTime> {
    let mut times = Vec::new();
    let mut cursor = Cursor { text, at: 0 };
    while cursor.next_figure().is_some() {
        let is_in_number = cursor.before().strip_suffix(['.', ',', ':']).is_some_and(|rest| rest.ends_with(is_digit));
        match time_at(cursor) {
            Some(time) if !is_in_number => {
                cursor.at = time.span.end;
                times.push(time);
            }
            _ => cursor.skip_digits(),
        }
    }
    times
}

/// `14:30`, `2:30:15 p.m.`, `3pm`, `14h30`, `14.30 Uhr`, `14時30分`.
fn time_at(mut cursor: Cursor<'_>) -> Option<WrittenTime> {
    let start = cursor.at;
    let hour = cursor.figure(2)?;
    let sixtieths = |cursor: &mut Cursor<'_>, marks: &str| {
        let mut ahead = *cursor;
        ahead.mark(|c| marks.contains(c))?;
        let figure = ahead.figure(2).filter(|figure| figure.digits == 2 && figure.value < 60)?;
        *cursor = ahead;
        Some(figure.value)
    };
    let has_colon = cursor.rest().starts_with([':', '：']);
    let has_unit = cursor.rest().starts_with(['h', '時', '时', '点', '시']);
    let minute = sixtieths(&mut cursor, ":：.h時时点시");
    let second = minute.and_then(|_| sixtieths(&mut cursor, ":：分분"));
    if has_unit {
        cursor.mark(|c| "h時时点시分분秒초".contains(c));
    }
    let half = half_of_day(&mut cursor);
    let mut ahead = cursor;
    ahead.space();
    let has_clock_word = ahead.word_among(&CLOCK_WORDS) && (minute.is_some() || !ahead.before().ends_with('o'))
        || cursor.rest().starts_with(" o'clock");
    let is_sure = half.is_some() || has_colon && minute.is_some();
    let goes_on_as_word = cursor.rest().starts_with(|c: char| c.is_ascii_lowercase());
    let is_time = is_sure || has_clock_word || has_unit && !goes_on_as_word;
    let is_of_twelve = (1..=12).contains(&hour.value);
    if !is_time || hour.value > 23 || half.is_some() && !is_of_twelve {
        return None;
    }
    let is_padded = hour.digits == 2 && hour.value < 10;
    Some(WrittenTime {
        span: start..cursor.at,
        hour: half.map_or(hour.value, |offset| hour.value % 12 + offset),
        minute: minute.unwrap_or(0),
        second: second.unwrap_or(0),
        may_be_later: half.is_none() && !is_padded && (1..12).contains(&hour.value),
        is_sure,
    })
}

/// 0 for am, and 12 for pm.
fn half_of_day(cursor: &mut Cursor<'_>) -> Option<u32> {
    let mut ahead = *cursor;
    ahead.space();
    let half = ahead.mark(|c| "aApP".contains(c))?;
    let has_point = ahead.mark(|c| c == '.').is_some();
    ahead.mark(|c| "mM".contains(c))?;
    // German has "20 am Montag".
    let mut next = ahead;
    next.space();
    let is_before_figure = ahead.rest().starts_with(' ') && next.figure(2).is_some() && next.rest().starts_with('.');
    if ahead.rest().starts_with(char::is_alphabetic) || is_before_figure {
        return None;
    }
    if has_point {
        ahead.mark(|c| c == '.');
    }
    *cursor = ahead;
    Some(if half.eq_ignore_ascii_case(&'p') { 12 } else { 0 })
}
