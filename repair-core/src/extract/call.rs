//! One call to a client, whole or streamed, under its time-out and its tracing span. No other file calls a client.

use std::time::Duration;

use futures_util::StreamExt;
use tracing::{Instrument, Span};

use super::trace;
use crate::client::{Chunk, Client, ClientError, ClientErrorKind, Reply, ReplyStream, Request};

pub(super) struct Call<'a> {
    client: &'a dyn Client,
    request: &'a Request,
    timeout: Duration,
    span: Span,
}

impl<'a> Call<'a> {
    pub(super) fn new(client: &'a dyn Client, request: &'a Request, timeout: Duration, parent: &Span) -> Self {
        Self { client, request, timeout, span: trace::call(parent, request, client.model()) }
    }

    pub(super) async fn complete(self) -> Result<Reply, ClientError> {
        let result = timed(self.timeout, self.client.complete(self.request)).instrument(self.span.clone()).await;
        trace::close_call(&self.span, result.as_ref());
        result
    }

    /// A reply of more than `most_bytes` is a failure.
    pub(super) async fn stream(self, most_bytes: usize) -> Result<Listener, ClientError> {
        let opened = timed(self.timeout, self.client.stream(self.request)).instrument(self.span.clone()).await;
        let chunks = opened.inspect_err(|error| trace::close_call(&self.span, Err(error)))?;
        Ok(Listener { chunks, timeout: self.timeout, bytes_left: most_bytes, span: self.span })
    }
}

pub(super) struct Listener {
    chunks: ReplyStream,
    timeout: Duration,
    bytes_left: usize,
    span: Span,
}

impl Listener {
    /// Safe to cancel.
    pub(super) async fn next(&mut self) -> Result<Chunk, ClientError> {
        let span = self.span.clone();
        let chunk = self.receive().instrument(span).await;
        match &chunk {
            Ok(Chunk::Text(_)) => {}
            Ok(Chunk::Done(reply)) => trace::close_call(&self.span, Ok(reply)),
            Err(error) => trace::close_call(&self.span, Err(error)),
        }
        chunk
    }

    async fn receive(&mut self) -> Result<Chunk, ClientError> {
        let broke_off = || Err(ClientError::new(ClientErrorKind::Unavailable, "the stream broke off"));
        let chunk = timed(self.timeout, async { self.chunks.next().await.unwrap_or_else(broke_off) }).await?;
        if let Chunk::Text(text) = &chunk {
            let too_long = || ClientError::new(ClientErrorKind::Other, "the reply is past the parser's size limit");
            self.bytes_left = self.bytes_left.checked_sub(text.len()).ok_or_else(too_long)?;
        }
        Ok(chunk)
    }
}

async fn timed<R>(limit: Duration, call: impl Future<Output = Result<R, ClientError>>) -> Result<R, ClientError> {
    let late = |_| Err(ClientError::new(ClientErrorKind::Timeout, format!("no reply within {limit:?}")));
    tokio::time::timeout(limit, call).await.unwrap_or_else(late)
}
