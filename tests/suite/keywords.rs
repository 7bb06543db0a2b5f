//! The `x-` keywords of a run-time schema.

use fastrand::Rng;
use futures_util::TryStreamExt;
use repair_core::{Doubt, Parser, Repairable};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::support::{issues, scripted, turns};

fn parser(schema: &Value) -> Parser<Value> {
    Parser::from_json_schema(schema).unwrap()
}

fn issues_of(parser: &Parser<Value>, reply: &str) -> String {
    parser.parse(reply).err().map(|issues| issues.to_string()).unwrap_or_default()
}

fn order(rule: &str) -> Value {
    let item = json!({"type": "object", "properties": {"price": {"type": "number"}, "count": {"type": "integer"}}});
    json!({
        "type": "object",
        "x-cross": [rule],
        "properties": {
            "subtotal": {"type": "number"}, "discount": {"type": "number"}, "total": {"type": "number"},
            "tip": {"anyOf": [{"type": "number"}, {"type": "null"}]},
            "fee": {"type": "number", "default": 2},
            "items": {"type": "array", "items": {"$ref": "#/$defs/item"}},
            "class": {"enum": ["first", "second"]},
            "paid in full": {"type": "boolean"},
            "start": {"type": "string", "format": "date"}, "end": {"type": "string", "format": "date"},
        },
        "$defs": {"item": item},
    })
}

#[test]
fn cross_has_the_derives_verdicts_and_messages() {
    #[derive(Deserialize, Repairable)]
    #[cross(total == subtotal - discount)]
    struct Totals {
        subtotal: f64,
        discount: f64,
        total: f64,
    }

    let parser = parser(&order("total == subtotal - discount"));
    let rng = &mut Rng::with_seed(1);
    for _ in 0..1000 {
        let subtotal = rng.u64(1..10u64.pow(rng.clone().u32(2..14)));
        let discount = rng.u64(..=subtotal);
        let error = rng.u64(..2);
        let [subtotal, discount, total] =
            [subtotal, discount, subtotal - discount + error].map(|cents| cents as f64 / 100.0);
        let reply = format!(r#"{{"subtotal": {subtotal}, "discount": {discount}, "total": {total}}}"#);
        let found = issues_of(&parser, &reply);
        assert_eq!((found.is_empty(), found), (error == 0, issues::<Totals>(&reply)));
    }
}

#[test]
fn each_form_of_expression_holds_or_fails_as_it_reads() {
    let reply = r#"{"subtotal": 0.7, "discount": 0, "total": 0.83, "tip": null, "class": "first", "paid in full": true,
        "items": [{"price": 0.1, "count": 3}, {"price": 0.2, "count": 2}], "start": "2024-02-27", "end": "2024-03-01"}"#;
    let rules = [
        ("subtotal == sum(items[].price * items[].count)", "subtotal == sum(items[].price)"),
        ("all(items[].count >= 2)", "all(items[].count >= 3)"),
        ("any(items[].price > 0.1) && len(items) == 2", "any(items[].price > 0.2)"),
        ("total == subtotal * 1.19, tolerance = 0.005", "total == subtotal * 1.19"),
        ("tip == null || tip > 0", "tip != null"),
        ("tip > 100", "total / discount > 0"),
        ("fee == 2", "fee == 3"),
        ("class == \"first\" && `paid in full`", "class != \"first\" || !`paid in full`"),
        ("end > start && end - start == 3", "end - start <= 2"),
        ("max(subtotal, total) == abs(-total)", "round(total) == floor(total)"),
    ];
    for (holds, fails) in rules {
        assert_eq!(issues_of(&parser(&order(holds)), reply), "", "{holds}");
        assert!(issues_of(&parser(&order(fails)), reply).contains(&fails.replace('`', "")), "{fails}");
    }
}

#[test]
fn a_mistake_is_an_error_with_its_place() {
    let on_total =
        |keywords: Value| json!({"type": "object", "required": ["total"], "properties": {"total": keywords}});
    let schemas = [
        order("totl > 0"),
        order("subtotal == sum(items[].cost)"),
        order("total = subtotal"),
        order("total == items[].price"),
        order("total > class"),
        order("total + 1"),
        order("median(items[].price) > 0"),
        order(&"(".repeat(10_000)),
        on_total(json!({"type": "number", "x-ground": true})),
        on_total(json!({"type": "number", "x_sensitive": true})),
        on_total(json!({"type": "number", "x-inferred": "yes"})),
        on_total(json!({"type": "number", "x-grounded": "or_none"})),
        on_total(json!({"type": "boolean", "x-grounded": true})),
        on_total(json!({"if": {"x-cross": ["a > 0"]}})),
    ];
    let errors = schemas.map(|mut schema| {
        // Fields are listed in the schema's order, which for a `Value` depends on a feature of serde_json.
        schema.sort_all_objects();
        Parser::from_json_schema(&schema).unwrap_err().to_string()
    });
    insta::assert_snapshot!(errors.join("\n"));
    assert!(Parser::from_json_schema(&on_total(json!({"type": "number", "x-order": 1, "x-group": "a"}))).is_ok());
}

#[tokio::test]
async fn a_warning_is_not_told_to_the_model_and_puts_its_operands_in_doubt() {
    let mut schema = order("total > 0");
    schema["x-warn"] = json!(["total == subtotal"]);
    let (extractor, script) = scripted([r#"{"subtotal": 5, "total": 6, "discount": 1}"#]);
    let done = extractor.extract("5, 6 and 1").parser(parser(&schema)).with_report().await.unwrap();
    let warned = done.report.fields().iter().filter(|field| field.doubts() == [Doubt::Warned]);
    assert_eq!((warned.count(), done.report.warnings().len()), (2, 1));
    let request = format!("{:?}", script.requests());
    assert!(request.contains("total > 0") && !request.contains("total == subtotal"));
}

#[tokio::test]
async fn grounding_removes_or_asks_again_and_an_inferred_value_is_not_sought() {
    let schema = json!({"type": "object", "required": ["name", "city", "tags"], "properties": {
        "name": {"type": "string", "x-grounded": true},
        "city": {"type": ["string", "null"], "x-grounded": "or_none"},
        "age": {"type": "integer", "x-grounded": "or_none"},
        "tags": {"type": "array", "items": {"type": "string"}, "x-grounded": "or_none"},
        "mood": {"type": "string", "x-inferred": true},
    }});
    let first = r#"{"name": "Maria", "city": "Rome", "age": 30, "tags": ["golf", "chess"], "mood": "calm"}"#;
    let (extractor, script) = scripted([first, r#"{"name": "Mira"}"#]);
    let done = extractor.extract("Mira plays chess.").parser(parser(&schema)).with_report().await.unwrap();
    assert_eq!(done.value, json!({"name": "Mira", "city": null, "tags": ["chess"], "mood": "calm"}));
    assert!(turns(&script.requests()[1]).contains("Maria"));
    let doubts =
        |path: &str| done.report.fields().iter().find(|field| field.path().to_string() == path).unwrap().doubts();
    assert_eq!((doubts("city"), doubts("mood")), (&[Doubt::Repaired, Doubt::Removed][..], &[][..]));
}

#[test]
fn a_sensitive_value_shows_in_no_message() {
    let schema = json!({"type": "object", "x-cross": ["pin < limit"], "properties": {
        "pin": {"type": "integer", "x-sensitive": true}, "limit": {"type": "integer"},
        "card": {"type": "string", "maxLength": 4, "pattern": "^[a-z]+$", "x-sensitive": true},
    }});
    for reply in
        [r#"{"pin": 4711, "limit": 1}"#, r#"{"pin": "4711x"}"#, r#"{"card": "4711 4711"}"#, r#"{"card": "4711"}"#]
    {
        let found = issues_of(&parser(&schema), reply);
        assert!(!found.is_empty() && !found.contains("4711"), "{found}");
    }
}

#[tokio::test]
async fn the_rules_run_on_streamed_items_and_on_the_whole_of_parts() {
    let item = json!({"type": "object", "x-cross": ["a < b"], "properties": {"a": {"type": "integer"}, "b": {"type": "integer"}}});
    let (extractor, _) = scripted([r#"[{"a": 2, "b": 1}]"#, r#"{"a": 2, "b": 3}"#]);
    let items: Vec<_> = extractor.extract_items("2, 3").parser(parser(&item)).try_collect().await.unwrap();
    assert_eq!(items, [json!({"a": 2, "b": 3})]);

    let (extractor, _) = scripted([r#"{"a": 2}"#, r#"{"b": 1}"#]);
    let text = format!("a is 2.{0}\n\nb is 1.{0}", " More words.".repeat(60));
    let error = extractor.extract(text).parser(parser(&item)).chunked(1000).max_attempts(1).await.unwrap_err();
    assert!(error.to_string().contains("must satisfy a < b"), "{error}");
}

#[tokio::test]
async fn the_model_sees_the_properties_in_the_files_order() {
    let text = r#"{"type": "object", "properties": {"zebra": {"type": "string"}, "apple": {"type": "string"}}}"#;
    let (extractor, script) = scripted([r#"{"zebra": "z"}"#]);
    extractor.extract("z").parser(Parser::from_json_schema_str(text).unwrap()).await.unwrap();
    let request = format!("{:?}", script.requests());
    assert!(request.find("zebra").unwrap() < request.find("apple").unwrap(), "{request}");
}
