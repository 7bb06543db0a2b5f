//! All that a job does before its first call, and after its last.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

use futures_util::stream::BoxStream;
use futures_util::{Stream, StreamExt};
use repair_core::{Digest, Plan, Repairable};
use serde::Serialize;
use tokio::task::spawn_blocking;

use crate::copies::Copies;
use crate::error::{At, Error, Result};
use crate::input::{Found, Live, Source, Survey};
use crate::job::spec_of;
use crate::output::{Destination, Output, Resume};
use crate::own_files::check_distinct;
use crate::review::Review;
use crate::running::{Finished, Limits, Sinks, read_ahead, through_plan};
use crate::{Entry, Estimate, Job, Outcome, Row, Summary, Target};

impl Job {
    /// Does all that comes before the first call: it checks the files, and finds out which documents are left to do.
    ///
    /// # Errors
    ///
    /// If an input is missing or a file of rows is broken, or if an output would replace a file of another kind.
    pub fn open(self, target: Target) -> Result<OpenJob> {
        let Target { schema, figures, plan } = target;
        let destination = self.destination(&schema)?;
        let source = self.source(destination.as_ref())?;
        let reader = self.inputs.reader_digest();
        let mut summary = Summary::default();
        let mut survey = Survey::new();
        let mut reviewed = HashMap::new();
        let mut copies = Copies::default();
        if let Source::Found(inputs) = &source {
            survey = inputs.survey(destination.as_ref().is_some_and(Destination::has_earlier_rows))?;
            copies = Copies::new(inputs, &survey);
            if let Some(labels) = &self.labels {
                reviewed = labels.rows(schema.digest(), inputs, &survey, &mut summary.notices)?;
            }
        }
        let mut wanted: HashSet<_> = survey.keys().copied().collect();
        summary.documents = wanted.len();
        let mut review = self.review.map(|page| Review::new(page, schema.clone(), figures, self.sample));

        let mut keep = |key, row: Row| {
            wanted.remove(&key);
            summary.add_earlier(&row);
            copies.note(key, &row);
            if let Some(review) = &mut review {
                review.add_earlier(key, row);
            }
        };
        let mut resume =
            Resume::new(schema.digest(), plan.map(|plan| spec_of(plan, reader)), &survey, &reviewed, &mut keep);
        let rows_file = destination.as_ref().map(|destination| destination.rows.clone());
        let output = match (destination, self.writer) {
            (Some(destination), _) if !self.is_dry => destination.open(&mut resume)?,
            (None, Some(writer)) if !self.is_dry => Output::to_writer(writer, &schema, self.list.as_deref())?,
            (destination, _) => {
                destination.map_or(Ok(()), |destination| destination.look(&mut resume))?;
                Output::to_writer(Box::new(io::sink()), &schema, self.list.as_deref())?
            }
        };
        let notices = rows_file.map(|path| resume.notices(&path));
        summary.notices.extend(notices.into_iter().flatten());

        let mut known = Vec::new();
        for (key, row) in reviewed.into_iter().filter(|(key, _)| wanted.remove(key)) {
            copies.note(key, &row);
            known.push(row);
        }
        known.extend(copies.take_from(&mut wanted));
        known.sort_by(|a, b| a.id.cmp(&b.id));
        let on_row = if self.is_dry { None } else { self.on_row };
        let mut sinks =
            Sinks { plan, reader, output, review, copies, keeps_drafts: self.keeps_drafts, summary, on_row };
        sinks.write(known)?;
        Ok(OpenJob {
            source,
            wanted,
            schema: schema.digest(),
            concurrency: self.concurrency,
            limits: self.limits,
            sinks,
        })
    }

    /// Checks too that no output would replace another file of the run.
    fn source(&self, destination: Option<&Destination>) -> Result<Source> {
        let outputs: Vec<_> = destination.iter().flat_map(|destination| destination.files()).collect();
        let mut taken: Vec<_> = self.inputs.paths().chain(self.other_files.iter().map(PathBuf::as_path)).collect();
        for output in &outputs {
            check_distinct(output, &taken).at(output.display())?;
        }
        taken.extend(outputs.iter().map(PathBuf::as_path));
        match &self.review {
            Some(page) => Review::check(page, &taken)?,
            None if self.sample.is_some() => return Err(Error::new("a sample needs a review page")),
            None => {}
        }
        let needs_all_inputs = self.out.is_some() || self.review.is_some() || self.labels.is_some() || self.is_dry;
        if Live::is_possible(&self.inputs) && !needs_all_inputs {
            return Live::open(self.inputs.clone());
        }
        let pages: Vec<_> = self.review.iter().flat_map(|page| Review::pages_of(page)).collect();
        let own_files: Vec<&Path> =
            outputs.iter().chain(&pages).chain(&self.other_files).map(PathBuf::as_path).collect();
        Ok(Source::Found(Found::new(self.inputs.clone(), &own_files)?.into()))
    }
}

/// A [`Job`] that knows which documents are left to do, and has spent nothing yet.
#[must_use = "a job does nothing unless it is run"]
pub struct OpenJob {
    source: Source,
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
        let Self { source, wanted, limits, mut sinks, .. } = self;
        let (inputs, left) = match &source {
            Source::Found(inputs) => (Some(Arc::clone(inputs)), wanted.len()),
            Source::Live(_) => (None, usize::MAX),
        };
        if left > 0 {
            let (entries, reading) = read_ahead(source, wanted);
            sinks = sinks.take(engine(entries), left, limits).await?;
            // It has failed only if a file has changed since the survey.
            if sinks.summary.stop.is_none()
                && let Ok(Err(error)) = reading.await
            {
                sinks.summary.notices.push(format!("error: {error}"));
            }
        }
        let Sinks { output, review, mut summary, .. } = sinks;
        let write = move || {
            summary.notices.extend(output.finish()?);
            if let Some((review, inputs)) = review.zip(inputs) {
                summary.pages = review.write(&inputs)?;
            }
            Ok(summary)
        };
        spawn_blocking(write).await.map_err(Error::new)?
    }

    pub(crate) fn estimate<T: Repairable + Send>(self, plan: &Plan<T>) -> Result<Estimate> {
        let mut estimate = Estimate { summary: self.sinks.summary, to_extract: 0, unreadable: 0, input_tokens: 0 };
        let Source::Found(inputs) = self.source else { return Ok(estimate) };
        inputs.for_each(|unread| {
            match self.wanted.contains(&unread.key).then(|| unread.read().document) {
                Some(Ok(document)) => {
                    estimate.to_extract += 1;
                    estimate.input_tokens += plan.input_tokens(&document);
                }
                Some(Err(_)) => estimate.unreadable += 1,
                None => {}
            }
            Ok(())
        })?;
        Ok(estimate)
    }
}

impl fmt::Debug for OpenJob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OpenJob").field("summary", self.summary()).finish_non_exhaustive()
    }
}
