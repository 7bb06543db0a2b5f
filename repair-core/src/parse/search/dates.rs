//! Every date that a text can be read to hold, with its place.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use chrono::{Datelike, Month, NaiveDate};
use regex::Regex;

use crate::model::rules::{DayOrder, Locale};

static DATE: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let month = r"(?i-u:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)";
    let day = r"[0-9]{1,2}(?i-u:st|nd|rd|th)?";
    let year = r"(?:[0-9]{4}|'?[0-9]{2})";
    let gap = r"[\s*.,/\p{Pd}]{0,4}";
    let forms = [
        r"[0-9]{4}\s?[年년]\s?[0-9]{1,2}\s?[月월]\s?[0-9]{1,2}\s?[日号號일]".to_owned(),
        r"[0-9]{1,4}(?:[/\p{Pd}]|\. ?)[0-9]{1,2}(?:[/\p{Pd}]|\. ?)[0-9]{1,4}".to_owned(),
        format!(r"[0-9]{{4}}[ /\p{{Pd}}]{month}[ /\p{{Pd}}][0-9]{{1,2}}"),
        format!(r"{day}{gap}(?:(?:day\s)?of\s)?{month}{gap}{year}"),
        format!(r"{month}{gap}(?:the\s)?{day}[\s*.,/\p{{Pd}}]{{1,4}}{year}"),
    ];
    Regex::new(&forms.join("|")).ok()
});

/// By year, month and day. A year of two digits stands as it is, for any century.
#[derive(Debug, Default)]
pub(super) struct Dates(HashMap<[u32; 3], Vec<Reading>>);

#[derive(Debug)]
struct Reading {
    place: Range<usize>,
    /// The order that it assumes, if the other would give another date.
    order: Option<DayOrder>,
}

impl Dates {
    pub(super) fn new(text: &str) -> Self {
        let mut dates = Self::default();
        let mut from = 0;
        while let Some(found) = DATE.as_ref().and_then(|date| date.find_at(text, from)) {
            let is_digit = |c: char| c.is_ascii_digit();
            let after = &text[found.end()..];
            // In "5 March 10:30" the 10 is no year.
            let is_hour = after.strip_prefix(':').is_some_and(|rest| rest.starts_with(is_digit));
            let is_whole = !text[..found.start()].ends_with(is_digit) && !after.starts_with(is_digit) && !is_hour;
            let readings = if is_whole { readings(found.as_str()) } else { Vec::new() };
            for (date, order) in &readings {
                dates.0.entry(*date).or_default().push(Reading { place: found.range(), order: *order });
            }
            // What looks like a short year may be the day of the next date.
            let is_settled = readings.iter().any(|([year, ..], _)| *year >= 100);
            from = if is_settled { found.end() } else { found.start() + 1 };
        }
        dates
    }

    /// `value` starts with YYYY-MM-DD.
    pub(super) fn find(&self, value: &str, locale: Locale) -> impl Iterator<Item = Range<usize>> {
        let date = value.get(..10).and_then(|day| day.parse::<NaiveDate>().ok());
        let keys = date.into_iter().flat_map(|date| {
            let year = date.year().unsigned_abs();
            [year, year % 100].map(|year| [year, date.month(), date.day()])
        });
        let readings = keys.filter_map(|key| self.0.get(&key)).flatten();
        let suits =
            move |reading: &&Reading| reading.order.zip(locale.day_order).is_none_or(|(own, given)| own == given);
        readings.filter(suits).map(|reading| reading.place.clone())
    }
}

fn readings(date: &str) -> Vec<([u32; 3], Option<DayOrder>)> {
    let figures: Vec<_> = date.split(|c: char| !c.is_ascii_digit()).filter(|run| !run.is_empty()).collect();
    let value = |index: usize| figures[index].parse::<u32>().unwrap_or_default();
    let mut words = date.split(|c: char| !c.is_ascii_alphabetic());
    let month = words.find_map(|word| word.get(..3)?.parse::<Month>().ok()).map(|month| month.number_from_month());
    let lengths: Vec<_> = figures.iter().map(|figure| figure.len()).collect();
    let mut all = match (&lengths[..], month) {
        ([4, _], Some(month)) => vec![([value(0), month, value(1)], None)],
        ([_, _], Some(month)) => vec![([value(1), month, value(0)], None)],
        ([4, _, 1 | 2], None) => vec![([value(0), value(1), value(2)], None)],
        ([1 | 2, _, 2 | 4], None) => vec![
            ([value(2), value(1), value(0)], Some(DayOrder::DayFirst)),
            ([value(2), value(0), value(1)], Some(DayOrder::MonthFirst)),
        ],
        _ => Vec::new(),
    };
    all.retain(|([_, month, day], _)| (1..=12).contains(month) && (1..=31).contains(day));
    all.dedup_by_key(|(date, _)| *date);
    if let [(_, order)] = &mut all[..] {
        *order = None;
    }
    all
}
