//! The figures of the report page; `page.html` draws them.

use std::collections::BTreeMap;

use minijinja::Environment;
use minijinja::value::Serde;
use serde::Serialize;

use super::summary::percent;
use super::{Outcome, Record, Summary};

const MOST_PERIODS: u64 = 24;
const MOST_FAILURES: usize = 50;
const MOST_PATHS: usize = 8;

/// One self-contained HTML page of charts and failed cases, with no script. Needs the feature `html`.
///
/// The records may come in any order. Memory is bounded: the page keeps the latest 50 failures.
pub fn report_page(records: impl IntoIterator<Item = Record>) -> String {
    let (mut summary, mut timeline, mut failures) = (Summary::new(), Timeline::default(), BTreeMap::new());
    let mut failure_count = 0;
    for record in records {
        summary.add(&record);
        timeline.add(&record);
        if record.outcome != Outcome::Valid {
            failure_count += 1;
            failures.insert((record.time_ms, failure_count), record);
            if failures.len() > MOST_FAILURES {
                failures.pop_first();
            }
        }
    }
    let total = summary.total();
    let attempts = total.attempts_histogram();
    let used = attempts.iter().rposition(|count| *count > 0).map_or(0, |last| last + 1);
    let attempts = attempts[..used].iter().enumerate().skip(usize::from(attempts[0] == 0));
    let tenths = total.confidence_histogram().iter().enumerate();
    let page = Page {
        headlines: [
            ("extractions", total.extractions().to_string()),
            ("valid on the first pass", percent(total.first_pass_rate())),
            ("valid in the end", percent(total.final_rate())),
            ("of retried ones repaired", percent(total.repair_success_rate())),
            ("of the values need review", percent(total.review_rate())),
        ],
        points: timeline.points(),
        from: timeline.span.map(|(first, _)| time(first)),
        to: timeline.span.map(|(_, last)| time(last)),
        charts: [
            Chart::new(
                "Attempts",
                attempts.map(|(at, count)| (if at < 10 { at.to_string() } else { "10+".into() }, *count)),
            ),
            Chart::new(
                "Top failing paths",
                total.top_paths().into_iter().take(MOST_PATHS).map(|(path, count)| (path.into(), count)),
            ),
            Chart::new(
                "Paths most often in doubt",
                total.top_doubted_paths().into_iter().take(MOST_PATHS).map(|(path, count)| (path.into(), count)),
            ),
            Chart::new(
                "Confidence",
                tenths.map(|(at, count)| (format!("0.{at} to {:.1}", (at + 1) as f64 / 10.0), *count)),
            ),
        ],
        table: summary.table(),
        failure_count,
        failures: failures.into_values().rev().map(|record| (time(record.time_ms), record)).collect(),
    };
    // The name turns escaping on.
    let rendered = Environment::new().render_named_str("page.html", include_str!("page.html"), Serde(&page));
    rendered.unwrap_or_else(|error| unreachable!("the page's own template is broken: {error}"))
}

fn time(millis: u64) -> String {
    let time = i64::try_from(millis).ok().and_then(chrono::DateTime::from_timestamp_millis);
    time.map(|time| time.format("%Y-%m-%d %H:%M:%S UTC").to_string()).unwrap_or_default()
}

#[derive(Serialize)]
struct Page {
    headlines: [(&'static str, String); 5],
    points: Vec<Point>,
    from: Option<String>,
    to: Option<String>,
    charts: [Chart; 4],
    table: Vec<[String; 9]>,
    failure_count: u64,
    failures: Vec<(String, Record)>,
}

/// All but `count` are from 0 to 1.
#[derive(Serialize)]
struct Point {
    x: f64,
    first_pass: f64,
    valid: f64,
    count: u64,
}

#[derive(Serialize)]
struct Chart {
    title: &'static str,
    bars: Vec<(String, u64)>,
    most: u64,
}

impl Chart {
    fn new(title: &'static str, bars: impl Iterator<Item = (String, u64)>) -> Self {
        let bars: Vec<_> = bars.collect();
        Self { title, most: bars.iter().map(|(_, count)| *count).max().unwrap_or(0), bars }
    }
}

/// Counts by period. The periods double in length as the span grows, so one pass will do.
#[derive(Default)]
struct Timeline {
    /// A period is 2 to this power milliseconds long.
    shift: u32,
    /// All, first-pass and valid.
    periods: BTreeMap<u64, [u64; 3]>,
    span: Option<(u64, u64)>,
}

impl Timeline {
    fn add(&mut self, record: &Record) {
        let at = record.time_ms;
        let (first, last) =
            *self.span.insert(self.span.map_or((at, at), |(first, last)| (first.min(at), last.max(at))));
        self.count(at >> self.shift, [1, record.first_pass.into(), (record.outcome == Outcome::Valid).into()]);
        while (last >> self.shift) - (first >> self.shift) >= MOST_PERIODS {
            self.shift += 1;
            std::mem::take(&mut self.periods).into_iter().for_each(|(period, counts)| self.count(period / 2, counts));
        }
    }

    fn count(&mut self, period: u64, counts: [u64; 3]) {
        self.periods.entry(period).or_default().iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
    }

    fn points(&self) -> Vec<Point> {
        let (first, last) = self.span.map_or((0, 0), |(first, last)| (first >> self.shift, last >> self.shift));
        let point = |(period, [count, first_pass, valid]): (&u64, &[u64; 3])| Point {
            x: if first == last { 0.5 } else { (period - first) as f64 / (last - first) as f64 },
            first_pass: *first_pass as f64 / *count as f64,
            valid: *valid as f64 / *count as f64,
            count: *count,
        };
        self.periods.iter().map(point).collect()
    }
}
