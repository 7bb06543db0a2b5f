//! `may_continue`. A reply that ends in `…` is cut off there.

use futures_util::StreamExt;
use repair_core::client::Finish;
use repair_core::testing::Scripted;
use repair_core::{ErrorKind, Extractor, Repairable, Reply};
use serde::Deserialize;

use crate::support::*;

#[derive(Debug, PartialEq, Deserialize, Repairable)]
struct Bill {
    shop: Option<String>,
    prices: Vec<u32>,
    #[serde(default)]
    tips: Vec<u32>,
    total: Option<u32>,
}

fn cutting(replies: &[&str]) -> (Extractor, Scripted) {
    let reply = |text: &&str| match text.strip_suffix('…') {
        Some(cut) => Reply::text(cut).with_finish(Finish::Length),
        None => Reply::text(*text),
    };
    let (extractor, script) = with_script(replies.iter().map(reply).fold(Scripted::default(), Scripted::then_reply));
    (extractor.may_continue(4), script)
}

async fn list(input: &str, replies: &[&str]) -> Vec<u32> {
    let whole = cutting(replies).0.extract::<Vec<u32>>(input).await.unwrap();
    let items: Vec<_> = cutting(replies).0.extract_items::<u32>(input).map(Result::unwrap).collect().await;
    assert_eq!(items, whole);
    whole
}

#[tokio::test]
async fn no_item_is_lost_or_doubled_however_the_model_goes_on() {
    for replies in [
        &["[11, 22, 3…", "[33, 44]"][..],
        &["[11, 22, …", "[33, 44]"],
        &["[11, 22, 3…", "[22, 33, 44]"],
        &["[11, 22, 3…", "[11, 22, 33, 44]"],
        &["[11, 2…", "[22, 3…", "[22, 33, 4…", "[44]"],
        &["[11, 22, 3…", "[11, 2…", "[33, 44]"],
        &["[11, 22, 33, 44,…", "[]"],
    ] {
        assert_eq!(list("11, 22, 33 and 44", replies).await, [11, 22, 33, 44], "{replies:?}");
    }
}

#[tokio::test]
async fn the_input_tells_a_repeat_from_an_equal_item() {
    for rest in ["[5, 5, 7]", "[5, 5, 5, 7]", "[5, 5, 5, 5, 7]"] {
        assert_eq!(list("5 5 5 5 7", &["[5, 5,…", rest]).await, [5, 5, 5, 5, 7], "{rest}");
    }
}

#[tokio::test]
async fn a_start_over_in_other_words_doubles_nothing() {
    let replies = [r#"["Ann", "Bo\n", "Cy", "D…"#, r#"["Ann", "Bo", "Cy", "Di"]"#];
    let names = cutting(&replies).0.extract::<Vec<String>>("Ann, Bo, Cy, Di").await.unwrap();
    assert_eq!(names, ["Ann", "Bo\n", "Cy", "Di"]);
}

#[tokio::test]
async fn fields_before_the_cut_stand_and_those_after_it_come_from_the_rest() {
    let (extractor, script) = cutting(&[
        r#"{"shop": "Mill", "prices": [11, 22, 3…"#,
        r#"{"shop": null, "Prices": [33], "tips": [1, 2,…"#,
        r#"{"shop": null, "prices": [], "tips": [4], "total": 73}"#,
    ]);
    let bill = extractor.extract::<Bill>("Mill: 11 22 33, tips 1 2 4, 73").max_attempts(1).await.unwrap();
    assert_eq!(
        bill,
        Bill { shop: Some("Mill".into()), prices: vec![11, 22, 33], tips: vec![1, 2, 4], total: Some(73) }
    );
    let requests = script.requests();
    assert!(turns(&requests[1]).contains("2 items of `prices`") && requests[1].system() == requests[0].system());
}

#[tokio::test]
async fn an_item_that_the_cut_fell_in_is_asked_for_again_and_a_kept_one_is_still_checked() {
    let (extractor, _) = cutting(&[
        &format!(r#"[{BAD}, {{"name": "Tom", "age": 4…"#),
        r#"[{"name": "Tom", "age": 41}]"#,
        r#"{"[0].age": 34}"#,
    ]);
    let people = extractor.extract::<Vec<Person>>("Mira is 34, Tom 41.").await.unwrap();
    assert_eq!(people.iter().map(|person| person.age).collect::<Vec<_>>(), [34, 41]);
}

#[tokio::test]
async fn it_ends_as_truncated_when_the_times_are_used() {
    let (extractor, _) = cutting(&["[1, 2,…", "[3,…", "[4,…"]);
    let error = extractor.extract::<Vec<u32>>("1 2 3 4 5").may_continue(1).max_attempts(2).await.unwrap_err();
    assert_eq!((error.kind(), error.report().attempts().len()), (ErrorKind::Truncated, 3));
}
