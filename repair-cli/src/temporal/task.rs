//! What a workflow is given, and the workflows. Histories store both, so neither may change its meaning.

use std::time::Duration;

use repair_core::{Digest, Document, Spec};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use temporalio_common::RetryPolicy;
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::{ActivityOptions, LocalActivityOptions, WorkflowContext, WorkflowResult};

use super::activity::Extractions;
use super::upgrade::upgraded;

pub(super) const VERSION: u32 = 2;
/// Of a task and of a result, with a margin below the server's 2 MiB.
pub(super) const MOST_PAYLOAD_BYTES: usize = 1_900_000;
/// A worker that is silent for so long is taken as lost.
const HEARTBEAT_TIMEOUT: Duration = Duration::from_secs(20);
pub(super) const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(5);
const LONGEST_ATTEMPT: Duration = Duration::from_secs(24 * 3600);

#[derive(Serialize, Deserialize)]
pub(super) struct Task {
    pub(super) version: u32,
    pub(super) order: Order,
    /// The digest of the plan that the submitter was told of. A worker with another model fails the attempt.
    pub(super) plan: Option<Digest>,
    pub(super) id: String,
    pub(super) document: Document,
}

/// What all documents of a run share. The model and its key are the worker's.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Order {
    /// The schema file's text.
    pub(crate) schema: String,
    pub(crate) spec: Spec,
    /// The profile's text.
    pub(crate) profile: Option<String>,
}

/// Whether the worker sends a failed request again by itself. That is left to the engine, unless a document takes
/// several calls: a new attempt would pay for them all again, and a failed vote or second ask would just be left out.
///
/// It goes by the JSON, since the workflow must also run an order with settings that only a later release knows.
pub(super) fn is_retried_by_worker(order: &Value) -> bool {
    let spec = &order["spec"];
    !spec["chunked"].is_null() || spec["votes"].as_u64() > Some(1) || !order["profile"].is_null()
}

/// With the worker's retries, about 20 tries in about an hour.
fn retry_policy(task: &Value) -> RetryPolicy {
    if is_retried_by_worker(&upgraded(task.clone())["order"]) {
        RetryPolicy::builder()
            .maximum_attempts(7)
            .initial_interval(Duration::from_secs(5))
            .backoff_coefficient(4.0)
            .maximum_interval(Duration::from_secs(1500))
            .build()
    } else {
        RetryPolicy::builder()
            .maximum_attempts(20)
            .initial_interval(Duration::from_secs(1))
            .backoff_coefficient(2.0)
            .maximum_interval(Duration::from_secs(300))
            .build()
    }
}

/// Takes a [`Task`] and gives a [`repair_job::Outcome`]. It reads neither, since the server would retry a workflow that
/// cannot read its input without end, and tell nobody.
#[workflow]
#[derive(Default)]
pub(crate) struct DocumentWorkflow;

#[workflow_methods]
impl DocumentWorkflow {
    #[run(name = "repair.document")]
    pub(crate) async fn run(context: &mut WorkflowContext<Self>, task: Value) -> WorkflowResult<Value> {
        let options = ActivityOptions::with_start_to_close_timeout(LONGEST_ATTEMPT)
            .heartbeat_timeout(HEARTBEAT_TIMEOUT)
            .retry_policy(retry_policy(&task))
            .build();
        Ok(context.execute_activity(Extractions::extract, task, options).await?)
    }
}

/// Takes an [`Order`], and gives the digest of a worker's plan for it, which stands for that worker's model too.
#[workflow]
#[derive(Default)]
pub(crate) struct PlanWorkflow;

#[workflow_methods]
impl PlanWorkflow {
    #[run(name = "repair.plan")]
    pub(crate) async fn run(context: &mut WorkflowContext<Self>, order: Value) -> WorkflowResult<Digest> {
        // A local activity does not wait in line behind other jobs' documents.
        let options = LocalActivityOptions::builder().start_to_close_timeout(HEARTBEAT_TIMEOUT).build();
        Ok(context.execute_local_activity(Extractions::describe, order, options).await?)
    }
}
