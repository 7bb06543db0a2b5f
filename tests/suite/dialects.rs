//! Each provider gets a schema that its strict mode accepts.

use repair_core::{Dialect, Extractor, Repairable, schema};
use repair_tests::server::Server;
use repair_tests::types::*;
use repair_tests::wire::{Answer, Wire};
use serde_json::{Value, json};

use crate::shapes::{Adjacent, Containers, External, Flat, Foreign, Untagged};

const DIALECTS: [Dialect; 4] = [Dialect::OpenAi, Dialect::Anthropic, Dialect::Gemini, Dialect::Grammar];
const SHAPE_KEYWORDS: [&str; 10] = [
    "type",
    "description",
    "properties",
    "required",
    "additionalProperties",
    "items",
    "anyOf",
    "enum",
    "$ref",
    "$defs",
];

fn subschemas(schema: &Value) -> Vec<&Value> {
    let named =
        ["properties", "$defs"].into_iter().filter_map(|key| schema[key].as_object()).flat_map(|all| all.values());
    let listed = ["anyOf", "prefixItems"].into_iter().filter_map(|key| schema[key].as_array()).flatten();
    let single =
        ["items", "additionalProperties"].map(|key| &schema[key]).into_iter().filter(|inner| inner.is_object());
    [schema].into_iter().chain(named.chain(listed).chain(single).flat_map(subschemas)).collect()
}

fn assert_acceptable<T: Repairable>(strict_in: [bool; 2]) {
    let name = std::any::type_name::<T>();
    for (dialect, is_strict) in DIALECTS.into_iter().zip([strict_in[0], strict_in[1], true, true]) {
        let wire = dialect.adapt(&schema::<T>());
        let (root, is_hosted) = (wire.to_value(), matches!(dialect, Dialect::OpenAi | Dialect::Anthropic));
        jsonschema::validator_for(&root).unwrap();
        assert_eq!(wire.is_strict(), is_strict, "{name} in {dialect}");
        assert!(!is_hosted || root["type"] == "object", "{name} in {dialect}");
        for node in subschemas(&root) {
            let keywords = node.as_object().unwrap();
            let is_tuple_keyword = |key: &str| keywords.contains_key("prefixItems") && key.ends_with("Items");
            let is_allowed =
                |key: &String| SHAPE_KEYWORDS.contains(&key.as_str()) || key == "format" || is_tuple_keyword(key);
            assert!(keywords.keys().all(is_allowed), "{name} in {dialect}: {node}");
            assert!(!keywords.contains_key("$ref") || keywords.len() == 1, "{name} in {dialect}: {node}");
            if is_hosted && is_strict && node["type"] == "object" {
                assert_eq!(node["additionalProperties"], false, "{name} in {dialect}");
                let counts =
                    (node["required"].as_array().unwrap().len(), node["properties"].as_object().unwrap().len());
                assert!(dialect != Dialect::OpenAi || counts.0 == counts.1, "{name}: {node}");
            }
        }
    }
}

#[test]
fn every_type_is_acceptable_in_every_dialect() {
    let expressible = [
        assert_acceptable::<Contact>,
        assert_acceptable::<Contacts>,
        assert_acceptable::<Order>,
        assert_acceptable::<Ticket>,
        assert_acceptable::<Priority>,
        assert_acceptable::<Note>,
        assert_acceptable::<Action>,
        assert_acceptable::<Adjacent>,
        assert_acceptable::<Untagged>,
        assert_acceptable::<Flat>,
        assert_acceptable::<Foreign>,
    ];
    expressible.iter().for_each(|check| check([true, true]));
    assert_acceptable::<Outline>([true, false]);
    for check in [
        assert_acceptable::<Scores>,
        assert_acceptable::<External>,
        assert_acceptable::<Containers>,
        assert_acceptable::<Value>,
    ] {
        check([false, false]);
    }
}

#[test]
fn value_rules_are_words_and_keywords_only_on_request() {
    let age = |wire: repair_core::WireSchema| wire.to_value()["properties"]["age"].take();
    let in_words = json!({"type": "integer", "description": "From 0 to 120."});
    assert_eq!(age(Dialect::OpenAi.adapt(&schema::<Contact>())), in_words);
    assert_eq!(age(Dialect::OpenAi.adapt_with_rules(&schema::<Contact>()))["maximum"], 120);
    assert_eq!(age(Dialect::Anthropic.adapt_with_rules(&schema::<Contact>())), in_words);
}

#[tokio::test]
async fn what_the_dialect_asked_for_is_mapped_back_and_is_no_fix() {
    let ticket =
        json!({"ticketId": 1, "priority": "low", "isUrgent": false, "tags": null, "dueDate": null, "hoursSpent": null});
    let server =
        Server::start([Wire::Chat.respond(Answer::Text(&json!({"value": [ticket]}).to_string()), false)]).await;
    let done =
        Extractor::new(Wire::Chat.client(&server.url)).extract::<Vec<Ticket>>("A ticket.").with_report().await.unwrap();
    assert_eq!((done.value[0].tags.len(), done.report.attempts()[0].fixes()), (0, &[][..]));
}

#[tokio::test]
async fn a_type_that_anthropic_cannot_express_goes_as_a_tool() {
    let server = Server::start([Wire::Anthropic.respond(Answer::Text(r#"{"ann": 3}"#), false)]).await;
    let done = Extractor::new(Wire::Anthropic.client(&server.url))
        .extract::<Scores>("Ann has 3.")
        .with_report()
        .await
        .unwrap();
    assert_eq!((done.value["ann"], done.report.step_downs().len(), server.received().len()), (3, 0, 1));
    assert_eq!(server.received()[0].body["tools"][0].get("strict"), None);
}
