//! The dates and times of a text, by their values.

use std::collections::HashMap;
use std::ops::Range;

use chrono::{Datelike, NaiveDate, NaiveTime, Timelike};

use crate::model::rules::DayOrder;
use crate::parse::notation::{WrittenDate, WrittenTime, dates_in, times_in};

/// A time that stands within so many bytes of a date belongs to it.
const BESIDE: usize = 12;

#[derive(Debug, Default)]
pub(crate) struct Dates {
    pub(crate) all: Vec<WrittenDate>,
    pub(crate) times: Vec<WrittenTime>,
    /// The order that the text's own dates show, unless they show both.
    pub(super) order: Option<DayOrder>,
    /// By year, month and day: the index of a date, and the order that this reading of it assumes.
    by_day: HashMap<[u32; 3], Vec<(usize, Option<DayOrder>)>>,
    by_second: HashMap<u32, Vec<usize>>,
}

impl Dates {
    pub(super) fn new(text: &str) -> Self {
        let mut dates = Self { all: dates_in(text), times: times_in(text), ..Self::default() };
        dates.all.sort_by_key(|date| date.span.start);
        for (index, date) in dates.all.iter().enumerate() {
            for reading in &date.readings {
                let key = [reading.year, reading.month, reading.day];
                dates.by_day.entry(key).or_default().push((index, reading.order));
            }
        }
        for (index, time) in dates.times.iter().enumerate() {
            time.readings().for_each(|second| dates.by_second.entry(second).or_default().push(index));
        }
        let mut orders = dates.all.iter().filter_map(|date| date.shown_order);
        dates.order = orders.next().filter(|first| orders.all(|order| order == *first));
        dates
    }

    /// `value` starts with YYYY-MM-DD. If it goes on with a time, the text must have that too.
    pub(super) fn find(&self, value: &str, order: Option<DayOrder>) -> impl Iterator<Item = Range<usize>> {
        let order = order.or(self.order);
        let date = value.get(..10).and_then(|day| day.parse::<NaiveDate>().ok());
        let time = value.get(11..).and_then(seconds_of);
        let keys = date.into_iter().flat_map(|date| {
            let year = date.year().unsigned_abs();
            [year, year % 100].map(|year| [year, date.month(), date.day()])
        });
        let readings = keys.filter_map(|key| self.by_day.get(&key)).flatten();
        let in_order = readings.filter(move |(_, own)| own.zip(order).is_none_or(|(own, given)| own == given));
        in_order.filter_map(move |(index, _)| {
            let span = self.all[*index].span.clone();
            time.map_or(Some(span.clone()), |time| self.with_time(span, time))
        })
    }

    /// `value` starts with HH:MM.
    pub(super) fn find_time(&self, value: &str) -> impl Iterator<Item = Range<usize>> {
        let indexes = seconds_of(value).and_then(|second| self.by_second.get(&second));
        indexes.into_iter().flatten().map(|index| self.times[*index].span.clone())
    }

    /// The dates that start in these bytes.
    pub(crate) fn within(&self, span: &Range<usize>) -> impl Iterator<Item = &WrittenDate> + use<'_> {
        let index = |at: usize| self.all.partition_point(|date| date.span.start < at);
        self.all[index(span.start)..index(span.end)].iter()
    }

    /// Whether the date that starts in these bytes has two readings.
    pub(super) fn has_two_readings(&self, span: &Range<usize>) -> bool {
        self.within(span).next().is_some_and(|date| date.readings.len() > 1)
    }

    /// A date without a time beside it may have one elsewhere, or stand for its midnight.
    fn with_time(&self, date: Range<usize>, second: u32) -> Option<Range<usize>> {
        let next = self.times.partition_point(|time| time.span.start < date.start);
        let around = &self.times[next.saturating_sub(1)..self.times.len().min(next + 1)];
        let is_beside =
            |time: &&WrittenTime| time.span.start <= date.end + BESIDE && date.start <= time.span.end + BESIDE;
        let mut beside = around.iter().filter(is_beside);
        if let Some(time) = beside.clone().find(|time| time.readings().any(|own| own == second)) {
            return Some(date.start.min(time.span.start)..date.end.max(time.span.end));
        }
        let is_bare_day = second == 0 && beside.next().is_none();
        (is_bare_day || self.by_second.contains_key(&second)).then_some(date)
    }
}

fn seconds_of(time: &str) -> Option<u32> {
    let parse = |length: usize| time.get(..length)?.parse::<NaiveTime>().ok();
    parse(8).or_else(|| parse(5)).map(|time| time.num_seconds_from_midnight())
}
