//! One case for each way in which a reading could lose data, beside a neighbour that must still be read.

use std::collections::BTreeMap;
use std::fmt::Debug;

use chrono::NaiveDateTime;
use repair_core::{Code, Parser, Repairable, parse, validate};
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::support::{Person, issues};

macro_rules! types {
    ($($item:item)*) => { $(#[derive(Debug, PartialEq, Serialize, Deserialize, Repairable)] $item)* };
}

types! {
    struct Sparse { name: Option<String>, age: Option<u32> }
    struct Card { name: String, phone_number: Option<String>, residence: Option<Home> }
    struct Home { city: String, zip: Option<String> }
    struct Tagged { tags: Vec<String> }
    struct Kennel { pets: Vec<Person> }
    struct Bill { total: u32 }
    enum Level { Low, High }
}

#[track_caller]
fn refuses<T: Repairable + Debug>(replies: &[&str]) {
    for reply in replies {
        let issues = parse::<T>(reply).expect_err(reply);
        // A panic or a missing context would refuse any reply.
        assert!(
            issues.iter().all(|issue| !matches!(issue.code(), Code::MissingContext | Code::Check)),
            "{reply}\n{issues}"
        );
    }
}

#[track_caller]
fn reads<T: Repairable + Serialize>(wanted: Value, replies: &[&str]) {
    for reply in replies {
        assert_eq!(parse::<T>(reply).map(|parsed| json!(parsed.value)), Ok(wanted.clone()), "{reply}");
    }
}

#[test]
fn a_later_answer_is_never_passed_over() {
    refuses::<Vec<String>>(&[
        r#"I first thought of ["Paris"], but that is a person. Final answer: []"#,
        "[\"Paris\"]\nOn reflection, the answer is `[]`.",
        "[\"Paris\"]\nFinal answer: null",
        "[\"Paris\"]\nFinal answer: ()",
        "[\"Paris\"]\nFinal answer: \"Oslo; Rome\"",
    ]);
    refuses::<Vec<u8>>(&["At first [1, 2], but the answer is [3].", "[1, 2] and 40 more"]);
    refuses::<Option<Person>>(&["{\"name\": \"A\", \"age\": 1}\nThat is wrong. The answer is null."]);
    refuses::<Person>(&[
        "Format: {\"name\": \"string\", \"age\": 0}\nAnswer: {\"name\": \"Mira\"}",
        "{\"name\": \"Mira\", \"age\": 43}\nCorrection: {\"age\": 34}",
        "{\"name\": \"Mira\", \"age\": 43}\nThe answer is {\"who\": \"Tom\"}",
    ]);
    refuses::<Vec<Person>>(&[
        "{\"name\": \"Mira\", \"age\": 43},\n// and the same for the others",
        "({\"name\": \"Mira\", \"age\": 43},\n# 其余\n)",
        r#"[{"age": 1, "name": "Mira}, {"name": "Tom}, {"name": "Eva"}]"#,
    ]);
    refuses::<u32>(&["Subtotal: 40\nWith tax the total comes to 48.", "Answer: 40\nWait, with tax it is 48."]);
    refuses::<Level>(&["At first: \"Low\"\nOn reflection it is high."]);

    refuses::<u32>(&["42\nThat is 6 times 7."]);
    refuses::<Vec<u8>>(&["[1, 2]\nSee [3].", "[1, 2]\nDie Antwort ist []."]);
    refuses::<Vec<String>>(&["```json\n[\"red\"]\n```\nOr rather \"blue\"."]);
    refuses::<Bill>(&["{\"total\": 100}\nNein, 119.", "{\"total\": 100} 抱歉，应该是１１９。"]);
    refuses::<Person>(&["{\"name\": \"Mira\", \"age\": 34}\nPardon, il s'agit de Tom."]);

    reads::<Vec<u8>>(json!([1, 2]), &["[1, 2]\nThose are all.", "[1, 2]\nVoilà :)"]);
    reads::<Bill>(json!({"total": 100}), &["{\"total\": 100}\nDie Summe ist 100,00."]);
    reads::<u32>(json!(42), &["42\nThat is the product.", "Answer: 42\nThat is the product."]);
    reads::<Person>(
        json!({"name": "A", "age": 1}),
        &[
            "{\"name\": \"A\", \"age\": 1}\nI took {\"age\": 1} from the last line.",
            "{\"name\": \"A\", \"age\": 1}\nValidation result: {\"valid\": true}",
        ],
    );
}

#[test]
fn nothing_is_an_answer_when_it_is_given_as_one() {
    let empty = ["Here is the list: []", "**Answer:** `[]`", "The result is [].", "[] (no city is named)"];
    reads::<Vec<String>>(json!([]), &empty);
    reads::<Vec<u8>>(json!([5]), &["The answer is [5]."]);
    reads::<Option<Person>>(json!(null), &["Nobody is named.\n```json\nnull\n```", "The answer is null."]);
    refuses::<Vec<String>>(&["I cannot tell, and [] would be a guess.", "[DONE]", "I cannot say [sic, again] more."]);
}

#[test]
fn a_key_that_could_fill_a_gap_is_not_dropped() {
    refuses::<Sparse>(&[
        r#"{"error": "I could not open it."}"#,
        r#"{"result": {"person": {"name": "Mira"}}}"#,
        r#"{"name": "Mira", "facts": [{"age": 34}]}"#,
    ]);
    refuses::<Vec<Sparse>>(&[r#"[{"name": "Mira"}, {"person": "Tom"}]"#]);
    refuses::<Card>(&[
        r#"{"name": "Mira", "phone": "555"}"#,
        r#"{"name": "Mira", "phone_number": null, "phone": "555"}"#,
        r#"{"name": "Mira", "city": "Oslo"}"#,
        r#"{"name": "Mira", "address": {"city": "Oslo"}}"#,
        r#"{"name": "Mira", "residence": {"city": "Oslo"}, "zip": "0150"}"#,
        r#"{"name": "Mira", "residence": {"city": "Oslo", "phone_number": "555"}}"#,
    ]);
    let card = json!({"name": "Mira", "phone_number": null, "residence": null});
    reads::<Card>(card, &[r#"{"name": "Mira", "phone": null, "source": {"page": 2}}"#]);
}

#[test]
fn an_envelope_or_a_wrapper_is_taken_off_unless_it_tells_of_a_loss() {
    let mira = json!({"name": "Mira", "age": 34});
    let call = format!(r#"{{"name": "find", "arguments": {mira}}}"#);
    let replies = [
        call.clone(),
        format!("[{call}]"),
        format!(r#"{{"tool_calls": [{{"id": "1", "type": "function", "function": {call}}}]}}"#),
        format!(r#"{{"type": "tool_use", "name": "find", "input": {mira}}}"#),
        format!(r#"{{"person": {mira}, "confidence": 0.9}}"#),
    ];
    reads::<Sparse>(mira.clone(), &replies.each_ref().map(String::as_str));
    reads::<Vec<Sparse>>(json!([mira, mira]), &[&format!("[{call}, {call}]"), &format!("{call}\n{call}")]);
    reads::<Kennel>(json!({"pets": [mira, mira]}), &[&format!("[{mira}, {mira}]"), &format!("{mira}\n{mira}")]);
    reads::<Vec<u8>>(json!([1, 2]), &[r#"{"ids": [1, 2], "count": 2, "error": null}"#]);
    refuses::<Vec<u8>>(&[
        r#"{"ids": [1, 2], "count": 40}"#,
        r#"{"ids": [], "status": "error"}"#,
        r#"{"ids": [1], "others": [2]}"#,
        r#"{"count": 0}"#,
    ]);
}

#[test]
fn a_remark_or_several_items_are_not_one_item() {
    refuses::<Vec<String>>(&[r#"{"message": "No cities found"}"#, r#"{"result": "The text names no cities."}"#]);
    refuses::<String>(&[r#"{"reasoning": "Let me see."}"#, r#"{"message": "I could not read it."}"#]);
    for text in ["a; b", "- a\n- b", "a | b", "<item>a</item><item>b</item>", "No tags found"] {
        refuses::<Tagged>(&[&json!({"tags": text}).to_string()]);
    }
    reads::<Vec<String>>(json!(["New York"]), &[r#"{"cities": "New York"}"#]);
    reads::<String>(json!("Fix the build"), &[r#"{"message": "Fix the build"}"#]);
}

#[test]
fn a_comment_does_not_stand_for_members() {
    refuses::<Tagged>(&["{\"tags\": [\n #rust,\n #async\n]}", "{\"tags\": [\"a\" // 14 more\n]}"]);
    refuses::<BTreeMap<String, u8>>(&["{\"a\": 1,\n // likewise for b to z\n}"]);
    refuses::<Sparse>(&["{\"name\": \"Mira\",\n // other fields as above\n}"]);
    reads::<Tagged>(
        json!({"tags": ["a"]}),
        &["{\"tags\": [ // from line 2\n\"a\"]}", "{tags: [a]}", "{'tags': ('a',)}"],
    );
    refuses::<Tagged>(&[
        "{\"tags\": [\"a\" // from line 2\n]}",
        "{\"tags\": [\"a\", \"b\" /* gekürzt */]}",
        "{\"tags\": [\"a\" / \"b\"]}",
    ]);
    refuses::<Sparse>(&["{\"name\": \"Mira\",\n // no age is given\n}"]);
    reads::<Sparse>(json!({"name": "Mira", "age": 4}), &["{\"name\": \"Mira\", \"age\": 4\n // that is all\n}"]);
}

#[test]
fn a_string_is_read_as_it_was_meant_or_not_at_all() {
    let reply = |written: &str| format!(r#"{{"name": {written}}}"#);
    let spellings = [
        (r#""\alpha + \beta""#, r"\alpha + \beta"),
        (r#""C:\x64\bin""#, r"C:\x64\bin"),
        (r#""caf\xc3\xa9 \u{1F680}""#, "café 🚀"),
        (r#""Press "+" to zoom""#, r#"Press "+" to zoom"#),
        (r#""Use \d.\nThen stop""#, "Use \\d.\nThen stop"),
        ("`a \"b\"`", r#"a "b""#),
        (r#""See <invoke></invoke>""#, "See <invoke></invoke>"),
    ];
    for (written, meant) in spellings {
        reads::<Sparse>(json!({"name": meant, "age": null}), &[&reply(written)]);
    }
    for written in [r#""D:\temp\Logs""#, r#""\sum \times""#, r#""a " "b""#, r#""a"""#, r#""x</parameter>""#] {
        refuses::<Sparse>(&[&reply(written)]);
    }
}

#[test]
fn a_number_or_a_date_is_not_bent() {
    assert!(issues::<Bill>(r#"{"total": 25.000}"#).contains("could be 25.000 or 25000"));
    reads::<Bill>(json!({"total": 25_000}), &[r#"{"total": 25,000}"#, r#"{"total": 25000.000}"#]);
    refuses::<BTreeMap<String, f64>>(&[r#"{"total": (12.50)}"#]);
    refuses::<NaiveDateTime>(&[r#""25-12-24 10:00""#]);
    reads::<NaiveDateTime>(json!("2024-12-25T10:00:00"), &[r#""2024/12/25 10:00""#]);
}

#[test]
fn the_variant_that_drops_least_wins_and_its_rules_have_run() {
    types! {
        #[serde(untagged)] enum Who { Full { name: String, age: u8 }, Short { name: String } }
        #[serde(untagged)] enum Cell { Text(String), Amount(Decimal) }
        #[serde(from = "String")] struct Id(String);
        struct Point { #[range(-90, 90)] lat: f64, lon: f64 }
        #[serde(untagged)] enum Place { Point(Point), Series(Vec<f64>) }
        struct Site { id: Id, place: Place }
        struct Sales { by_year: BTreeMap<u16, u32> }
        struct Firm { name: String, #[serde(flatten)] sales: Option<Sales> }
    }
    impl From<String> for Id {
        fn from(text: String) -> Self {
            Self(text)
        }
    }
    reads::<Who>(json!({"name": "Mira", "age": 34}), &[r#"{"name": "Mira", "age": "34"}"#]);
    assert!(issues::<Who>(r#"{"name": "Mira", "age": "old"}"#).starts_with("age: "));
    assert_eq!(parse::<Cell>("12.5").unwrap().value, Cell::Amount(Decimal::new(125, 1)));
    assert!(issues::<Site>(r#"{"id": "a", "place": [500, 600]}"#).starts_with("place.lat: "));
    assert_eq!(validate(&parse::<Site>(r#"{"id": "a", "place": [500, 6, 7]}"#).unwrap().value), Ok(()));
    refuses::<Firm>(&[r#"{"name": "Acme", "by_year": {"2024": 5}}"#]);
}

fn at_run_time(schema: &Value, instance: &Value) -> Option<Value> {
    Parser::from_json_schema(schema).unwrap().parse(&instance.to_string()).ok().map(|parsed| parsed.value)
}

#[test]
fn a_valid_instance_of_a_run_time_schema_is_kept_whole() {
    let branch = |keys: &[&str]| {
        let properties: Value = keys.iter().map(|key| (*key, json!({"type": "string"}))).collect();
        json!({"type": "object", "properties": properties, "required": keys})
    };
    let cases = [
        (json!({"anyOf": [branch(&["id"]), branch(&["id", "note"])]}), json!({"id": "1", "note": "x"})),
        (json!({"anyOf": [branch(&["mail"]), branch(&["phone"])]}), json!({"mail": "a", "phone": "5"})),
        (json!({"type": "array", "prefixItems": [{}, {}, {}], "items": false}), json!([1, 2])),
        (json!({"type": "object", "properties": {"n": {"type": "integer", "nullable": true}}}), json!({"n": null})),
    ];
    for (schema, instance) in cases {
        assert_eq!(at_run_time(&schema, &instance), Some(instance));
    }
}

#[test]
fn a_run_time_schema_means_what_its_author_meant() {
    let schema = json!({"type": "object", "properties": {"age": {"type": "integer"}}, "required": ["age"]});
    let wrappings = [
        json!({"name": "pet", "input_schema": schema}),
        json!({"type": "function", "function": {"name": "pet", "parameters": schema}}),
        json!({"model": "m", "response_format": {"type": "json_schema", "json_schema": {"name": "pet", "schema": schema}}}),
    ];
    for wrapped in wrappings {
        assert_eq!(at_run_time(&wrapped, &json!({"colour": "red"})), None);
        assert_eq!(at_run_time(&wrapped, &json!({"age": "4"})), Some(json!({"age": 4})));
    }
    let old = json!({"$schema": "http://json-schema.org/draft-07/schema#", "type": "string", "format": "uuid"});
    assert_eq!(at_run_time(&old, &json!("not one")), None);

    let error = Parser::from_json_schema(&json!({"properties": {"age": {"minimum": "one"}}})).unwrap_err();
    assert!(error.to_string().contains("at /properties/age/minimum"), "{error}");
}

#[test]
fn a_piece_of_a_broken_or_later_answer_is_not_the_answer() {
    refuses::<Vec<Tagged>>(&[
        r#"({"tags": ["a"]}"#,
        "[{\"tags\": [\"a\", \"b\nc\",\n// and so on\n]}, {\"tags\": [\"c\"]}]",
        r#"I thought of [{"tags": ["a"]}], but no. Final answer: here it is [1]: [{"zzz": 1}]"#,
        r#"I thought of [{"tags": ["a"]}], but no. Final answer: ("#,
        r#"I thought of [{"tags": ["a"]}], but no. Final answer: b; c"#,
        "[{\"tags\": []}, {\"tags\": [\"a\",\n// and the same for the others\n]}, {\"tags\": [\"c\"]}]",
    ]);
    reads::<Vec<u8>>(json!([1]), &["[1], but let me check. Final answer: [1]", "[1]\nFinal answer: one item."]);
}
