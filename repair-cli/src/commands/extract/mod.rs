mod batch;
mod sinks;
mod tally;

use std::collections::HashSet;
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::{Stream, StreamExt, stream};
use repair_core::Profile;
use tokio::sync::mpsc;

use self::sinks::Sinks;
use self::tally::Tally;
use crate::digest::Digest;
use crate::input::{Document, Inputs};
use crate::output::Output;
use crate::review::Review;
use crate::schema::Schema;
use crate::settings::Settings;
use crate::stop::Stop;
use crate::{Status, input, model, progress, schema};

/// So many documents are read ahead of the model.
const READ_AHEAD: usize = 32;

/// Extracts one checked row from each document.
#[derive(clap::Args)]
#[command(after_help = EXAMPLE)]
#[cfg_attr(feature = "temporal", command(mut_arg("concurrency", |it| it.help(ON_CONCURRENCY))))]
pub(crate) struct Arguments {
    #[command(flatten)]
    schema: schema::Arguments,
    /// JSONL, or CSV if it ends in .csv; a second run does only what is missing or failed [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Writes an HTML page on which a person checks the fields, and saves them as labelled rows
    #[arg(long, value_name = "PAGE")]
    review: Option<PathBuf>,
    /// Extracts as `repair tune` has found best, and with its error rate
    #[arg(long, value_name = "FILE")]
    profile: Option<PathBuf>,
    /// Stops the run once it has cost so many tokens
    #[arg(long, value_name = "N")]
    total_token_budget: Option<NonZeroU64>,
    #[command(flatten)]
    inputs: input::Arguments,
    #[command(flatten)]
    model: model::Arguments,
    #[command(flatten)]
    settings: Settings,
    #[cfg(feature = "temporal")]
    #[command(flatten)]
    temporal: crate::temporal::Arguments,
}

#[cfg(feature = "temporal")]
const ON_CONCURRENCY: &str =
    "The most model calls at a time [default: 8]; with --temporal, the most unfinished documents [default: 256]";

const EXAMPLE: &str = "\
Examples:
  repair extract --schema invoice.json --out rows.csv --review review.html invoices/
  repair extract --schema ticket.json --model ollama/llama3.2 --column body tickets.csv";

pub(crate) async fn run(arguments: Arguments) -> anyhow::Result<Status> {
    let schema = arguments.schema.load()?;
    let profile = arguments.profile.as_ref().map(Profile::load).transpose()?;
    let inputs = Arc::new(Inputs::find(&arguments.inputs, &arguments.own_files())?);
    let mut wanted = inputs.survey()?;
    let mut review = arguments.review.as_ref().map(|page| Review::new(page, wanted.len())).transpose()?;
    let mut tally = Tally::new(wanted.len());
    let output = match &arguments.out {
        None => Output::standard(),
        Some(path) => Output::open(path, &schema, &mut wanted, |row| {
            tally.add_earlier(&row);
            if let Some(review) = &mut review {
                review.add(row);
            }
        })?,
    };

    let mut sinks = Sinks { schema_hash: schema.hash.clone(), output, review, tally };
    let mut stop = None;
    if !wanted.is_empty() {
        (sinks, stop) = arguments.extract(read_ahead(Arc::clone(&inputs), wanted), &schema, profile, sinks).await?;
    }

    let Sinks { review, tally, .. } = sinks;
    let status = match stop {
        Some(stop) => stop.report()?,
        None if tally.is_complete() => Status::Success,
        None => Status::Incomplete,
    };
    progress::say(&tally);
    if !tally.is_complete() && arguments.out.is_some() {
        progress::say("the same command again does only what is missing or failed");
    }
    if let Some(review) = review {
        review.write(&inputs, &schema)?;
    }
    Ok(status)
}

impl Arguments {
    async fn extract(
        &self,
        documents: impl Stream<Item = Document> + Send + 'static,
        schema: &Schema,
        profile: Option<Profile>,
        sinks: Sinks,
    ) -> anyhow::Result<(Sinks, Option<Stop>)> {
        #[cfg(feature = "temporal")]
        if self.temporal.address.is_some() {
            let model::Arguments { model, concurrency, requests_per_minute, cache, ledger } = &self.model;
            if requests_per_minute.is_some() || cache.is_some() || ledger.is_some() {
                anyhow::bail!("with --temporal, give --requests-per-minute, --cache and --ledger to `repair worker`");
            }
            if model.is_some() {
                progress::say("with --temporal, the model is the one that the workers were started with");
            }
            let profile = self.profile.as_deref();
            let submitter =
                crate::temporal::Submitter::connect(&self.temporal, schema, &self.settings, profile).await?;
            let outcomes = submitter.run(documents, concurrency.map(Into::into));
            let (sinks, stop) = sinks.take(outcomes.map(sinks::Finished::of), self.total_token_budget).await?;
            submitter.finish(stop.as_ref()).await;
            return Ok((sinks, stop));
        }
        let extractor = self.settings.apply(self.model.extractor().await?, profile.is_some());
        sinks.take(batch::run(&extractor, schema, profile, self, documents), self.total_token_budget).await
    }

    fn own_files(&self) -> Vec<&Path> {
        let optional = [&self.out, &self.review, &self.profile, &self.model.cache, &self.model.ledger];
        optional.into_iter().flatten().chain([&self.schema.schema]).map(PathBuf::as_path).collect()
    }
}

/// The wanted documents, read on a thread of their own. An error means that a file has changed since the survey.
fn read_ahead(inputs: Arc<Inputs>, mut wanted: HashSet<Digest>) -> impl Stream<Item = Document> + Send + 'static {
    let (sender, mut receiver) = mpsc::channel(READ_AHEAD);
    std::thread::spawn(move || {
        let read = inputs.for_each(|entry| {
            if wanted.remove(&Digest::of(&entry.id)) {
                sender.blocking_send(entry.read()).map_err(|_| anyhow::anyhow!("the run has ended"))?;
            }
            Ok(())
        });
        if let Err(error) = read
            && !sender.is_closed()
        {
            progress::say(format_args!("error: {error:#}"));
        }
    });
    // Several at once, so that the reader is not woken for each.
    stream::poll_fn(move |context| receiver.poll_recv(context)).ready_chunks(READ_AHEAD).flat_map(stream::iter)
}
