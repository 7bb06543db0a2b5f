use std::io::{self, Write};
use std::path::PathBuf;

use repair_core::ErrorKind;

use crate::settings::Settings;
use crate::stop::{Stop, interruption};
use crate::{Status, model, output, progress, schema};

/// Learns a profile from labelled rows: examples, remedies, and which fields can go through unseen.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  repair tune --schema invoice.json --cache cache --out profile.json labelled.jsonl")]
pub(crate) struct Arguments {
    #[command(flatten)]
    schema: schema::Arguments,
    /// The share of the fields that need no review which may be wrong
    #[arg(long, value_name = "SHARE", default_value_t = 0.05)]
    max_error: f64,
    /// The most model calls [default: five for each row]
    #[arg(long, value_name = "N")]
    max_calls: Option<usize>,
    /// The profile, which holds some of the labelled texts
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// JSONL with id, text and the right value as gold, such as the review page saves
    labelled: PathBuf,
    #[command(flatten)]
    model: model::Arguments,
    #[command(flatten)]
    settings: Settings,
}

pub(crate) async fn run(arguments: Arguments) -> anyhow::Result<Status> {
    let rows = super::labelled(&arguments.labelled, arguments.schema.load()?)?;
    anyhow::ensure!(0.0 < arguments.max_error && arguments.max_error < 1.0, "--max-error is a share, such as 0.05");
    output::check_writable(&arguments.out)?;

    let extractor = arguments.settings.apply(arguments.model.extractor().await?, false);
    let bar = progress::bar(0, "calls at most");
    let shown = bar.clone();
    let mut call = extractor
        .tune(&rows)
        .max_error(arguments.max_error)
        .concurrency(arguments.model.concurrency())
        .requests_per_minute(arguments.model.requests_per_minute())
        .on_progress(move |calls, most| {
            shown.set_length(most as u64);
            shown.set_position(calls as u64);
        });
    if let Some(calls) = arguments.max_calls {
        call = call.max_calls(calls);
    }
    let ended = tokio::select! {
        result = call => result.map_err(|error| match error.kind() {
            ErrorKind::Config => Stop::Mistake(error.reason().to_owned()),
            _ => Stop::Failed(error.to_string()),
        }),
        stop = interruption() => Err(stop),
    };
    bar.finish_and_clear();
    match ended {
        Ok(profile) => {
            profile.save(&arguments.out)?;
            writeln!(io::stdout(), "{profile}")?;
            Ok(Status::Success)
        }
        Err(stop) => stop.report(),
    }
}
