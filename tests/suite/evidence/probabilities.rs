//! From token probabilities to each field's confidence.

use futures_util::StreamExt;
use repair_core::client::Token;
use repair_core::testing::{Recorder, Replay, Scripted};
use repair_core::{Event, Extractor, Mode, Repairable, Reply, Report};
use repair_tests::server::{Canned, Server};
use repair_tests::wire::{Answer, PIECE, TOKEN_CHANCE, Wire};
use serde::Deserialize;
use serde_json::json;

use super::doubts;
use crate::support::*;

/// `|` parts the tokens. One that ends in `@60` has a chance of 60%, and any other is certain.
fn scored(tokens: &str) -> Reply {
    let token = |token: &str| match token.split_once('@') {
        Some((text, percent)) => Token::new(text, (percent.parse::<f64>().unwrap() / 100.0).ln()),
        None => Token::new(token, 0.0),
    };
    let tokens: Vec<_> = tokens.split('|').map(token).collect();
    let text: Vec<_> = tokens.iter().flat_map(Token::bytes).copied().collect();
    Reply::text(String::from_utf8(text).unwrap()).with_tokens(tokens)
}

fn answering(replies: impl IntoIterator<Item = Reply>) -> Extractor {
    Extractor::new(replies.into_iter().fold(Scripted::default(), Scripted::then_reply)).log_probabilities()
}

/// In whole percent.
fn confidences(report: &Report) -> Vec<Option<u8>> {
    report.fields().iter().map(|field| field.confidence().map(|it| (it * 100.0).round() as u8)).collect()
}

async fn report<T: Repairable + Send>(input: &str, replies: &[&str]) -> Report {
    answering(replies.iter().map(|reply| scored(reply))).extract::<T>(input).with_report().await.unwrap().report
}

const MIRA: &str = r#"{"|name@10|": "|Mi@90|ra@50|", "|age|": |34@80|}"#;

#[tokio::test]
async fn confidence_is_the_product_over_the_values_own_tokens() {
    let report = report::<Person>(TEXT, &[MIRA]).await;
    assert_eq!(confidences(&report), [Some(45), Some(80)]);
    assert_eq!(doubts(&report), ["name: unlikely"]);
    assert_eq!((report.attempts().len(), report.confidence()), (1, None));
}

#[tokio::test]
async fn tokens_follow_a_value_through_every_fix() {
    for reply in [
        "Mira@10| is |34@10|:\n```json\n{'|Age|': '|34@80|', name: '|Mira@45|',}\n```",
        r#"<think>{"name": "|Mira@10|", "age": 3}</think>{"person": {"name": "|Mira@45|", "age": |34@80|}}"#,
        r#""{\"name\": \"|Mira@45|\", \"age\": |34@80|}""#,
        r#"[{"name": "|\u00@90|4dira@50|", /* é */ "age": |34@80|.0}]"#,
    ] {
        assert_eq!(confidences(&report::<Person>(TEXT, &[reply]).await), [Some(45), Some(80)], "{reply}");
    }
}

#[tokio::test]
async fn a_token_may_hold_a_part_of_a_character() {
    let parts: [(&[u8], f64); 5] = [(b"[\"", 1.0), (b"\xc3", 0.5), (b"\xa9\", \"", 0.5), (b"b", 0.9), (b"\"]", 1.0)];
    let reply = Reply::text(r#"["é", "b"]"#).with_tokens(parts.map(|(bytes, chance)| Token::new(bytes, chance.ln())));
    let done = answering([reply]).extract::<Vec<String>>("é b").with_report().await.unwrap();
    assert_eq!(confidences(&done.report), [Some(25), Some(90)]);
}

#[tokio::test]
async fn a_patched_field_has_the_chance_of_its_patch() {
    let replies = [r#"{"name": "|Mira@70|", "age": |150@99|}"#, r#"{"age": |34@60|}"#];
    let report = report::<Person>(TEXT, &replies).await;
    assert_eq!(confidences(&report), [Some(70), Some(60)]);
    assert_eq!(doubts(&report), ["age: repaired"]);
}

#[tokio::test]
async fn items_keep_their_chances_when_one_before_them_is_removed() {
    #[derive(Deserialize, Repairable)]
    struct Names {
        #[repair(grounded(or_none))]
        names: Vec<String>,
    }
    let report = report::<Names>("Bo", &[r#"{"names": ["|Al@60|", "|Bo@90|"]}"#]).await;
    assert_eq!(confidences(&report), [Some(90)]);
    assert_eq!(doubts(&report), ["names[0]: removed"]);
}

#[tokio::test]
async fn with_votes_confidence_is_the_share() {
    let replies = [MIRA, MIRA, MIRA, r#"{"name": "Mira", "age": |43@99|}"#].map(scored);
    let done = answering(replies).extract::<Person>(TEXT).votes(4).with_report().await.unwrap();
    assert_eq!(confidences(&done.report), [Some(100), Some(75)]);
    assert_eq!(doubts(&done.report), ["age: disputed"]);
}

#[tokio::test]
async fn streamed_items_have_their_own_chances() {
    let extractor = answering([scored(r#"["|Al@60|", "|Bo@90|"]"#)]);
    let items = extractor.extract_items::<String>("Al, Bo").with_report();
    let all: Vec<_> = items.map(|item| confidences(&item.unwrap().report)).collect().await;
    assert_eq!(all, [[Some(60)], [Some(90)]]);
}

#[tokio::test]
async fn a_recording_keeps_the_tokens() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("recording.jsonl");
    let recorder = Recorder::create(&path, Scripted::default().then_reply(scored(MIRA))).unwrap();
    Extractor::new(recorder).log_probabilities().extract::<Person>(TEXT).await.unwrap();
    let replay = Extractor::new(Replay::open(&path).unwrap()).log_probabilities();
    let done = replay.extract::<Person>(TEXT).with_report().await.unwrap();
    assert_eq!(confidences(&done.report), [Some(45), Some(80)]);
}

async fn over_http(extractor: &Extractor, streams: bool) -> Report {
    let call = extractor.extract::<Person>(TEXT).mode(Mode::Schema).log_probabilities();
    if !streams {
        return call.with_report().await.unwrap().report;
    }
    match call.events().collect::<Vec<_>>().await.pop() {
        Some(Ok(Event::Done(done))) => done.report,
        _ => panic!("the last event is the result"),
    }
}

#[tokio::test]
async fn each_api_gives_its_probabilities_whole_and_streamed() {
    // The name fills two tokens, and the age starts the last.
    let pieces = [r#"{      "#, r#""name":"#, r#""Mira V"#, r#"oss",  "#, r#""age": "#, "34}"];
    assert!(pieces[..5].iter().all(|piece| piece.len() == PIECE));
    let asks =
        [(Wire::Chat, "top_logprobs"), (Wire::Responses, "output_text.logprobs"), (Wire::Gemini, "responseLogprobs")];
    for (wire, asks) in asks {
        for streams in [false, true] {
            let server = Server::start([wire.respond(Answer::Scored(&pieces.concat()), streams)]).await;
            let report = over_http(&Extractor::new(wire.client(&server.url)), streams).await;
            assert!(server.received()[0].text.contains(asks));
            assert_eq!(confidences(&report), [Some(56), Some(75)], "{wire:?}, streams: {streams}");
            let of_null = report.field("age").unwrap().chance_of_null().unwrap();
            assert!((of_null - (1.0 - TOKEN_CHANCE)).abs() < 1e-6);
        }
    }
}

#[tokio::test]
async fn a_server_without_probabilities_costs_only_the_confidence() {
    let refusal = Canned::json(400, &json!({"error": {"message": "Logprobs is not enabled for this model"}}));
    for wire in [Wire::Chat, Wire::Responses, Wire::Gemini] {
        let answer = wire.respond(Answer::Text(GOOD), false);
        let server = Server::start([refusal.clone(), answer.clone(), answer]).await;
        let extractor = Extractor::new(wire.client(&server.url));
        for _ in 0..2 {
            let report = over_http(&extractor, false).await;
            assert_eq!(confidences(&report), [None, None]);
            assert!(!report.needs_review());
        }
        let asked: Vec<_> = server
            .received()
            .iter()
            .map(|it| it.text.contains("top_logprobs") || it.text.contains("Logprobs"))
            .collect();
        assert_eq!(asked, [true, false, false], "{wire:?}");
    }
    let choice = json!({"message": {"content": GOOD}, "finish_reason": "stop", "logprobs": {"content": "none"}});
    let server = Server::start([Canned::json(200, &json!({"choices": [choice]}))]).await;
    assert_eq!(confidences(&over_http(&Extractor::new(Wire::Chat.client(&server.url)), false).await), [None, None]);
}
