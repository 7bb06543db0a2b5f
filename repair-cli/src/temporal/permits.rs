//! One rate limit for the model calls of all workers.
//!
//! The server limits how fast a queue hands out activities, but a document may make any number of calls. So each call
//! first waits for an empty activity on a queue of its own.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use repair_core::client::{Capabilities, ClientErrorKind};
use repair_core::{ClientError, Reply, Request, async_trait};
use temporalio_client::{Client, WorkflowStartOptions};
use temporalio_macros::{activities, workflow, workflow_methods};
use temporalio_sdk::activities::{ActivityContext, ActivityError};
use temporalio_sdk::{ActivityOptions, WorkerOptions, WorkflowContext, WorkflowResult};

/// After that, nobody is waiting for it.
const LONGEST_WAIT: Duration = Duration::from_secs(3600);

#[derive(Clone)]
pub(super) struct Permits {
    client: Client,
    task_queue: String,
    per_second: f64,
}

impl Permits {
    pub(super) fn new(client: Client, documents_queue: &str, per_minute: NonZeroU32) -> Self {
        let per_second = f64::from(per_minute.get()) / 60.0;
        Self { client, task_queue: format!("{documents_queue}-permits"), per_second }
    }

    pub(super) fn worker_options(&self) -> anyhow::Result<WorkerOptions> {
        let options = WorkerOptions::new(&self.task_queue).max_task_queue_activities_per_second(self.per_second);
        Ok(options.register_workflow::<PermitWorkflow>()?.register_activities(Grants).build())
    }

    async fn wait(&self) -> anyhow::Result<()> {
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
