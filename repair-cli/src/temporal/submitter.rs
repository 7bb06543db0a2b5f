//! Starts a workflow for each document, and waits for its row.

use std::path::Path;

use futures_util::{Stream, StreamExt};
use repair_core::ErrorKind;
use temporalio_client::errors::{WorkflowGetResultError, WorkflowStartError};
use temporalio_client::{Client, WorkflowIdConflictPolicy, WorkflowIdReusePolicy, WorkflowStartOptions};
use temporalio_common::error::IncomingError;

use super::Arguments;
use super::task::{DocumentWorkflow, Job, MOST_PAYLOAD_BYTES, Packed, Task, VERSION};
use crate::digest::Digest;
use crate::input::Document;
use crate::row::{Failure, Row};
use crate::schema::Schema;
use crate::settings::Settings;
use crate::stop::{Omen, Outcome};
use crate::{progress, text};

/// Enough to keep 32 workers busy at their default.
const DEFAULT_PENDING: usize = 256;

pub(crate) struct Submitter {
    client: Client,
    task_queue: String,
    job: Job,
    job_id: Digest,
    schema_hash: String,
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
        let client = arguments.connect().await?;
        progress::say(format_args!("job {job_id} goes to the workers of the task queue {task_queue}"));
        Ok(Self { client, task_queue, job, job_id, schema_hash: schema.hash.clone() })
    }

    /// At most `pending` documents are submitted and not finished.
    pub(crate) fn run(
        &self,
        documents: impl Stream<Item = Document>,
        pending: Option<usize>,
    ) -> impl Stream<Item = Outcome> {
        documents.map(|document| self.submit(document)).buffer_unordered(pending.unwrap_or(DEFAULT_PENDING))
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
        self.outcome(workflow_id, task)
            .await
            .unwrap_or_else(|error| failed(Failure::new(ErrorKind::Transport, format!("{error:#}")), Omen::Outage))
    }

    /// Of the workflow that is running or has completed, or else of a new one.
    async fn outcome(&self, workflow_id: String, task: Task) -> anyhow::Result<Outcome> {
        let options = WorkflowStartOptions::new(&self.task_queue, &workflow_id)
            .id_conflict_policy(WorkflowIdConflictPolicy::UseExisting)
            .id_reuse_policy(WorkflowIdReusePolicy::AllowDuplicateFailedOnly)
            .build();
        let workflow = match self.client.start_workflow(DocumentWorkflow::run, task, options).await {
            Err(WorkflowStartError::AlreadyStarted { .. }) => self.client.get_workflow_handle(workflow_id),
            started => started?,
        };
        match workflow.get_result(Default::default()).await {
            Err(WorkflowGetResultError::Failed(error)) => {
                last_outcome(&error).ok_or_else(|| anyhow::Error::new(*error))
            }
            result => Ok(result?),
        }
    }
}

/// That of the last attempt, unless its worker was lost.
fn last_outcome(error: &IncomingError) -> Option<Outcome> {
    std::iter::successors(Some(error), |error| error.cause()).find_map(|error| match error {
        IncomingError::Application(failure) => failure.details().ok()?,
        _ => None,
    })
}
