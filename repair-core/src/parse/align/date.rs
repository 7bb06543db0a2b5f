//! Dates and times in other spellings than ISO 8601's.

use chrono::{Datelike, NaiveDate, NaiveTime, Weekday};

use crate::model::rules::DayOrder;
use crate::parse::notation::{dates_in, times_in};

const LONGEST_DATE: usize = 64;

pub(super) enum Spelling {
    AsSent,
    Respelt(String),
    Two(NaiveDate, NaiveDate),
    /// In the right form, such as 30 February.
    NoSuchDay,
    None,
}

/// What settles a date or a time that could be read in two ways.
#[derive(Clone, Copy)]
pub(super) struct Conventions<'a> {
    pub(super) order: &'a dyn Fn() -> Option<DayOrder>,
    /// Pydantic gives a time without a zone the same format as one with it.
    pub(super) may_lack_offset: bool,
}

/// Reads a string of a JSON Schema `format`. Any format but a date's is left for the type's `Deserialize` to judge.
pub(super) fn read(text: &str, format: &str, conventions: Conventions<'_>) -> Spelling {
    let reading = match format {
        "date" => date(text, conventions),
        "partial-time" | "time" => {
            time(text.trim()).map_or(Spelling::AsSent, |time| Spelling::Respelt(time.to_string()))
        }
        "date-time" | "partial-date-time" => date_time(text, format == "date-time", conventions),
        _ => Spelling::AsSent,
    };
    match reading {
        Spelling::Respelt(respelt) if respelt == text => Spelling::AsSent,
        other => other,
    }
}

fn date(text: &str, conventions: Conventions<'_>) -> Spelling {
    if text.bytes().map(|byte| if byte.is_ascii_digit() { b'0' } else { byte }).eq(*b"0000-00-00") {
        return if text.parse::<NaiveDate>().is_ok() { Spelling::AsSent } else { Spelling::NoSuchDay };
    }
    match readings(text.trim()).unwrap_or_default()[..] {
        [only] => Spelling::Respelt(only.to_string()),
        [day_first, month_first] => match (conventions.order)() {
            Some(DayOrder::DayFirst) => Spelling::Respelt(day_first.to_string()),
            Some(DayOrder::MonthFirst) => Spelling::Respelt(month_first.to_string()),
            None => Spelling::Two(day_first.min(month_first), day_first.max(month_first)),
        },
        _ => Spelling::None,
    }
}

/// Of a text that is one date with its century, and at most its day of the week beside it.
fn readings(text: &str) -> Option<Vec<NaiveDate>> {
    if text.len() > LONGEST_DATE {
        return None;
    }
    let written = dates_in(text).into_iter().find(|date| date.has_century())?;
    let before = text[..written.span.start].trim_end().trim_end_matches("the").trim_end_matches([' ', ',', '.']);
    let weekday = if before.is_empty() || before == "The" { None } else { Some(before.parse::<Weekday>().ok()?) };
    if !["", "г", "r", "года"].contains(&text[written.span.end..].trim_matches([' ', '.'])) {
        return None;
    }
    let dates = written.readings.iter().filter_map(|reading| reading.date());
    Some(dates.filter(|date| weekday.is_none_or(|weekday| date.weekday() == weekday)).collect())
}

/// One with a fraction or an offset is none, and so stays as it was sent.
fn time(text: &str) -> Option<NaiveTime> {
    let [time] = &times_in(text)[..] else { return None };
    if time.span == (0..text.len()) { NaiveTime::from_hms_opt(time.hour, time.minute, time.second) } else { None }
}

/// Mends a space in place of the `T`, and absent seconds. An offset is never supplied, nor dropped.
fn date_time(text: &str, has_offset: bool, conventions: Conventions<'_>) -> Spelling {
    let Some((day, clock)) = text.split_once(['T', 't', ' ']).filter(|(day, _)| day.contains(['-', '/', '.'])) else {
        // jiff would read a day alone as its midnight.
        return if text.parse::<NaiveDate>().is_ok() { Spelling::None } else { Spelling::AsSent };
    };
    let day = match date(day, conventions) {
        Spelling::AsSent => day.to_owned(),
        Spelling::Respelt(day) => day,
        // A year beyond four digits has a sign.
        _ if day.starts_with(['+', '-']) => return Spelling::AsSent,
        _ => return Spelling::None,
    };
    let (clock, offset) = clock.split_at(clock.find(['Z', 'z', '+', '-', 'U', 'G']).unwrap_or(clock.len()));
    let lacks_offset = has_offset && offset.is_empty() && !conventions.may_lack_offset;
    if lacks_offset || !has_offset && !offset.is_empty() {
        return Spelling::None;
    }
    let clock = time(clock.trim()).map_or_else(|| clock.trim().to_owned(), |time| time.to_string());
    let offset = match offset {
        "UTC" | "GMT" => "Z".to_owned(),
        _ if offset.len() == 5 && offset[1..].bytes().all(|byte| byte.is_ascii_digit()) => {
            format!("{}:{}", &offset[..3], &offset[3..])
        }
        _ => offset.to_owned(),
    };
    Spelling::Respelt(format!("{day}T{clock}{offset}"))
}
