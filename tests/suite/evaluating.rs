//! Evaluation on labelled rows.

use std::sync::{Arc, Mutex};

use repair_core::client::{Usage, from_fn};
use repair_core::eval::{Estimate, Evaluation, Labelled};
use repair_core::{Extractor, Parser, Repairable, Reply, Request};
use repair_tests::simulated::{self, Booking};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Serialize, Deserialize, Repairable)]
struct Order {
    customer: String,
    #[range(0, 100)]
    discount: Option<u8>,
    #[serde(default)]
    tags: Vec<String>,
    #[serde(default)]
    items: Vec<Item>,
}

#[derive(Serialize, Deserialize, Repairable)]
struct Item {
    name: String,
    price: f64,
}

fn rows(golds: &[Value]) -> Labelled<Order> {
    let line = |(id, gold)| json!({"id": id, "text": format!("row {id}"), "gold": gold}).to_string();
    Labelled::from_json_lines(&golds.iter().enumerate().map(line).collect::<Vec<_>>().join("\n"), Parser::new())
        .unwrap()
}

/// Each row's replies, by attempt. The last is repeated.
fn answering(replies: Vec<Vec<Value>>) -> Extractor {
    Extractor::new(from_fn(move |request: Request| {
        let own = &replies[request.id().parse::<usize>().unwrap()];
        let reply = own.get(request.attempt() as usize - 1).or(own.last()).unwrap();
        std::future::ready(Ok(Reply::text(reply.to_string()).with_usage(Usage::new(10, 1))))
    }))
}

fn value(estimate: impl Into<Option<Estimate>>) -> f64 {
    let estimate = estimate.into().unwrap();
    assert!(estimate.low <= estimate.value && estimate.value <= estimate.high, "{estimate}");
    estimate.value
}

async fn worked_example() -> Evaluation {
    let [tea, pie, jam] =
        [("Tea", 2.0), ("Pie", 4.5), ("Jam", 3.0)].map(|(name, price)| json!({"name": name, "price": price}));
    let golds = [
        json!({"customer": "Mira Voss", "discount": 5, "tags": ["a", "b"], "items": [tea, pie]}),
        json!({"customer": "Tom", "items": [tea, pie, jam]}),
        json!({"customer": "Ines", "discount": 7}),
    ];
    let replies = vec![
        vec![
            json!({"customer": "mira  VOSS", "discount": 5, "tags": ["b", "a"], "items": [pie, {"name": "tea", "price": 2}]}),
        ],
        vec![
            json!({"customer": "Tom", "discount": 900, "items": [{"name": "Pie", "price": 45}, tea]}),
            json!({"discount": 9}),
        ],
        vec![json!("nothing")],
    ];
    answering(replies).max_attempts(2).evaluate(&rows(&golds)).await
}

#[tokio::test(start_paused = true)]
async fn the_measures_match_figures_worked_out_by_hand() {
    let evaluation = worked_example().await;
    assert_eq!(
        [evaluation.first_pass(), evaluation.valid(), evaluation.exact()].map(value),
        [1.0 / 3.0, 2.0 / 3.0, 1.0 / 3.0]
    );
    // 7 of 7; then 5 of 9, with a wrong discount, a wrong price and a missed item; then 0 of 4.
    assert_eq!(value(evaluation.accuracy()), 12.0 / 20.0);
    assert_eq!([evaluation.stated_accuracy(), evaluation.unstated_accuracy()].map(value), [11.0 / 16.0, 1.0 / 4.0]);
    assert_eq!(value(evaluation.accuracy_at("items[].price")), 3.0 / 5.0);
    assert_eq!([evaluation.precision_at("items"), evaluation.recall_at("items")].map(value), [3.0 / 4.0, 3.0 / 5.0]);
    assert_eq!((evaluation.calls(), evaluation.usage().total_tokens()), (5, 55));
    assert_eq!(evaluation.worst_rows()[0], ("1", vec!["discount", "items[].price", "items[].name", "items[].price"]));
    assert!(evaluation.accuracy_at("absent").is_none() && evaluation.auroc().is_none());
    insta::assert_snapshot!(evaluation);
}

#[tokio::test(start_paused = true)]
async fn a_saved_evaluation_opens_whole() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("evaluation.json");
    let evaluation = worked_example().await;
    evaluation.save(&file).unwrap();
    assert_eq!(Evaluation::load(&file).unwrap().to_string(), evaluation.to_string());
    let first = Evaluation::load(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/evaluation-v1.json")).unwrap();
    assert_eq!(
        (value(first.accuracy()), first.calls(), first.compare(&evaluation).unwrap().change().value),
        (0.6, 5, 0.0)
    );
    std::fs::write(&file, r#"{"version": 2, "rows": {}}"#).unwrap();
    assert!(Evaluation::load(&file).unwrap_err().to_string().contains("of version 2"));
}

#[tokio::test]
async fn a_path_can_have_its_own_comparison() {
    let labelled = rows(&[json!({"customer": "Dr. Voss", "items": [{"name": "Tea", "price": 2.0}]})]);
    let extractor = answering(vec![vec![json!({"customer": "Voss", "items": [{"name": "Tea", "price": 2.004}]})]]);
    assert_eq!(value(extractor.evaluate(&labelled).await.accuracy()), 3.0 / 5.0);
    let is_close =
        |got: &Value, gold: &Value| got.as_f64().zip(gold.as_f64()).is_some_and(|(a, b)| (a - b).abs() < 0.01);
    let lenient =
        labelled.clone().compare("items[].price", is_close).unwrap().compare("customer", |_, _| true).unwrap();
    assert_eq!(value(extractor.evaluate(&lenient).await.exact()), 1.0);
    assert!(
        labelled.compare("items.price", is_close).unwrap_err().to_string().contains("no labelled row has the path")
    );
}

#[test]
fn a_bad_row_is_an_error_with_its_line_and_path() {
    let good = r#"{"id": "a", "text": "Tom", "gold": {"customer": "Tom"}}"#;
    let cases = [
        (r#"{"text": "x", "gold": {"customer": "Tom", "items": [{"name": "Tea"}]}}"#, "line 3: gold: items[0].price"),
        (r#"{"text": "x", "gold": {"customer": "Tom", "discount": 101}}"#, "line 3: gold: discount"),
        (r#"{"id": "b", "text": "x", "gold": {"customer": "Tom", "discount": 101}}"#, "correct the value of \"b\""),
        (r#"{"text": "x", "gold": {"customer": "Tom", "colour": 1}}"#, "colour"),
        (r#"{"text": "x"}"#, "line 3: missing field `gold`"),
        (r#"{"gold": {"customer": "Tom"}}"#, "line 3: missing field `text`"),
        (r#"{"text": "x", "gold": {"cus"#, "line 3: EOF"),
        (good, "line 3: the id \"a\" is also on line 1"),
    ];
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("rows.jsonl");
    for (line, expected) in cases {
        std::fs::write(&file, format!("\u{feff}{good}\r\n\r\n{line}\r\n")).unwrap();
        let error = Labelled::<Order>::open(&file).unwrap_err().to_string();
        assert!(error.contains("rows.jsonl: line 3") && error.contains(expected), "{error}");
    }
}

/// A run whose names are wrong in a share of the rows, chosen by the seed.
async fn noisy(seed: u64, wrong: f64) -> Evaluation {
    let client = from_fn(move |request: Request| {
        let number = request.id().parse::<u64>().unwrap() - 1;
        let (_, mut value) = simulated::row(number);
        if fastrand::Rng::with_seed(seed << 32 | number).f64() < wrong {
            value = Booking { name: "Nobody".into(), ..value };
        }
        std::future::ready(Ok(Reply::text(serde_json::to_string(&value).unwrap())))
    });
    Extractor::new(client).evaluate(&simulated::rows(0..100)).await
}

#[tokio::test]
async fn a_planted_regression_is_found_and_noise_is_not() {
    let baseline = noisy(0, 0.15).await;
    let planted = noisy(1, 0.4).await.compare(&baseline).unwrap();
    assert!(planted.is_regression() && planted.change().high < 0.0 && planted.worse_paths() == ["name"], "{planted}");
    assert!(!baseline.compare(&noisy(1, 0.4).await).unwrap().is_regression());
    let mut alarms = 0;
    for seed in 1..=10 {
        alarms += u32::from(noisy(seed, 0.15).await.compare(&noisy(seed + 10, 0.15).await).unwrap().is_regression());
    }
    assert!(alarms <= 1, "{alarms}");
}

#[tokio::test]
async fn progress_is_told_and_no_row_is_its_own_example() {
    let told = Arc::new(Mutex::new(Vec::new()));
    let counts = Arc::clone(&told);
    let (text, gold) = simulated::row(0);
    let client = from_fn(|request: Request| {
        assert_eq!(request.messages().len(), if request.id() == "1" { 1 } else { 3 });
        std::future::ready(Ok(Reply::text(r#"{"name": "Tom", "seats": 2}"#)))
    });
    let call = Extractor::new(client).evaluate(&simulated::rows(0..3)).example(text, &gold);
    let evaluation = call.on_progress(move |done, all| counts.lock().unwrap().push((done, all))).await;
    assert_eq!((value(evaluation.valid()), &told.lock().unwrap()[..]), (1.0, &[(1, 3), (2, 3), (3, 3)][..]));
}

#[tokio::test]
async fn an_evaluation_can_be_dropped_after_any_row() {
    let (tell, mut told) = tokio::sync::mpsc::unbounded_channel();
    let extractor = answering(vec![vec![json!({"customer": "Tom"})]; 50]);
    let call = extractor.evaluate(&rows(&vec![json!({"customer": "Tom"}); 50]));
    tokio::select! {
        biased;
        done = told.recv() => assert_eq!((done, told.len()), (Some(1), 0)),
        _ = call.on_progress(move |done, _| tell.send(done).unwrap()) => panic!("it ran to its end"),
    }
}
