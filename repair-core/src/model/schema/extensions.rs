//! Our `x-` keywords in a run-time schema, and the order of its properties. Both become notes, as a derive's would.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::note::{Flag, Note};
use crate::model::json::Json;
use crate::model::rules::cross::written::Condition;
use crate::util::text::quote;

const KEYWORDS: [&str; 5] = ["grounded", "inferred", "sensitive", "cross", "warn"];

/// Keywords that hold schemas by name.
const MAPS: [&str; 4] = ["properties", "$defs", "definitions", "patternProperties"];
/// Keywords that hold a schema or a list of them.
const HOLDERS: [&str; 7] =
    ["items", "prefixItems", "additionalProperties", "unevaluatedProperties", "allOf", "anyOf", "oneOf"];
/// As those, but only the validator reads them.
const UNREAD_MAPS: [&str; 2] = ["dependentSchemas", "dependencies"];
const UNREAD_HOLDERS: [&str; 8] =
    ["if", "then", "else", "not", "contains", "propertyNames", "additionalItems", "unevaluatedItems"];

/// The rules of one schema that a derive would have compiled to code.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Extensions {
    pub(crate) grounding: Option<Grounding>,
    pub(crate) crosses: Vec<Cross>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Grounding {
    pub(crate) or_none: bool,
    /// In the schema, as a JSON Pointer.
    pub(super) place: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Cross {
    pub(crate) condition: Condition,
    pub(crate) is_warning: bool,
    pub(super) place: String,
}

impl Extensions {
    pub(super) fn add(&mut self, other: Self) {
        self.grounding = self.grounding.take().or(other.grounding);
        self.crosses.extend(other.crosses);
    }
}

/// Shows `visit` each schema inside this one with its JSON Pointer, the inner ones first.
pub(super) fn for_each_schema(schema: &mut Value, place: &str, visit: &mut dyn FnMut(&mut Map<String, Value>, &str)) {
    match schema {
        Value::Array(parts) => {
            for (index, part) in parts.iter_mut().enumerate() {
                for_each_schema(part, &format!("{place}/{index}"), visit);
            }
        }
        Value::Object(keywords) => {
            for (keyword, value) in keywords.iter_mut() {
                let keyword = keyword.as_str();
                let is_map = MAPS.contains(&keyword) || UNREAD_MAPS.contains(&keyword) || keyword == "schemas";
                if is_map {
                    for (name, inner) in value.as_object_mut().into_iter().flatten() {
                        let name = name.replace('~', "~0").replace('/', "~1");
                        for_each_schema(inner, &format!("{place}/{keyword}/{name}"), visit);
                    }
                } else if HOLDERS.contains(&keyword) || UNREAD_HOLDERS.contains(&keyword) || keyword == "components" {
                    for_each_schema(value, &format!("{place}/{keyword}"), visit);
                }
            }
            visit(keywords, place);
        }
        _ => {}
    }
}

/// Notes each of our keywords. The error names the place of one that is wrong, misspelt or could have no effect.
pub(crate) fn note_keywords(schema: &mut Value) -> Result<(), String> {
    visit(schema, "", None)
}

/// `unread` is the keyword above that only the validator reads.
fn visit(schema: &mut Value, place: &str, unread: Option<&str>) -> Result<(), String> {
    let keywords = match schema {
        Value::Object(keywords) => keywords,
        Value::Array(parts) => {
            let mut parts = parts.iter_mut().enumerate();
            return parts.try_for_each(|(index, part)| visit(part, &format!("{place}/{index}"), unread));
        }
        _ => return Ok(()),
    };
    let mut note = None;
    for (keyword, value) in keywords.iter_mut() {
        let keyword = keyword.as_str();
        let here = format!("{place}/{keyword}");
        let is_unread = UNREAD_MAPS.contains(&keyword) || UNREAD_HOLDERS.contains(&keyword);
        let unread_below = unread.or(is_unread.then_some(keyword));
        if MAPS.contains(&keyword) || UNREAD_MAPS.contains(&keyword) {
            for (name, inner) in value.as_object_mut().into_iter().flatten() {
                visit(inner, &format!("{here}/{name}"), unread_below)?;
            }
        } else if HOLDERS.contains(&keyword) || is_unread {
            visit(value, &here, unread_below)?;
        } else if let Some(name) = meant(keyword) {
            let result = match unread {
                _ if keyword != format!("x-{name}") => Err(format!("unknown keyword; did you mean `x-{name}`?")),
                Some(above) => Err(format!("it would have no effect under `{above}`")),
                None => add(note.get_or_insert_with(Note::default), name, value, &here),
            };
            result.map_err(|fault| format!("at {here}: {fault}"))?;
        }
    }
    if let Some(note) = note {
        // Under a keyword of its own, so that `allOf` merges notes without loss.
        let (keyword, value) = note.as_keyword(place);
        keywords.insert(keyword, value);
    }
    Ok(())
}

/// The one of our keywords that this is or nearly is.
fn meant(keyword: &str) -> Option<&'static str> {
    let lowercase = keyword.to_lowercase();
    let Some(name) = lowercase.strip_prefix('x').map(|name| name.trim_start_matches(['-', '_'])) else {
        return KEYWORDS.into_iter().find(|known| *known == lowercase);
    };
    KEYWORDS.into_iter().find(|known| {
        let stem = known.trim_end_matches("red").trim_end_matches("ed");
        let has_other_ending = name.strip_prefix(stem).is_some_and(|ending| ending.len() <= "ings".len());
        has_other_ending || strsim::damerau_levenshtein(name, known) <= known.len() / 4
    })
}

fn add(note: &mut Note, name: &str, value: &Value, place: &str) -> Result<(), String> {
    match (name, value) {
        ("cross" | "warn", _) => {
            let texts = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            for text in texts {
                let text = text.as_str().ok_or("expected a list of expressions, such as [\"total == net + tax\"]")?;
                let condition = Condition::parse(text).map_err(|fault| format!("in {}: {fault}", quote(text)))?;
                let is_warning = name == "warn";
                if !is_warning {
                    note.says.push(condition.sentence());
                }
                note.extensions.crosses.push(Cross { condition, is_warning, place: place.to_owned() });
            }
        }
        (_, Value::Bool(false)) => {}
        ("grounded", Value::Bool(true)) => {
            note.says.push("As the input states it.".into());
            note.flags.push(Flag::NeedsText);
            ground(note, false, place);
        }
        ("grounded", _) if value == "or_none" => ground(note, true, place),
        ("grounded", _) => return Err("expected true, false or \"or_none\"".into()),
        ("inferred", Value::Bool(true)) => note.flags.push(Flag::Inferred),
        ("sensitive", Value::Bool(true)) => note.flags.push(Flag::Sensitive),
        _ => return Err("expected true or false".into()),
    }
    Ok(())
}

fn ground(note: &mut Note, or_none: bool, place: &str) {
    note.flags.push(Flag::Grounded);
    note.extensions.grounding = Some(Grounding { or_none, place: place.to_owned() });
}

/// Notes each property's place in the file, which a `Value` may forget. `count` is how many came before.
pub(crate) fn note_order(document: &mut Json, count: &mut u32) {
    let members = match document {
        Json::Object(members) => members,
        Json::List(parts) => return parts.iter_mut().for_each(|part| note_order(part, count)),
        _ => return,
    };
    for (keyword, value) in members {
        match (keyword.as_str(), value) {
            ("const" | "enum" | "default" | "examples", _) => {}
            (keyword, Json::Object(schemas)) if MAPS.contains(&keyword) => {
                for (_, schema) in schemas {
                    note_order(schema, count);
                    if keyword == "properties" {
                        *count += 1;
                        let (keyword, value) = Note::field("", *count).as_keyword("order");
                        schema.insert(&keyword, &value);
                    }
                }
            }
            (_, value) => note_order(value, count),
        }
    }
}
