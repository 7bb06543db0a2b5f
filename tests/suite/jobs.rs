//! The whole job for a derived type.

use std::fs;

use repair_core::Parser;
use repair_core::eval::Labelled;
use repair_job::{Job, Row};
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
