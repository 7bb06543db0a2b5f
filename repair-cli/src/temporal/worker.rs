//! Serves a task queue.

use std::collections::HashMap;
use std::io::Write;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use anyhow::ensure;
use futures_util::future::try_join_all;
use repair_core::{ClientError, ErrorKind, Extractor, Profile};
use temporalio_macros::activities;
use temporalio_sdk::activities::{ActivityContext, ActivityError};
use temporalio_sdk::runtime::worker_tuner::{FixedSizeSlotSupplier, TunerHolder};
use temporalio_sdk::{ApplicationFailure, Runtime, Worker, WorkerOptions};

use super::permits::{Limited, Permits};
use super::task::{DocumentWorkflow, HEARTBEAT_TIMEOUT, Job, MOST_PAYLOAD_BYTES, Task, VERSION};
use crate::digest::Digest;
use crate::row::{Failure, Row};
use crate::schema::Schema;
use crate::stop::{Omen, Outcome, interruption};
use crate::{Status, model, progress};

/// After Ctrl-C, the documents in hand may take so long to finish. Then they go to another worker.
const GRACE: Duration = Duration::from_secs(30);
const WORKFLOW_SLOTS: usize = 100;
const MOST_KNOWN_JOBS: usize = 32;

/// Runs the documents that `repair extract --temporal` submits, until Ctrl-C.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  repair worker --temporal 127.0.0.1:7233 --model ollama/llama3.2 --concurrency 4")]
#[command(mut_arg("temporal", |address| address.required(true)))]
#[command(mut_arg("concurrency", |it| it.help("The most documents at a time on this worker [default: 8]")))]
#[command(mut_arg("requests_per_minute", |it| it.help("Of all the queue's workers together; give each the same")))]
pub(crate) struct Arguments {
    #[command(flatten)]
    temporal: super::Arguments,
    #[command(flatten)]
    model: model::Arguments,
}

pub(crate) async fn run(arguments: Arguments) -> anyhow::Result<Status> {
    let runtime = Runtime::from_current_tokio(Default::default())?;
    let client = arguments.temporal.connect().await?;
    let queue = &arguments.temporal.task_queue;
    let per_second = arguments.model.requests_per_minute.map(|limit| f64::from(limit.get()) / 60.0);
    let permits = Permits::new(client.clone(), queue);
    let of_permits = per_second.map(|rate| permits.worker_options(rate)).transpose()?;
    let limit = |model| if per_second.is_some() { Box::new(Limited { model, permits }) } else { model };
    // The engine retries a provider that is down.
    let extractor = arguments.model.extractor_around(limit).await?.transport_retries(0);

    let slots = TunerHolder::builder()
        .activity_task_slot_supplier(FixedSizeSlotSupplier::new(arguments.model.concurrency()))
        .workflow_task_slot_supplier(FixedSizeSlotSupplier::new(WORKFLOW_SLOTS))
        .local_activity_task_slot_supplier(FixedSizeSlotSupplier::new(1))
        .nexus_task_slot_supplier(FixedSizeSlotSupplier::new(1));
    let of_documents = WorkerOptions::new(queue)
        .tuner(slots.build())
        // Documents that start faster than calls may be made would only wait.
        .maybe_max_task_queue_activities_per_second(per_second)
        .graceful_shutdown_period(GRACE)
        .max_heartbeat_throttle_interval(HEARTBEAT_TIMEOUT / 4)
        .register_workflow::<DocumentWorkflow>()?
        .register_activities(Extractions { extractor, jobs: Mutex::default() })
        .build();
    let mut documents = Worker::new(&runtime, client.clone(), of_documents)?;
    let mut permits = of_permits.map(|options| Worker::new(&runtime, client, options)).transpose()?;

    let stop_documents = documents.shutdown_handle();
    let stop_permits = permits.as_ref().map(Worker::shutdown_handle);
    let serving_documents = async {
        documents.run().await?;
        stop_permits.iter().for_each(|stop| stop());
        Ok(())
    };
    let serving = async { tokio::try_join!(serving_documents, try_join_all(permits.iter_mut().map(Worker::run))) };
    let stopping = async {
        interruption().await;
        progress::say("finishing the documents in hand; Ctrl-C again leaves them to other workers");
        stop_documents();
        interruption().await
    };
    progress::say(format_args!("serving the task queue {queue}"));
    tokio::select! {
        served = serving => Ok(served.map(|_| Status::Success)?),
        stop = stopping => stop.report(),
    }
}

pub(crate) struct Extractions {
    extractor: Extractor,
    jobs: Mutex<HashMap<Digest, Arc<Prepared>>>,
}

struct Prepared {
    extractor: Extractor,
    schema: Schema,
    profile: Option<Profile>,
}

#[activities]
impl Extractions {
    /// An invalid document is a result. What another attempt or another run might mend is a failure.
    #[activity(name = "repair.extract")]
    pub(crate) async fn extract(
        self: Arc<Self>,
        context: ActivityContext,
        task: Task,
    ) -> Result<Outcome, ActivityError> {
        let (outcome, wait) = tokio::select! {
            result = self.outcome(task) => result?,
            () = beat(&context) => return Err(anyhow::anyhow!("the worker was stopped").into()),
        };
        match &outcome.row.error {
            Some(error) if outcome.omen != Omen::Nothing => {
                let failure = ApplicationFailure::builder(error.message.clone())
                    .non_retryable(outcome.omen != Omen::Outage)
                    .maybe_next_retry_delay(wait)
                    .details(outcome);
                Err(failure.build().into())
            }
            _ => Ok(outcome),
        }
    }
}

impl Extractions {
    /// With how long the provider has asked to wait.
    async fn outcome(&self, task: Task) -> anyhow::Result<(Outcome, Option<Duration>)> {
        ensure!(task.version == VERSION, "the task is of version {}, and this worker reads {VERSION}", task.version);
        let job = self.prepare(&task.job)?;
        let (input, remarks) = task.content.unpack()?.into_input(job.schema.is_grounded);
        let mut call = job.extractor.extract(input).id(&task.id).parser(job.schema.parser.clone());
        if let Some(profile) = &job.profile {
            call = call.profile(profile.clone());
        }
        let result = call.with_report().await;
        let wait = result.as_ref().err().and_then(|error| error.client_error()).and_then(ClientError::retry_after);
        let mut outcome = Outcome::new(task.id, &job.schema.hash, result, remarks);
        if serde_json::to_vec(&outcome)?.len() > MOST_PAYLOAD_BYTES {
            let message = "its row is larger than Temporal takes; split it, or extract it without --temporal";
            outcome.row =
                Row::failed(outcome.row.id, &job.schema.hash, Failure::new(ErrorKind::InputTooLarge, message));
        }
        Ok((outcome, wait))
    }

    fn prepare(&self, job: &Job) -> anyhow::Result<Arc<Prepared>> {
        let key = Digest::of(serde_json::to_vec(job)?);
        let mut jobs = self.jobs.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(prepared) = jobs.get(&key) {
            return Ok(Arc::clone(prepared));
        }
        let profile = job.profile.as_deref().map(load_profile).transpose()?;
        let extractor = job.settings.apply(self.extractor.clone(), profile.is_some());
        let prepared = Arc::new(Prepared { extractor, schema: job.schema.compile()?, profile });
        if jobs.len() >= MOST_KNOWN_JOBS {
            jobs.clear();
        }
        jobs.insert(key, Arc::clone(&prepared));
        Ok(prepared)
    }
}

fn load_profile(text: &str) -> anyhow::Result<Profile> {
    let mut file = tempfile::NamedTempFile::new()?;
    file.write_all(text.as_bytes())?;
    Ok(Profile::load(file.path())?)
}

/// Tells the server that the worker lives, until the activity is cancelled.
async fn beat(context: &ActivityContext) {
    while tokio::time::timeout(HEARTBEAT_TIMEOUT / 4, context.cancelled()).await.is_err() {
        // No details, so there is nothing that could fail to serialize.
        let _ = context.record_heartbeat(()).await;
    }
}
