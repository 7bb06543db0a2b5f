//! Partial values, events for a front end, dropped calls, screens and batches from a stream.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::{StreamExt, stream};
use repair_core::client::{Input, from_fn};
use repair_core::observe::{Ledger, Observation, Outcome, Summary};
use repair_core::testing::{Recorder, Replay, Scripted};
use repair_core::{ClientError, ErrorKind, Event, Extractor, Repairable, Reply};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::support::*;

#[derive(Serialize, Deserialize, Repairable)]
#[serde(rename_all = "snake_case")]
enum Priority {
    High,
    HighestOfAll,
}

#[derive(Serialize, Deserialize, Repairable)]
struct Ticket {
    priority: Priority,
    amount: f64,
    #[repair(sensitive)]
    #[serde(skip_serializing)]
    pin: String,
    title: String,
}

const TICKET: &str =
    r#"{"Priority": "Highest of all", "AMOUNT": "1,234.50", "Pin": "hunter2", "title": "The printer is on fire"}"#;

#[tokio::test]
async fn a_decoded_partial_has_no_half_word_no_half_number_and_no_secret() {
    // The padding moves the ends of the pieces over every character.
    for padding in 0..4 {
        let reply = " ".repeat(padding) + TICKET;
        let mut titles = Vec::new();
        let mut events = scripted([reply]).0.extract::<Ticket>("A ticket.").events();
        while let Some(event) = events.next().await {
            let event = event.unwrap();
            assert!(!json!(event).to_string().contains("hun"));
            let Event::Partial(partial) = event else { continue };
            let twin: Value = partial.decode().unwrap();
            assert!(twin.get("priority").is_none_or(|word| word == "highest_of_all"), "{twin}");
            assert!(twin.get("amount").is_none_or(|amount| amount == 1234.5), "{twin}");
            assert!(!format!("{partial} {partial:?}").contains("hun"));
            titles.extend(twin["title"].as_str().map(str::to_owned));
        }
        assert!(titles.len() > 2 && titles.last().unwrap() == "The printer is on fire", "{titles:?}");
    }
}

#[tokio::test]
async fn events_serialize_and_a_snapshot_outlasts_a_field_repair() {
    let events = scripted([BAD, r#"{"age": 34}"#]).0.extract::<Person>(TEXT).events();
    let events: Vec<_> = events.map(|event| json!(event.unwrap())).collect().await;
    let [failed, started, partial, done] = &events[events.len() - 4..] else { unreachable!() };
    assert_eq!((&failed["type"], &failed["issues"][0]["path"]), (&json!("failed"), &json!("age")));
    assert_eq!(*started, json!({"type": "started", "attempt": 2}));
    assert_eq!(*partial, json!({"type": "partial", "value": {"name": "Mira", "age": 150}}));
    assert_eq!((&done["value"], &done["needs_review"]), (&json!(mira()), &json!(true)));
}

#[tokio::test]
async fn a_recorded_stream_replays_as_one() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let partials = async |extractor: Extractor| {
        let events = extractor.extract::<Person>(TEXT).events();
        events.filter(|event| std::future::ready(matches!(event, Ok(Event::Partial(_))))).count().await
    };
    let live = partials(Extractor::new(Recorder::create(&file, Scripted::new([GOOD])).unwrap())).await;
    assert!(live > 2);
    assert_eq!(partials(Extractor::new(Replay::open(&file).unwrap())).await, live);
}

#[tokio::test(start_paused = true)]
async fn a_dropped_call_reaches_the_observers_with_its_cost() {
    let client = from_fn(|request| async move {
        if request.attempt() > 1 {
            std::future::pending::<()>().await;
        }
        Ok(costing(BAD, 1000))
    });
    let summary = Arc::<Mutex<Summary>>::default();
    let seen = Arc::<Mutex<Vec<_>>>::default();
    let log = Arc::clone(&seen);
    let observer =
        move |seen: &Observation<'_>| log.lock().unwrap().push((seen.record().outcome, seen.report().usage()));
    let failures = Arc::new(AtomicUsize::new(0));
    let count = Arc::clone(&failures);
    let extractor = Extractor::new(client).observer(observer).observer(Arc::clone(&summary));
    let extractor = extractor.on_failure(move |_| _ = count.fetch_add(1, SeqCst));

    drop(extractor.extract::<Person>(TEXT));
    assert!(tokio::time::timeout(Duration::from_secs(1), extractor.extract::<Person>(TEXT)).await.is_err());
    let [(outcome, usage)] = seen.lock().unwrap()[..] else { panic!("not one record") };
    assert_eq!(outcome, Outcome::Failed(ErrorKind::Cancelled));
    assert!((1001..1200).contains(&usage.total_tokens()), "{usage:?}");
    assert_eq!((summary.lock().unwrap().total().final_rate(), failures.load(SeqCst)), (None, 0));
}

#[tokio::test]
async fn a_screened_input_reaches_the_ledger_and_nothing_else() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let (extractor, script) = scripted([GOOD]);
    let extractor = extractor.escalate_to(script.clone()).observer(Ledger::open(&file).unwrap().keep_failed_cases());
    let extractor = extractor.screen(|input| if input.text().contains("4111") { Err("a card".into()) } else { Ok(()) });
    let error = extractor.extract::<Person>("Card 4111").fallback(mira()).await.unwrap_err();
    assert_eq!(error.to_string(), "screened: a card");
    let items: Vec<_> = extractor.extract_items::<Person>("Card 4111").collect().await;
    assert!(matches!(&items[..], [Err(error)] if error.kind() == ErrorKind::Screened));
    assert!(script.requests().is_empty());
    let ledger = std::fs::read_to_string(file).unwrap();
    assert!(ledger.matches(r#""outcome":"screened""#).count() == 2 && !ledger.contains("Card"), "{ledger}");
}

#[tokio::test(start_paused = true)]
async fn a_batch_gives_results_while_its_stream_of_inputs_waits() {
    let inputs = stream::iter([("a".to_owned(), Input::from(TEXT))]).chain(stream::pending());
    let mut results = scripted([GOOD]).0.batch_inputs::<Person>(inputs);
    assert_eq!(results.next().await.unwrap().1.unwrap(), mira());
    assert!(tokio::time::timeout(Duration::from_secs(1), results.next()).await.is_err());
}

#[tokio::test(start_paused = true)]
async fn a_breaker_is_heard_each_time_that_it_opens() {
    let down = || ClientError::from_status(503, "Down.");
    let script =
        Scripted::default().then_fail(down()).then_fail(down()).then_reply(Reply::text(GOOD)).then_fail(down());
    let heard = Arc::<Mutex<Vec<String>>>::default();
    let log = Arc::clone(&heard);
    let extractor = Extractor::new(script).transport_retries(0).circuit_breaker(1, Duration::ZERO);
    let extractor = extractor.on_circuit_open(move |error| log.lock().unwrap().push(error.to_string()));
    for _ in 0..4 {
        let _ = extractor.extract::<Person>(TEXT).await;
    }
    assert_eq!(*heard.lock().unwrap(), ["transport: HTTP 503: Down."; 2]);
}
