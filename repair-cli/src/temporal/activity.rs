//! Runs one document's whole loop.

use std::collections::HashMap;
use std::io::Write;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use anyhow::ensure;
use repair_core::{Error, ErrorKind, Extractor, Profile};
use temporalio_macros::activities;
use temporalio_sdk::ApplicationFailure;
use temporalio_sdk::activities::{ActivityContext, ActivityError};

use super::permits::{Limited, Permits};
use super::task::{HEARTBEAT_INTERVAL, Job, MOST_PAYLOAD_BYTES, Task, VERSION};
use crate::digest::Digest;
use crate::model::Model;
use crate::progress;
use crate::row::{Failure, Row};
use crate::schema::Schema;
use crate::settings::Settings;
use crate::stop::Outcome;

const MOST_KNOWN_JOBS: usize = 32;

pub(crate) struct Extractions {
    model: Model,
    permits: Option<Permits>,
    jobs: Mutex<HashMap<Digest, Arc<Prepared>>>,
}

struct Prepared {
    extractor: Extractor,
    schema: Schema,
    profile: Option<Profile>,
}

#[activities]
impl Extractions {
    /// An invalid document is a result. Only a [`Setback`] is a failure.
    #[activity(name = "repair.extract")]
    pub(crate) async fn extract(
        self: Arc<Self>,
        context: ActivityContext,
        task: Task,
    ) -> Result<Outcome, ActivityError> {
        // The submitter hears only of the last attempt, which may be an hour away.
        let place = format!("{}, attempt {}", task.id, context.info().attempt);
        let tell = |reason: &str| progress::say(format_args!("{place}: {reason}"));
        let (outcome, setback) = tokio::select! {
            result = self.outcome(task) => result.inspect_err(|error| tell(&format!("{error:#}")))?,
            () = beat(&context) => return Err(anyhow::anyhow!("the worker was stopped").into()),
        };
        let (Some(setback), Some(error)) = (setback, &outcome.row.error) else { return Ok(outcome) };
        tell(&error.message);
        let failure = ApplicationFailure::builder(error.message.clone())
            .non_retryable(!setback.is_transient)
            .maybe_next_retry_delay(setback.wait)
            .details(outcome);
        Err(failure.build().into())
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
    pub(super) fn new(model: Model, permits: Option<Permits>) -> anyhow::Result<Self> {
        // So that a cache which cannot be opened stops the worker, rather than fail each document.
        model.extractor()?;
        Ok(Self { model, permits, jobs: Mutex::default() })
    }

    async fn outcome(&self, task: Task) -> anyhow::Result<(Outcome, Option<Setback>)> {
        ensure!(task.version == VERSION, "the task is of version {}, and this worker reads {VERSION}", task.version);
        let job = self.prepare(&task.job)?;
        let (input, remarks) = task.content.unpack()?.into_input(job.schema.is_grounded);
        let mut call = job.extractor.extract(input).id(&task.id).parser(job.schema.parser.clone());
        if let Some(profile) = &job.profile {
            call = call.profile(profile.clone());
        }
        let result = call.with_report().await;
        let setback = result.as_ref().err().and_then(Setback::of);
        let mut outcome = Outcome::new(task.id, &job.schema.hash, result, remarks);
        if serde_json::to_vec(&outcome)?.len() > MOST_PAYLOAD_BYTES {
            let message = "its row is larger than Temporal takes; split it, or extract it without --temporal";
            let Row { id, usage, .. } = outcome.row;
            outcome.row = Row::failed(id, &job.schema.hash, Failure::new(ErrorKind::InputTooLarge, message));
            outcome.row.usage = usage;
        }
        Ok((outcome, setback))
    }

    fn prepare(&self, job: &Job) -> anyhow::Result<Arc<Prepared>> {
        let key = Digest::of(serde_json::to_vec(job)?);
        let mut jobs = self.jobs.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(prepared) = jobs.get(&key) {
            return Ok(Arc::clone(prepared));
        }
        let profile = job.profile.as_deref().map(load_profile).transpose()?;
        let extractor = self.extractor(&job.settings, profile.is_some())?.transport_retries(job.transport_retries());
        let prepared = Arc::new(Prepared { extractor, schema: job.schema.compile()?, profile });
        if jobs.len() >= MOST_KNOWN_JOBS {
            jobs.clear();
        }
        jobs.insert(key, Arc::clone(&prepared));
        Ok(prepared)
    }

    fn extractor(&self, settings: &Settings, has_profile: bool) -> anyhow::Result<Extractor> {
        let Some(permits) = self.permits.clone() else {
            return Ok(settings.apply(self.model.extractor()?, has_profile));
        };
        let timeout = settings.timeout().unwrap_or(self.model.timeout);
        let limited = Limited { model: Arc::clone(&self.model.client), permits, timeout };
        Ok(settings.apply(self.model.extractor_through(limited)?, has_profile).timeout(Duration::MAX))
    }
}

fn load_profile(text: &str) -> anyhow::Result<Profile> {
    let mut file = tempfile::NamedTempFile::new()?;
    file.write_all(text.as_bytes())?;
    Ok(Profile::load(file.path())?)
}

/// Tells the server that the worker lives, until the activity is cancelled.
async fn beat(context: &ActivityContext) {
    while tokio::time::timeout(HEARTBEAT_INTERVAL, context.cancelled()).await.is_err() {
        // No details, so there is nothing that could fail to serialize.
        let _ = context.record_heartbeat(()).await;
    }
}
