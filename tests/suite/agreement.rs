//! The schema, the validators and serde never disagree. The `jsonschema` crate is the independent judge.

use std::fmt::Debug;

use fastrand::Rng;
use repair_core::{Repairable, parse, schema, validate};
use repair_tests::types;
use serde::Serialize;
use serde_json::{Value, json};

use crate::shapes::*;

const ROUNDS: u64 = 600;

fn scalar(rng: &mut Rng) -> Value {
    let numbers = [-129, -1, 0, 1, 2, 5, 6, 9, 10, 100, 101, 120, 121, 255, 256, 999, 1000, 1_i64 << 32];
    let words = [
        "",
        " ",
        "a",
        "1234",
        "AB1",
        "7",
        "aisle",
        "Off",
        "nothing",
        "low",
        "a@b.io",
        "https://a.io",
        "2024-03-05",
        "日本語です",
    ];
    match rng.u8(..10) {
        0 => Value::Null,
        1 => rng.bool().into(),
        2 => (rng.f64() * 4.0 - 2.0).into(),
        3 => [json!([]), json!({})][rng.usize(..2)].clone(),
        4..7 => numbers[rng.usize(..numbers.len())].into(),
        _ => words[rng.usize(..words.len())].into(),
    }
}

/// Changes one place of a value.
fn mutate(value: &mut Value, rng: &mut Rng) {
    let step = rng.u8(..12);
    match value {
        Value::Array(items) if !items.is_empty() && step > 0 => {
            let at = rng.usize(..items.len());
            match step {
                1 => drop(items.remove(at)),
                2 => items.push(items[at].clone()),
                _ => mutate(&mut items[at], rng),
            }
        }
        Value::Object(members) if !members.is_empty() && step > 0 => {
            let key = members.keys().nth(rng.usize(..members.len())).unwrap().clone();
            match step {
                1 => drop(members.remove(&key)),
                2 => drop(members.insert(["extra", "7"][rng.usize(..2)].into(), scalar(rng))),
                _ => mutate(&mut members[&key], rng),
            }
        }
        _ => *value = scalar(rng),
    }
}

fn assert_agreement<T: Repairable + Serialize + Debug>(samples: Value) {
    let (document, name) = (schema::<T>().to_value(), std::any::type_name::<T>());
    jsonschema::draft202012::meta::validate(&document).unwrap_or_else(|error| panic!("{name}: {error}"));
    let judge = jsonschema::draft202012::options().should_validate_formats(true).build(&document).unwrap();
    let samples = samples.as_array().unwrap();
    let (mut valid, mut rejected) = (0, 0);
    for seed in 0..ROUNDS {
        let rng = &mut Rng::with_seed(seed);
        let mut json = samples[rng.usize(..samples.len())].clone();
        (0..rng.u8(..3)).for_each(|_| mutate(&mut json, rng));
        let parsed = parse::<T>(&json.to_string());

        if !judge.is_valid(&json) {
            rejected += 1;
            assert!(!parsed.as_ref().is_ok_and(|parsed| parsed.fixes.is_empty()), "{name} took {json} as it is");
        }
        if let Ok(parsed) = &parsed {
            assert_eq!(validate(&parsed.value), Ok(()), "{name}: {json}");
        }
        let by_serde = T::deserialize(&json).ok().filter(|value| validate(value).is_ok());
        for value in parsed.ok().map(|parsed| parsed.value).into_iter().chain(by_serde) {
            valid += 1;
            let text = serde_json::to_string(&value).unwrap();
            judge.validate(&text.parse().unwrap()).unwrap_or_else(|error| panic!("{name}: {text}: {error}"));
            let again = parse::<T>(&text).unwrap_or_else(|issues| panic!("{name}: {text}: {issues}"));
            assert_eq!((json!(again.value), again.fixes), (json!(value), Vec::new()), "{name}: {text}");
        }
    }
    assert!(valid > ROUNDS / 10 && rejected > ROUNDS / 20, "{name}: {valid} valid, {rejected} rejected");
}

macro_rules! agreements {
    ($($test:ident: $ty:ty = $samples:tt;)*) => {$(
        #[test]
        fn $test() {
            assert_agreement::<$ty>(json!($samples));
        }
    )*};
}

agreements! {
    newtype: Percent = [0, 100];
    tuple: Pair = [[1, "a"]];
    unit: Vec<Unit> = [[null, null]];
    transparent: Vec<Sku> = [["AB1"]];
    renamed: Renamed = [{"seatCount": 1, "e-mail": "a@b.io", "type": "aisle", "extraBags": [1, 2]}];
    external: External = ["nothing", {"one": 1}, {"two": [1, "a"]}, {"named": {"LOW": 1, "HIGH": 5}}];
    internal: Internal = [{"kind": "Circle", "radius": 0.5}, {"kind": "Owner", "name": "M", "age": 1}, {"kind": "Unknown"}];
    adjacent: Adjacent = [{"t": "Off"}, {"t": "Level", "c": 5}, {"t": "Span", "c": {"from": 0, "to": 1}}];
    untagged: Untagged = [3, {"digits": "1234", "holder": "M"}, {"iban": "x", "bic": "y"}, [1, 2]];
    generic: Page<Percent> = [{"items": [1], "next": {"items": [2, 3], "next": null}}];
    flattened: Flat = [{"id": 1, "name": "M", "age": 3, "t": "Level", "c": 5}, {"id": 1, "name": "M", "age": 3, "t": "Off"}];
    open: Open = [{"name": "n", "a": 1, "b": 100}];
    defaults: Defaults = [{"retries": 1, "home": "https://a.io/b"}];
    containers: Containers = [{
        "tags": ["a", "b"], "weights": {"x": 0.5}, "by_number": {"1": 1}, "set": [1, 2], "queue": [null, 1],
        "fixed": [1, 2], "tuple": [true, "AB1", "c"], "count": 1, "wide": 1, "anything": {"a": [1]},
    }];
    foreign: Foreign = [{
        "day": "2024-03-05", "at": "2024-03-05T10:00:00Z", "civil": "2024-03-05", "stamp": "2024-03-05T10:00:00Z",
        "id": "67e55044-10b1-426f-9247-bb680e5fe0c8", "link": "https://a.io/", "price": "9.99", "ip": "10.0.0.1",
    }];
    converted: Vec<Even> = [[2, 4]];
    contact: types::Contact = [{"name": "M", "age": 3, "email": "a@b.io", "phone": null}];
    order: types::Order = [{"id": "A-1", "items": [{"name": "n", "quantity": 1, "price": 2.5}], "subtotal": 2.5, "discount": 0, "total": 2.5}];
    ticket: types::Ticket = [{"ticketId": 1, "priority": "low", "isUrgent": true, "tags": ["a"], "dueDate": "2024-03-05", "hoursSpent": 1.5}];
    action: types::Action = [{"type": "search", "query": "q", "limit": 5}, {"type": "transfer", "account": "a", "cents": 1}, {"type": "finish"}];
    outline: types::Outline = [{"heading": "a", "children": [{"heading": "b", "children": []}]}];
    scores: types::Scores = [{"a": 1, "b": -1}];
}
