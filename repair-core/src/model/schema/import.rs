//! Schemas as providers and OpenAPI write them. As JSON Schema they are valid too, and mean something else.

use std::collections::HashMap;

use serde_json::{Map, Value, json};

use super::extensions::for_each_schema;
use super::keywords::has_type;

/// The keys under which a request body, a tool or a response format has its schema, or another such wrapper.
const HOLDERS: [&str; 10] = [
    "schema",
    "parameters",
    "input_schema",
    "inputSchema",
    "json_schema",
    "function",
    "response_format",
    "text",
    "format",
    "tools",
];
const WRAPPER_TYPES: [&str; 3] = ["function", "json_schema", "custom"];
/// An object with one of these is a schema itself.
const CONSTRAINTS: [&str; 9] = ["properties", "items", "$ref", "anyOf", "oneOf", "allOf", "enum", "const", "$schema"];

pub(crate) fn as_json_schema(document: &Value) -> Value {
    let mut schema = unwrapped(document);
    resolve_ids(&mut schema);
    require_tags(&mut schema);
    let is_draft_4 = schema["$schema"].as_str().is_some_and(|uri| uri.contains("draft-04"));
    let has_old_tuples =
        super::is_before_2019(&schema) || schema["$schema"].as_str().is_some_and(|uri| uri.contains("2019"));
    for_each_schema(&mut schema, "", &mut |keywords, _| {
        read_decimal(keywords);
        allow_null(keywords);
        if !is_draft_4 {
            read_exclusive_flags(keywords);
        }
        if !has_old_tuples && let Some(items @ Value::Array(_)) = keywords.get_mut("items") {
            let items = items.take();
            let others = keywords.remove("additionalItems").unwrap_or(true.into());
            keywords.insert("items".into(), others);
            keywords.insert("prefixItems".into(), items);
        }
    });
    schema
}

/// Takes out what Zod adds to every integer and date, which the validator keeps and a model need not be told.
pub(crate) fn leave_out_noise(schema: &mut Value) {
    const LARGEST_SAFE_INTEGER: i64 = (1 << 53) - 1;
    const LONG_PATTERN: usize = 60;
    for_each_schema(schema, "", &mut |keywords, _| {
        let has_format = keywords.contains_key("format");
        keywords.retain(|keyword, value| match keyword.as_str() {
            "minimum" | "maximum" => value.as_i64().map(i64::unsigned_abs) != Some(LARGEST_SAFE_INTEGER as u64),
            "pattern" => !has_format || value.as_str().is_none_or(|pattern| pattern.len() < LONG_PATTERN),
            _ => true,
        });
    });
}

fn unwrapped(document: &Value) -> Value {
    let is_schema = CONSTRAINTS.iter().any(|key| document.get(key).is_some())
        || document.get("type").is_some_and(|name| !WRAPPER_TYPES.iter().any(|known| name == known));
    let held = |key: &&str| match document.get(key)? {
        Value::Array(tools) if tools.len() == 1 => tools.first(),
        inner => inner.is_object().then_some(inner),
    };
    let inner = if is_schema { None } else { HOLDERS.iter().find_map(held) };
    let Some(inner) = inner else { return document.clone() };
    let mut schema = unwrapped(inner);
    if let Some(keywords) = schema.as_object_mut() {
        for (from, to) in [("name", "title"), ("description", "description")] {
            if let Some(text) = document[from].as_str() {
                keywords.entry(to).or_insert_with(|| text.into());
            }
        }
    }
    schema
}

/// TypeBox refers to a part by its `$id`. Each such reference becomes a JSON Pointer.
fn resolve_ids(schema: &mut Value) {
    let mut places = HashMap::new();
    for_each_schema(schema, "", &mut |keywords, place| {
        for (keyword, prefix) in [("$id", ""), ("$anchor", "#")] {
            if let Some(name) = keywords.get(keyword).and_then(Value::as_str) {
                places.entry(format!("{prefix}{name}")).or_insert_with(|| place.to_owned());
                keywords.remove(keyword);
            }
        }
    });
    for_each_schema(schema, "", &mut |keywords, _| {
        let Some(Value::String(reference)) = keywords.get_mut("$ref") else { return };
        let (name, pointer) = reference
            .split_once("#/")
            .map_or((reference.as_str(), String::new()), |(name, rest)| (name, format!("/{rest}")));
        if let Some(place) = places.get(name) {
            *reference = format!("#{place}{pointer}");
        }
    });
}

/// Pydantic gives the tag of a union's variant a default, but cannot tell the variants apart without it.
fn require_tags(schema: &mut Value) {
    let mut tags = Vec::new();
    for_each_schema(schema, "", &mut |keywords, _| {
        let Some(tag) = keywords.get("discriminator").and_then(|it| it.get("propertyName")) else { return };
        let variants = ["oneOf", "anyOf"].iter().filter_map(|key| keywords.get(*key)?.as_array()).flatten();
        let pointers = variants.filter_map(|variant| variant["$ref"].as_str()?.strip_prefix('#'));
        tags.extend(pointers.map(|pointer| (pointer.to_owned(), tag.clone())));
    });
    for (pointer, tag) in tags {
        let Some(Value::Object(variant)) = schema.pointer_mut(&pointer) else { continue };
        if let Value::Array(required) = variant.entry("required").or_insert_with(|| json!([]))
            && !required.contains(&tag)
        {
            required.insert(0, tag);
        }
    }
}

/// Pydantic writes a `Decimal` as a number or a string, and has the bounds on the number alone. It is a number.
fn read_decimal(keywords: &mut Map<String, Value>) {
    let Some(Value::Array(variants)) = keywords.get_mut("anyOf") else { return };
    let is_digits = |variant: &Value| {
        let has_own_pattern = variant["pattern"].as_str().is_none_or(|pattern| pattern.starts_with("^(?!^[-+.]*$)"));
        let is_bare = variant.as_object().is_some_and(|all| all.keys().all(|key| key == "type" || key == "pattern"));
        variant["type"] == "string" && has_own_pattern && is_bare
    };
    if let [number, digits, rest @ ..] = &variants[..]
        && number["type"] == "number"
        && is_digits(digits)
        && rest.iter().all(|variant| has_type(variant, "null"))
    {
        variants.remove(1);
    }
}

/// OpenAPI 3.0 says `nullable: true`.
fn allow_null(keywords: &mut Map<String, Value>) {
    if keywords.get("nullable") != Some(&Value::Bool(true)) {
        return;
    }
    let combinators = ["$ref", "allOf", "anyOf", "oneOf"];
    if combinators.iter().any(|key| keywords.contains_key(*key)) {
        keywords.remove("nullable");
        let inner: Map<_, _> =
            combinators.iter().chain(&["type"]).filter_map(|key| keywords.remove_entry(*key)).collect();
        keywords.insert("anyOf".into(), json!([inner, {"type": "null"}]));
        return;
    }
    if let Some(name @ Value::String(_)) = keywords.get_mut("type") {
        *name = Value::Array(vec![name.take(), "null".into()]);
    }
    if let Some(Value::Array(choices)) = keywords.get_mut("enum")
        && !choices.contains(&Value::Null)
    {
        choices.push(Value::Null);
    }
}

/// OpenAPI 3.0 says `minimum: 0, exclusiveMinimum: true`.
fn read_exclusive_flags(keywords: &mut Map<String, Value>) {
    for (flag, bound) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
        let Some(is_exclusive) = keywords.get(flag).and_then(Value::as_bool) else { continue };
        keywords.remove(flag);
        if is_exclusive && let Some(figure) = keywords.remove(bound) {
            keywords.insert(flag.into(), figure);
        }
    }
}
