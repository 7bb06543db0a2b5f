//! Our own results as a stream.

use std::task::Context;

use futures_util::stream::{self, BoxStream};
use futures_util::{FutureExt, StreamExt};
use tokio::sync::mpsc;

/// A stream of what `work` sends. The work runs only while the stream is polled, and is dropped with it.
pub(super) fn generated<I, F>(work: impl FnOnce(mpsc::Sender<I>) -> F) -> BoxStream<'static, I>
where
    I: Send + 'static,
    F: Future<Output = ()> + Send + 'static,
{
    let (sender, mut receiver) = mpsc::channel(1);
    let mut working = Box::pin(work(sender).fuse());
    let next = move |context: &mut Context<'_>| {
        // What the work sends now is given at once, with no turn through the runtime.
        if receiver.is_empty() {
            let _ = working.poll_unpin(context);
        }
        receiver.poll_recv(context)
    };
    stream::poll_fn(next).boxed()
}
