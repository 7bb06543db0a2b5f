use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use anyhow::Context;
use repair_core::Profile;
use repair_core::eval::Evaluation;
use repair_core::observe::Observation;
use repair_job::{Stop, Watch, check_output};
use tokio::sync::mpsc;

use crate::{Status, model, progress, schema, settings, stop};

/// Measures how many fields are right, on labelled rows.
#[derive(clap::Args)]
#[command(after_help = EXAMPLE)]
pub(crate) struct Arguments {
    #[command(flatten)]
    schema: schema::Arguments,
    /// Extracts as `repair tune` has found best
    #[arg(long, value_name = "FILE")]
    profile: Option<PathBuf>,
    /// An earlier --out; the exit status is 1 if this run is worse than luck explains
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Saves the evaluation
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// JSONL with id, text and the right value as gold, such as the review page saves
    labelled: PathBuf,
    #[command(flatten)]
    model: model::Arguments,
    #[command(flatten)]
    settings: settings::Arguments,
}

const EXAMPLE: &str = "\
Example:
  repair eval --schema invoice.json --out before.json labelled.jsonl
  repair eval --schema invoice.json --instructions \"Amounts are in euros.\" --baseline before.json labelled.jsonl";

pub(crate) async fn run(arguments: Arguments) -> anyhow::Result<Status> {
    let rows = super::labelled(&arguments.labelled, &arguments.schema)?;
    let profile = arguments.profile.as_ref().map(Profile::load).transpose()?;
    let baseline = arguments.baseline.as_ref().map(Evaluation::load).transpose()?;
    if let Some(out) = &arguments.out {
        let read = [&arguments.labelled, &arguments.schema.schema].into_iter().chain(&arguments.profile);
        let others: Vec<_> = read.map(PathBuf::as_path).chain(arguments.model.files()).collect();
        check_output(out, &others, "an evaluation", |old| Evaluation::load(old).is_ok())?;
    }

    let (stop, mut stops) = mpsc::unbounded_channel();
    let watch = Mutex::new(Watch::default());
    let extractor = arguments.model.extractor()?.spec(arguments.settings.spec(&arguments.schema));
    let extractor = extractor.observer(move |seen: &Observation<'_>| {
        let failure = seen.error().map(|error| (error.scope(), error.reason()));
        if let Some(found) = watch.lock().unwrap_or_else(PoisonError::into_inner).see(failure) {
            let _ = stop.send(found);
        }
    });
    let bar = progress::bar("rows");
    progress::start(&bar, rows.len());
    let shown = bar.clone();
    let mut call = extractor
        .evaluate(&rows)
        .concurrency(arguments.model.concurrency())
        .on_progress(move |done, _| shown.set_position(done as u64));
    if let Some(profile) = profile {
        call = call.profile(profile);
    }
    let ended = tokio::select! {
        biased;
        Some(stop) = stops.recv() => Err(stop),
        () = stop::interruption() => Err(Stop::Interrupted),
        evaluation = call => stops.try_recv().map_or(Ok(evaluation), Err),
    };
    bar.finish_and_clear();
    let evaluation = match ended {
        Ok(evaluation) => evaluation,
        Err(stop) => return stop::report(stop),
    };

    if let Some(path) = &arguments.out {
        evaluation.save(path)?;
    }
    write!(io::stdout(), "{evaluation}")?;
    let mut is_worse = false;
    if let Some(baseline) = baseline {
        let comparison = evaluation.compare(&baseline).context("the baseline has none of these rows' ids")?;
        writeln!(io::stdout(), "\n{comparison}")?;
        is_worse = comparison.is_regression();
    }
    Ok(if is_worse || evaluation.valid().value < 1.0 { Status::Incomplete } else { Status::Success })
}
