use repair_core::{ErrorKind, Repairable};
use serde::Deserialize;

use super::doubts;
use crate::support::*;

#[derive(Debug, Deserialize, Repairable)]
struct Item {
    category: String,
}

#[derive(Debug, Deserialize, Repairable)]
struct Basket {
    items: Vec<Item>,
    gift: Option<Item>,
    #[serde(default)]
    count: u8,
}

#[tokio::test]
async fn choices_are_told_matched_as_words_and_held_to_their_path() {
    let (extractor, script) = scripted([r#"{"items": [{"category": "home_office"}], "gift": {"category": "pen"}}"#]);
    let call = extractor.extract::<Basket>("A desk and a pen").choices("items[].category", ["Food", "Home office"]);
    let done = call.with_report().await.unwrap();
    assert_eq!(done.value.items[0].category, "Home office");
    assert_eq!(done.value.gift.unwrap().category, "pen");
    assert!(doubts(&done.report).is_empty());
    assert!(script.requests()[0].system().contains("Home office"));
}

#[tokio::test]
async fn among_many_choices_a_typo_is_told_the_nearest() {
    let words = (0..1500).map(|number| format!("Account {number}")).chain(["Stationery".into()]);
    let extractor = scripted([r#"{"category": "Stationary"}"#]).0.max_attempts(1);
    let error = extractor.extract::<Item>("Pens").choices("category", words).await.unwrap_err();
    let issue = error.report().attempts()[0].issues().unwrap().to_string();
    assert!(issue.contains("Stationery") && issue.len() < 600, "{issue}");
}

#[tokio::test]
async fn a_path_that_names_no_string_is_refused_before_any_call() {
    let (extractor, script) = scripted(["{}"]);
    for path in ["items", "items.category", "count", "gif", ""] {
        let error = extractor.extract::<Basket>("").choices(path, ["a"]).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Config, "{path}");
    }
    assert!(script.requests().is_empty());
}
