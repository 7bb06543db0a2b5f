//! Runs the whole loop on each row.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use indicatif::ProgressIterator;
use repair_core::{Error, ErrorKind, Extracted, Extractor, Mode, Repairable};
use serde::Serialize;

use crate::score::{self, Outcome};
use crate::tasks::{self, FIRST_LIMIT, INSTRUCTION, NAMES, Row, grounded, plain};
use crate::{Failure, Rows, review};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Use Mode::Text instead of the client's default.
    #[arg(long)]
    text: bool,
    /// Show two examples, from rows 91 to 100.
    #[arg(long)]
    examples: bool,
    /// Use the types with grounded(or_none).
    #[arg(long)]
    grounded: bool,
    /// Ask for token probabilities.
    #[arg(long)]
    log_probabilities: bool,
    /// Also write each row's outcome to this file.
    #[arg(long)]
    out: Option<PathBuf>,
}

pub(crate) async fn run(rows: &Rows, options: &Options) -> Result<String, Failure> {
    let [book, place, booking] = NAMES;
    if let Some(path) = &options.out {
        File::create(path)?;
    }
    let outcomes = if options.grounded {
        [
            task::<grounded::RateBook>(book, rows, options).await?,
            task::<grounded::Restaurant>(place, rows, options).await?,
            task::<grounded::Booking>(booking, rows, options).await?,
        ]
    } else {
        [
            task::<plain::RateBook>(book, rows, options).await?,
            task::<plain::Restaurant>(place, rows, options).await?,
            task::<plain::Booking>(booking, rows, options).await?,
        ]
    };
    let outcomes: Vec<_> = outcomes.into_iter().flatten().collect();
    score::table(&rows.tasks, &outcomes)
}

async fn task<T: Repairable + Serialize + Send>(
    name: &str,
    rows: &Rows,
    options: &Options,
) -> Result<Vec<Outcome>, Failure> {
    let all = tasks::rows(&rows.tasks, name)?;
    let examples = if options.examples { tasks::examples(&all)? } else { Vec::new() };
    let extractor =
        Extractor::new(rows.client()).instructions(INSTRUCTION).temperature(0.0).max_output_tokens(FIRST_LIMIT);
    let extractor = if options.text { extractor.mode(Mode::Text) } else { extractor };
    let extractor = if options.log_probabilities { extractor.log_probabilities() } else { extractor };
    let mut outcomes = Vec::new();
    for row in rows.chosen(&all)?.iter().progress() {
        let mut call = extractor.extract::<T>(&row.text);
        for example in &examples {
            call = call.example(&example.text, &T::deserialize(&example.gold)?);
        }
        let outcome = outcome(name, row, call.with_report().await)?;
        if let Some(path) = &options.out {
            writeln!(File::options().append(true).open(path)?, "{}", serde_json::to_string(&outcome)?)?;
        }
        outcomes.push(outcome);
    }
    Ok(outcomes)
}

/// A failure of the server or the set-up says nothing of the extraction, and ends the run.
pub(crate) fn outcome<T: Serialize>(
    task: &str,
    row: &Row,
    result: Result<Extracted<T>, Error>,
) -> Result<Outcome, Failure> {
    let (value, report) = match result {
        Ok(done) => (Some(serde_json::to_value(done.value)?), done.report),
        Err(error) if matches!(error.kind(), ErrorKind::Transport | ErrorKind::Config) => return Err(error.into()),
        Err(error) => (None, error.report().clone()),
    };
    Ok(Outcome {
        task: task.into(),
        id: row.id.clone(),
        value,
        calls: report.attempts().len() as u64,
        tokens: report.usage().total_tokens(),
        evidence: review::evidence(&report),
    })
}
