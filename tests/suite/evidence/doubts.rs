//! Who is told of a doubt, and what they are shown.

use std::sync::{Arc, Mutex};

use repair_core::Repairable;
use repair_core::client::{Input, Media};
use repair_core::observe::{Ledger, Summary, report_page};
use serde::Deserialize;
use serde_json::json;

use super::{doubts, extracted};
use crate::support::*;

#[tokio::test]
async fn a_field_serializes_under_its_names() {
    let report = extracted::<Person>("Mira called.", GOOD).await.report;
    let wanted = json!([
        {"path": "name", "span": [0, 4], "confidence": null, "doubts": [], "needs_review": false},
        {"path": "age", "span": null, "confidence": null, "doubts": ["not_in_input"], "needs_review": true},
    ]);
    assert_eq!(serde_json::to_value(report.fields()).unwrap(), wanted);
    let quoted = serde_json::to_value(report.fields()[0].quoted()).unwrap();
    assert_eq!(serde_json::from_value::<repair_core::Field>(quoted).unwrap().quote(), Some("Mira"));
    assert!(report.needs_review());
}

#[tokio::test]
async fn a_value_from_a_picture_is_unchecked_rather_than_missing() {
    let picture = Input::from("").attach(Media::new("image/png", *b"png"));
    let done = scripted([GOOD]).0.extract::<Person>(picture).with_report().await.unwrap();
    let doubts: Vec<_> = done.report.fields().iter().map(|field| field.doubts()).collect();
    assert_eq!(doubts, [[repair_core::Doubt::Unchecked]; 2]);
}

#[tokio::test]
async fn a_removed_value_is_in_doubt() {
    #[derive(Deserialize, Repairable)]
    struct Caller {
        #[repair(grounded(or_none))]
        age: Option<u8>,
    }
    let done = extracted::<Caller>("Mira called.", r#"{"age": 30}"#).await;
    assert_eq!(done.value.age, None);
    assert_eq!(doubts(&done.report), ["age: removed"]);
}

#[tokio::test]
async fn doubtful_values_and_failures_reach_the_hook_the_ledger_and_the_page() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let seen = Arc::<Mutex<Vec<String>>>::default();
    let queue = Arc::clone(&seen);
    let extractor = scripted([GOOD, GOOD, BAD]).0.max_attempts(1).observer(Ledger::open(file.path()).unwrap());
    let extractor = extractor.on_review(move |case| queue.lock().unwrap().push(case.input().text()));
    for text in [TEXT, "Mira called.", "Mira is 150."] {
        let _ = extractor.extract::<Person>(text).await;
    }
    assert_eq!(*seen.lock().unwrap(), ["Mira called.", "Mira is 150."]);

    let records = || Ledger::read(file.path()).unwrap().map(Result::unwrap);
    let summary: Summary = records().collect();
    assert_eq!(summary.total().review_rate(), Some(0.5));
    assert_eq!(summary.total().top_doubted_paths(), [("age", 1)]);
    assert!(report_page(records()).contains("Paths most often in doubt"));
}

#[tokio::test]
async fn a_sensitive_value_shows_nowhere() {
    #[derive(Deserialize, Repairable)]
    #[repair(warn(cross(pin == name)))]
    struct Card {
        name: String,
        #[repair(sensitive, warn(length(max = 4)))]
        pin: String,
        #[repair(sensitive)]
        codes: std::collections::BTreeMap<String, u8>,
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    let reply = r#"{"name": "Mira", "pin": "hunter2", "codes": {"swordfish": 3}}"#;
    let extractor = scripted([reply]).0.observer(Ledger::open(file.path()).unwrap());
    let report = extractor.extract::<Card>("A card.").with_report().await.unwrap().report;
    assert_eq!(report.warnings().len(), 2);
    let warnings: Vec<_> = report.warnings().iter().map(ToString::to_string).collect();
    let fields = serde_json::to_string(report.fields()).unwrap();
    let shown = format!("{report:?} {warnings:?} {fields} {}", std::fs::read_to_string(file).unwrap());
    assert!(!shown.contains("hunter2") && !shown.contains("swordfish"), "{shown}");
}
