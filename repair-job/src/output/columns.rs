//! The columns that a schema gives a table.

use serde_json::Value;

/// Deeper objects stand as JSON in one cell, as lists do.
const MOST_DEPTH: usize = 3;

#[derive(Clone)]
pub(super) struct Column {
    /// Those that lead to its value.
    pub(super) keys: Vec<String>,
    pub(super) is_date: bool,
    /// For a list, the columns of its items.
    pub(super) items: Option<Vec<Column>>,
}

impl Column {
    pub(super) fn all(root: &Value) -> Vec<Self> {
        let mut columns = Vec::new();
        add_columns(&mut columns, root, root, Vec::new(), false);
        columns
    }

    pub(super) fn name(&self) -> String {
        if self.keys.is_empty() { "value".to_owned() } else { self.keys.join(".") }
    }

    pub(super) fn value_in<'a>(&self, holder: &'a Value) -> &'a Value {
        self.keys.iter().fold(holder, |value, key| &value[key])
    }
}

fn add_columns(columns: &mut Vec<Column>, root: &Value, schema: &Value, keys: Vec<String>, is_in_list: bool) {
    let schema = only_form(root, schema);
    let keeps_others = schema.get("patternProperties").is_some()
        || schema.get("additionalProperties").is_some_and(|others| *others != false);
    match schema["properties"].as_object() {
        Some(properties) if keys.len() < MOST_DEPTH && !properties.is_empty() && !keeps_others => {
            for (name, property) in properties {
                add_columns(columns, root, property, [&keys[..], std::slice::from_ref(name)].concat(), is_in_list);
            }
        }
        _ => {
            let mut items = None;
            if let (Some(item), false) = (schema.get("items"), is_in_list) {
                add_columns(items.insert(Vec::new()), root, item, Vec::new(), true);
            }
            columns.push(Column { keys, is_date: schema["format"] == "date", items });
        }
    }
}

/// The schema behind references and `null`. It is empty where a value may have several forms.
fn only_form<'a>(root: &'a Value, mut schema: &'a Value) -> &'a Value {
    // References may run in a circle.
    for _ in 0..10 {
        let parts = ["anyOf", "oneOf", "allOf"].iter().filter_map(|key| schema[key].as_array()).flatten();
        let mut inner: Vec<_> = parts.filter(|part| part["type"] != "null").collect();
        if let Some(reference) = schema["$ref"].as_str() {
            inner.push(reference.strip_prefix('#').and_then(|pointer| root.pointer(pointer)).unwrap_or(&Value::Null));
        }
        match (schema.get("properties"), &inner[..]) {
            (_, []) => return schema,
            (None, [only]) => schema = only,
            _ => break,
        }
    }
    &Value::Null
}
