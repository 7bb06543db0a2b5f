//! Replies in 16-byte chunks, as a ratio to bare `serde_json` on the whole text. Linear work keeps the ratio level.

use std::hint::black_box;
use std::time::{Duration, Instant};

use futures_util::{StreamExt, TryStreamExt, stream};
use repair_core::client::{Chunk, ReplyStream};
use repair_core::{Client, ClientError, Event, Extractor, Reply, Request, async_trait};
use repair_tests::orders;
use repair_tests::types::Item;
use serde::de::IgnoredAny;

const CHUNK: usize = 16;
const ROUNDS: usize = 9;

struct Chunked(String);

#[async_trait]
impl Client for Chunked {
    async fn complete(&self, _: &Request) -> Result<Reply, ClientError> {
        Ok(Reply::text(&self.0))
    }

    async fn stream(&self, request: &Request) -> Result<ReplyStream, ClientError> {
        let text = self.0.clone();
        let pieces = (0..text.len()).step_by(CHUNK).map(move |at| text[at..text.len().min(at + CHUNK)].to_owned());
        let chunks = pieces.map(Chunk::Text).chain([Chunk::Done(self.complete(request).await?)]);
        Ok(Box::pin(stream::iter(chunks).map(Ok)))
    }
}

/// The best time of several rounds. `work` gives the number of items that it read.
async fn best(count: usize, work: impl AsyncFn() -> usize) -> Duration {
    let mut best = Duration::MAX;
    for _ in 0..ROUNDS {
        let start = Instant::now();
        assert_eq!(work().await, count);
        best = best.min(start.elapsed());
    }
    best
}

/// Gives the number of items in the value.
async fn watch(extractor: &Extractor, decodes: bool) -> usize {
    let mut events = extractor.extract::<Vec<Item>>("Mugs.").events();
    loop {
        match events.next().await.unwrap().unwrap() {
            Event::Partial(partial) if decodes => drop(black_box(partial.decode::<Vec<IgnoredAny>>().unwrap())),
            Event::Done(done) => return done.value.len(),
            _ => {}
        }
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    println!("| reply | `extract_items` | `events` | `events`, decoding each partial |\n| --- | --- | --- | --- |");
    for count in [1_600, 16_000] {
        let text = orders::items(count);
        let extractor = Extractor::new(Chunked(text.clone()));
        let bare = best(count, async || serde_json::from_str::<Vec<Item>>(black_box(&text)).unwrap().len()).await;
        let items =
            best(count, async || extractor.extract_items::<Item>("Mugs.").try_collect::<Vec<_>>().await.unwrap().len());
        let events = best(count, async || watch(&extractor, false).await);
        let decoded = best(count, async || watch(&extractor, true).await);
        let cell = |time: Duration| format!("{time:.1?}, {:.0} times serde_json", time.div_duration_f64(bare));
        let cells = [items.await, events.await, decoded.await].map(cell);
        println!("| {} KB | {} |", text.len() / 1000, cells.join(" | "));
    }
}
