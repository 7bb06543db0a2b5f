//! Starts a workflow for each document, and waits for its row.

use std::path::Path;

use anyhow::anyhow;
use futures_util::{Stream, StreamExt};
use repair_core::ErrorKind;
use temporalio_client::errors::{WorkflowGetResultError, WorkflowStartError};
use temporalio_client::grpc::WorkflowService;
use temporalio_client::tonic::IntoRequest;
use temporalio_client::{
    Client, NamespacedClient, WorkflowIdConflictPolicy, WorkflowIdReusePolicy, WorkflowStartOptions,
};
use temporalio_common::error::IncomingError;
use temporalio_common::protos::temporal::api::enums::v1::TaskQueueType;
use temporalio_common::protos::temporal::api::taskqueue::v1::TaskQueue;
use temporalio_common::protos::temporal::api::workflowservice::v1::DescribeTaskQueueRequest;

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
        let is_served = is_served(client.clone(), &task_queue).await?;
        progress::say(format_args!("job {job_id} goes to the workers of the task queue {task_queue}"));
        if !is_served {
            progress::say("it has none yet, so the documents wait for a `repair worker`");
        }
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

/// Whether a worker has asked the queue for work in the last minutes. As the first request, it also finds a wrong
/// namespace or key.
async fn is_served(mut client: Client, task_queue: &str) -> anyhow::Result<bool> {
    let request = DescribeTaskQueueRequest {
        namespace: client.namespace(),
        task_queue: Some(TaskQueue { name: task_queue.to_owned(), ..Default::default() }),
        task_queue_type: TaskQueueType::Workflow.into(),
        ..Default::default()
    };
    let described = WorkflowService::describe_task_queue(&mut client, request.into_request()).await;
    Ok(!described.map_err(|status| anyhow!("Temporal: {}", status.message()))?.into_inner().pollers.is_empty())
}

/// That of the last attempt, unless its worker was lost.
fn last_outcome(error: &IncomingError) -> Option<Outcome> {
    std::iter::successors(Some(error), |error| error.cause()).find_map(|error| match error {
        IncomingError::Application(failure) => failure.details().ok()?,
        _ => None,
    })
}
