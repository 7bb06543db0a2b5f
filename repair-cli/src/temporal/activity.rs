//! Runs one document's whole loop.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::ensure;
use repair_core::{Client, Digest, Error, ErrorKind, Extractor, Plan, Profile, Spec};
use repair_job::{Failure, Outcome};
use serde::Deserialize;
use serde_json::Value;
use temporalio_macros::activities;
use temporalio_sdk::ApplicationFailure;
use temporalio_sdk::activities::{ActivityContext, ActivityError};

use super::permits::{Limited, Permits};
use super::task::{HEARTBEAT_INTERVAL, MOST_PAYLOAD_BYTES, Order, Task, VERSION, is_retried_by_worker};
use super::upgrade::{omen, upgraded};
use crate::model::Model;
use crate::{progress, schema};

const MOST_KNOWN_JOBS: usize = 32;

pub(crate) struct Extractions {
    model: Model,
    permits: Permits,
    /// By the digest of the order.
    prepared: Mutex<HashMap<Digest, Arc<Prepared>>>,
}

struct Prepared {
    plan: Plan<Value>,
    digest: Digest,
    schema: Digest,
}

#[activities]
impl Extractions {
    /// An invalid document is a result. Only a [`Setback`] is a failure.
    #[activity(name = "repair.extract")]
    pub(crate) async fn extract(
        self: Arc<Self>,
        context: ActivityContext,
        task: Value,
    ) -> Result<Value, ActivityError> {
        // The submitter hears only of the last attempt, which may be an hour away.
        let place = format!("{}, attempt {}", task["id"].as_str().unwrap_or_default(), context.info().attempt);
        let tell = |reason: &str| progress::say(format_args!("{place}: {reason}"));
        let is_version_1 = task["version"] == 1;
        let (outcome, setback) = tokio::select! {
            result = self.outcome(upgraded(task)) => result.inspect_err(|error| tell(&format!("{error:#}")))?,
            () = beat(&context) => return Err(anyhow::anyhow!("the worker was stopped").into()),
        };
        let mut result = serde_json::to_value(&outcome)?;
        if is_version_1 {
            result["omen"] = omen(outcome.scope).into();
        }
        let (Some(setback), Some(error)) = (setback, &outcome.row.error) else { return Ok(result) };
        tell(&error.message);
        let failure = ApplicationFailure::builder(error.message.clone())
            .non_retryable(!setback.is_transient)
            .maybe_next_retry_delay(setback.wait)
            .details(result);
        Err(failure.build().into())
    }

    #[activity(name = "repair.describe")]
    pub(crate) async fn describe(
        self: Arc<Self>,
        _context: ActivityContext,
        order: Value,
    ) -> Result<Digest, ActivityError> {
        let unknown = |error| {
            ApplicationFailure::builder(format!("a worker cannot take this job: {error:#}")).non_retryable(true).build()
        };
        Ok(self.prepare(&order).await.map_err(unknown)?.digest)
    }
}

/// A failure that is not the document's fault, so that another attempt or another run might mend it.
struct Setback {
    is_transient: bool,
    /// As the provider has asked.
    wait: Option<Duration>,
}

impl Setback {
    fn of(error: &Error) -> Option<Self> {
        let Some(cause) = error.client_error() else {
            return (error.kind() == ErrorKind::Config).then_some(Self { is_transient: false, wait: None });
        };
        // The server takes a wait of zero to mean no further attempt.
        let wait = cause.retry_after().map(|wait| wait.max(Duration::from_secs(1)));
        Some(Self { is_transient: cause.is_transient(), wait })
    }
}

impl Extractions {
    pub(super) fn new(model: Model, permits: Permits) -> anyhow::Result<Self> {
        // So that a cache which cannot be opened stops the worker, rather than fail each document.
        model.extractor_through(|client| client)?;
        Ok(Self { model, permits, prepared: Mutex::default() })
    }

    async fn outcome(&self, task: Value) -> anyhow::Result<(Outcome, Option<Setback>)> {
        ensure!(
            task["version"] == VERSION,
            "the task is of version {}, and this worker reads up to {VERSION}",
            task["version"]
        );
        let prepared = self.prepare(&task["order"]).await?;
        let Task { plan, id, document, .. } = serde_json::from_value(task)?;
        ensure!(
            plan.is_none_or(|plan| plan == prepared.digest),
            "this worker has another model than the job was started on"
        );
        let result = prepared.plan.extract(document).id(id).with_report().await;
        let mut outcome = Outcome::new(prepared.schema, result.as_ref());
        outcome.row.spec = Some(prepared.digest);
        if serde_json::to_vec(&outcome)?.len() > MOST_PAYLOAD_BYTES {
            let message = "its row is larger than Temporal takes; split it, or extract it without --temporal";
            outcome.row = outcome.row.failing(Failure::new(ErrorKind::InputTooLarge, message));
        }
        Ok((outcome, result.as_ref().err().and_then(Setback::of)))
    }

    fn prepared(&self) -> MutexGuard<'_, HashMap<Digest, Arc<Prepared>>> {
        self.prepared.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn prepare(&self, order: &Value) -> anyhow::Result<Arc<Prepared>> {
        let key = Digest::of(order.to_string());
        if let Some(prepared) = self.prepared().get(&key) {
            return Ok(Arc::clone(prepared));
        }
        let retries = if is_retried_by_worker(order) { 2 } else { 0 };
        let Order { schema, spec, profile } = Order::deserialize(order)?;
        let mut plan = self.extractor(spec)?.transport_retries(retries).plan().parser(schema::compile(&schema)?);
        if let Some(profile) = profile {
            plan = plan.profile(Profile::from_json(&profile)?);
        }
        let prepared = Arc::new(Prepared { digest: plan.digest().await?, schema: plan.schema().digest(), plan });
        let mut known = self.prepared();
        if known.len() >= MOST_KNOWN_JOBS {
            known.clear();
        }
        known.insert(key, Arc::clone(&prepared));
        Ok(prepared)
    }

    fn extractor(&self, spec: Spec) -> anyhow::Result<Extractor> {
        let timeout = spec.timeout.unwrap_or(self.model.timeout);
        let limited = |model| Arc::new(Limited { model, permits: self.permits.clone(), timeout }) as Arc<dyn Client>;
        Ok(self.model.extractor_through(limited)?.spec(spec).timeout(Duration::MAX))
    }
}

/// Tells the server that the worker lives, until the activity is cancelled.
async fn beat(context: &ActivityContext) {
    while tokio::time::timeout(HEARTBEAT_INTERVAL, context.cancelled()).await.is_err() {
        // No details, so there is nothing that could fail to serialize.
        let _ = context.record_heartbeat(()).await;
    }
}
