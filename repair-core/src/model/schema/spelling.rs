//! Finds what JSON Schema would pass over in silence: a misspelt keyword, and a reference that cannot be followed.

use serde_json::Value;

use super::extensions::for_each_schema;

/// Those whose loss changes what is valid.
const KEYWORDS: [&str; 36] = [
    "type",
    "enum",
    "const",
    "properties",
    "required",
    "items",
    "prefixItems",
    "additionalProperties",
    "patternProperties",
    "propertyNames",
    "unevaluatedProperties",
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minLength",
    "maxLength",
    "pattern",
    "format",
    "minItems",
    "maxItems",
    "uniqueItems",
    "contains",
    "minContains",
    "maxContains",
    "minProperties",
    "maxProperties",
    "dependentRequired",
    "allOf",
    "anyOf",
    "oneOf",
    "nullable",
    "description",
    "$ref",
    "$defs",
];
/// These look like misspellings, and are keywords of their own.
const OTHERS: [&str; 4] = ["additionalItems", "unevaluatedItems", "dependencies", "else"];
/// Other tools' names for a keyword.
const FOREIGN: [(&str, &str); 6] = [
    ("min", "minimum"),
    ("max", "maximum"),
    ("ge", "minimum"),
    ("le", "maximum"),
    ("regex", "pattern"),
    ("ref", "$ref"),
];

/// The error names the place of the first mistake.
pub(crate) fn check_spelling(schema: &Value) -> Result<(), String> {
    let mut mistakes = Vec::new();
    for_each_schema(&mut schema.clone(), "", &mut |keywords, place| {
        for (keyword, value) in keywords.iter() {
            let is_followed = |reference: &str| reference == "#" || reference.starts_with("#/");
            let mistake = match keyword.as_str() {
                "$dynamicRef" | "$recursiveRef" => "this kind of reference is not followed; use `$ref`".to_owned(),
                "$ref" if value.as_str().is_some_and(|it| !is_followed(it) && !it.contains([':', '.'])) => {
                    "no part of this schema has that `$id`".to_owned()
                }
                _ => match meant(keyword) {
                    Some(known) => format!("unknown keyword; did you mean `{known}`?"),
                    None => continue,
                },
            };
            mistakes.push(format!("at {place}/{keyword}: {mistake}"));
        }
    });
    mistakes.into_iter().next().map_or(Ok(()), Err)
}

fn meant(keyword: &str) -> Option<&'static str> {
    if KEYWORDS.contains(&keyword) || OTHERS.contains(&keyword) || keyword.starts_with("x-") {
        return None;
    }
    let plain = keyword.to_lowercase().replace(['_', '-', ' '], "");
    let distance = |known: &&str| strsim::osa_distance(&plain, &known.to_lowercase());
    let is_near = |known: &&str| distance(known) <= if known.len() >= 8 { 2 } else { 1 };
    let foreign = FOREIGN.iter().find(|(name, _)| *name == plain).map(|(_, known)| *known);
    foreign.or_else(|| KEYWORDS.into_iter().filter(is_near).min_by_key(distance))
}
