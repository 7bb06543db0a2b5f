//! What users get for their own tests.

use repair_core::testing::{Recorder, Replay, assert_rejected, assert_valid};
use repair_core::{ErrorKind, Extractor};
use repair_tests::server::Server;
use repair_tests::wire::{Answer, KEY, Wire};

use crate::support::*;

#[tokio::test]
async fn a_recording_replays_without_the_server_and_explains_a_changed_prompt() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let server = Server::start([BAD, GOOD].map(|text| Wire::Chat.respond(Answer::Text(text), false))).await;
    let call = |extractor: Extractor, input| extractor.extract::<Person>(input).with_report();
    let live = call(Extractor::new(Recorder::create(file.path(), Wire::Chat.client(&server.url)).unwrap()), TEXT)
        .await
        .unwrap();
    assert!(!std::fs::read_to_string(file.path()).unwrap().contains(KEY));

    let replay = Extractor::new(Replay::open(file.path()).unwrap());
    let replayed = call(replay.clone(), TEXT).await.unwrap();
    assert_eq!(
        (replayed.value, replayed.report.usage(), server.received().len()),
        (live.value, live.report.usage(), 2)
    );

    let error = call(replay, "Mira is 35.").await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Config);
    assert!(error.reason().contains(r#"was "user: Mira is 34." and is now "user: Mira is 35.""#), "{error}");
}

#[test]
fn assertions_give_the_value_or_the_issues() {
    assert_eq!(assert_valid::<Person>(GOOD), mira());
    assert_eq!(assert_rejected::<Person>(r#"{"age": 150}"#, &["age", "name"]).len(), 2);
}

#[test]
#[should_panic(expected = "age: expected an integer from 0 to 120, got 150")]
fn a_failed_assertion_lists_the_issues() {
    assert_valid::<Person>(BAD);
}

#[test]
#[should_panic(expected = r#"expected issues at ["name"], but they are at {"age"}"#)]
fn issues_at_other_paths_fail_the_assertion() {
    assert_rejected::<Person>(BAD, &["name"]);
}
