//! A Temporal worker whose activity extracts a derived type. Any workflow of yours can run it.
//!
//!     cargo run -p repair-cli --features temporal --example temporal_activity -- ollama/llama3.2

#![expect(dead_code, reason = "only a workflow would name `Contacts::extract`")]

use std::sync::Arc;
use std::time::Duration;

use repair_core::{Extractor, Repairable, client};
use serde::{Deserialize, Serialize};
use temporalio_client::{Client, ClientOptions, Connection};
use temporalio_macros::activities;
use temporalio_sdk::activities::{ActivityContext, ActivityError};
use temporalio_sdk::{ApplicationFailure, Runtime, Worker, WorkerOptions};

#[derive(Serialize, Deserialize, Repairable)]
struct Contact {
    name: String,
    #[email]
    email: String,
}

struct Contacts(Extractor);

#[activities]
impl Contacts {
    /// A text that gives no valid contact is a result. An outage is a failure to retry, and a bad key one not to.
    #[activity]
    async fn extract(
        self: Arc<Self>,
        context: ActivityContext,
        text: String,
    ) -> Result<Result<Contact, String>, ActivityError> {
        let mut extraction = self.0.extract::<Contact>(text).into_future();
        let result = loop {
            match tokio::time::timeout(Duration::from_secs(5), &mut extraction).await {
                Ok(result) => break result,
                Err(_) => context.record_heartbeat(()).await?,
            }
        };
        if let Err(error) = &result
            && let Some(cause) = error.client_error()
        {
            let failure = ApplicationFailure::builder(cause.to_string()).non_retryable(!cause.is_transient());
            return Err(failure.build().into());
        }
        Ok(result.map_err(|error| error.to_string()))
    }
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let model = client::from_name(&std::env::args().nth(1).unwrap_or_default())?;
    // The engine retries a provider that is down, so the extractor must not.
    let contacts = Contacts(Extractor::new(model).transport_retries(0));
    let runtime = Runtime::from_current_tokio(Default::default())?;
    let (connection, options) = ClientOptions::load_from_config(Default::default())?;
    let client = Client::new(Connection::connect(connection).await?, options)?;
    let options = WorkerOptions::new("contacts").register_activities(contacts).build();
    Ok(Worker::new(&runtime, client, options)?.run().await?)
}
