use std::io::{self, Write};
use std::path::PathBuf;

use repair_core::{ErrorKind, Profile};
use repair_job::{Stop, check_output};

use crate::{Status, inputs, model, progress, schema, settings, stop};

/// Learns a profile from labelled rows: a reader that needs no model, examples, and which fields can go through unseen.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  repair tune --schema invoice.json --cache cache --out profile.json labelled.jsonl")]
pub(crate) struct Arguments {
    #[command(flatten)]
    schema: schema::Arguments,
    /// The share of the fields that need no review which may be wrong
    #[arg(long, value_name = "SHARE", default_value_t = 0.05)]
    max_error: f64,
    /// Makes no promise, for when the rows are too few; the ordinary doubts then decide what needs review
    #[arg(long, conflicts_with = "max_error")]
    no_promise: bool,
    /// The most model calls; with 0, the profile never loads or calls a model [default: five for each row]
    #[arg(long, value_name = "N")]
    max_calls: Option<usize>,
    /// The profile, which holds some of the labelled texts
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// JSONL with id, text or file, and the right value as gold, such as the review page saves; or result rows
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

pub(crate) async fn run(arguments: Arguments) -> anyhow::Result<Status> {
    let rows = super::labelled(&arguments.labelled, &arguments.schema, &arguments.reading.reader())?;
    super::tell_of_outdated(&rows);
    anyhow::ensure!(0.0 < arguments.max_error && arguments.max_error < 1.0, "--max-error is a share, such as 0.05");
    let read = [&arguments.labelled, &arguments.schema.schema].map(PathBuf::as_path);
    let others: Vec<_> = read.into_iter().chain(arguments.model.files()).collect();
    check_output(&arguments.out, &others, "a profile", |old| Profile::load(old).is_ok())?;

    let model = arguments.model.model(arguments.max_calls != Some(0))?;
    let (extractor, mut stops) =
        arguments.budget.watch(model.extractor()?.spec(arguments.settings.spec(&arguments.schema)));
    let bar = progress::bar("calls at most");
    let shown = bar.clone();
    let mut call =
        extractor.tune(&rows).max_error(arguments.max_error).concurrency(arguments.model.concurrency()).on_progress(
            move |calls, most| {
                shown.set_length(most as u64);
                shown.set_position(calls as u64);
            },
        );
    if let Some(calls) = arguments.max_calls {
        call = call.max_calls(calls);
    }
    if arguments.no_promise {
        call = call.no_promise();
    }
    let missing = call.missing_rows();
    if missing > 0 {
        progress::say(format_args!(
            "these rows cannot be enough for the promise: it needs at least {missing} more that are distinct and checked. \
             The profile will send every field to review; with --no-promise, the ordinary doubts decide."
        ));
    }
    progress::start(&bar, 0);
    let spent = async { while stops.recv().await.is_some_and(|stop| stop != Stop::Budget) {} };
    let mut ended = tokio::select! {
        () = spent => Err(Stop::Budget),
        result = call => result.map_err(|error| match error.kind() {
            ErrorKind::Config => Stop::Mistake(error.reason().to_owned()),
            _ => Stop::Failed(error.to_string()),
        }),
        () = stop::interruption() => Err(Stop::Interrupted),
    };
    if std::iter::from_fn(|| stops.try_recv().ok()).any(|stop| stop == Stop::Budget) {
        ended = Err(Stop::Budget);
    }
    bar.finish_and_clear();
    match ended {
        Ok(profile) => {
            profile.save(&arguments.out)?;
            writeln!(io::stdout(), "{profile}")?;
            Ok(model.report_lost_writes(Status::Success))
        }
        Err(stop) => stop::report(stop),
    }
}
