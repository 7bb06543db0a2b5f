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
        self.earlier += 1;
        self.add_value(row);
    }

    pub(crate) fn add(&mut self, row: &Row) {
        match &row.error {
            Some(error) => {
                let first = || (0, format!("{}: {}", row.id, error.message));
                self.failures.entry(error.kind.clone()).or_insert_with(first).0 += 1;
            }
            None => self.add_value(row),
        }
        self.usage = self.usage + row.usage;
    }

    fn add_value(&mut self, row: &Row) {
        self.values += 1;
        self.to_review += usize::from(row.needs_review);
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {} documents have a value", self.values, self.documents)?;
        let counts = [
            (self.earlier, "from an earlier run"),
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
