//! The counts of a run: its progress while it lasts, and then its summary.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use indicatif::{HumanCount, ProgressBar};
use repair_core::ErrorKind;

use crate::progress;
use crate::row::Row;

const ON_CUT_ANSWERS: &str = "\
a long answer needs a higher --max-output-tokens, or --chunk-bytes; a model that runs on fails sooner with a lower one";
const ON_LONG_TEXTS: &str = "a text that is too long for the model needs --chunk-bytes";

pub(super) struct Tally {
    documents: usize,
    values: usize,
    /// Of the values, those from an earlier run.
    earlier: usize,
    to_review: usize,
    /// By kind: how many, and the first with its id.
    failures: BTreeMap<String, (usize, String)>,
    input_tokens: u64,
    output_tokens: u64,
    bar: ProgressBar,
    elapsed: Duration,
}

impl Tally {
    pub(super) fn new(documents: usize) -> Self {
        Self {
            documents,
            values: 0,
            earlier: 0,
            to_review: 0,
            failures: BTreeMap::new(),
            input_tokens: 0,
            output_tokens: 0,
            bar: ProgressBar::hidden(),
            elapsed: Duration::ZERO,
        }
    }

    pub(super) fn add_earlier(&mut self, row: &Row) {
        self.earlier += 1;
        self.add_value(row);
    }

    pub(super) fn start(&mut self) {
        self.bar = progress::bar(self.left(), "documents");
    }

    pub(super) fn add(&mut self, row: &Row) {
        match &row.error {
            Some(error) => {
                let first = || (0, format!("{}: {}", row.id, error.message));
                self.failures.entry(error.kind.clone()).or_insert_with(first).0 += 1;
            }
            None => self.add_value(row),
        }
        self.input_tokens = self.input_tokens.saturating_add(row.usage.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(row.usage.output_tokens);
        if !self.bar.is_hidden() {
            self.bar.set_message(format!(", {} tokens, {} failed", HumanCount(self.tokens()), self.failed()));
            self.bar.inc(1);
        }
    }

    fn add_value(&mut self, row: &Row) {
        self.values += 1;
        self.to_review += usize::from(row.needs_review);
    }

    /// Takes the bar off the terminal while something else may write to it.
    pub(super) fn aside<R>(&self, write: impl FnOnce() -> R) -> R {
        if self.bar.is_hidden() { write() } else { self.bar.suspend(write) }
    }

    pub(super) fn finish(&mut self) {
        self.elapsed = self.bar.elapsed();
        self.bar.finish_and_clear();
    }

    fn tokens(&self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }

    fn failed(&self) -> usize {
        self.failures.values().map(|(count, _)| count).sum()
    }

    pub(super) fn left(&self) -> usize {
        self.documents - self.values - self.failed()
    }

    pub(super) fn is_complete(&self) -> bool {
        self.values == self.documents
    }
}

impl fmt::Display for Tally {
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
        let [input, output] = [self.input_tokens, self.output_tokens].map(HumanCount);
        write!(f, "; {input} tokens in and {output} out, {:.1} s", self.elapsed.as_secs_f64())?;
        for (kind, (count, first)) in &self.failures {
            write!(f, "\n  {count} {kind}, such as {}", first.replace('\n', " "))?;
        }
        for (kind, advice) in [(ErrorKind::Truncated, ON_CUT_ANSWERS), (ErrorKind::InputTooLarge, ON_LONG_TEXTS)] {
            if self.failures.contains_key(&kind.to_string()) {
                write!(f, "\n{advice}")?;
            }
        }
        Ok(())
    }
}
