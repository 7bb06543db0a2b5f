//! The whole job for a derived type.

use std::fs;

use repair_core::eval::Labelled;
use repair_core::{Parser, Repairable};
use repair_job::{Job, Row};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::support::*;

fn rows_in(path: &std::path::Path) -> Vec<Row> {
    fs::read_to_string(path).unwrap().lines().map(|line| Row::from_json(line.as_bytes()).unwrap().unwrap()).collect()
}

#[tokio::test]
async fn a_folder_becomes_rows_and_a_page_and_a_label_ends_in_the_rows() {
    let folder = tempfile::tempdir().unwrap();
    let [document, rows, page] = ["a.txt", "rows.jsonl", "page.html"].map(|name| folder.path().join(name));
    fs::write(&document, TEXT).unwrap();
    let (extractor, script) = scripted([aged(43)]);
    let plan = extractor.plan::<Person>();
    let job = || Job::new([folder.path()]).out(&rows).review(&page);

    assert_eq!(job().estimate(&plan).await.unwrap().to_extract, 1);
    assert!(!rows.exists() && script.requests().is_empty());
    let summary = job().run(&plan).await.unwrap();
    assert_eq!((summary.to_review, summary.pages), (1, vec![page.clone()]));

    let label = json!({"id": document, "text": TEXT, "gold": mira()}).to_string();
    job().labels(Labelled::<Person>::from_json_lines(&label, Parser::new()).unwrap()).run(&plan).await.unwrap();
    // A person's value outlasts other settings.
    job().run(&plan.clone().votes(3)).await.unwrap();
    let [row] = &rows_in(&rows)[..] else { panic!("expected one row") };
    assert_eq!((&row.value, row.reviewed, row.needs_review, script.requests().len()), (&json!(mira()), true, false, 1));
}

#[tokio::test]
async fn a_report_is_stored_as_a_row() {
    let done = scripted([GOOD]).0.extract::<Person>(TEXT).id("a").with_report().await;
    let row = Row::new(repair_core::schema::<Person>().digest(), done.as_ref());
    let stored = Row::from_json(&serde_json::to_vec(&row).unwrap()).unwrap().unwrap();
    assert_eq!((stored.id.as_str(), stored.fields[1].quote()), ("a", Some("34")));
}

#[tokio::test]
async fn the_page_gets_the_cross_rules_that_no_reply_has_broken() {
    #[derive(Serialize, Deserialize, Repairable)]
    #[serde(rename_all = "camelCase")]
    #[repair(warn(cross(total == net_amount + tax, tolerance = 0.01)))]
    struct Bill {
        net_amount: f64,
        #[cross(tax <= net_amount)]
        tax: f64,
        total: f64,
        stay: Option<Stay>,
    }

    #[derive(Serialize, Deserialize, Repairable)]
    enum Stay {
        #[cross(first < last)]
        Days { first: u8, last: u8 },
    }

    let folder = tempfile::tempdir().unwrap();
    let [document, rows, page] = ["a.txt", "rows.jsonl", "page.html"].map(|name| folder.path().join(name));
    fs::write(&document, "Net 100, tax 20.").unwrap();
    let plan = scripted([r#"{"netAmount": 100, "tax": 20, "total": 120}"#]).0.plan::<Bill>();
    Job::new([&document]).out(&rows).review(&page).run(&plan).await.unwrap();

    let page = fs::read_to_string(&page).unwrap();
    let settings =
        page.split_once(r#"class="settings" type="application/json">"#).unwrap().1.split_once("</script>").unwrap().0;
    let schema = &serde_json::from_str::<serde_json::Value>(settings).unwrap()["schema"];
    assert_eq!(schema["x-cross"], json!(["tax <= netAmount"]));
    assert_eq!(schema["x-warn"], json!(["total == netAmount + tax, tolerance = 0.01"]));
    assert_eq!(schema["$defs"]["Stay"]["oneOf"][0]["properties"]["Days"]["x-cross"], json!(["first < last"]));
    assert!(!plan.schema().to_string().contains("x-cross"), "the model's schema stays as it is");
}
