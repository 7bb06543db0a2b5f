//! What a workflow is given, and the workflow. Histories store both, so neither may change its meaning.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use repair_core::client::Media;
use serde::{Deserialize, Serialize};
use temporalio_common::RetryPolicy;
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::{ActivityOptions, WorkflowContext, WorkflowResult};

use super::activity::Extractions;
use crate::input::Content;
use crate::row::Warning;
use crate::schema;
use crate::settings::Settings;
use crate::stop::Outcome;

pub(super) const VERSION: u32 = 1;
/// Of a task and of a result, with a margin below the server's 2 MiB.
pub(super) const MOST_PAYLOAD_BYTES: usize = 1_900_000;

/// A worker that is silent for so long is taken as lost.
const HEARTBEAT_TIMEOUT: Duration = Duration::from_secs(20);
pub(super) const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(5);
const LONGEST_ATTEMPT: Duration = Duration::from_secs(24 * 3600);

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Task {
    pub(super) version: u32,
    pub(super) job: Job,
    pub(super) id: String,
    pub(super) content: Packed,
}

/// What all documents of a run share. The model and its key are the worker's.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Job {
    pub(super) schema: schema::Source,
    pub(super) settings: Settings,
    /// The file's text.
    pub(super) profile: Option<String>,
}

impl Job {
    /// How often the worker sends a failed request again. That is left to the engine, unless a document takes several
    /// calls: a new attempt would pay for them all again, and a failed vote or second ask would just be left out.
    pub(super) fn transport_retries(&self) -> u32 {
        if self.settings.takes_several_calls() || self.profile.is_some() { 2 } else { 0 }
    }

    /// With the worker's retries, about 20 tries in about an hour.
    fn retry_policy(&self) -> RetryPolicy {
        if self.transport_retries() == 0 {
            RetryPolicy::builder()
                .maximum_attempts(20)
                .initial_interval(Duration::from_secs(1))
                .backoff_coefficient(2.0)
                .maximum_interval(Duration::from_secs(300))
                .build()
        } else {
            RetryPolicy::builder()
                .maximum_attempts(7)
                .initial_interval(Duration::from_secs(5))
                .backoff_coefficient(4.0)
                .maximum_interval(Duration::from_secs(1500))
                .build()
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Packed {
    Text { text: String, warning: Option<Warning> },
    File { mime_type: String, base64: String },
}

impl Packed {
    pub(super) fn new(content: Content) -> Self {
        match content {
            Content::Text { text, warning } => Self::Text { text, warning },
            Content::File(file) => {
                Self::File { mime_type: file.mime_type().to_owned(), base64: BASE64_STANDARD.encode(file.bytes()) }
            }
        }
    }

    pub(super) fn unpack(self) -> anyhow::Result<Content> {
        Ok(match self {
            Self::Text { text, warning } => Content::Text { text, warning },
            Self::File { mime_type, base64 } => Content::File(Media::new(mime_type, BASE64_STANDARD.decode(base64)?)),
        })
    }
}

#[workflow]
#[derive(Default)]
pub(crate) struct DocumentWorkflow;

#[workflow_methods]
impl DocumentWorkflow {
    #[run(name = "repair.document")]
    pub(crate) async fn run(context: &mut WorkflowContext<Self>, task: Task) -> WorkflowResult<Outcome> {
        let options = ActivityOptions::with_start_to_close_timeout(LONGEST_ATTEMPT)
            .heartbeat_timeout(HEARTBEAT_TIMEOUT)
            .retry_policy(task.job.retry_policy())
            .build();
        Ok(context.execute_activity(Extractions::extract, task, options).await?)
    }
}
