//! Schemas as providers and OpenAPI write them. As JSON Schema they are valid too, and mean something else.

use serde_json::Value;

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
    allow_nulls(&mut schema);
    schema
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

/// OpenAPI 3.0 says `nullable: true`.
fn allow_nulls(schema: &mut Value) {
    let keywords = match schema {
        Value::Object(keywords) => keywords,
        Value::Array(parts) => return parts.iter_mut().for_each(allow_nulls),
        _ => return,
    };
    if keywords.get("nullable") == Some(&Value::Bool(true))
        && let Some(name @ Value::String(_)) = keywords.get_mut("type")
    {
        *name = Value::Array(vec![name.take(), "null".into()]);
        if let Some(Value::Array(choices)) = keywords.get_mut("enum")
            && !choices.contains(&Value::Null)
        {
            choices.push(Value::Null);
        }
    }
    for (keyword, inner) in keywords {
        if !["const", "enum", "default", "examples"].contains(&keyword.as_str()) {
            allow_nulls(inner);
        }
    }
}
