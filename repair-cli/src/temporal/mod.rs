//! Extractions on Temporal: one workflow for each document, whose one activity runs the whole loop.

mod activity;
mod permits;
mod submitter;
mod task;
pub(crate) mod worker;

use anyhow::{Context, anyhow};
use temporalio_client::{Client, ClientOptions, Connection, ConnectionOptions};
use temporalio_common::envconfig::{ConfigError, load_client_config_profile};

pub(crate) use self::submitter::Submitter;

const HEADING: &str = "Many machines";

#[derive(clap::Args)]
#[group(id = "temporal_arguments")]
pub(crate) struct Arguments {
    /// A Temporal server, such as 127.0.0.1:7233; TEMPORAL_NAMESPACE, TEMPORAL_API_KEY and TEMPORAL_TLS… say the rest
    #[arg(long = "temporal", id = "temporal", value_name = "ADDRESS", help_heading = HEADING)]
    pub(crate) address: Option<String>,
    /// The task queue; its workers should all have one model
    #[arg(long, value_name = "NAME", default_value = "repair", requires = "temporal", help_heading = HEADING)]
    task_queue: String,
}

impl Arguments {
    async fn connect(&self) -> anyhow::Result<Client> {
        let mut profile = load_client_config_profile(Default::default(), None).map_err(unusable)?;
        profile.address.clone_from(&self.address);
        let namespace = profile.namespace.clone().unwrap_or_else(|| "default".into());
        let connection = Connection::connect(ConnectionOptions::try_from(profile).map_err(unusable)?).await;
        let advice = "cannot reach Temporal; for development, start it with `temporal server start-dev`";
        Ok(Client::new(connection.context(advice)?, ClientOptions::new(namespace).build())?)
    }
}

/// The SDK's error is not `Send`, so only its words are kept.
fn unusable(error: ConfigError) -> anyhow::Error {
    anyhow!("Temporal's settings: {error}")
}
