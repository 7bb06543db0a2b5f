//! A sensitive value shows nowhere, by any way round.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use repair_core::{Issue, Repairable};
use serde::Deserialize;

use crate::support::*;

#[derive(Debug, Deserialize, Repairable)]
struct Patient {
    #[repair(sensitive)]
    born: Option<NaiveDate>,
    #[repair(sensitive)]
    pin: Option<u32>,
    #[repair(sensitive)]
    #[each(range(0, 9))]
    doses: Option<BTreeMap<String, u8>>,
    number: Option<Number>,
}

#[derive(Debug, Deserialize, Repairable)]
#[serde(try_from = "String")]
struct Number(#[repair(sensitive)] String);

impl TryFrom<String> for Number {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if text.starts_with('N') { Ok(Self(text)) } else { Err(format!("{text} is no number")) }
    }
}

#[test]
fn readings_and_conversions_do_not_show_it() {
    let found = issues::<Patient>(r#"{"born": "03/05/1980", "pin": "7.000", "number": "SECRET"}"#);
    assert!(found.lines().count() == 3 && !["1980", "7000", "SECRET"].iter().any(|it| found.contains(it)), "{found}");
}

#[test]
fn a_sum_over_nested_fields_does_not_show_it() {
    #[derive(Deserialize, Repairable)]
    struct Employee {
        #[repair(sensitive)]
        salary: u32,
    }

    #[derive(Deserialize, Repairable)]
    #[cross(total == staff.iter().map(|one| one.salary).sum::<u32>())]
    struct Payroll {
        staff: Vec<Employee>,
        total: u32,
    }

    let found = issues::<Payroll>(r#"{"staff": [{"salary": 98765}], "total": 1}"#);
    assert!(found.ends_with("got total = 1"), "{found}");
}

#[tokio::test]
async fn a_check_of_the_call_does_not_show_it() {
    let call = scripted([r#"{"pin": 4711}"#]).0.extract::<Patient>(TEXT).max_attempts(1).check(|patient, _| {
        std::future::ready(Ok(vec![Issue::new("pin", format!("{} is unknown", patient.pin.unwrap()))]))
    });
    assert_eq!(call.await.unwrap_err().issues().unwrap().to_string(), "pin: *** is unknown");
}

#[tokio::test]
async fn its_keys_are_in_no_change_and_no_agreement() {
    let (wrong, right) = (r#"{"doses": {"SECRET": 50}}"#, r#"{"doses": {"SECRET": 5}}"#);
    let done = scripted([wrong, right, right]).0.extract::<Patient>(TEXT).votes(2).with_report().await.unwrap();
    let shown = format!("{:?} {:?}", done.report.changes(), done.report.fields());
    assert!(shown.matches("doses").count() == 2 && !shown.contains("SECRET"), "{shown}");
}
