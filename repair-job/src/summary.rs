use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use repair_core::client::Usage;

use crate::{Row, Stop};

/// The counts of a job, while it runs and at its end. It displays as a few lines for a person.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Summary {
    /// How many documents the inputs hold.
    pub documents: usize,
    /// How many of them have a value.
    pub values: usize,
    /// Of the values, those from an earlier run.
    pub earlier: usize,
    /// Of the values, those that need review.
    pub to_review: usize,
    /// Of the values, those that a person has saved.
    pub reviewed: usize,
    /// Of the values, those of a file that is equal to another.
    pub copies: usize,
    /// For each kind of failure, how many there are, and the first with its id.
    pub failures: BTreeMap<String, (usize, String)>,
    /// What this run has cost.
    pub usage: Usage,
    /// How long its documents took.
    pub elapsed: Duration,
    /// Why it has ended before its inputs did.
    pub stop: Option<Stop>,
    /// What a person should know beside the counts, such as which earlier rows are redone. One sentence each.
    pub notices: Vec<String>,
    /// The review pages that were written.
    pub pages: Vec<PathBuf>,
}

impl Summary {
    /// How many documents have failed.
    pub fn failed(&self) -> usize {
        self.failures.values().map(|(count, _)| count).sum()
    }

    /// How many documents have no row yet.
    pub fn left(&self) -> usize {
        self.documents.saturating_sub(self.values + self.failed())
    }

    /// Whether every document has a value.
    pub fn is_complete(&self) -> bool {
        self.values == self.documents
    }

    pub(crate) fn add_earlier(&mut self, row: &Row) {
        self.earlier += usize::from(row.error.is_none());
        self.count(row);
    }

    pub(crate) fn add(&mut self, row: &Row) {
        self.count(row);
        self.usage = self.usage + row.usage;
        // Rows from a pipe are not counted beforehand.
        self.documents = self.documents.max(self.values + self.failed());
    }

    fn count(&mut self, row: &Row) {
        match &row.error {
            Some(error) => {
                let first = || (0, format!("{}: {}", row.id, error.message));
                self.failures.entry(error.kind.clone()).or_insert_with(first).0 += 1;
            }
            None => self.add_value(row),
        }
    }

    fn add_value(&mut self, row: &Row) {
        self.values += 1;
        self.to_review += usize::from(row.needs_review);
        self.reviewed += usize::from(row.reviewed);
        self.copies += usize::from(row.copy_of.is_some());
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {} documents have a value", self.values, self.documents)?;
        let counts = [
            (self.earlier, "from an earlier run"),
            (self.reviewed, "reviewed"),
            (self.copies, "copied from an equal file"),
            (self.to_review, "to review"),
            (self.failed(), "failed"),
            (self.left(), "not done"),
        ];
        for (count, words) in counts.into_iter().filter(|(count, _)| *count > 0) {
            write!(f, ", {count} {words}")?;
        }
        let [input, output] = [self.usage.input_tokens(), self.usage.output_tokens()];
        write!(f, "; {input} tokens in and {output} out, {:.1} s", self.elapsed.as_secs_f64())?;
        for (kind, (count, first)) in &self.failures {
            write!(f, "\n  {count} {kind}, such as {}", first.replace('\n', " "))?;
        }
        self.notices.iter().try_for_each(|notice| write!(f, "\n{notice}"))
    }
}

/// What a job would do, from [`Job::estimate`](crate::Job::estimate).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Estimate {
    /// The counts that are known beforehand, and the notices.
    pub summary: Summary,
    /// How many documents would be extracted.
    pub to_extract: usize,
    /// How many more cannot be read.
    pub unreadable: usize,
    /// About how many tokens their first requests have; see [`Plan::input_tokens`](repair_core::Plan::input_tokens).
    pub input_tokens: u64,
}

impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { summary, to_extract, unreadable, input_tokens } = self;
        write!(f, "{to_extract} of {} documents would be extracted, ", summary.documents)?;
        write!(f, "with about {input_tokens} tokens in before any repair")?;
        if *unreadable > 0 {
            write!(f, "; {unreadable} cannot be read")?;
        }
        summary.notices.iter().try_for_each(|notice| write!(f, "\n{notice}"))
    }
}
