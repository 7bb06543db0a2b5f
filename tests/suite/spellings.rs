//! Values that are the same in another spelling, and texts that only look like a value.

use std::collections::{BTreeMap, BTreeSet};

use chrono::NaiveDate;
use repair_core::{ErrorKind, Parser, Repairable};
use rust_decimal::Decimal;
use serde::Deserialize;
use serde_json::json;

use crate::support::*;

#[test]
fn two_spellings_of_a_key_or_item_are_never_merged() {
    assert!(issues::<BTreeMap<NaiveDate, u8>>(r#"{"2024-03-05": 1, "2024-3-5": 2}"#).contains("each key once"));
    assert!(issues::<Vec<BTreeSet<Decimal>>>(r#"[["1.0", "1.00"]]"#).starts_with("[0]: expected each item once"));
    assert_eq!(issues::<BTreeSet<Decimal>>(r#"["1.0", "1.01"]"#), "");
}

#[tokio::test]
async fn votes_compare_values() {
    let (extractor, _) = scripted([r#"[[1, 2, 3], "1.50"]"#, r#"[[3, 2, 1], 1.5]"#, r#"[[2, 3, 1], "1.5"]"#]);
    let done = extractor.extract::<(BTreeSet<u8>, Decimal)>(TEXT).votes(3).with_report().await.unwrap();
    assert_eq!((done.value.0.len(), done.report.confidence()), (3, Some(1.0)));
}

#[tokio::test]
async fn a_decline_is_known_by_its_meaning() {
    let ask = |reply: &str| scripted([reply]).0.extract::<Person>(TEXT).may_decline();
    assert_eq!(ask(r#"{"noAnswer": "nobody"}"#).await.unwrap_err().kind(), ErrorKind::Declined);
    assert_eq!(ask(r#"{"name": "Mira", "age": 34, "no_answer": "N/A"}"#).await.unwrap(), mira());
}

#[test]
fn grounding_reads_other_scripts() {
    #[derive(Deserialize, Repairable)]
    struct Found {
        #[repair(grounded)]
        number: Option<f64>,
        #[repair(grounded)]
        text: Option<String>,
    }

    let finds = |input: &str, found| Parser::<Found>::new().input(input).parse(&format!("{found}")).is_ok();
    let numbers = [
        ("кв.15", 15),
        ("дом-5", 5),
        ("价格-5元", 5),
        ("气温-5度", -5),
        ("٣٤", 34),
        ("३४", 34),
        ("10,20,30", 20),
        ("-$5.00", -5),
    ];
    numbers.iter().for_each(|(input, number)| assert!(finds(input, json!({"number": number})), "{input}"));
    let others = [("кв.15", 0.15), ("дом-5", -5.0), ("10² m", 102.0), ("1,234", 234.0)];
    others.iter().for_each(|(input, number)| assert!(!finds(input, json!({"number": number})), "{input}"));
    let texts = [("\u{1112}\u{1161}\u{11ab}", "한"), ("ｶﾞｽ", "ガス"), ("İSTANBUL", "istanbul")];
    texts.iter().for_each(|(input, text)| assert!(finds(input, json!({"text": text})), "{input}"));
}
