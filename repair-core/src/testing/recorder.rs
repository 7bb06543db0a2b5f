use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;
use futures_util::StreamExt;

use super::recording::{Answer, Asked, Exchange, Header, VERSION};
use crate::client::{Capabilities, Chunk, Client, ClientError, ClientErrorKind, Reply, ReplyStream, Request};

/// Passes requests to a real client, and writes each with its reply to a file for [`Replay`](super::Replay).
///
/// The file holds inputs and replies, and no key, header or address.
#[derive(Debug)]
pub struct Recorder<C> {
    client: C,
    writer: Writer,
}

impl<C: Client> Recorder<C> {
    /// Starts a new recording, in place of any old one.
    ///
    /// # Errors
    ///
    /// If the file cannot be written.
    pub fn create(path: impl AsRef<Path>, client: C) -> io::Result<Self> {
        let header =
            Header { version: VERSION, model: client.model().map(str::to_owned), capabilities: client.capabilities() };
        let file = crate::file::replace(path.as_ref(), &(serde_json::to_string(&header)? + "\n"))?;
        Ok(Self { client, writer: Writer(Arc::new(Mutex::new(file))) })
    }
}

#[derive(Clone, Debug)]
struct Writer(Arc<Mutex<File>>);

impl Writer {
    /// A failure that is retried, or that no server gave, does not shape the requests after it.
    fn write(&self, request: &Request, result: Result<&Reply, &ClientError>) -> Result<(), ClientError> {
        let answer = match result {
            Ok(reply) => Answer::Reply(reply.clone()),
            Err(error) if error.is_transient() || error.kind() == ClientErrorKind::Config => return Ok(()),
            Err(error) => {
                Answer::Failure { kind: error.kind(), status: error.status(), message: error.message.clone() }
            }
        };
        let exchange = Exchange { request: Asked::new(request), for_fields: request.origin().asks_for_fields, answer };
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
        self.writer.write(request, result.as_ref())?;
        result
    }

    async fn stream(&self, request: &Request) -> Result<ReplyStream, ClientError> {
        let chunks = match self.client.stream(request).await {
            Ok(chunks) => chunks,
            Err(error) => return self.writer.write(request, Err(&error)).and(Err(error)),
        };
        let writer = self.writer.clone();
        let request = request.clone();
        Ok(Box::pin(chunks.map(move |chunk| {
            match &chunk {
                Ok(Chunk::Text(_)) => {}
                Ok(Chunk::Done(reply)) => writer.write(&request, Ok(reply))?,
                Err(error) => writer.write(&request, Err(error))?,
            }
            chunk
        })))
    }

    fn capabilities(&self) -> Capabilities {
        self.client.capabilities()
    }

    fn model(&self) -> Option<&str> {
        self.client.model()
    }

    fn cache_key(&self) -> String {
        self.client.cache_key()
    }
}
