//! Items and events as a reply arrives.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::time::Duration;

use fastrand::Rng;
use futures_util::{StreamExt, stream};
use repair_core::client::{Chunk, Finish, ReplyStream};
use repair_core::{Client, ClientError, ErrorKind, Event, Extractor, Mode, Reply, Request, async_trait, parse};
use repair_tests::server::{Canned, Server};
use repair_tests::wire::{Answer, Wire};
use serde_json::json;
use tokio::time::Instant;

use crate::support::*;

/// Streams each reply in the given pieces, one a second.
struct Dripping(Mutex<VecDeque<(Vec<String>, Finish)>>);

fn dripping<P: IntoIterator<Item = impl Into<String>>>(replies: impl IntoIterator<Item = (P, Finish)>) -> Extractor {
    let replies = replies.into_iter().map(|(pieces, finish)| (pieces.into_iter().map(Into::into).collect(), finish));
    Extractor::new(Dripping(Mutex::new(replies.collect())))
}

#[async_trait]
impl Client for Dripping {
    async fn complete(&self, _: &Request) -> Result<Reply, ClientError> {
        let (pieces, finish) =
            self.0.lock().unwrap().pop_front().ok_or_else(|| ClientError::from_status(400, "no more"))?;
        Ok(Reply::text(pieces.concat()).with_finish(finish))
    }

    async fn stream(&self, request: &Request) -> Result<ReplyStream, ClientError> {
        let pieces = self.0.lock().unwrap().front().map(|(pieces, _)| pieces.clone()).unwrap_or_default();
        let chunks = pieces.into_iter().map(Chunk::Text).chain([Chunk::Done(self.complete(request).await?)]);
        Ok(Box::pin(stream::iter(chunks).then(|chunk| async {
            tokio::time::sleep(Duration::from_secs(1)).await;
            Ok(chunk)
        })))
    }
}

async fn ages(extractor: &Extractor) -> Vec<Result<u8, ErrorKind>> {
    extractor
        .extract_items::<Person>(TEXT)
        .map(|item| item.map(|person| person.age).map_err(|error| error.kind()))
        .collect()
        .await
}

fn list(ages: &[u32]) -> String {
    format!("[{}]", ages.iter().map(|age| aged(*age)).collect::<Vec<_>>().join(", "))
}

#[tokio::test(start_paused = true)]
async fn an_item_arrives_as_soon_as_it_is_whole() {
    let start = Instant::now();
    let extractor = dripping([(
        ["```json\n[", &aged(1), ",\n{\"name\": \"]},\", ", "\"age\": 2}", "]", "\n```"],
        Finish::Complete,
    )]);
    let arrivals =
        extractor.extract_items::<Person>(TEXT).map(|person| (person.unwrap().age, start.elapsed().as_secs()));
    assert_eq!(arrivals.collect::<Vec<_>>().await, [(1, 2), (2, 4)]);
}

#[tokio::test(start_paused = true)]
async fn a_bad_item_is_repaired_by_itself_or_is_an_error_in_its_place() {
    let (extractor, script) = scripted([list(&[1, 150, 3, 160, 5]), aged(2), aged(170), aged(180)]);
    assert_eq!(ages(&extractor).await, [Ok(1), Ok(2), Ok(3), Err(ErrorKind::Exhausted), Ok(5)]);
    let repair = turns(&script.requests()[1]);
    assert!(repair.contains("150") && !repair.contains("160"), "{repair}");
}

#[tokio::test(start_paused = true)]
async fn a_cut_list_gives_its_whole_items_and_then_an_error() {
    let text = list(&[1, 2, 33]);
    for (end, finish) in [
        (text.len() - 3, Finish::Length),
        (text.len() - 3, Finish::Complete),
        (text.rfind(", {").unwrap(), Finish::Complete),
    ] {
        assert_eq!(ages(&dripping([([&text[..end]], finish)])).await, [Ok(1), Ok(2), Err(ErrorKind::Truncated)]);
    }
}

#[tokio::test(start_paused = true)]
async fn before_the_first_item_the_whole_list_is_asked_again() {
    assert_eq!(ages(&scripted(["I cannot see a list.".into(), list(&[1])]).0).await, [Ok(1)]);
    assert_eq!(ages(&scripted(["[]"]).0).await, []);
}

#[tokio::test(start_paused = true)]
async fn items_are_those_of_the_whole_parse_however_the_text_is_split() {
    let (a, b) = (r#"{"name": "Ян \"]}, 🙂", "age": 1}"#, "{'name': 'O', age: '2',}");
    let replies = [
        format!("[{a}, {b}]"),
        format!("<think>[{}]</think>\nHere [1]:\n```json\n[\n{a}, // first\n{b},\n]\n```\nDone.", aged(9)),
        format!(r#"{{"people": [{a}, {b}]}}"#),
        format!("{a}\n{b}"),
        format!("[{a}\n{b}]"),
        format!(r#"[{a}, {{"name": "say "hi", ok", "age": 2}}]"#),
        json!(format!("[{a}, {b}]")).to_string(),
        a.to_owned(),
    ];
    for (reply, seed) in replies.iter().flat_map(|reply| (0..40).map(move |seed| (reply, seed))) {
        let mut rng = Rng::with_seed(seed);
        let pieces = reply.split_inclusive(|_| rng.u64(..=seed) == 0).collect::<Vec<_>>();
        let items = dripping([(pieces, Finish::Complete)])
            .extract_items::<Person>(TEXT)
            .map(|item| item.map_err(|error| error.to_string()));
        let wanted: Vec<_> = parse::<Vec<Person>>(reply).unwrap().value.into_iter().map(Ok).collect();
        assert_eq!(items.collect::<Vec<_>>().await, wanted, "{reply}");
    }
}

#[tokio::test]
async fn bytes_may_split_anywhere_inside_a_character_too() {
    let people = [("Ян 🙂", 1), ("日本", 2)].map(|(name, age)| Person { name: name.into(), age });
    let text = json!({"value": people}).to_string();
    for wire in Wire::ALL {
        let splits = (0..24).map(|seed| {
            let (whole, mut rng) = (
                wire.respond(if seed % 2 == 0 { Answer::Text(&text) } else { Answer::Call(&text) }, true),
                Rng::with_seed(seed),
            );
            let body = whole.text().replace('\n', ["\n", "\r\n"][seed as usize / 12]);
            Canned {
                pieces: body.as_bytes().split_inclusive(|_| rng.u64(..=seed) == 0).map(<[u8]>::to_vec).collect(),
                ..whole
            }
        });
        let extractor = Extractor::new(wire.client(&Server::start(splits).await.url));
        for mode in [Mode::Schema, Mode::Tool].repeat(12) {
            let items: Vec<_> = extractor.extract_items::<Person>(TEXT).mode(mode).map(Result::unwrap).collect().await;
            assert_eq!(items, people, "{wire:?}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn events_show_snapshots_failed_attempts_and_the_value() {
    let first = vec![r#"{"name": "Mi"#, r#"ra", "a"#, r#"ge": 15"#, "0}"];
    let extractor = dripping([(first, Finish::Complete), (vec![r#"{"age": 34}"#], Finish::Complete)]);
    let events = extractor.extract::<Person>(TEXT).events().map(|event| match event.unwrap() {
        Event::Started { attempt, .. } => format!("attempt {attempt}"),
        Event::Partial(partial) => partial.to_string(),
        Event::Failed(attempt) => attempt.issues().unwrap().to_string(),
        Event::Done(done) => format!("{:?}", done.value),
        other => panic!("{other:?}"),
    });
    let wanted = [
        "attempt 1",
        r#"{"name": "Mi"}"#,
        r#"{"name": "Mira"}"#,
        r#"{"name": "Mira", "age": 15}"#,
        BAD,
        "age: expected an integer from 0 to 120, got 150",
        "attempt 2",
        BAD,
        r#"Person { name: "Mira", age: 34 }"#,
    ];
    assert_eq!(events.collect::<Vec<_>>().await, wanted);
}

#[tokio::test(start_paused = true)]
async fn all_the_snapshots_together_are_linear_in_the_reply() {
    let text = list(&[7; 1000]);
    let pieces = text.as_bytes().chunks(16).map(String::from_utf8_lossy);
    let size = |event| if let Ok(Event::Partial(partial)) = event { partial.to_string().len() } else { 0 };
    let sizes: Vec<_> =
        dripping([(pieces, Finish::Complete)]).extract::<Vec<Person>>(TEXT).events().map(size).collect().await;
    assert!(sizes.len() > 50 && sizes.iter().sum::<usize>() < 20 * text.len());
}

#[tokio::test]
async fn a_draft_a_citation_or_a_decline_is_no_item() {
    let items =
        |reply: &str| scripted([reply]).0.extract_items::<u8>(TEXT).may_decline().map(Result::ok).collect::<Vec<_>>();
    assert_eq!(items("Draft:\n[99, 98]\nno.</think>\n[1]").await, [Some(1)]);
    assert_eq!(items("[THINK]Maybe [9, 9].[/THINK][1]").await, [Some(1)]);
    assert_eq!(items("[1] is the source. Answer:\n[7, 8]").await, [Some(7), Some(8)]);
    assert_eq!(items(r#"[{"no_answer": "nobody"}]"#).await, [None]);
}
