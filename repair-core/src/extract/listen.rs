//! The two ends of streaming: a client's chunks under a time-out, and our own results as a stream.

use std::time::Duration;

use futures_util::stream::{self, BoxStream, PollNext};
use futures_util::{FutureExt, StreamExt};
use tokio::sync::mpsc;

use crate::client::{Chunk, Client, ClientError, ClientErrorKind, ReplyStream, Request};

pub(super) async fn timed<R>(
    limit: Duration,
    call: impl Future<Output = Result<R, ClientError>>,
) -> Result<R, ClientError> {
    let late = |_| Err(ClientError::new(ClientErrorKind::Timeout, format!("no reply within {limit:?}")));
    tokio::time::timeout(limit, call).await.unwrap_or_else(late)
}

pub(super) struct Listener {
    chunks: ReplyStream,
    timeout: Duration,
    /// How many more bytes of text may come.
    room: usize,
}

impl Listener {
    pub(super) async fn open(
        client: &dyn Client,
        request: &Request,
        timeout: Duration,
        room: usize,
    ) -> Result<Self, ClientError> {
        Ok(Self { chunks: timed(timeout, client.stream(request)).await?, timeout, room })
    }

    pub(super) async fn next(&mut self) -> Result<Chunk, ClientError> {
        let broke_off = || Err(ClientError::new(ClientErrorKind::Unavailable, "the stream broke off"));
        let chunk = timed(self.timeout, self.chunks.next().map(|chunk| chunk.unwrap_or_else(broke_off))).await?;
        if let Chunk::Text(text) = &chunk {
            let too_long = || ClientError::new(ClientErrorKind::Other, "the reply is past the parser's size limit");
            self.room = self.room.checked_sub(text.len()).ok_or_else(too_long)?;
        }
        Ok(chunk)
    }
}

/// A stream of what `work` sends. The work runs only while the stream is polled, and is dropped with it.
pub(super) fn generated<I, F>(work: impl FnOnce(mpsc::Sender<I>) -> F) -> BoxStream<'static, I>
where
    I: Send + 'static,
    F: Future<Output = ()> + Send + 'static,
{
    let (sender, mut receiver) = mpsc::channel(1);
    let working = work(sender).into_stream().filter_map(|()| async { None });
    let sent = stream::poll_fn(move |context| receiver.poll_recv(context));
    stream::select_with_strategy(sent, working, |(): &mut ()| PollNext::Left).boxed()
}
