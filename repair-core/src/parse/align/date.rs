//! Dates and times in other spellings than ISO 8601's.

use std::sync::LazyLock;

use chrono::{Datelike, NaiveDate, NaiveTime};
use regex::Regex;

use super::scalar::narrowed;
use crate::model::rules::DayOrder;

/// After `simplify`, which leaves single spaces between the parts.
const DATE_FORMATS: [&str; 6] = ["%Y %m %d", "%d %m %Y", "%m %d %Y", "%B %d %Y", "%d %B %Y", "%Y %B %d"];
const TIME_FORMATS: [&str; 5] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p", "%I:%M%p"];

static FILLER: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r"(?i)([0-9])(?:st|nd|rd|th)\b|\b(sep)t\b|\b(?:the|of)\b|[\p{Pd}/.,年月日号號년월일]|г\.?$").ok()
});

pub(super) enum Spelling {
    AsSent,
    Respelt(String),
    Two(NaiveDate, NaiveDate),
    /// In the right form, such as 30 February.
    NoSuchDay,
    None,
}

/// Reads a string of a JSON Schema `format`. Any format but a date's is left for the type's `Deserialize` to judge.
pub(super) fn read(text: &str, format: &str, order: Option<DayOrder>) -> Spelling {
    let reading = match format {
        "date" => date(text, order),
        "partial-time" => time(text.trim()).map_or(Spelling::AsSent, |time| Spelling::Respelt(time.to_string())),
        "date-time" | "partial-date-time" => date_time(text, format == "date-time", order),
        _ => Spelling::AsSent,
    };
    match reading {
        Spelling::Respelt(respelt) if respelt == text => Spelling::AsSent,
        other => other,
    }
}

fn date(text: &str, order: Option<DayOrder>) -> Spelling {
    if text.bytes().map(|byte| if byte.is_ascii_digit() { b'0' } else { byte }).eq(*b"0000-00-00") {
        return if text.parse::<NaiveDate>().is_ok() { Spelling::AsSent } else { Spelling::NoSuchDay };
    }
    let Some(text) = simplify(text) else { return Spelling::None };
    let parse = |format: &str| {
        let with_weekday = || NaiveDate::parse_from_str(&text, &format!("%A {format}"));
        NaiveDate::parse_from_str(&text, format).or_else(|_| with_weekday()).ok()
    };
    // A year of two digits names no century, and the parser would split a run of digits wherever it could.
    let has_year =
        |date: &NaiveDate| date.year() >= 1000 && text.split(' ').any(|part| part == date.year().to_string());
    let is_whole = text.split(' ').count() >= 3;
    let mut dates: Vec<_> =
        DATE_FORMATS.into_iter().filter_map(parse).filter(|date| is_whole && has_year(date)).collect();
    dates.dedup();
    // Of two, the formats give the one with the day first.
    match dates[..] {
        [day_first, _] if order == Some(DayOrder::DayFirst) => Spelling::Respelt(day_first.to_string()),
        [_, month_first] if order == Some(DayOrder::MonthFirst) => Spelling::Respelt(month_first.to_string()),
        [] => Spelling::None,
        [only] => Spelling::Respelt(only.to_string()),
        [first, second, ..] => Spelling::Two(first.min(second), first.max(second)),
    }
}

fn simplify(text: &str) -> Option<String> {
    let text = narrowed(Some(text).filter(|text| text.len() <= 64)?.trim());
    let text = FILLER.as_ref()?.replace_all(&text, "$1$2 ");
    Some(text.split_whitespace().collect::<Vec<_>>().join(" "))
}

fn time(text: &str) -> Option<NaiveTime> {
    // With a fraction, the digits stay as they were sent.
    if text.contains('.') {
        return None;
    }
    TIME_FORMATS.into_iter().find_map(|format| NaiveTime::parse_from_str(text, format).ok())
}

/// Mends a space in place of the `T`, and absent seconds. An offset is never supplied, nor dropped.
fn date_time(text: &str, has_offset: bool, order: Option<DayOrder>) -> Spelling {
    let Some((day, clock)) = text.split_once(['T', 't', ' ']).filter(|(day, _)| day.contains(['-', '/', '.'])) else {
        // jiff would read a day alone as its midnight.
        return if text.parse::<NaiveDate>().is_ok() { Spelling::None } else { Spelling::AsSent };
    };
    let day = match date(day, order) {
        Spelling::AsSent => day.to_owned(),
        Spelling::Respelt(day) => day,
        // A year beyond four digits has a sign.
        _ if day.starts_with(['+', '-']) => return Spelling::AsSent,
        _ => return Spelling::None,
    };
    let (clock, offset) = clock.split_at(clock.find(['Z', 'z', '+', '-', 'U', 'G']).unwrap_or(clock.len()));
    if has_offset == offset.is_empty() {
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
