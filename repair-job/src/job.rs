use std::collections::HashSet;
use std::fmt;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::future::BoxFuture;
use futures_util::stream::BoxStream;
use futures_util::{Stream, StreamExt};
use repair_core::{Digest, Plan, Repairable, Schema};
use serde::Serialize;
use tokio::task::spawn_blocking;

use crate::error::{At, Error, Result};
use crate::input::Found;
use crate::output::{Output, Resume, replaced_rows_of};
use crate::own_files::check_distinct;
use crate::review::Review;
use crate::running::{Finished, Limits, RowHook, Sinks, read_ahead, through_plan};
use crate::{Entry, Inputs, Outcome, Row, Summary};

/// Many documents on their way to rows. See [the crate's example](crate).
#[must_use = "a job does nothing unless it is run"]
pub struct Job {
    inputs: Inputs,
    out: Option<PathBuf>,
    writer: Option<Box<dyn Write + Send>>,
    review: Option<PathBuf>,
    other_files: Vec<PathBuf>,
    concurrency: Option<usize>,
    limits: Limits,
    on_row: Option<RowHook>,
}

/// What a job's rows are for.
#[derive(Clone, Debug)]
pub struct Target {
    /// The schema of the values.
    pub schema: Schema,
    /// The [digest of the plan](Plan::digest). With `None`, no earlier row of this release holds.
    pub plan: Option<Digest>,
}

impl Job {
    /// A job on these paths, or on [`Inputs`] with settings of your own.
    pub fn new(inputs: impl Into<Inputs>) -> Self {
        Self {
            inputs: inputs.into(),
            out: None,
            writer: None,
            review: None,
            other_files: Vec::new(),
            concurrency: None,
            limits: Limits::default(),
            on_row: None,
        }
    }

    /// Writes the rows to this file as they finish: a table if it ends in `.csv` or `.tsv`, and else JSONL.
    ///
    /// A later run does only the documents that are missing from it, have failed or have changed, and those that were
    /// done under another plan.
    pub fn out(mut self, path: impl AsRef<Path>) -> Self {
        self.out = Some(path.as_ref().to_owned());
        self
    }

    /// Writes the rows here as JSONL, unless [`out`](Self::out) names a file.
    pub fn writer(mut self, writer: impl Write + Send + 'static) -> Self {
        self.writer = Some(Box::new(writer));
        self
    }

    /// Writes an HTML page at the end, on which a person checks the fields and saves them as labelled rows.
    pub fn review(mut self, page: impl AsRef<Path>) -> Self {
        self.review = Some(page.as_ref().to_owned());
        self
    }

    /// Names a file or folder that the run uses otherwise, such as a profile or a cache. It is no input even if it
    /// lies in a folder of inputs, and no output may replace it.
    pub fn uses(mut self, path: impl AsRef<Path>) -> Self {
        self.other_files.push(path.as_ref().to_owned());
        self
    }

    /// Sets how many model calls are in flight at most. The default is 8.
    pub fn concurrency(mut self, calls: usize) -> Self {
        self.concurrency = Some(calls);
        self
    }

    /// Stops the run once its rows have cost so many tokens.
    pub fn token_budget(mut self, tokens: u64) -> Self {
        self.limits.token_budget = Some(tokens);
        self
    }

    /// Stops the run when `signal` is ready. The rows so far are kept, and the review page is written.
    pub fn stop_on(mut self, signal: impl Future<Output = ()> + Send + 'static) -> Self {
        self.limits.interruption = Some(Box::pin(signal) as BoxFuture<'static, ()>);
        self
    }

    /// Calls `hook` with each new row once it is written, and with the counts so far.
    pub fn on_row(mut self, hook: impl FnMut(&Row, &Summary) + Send + 'static) -> Self {
        self.on_row = Some(Box::new(hook));
        self
    }

    /// Extracts a value from each document that needs it.
    ///
    /// # Errors
    ///
    /// As for [`open`](Self::open) and [`OpenJob::run`]. A document that fails is a row, and no error.
    pub async fn run<T: Repairable + Serialize + Send>(self, plan: &Plan<T>) -> Result<Summary> {
        let target = Target { schema: plan.schema().clone(), plan: Some(plan.digest().await?) };
        let opened = spawn_blocking(move || self.open(target)).await.map_err(Error::new)??;
        opened.run(plan).await
    }

    /// Does all that comes before the first call: it checks the files, and finds out which documents are left to do.
    ///
    /// # Errors
    ///
    /// If an input is missing or a file of rows is broken, or if an output would replace a file of another kind.
    pub fn open(self, target: Target) -> Result<OpenJob> {
        self.check_outputs()?;
        let replaced = self.out.as_deref().map(replaced_rows_of);
        let outputs = [&self.out, &replaced, &self.review].into_iter().flatten();
        let own_files: Vec<_> = outputs.chain(&self.other_files).map(PathBuf::as_path).collect();
        let reader = self.inputs.reader_digest();
        let spec = target.plan.map(|plan| spec_of(plan, reader));
        let inputs = Found::new(self.inputs.clone(), &own_files)?;
        let has_earlier_rows = self.out.as_ref().is_some_and(|out| out.metadata().is_ok_and(|file| file.len() > 0));
        let survey = inputs.survey(has_earlier_rows)?;

        let mut wanted: HashSet<_> = survey.keys().copied().collect();
        let mut summary = Summary { documents: wanted.len(), ..Summary::default() };
        let mut review = self.review.map(|page| Review::new(page, target.schema.clone(), wanted.len())).transpose()?;
        let schema = target.schema.digest();
        let output = match &self.out {
            None => Output::lines(self.writer.unwrap_or_else(|| Box::new(io::sink()))),
            Some(path) => {
                let mut keep = |key, row| {
                    wanted.remove(&key);
                    summary.add_earlier(&row);
                    if let Some(review) = &mut review {
                        review.add_earlier(key, row);
                    }
                };
                let mut resume = Resume::new(schema, spec, &survey, &mut keep);
                let output = Output::open(path, &target.schema, &mut resume)?;
                summary.notices = resume.notices(path);
                output
            }
        };
        let sinks = Sinks { plan: target.plan, reader, output, review, summary, on_row: self.on_row };
        Ok(OpenJob {
            inputs: Arc::new(inputs),
            wanted,
            schema,
            concurrency: self.concurrency,
            limits: self.limits,
            sinks,
        })
    }

    fn check_outputs(&self) -> Result<()> {
        let mut taken: Vec<_> = self.inputs.paths().chain(self.other_files.iter().map(PathBuf::as_path)).collect();
        if let Some(out) = &self.out {
            check_distinct(out, &taken).at(out.display())?;
            taken.push(out);
        }
        self.review.as_deref().map_or(Ok(()), |page| Review::check(page, &taken))
    }
}

/// The way in which a file is read shapes the answer too.
pub(crate) fn spec_of(plan: Digest, reader: Digest) -> Digest {
    Digest::of(format!("{plan} {reader}"))
}

impl fmt::Debug for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Job").field("inputs", &self.inputs).field("out", &self.out).finish_non_exhaustive()
    }
}

/// A [`Job`] that knows which documents are left to do, and has spent nothing yet.
#[must_use = "a job does nothing unless it is run"]
pub struct OpenJob {
    inputs: Arc<Found>,
    wanted: HashSet<Digest>,
    schema: Digest,
    concurrency: Option<usize>,
    limits: Limits,
    sinks: Sinks,
}

impl OpenJob {
    /// The counts so far: what is left to do, and what an earlier run has done.
    pub fn summary(&self) -> &Summary {
        &self.sinks.summary
    }

    /// Takes the summary's notices, to show them before the run spends anything.
    pub fn take_notices(&mut self) -> Vec<String> {
        std::mem::take(&mut self.sinks.summary.notices)
    }

    /// Extracts the documents that are left, in this process.
    ///
    /// # Errors
    ///
    /// If a row or the review page cannot be written.
    pub async fn run<T: Repairable + Serialize + Send>(self, plan: &Plan<T>) -> Result<Summary> {
        let schema = self.schema;
        let concurrency = self.concurrency;
        self.finish(|entries| through_plan(plan, schema, concurrency, entries)).await
    }

    /// Lets another engine extract the documents that are left. `engine` must give one outcome for each entry, with the
    /// digest of its plan as the row's `spec` unless the [`Target`] had one.
    ///
    /// # Errors
    ///
    /// As for [`run`](Self::run).
    pub async fn run_on<S: Stream<Item = Outcome>>(
        self,
        engine: impl FnOnce(BoxStream<'static, Entry>) -> S,
    ) -> Result<Summary> {
        self.finish(|entries| engine(entries).map(Finished::from)).await
    }

    async fn finish<S: Stream<Item = Finished>>(
        self,
        engine: impl FnOnce(BoxStream<'static, Entry>) -> S,
    ) -> Result<Summary> {
        let Self { inputs, wanted, limits, mut sinks, .. } = self;
        if !wanted.is_empty() {
            let (entries, reading) = read_ahead(Arc::clone(&inputs), wanted);
            sinks = sinks.take(engine(entries), limits).await?;
            // It has failed only if a file has changed since the survey.
            if sinks.summary.stop.is_none()
                && let Ok(Err(error)) = reading.await
            {
                sinks.summary.notices.push(format!("error: {error}"));
            }
        }
        let Sinks { review, mut summary, .. } = sinks;
        let writing = spawn_blocking(move || {
            review.map_or(Ok(()), |review| review.write(&inputs, &mut summary)).map(|()| summary)
        });
        writing.await.map_err(Error::new)?
    }
}

impl fmt::Debug for OpenJob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OpenJob").field("summary", self.summary()).finish_non_exhaustive()
    }
}
