//! Starts a workflow for each document, and waits for its row.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;

use futures_util::future::join_all;
use futures_util::{Stream, StreamExt};
use repair_core::{Digest, Document, ErrorKind, FailureScope};
use repair_job::{Entry, Failure, Outcome, Row, Stop};
use serde_json::Value;
use temporalio_client::errors::{WorkflowGetResultError, WorkflowInteractionError, WorkflowStartError};
use temporalio_client::{
    Client, UntypedWorkflow, WorkflowIdConflictPolicy, WorkflowIdReusePolicy, WorkflowStartOptions,
};
use temporalio_common::error::IncomingError;

use tokio::sync::{OnceCell, Semaphore};

use super::Arguments;
use super::server::{self, Patience};
use super::task::{DocumentWorkflow, MOST_PAYLOAD_BYTES, Order, PlanWorkflow, Task, VERSION};
use crate::progress;

/// Enough to keep 32 workers busy at their default.
const DEFAULT_CONCURRENCY: usize = 256;
/// A server takes 1,200 long polls for a namespace, and the workers need some of them.
const MOST_POLLS: usize = 256;

pub(crate) struct Submitter {
    client: Client,
    task_queue: String,
    order: Order,
    job_id: Digest,
    schema: Digest,
    plan: OnceCell<Digest>,
    patience: Patience,
    polls: Semaphore,
    /// The ids of the workflows that are waited for.
    pending: RefCell<HashSet<String>>,
    /// How many workflows had completed before this run.
    collected: Cell<usize>,
}

impl Submitter {
    pub(crate) async fn connect(arguments: &Arguments, order: Order, schema: Digest) -> anyhow::Result<Self> {
        let task_queue = arguments.task_queue.clone();
        let job_id = Digest::of(serde_json::to_vec(&(&task_queue, &order))?);
        let client = server::connect(arguments.address.as_deref()).await?;
        let is_served = server::is_served(client.clone(), &task_queue).await?;
        progress::say(format_args!("job {job_id} goes to the workers of the task queue {task_queue}"));
        if !is_served {
            progress::say("it has none yet, so the documents wait for a `repair worker`");
        }
        Ok(Self {
            client,
            task_queue,
            order,
            job_id,
            schema,
            plan: OnceCell::new(),
            patience: Patience::default(),
            polls: Semaphore::new(MOST_POLLS),
            pending: RefCell::default(),
            collected: Cell::new(0),
        })
    }

    /// The digest of the workers' plan. Only they know the model, so one of them is asked.
    pub(crate) async fn plan(&self) -> anyhow::Result<Digest> {
        let ask = async || {
            let order = serde_json::to_value(&self.order)?;
            let start = async || {
                let options =
                    WorkflowStartOptions::new(&self.task_queue, format!("repair-plan-{:032x}", fastrand::u128(..)));
                self.client.start_workflow(PlanWorkflow::run, order.clone(), options.build()).await
            };
            let workflow = self.patience.until_answered(start).await?;
            Ok(self.patience.until_answered(async || workflow.get_result(Default::default()).await).await?)
        };
        self.plan.get_or_try_init(ask).await.copied()
    }

    /// At most `concurrency` documents are submitted and not finished.
    pub(crate) fn run(
        &self,
        entries: impl Stream<Item = Entry>,
        concurrency: Option<usize>,
    ) -> impl Stream<Item = Outcome> {
        entries.map(|entry| self.outcome_of(entry)).buffer_unordered(concurrency.unwrap_or(DEFAULT_CONCURRENCY))
    }

    async fn outcome_of(&self, Entry { id, document, .. }: Entry) -> Outcome {
        let document = match document {
            Ok(document) => document,
            Err(failure) => return Outcome::failed(id, self.schema, failure),
        };
        let mut outcome = self.submit(&id, &document).await.unwrap_or_else(|error| {
            let failure = Failure::new(ErrorKind::Transport, format!("{error:#}"));
            Outcome { row: Row::failed(&id, self.schema, failure), scope: Some(FailureScope::Outage) }
        });
        for field in &mut outcome.row.fields {
            field.place_in(&document);
        }
        for warning in &mut outcome.row.warnings {
            warning.place = warning.span.and_then(|[start, end]| document.place(start..end));
        }
        outcome
    }

    async fn submit(&self, id: &str, document: &Document) -> anyhow::Result<Outcome> {
        // The words' boxes would take several times the room of the text.
        let document = document.without_places();
        let mut task = Task { version: VERSION, order: self.order.clone(), plan: None, id: id.to_owned(), document };
        let size = serde_json::to_vec(&task)?.len();
        if size > MOST_PAYLOAD_BYTES {
            let message = format!(
                "with the schema and any profile it has {size} bytes, and Temporal takes {MOST_PAYLOAD_BYTES}; split it, \
                 or extract it without --temporal"
            );
            return Ok(Outcome::failed(id, self.schema, Failure::new(ErrorKind::InputTooLarge, message)));
        }
        task.plan = Some(self.plan().await?);
        let task = serde_json::to_value(task)?;
        let workflow_id = format!("repair-{}-{}", self.job_id, Digest::of(task.to_string()));
        self.pending.borrow_mut().insert(workflow_id.clone());
        let mut result = self.result(&workflow_id, &task).await;
        // Another run that had the same document may have stopped, and ended the workflow that the two shared.
        if result
            .as_ref()
            .is_err_and(|error| matches!(error.downcast_ref(), Some(WorkflowGetResultError::Terminated { .. })))
        {
            result = self.result(&workflow_id, &task).await;
        }
        self.pending.borrow_mut().remove(&workflow_id);
        Ok(serde_json::from_value(result?)?)
    }

    /// Of the workflow that is running or has completed, or else of a new one.
    async fn result(&self, workflow_id: &str, task: &Value) -> anyhow::Result<Value> {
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
        let _polling = self.polls.acquire().await?;
        match self.patience.until_answered(async || workflow.get_result(Default::default()).await).await {
            Err(WorkflowGetResultError::Failed(error)) => last_result(&error).ok_or_else(|| anyhow::Error::new(*error)),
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
fn last_result(error: &IncomingError) -> Option<Value> {
    std::iter::successors(Some(error), |error| error.cause()).find_map(|error| match error {
        IncomingError::Application(failure) => failure.details().ok()?,
        _ => None,
    })
}
