//! `range` on dates, `[]` in `cross`, and the assertions that take an input.

use chrono::NaiveDate;
use repair_core::testing::{assert_rejected, assert_rejected_for, assert_valid, assert_valid_for};
use repair_core::{Repairable, schema};
use serde::Deserialize;

use crate::support::issues;

#[test]
fn a_range_takes_dates() {
    #[derive(Deserialize, Repairable)]
    struct Stay {
        #[range("2020-01-01", "2029-12-31")]
        start: NaiveDate,
        #[range(gt = "2020-01-01")]
        end: Option<jiff::civil::DateTime>,
    }
    assert_valid::<Stay>(r#"{"start": "2020-01-01", "end": null}"#);
    assert_rejected::<Stay>(r#"{"start": "2019-12-31", "end": "2020-01-01T23:00:00"}"#, &["start", "end"]);
    assert_eq!(
        issues::<Stay>(r#"{"start": "6206-03-04", "end": null}"#),
        "start: expected a date from 2020-01-01 and up to 2029-12-31, got 6206-03-04"
    );
    assert!(schema::<Stay>().to_string().contains("A date after 2020-01-01."));
}

#[test]
fn cross_takes_the_items_of_a_list_as_a_schema_writes_them() {
    #[derive(Deserialize, Repairable)]
    struct Line {
        count: u8,
        price: f64,
    }
    #[derive(Deserialize, Repairable)]
    struct Order {
        #[cross(all(lines[].count > 0))]
        lines: Vec<Line>,
        #[cross(total == sum(lines[].count * lines[].price) + sum(fees[]))]
        total: f64,
        fees: Vec<u8>,
    }
    assert_valid::<Order>(r#"{"lines": [{"count": 3, "price": 0.1}], "fees": [2], "total": 2.3}"#);
    assert_rejected::<Order>(
        r#"{"lines": [{"count": 0, "price": 0.1}], "fees": [], "total": 0.1}"#,
        &["lines", "total"],
    );
}

#[test]
fn the_assertions_take_an_input() {
    #[derive(Deserialize, Repairable)]
    struct Trip {
        #[repair(grounded)]
        city: String,
    }
    assert_eq!(assert_valid_for::<Trip>("A week in Lyon.", r#"{"city": "Lyon"}"#).city, "Lyon");
    assert_rejected_for::<Trip>("A week in Lyon.", r#"{"city": "Paris"}"#, &["city"]);
}
