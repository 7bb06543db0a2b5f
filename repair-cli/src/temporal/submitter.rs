//! Starts a workflow for each document, and waits for its row.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::path::Path;

use futures_util::future::join_all;
use futures_util::{Stream, StreamExt};
use repair_core::ErrorKind;
use temporalio_client::errors::{WorkflowGetResultError, WorkflowInteractionError, WorkflowStartError};
use temporalio_client::{
    Client, UntypedWorkflow, WorkflowIdConflictPolicy, WorkflowIdReusePolicy, WorkflowStartOptions,
};
use temporalio_common::error::IncomingError;

use super::Arguments;
use super::server::{self, Patience};
use super::task::{DocumentWorkflow, Job, MOST_PAYLOAD_BYTES, Packed, Task, VERSION};
use crate::digest::Digest;
use crate::input::Document;
use crate::row::{Failure, Row};
use crate::schema::Schema;
use crate::settings::Settings;
use crate::stop::{Omen, Outcome, Stop};
use crate::{progress, text};

/// Enough to keep 32 workers busy at their default.
const DEFAULT_CONCURRENCY: usize = 256;

pub(crate) struct Submitter {
    client: Client,
    task_queue: String,
    job: Job,
    job_id: Digest,
    schema_hash: String,
    patience: Patience,
    /// The ids of the workflows that are waited for.
    pending: RefCell<HashSet<String>>,
    /// How many workflows had completed before this run.
    collected: Cell<usize>,
}

impl Submitter {
    pub(crate) async fn connect(
        arguments: &Arguments,
        schema: &Schema,
        settings: &Settings,
        profile: Option<&Path>,
    ) -> anyhow::Result<Self> {
        let profile = profile.map(text::read_file).transpose()?;
        let job = Job { schema: schema.source.clone(), settings: settings.clone(), profile };
        let task_queue = arguments.task_queue.clone();
        let job_id = Digest::of(serde_json::to_vec(&(&task_queue, &job))?);
        let client = server::connect(arguments.address.as_deref()).await?;
        let is_served = server::is_served(client.clone(), &task_queue).await?;
        progress::say(format_args!("job {job_id} goes to the workers of the task queue {task_queue}"));
        if !is_served {
            progress::say("it has none yet, so the documents wait for a `repair worker`");
        }
        Ok(Self {
            client,
            task_queue,
            job,
            job_id,
            schema_hash: schema.hash.clone(),
            patience: Patience::default(),
            pending: RefCell::default(),
            collected: Cell::new(0),
        })
    }

    /// At most `concurrency` documents are submitted and not finished.
    pub(crate) fn run(
        &self,
        documents: impl Stream<Item = Document>,
        concurrency: Option<usize>,
    ) -> impl Stream<Item = Outcome> {
        documents.map(|document| self.submit(document)).buffer_unordered(concurrency.unwrap_or(DEFAULT_CONCURRENCY))
    }

    async fn submit(&self, Document { id, content }: Document) -> Outcome {
        let failed = |failure, omen| Outcome { row: Row::failed(id.clone(), &self.schema_hash, failure), omen };
        let task = match content {
            Ok(content) => {
                Task { version: VERSION, job: self.job.clone(), id: id.clone(), content: Packed::new(content) }
            }
            Err(failure) => return failed(failure, Omen::Nothing),
        };
        let payload = serde_json::to_vec(&task).unwrap_or_default();
        if payload.len() > MOST_PAYLOAD_BYTES {
            let message = format!(
                "with the schema and any profile it has {} bytes, and Temporal takes {MOST_PAYLOAD_BYTES}; split it, \
                 or extract it without --temporal",
                payload.len()
            );
            return failed(Failure::new(ErrorKind::InputTooLarge, message), Omen::Nothing);
        }
        let workflow_id = format!("repair-{}-{}", self.job_id, Digest::of(payload));
        self.pending.borrow_mut().insert(workflow_id.clone());
        let outcome = self.outcome(&workflow_id, task).await;
        self.pending.borrow_mut().remove(&workflow_id);
        outcome.unwrap_or_else(|error| failed(Failure::new(ErrorKind::Transport, format!("{error:#}")), Omen::Outage))
    }

    /// Of the workflow that is running or has completed, or else of a new one.
    async fn outcome(&self, workflow_id: &str, task: Task) -> anyhow::Result<Outcome> {
        let start = async || {
            let options = WorkflowStartOptions::new(&self.task_queue, workflow_id)
                .id_conflict_policy(WorkflowIdConflictPolicy::UseExisting)
                .id_reuse_policy(WorkflowIdReusePolicy::AllowDuplicateFailedOnly)
                .build();
            self.client.start_workflow(DocumentWorkflow::run, task.clone(), options).await
        };
        let workflow = match self.patience.until_answered(start).await {
            Err(WorkflowStartError::AlreadyStarted { .. }) => {
                self.collected.update(|count| count + 1);
                self.client.get_workflow_handle(workflow_id)
            }
            started => started?,
        };
        drop(task);
        match self.patience.until_answered(async || workflow.get_result(Default::default()).await).await {
            Err(WorkflowGetResultError::Failed(error)) => {
                last_outcome(&error).ok_or_else(|| anyhow::Error::new(*error))
            }
            result => Ok(result?),
        }
    }

    /// A run that has stopped must not go on spending, but one that is interrupted leaves its documents to the workers.
    pub(crate) async fn finish(self, stop: Option<&Stop>) {
        let collected = self.collected.get();
        if collected > 0 {
            progress::say(format_args!("{collected} documents were already done; another --task-queue does them anew"));
        }
        let pending = self.pending.take();
        let mut going_on = pending.len();
        if !matches!(stop, Some(Stop::Interrupted)) {
            let ended = join_all(pending.into_iter().map(|workflow_id| self.terminate(workflow_id))).await;
            going_on = ended.into_iter().filter(|has_ended| !has_ended).count();
        }
        if going_on > 0 {
            progress::say(format_args!("{going_on} submitted documents go on, and the same command collects them"));
        }
    }

    /// Whether it has ended, now or before.
    async fn terminate(&self, workflow_id: String) -> bool {
        let workflow = self.client.get_workflow_handle::<UntypedWorkflow>(workflow_id);
        matches!(workflow.terminate(Default::default()).await, Ok(()) | Err(WorkflowInteractionError::NotFound(_)))
    }
}

/// That of the last attempt, unless its worker was lost.
fn last_outcome(error: &IncomingError) -> Option<Outcome> {
    std::iter::successors(Some(error), |error| error.cause()).find_map(|error| match error {
        IncomingError::Application(failure) => failure.details().ok()?,
        _ => None,
    })
}
