//! Runs the whole loop on the rows of the three short tasks.

use indicatif::ProgressBar;
use repair_core::eval::Evaluation;
use repair_core::{Extractor, Mode, Repairable};
use serde::Serialize;

use crate::tasks::{self, FIRST_LIMIT, INSTRUCTION, NAMES, grounded, plain};
use crate::{Failure, Rows, score};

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
}

pub(crate) async fn run(rows: &Rows, options: &Options) -> Result<String, Failure> {
    let [book, place, booking] = NAMES;
    let evaluations = if options.grounded {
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
    Ok(score::tables(evaluations))
}

async fn task<T: Repairable + Serialize + Send>(
    name: &str,
    rows: &Rows,
    options: &Options,
) -> Result<Evaluation, Failure> {
    let all = tasks::rows(&rows.tasks, name)?;
    let extractor =
        Extractor::new(rows.client()?).instructions(INSTRUCTION).temperature(0.0).max_output_tokens(FIRST_LIMIT);
    let labelled = score::labelled::<T>(rows.chosen(&all)?)?;
    let bar = ProgressBar::new(labelled.len() as u64);
    let mut call = extractor.evaluate(&labelled).concurrency(rows.concurrency).on_progress(move |_, _| bar.inc(1));
    if options.text {
        call = call.mode(Mode::Text);
    }
    if options.log_probabilities {
        call = call.log_probabilities();
    }
    if options.examples {
        for example in tasks::examples(&all)? {
            call = call.example(&example.text, &T::deserialize(&example.gold)?);
        }
    }
    Ok(call.await)
}
