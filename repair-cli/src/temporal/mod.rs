//! Extractions on Temporal: one workflow for each document, whose one activity runs the whole loop.

mod activity;
mod permits;
mod server;
mod submitter;
mod task;
mod upgrade;
pub(crate) mod worker;

pub(crate) use self::submitter::Submitter;
pub(crate) use self::task::Order;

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
