//! Each setting with each way to run.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use futures_util::StreamExt;
use repair_core::client::{ClientErrorKind, from_fn};
use repair_core::eval::Labelled;
use repair_core::testing::Scripted;
use repair_core::{ClientError, ErrorKind, Event, Extractor, Parser, Reply, Request};
use serde_json::json;
use tokio::time::Instant;

use crate::support::*;

#[derive(Clone, Copy, Debug)]
enum Way {
    Call,
    Events,
    Items,
    Batch,
}

const WAYS: [Way; 4] = [Way::Call, Way::Events, Way::Items, Way::Batch];

/// Gives the ages in turn, and a list where one is asked for.
fn answering(ages: &'static [u32]) -> (Extractor, Arc<AtomicUsize>) {
    let calls = Arc::new(AtomicUsize::new(0));
    let counted = Arc::clone(&calls);
    let model = from_fn(move |request: Request| {
        let person = aged(ages[counted.fetch_add(1, Ordering::Relaxed) % ages.len()]);
        let is_list = request.schema().to_value()["type"] == "array";
        std::future::ready(Ok(Reply::text(if is_list { format!("[{person}]") } else { person })))
    });
    (Extractor::new(model), calls)
}

/// Runs a builder in one of the ways, with the same setters on it, and gives the first age.
macro_rules! age {
    ($way:expr, $extractor:expr $(, $setter:ident($($argument:expr),*))*) => {{
        let person = match $way {
            Way::Call => $extractor.extract::<Person>(TEXT)$(.$setter($($argument),*))*.await,
            Way::Events => {
                let mut events: Vec<_> = $extractor.extract::<Person>(TEXT)$(.$setter($($argument),*))*.events().collect().await;
                events.pop().unwrap().map(|event| match event {
                    Event::Done(done) => done.value,
                    other => panic!("{other:?}"),
                })
            }
            Way::Items => $extractor.extract_items::<Person>(TEXT)$(.$setter($($argument),*))*.next().await.unwrap(),
            Way::Batch => $extractor.batch::<Person>([("a".into(), TEXT.into())])$(.$setter($($argument),*))*.next().await.unwrap().1,
        };
        person.map(|person| person.age).map_err(|error| error.kind())
    }};
}

#[tokio::test]
async fn votes_work_in_every_way() {
    for way in WAYS {
        let (extractor, calls) = answering(&[43, 34, 34]);
        assert_eq!((age!(way, extractor, votes(3)), calls.load(Ordering::Relaxed)), (Ok(34), 3), "{way:?}");
    }
}

#[tokio::test]
async fn a_fallback_works_in_every_way() {
    for way in WAYS {
        assert_eq!(age!(way, answering(&[150, 160]).0, fallback_with(|_| mira())), Ok(34), "{way:?}");
    }
}

#[tokio::test]
async fn a_draft_works_in_every_way() {
    let extractor = answering(&[150]).0.max_attempts(1);
    let call = extractor.extract::<Person>(TEXT).best_effort().await;
    let item = extractor.extract_items::<Person>(TEXT).best_effort().next().await.unwrap();
    let of_batch = extractor.batch::<Person>([("a".into(), TEXT.into())]).best_effort().next().await.unwrap().1;
    for draft in [call, item, of_batch].map(Result::unwrap) {
        assert_eq!((draft.value.age, draft.issues.len(), draft.report.needs_review()), (150, 1, true));
    }
    let last = extractor.extract::<Person>(TEXT).best_effort().events().collect::<Vec<_>>().await.pop().unwrap();
    assert!(matches!(last, Ok(Event::Draft(draft)) if draft.value.age == 150));
}

#[tokio::test(start_paused = true)]
async fn a_rate_limit_works_in_every_way() {
    for way in WAYS {
        let extractor = answering(&[34]).0.requests_per_minute(6);
        let start = Instant::now();
        assert_eq!([age!(way, extractor), age!(way, extractor)], [Ok(34); 2]);
        assert!(start.elapsed() >= Duration::from_secs(10), "{way:?}");
    }
}

#[tokio::test]
async fn a_profile_works_in_every_way_but_for_items_of_a_list_that_it_was_not_tuned_on() {
    let line =
        |age: u8| format!("{}\n", json!({"text": format!("Mira is {age}."), "gold": {"name": "Mira", "age": age}}));
    let rows = Labelled::<Person>::from_json_lines(&(20..30).map(line).collect::<String>(), Parser::new()).unwrap();
    let extractor = Extractor::without_model();
    let profile = extractor.tune(&rows).max_calls(0).await.unwrap();
    for way in WAYS {
        let wanted = if matches!(way, Way::Items) { Err(ErrorKind::Config) } else { Ok(34) };
        assert_eq!(age!(way, extractor, profile(profile.clone())), wanted, "{way:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_client_that_hangs_trips_the_breaker_in_every_way() {
    for way in WAYS {
        let hanging = from_fn(|_| std::future::pending::<Result<Reply, ClientError>>());
        let extractor =
            Extractor::new(hanging).deadline(Duration::from_secs(5)).circuit_breaker(1, Duration::from_secs(60));
        assert_eq!(age!(way, extractor), Err(ErrorKind::Timeout), "{way:?}");
        assert_eq!(age!(Way::Call, extractor), Err(ErrorKind::CircuitOpen), "{way:?}");
    }
}

#[tokio::test]
async fn a_stray_refusal_does_not_turn_probabilities_off_for_later_calls() {
    let stray = ClientError::from_status(400, "malformed body");
    assert_eq!(stray.kind(), ClientErrorKind::Other);
    let script = Scripted::default().then_fail(stray).then_reply(Reply::text(GOOD)).then_reply(Reply::text(GOOD));
    let extractor = Extractor::new(script.clone()).log_probabilities();
    let _first = extractor.extract::<Person>(TEXT).await;
    extractor.extract::<Person>(TEXT).await.unwrap();
    assert!(script.requests().last().unwrap().log_probabilities());
}
