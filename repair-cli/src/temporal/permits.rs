//! One rate limit for the model calls of all workers.
//!
//! The server limits how fast a queue hands out activities, but a document may make any number of calls. So each call
//! first waits for an empty activity on a queue of its own.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::{Duration, Instant};

use repair_core::client::{Capabilities, ClientErrorKind};
use repair_core::{ClientError, Reply, Request, async_trait};
use temporalio_client::{Client, WorkflowStartOptions};
use temporalio_macros::{activities, workflow, workflow_methods};
use temporalio_sdk::activities::{ActivityContext, ActivityError};
use temporalio_sdk::{ActivityOptions, WorkerOptions, WorkflowContext, WorkflowResult};
use tokio::sync::Mutex;

use super::server;

/// The server divides a rate among so many partitions, and each grants one permit at once.
const LEAST_PER_MINUTE: u32 = 4;
/// A worker with no limit of its own asks so often whether another has set one.
const LOOK_INTERVAL: Duration = Duration::from_secs(5);
/// After that, nobody is waiting for it.
const LONGEST_WAIT: Duration = Duration::from_secs(3600);

#[derive(Clone)]
pub(super) struct Permits {
    client: Client,
    task_queue: String,
    /// `None` if this worker only keeps to a limit that others set.
    per_second: Option<f64>,
    /// When it has last looked for such a limit, and whether there was one.
    last_look: Arc<Mutex<Option<(Instant, bool)>>>,
}

impl Permits {
    pub(super) fn new(client: Client, documents_queue: &str, per_minute: Option<NonZeroU32>) -> anyhow::Result<Self> {
        let is_possible = per_minute.is_none_or(|limit| limit.get() >= LEAST_PER_MINUTE);
        anyhow::ensure!(is_possible, "Temporal cannot hold a queue to fewer than {LEAST_PER_MINUTE} requests a minute");
        let per_second = per_minute.map(|limit| f64::from(limit.get()) / 60.0);
        Ok(Self { client, task_queue: format!("{documents_queue}-permits"), per_second, last_look: Arc::default() })
    }

    /// `None` for a worker that grants no permits.
    pub(super) fn worker_options(&self) -> anyhow::Result<Option<WorkerOptions>> {
        let Some(per_second) = self.per_second else { return Ok(None) };
        let options = WorkerOptions::new(&self.task_queue).max_task_queue_activities_per_second(per_second);
        Ok(Some(options.register_workflow::<PermitWorkflow>()?.register_activities(Grants).build()))
    }

    async fn are_needed(&self) -> anyhow::Result<bool> {
        let mut last_look = self.last_look.lock().await;
        match *last_look {
            _ if self.per_second.is_some() => Ok(true),
            Some((time, are_needed)) if time.elapsed() < LOOK_INTERVAL => Ok(are_needed),
            _ => Ok(last_look
                .insert((Instant::now(), server::is_served(self.client.clone(), &self.task_queue).await?))
                .1),
        }
    }

    /// Until a permit comes, or no worker is left that sets a limit.
    async fn wait(&self) -> anyhow::Result<()> {
        let mut granted = std::pin::pin!(self.ask());
        while self.are_needed().await? {
            if let Ok(result) = tokio::time::timeout(LOOK_INTERVAL, &mut granted).await {
                return result;
            }
        }
        Ok(())
    }

    async fn ask(&self) -> anyhow::Result<()> {
        let id = format!("repair-permit-{:032x}", fastrand::u128(..));
        let options = WorkflowStartOptions::new(&self.task_queue, id).execution_timeout(LONGEST_WAIT).build();
        let workflow = self.client.start_workflow(PermitWorkflow::run, (), options).await?;
        Ok(workflow.get_result(Default::default()).await?)
    }
}

#[workflow]
#[derive(Default)]
struct PermitWorkflow;

#[workflow_methods]
impl PermitWorkflow {
    #[run(name = "repair.permit")]
    async fn run(context: &mut WorkflowContext<Self>) -> WorkflowResult<()> {
        let options = ActivityOptions::start_to_close_timeout(Duration::from_secs(10));
        Ok(context.execute_activity(Grants::grant, (), options).await?)
    }
}

struct Grants;

#[activities]
impl Grants {
    #[activity(name = "repair.grant")]
    async fn grant(_context: ActivityContext) -> Result<(), ActivityError> {
        Ok(())
    }
}

pub(super) struct Limited {
    pub(super) model: Arc<dyn repair_core::Client>,
    pub(super) permits: Permits,
    /// From the permit on. An extractor's own would also count the wait for it.
    pub(super) timeout: Duration,
}

#[async_trait]
impl repair_core::Client for Limited {
    async fn complete(&self, request: &Request) -> Result<Reply, ClientError> {
        let refused =
            |error| ClientError::new(ClientErrorKind::Unavailable, format!("no permit for the call: {error}"));
        self.permits.wait().await.map_err(refused)?;
        let late = |_| ClientError::new(ClientErrorKind::Timeout, format!("no reply within {:?}", self.timeout));
        tokio::time::timeout(self.timeout, self.model.complete(request)).await.map_err(late)?
    }

    async fn forget(&self, request: &Request) {
        self.model.forget(request).await;
    }

    fn capabilities(&self) -> Capabilities {
        self.model.capabilities()
    }

    async fn identity(&self) -> Result<String, ClientError> {
        self.model.identity().await
    }

    fn model(&self) -> Option<&str> {
        self.model.model()
    }

    fn cache_key(&self) -> String {
        self.model.cache_key()
    }
}
