use std::num::NonZeroU64;
use std::path::PathBuf;

use indicatif::{HumanCount, ProgressBar};
use repair_core::{ErrorKind, Parser, Profile};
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
    /// JSONL, or a table if it ends in .csv or .tsv; a second run does only what is missing, failed or changed [default: standard output]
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
    let bar = progress::bar("documents");
    let summary = arguments.extract(parser, &bar).await;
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
    Ok(status)
}

impl Arguments {
    async fn extract(&self, parser: Parser<Value>, bar: &ProgressBar) -> anyhow::Result<Summary> {
        let profile = self.profile.as_ref().map(Profile::load).transpose()?;
        let job = self.job(bar)?;
        #[cfg(feature = "temporal")]
        if self.temporal.address.is_some() {
            return self.submit(job, parser, bar).await;
        }
        let mut plan = self.model.extractor()?.plan().parser(parser).spec(self.settings.spec(&self.schema));
        if let Some(profile) = profile {
            plan = plan.profile(profile);
        }
        let target = Target { schema: plan.schema().clone(), plan: Some(plan.digest().await?) };
        Ok(open(job, target, bar)?.run(&plan).await?)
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
        for path in self.model.files().chain(self.profile.as_deref()) {
            job = job.uses(path);
        }
        if let Some(path) = &self.out {
            job = job.out(path);
        }
        if let Some(page) = &self.review {
            job = job.review(page);
        }
        if let Some(tokens) = self.total_token_budget {
            job = job.token_budget(tokens.get());
        }
        Ok(job)
    }

    #[cfg(feature = "temporal")]
    async fn submit(&self, job: Job, parser: Parser<Value>, bar: &ProgressBar) -> anyhow::Result<Summary> {
        use crate::temporal::{Order, Submitter};

        let model::Arguments { model, concurrency, requests_per_minute, cache, ledger } = &self.model;
        if requests_per_minute.is_some() || cache.is_some() || ledger.is_some() {
            anyhow::bail!("with --temporal, give --requests-per-minute, --cache and --ledger to `repair worker`");
        }
        if model.is_some() {
            progress::say("with --temporal, the model is the one that the workers were started with");
        }
        let order = Order {
            schema: self.schema.text()?,
            spec: self.settings.spec(&self.schema),
            profile: self.profile.as_deref().map(inputs::read_text).transpose()?,
        };
        let schema = parser.schema().clone();
        let submitter = Submitter::connect(&self.temporal, order, schema.digest()).await?;
        // Only earlier rows need the workers' word before the inputs are checked.
        let has_earlier_rows = self.out.as_ref().is_some_and(|out| out.metadata().is_ok_and(|file| file.len() > 0));
        let plan = if has_earlier_rows { Some(submitter.plan().await?) } else { None };
        let job = open(job, Target { schema, plan }, bar)?;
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
