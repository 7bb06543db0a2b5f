//! What the submitter and the worker ask of the server, beside workflows.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::anyhow;
use temporalio_client::errors::{WorkflowGetResultError, WorkflowStartError};
use temporalio_client::grpc::WorkflowService;
use temporalio_client::tonic::{Code, IntoRequest, Status};
use temporalio_client::{Client, ClientOptions, Connection, ConnectionOptions, NamespacedClient};
use temporalio_common::envconfig::{ConfigError, load_client_config_profile};
use temporalio_common::protos::temporal::api::enums::v1::TaskQueueType;
use temporalio_common::protos::temporal::api::taskqueue::v1::TaskQueue;
use temporalio_common::protos::temporal::api::workflowservice::v1::DescribeTaskQueueRequest;

use crate::progress;

const ON_CONNECTING: &str = "for development, run `temporal server start-dev`; for TLS, set TEMPORAL_TLS=true";
const PAUSE: Duration = Duration::from_secs(2);

pub(super) async fn connect(address: Option<&str>) -> anyhow::Result<Client> {
    let mut profile = load_client_config_profile(Default::default(), None).map_err(unusable)?;
    profile.address = address.map(str::to_owned);
    let namespace = profile.namespace.clone().unwrap_or_else(|| "default".into());
    let connection = Connection::connect(ConnectionOptions::try_from(profile).map_err(unusable)?).await;
    // The SDK's own words hold its causes in their `Debug` form.
    let unreachable =
        |error| anyhow!("cannot reach Temporal: {}; {ON_CONNECTING}", anyhow::Error::new(error).root_cause());
    Ok(Client::new(connection.map_err(unreachable)?, ClientOptions::new(namespace).build())?)
}

/// The SDK's error is not `Send`, so only its words are kept.
fn unusable(error: ConfigError) -> anyhow::Error {
    anyhow!("Temporal's settings: {error}")
}

/// Whether a worker has asked the queue for work in the last minutes. It also finds a wrong namespace or key.
pub(super) async fn is_served(mut client: Client, task_queue: &str) -> anyhow::Result<bool> {
    let request = DescribeTaskQueueRequest {
        namespace: client.namespace(),
        task_queue: Some(TaskQueue { name: task_queue.to_owned(), ..Default::default() }),
        task_queue_type: TaskQueueType::Workflow.into(),
        ..Default::default()
    };
    let described = WorkflowService::describe_task_queue(&mut client, request.into_request()).await;
    let queue = described.map_err(|status| anyhow!("Temporal: {}", status.message()))?.into_inner();
    Ok(!queue.pollers.is_empty())
}

/// Waits out the server's outages, as the SDK does only for workers, and tells of each once.
#[derive(Default)]
pub(super) struct Patience {
    is_waiting: AtomicBool,
}

impl Patience {
    pub(super) async fn until_answered<T, E: RequestError>(
        &self,
        request: impl AsyncFn() -> Result<T, E>,
    ) -> Result<T, E> {
        loop {
            let result = request().await;
            let Some(status) = result.as_ref().err().and_then(E::status).filter(|status| is_outage(status)) else {
                self.is_waiting.store(false, Ordering::Relaxed);
                return result;
            };
            if !self.is_waiting.swap(true, Ordering::Relaxed) {
                progress::say(format_args!("waiting for Temporal: {}", status.message()));
            }
            tokio::time::sleep(PAUSE).await;
        }
    }
}

pub(super) trait RequestError {
    /// `None` if the request itself went through.
    fn status(&self) -> Option<&Status>;
}

impl RequestError for WorkflowStartError {
    fn status(&self) -> Option<&Status> {
        if let Self::Rpc(status) = self { Some(status) } else { None }
    }
}

impl RequestError for WorkflowGetResultError {
    fn status(&self) -> Option<&Status> {
        if let Self::Rpc(status) = self { Some(status) } else { None }
    }
}

fn is_outage(status: &Status) -> bool {
    use Code::{Aborted, Cancelled, DeadlineExceeded, Internal, ResourceExhausted, Unavailable, Unknown};

    matches!(
        status.code(),
        Aborted | Cancelled | DeadlineExceeded | Internal | ResourceExhausted | Unavailable | Unknown
    )
}
