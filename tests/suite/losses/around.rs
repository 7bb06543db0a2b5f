//! Losses in repairs, votes, tool calls and batches.

use std::collections::BTreeMap;
use std::time::Duration;

use futures_util::StreamExt;
use repair_core::client::{Finish, OpenAi, ToolCall, from_fn};
use repair_core::testing::Scripted;
use repair_core::{ClientError, ErrorKind, Extractor, Mode, Repairable, Reply};
use repair_tests::server::{Canned, Server};
use serde::Deserialize;
use serde_json::json;

use crate::support::*;

#[derive(Debug, PartialEq, Deserialize, Repairable)]
struct Contact {
    name: String,
    #[range(0, 120)]
    age: u8,
    email: Option<String>,
}

#[tokio::test]
async fn a_patch_changes_only_what_was_asked_and_a_whole_answer_loses_nothing() {
    let after = async |second: &str| {
        let first = r#"{"name": "Mira", "age": 200, "email": "m@x.io"}"#;
        let contact: Contact = scripted([first, second]).0.max_attempts(2).extract(TEXT).await.ok()?;
        Some(format!("{} {} {}", contact.name, contact.age, contact.email?))
    };
    assert_eq!(after(r#"{"Age": "34"}"#).await.unwrap(), "Mira 34 m@x.io");
    assert_eq!(after(r#"{"name": "Tom", "age": 34}"#).await.unwrap(), "Mira 34 m@x.io");
    assert_eq!(after(r#"{"name": "Tom", "age": 34, "email": "t@x.io"}"#).await.unwrap(), "Tom 34 t@x.io");
    assert_eq!(after("{\"age\": 34}\nThis follows the form {\"age\": 0}.").await, None);
}

#[tokio::test]
async fn a_reply_that_was_read_with_doubt_is_asked_for_whole() {
    let (extractor, script) = scripted([r#"{"name": "Pet", "age": 200, "facts": {"called": "Mira"}}"#, GOOD]);
    assert_eq!(extractor.extract::<Person>(TEXT).await.unwrap(), mira());
    assert!(turns(&script.requests()[1]).contains("whole JSON again"));
}

#[tokio::test]
async fn white_space_without_end_gets_no_more_room() {
    let running_on = |text: &str| Reply::text(text.to_owned() + &" \n".repeat(128)).with_finish(Finish::Length);
    let script = Scripted::default().then_reply(running_on(r#"{"name": "Mira","#)).then_reply(running_on(GOOD));
    let (extractor, script) = with_script(script);
    assert_eq!(extractor.extract::<Person>(TEXT).max_output_tokens(99).await.unwrap(), mira());
    assert_eq!(script.requests()[1].max_output_tokens(), Some(99));
}

#[tokio::test]
async fn votes_match_items_by_content_and_drop_nothing_that_most_hold() {
    let rotations = [[1, 2, 3], [2, 3, 1], [3, 1, 2]].map(|ages| format!("[{}]", ages.map(aged).join(", ")));
    let people: Vec<Person> = scripted(rotations).0.extract(TEXT).votes(3).await.unwrap();
    assert_eq!(people.iter().map(|person| person.age).collect::<Vec<_>>(), [1, 2, 3]);

    let spellings = [r#"{"apple": 3}"#, r#"{"apples": 3}"#, r#"{"Apple": 3}"#];
    let outcome = scripted(spellings).0.extract::<BTreeMap<String, u8>>(TEXT).votes(3).await;
    assert_eq!(outcome.unwrap_err().kind(), ErrorKind::LowConfidence);
}

#[tokio::test]
async fn a_call_for_each_item_is_a_list() {
    let call = |age| ToolCall::new(format!("call{age}"), "answer", aged(age));
    let reply = [1, 2].map(call).into_iter().fold(Reply::text(""), Reply::with_tool_call);
    let call = with_script(Scripted::default().then_reply(reply)).0.extract::<Vec<Person>>(TEXT).mode(Mode::Tool);
    assert_eq!(call.await.unwrap().len(), 2);
}

#[tokio::test]
async fn one_bad_generation_keeps_the_mode_and_an_answer_may_come_as_reasoning() {
    let failed = Canned::json(400, &json!({"error": {"code": "tool_use_failed", "message": "the tool call failed"}}));
    let thought = Canned::json(200, &json!({"choices": [{"message": {"content": null, "reasoning": GOOD}}]}));
    let server = Server::start([failed, thought]).await;
    let call = Extractor::new(OpenAi::new(&server.url, "small")).extract::<Person>(TEXT).mode(Mode::Tool);
    let done = call.with_report().await.unwrap();
    assert_eq!((done.value, done.report.step_downs().len()), (mira(), 0));
}

#[tokio::test]
async fn a_secret_is_redacted_before_it_is_cut() {
    let first = r#"{"name": "Mira", "age": "She is thirty four and her payment card number is 4111-1111-1111-1111"}"#;
    let (extractor, script) = scripted([first, GOOD]);
    let extractor = extractor.redact(|text| text.replace("4111-1111-1111-1111", "[card]"));
    extractor.extract::<Person>(TEXT).await.unwrap();
    let sent = turns(&script.requests()[1]);
    assert!(sent.contains("number is [card]") && !sent.contains("4111"), "{sent}");
}

#[tokio::test(start_paused = true)]
async fn a_wait_past_the_deadline_leaves_time_for_another_client() {
    let busy = ClientError::from_status(429, "later").with_retry_after(Duration::from_secs(60));
    let extractor = Extractor::new(Scripted::default().then_fail(busy)).escalate_to(Scripted::new([GOOD]));
    assert_eq!(extractor.extract::<Person>(TEXT).deadline(Duration::from_secs(30)).await.unwrap(), mira());
}

#[tokio::test(start_paused = true)]
async fn a_batch_waits_for_an_open_breaker_and_gives_up_after_five_trials() {
    let outcomes = async |bad: std::ops::Range<u32>| {
        let model = from_fn(|request| {
            std::future::ready(Ok(Reply::text(if turns(&request).contains("bad") { BAD } else { GOOD })))
        });
        let inputs = (0..30).map(|n| (n.to_string(), if bad.contains(&n) { "bad" } else { "good" }.to_owned()));
        let extractor = Extractor::new(model).max_attempts(1).circuit_breaker(2, Duration::from_secs(30));
        let batch = extractor.batch::<Person>(inputs).concurrency(1).deadline(Duration::from_secs(5));
        let kinds: Vec<_> = batch.map(|(_, result)| result.err().map(|error| error.kind())).collect().await;
        [None, Some(ErrorKind::CircuitOpen)].map(|kind| kinds.iter().filter(|own| **own == kind).count())
    };
    assert_eq!(outcomes(10..16).await, [24, 0]);
    assert_eq!(outcomes(10..30).await, [10, 13]);
}

#[tokio::test]
async fn a_rule_that_panics_costs_one_input() {
    #[derive(Debug, Deserialize, Repairable)]
    #[cross(scores[0] > 0)]
    struct Game {
        scores: Vec<u8>,
    }
    let (extractor, _) = scripted([r#"{"scores": []}"#, r#"{"scores": [3]}"#]);
    let batch = extractor.batch::<Game>(["a", "b"].map(|id| (id.to_owned(), TEXT.to_owned()))).concurrency(1);
    let outcomes: Vec<_> = batch.map(|(_, game)| game.map(|game| game.scores).map_err(|it| it.kind())).collect().await;
    assert_eq!(outcomes, [Err(ErrorKind::Config), Ok(vec![3])]);
}
