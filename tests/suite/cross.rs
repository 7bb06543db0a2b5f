//! The arithmetic and logic of `cross`.

use chrono::NaiveDate;
use fastrand::Rng;
use repair_core::{Repairable, validate};
use repair_tests::types::Item;
use rust_decimal::Decimal;
use serde::Deserialize;

use crate::support::issues;

macro_rules! rules {
    ($($item:item)*) => {$(
        #[derive(Deserialize, Repairable)]
        $item
    )*};
}

const LIMIT: u32 = 10;

rules! {
    #[cross(total == subtotal - discount)]
    struct Totals { subtotal: f64, discount: f64, total: f64 }

    #[cross(subtotal == items.iter().map(|item| item.price * item.quantity as f64).sum::<f64>())]
    struct Basket { items: Vec<Item>, subtotal: f64 }

    #[cross(tax == net * 0.19, tolerance = 0.005)]
    struct Tax { net: f64, tax: f64 }

    #[cross(total == price * count)]
    struct Exact { price: Decimal, count: u32, total: Decimal }

    #[cross(total == a + b)]
    struct Single { a: f32, b: f32, total: f32 }

    struct Integers {
        a: u32,
        b: u32,
        #[cross(difference == a - b)]
        difference: i64,
        #[cross(ratio == a / b)]
        ratio: f64,
        #[cross(a * b * huge >= 0 && a <= LIMIT)]
        huge: u64,
    }

    #[serde(rename_all = "camelCase")]
    #[cross(phone.is_some() || email.is_some(), message = "give a phone or an email")]
    struct Optional {
        #[cross(min_age <= max_age)]
        min_age: Option<u8>,
        max_age: Option<u8>,
        phone: Option<String>,
        email: Option<String>,
    }

    #[cross(from != to && (class == "first" || seats > 1))]
    struct Trip {
        from: String,
        to: String,
        class: String,
        seats: u8,
        start: NaiveDate,
        #[cross(end >= start)]
        #[cross((end - start).num_days() <= 30)]
        end: NaiveDate,
    }
}

#[test]
fn right_cent_totals_hold_and_a_cent_off_does_not_at_any_size() {
    let rng = &mut Rng::with_seed(1);
    for _ in 0..20_000 {
        let subtotal = rng.u64(1..10u64.pow(rng.clone().u32(2..14)));
        let discount = rng.u64(..=subtotal);
        let [subtotal, discount, right, wrong] =
            [subtotal, discount, subtotal - discount, subtotal - discount + 1].map(|cents| cents as f64 / 100.0);
        let holds = |total| validate(&Totals { subtotal, discount, total }).is_ok();
        assert!(holds(right) && !holds(wrong), "{subtotal} - {discount}");
    }
}

#[test]
fn a_long_sum_holds_and_a_cent_off_does_not() {
    let rng = &mut Rng::with_seed(2);
    for _ in 0..200 {
        let rows: Vec<_> = (0..rng.usize(1..300)).map(|_| (rng.u64(..100_000), rng.u32(1..20))).collect();
        let cents: u64 = rows.iter().map(|(price, quantity)| price * u64::from(*quantity)).sum();
        let item = |&(price, quantity): &(u64, u32)| Item { name: "n".into(), quantity, price: price as f64 / 100.0 };
        let holds = |cents| {
            validate(&Basket { items: rows.iter().map(item).collect(), subtotal: cents as f64 / 100.0 }).is_ok()
        };
        assert!(holds(cents) && !holds(cents + 1), "{rows:?}");
    }
}

#[test]
fn the_message_shows_the_operands_and_the_other_side() {
    assert_eq!(
        issues::<Totals>(r#"{"subtotal": 19.99, "discount": 5, "total": 15}"#),
        "must satisfy total == subtotal - discount, got total = 15, subtotal = 19.99, discount = 5 (subtotal - discount = 14.99)"
    );
}

#[test]
fn tolerance_decimals_and_single_floats() {
    assert_eq!(issues::<Tax>(r#"{"net": 10.55, "tax": 2.00}"#), "");
    assert_ne!(issues::<Tax>(r#"{"net": 10.55, "tax": 2.01}"#), "");
    assert_eq!(issues::<Exact>(r#"{"price": 0.1, "count": 3, "total": 0.30}"#), "");
    assert_ne!(issues::<Exact>(r#"{"price": 0.1, "count": 3, "total": 0.30000000000000000001}"#), "");
    assert_eq!(issues::<Single>(r#"{"a": 0.1, "b": 0.2, "total": 0.3}"#), "");
    assert_ne!(issues::<Single>(r#"{"a": 1000.1, "b": 0.2, "total": 1000.31}"#), "");
}

#[test]
fn integers_never_wrap_truncate_or_panic() {
    assert_eq!(
        issues::<Integers>(r#"{"a": 7, "b": 14, "difference": -7, "ratio": 0.5, "huge": 18446744073709551615}"#),
        ""
    );
    let by_zero = issues::<Integers>(r#"{"a": 7, "b": 0, "difference": 7, "ratio": 0, "huge": 1}"#);
    assert!(by_zero.starts_with("ratio: ") && by_zero.contains("division by zero"), "{by_zero}");
}

#[test]
fn none_is_unknown_and_only_false_fails() {
    assert_eq!(issues::<Optional>(r#"{"minAge": 9, "phone": "1"}"#), "");
    let both = issues::<Optional>(r#"{"minAge": 9, "maxAge": 3}"#);
    assert!(
        both.starts_with("minAge: must satisfy minAge <= maxAge, got minAge = 9, maxAge = 3\ngive a phone or an email"),
        "{both}"
    );
}

#[test]
fn strings_and_dates() {
    let trip = |to, end| {
        format!(r#"{{"from": "A", "to": "{to}", "class": "first", "seats": 1, "start": "2024-03-05", "end": "{end}"}}"#)
    };
    assert_eq!(issues::<Trip>(&trip("B", "2024-04-04")), "");
    assert!(issues::<Trip>(&trip("A", "2024-04-04")).contains(r#"from = "A", to = "A""#));
    assert!(issues::<Trip>(&trip("B", "2024-03-04")).starts_with("end: must satisfy end >= start"));
    assert!(issues::<Trip>(&trip("B", "2024-04-05")).contains("<= 30"));
}

#[test]
fn branches_and_blocks_calculate_as_the_rest_does() {
    rules! {
        #[cross(if halved { low <= share } else { true })]
        #[cross(share == if halved { total / 2 } else { total })]
        #[cross(match halved { true => low <= total, false => true })]
        #[cross({ let is_small = total < 100; is_small && low < total })]
        #[cross(if let Some(low) = low { low - 10 < 0 } else { true })]
        struct Split { halved: bool, low: Option<u8>, total: u8, share: f64 }
    }

    let holds = |low, share| validate(&Split { halved: true, low, total: 7, share }).is_ok();
    assert_eq!(
        [holds(None, 3.5), holds(Some(3), 3.5), holds(None, 3.0), holds(Some(4), 3.5)],
        [true, true, false, false]
    );
}
