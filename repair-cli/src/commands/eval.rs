use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, bail};
use repair_core::Profile;
use repair_core::eval::Evaluation;
use repair_job::{Stop, check_output};

use crate::{Status, inputs, model, progress, schema, settings, stop};

/// Measures how many fields are right, on labelled rows.
#[derive(clap::Args)]
#[command(after_help = EXAMPLE)]
pub(crate) struct Arguments {
    #[command(flatten)]
    schema: schema::Arguments,
    /// Extracts as `repair tune` has found best; the exit status is 1 if the rows refute the profile's promise
    #[arg(long, value_name = "FILE")]
    profile: Option<PathBuf>,
    /// Other labelled rows, to show the model as worked examples
    #[arg(long, value_name = "FILE", conflicts_with = "profile")]
    examples: Option<PathBuf>,
    /// An earlier --out; the exit status is 1 if this run is worse than luck explains
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Saves the evaluation
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// JSONL with id, text or file, and the right value as gold, such as the review page saves
    labelled: PathBuf,
    #[command(flatten)]
    budget: stop::Budget,
    #[command(flatten)]
    reading: inputs::Reading,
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
    let rows = super::labelled(&arguments.labelled, &arguments.schema, &arguments.reading.reader())?;
    super::tell_of_outdated(&rows);
    match rows.len() - rows.checked() {
        0 => {}
        all if all == rows.len() => {
            bail!("each row has unchecked fields; `repair extract --review-sample` asks for them all")
        }
        some => progress::say(format_args!("left out, since they have unchecked fields: {some} rows")),
    }
    let profile = super::profile(arguments.profile.as_deref())?;
    let baseline = arguments.baseline.as_ref().map(Evaluation::load).transpose()?;
    if let Some(out) = &arguments.out {
        let read = [&arguments.labelled, &arguments.schema.schema]
            .into_iter()
            .chain(&arguments.profile)
            .chain(&arguments.examples);
        let others: Vec<_> = read.map(PathBuf::as_path).chain(arguments.model.files()).collect();
        check_output(out, &others, "an evaluation", |old| Evaluation::load(old).is_ok())?;
    }

    let model = arguments.model.model(profile.as_ref().is_none_or(Profile::needs_model))?;
    let (extractor, mut stops) =
        arguments.budget.watch(model.extractor()?.spec(arguments.settings.spec(&arguments.schema)));
    let bar = progress::bar("rows");
    progress::start(&bar, rows.checked());
    let shown = bar.clone();
    let mut call = extractor
        .evaluate(&rows)
        .concurrency(arguments.model.concurrency())
        .on_progress(move |done, _| shown.set_position(done as u64));
    if let Some(profile) = profile {
        call = call.profile(profile);
    }
    if let Some(path) = &arguments.examples {
        call = call.examples(&super::labelled(path, &arguments.schema, &arguments.reading.reader())?);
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
        let comparison =
            evaluation.compare(&baseline).context("the baseline has fewer than half of these rows' ids")?;
        writeln!(io::stdout(), "\n{comparison}")?;
        is_worse = comparison.is_regression();
    }
    let has_failed = is_worse || evaluation.refutes_promise() || evaluation.valid().value < 1.0;
    Ok(model.report_lost_writes(if has_failed { Status::Incomplete } else { Status::Success }))
}
