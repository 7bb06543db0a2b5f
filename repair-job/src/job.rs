use std::fmt;
use std::io::Write;
use std::path::{Path, PathBuf};

use futures_util::future::BoxFuture;
use repair_core::eval::Labelled;
use repair_core::{Digest, Document, Figure, Plan, Repairable, Schema};
use serde::Serialize;
use tokio::task::spawn_blocking;

use crate::error::{Error, Result};
use crate::labels::Labels;
use crate::output::Destination;
use crate::running::{Limits, RowHook};
use crate::{Estimate, Inputs, Row, Summary};

/// Many documents on their way to rows. See [the crate's example](crate).
#[must_use = "a job does nothing unless it is run"]
pub struct Job {
    pub(crate) inputs: Inputs,
    pub(crate) out: Option<PathBuf>,
    pub(crate) list: Option<String>,
    pub(crate) writer: Option<Box<dyn Write + Send>>,
    pub(crate) review: Option<PathBuf>,
    pub(crate) sample: Option<usize>,
    pub(crate) labels: Option<Box<dyn Labels>>,
    pub(crate) keeps_drafts: bool,
    pub(crate) is_dry: bool,
    pub(crate) other_files: Vec<PathBuf>,
    pub(crate) concurrency: Option<usize>,
    pub(crate) limits: Limits,
    pub(crate) on_row: Option<RowHook>,
}

pub(crate) type Figures = Box<dyn Fn(&Document) -> Vec<Figure> + Send>;

/// What a job's rows are for.
pub struct Target {
    pub(crate) schema: Schema,
    pub(crate) figures: Figures,
    /// The [digest of the plan](Plan::digest). With `None`, no earlier row of this release holds.
    pub plan: Option<Digest>,
}

impl Target {
    /// For a plan that runs in this process.
    ///
    /// # Errors
    ///
    /// As for [`Plan::digest`].
    pub async fn of<T: Repairable + Send>(plan: &Plan<T>) -> Result<Self> {
        Ok(Self { plan: Some(plan.digest().await?), ..Self::new(plan) })
    }

    /// With the plan's schema and its way of reading, but no digest.
    pub fn new<T: Repairable + Send>(plan: &Plan<T>) -> Self {
        let own = plan.clone();
        Self { schema: plan.schema().clone(), figures: Box::new(move |document| own.figures(document)), plan: None }
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Target").field("plan", &self.plan).finish_non_exhaustive()
    }
}

impl Job {
    /// A job on these paths, or on [`Inputs`] with settings of your own.
    pub fn new(inputs: impl Into<Inputs>) -> Self {
        Self {
            inputs: inputs.into(),
            out: None,
            list: None,
            writer: None,
            sample: None,
            labels: None,
            keeps_drafts: false,
            is_dry: false,
            review: None,
            other_files: Vec::new(),
            concurrency: None,
            limits: Limits::default(),
            on_row: None,
        }
    }

    /// Writes the rows to this file as they finish. Its name ends in `.jsonl`, `.csv`, `.tsv` or `.xlsx`. A workbook is
    /// written at the end, from a JSONL file beside it.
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

    /// Puts only so many documents on the review page, drawn at random, and asks for each of their fields. That makes
    /// labels for a promise, and audits one.
    pub fn review_sample(mut self, documents: usize) -> Self {
        self.sample = Some(documents);
        self
    }

    /// Gives the table one row for each item of this list, beside the other fields of its document.
    pub fn rows_of(mut self, list: impl Into<String>) -> Self {
        self.list = Some(list.into());
        self
    }

    /// Gives each labelled document its reviewed value, with no call. A label of a text that has changed is not applied.
    pub fn labels<T: Repairable + Send>(mut self, labels: Labelled<T>) -> Self {
        self.labels = Some(Box::new(labels));
        self
    }

    /// Keeps the best value of a failed document in its row, as [`Row::draft`]. The review page has it in any case.
    pub fn drafts(mut self) -> Self {
        self.keeps_drafts = true;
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
    /// As for [`open`](Self::open) and [`OpenJob::run`](crate::OpenJob::run). A document that fails is a row, and no error.
    pub async fn run<T: Repairable + Serialize + Send>(self, plan: &Plan<T>) -> Result<Summary> {
        let target = Target::of(plan).await?;
        let opened = spawn_blocking(move || self.open(target)).await.map_err(Error::new)??;
        opened.run(plan).await
    }

    /// Says what [`run`](Self::run) would do and cost. It calls no model and writes no file.
    ///
    /// # Errors
    ///
    /// As for [`open`](Self::open).
    pub async fn estimate<T: Repairable + Send>(mut self, plan: &Plan<T>) -> Result<Estimate> {
        let mut target = Target::new(plan);
        if self.has_earlier_rows(plan.schema())? {
            target.plan = Some(plan.digest().await?);
        }
        self.is_dry = true;
        let plan = plan.clone();
        spawn_blocking(move || self.open(target)?.estimate(&plan)).await.map_err(Error::new)?
    }

    /// Whether an earlier run has left rows to go on from.
    ///
    /// # Errors
    ///
    /// If the name of the output has an unknown ending.
    pub fn has_earlier_rows(&self, schema: &Schema) -> Result<bool> {
        Ok(self.destination(schema)?.is_some_and(|destination| destination.has_earlier_rows()))
    }

    pub(crate) fn destination(&self, schema: &Schema) -> Result<Option<Destination>> {
        self.out.as_deref().map(|path| Destination::new(path, schema, self.list.as_deref())).transpose()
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
