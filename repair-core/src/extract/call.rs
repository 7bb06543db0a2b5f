//! One call to a client, whole or streamed, under its time-out and its tracing span. No other file calls a client.

use std::time::Duration;

use futures_util::{FutureExt, StreamExt};
use tracing::{Instrument, Span};

use super::bill::{Bill, Charge};
use super::trace;
use crate::client::{Chunk, Client, ClientError, ClientErrorKind, Finish, Reply, ReplyStream, Request, repeats_itself};

/// A stream is checked for a loop after every so many bytes.
const LOOP_CHECK_BYTES: usize = 4096;

pub(super) struct Call<'a> {
    client: &'a dyn Client,
    request: &'a Request,
    timeout: Duration,
    log: Log,
}

/// Those who hear how a call ends.
struct Log {
    span: Span,
    charge: Option<Charge>,
}

impl Log {
    fn close(&mut self, result: Result<&Reply, &ClientError>) {
        trace::close_call(&self.span, result);
        if let Some(mut charge) = self.charge.take() {
            charge.close(result.ok());
        }
    }
}

impl<'a> Call<'a> {
    pub(super) fn new(
        client: &'a dyn Client,
        request: &'a Request,
        timeout: Duration,
        parent: &Span,
        bill: Option<&Bill>,
    ) -> Self {
        let span = trace::call(parent, request, client.model());
        let charge = bill.map(|bill| bill.open(request, client.model()));
        Self { client, request, timeout, log: Log { span, charge } }
    }

    pub(super) async fn complete(mut self) -> Result<Reply, ClientError> {
        let result = timed(self.timeout, self.client.complete(self.request)).instrument(self.log.span.clone()).await;
        self.log.close(result.as_ref());
        result
    }

    /// A reply of more than `most_bytes` is a failure.
    pub(super) async fn stream(mut self, most_bytes: usize) -> Result<Listener, ClientError> {
        let opened = timed(self.timeout, self.client.stream(self.request)).instrument(self.log.span.clone()).await;
        let chunks = opened.inspect_err(|error| self.log.close(Err(error)))?;
        Ok(Listener {
            chunks,
            timeout: self.timeout,
            bytes_left: most_bytes,
            log: self.log,
            request: self.request.clone(),
            text: String::new(),
        })
    }
}

pub(super) struct Listener {
    chunks: ReplyStream,
    timeout: Duration,
    bytes_left: usize,
    request: Request,
    /// The reply so far.
    text: String,
    log: Log,
}

impl Listener {
    /// Safe to cancel.
    pub(super) async fn next(&mut self) -> Result<Chunk, ClientError> {
        if let Some(chunk) = self.ready() {
            return chunk;
        }
        let waiting = timed(self.timeout, async { self.chunks.next().await.unwrap_or_else(broke_off) });
        let chunk = waiting.instrument(self.log.span.clone()).await;
        self.take(chunk)
    }

    /// A chunk that has come already, which needs no timer.
    pub(super) fn ready(&mut self) -> Option<Result<Chunk, ClientError>> {
        let chunk = self.log.span.in_scope(|| self.chunks.next().now_or_never())?;
        Some(self.take(chunk.unwrap_or_else(broke_off)))
    }

    fn take(&mut self, mut chunk: Result<Chunk, ClientError>) -> Result<Chunk, ClientError> {
        if let Ok(Chunk::Text(text)) = &chunk {
            self.log.charge.iter_mut().for_each(|charge| charge.add_text(text));
            match self.bytes_left.checked_sub(text.len()) {
                Some(left) => self.bytes_left = left,
                None => {
                    chunk = Err(ClientError::new(ClientErrorKind::Other, "the reply is past the parser's size limit"))
                }
            }
        }
        if let Ok(Chunk::Text(text)) = &chunk {
            let checked = self.text.len() / LOOP_CHECK_BYTES;
            self.text.push_str(text);
            let input = self.request.origin().input.document();
            if self.text.len() / LOOP_CHECK_BYTES > checked && repeats_itself(&self.text, input.text()) {
                chunk = Ok(Chunk::Done(Reply::text(std::mem::take(&mut self.text)).with_finish(Finish::Length)));
            }
        }
        match &chunk {
            Ok(Chunk::Text(_)) => {}
            Ok(Chunk::Done(reply)) => self.log.close(Ok(reply)),
            Err(error) => self.log.close(Err(error)),
        }
        chunk
    }
}

fn broke_off() -> Result<Chunk, ClientError> {
    Err(ClientError::new(ClientErrorKind::Unavailable, "the stream broke off"))
}

async fn timed<R>(limit: Duration, call: impl Future<Output = Result<R, ClientError>>) -> Result<R, ClientError> {
    let late = |_| Err(ClientError::new(ClientErrorKind::Timeout, format!("no reply within {limit:?}")));
    tokio::time::timeout(limit, call).await.unwrap_or_else(late)
}
