//! Our own results as a stream.

use futures_util::stream::{self, BoxStream, PollNext};
use futures_util::{FutureExt, StreamExt};
use tokio::sync::mpsc;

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
