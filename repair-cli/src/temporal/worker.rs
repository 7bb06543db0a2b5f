//! Serves a task queue.

use std::time::Duration;

use futures_util::future::try_join_all;
use repair_job::Stop;
use temporalio_sdk::runtime::worker_tuner::{FixedSizeSlotSupplier, TunerHolder};
use temporalio_sdk::{Runtime, Worker, WorkerOptions};

use super::activity::Extractions;
use super::permits::Permits;
use super::server;
use super::task::{DocumentWorkflow, HEARTBEAT_INTERVAL, PlanWorkflow};
use crate::stop::{self, interruption};
use crate::{Status, model, progress};

/// After Ctrl-C, the documents in hand may take so long to finish. Then they go to another worker.
const GRACE: Duration = Duration::from_secs(30);
const WORKFLOW_SLOTS: usize = 100;

/// Runs the documents that `repair extract --temporal` submits, until Ctrl-C.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  repair worker --temporal 127.0.0.1:7233 --model ollama/llama3.2 --concurrency 4")]
#[command(mut_arg("temporal", |address| address.required(true)))]
#[command(mut_arg("concurrency", |it| it.help("The most documents at a time on this worker [default: 8]")))]
#[command(mut_arg("requests_per_minute", |it| it.help("Of all the queue's workers together, those without this flag too")))]
pub(crate) struct Arguments {
    #[command(flatten)]
    temporal: super::Arguments,
    #[command(flatten)]
    model: model::Arguments,
}

pub(crate) async fn run(arguments: Arguments) -> anyhow::Result<Status> {
    let runtime = Runtime::from_current_tokio(Default::default())?;
    let client = server::connect(arguments.temporal.address.as_deref()).await?;
    let queue = &arguments.temporal.task_queue;
    // For its error: the SDK would tell of a wrong namespace only after the model has loaded, and less plainly.
    server::is_served(client.clone(), queue).await?;
    let permits = Permits::new(client.clone(), queue, arguments.model.requests_per_minute)?;
    let of_permits = permits.worker_options()?;
    let model = arguments.model.model(true)?;
    // So that a model whose files are missing stops the worker, rather than fail each job.
    for client in &model.clients {
        client.identity().await?;
    }
    let extractions = Extractions::new(model, permits)?;

    let slots = TunerHolder::builder()
        .activity_task_slot_supplier(FixedSizeSlotSupplier::new(arguments.model.concurrency()))
        .workflow_task_slot_supplier(FixedSizeSlotSupplier::new(WORKFLOW_SLOTS))
        .local_activity_task_slot_supplier(FixedSizeSlotSupplier::new(1))
        .nexus_task_slot_supplier(FixedSizeSlotSupplier::new(1));
    let of_documents = WorkerOptions::new(queue)
        .tuner(slots.build())
        .graceful_shutdown_period(GRACE)
        .max_heartbeat_throttle_interval(HEARTBEAT_INTERVAL)
        .register_workflow::<DocumentWorkflow>()?
        .register_workflow::<PlanWorkflow>()?
        .register_activities(extractions)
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
        () = stopping => stop::report(Stop::Interrupted),
    }
}
