//! Documents that are themselves wrong.

use futures_util::StreamExt;
use repair_core::{ErrorKind, Repairable, parse};
use serde::Deserialize;

use super::doubts;
use crate::support::*;

#[derive(Debug, Deserialize, Repairable)]
#[repair(warn(cross(total == net + tax)))]
struct Invoice {
    #[repair(length(min = 1), warn(length(max = 5), message = "an odd name"))]
    seller: String,
    net: u32,
    #[repair(warn(range(max = 77)))]
    tax: u32,
    total: u32,
}

const INVOICE: &str = "Acme: 100 + 19 = 129";
const UNSOUND: &str = r#"{"seller": "Acme", "net": 100, "tax": 19, "total": 129}"#;

#[tokio::test]
async fn a_warning_marks_its_operands_and_is_kept_from_the_model() {
    let (extractor, script) = scripted([UNSOUND]);
    let done = extractor.extract::<Invoice>(INVOICE).with_report().await.unwrap();
    assert_eq!(done.value.total, 129);
    assert_eq!(doubts(&done.report), ["net: warned", "tax: warned", "total: warned"]);
    assert_eq!(done.report.warnings().len(), 1);
    let told = format!("{}{}", script.requests()[0].system(), repair_core::schema::<Invoice>().to_value());
    assert!(!told.contains("77") && !told.contains("net + tax"), "{told}");
    assert!(repair_core::validate(&done.value).is_ok());
}

#[tokio::test]
async fn a_repair_does_not_tell_the_warnings() {
    let (extractor, script) = scripted([&UNSOUND.replace("Acme", ""), r#"{"seller": "Acme"}"#]);
    let done = extractor.extract::<Invoice>(INVOICE).with_report().await.unwrap();
    assert!(!turns(&script.requests()[1]).contains("net + tax"));
    assert_eq!(done.report.warnings().len(), 1);
}

#[test]
fn parse_gives_the_warnings() {
    let parsed = parse::<Invoice>(r#"{"seller": "Acme Ltd", "net": 1, "tax": 80, "total": 81}"#).unwrap();
    let warnings: Vec<_> = parsed.warnings.iter().map(|warning| warning.path().to_string()).collect();
    assert_eq!(warnings, ["seller", "tax"]);
    assert!(parsed.warnings[0].to_string().contains("an odd name"));
    assert!(parse::<Invoice>(&UNSOUND.replace("129", "119")).unwrap().warnings.is_empty());
}

#[derive(Debug, Deserialize, Repairable)]
struct Pair {
    #[range(0, 9)]
    a: u8,
    #[range(0, 9)]
    b: u8,
}

#[tokio::test]
async fn a_draft_is_the_earliest_value_with_the_fewest_issues() {
    let replies = [r#"{"a": 10, "b": 20}"#, r#"{"a": 1, "b": 30}"#, r#"{"a": 1, "b": 40}"#];
    let draft = scripted(replies).0.extract::<Pair>("1 and 30").best_effort().await.unwrap();
    assert_eq!((draft.value.a, draft.value.b), (1, 30));
    assert_eq!(draft.issues.iter().map(|issue| issue.path().to_string()).collect::<Vec<_>>(), ["b"]);
    assert_eq!(doubts(&draft.report), ["a: repaired", "b: repaired warned"]);
    assert_eq!(draft.report.attempts().len(), 3);
}

#[tokio::test]
async fn a_draft_has_no_issues_if_valid_and_is_an_error_if_nothing_decodes() {
    let draft = scripted([GOOD]).0.extract::<Person>(TEXT).best_effort().await.unwrap();
    assert!(draft.issues.is_empty() && !draft.report.needs_review());
    let error = scripted(["No."; 3]).0.extract::<Person>(TEXT).best_effort().await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Stalled);
}

#[tokio::test]
async fn a_batch_gives_drafts() {
    let extractor = scripted([BAD]).0.max_attempts(1);
    let (id, draft) =
        extractor.batch::<Person>([("m".into(), "Mira is 150.".into())]).best_effort().next().await.unwrap();
    assert_eq!((id.as_str(), draft.unwrap().value.age), ("m", 150));
}
