use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Mutex, PoisonError};

use super::stats::entry;
use super::{Observation, Observer, Record, Stats};
use crate::util::text::{cap, one_line};

const PATHS_SHOWN: usize = 10;

/// [`Stats`] in all, and by type, model and prompt label. It displays as a table.
///
/// Collect it from records, or let `Arc<Mutex<Summary>>` observe an extractor. Its memory is bounded: after 256
/// types, models or labels, the rest count as `(other)`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Summary {
    total: Stats,
    by_type: BTreeMap<String, Stats>,
    by_model: BTreeMap<String, Stats>,
    by_label: BTreeMap<String, Stats>,
}

impl Summary {
    /// A summary of nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Counts one more extraction.
    pub fn add(&mut self, record: &Record) {
        self.total.add(record);
        entry(&mut self.by_type, &record.type_name).add(record);
        for (groups, name) in [(&mut self.by_model, &record.model), (&mut self.by_label, &record.label)] {
            name.iter().for_each(|name| entry(groups, name).add(record));
        }
    }

    /// Over all records.
    pub fn total(&self) -> &Stats {
        &self.total
    }

    /// By the type's name.
    pub fn by_type(&self) -> &BTreeMap<String, Stats> {
        &self.by_type
    }

    /// By model, for records that name one.
    pub fn by_model(&self) -> &BTreeMap<String, Stats> {
        &self.by_model
    }

    /// By prompt label, for records that have one.
    pub fn by_label(&self) -> &BTreeMap<String, Stats> {
        &self.by_label
    }

    /// The table's cells, headings first.
    pub(super) fn table(&self) -> Vec<[String; 9]> {
        let headings =
            ["", "count", "first pass", "final", "retried", "repaired", "mean retries", "parsed", "tokens/valid"];
        let groups = [("type", &self.by_type), ("model", &self.by_model), ("label", &self.by_label)];
        let groups = groups.into_iter().flat_map(|(kind, groups)| {
            groups.iter().map(move |(name, stats)| (format!("{kind} {}", cap(&one_line(name), 40)), stats))
        });
        let row = |(name, stats): (String, &Stats)| {
            let number = |value: Option<f64>, digits| value.map_or("-".into(), |value| format!("{value:.digits$}"));
            [
                name,
                stats.extractions().to_string(),
                percent(stats.first_pass_rate()),
                percent(stats.final_rate()),
                percent(stats.retry_rate()),
                percent(stats.repair_success_rate()),
                number(stats.mean_retries(), 2),
                percent(stats.parse_rate()),
                number(stats.tokens_per_valid_value(), 0),
            ]
        };
        [headings.map(String::from)]
            .into_iter()
            .chain([("all".to_owned(), &self.total)].into_iter().chain(groups).map(row))
            .collect()
    }
}

pub(super) fn percent(rate: Option<f64>) -> String {
    rate.map_or("-".into(), |rate| format!("{:.1}%", rate * 100.0))
}

impl FromIterator<Record> for Summary {
    fn from_iter<I: IntoIterator<Item = Record>>(records: I) -> Self {
        let mut summary = Self::new();
        summary.extend(records);
        summary
    }
}

impl Extend<Record> for Summary {
    fn extend<I: IntoIterator<Item = Record>>(&mut self, records: I) {
        records.into_iter().for_each(|record| self.add(&record));
    }
}

impl Observer for Mutex<Summary> {
    fn observe(&self, seen: &Observation<'_>) {
        self.lock().unwrap_or_else(PoisonError::into_inner).add(seen.record());
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (table, total) = (self.table(), &self.total);
        let width = |column: usize| table.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let widths: Vec<_> = (0..table[0].len()).map(width).collect();
        for (index, row) in table.iter().enumerate() {
            write!(f, "{}{:<2$}", if index == 0 { "" } else { "\n" }, row[0], widths[0])?;
            row.iter().zip(&widths).skip(1).try_for_each(|(cell, width)| write!(f, "  {cell:>width$}"))?;
        }
        let tenth = |(index, count): (usize, &u64)| (format!("0.{index}+"), *count);
        counts(f, "outcomes", total.outcomes().iter().map(|(name, count)| (name, *count)))?;
        counts(f, "attempts", total.attempts_histogram().iter().copied().enumerate())?;
        counts(f, "layers", total.faults_by_layer().iter().map(|(name, count)| (name, *count)))?;
        counts(f, "codes", total.faults_by_code().iter().map(|(name, count)| (name, *count)))?;
        counts(f, "top paths", first_paths(total.top_paths()))?;
        counts(f, "confidence", total.confidence_histogram().iter().enumerate().map(tenth))?;
        if total.cached_tokens() > 0 {
            let share = percent(total.cache_rate());
            write!(f, "\n{:<11} {} input tokens, {share}", "cached", total.cached_tokens())?;
        }
        if total.review_rate().is_some() {
            write!(f, "\n{:<11} {} of the values need review", "review", percent(total.review_rate()))?;
        }
        counts(f, "in doubt", first_paths(total.top_doubted_paths()))
    }
}

fn first_paths(paths: Vec<(&str, u64)>) -> impl Iterator<Item = (String, u64)> {
    paths.into_iter().take(PATHS_SHOWN).map(|(path, count)| (one_line(path), count))
}

fn counts(
    f: &mut fmt::Formatter<'_>,
    title: &str,
    counts: impl Iterator<Item = (impl fmt::Display, u64)>,
) -> fmt::Result {
    let counts: Vec<_> =
        counts.filter(|(_, count)| *count > 0).map(|(name, count)| format!("{name}: {count}")).collect();
    if counts.is_empty() { Ok(()) } else { write!(f, "\n{title:<11} {}", counts.join(", ")) }
}
