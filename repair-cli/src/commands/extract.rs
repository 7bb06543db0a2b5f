use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use indicatif::{HumanCount, ProgressBar};
use repair_core::{ErrorKind, Plan, Profile};
use repair_job::{Job, OpenJob, Summary, Target};
use serde_json::Value;

use crate::{Status, inputs, model, progress, schema, settings, stop};

const ON_CUT_ANSWERS: &str = "\
a long answer needs a higher --max-output-tokens, or --chunk-bytes";

/// Extracts one checked row from each document.
#[derive(clap::Args)]
#[command(after_help = EXAMPLE)]
#[cfg_attr(feature = "temporal", command(mut_arg("concurrency", |it| it.help(ON_CONCURRENCY))))]
pub(crate) struct Arguments {
    #[command(flatten)]
    schema: schema::Arguments,
    /// A file that ends in .jsonl, .csv, .tsv or .xlsx; a second run does only what is missing, failed or changed [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Gives the table one row for each item of this list
    #[arg(long, value_name = "PATH")]
    rows_of: Option<String>,
    /// Keeps the best value of a failed document in its row, beside the error
    #[arg(long)]
    drafts: bool,
    /// Writes an HTML page on which a person checks the fields, and saves them as labelled rows
    #[arg(long, value_name = "PAGE")]
    review: Option<PathBuf>,
    /// Puts only so many documents on the page, drawn at random, and asks for each of their fields
    #[arg(long, value_name = "N", requires = "review")]
    review_sample: Option<NonZeroUsize>,
    /// Labelled rows, such as the page saves; each of their documents gets its reviewed value, and costs no call
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,
    /// Labelled rows to show the model as worked examples
    #[arg(long, value_name = "FILE", conflicts_with = "profile")]
    examples: Option<PathBuf>,
    /// Extracts as `repair tune` has found best, and with its error rate
    #[arg(long, value_name = "FILE")]
    profile: Option<PathBuf>,
    /// Says how many documents and tokens the run would take, and calls no model
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    budget: stop::Budget,
    #[command(flatten)]
    inputs: inputs::Arguments,
    #[command(flatten)]
    model: model::Arguments,
    #[command(flatten)]
    settings: settings::Arguments,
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
    let parser = arguments.schema.parser()?;
    let profile = super::profile(arguments.profile.as_deref())?;
    let bar = progress::bar("documents");
    let job = arguments.job(&bar)?;
    let model =
        arguments.model.model(!arguments.is_submitted() && profile.as_ref().is_none_or(Profile::needs_model))?;
    let mut plan = model.extractor()?.plan().parser(parser).spec(arguments.settings.spec(&arguments.schema));
    if let Some(profile) = profile {
        plan = plan.profile(profile);
    }
    if let Some(path) = &arguments.examples {
        plan = plan.examples(&super::labelled(path, &arguments.schema, &arguments.inputs.reading.reader())?);
    }
    if arguments.dry_run {
        writeln!(io::stdout(), "{}", job.estimate(&plan).await?)?;
        return Ok(Status::Success);
    }
    let summary = arguments.extract(job, &plan, &bar).await;
    bar.finish_and_clear();
    let summary = summary?;

    let status = match summary.stop.clone() {
        Some(stop) => stop::report(stop)?,
        None if summary.is_complete() => Status::Success,
        None => Status::Incomplete,
    };
    progress::say(&summary);
    if summary.failures.contains_key(ErrorKind::Truncated.as_str()) {
        progress::say(ON_CUT_ANSWERS);
    }
    if !summary.is_complete() && arguments.out.is_some() {
        progress::say("the same command again does only what is missing or failed");
    }
    for page in &summary.pages {
        progress::say(format_args!("to review, open {} in a browser", page.display()));
    }
    Ok(model.report_lost_writes(status))
}

impl Arguments {
    fn is_submitted(&self) -> bool {
        #[cfg(feature = "temporal")]
        return self.temporal.address.is_some();
        #[cfg(not(feature = "temporal"))]
        false
    }

    async fn extract(&self, job: Job, plan: &Plan<Value>, bar: &ProgressBar) -> anyhow::Result<Summary> {
        #[cfg(feature = "temporal")]
        if self.is_submitted() {
            return self.submit(job, plan, bar).await;
        }
        let target = Target::of(plan).await?;
        // Standard input may keep it waiting.
        Ok(tokio::task::block_in_place(|| open(job, target, bar))?.run(plan).await?)
    }

    fn job(&self, bar: &ProgressBar) -> anyhow::Result<Job> {
        let shown = bar.clone();
        let show = move |_: &_, summary: &Summary| {
            if !shown.is_hidden() {
                shown.set_message(format!(
                    ", {} tokens, {} failed",
                    HumanCount(summary.usage.total_tokens()),
                    summary.failed()
                ));
                shown.inc(1);
            }
        };
        let mut job = Job::new(self.inputs.inputs()?)
            .concurrency(self.model.concurrency())
            .writer(progress::Beside(bar.clone()))
            .stop_on(stop::interruption())
            .on_row(show)
            .uses(&self.schema.schema);
        let read = [&self.profile, &self.labels, &self.examples].into_iter().flatten();
        for path in self.model.files().chain(read.map(PathBuf::as_path)) {
            job = job.uses(path);
        }
        if let Some(path) = &self.labels {
            job = job.labels(super::labelled(path, &self.schema, &self.inputs.reading.reader())?);
        }
        if let Some(list) = &self.rows_of {
            job = job.rows_of(list);
        }
        if let Some(documents) = self.review_sample {
            job = job.review_sample(documents.get());
        }
        if self.drafts {
            job = job.drafts();
        }
        if let Some(path) = &self.out {
            job = job.out(path);
        }
        if let Some(page) = &self.review {
            job = job.review(page);
        }
        if let Some(tokens) = self.budget.tokens() {
            job = job.token_budget(tokens);
        }
        Ok(job)
    }

    #[cfg(feature = "temporal")]
    async fn submit(&self, job: Job, plan: &Plan<Value>, bar: &ProgressBar) -> anyhow::Result<Summary> {
        use crate::temporal::{Order, Submitter};

        let model::Arguments { model, escalate_to, concurrency, requests_per_minute, cache, ledger } = &self.model;
        if requests_per_minute.is_some() || cache.is_some() || ledger.is_some() || !escalate_to.is_empty() {
            anyhow::bail!(
                "with --temporal, give --requests-per-minute, --escalate-to, --cache and --ledger to `repair worker`"
            );
        }
        anyhow::ensure!(self.examples.is_none(), "with --temporal, examples come from a --profile");
        if model.is_some() {
            progress::say("with --temporal, the model is the one that the workers were started with");
        }
        let order = Order {
            schema: self.schema.text()?,
            spec: self.settings.spec(&self.schema),
            profile: self.profile.as_deref().map(inputs::read_text).transpose()?,
        };
        let submitter = Submitter::connect(&self.temporal, order, plan.schema().digest()).await?;
        let mut target = Target::new(plan);
        // Only earlier rows need the workers' word before the inputs are checked.
        if job.has_earlier_rows(plan.schema())? {
            target.plan = Some(submitter.plan().await?);
        }
        let job = open(job, target, bar)?;
        let summary = job.run_on(|entries| submitter.run(entries, concurrency.map(Into::into))).await?;
        submitter.finish(summary.stop.as_ref()).await;
        Ok(summary)
    }
}

/// Says what will be redone before anything is spent.
fn open(job: Job, target: Target, bar: &ProgressBar) -> anyhow::Result<OpenJob> {
    let mut job = job.open(target)?;
    for notice in job.take_notices() {
        progress::say(notice);
    }
    progress::start(bar, job.summary().left());
    Ok(job)
}
