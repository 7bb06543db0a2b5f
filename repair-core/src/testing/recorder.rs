use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;
use futures_util::StreamExt;

use super::recording::{Asked, Exchange, FORMAT, Header, Response};
use crate::client::{Capabilities, Chunk, Client, ClientError, ClientErrorKind, Reply, ReplyStream, Request};

/// Passes requests to a real client, and writes each with its reply to a file for [`Replay`](super::Replay).
///
/// The file holds inputs and replies, and no key, header or address.
#[derive(Debug)]
pub struct Recorder<C> {
    client: C,
    recording: RecordingFile,
}

impl<C: Client> Recorder<C> {
    /// Starts a new recording, in place of any old one.
    ///
    /// # Errors
    ///
    /// If the file cannot be written.
    pub fn create(path: impl AsRef<Path>, client: C) -> io::Result<Self> {
        let header = Header {
            version: FORMAT.version,
            model: client.model().map(str::to_owned),
            capabilities: client.capabilities(),
        };
        let file = crate::util::file::replace(path.as_ref(), &(serde_json::to_string(&header)? + "\n"))?;
        Ok(Self { client, recording: RecordingFile(Arc::new(Mutex::new(file))) })
    }
}

#[derive(Clone, Debug)]
struct RecordingFile(Arc<Mutex<File>>);

impl RecordingFile {
    /// A failure that is retried, or that no server gave, does not shape the requests after it.
    fn write(&self, request: &Request, result: Result<&Reply, &ClientError>) -> Result<(), ClientError> {
        let response = match result {
            Ok(reply) => Response::Reply(reply.clone()),
            Err(error) if error.is_transient() || error.kind() == ClientErrorKind::Config => return Ok(()),
            Err(error) => Response::of_failure(error),
        };
        let exchange =
            Exchange { request: Asked::new(request), for_fields: request.origin().asks_for_fields, response };
        self.append(&exchange).map_err(|error| ClientError::config(format!("cannot write the recording: {error}")))
    }

    fn append(&self, exchange: &Exchange) -> io::Result<()> {
        let line = serde_json::to_string(exchange)? + "\n";
        self.0.lock().unwrap_or_else(PoisonError::into_inner).write_all(line.as_bytes())
    }
}

#[async_trait]
impl<C: Client> Client for Recorder<C> {
    async fn complete(&self, request: &Request) -> Result<Reply, ClientError> {
        let result = self.client.complete(request).await;
        self.recording.write(request, result.as_ref())?;
        result
    }

    async fn stream(&self, request: &Request) -> Result<ReplyStream, ClientError> {
        let chunks = match self.client.stream(request).await {
            Ok(chunks) => chunks,
            Err(error) => return self.recording.write(request, Err(&error)).and(Err(error)),
        };
        let recording = self.recording.clone();
        let request = request.clone();
        Ok(Box::pin(chunks.map(move |chunk| {
            match &chunk {
                Ok(Chunk::Text(_)) => {}
                Ok(Chunk::Done(reply)) => recording.write(&request, Ok(reply))?,
                Err(error) => recording.write(&request, Err(error))?,
            }
            chunk
        })))
    }

    fn capabilities(&self) -> Capabilities {
        self.client.capabilities()
    }

    async fn identity(&self) -> Result<String, ClientError> {
        self.client.identity().await
    }

    fn model(&self) -> Option<&str> {
        self.client.model()
    }

    fn cache_key(&self) -> String {
        self.client.cache_key()
    }
}
