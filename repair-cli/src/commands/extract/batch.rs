//! Documents through the library's batch, in this process.

use std::collections::HashMap;
use std::future::ready;
use std::sync::{Arc, Mutex, PoisonError};

use futures_util::{Stream, StreamExt, stream};
use repair_core::{Extractor, Profile};
use tokio::sync::mpsc;

use super::Arguments;
use super::sinks::Finished;
use crate::input::Document;
use crate::row::Row;
use crate::schema::Schema;
use crate::stop::{Omen, Outcome};

pub(super) fn run(
    extractor: &Extractor,
    schema: &Schema,
    profile: Option<Profile>,
    arguments: &Arguments,
    documents: impl Stream<Item = Document> + Send + 'static,
) -> impl Stream<Item = Finished> {
    // The batch hands on only a document's id.
    let in_flight = Arc::new(Mutex::new(HashMap::new()));
    let (unreadable, mut unread) = mpsc::unbounded_channel();
    let admitted = Arc::clone(&in_flight);
    let is_grounded = schema.is_grounded;
    let inputs = documents.filter_map(move |Document { id, content }| {
        let content = match content {
            Ok(content) => content,
            Err(failure) => {
                let _ = unreadable.send((id, failure));
                return ready(None);
            }
        };
        let (input, remarks) = content.into_input(is_grounded);
        admitted.lock().unwrap_or_else(PoisonError::into_inner).insert(id.clone(), remarks);
        ready(Some((id, input)))
    });

    let mut batch = extractor
        .batch_inputs(inputs)
        .parser(schema.parser.clone())
        .concurrency(arguments.model.concurrency())
        .requests_per_minute(arguments.model.requests_per_minute());
    if let Some(profile) = profile {
        batch = batch.profile(profile);
    }
    let answered = batch.with_report().map(move |(id, result)| {
        let remarks = in_flight.lock().unwrap_or_else(PoisonError::into_inner).remove(&id).unwrap_or_default();
        match result {
            Ok(done) => Finished::Value(id, Box::new(done), remarks),
            Err(error) => Finished::of(Outcome::new(id, &schema.hash, Err(error), remarks)),
        }
    });
    let failed = stream::poll_fn(move |context| unread.poll_recv(context));
    let failed =
        failed.map(|(id, failure)| Outcome { row: Row::failed(id, &schema.hash, failure), omen: Omen::Nothing });
    stream::select(answered, failed.map(Finished::of))
}
