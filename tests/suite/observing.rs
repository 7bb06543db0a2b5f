//! The observer seam and all that is built on it.

use std::sync::{Arc, Mutex};

use metrics_util::debugging::{DebugValue, DebuggingRecorder};
use repair_core::observe::{Alert, Ledger, Metrics, Observation, Outcome, Record, Rows, Summary, report_page};
use repair_core::testing::Scripted;
use repair_core::{ClientError, Code, ErrorKind, Extractor, Layer, Reply, client};
use serde_json::json;

use crate::support::*;

/// Six extractions: two valid at once, two repaired, one exhausted, and one with no reply. Each reply costs 10.
async fn traffic(observe: impl FnOnce(Extractor) -> Extractor) {
    let one = |person: &str| format!("[{person}]");
    let replies = [
        one(GOOD),
        one(GOOD),
        one(BAD),
        one(GOOD),
        "No.".into(),
        one(BAD),
        one(GOOD),
        one(BAD),
        one(&aged(140)),
        one(&aged(130)),
    ];
    let script = replies.iter().fold(Scripted::default(), |script, text| script.then_reply(costing(text, 10)));
    let extractor = observe(Extractor::new(script.then_fail(ClientError::from_status(401, "no"))));
    for label in ["v1", "v1", "v2", "v2", "v2", "v2"] {
        let _ = extractor.extract::<Vec<Person>>(TEXT).label(label).await;
    }
}

async fn ledger_of(set: impl FnOnce(Ledger, Extractor) -> Extractor) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    traffic(|extractor| set(Ledger::open(file.path()).unwrap(), extractor)).await;
    std::fs::read_to_string(file).unwrap()
}

fn records(text: &str) -> Vec<Record> {
    Rows::new(text.as_bytes()).map(Result::unwrap).collect()
}

#[tokio::test]
async fn the_rates_match_figures_worked_out_by_hand() {
    let summary = Arc::<Mutex<Summary>>::default();
    let text = ledger_of(|ledger, extractor| extractor.observer(ledger).observer(Arc::clone(&summary))).await;
    let summary = summary.lock().unwrap();
    assert_eq!(*summary, records(&text).into_iter().collect());

    let total = summary.total();
    let rates = [
        total.first_pass_rate(),
        total.final_rate(),
        total.retry_rate(),
        total.repair_success_rate(),
        total.mean_retries(),
        total.parse_rate(),
    ];
    assert_eq!(rates, [2.0 / 6.0, 4.0 / 6.0, 3.0 / 6.0, 2.0 / 3.0, 5.0 / 6.0, 9.0 / 10.0].map(Some));
    assert_eq!((total.tokens_per_valid_value(), &total.attempts_histogram()[..4]), (Some(25.0), &[1, 2, 1, 2][..]));
    assert_eq!(*total.faults_by_layer(), [(Layer::Syntax, 1), (Layer::Semantic, 5)].into());
    assert_eq!((total.faults_by_code()[&Code::Range], total.top_paths()), (5, vec![("[].age", 5)]));
    assert_eq!(total.outcomes()[&Outcome::Failed(ErrorKind::Exhausted)], 1);
    assert_eq!(["v1", "v2"].map(|label| summary.by_label()[label].first_pass_rate()), [Some(1.0), Some(0.0)]);
    insta::assert_snapshot!(summary.to_string());
}

#[tokio::test]
async fn a_ledger_holds_text_only_when_asked_and_then_redacted() {
    let plain = ledger_of(|ledger, extractor| extractor.observer(ledger)).await;
    assert!(plain.lines().count() == 6 && !plain.contains("Mira"));

    let kept = ledger_of(|ledger, extractor| {
        extractor.observer(ledger.keep_failed_cases()).redact(|text| text.replace("Mira", "NAME"))
    })
    .await;
    let cases: Vec<_> = records(&kept).into_iter().filter_map(|record| record.case).collect();
    assert_eq!((cases.len(), cases[0].attempts.len(), cases[0].input().text().as_str()), (2, 3, "NAME is 34."));
    assert!(!kept.contains("Mira"));
}

#[tokio::test]
async fn a_torn_line_loses_only_itself_in_a_merge_too() {
    let text = ledger_of(|ledger, extractor| extractor.observer(ledger)).await;
    let merged = format!("{}{text}", &text[..text.len() - 40]);
    let mut rows = Rows::new(merged.as_bytes());
    assert_eq!((rows.by_ref().map(Result::unwrap).count(), rows.damaged()), (11, 1));
}

#[tokio::test(flavor = "multi_thread")]
async fn many_tasks_append_to_one_file() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let extractor = || {
        Extractor::new(client::from_fn(|_| async { Ok(Reply::text(GOOD)) }))
            .observer(Ledger::open(file.path()).unwrap())
    };
    let extractors = [extractor(), extractor()];
    let tasks: tokio::task::JoinSet<_> = (0..400).map(|id| extractors[id % 2].extract::<Person>(TEXT)).collect();
    tasks.join_all().await;
    let ids: std::collections::BTreeSet<_> =
        Ledger::read(file.path()).unwrap().map(|record| record.unwrap().id).collect();
    assert_eq!(ids.len(), 400);
}

#[tokio::test]
async fn a_failing_observer_never_fails_a_call() {
    let extractor = scripted([GOOD]).0.observer(|_: &Observation<'_>| panic!("broken on purpose"));
    assert_eq!(extractor.extract::<Person>(TEXT).await.unwrap(), mira());
}

#[tokio::test]
async fn the_alert_fires_once_when_the_repair_rate_passes_the_threshold() {
    let (sender, fired) = std::sync::mpsc::channel();
    traffic(|extractor| extractor.observer(Alert::new(3, 0.5, move |rate| sender.send(rate).unwrap()))).await;
    assert_eq!(fired.try_iter().collect::<Vec<_>>(), [2.0 / 3.0]);
}

#[tokio::test]
async fn the_page_is_self_contained_and_escapes_all_text() {
    let hostile = "<script>alert(1)</script>";
    let file = tempfile::NamedTempFile::new().unwrap();
    let extractor = scripted([hostile]).0.observer(Ledger::open(file.path()).unwrap().keep_failed_cases());
    extractor.extract::<Person>(hostile).id(hostile).label(hostile).max_attempts(1).await.unwrap_err();
    let page = report_page(Ledger::read(file.path()).unwrap().map(Result::unwrap));
    assert!(page.contains("<svg") && page.contains("&lt;script&gt;alert(1)"));
    assert!(["<script", "src=", "href="].iter().all(|part| !page.contains(part)));
    assert!(report_page([]).contains("</html>"));
}

#[tokio::test]
async fn metrics_have_labels_of_bounded_cardinality() {
    let recorder = DebuggingRecorder::new();
    let _installed = metrics::set_default_local_recorder(&recorder);
    let extractor = scripted([GOOD; 100]).0.observer(Metrics::new());
    for label in 0..100 {
        extractor.extract::<Person>(TEXT).label(label.to_string()).await.unwrap();
    }
    let series = recorder
        .snapshotter()
        .snapshot()
        .into_vec()
        .into_iter()
        .filter(|(key, ..)| key.key().name() == "repair_extractions_total");
    let counts: Vec<_> =
        series.map(|(.., value)| if let DebugValue::Counter(count) = value { count } else { 0 }).collect();
    assert_eq!((counts.len(), counts.iter().sum::<u64>()), (33, 100));
}

#[tokio::test]
async fn a_models_own_keys_stay_out_of_the_ledger() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let extractor = scripted([json!({"Mira": "many"}).to_string()]).0.observer(Ledger::open(file.path()).unwrap());
    extractor.extract::<repair_tests::types::Scores>(TEXT).max_attempts(1).await.unwrap_err();
    assert_eq!(Ledger::read(file.path()).unwrap().next().unwrap().unwrap().faults[0].path, "*");
}
