//! What goes back to the model: failing fields alone, tools, checks that need I/O, redaction and wording.

use std::time::Duration;

use repair_core::client::{Content, Message, Role, ToolCall};
use repair_core::testing::Scripted;
use repair_core::{Dialect, ErrorKind, Feedback, Issue, Mode, Parser, Reply, Tool};
use repair_tests::types::Order;
use serde_json::{Value, json};

use crate::support::*;

fn order(items: usize, change: impl FnOnce(&mut Value)) -> String {
    let items: Vec<_> =
        (0..items).map(|at| json!({"name": format!("Mug no. {at}"), "quantity": 1, "price": 2.5})).collect();
    let mut order = json!({"id": "A-1", "items": items, "subtotal": 500, "discount": 0, "total": 500});
    change(&mut order);
    order.to_string()
}

#[tokio::test]
async fn one_bad_field_among_200_items_costs_under_a_tenth() {
    let (whole, patch) =
        (order(200, |order| order["items"][137]["quantity"] = 0.into()), r#"{"items[137].quantity": 4}"#);
    let (extractor, script) = scripted([&whole, patch]);
    let done = extractor.extract::<Order>("An order.").with_report().await.unwrap();
    assert_eq!((done.value.items.len(), done.value.items[137].quantity), (200, 4));
    assert_eq!(done.report.changes()[0].to_string(), "items[137].quantity: 0 -> 4");

    let retry = &script.requests()[1];
    assert_eq!(retry.schema().to_value()["required"], json!(["items[137].quantity"]));
    assert!(turns(retry).contains("Mug no. 137") && turns(retry).len() * 10 < whole.len());
}

#[tokio::test]
async fn a_cross_rule_asks_for_its_operands() {
    let (extractor, script) = scripted([
        &order(200, |order| order["total"] = 490.into()),
        r#"{"total": 490, "subtotal": 500, "discount": 10}"#,
    ]);
    assert_eq!(extractor.extract::<Order>("An order.").await.unwrap().discount, 10.0);
    assert_eq!(script.requests()[1].schema().to_value()["required"], json!(["total", "subtotal", "discount"]));
}

#[tokio::test]
async fn a_patch_that_fails_is_followed_by_a_whole_reply() {
    let bad = order(200, |order| order["items"][3]["quantity"] = 0.into());
    for patch in [r#"{"items[3].quantity": 1000}"#, r#"{"name": "Mug", "quantity": 1, "price": 1}"#, "4"] {
        let (extractor, script) = scripted([&bad, patch, &order(200, |_| {})]);
        assert_eq!(extractor.extract::<Order>("An order.").await.unwrap().items.len(), 200);
        let echoed: Value = script.requests()[2].messages()[1].text().parse().unwrap();
        assert_eq!(echoed["items"].as_array().map(Vec::len), Some(200), "{patch}");
    }
}

#[tokio::test]
async fn by_default_only_the_failing_fields_are_asked_for_and_then_the_latest_whole_is_shown() {
    let (extractor, script) = scripted([BAD, r#"{"age": 140}"#, GOOD]);
    assert_eq!(extractor.extract::<Person>("A text.").await.unwrap(), mira());
    let [_, fields, whole] = <[_; 3]>::try_from(script.requests()).unwrap().map(|request| turns(&request));
    assert!(fields.contains("got 150") && !fields.contains("Mira"), "{fields}");
    assert!(whole.contains(r#"{"name":"Mira","age":140}"#) && !whole.contains("150"), "{whole}");
}

#[tokio::test]
async fn a_request_stays_bounded_however_many_faults_there_are() {
    let bad = json!(vec![json!({"name": 1.5, "age": 999}); 5000]).to_string();
    for feedback in [Feedback::Auto, Feedback::List, Feedback::Inline, Feedback::Fields] {
        let (extractor, script) = scripted([&bad, "[]"]);
        extractor.extract::<Vec<Person>>(TEXT).feedback(feedback).await.unwrap();
        let retry = turns(&script.requests()[1]);
        assert!(retry.len() < bad.len() + 12_000 && retry.contains("and 4980 more"), "{feedback}: {}", retry.len());
    }
}

#[tokio::test]
async fn in_tool_mode_feedback_is_the_result_and_every_call_is_answered() {
    let calls = |arguments: &[&str]| {
        let calls = arguments.iter().enumerate().map(|(at, text)| ToolCall::new(format!("c{at}"), "Person", *text));
        calls.fold(Reply::text(""), Reply::with_tool_call)
    };
    let (extractor, script) =
        with_script(Scripted::default().then_reply(calls(&[BAD, "{broken"])).then_reply(calls(&[GOOD])));
    assert_eq!(extractor.extract::<Person>(TEXT).mode(Mode::Tool).await.unwrap(), mira());
    let result = |content: &Content| match content {
        Content::ToolResult(result) => (result.id.clone(), result.is_error),
        other => panic!("{other:?}"),
    };
    let results: Vec<_> = script.requests()[1].messages()[2].content().iter().map(result).collect();
    assert_eq!(results, [("c0".into(), true), ("c1".into(), true)]);
}

#[test]
fn a_tool_for_an_agent_loop_gives_the_value_or_a_ready_result() {
    let tool = Tool::new(Parser::<Vec<Person>>::new(), Dialect::Anthropic);
    let call = |person| ToolCall::new("c", "list", format!(r#"{{"value": [{person}]}}"#));
    assert_eq!(tool.definition().to_value()["type"], "object");
    assert_eq!(tool.arguments(&call(GOOD)), Ok(vec![mira()]));
    let result = tool.arguments(&call(BAD)).unwrap_err();
    assert!(result.is_error && result.id == "c" && result.text.contains("[0].age: expected"));
}

#[tokio::test]
async fn a_check_that_needs_io_runs_after_the_rules_and_its_issues_go_back() {
    let (extractor, script) = scripted([BAD, r#"{"name": "Myra", "age": 34}"#, GOOD]);
    let (sender, seen) = std::sync::mpsc::channel();
    let call = extractor.extract::<Person>(TEXT).check(move |person, id| {
        sender.send(id.to_owned()).unwrap();
        let unknown = (person.name != "Mira").then(|| Issue::new("name", "no such customer"));
        async { Ok(Vec::from_iter(unknown)) }
    });
    let done = call.with_report().await.unwrap();
    assert!(turns(&script.requests()[2]).contains("name: no such customer"));
    assert_eq!(seen.try_iter().collect::<Vec<_>>(), [done.report.id(); 2]);
    assert!(script.requests().iter().all(|request| request.id() == done.report.id()));
}

#[tokio::test(start_paused = true)]
async fn a_check_that_fails_or_hangs_ends_the_call() {
    let (extractor, script) = scripted([GOOD, GOOD]);
    let error =
        extractor.extract::<Person>(TEXT).check(|_, _| async { Err("the database is down".into()) }).await.unwrap_err();
    assert_eq!(std::error::Error::source(&error).unwrap().to_string(), "the database is down");

    let start = tokio::time::Instant::now();
    let error = extractor.extract::<Person>(TEXT).check(|_, _| std::future::pending()).await.unwrap_err();
    assert_eq!(
        (error.kind(), start.elapsed(), script.requests().len()),
        (ErrorKind::Timeout, Duration::from_secs(5), 2)
    );
}

#[tokio::test]
async fn redaction_applies_to_all_that_is_sent_back() {
    for feedback in [Feedback::List, Feedback::Inline, Feedback::Fields] {
        let (extractor, script) = scripted([r#"[{"name": "4111-1111", "age": "4111-1111"}]"#]);
        let call =
            extractor.extract::<Vec<Person>>(TEXT).feedback(feedback).redact(|text| text.replace("4111-1111", "CARD"));
        call.await.unwrap_err();
        let retry = turns(&script.requests()[1]);
        assert!(retry.contains("CARD") && !retry.contains("4111"), "{retry}");
    }
}

#[tokio::test]
async fn a_conversation_is_an_input_and_wording_can_change_by_attempt() {
    let (extractor, script) = scripted([BAD, GOOD]);
    let chat = vec![Message::user("I am Mira."), Message::assistant("How old?"), Message::user("34.")];
    let call = extractor
        .extract::<Person>(chat.clone())
        .feedback(Feedback::List)
        .prompt_wording(|prompt| format!("Try {}: {}", prompt.attempt, prompt.shape));
    call.feedback_wording(|correction| format!("Fehler: {}", correction.issues.len())).await.unwrap();
    let retry = &script.requests()[1];
    assert!(retry.system().starts_with("Try 2: {") && retry.messages().starts_with(&chat));
    assert_eq!(retry.messages().last().map(|turn| (turn.role(), turn.text())), Some((Role::User, "Fehler: 1".into())));
}
