//! Tunes on each task's training rows, and measures on its other rows what each step adds.

use std::path::{Path, PathBuf};

use repair_core::client::Cached;
use repair_core::eval::Evaluation;
use repair_core::{Extractor, Profile, Repairable};
use serde_json::{Value, json};

use crate::tasks::{self, FIRST_LIMIT, INSTRUCTION, NAMES, plain};
use crate::{Failure, Rows, score};

/// Each step, and the remedies that come only after it.
const STEPS: [(&str, &[&str]); 3] =
    [("chosen examples", &["removes", "asks_again"]), ("with removal", &["asks_again"]), ("with a second ask", &[])];

#[derive(clap::Args)]
pub(crate) struct Options {
    /// A folder for the profiles, and for a cache of the replies.
    #[arg(long)]
    out: PathBuf,
    /// Stop before the rows that are measured on.
    #[arg(long)]
    only_tune: bool,
}

pub(crate) async fn run(rows: &Rows, options: &Options) -> Result<String, Failure> {
    let client = Cached::open(options.out.join("cache"), rows.client()?)?;
    let extractor = Extractor::new(client).instructions(INSTRUCTION).temperature(0.0).max_output_tokens(FIRST_LIMIT);
    let [book, place, booking] = NAMES;
    let by_task = [
        task::<plain::RateBook>(book, &extractor, rows, options).await?,
        task::<plain::Restaurant>(place, &extractor, rows, options).await?,
        task::<plain::Booking>(booking, &extractor, rows, options).await?,
    ];
    let mut text = String::new();
    for (step, (name, _)) in STEPS.iter().enumerate().take(by_task[0].len()) {
        text += &format!("# {name}\n\n{}\n", score::tables(by_task.each_ref().map(|steps| steps[step].clone())));
    }
    Ok(text)
}

async fn task<T: Repairable + Send>(
    name: &str,
    extractor: &Extractor,
    rows: &Rows,
    options: &Options,
) -> Result<Vec<Evaluation>, Failure> {
    let training = score::labelled::<T>(&tasks::rows(&rows.tasks, &format!("{name}-train"))?)?;
    let profile = extractor.tune(&training).concurrency(rows.concurrency).max_error(0.05).await?;
    println!("{profile}\n");
    let file = options.out.join(format!("{name}.json"));
    profile.save(&file)?;
    let mut evaluations = Vec::new();
    if !options.only_tune {
        let measured = score::labelled::<T>(rows.chosen(&tasks::rows(&rows.tasks, name)?)?)?;
        for (_, left_out) in STEPS {
            let call = extractor.evaluate(&measured).concurrency(rows.concurrency);
            evaluations.push(call.profile(without(&file, left_out)?).await);
        }
    }
    Ok(evaluations)
}

fn without(file: &Path, remedies: &[&str]) -> Result<Profile, Failure> {
    let mut stored: Value = serde_json::from_slice(&std::fs::read(file)?)?;
    for remedy in remedies {
        stored["lessons"][remedy] = json!([]);
    }
    let changed = file.with_extension("step");
    std::fs::write(&changed, stored.to_string())?;
    Ok(Profile::load(changed)?)
}
