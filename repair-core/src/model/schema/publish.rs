//! Turns a schema with notes into the public one: rules as keywords, properties in declaration order.

use serde_json::Value;

use super::keywords::{has_type, keywords_of, range_of, unit_of};
use super::note::{Note, is_note, ordered_properties};
use crate::model::json::Json;
use crate::model::rules::Rule;

const LEADING: [&str; 9] =
    ["$schema", "title", "description", "$ref", "type", "format", "properties", "required", "items"];
const BOUNDS: [&str; 4] = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"];

/// How a derived type's `cross` rules are stated.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Crosses {
    /// In the descriptions, for a model.
    InWords,
    /// Also as `x-cross` and `x-warn`, for a program.
    AsKeywords,
}

pub(super) fn publish(schema: &Value, crosses: Crosses) -> Json {
    let Value::Object(keywords) = schema else { return schema.into() };
    let publish = |inner: &Value| publish(inner, crosses);
    let by_name = |members: Vec<(&String, &Value)>| {
        Json::object(members.into_iter().map(|(name, schema)| (name.as_str(), publish(schema))))
    };
    let mut members = Vec::new();
    for (keyword, value) in keywords.iter().filter(|(keyword, _)| !is_note(keyword)) {
        let value = match (keyword.as_str(), value) {
            ("properties", _) => by_name(ordered_properties(schema)),
            ("$defs" | "definitions" | "patternProperties", Value::Object(schemas)) => {
                by_name(schemas.iter().collect())
            }
            ("oneOf" | "anyOf" | "allOf" | "prefixItems" | "items", Value::Array(schemas)) => {
                schemas.iter().map(publish).collect()
            }
            ("items" | "additionalProperties" | "unevaluatedProperties" | "propertyNames" | "not", _) => publish(value),
            ("if" | "then" | "else" | "contains", _) => publish(value),
            _ => value.into(),
        };
        members.push((keyword.clone(), value));
    }
    // The same whether or not a `Value` keeps its keys' order.
    members.sort_by(|a, b| a.0.cmp(&b.0));
    state_rules(schema, &mut members);
    if crosses == Crosses::AsKeywords {
        state_crosses(schema, &mut members);
    }
    members.sort_by_key(|(keyword, _)| {
        (keyword == "$defs", LEADING.iter().position(|leading| leading == keyword).unwrap_or(LEADING.len()))
    });
    Json::Object(members)
}

fn state_rules(schema: &Value, members: &mut Vec<(String, Json)>) {
    let Note { rules, mut says, .. } = Note::of(schema);
    let mut range = range_of(schema);
    let mut further = Vec::new();
    for mut rule in rules.into_iter().map(|stated| stated.rule) {
        if let Rule::Range(stated) = &mut rule {
            range = range.intersect(*stated);
            *stated = range;
            members.retain(|(keyword, _)| !BOUNDS.contains(&keyword.as_str()));
        }
        // A decimal may be written as a string, which no list of numbers would match.
        if matches!(rule, Rule::OneOf(_)) && has_type(schema, "number") && has_type(schema, "string") {
            says.push(rule.sentence(None));
            continue;
        }
        for (keyword, mut value) in keywords_of(&rule, unit_of(schema)) {
            if let (Json::List(choices), true) = (&mut value, has_type(schema, "null")) {
                choices.push(Json::Null);
            }
            match members.iter().find(|(taken, _)| taken == keyword) {
                Some((_, same)) if *same == value => {}
                Some(_) => further.push(Json::object([(keyword, value)])),
                None => members.push((keyword.to_owned(), value)),
            }
        }
    }
    let mut replace = |keyword: &str, make: &mut dyn FnMut(Option<Json>) -> Json| {
        let old = members.iter().position(|(taken, _)| taken == keyword).map(|at| members.remove(at).1);
        members.push((keyword.to_owned(), make(old)));
    };
    if !further.is_empty() {
        replace("allOf", &mut |old| match old {
            Some(Json::List(parts)) => parts.into_iter().chain(further.drain(..)).collect(),
            _ => further.drain(..).collect(),
        });
    }
    if !says.is_empty() {
        replace("description", &mut |old| {
            let sentences = old.as_ref().and_then(Json::as_str).into_iter().chain(says.iter().map(String::as_str));
            Json::String(sentences.collect::<Vec<_>>().join(" "))
        });
    }
}

fn state_crosses(schema: &Value, members: &mut Vec<(String, Json)>) {
    let Note { crosses, warns, .. } = Note::of(schema);
    for (keyword, rules) in [("x-cross", crosses), ("x-warn", warns)] {
        if !rules.is_empty() {
            members.push((keyword.to_owned(), rules.into_iter().map(Json::String).collect()));
        }
    }
}
