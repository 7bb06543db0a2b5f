//! Merges schemas that apply to one value, as `flatten`, internal tags and `allOf` make them.

use serde_json::{Map, Value, json};

use super::note::is_note;

pub(super) type Keywords = Map<String, Value>;

const ANNOTATIONS: [&str; 13] = [
    "$schema",
    "$id",
    "$comment",
    "$defs",
    "definitions",
    "title",
    "description",
    "default",
    "examples",
    "deprecated",
    "readOnly",
    "writeOnly",
    "discriminator",
];

pub(super) fn is_annotation(keyword: &str) -> bool {
    ANNOTATIONS.contains(&keyword) || keyword.starts_with("x-") || is_note(keyword)
}

/// Adds the demands of `other` to `base`. Of two plain keywords, `base` keeps its own.
pub(super) fn merge(base: &mut Keywords, other: &Value) {
    if *other == false {
        base.insert("enum".into(), json!([]));
    }
    let mut deferred = Vec::new();
    for (keyword, theirs) in other.as_object().into_iter().flatten() {
        let Some(ours) = base.get_mut(keyword) else {
            base.insert(keyword.clone(), theirs.clone());
            continue;
        };
        match (keyword.as_str(), ours, theirs) {
            ("required" | "allOf", Value::Array(ours), Value::Array(theirs)) => ours.extend(theirs.iter().cloned()),
            ("properties", Value::Object(ours), Value::Object(theirs)) => {
                for (name, theirs) in theirs {
                    let both = match ours.get(name) {
                        Some(ours) if ours != theirs => json!({ "allOf": [ours, theirs] }),
                        _ => theirs.clone(),
                    };
                    ours.insert(name.clone(), both);
                }
            }
            ("oneOf" | "anyOf" | "$ref", ..) => deferred.push(json!({ keyword: theirs })),
            _ => {}
        }
    }
    if !deferred.is_empty() {
        merge(base, &json!({ "allOf": deferred }));
    }
}
