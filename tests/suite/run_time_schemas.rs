use repair_core::{Parser, schema};
use repair_tests::types::Ticket;
use serde_json::{Value, json};

use crate::support::{scripted, turns};

fn invoice() -> Parser<Value> {
    let line = json!({"type": "object", "properties": {"count": {"type": "integer", "minimum": 1, "multipleOf": 2}}, "required": ["count"]});
    let schema = json!({
        "type": "object", "required": ["status", "lines"], "$defs": {"line": line},
        "properties": {"status": {"enum": ["open", "paid"]}, "lines": {"type": "array", "items": {"$ref": "#/$defs/line"}}},
    });
    Parser::from_json_schema(&schema).unwrap()
}

#[test]
fn it_reads_and_reports_as_a_derived_type_does() {
    let parsed = invoice().parse("```json\n{Status: 'PAID', lines: {count: '2'},}\n```").unwrap();
    assert_eq!(parsed.value, json!({"status": "paid", "lines": [{"count": 2}]}));
    let issues = invoice().parse(r#"{"lines": [{"count": 0}, {"count": 3}, {}]}"#).unwrap_err();
    let paths: Vec<_> = issues.iter().map(|issue| issue.path().to_string()).collect();
    assert_eq!(paths, ["lines[0].count", "lines[2].count", "status", "lines[1].count"]);
    assert!(invoice().validate(&json!({"status": "open"})).is_err());
}

#[test]
fn a_derived_types_schema_gives_the_same_issues() {
    let reply = r#"{"ticketId": "x", "priority": "urgent", "dueDate": "03/05/2024"}"#;
    let parser = Parser::from_json_schema(&schema::<Ticket>().to_value()).unwrap();
    assert_eq!(parser.parse(reply).unwrap_err().to_string(), crate::support::issues::<Ticket>(reply));
}

#[tokio::test]
async fn it_goes_through_the_loop() {
    let (extractor, script) = scripted([r#"{"status": "due", "lines": []}"#, r#"{"status": "open", "lines": []}"#]);
    assert_eq!(extractor.extract("An invoice.").parser(invoice()).await.unwrap()["status"], "open");
    let retry = &script.requests()[1];
    assert!(
        turns(retry).contains(r#""status": string // One of: "open", "paid"."#)
            && turns(retry).contains(r#"got "due""#)
    );
}

#[tokio::test]
async fn a_bad_schema_is_refused_and_nothing_is_fetched() {
    let server = repair_tests::server::Server::start([]).await;
    assert!(Parser::from_json_schema(&json!({"$ref": format!("{}/schema.json", server.url)})).is_err());
    assert!(Parser::from_json_schema(&json!({"type": "text"})).is_err() && server.received().is_empty());
}

#[test]
fn pydantics_decimals_are_checked_and_a_misspelt_keyword_is_an_error() {
    let parser = |amount| Parser::from_json_schema(&json!({"type": "object", "properties": {"amount": amount}}));
    let decimal = parser(json!({"anyOf": [{"type": "number", "minimum": 0}, {"type": "string"}]})).unwrap();
    let is_valid = |amount: &str| decimal.parse(&json!({"amount": amount}).to_string()).is_ok();
    assert_eq!(["12.50", "-5", "1200 euros"].map(is_valid), [true, false, false]);
    let error = parser(json!({"type": "number", "minimun": 0})).unwrap_err().to_string();
    assert!(error.contains("/properties/amount") && error.contains("minimum"), "{error}");
}
