use std::collections::BTreeMap;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::StreamExt;
use repair_core::client::from_fn;
use repair_core::{ClientError, ErrorKind, Extractor, Reply, Request};
use tokio::time::{Instant, sleep};

use crate::support::*;

fn inputs(count: usize) -> impl Iterator<Item = (String, String)> + Send {
    (0..count).map(|id| (id.to_string(), TEXT.to_owned()))
}

/// A client that takes 100 ms, and the times at which its calls began.
fn timed(
    answer: impl Fn(&Request, usize) -> Result<Reply, ClientError> + Send + Sync + 'static,
) -> (Extractor, Arc<Mutex<Vec<u128>>>) {
    let (start, times) = (Instant::now(), Arc::<Mutex<Vec<u128>>>::default());
    let log = Arc::clone(&times);
    let client = from_fn(move |request| {
        let mut log = log.lock().unwrap();
        let answer = answer(&request, log.len());
        log.push(start.elapsed().as_millis());
        async {
            sleep(Duration::from_millis(100)).await;
            answer
        }
    });
    (Extractor::new(client), times)
}

#[tokio::test(start_paused = true)]
async fn inputs_are_taken_lazily_and_at_most_concurrency_are_in_flight() {
    let ((extractor, times), taken) = (timed(|_, _| Ok(Reply::text(GOOD))), AtomicUsize::new(0));
    let endless = inputs(usize::MAX).inspect(|_| _ = taken.fetch_add(1, SeqCst));
    assert_eq!(extractor.batch::<Person>(endless).concurrency(4).take(10).count().await, 10);
    assert!(taken.load(SeqCst) <= 14);
    assert_eq!(times.lock().unwrap()[..9], [0, 0, 0, 0, 100, 100, 100, 100, 200]);
}

#[tokio::test(start_paused = true)]
async fn inputs_are_dropped_once_they_have_ended() {
    let (extractor, _) = timed(|_, _| Ok(Reply::text(GOOD)));
    let held = Arc::new(());
    let holder = Arc::clone(&held);
    let mut batch = extractor.batch::<Person>(inputs(2).inspect(move |_| drop(Arc::clone(&holder))));
    assert!(batch.next().await.is_some());
    assert_eq!(Arc::strong_count(&held), 1);
}

#[tokio::test(start_paused = true)]
async fn every_id_gets_one_result_and_settings_apply_to_each() {
    let (extractor, _) = timed(|request, call| match request.id().parse::<u32>().unwrap() {
        _ if call % 7 == 3 => Err(ClientError::from_status(500, "oops")),
        id if id % 10 == 0 => Err(ClientError::from_status(400, "bad")),
        id => Ok(Reply::text(aged(id))),
    });
    let batch = extractor.batch::<Person>(inputs(200)).concurrency(16).max_attempts(1).transport_retries(9);
    let results: Vec<_> = batch
        .map(|(id, result)| (id.parse().unwrap(), result.map(|it| it.age).map_err(|it| it.kind())))
        .collect()
        .await;
    let wanted = (0..200).map(|id: u8| match id {
        _ if id.is_multiple_of(10) => (id, Err(ErrorKind::Transport)),
        121.. => (id, Err(ErrorKind::Exhausted)),
        _ => (id, Ok(id)),
    });
    assert_eq!((results.len(), BTreeMap::from_iter(results)), (200, wanted.collect()));
}

#[tokio::test(start_paused = true)]
async fn the_rate_limit_spaces_all_calls_retries_included() {
    let (extractor, times) = timed(|request, _| Ok(Reply::text(if request.attempt() == 1 { BAD } else { GOOD })));
    assert_eq!(extractor.batch::<Person>(inputs(3)).requests_per_minute(120).count().await, 3);
    assert_eq!(*times.lock().unwrap(), [0, 500, 1000, 1500, 2000, 2500]);
}

#[tokio::test(start_paused = true)]
async fn a_servers_wait_holds_the_whole_batch() {
    let wait = ClientError::from_status(429, "wait").with_retry_after(Duration::from_secs(5));
    let (extractor, times) = timed(move |_, call| if call == 0 { Err(wait.clone()) } else { Ok(Reply::text(GOOD)) });
    assert!(extractor.batch::<Person>(inputs(4)).concurrency(2).all(async |(_, result)| result.is_ok()).await);
    assert_eq!(*times.lock().unwrap(), [0, 0, 5100, 5100, 5200]);
}

#[tokio::test(start_paused = true)]
async fn the_deadline_does_not_run_while_an_input_waits_for_its_turn() {
    let client = repair_core::client::from_fn(|request| async move {
        Ok(repair_core::Reply::text(if request.attempt() == 1 { BAD } else { GOOD }))
    });
    let inputs = (0..200).map(|id| (id.to_string(), TEXT.to_owned()));
    let batch = repair_core::Extractor::new(client).batch::<Person>(inputs).concurrency(64).requests_per_minute(60);
    let results = batch.deadline(std::time::Duration::from_secs(10)).with_report().collect::<Vec<_>>().await;
    assert_eq!(results.into_iter().map(|(_, done)| done.unwrap().report.attempts().len()).sum::<usize>(), 400);
}
