//! What the derive knows beyond `schemars`, carried inside the schema under private keywords.

use std::borrow::Cow;
use std::marker::PhantomData;

use schemars::transform::Transform;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::publish::Crosses;
use crate::model::rules::{Range, Rule};

/// Each note has a keyword of its own after this prefix, so that `flatten` merges them without loss.
const PREFIX: &str = "x-repair:";

/// The `meta_schema` by which a derived type knows our generator from a user's.
pub(super) const OUR_GENERATOR: &str = "x-repair";

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Flag {
    Sensitive,
    Grounded,
    /// Plain `grounded`, which no value can pass unless the input has a text.
    NeedsText,
    Confidence,
    /// The field's type runs no rules of its own, so `align` enforces those in its schema.
    Opaque,
    /// serde wants the key even for `None`.
    KeyNeeded,
    /// The variant takes every unknown word.
    Other,
    /// The decoded value does not show all that must be checked, as with `from` and `try_from`.
    ByParts,
    /// The model works the value out, so the input need not state it.
    Inferred,
    /// Some field of the type has a normaliser.
    Normalizes,
}

/// A rule of the derive, with its own message if it has one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Stated {
    pub(crate) rule: Rule,
    pub(crate) message: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Note {
    #[serde(skip)]
    id: &'static str,
    /// Notes for the items, or for one property.
    #[serde(skip)]
    inner: Vec<(Option<&'static str>, Note)>,
    pub(super) order: Vec<u32>,
    pub(super) flags: Vec<Flag>,
    pub(super) rules: Vec<Stated>,
    /// Rules that only words can state.
    pub(super) says: Vec<String>,
    /// The `cross` rules of an object, as `x-cross` would have them.
    pub(super) crosses: Vec<String>,
    /// The same for `x-warn`.
    pub(super) warns: Vec<String>,
    pub(super) key_aliases: Vec<String>,
    pub(super) word_aliases: Vec<String>,
    /// The type names of the contexts that checks need.
    pub(super) contexts: Vec<String>,
    /// The untagged variants that this schema stands for.
    pub(super) labels: Vec<String>,
    #[cfg(feature = "json-schema")]
    pub(super) extensions: super::extensions::Extensions,
}

impl Note {
    pub fn new(id: &'static str) -> Self {
        Self { id, ..Self::default() }
    }

    pub fn field(id: &'static str, index: u32) -> Self {
        Self { order: vec![index], ..Self::new(id) }
    }

    pub fn flag(mut self, flag: Flag) -> Self {
        self.flags.push(flag);
        self
    }

    pub fn rule(mut self, rule: Rule, message: Option<&str>) -> Self {
        self.rules.push(Stated { rule, message: message.map(str::to_owned) });
        self
    }

    pub fn in_words(self, rule: Rule) -> Self {
        self.says(&rule.sentence(None))
    }

    pub fn confidence(self) -> Self {
        self.flag(Flag::Confidence).rule(Rule::Range(Range::UNIT), None).says("How sure you are of this answer.")
    }

    pub fn says(mut self, sentence: &str) -> Self {
        self.says.push(sentence.to_owned());
        self
    }

    pub fn cross(mut self, expression: &str, is_warning: bool) -> Self {
        let rules = if is_warning { &mut self.warns } else { &mut self.crosses };
        rules.push(expression.to_owned());
        self
    }

    pub fn key_alias(mut self, alias: &str) -> Self {
        self.key_aliases.push(alias.to_owned());
        self
    }

    pub fn word_alias(mut self, alias: &str) -> Self {
        self.word_aliases.push(alias.to_owned());
        self
    }

    pub fn context<C>(mut self) -> Self {
        self.contexts.push(std::any::type_name::<C>().to_owned());
        self
    }

    pub fn label(mut self, label: &str) -> Self {
        self.labels.push(label.to_owned());
        self
    }

    pub fn each(mut self, note: Self) -> Self {
        self.inner.push((None, note));
        self
    }

    pub fn property(mut self, name: &'static str, note: Self) -> Self {
        self.inner.push((Some(name), note));
        self
    }

    /// All the notes on a schema, as one.
    pub(super) fn of(schema: &Value) -> Self {
        let notes = schema.as_object().into_iter().flatten().filter(|(key, _)| is_note(key));
        notes.filter_map(|(_, note)| Self::deserialize(note).ok()).fold(Self::default(), |mut all, note| {
            all.order.extend(note.order);
            all.flags.extend(note.flags);
            all.rules.extend(note.rules);
            all.says.extend(note.says);
            all.crosses.extend(note.crosses);
            all.warns.extend(note.warns);
            all.key_aliases.extend(note.key_aliases);
            all.word_aliases.extend(note.word_aliases);
            all.contexts.extend(note.contexts);
            all.labels.extend(note.labels);
            #[cfg(feature = "json-schema")]
            all.extensions.add(note.extensions);
            all
        })
    }

    pub(super) fn has(&self, flag: Flag) -> bool {
        self.flags.contains(&flag)
    }

    fn attach(&self, schema: &mut Value) {
        let Ok(schema) = <&mut Schema>::try_from(schema) else { return };
        let keywords = schema.ensure_object();
        for (property, note) in &self.inner {
            for (keyword, value) in keywords.iter_mut() {
                match (keyword.as_str(), property) {
                    ("properties", Some(name)) => value.get_mut(name).into_iter().for_each(|value| note.attach(value)),
                    ("properties" | "patternProperties", None) => members(value).for_each(|value| note.attach(value)),
                    ("items" | "additionalProperties", None) if *value != false => note.attach(value),
                    _ => {}
                }
            }
        }
        let (keyword, value) = self.as_keyword(self.id);
        keywords.insert(keyword, value);
    }

    pub(super) fn as_keyword(&self, id: &str) -> (String, Value) {
        (format!("{PREFIX}{id}"), serde_json::to_value(self).unwrap_or_default())
    }
}

impl Transform for Note {
    fn transform(&mut self, schema: &mut Schema) {
        edit(schema, |value| self.attach(value));
    }
}

pub(super) fn is_note(keyword: &str) -> bool {
    keyword.starts_with(PREFIX)
}

fn edit(schema: &mut Schema, change: impl FnOnce(&mut Value)) {
    let mut value = std::mem::take(schema).to_value();
    change(&mut value);
    *schema = value.try_into().unwrap_or_default();
}

fn members(object: &mut Value) -> impl Iterator<Item = &mut Value> {
    object.as_object_mut().into_iter().flat_map(|members| members.values_mut())
}

/// A schema's properties in declaration order. Those without a stamp, such as an enum's tag, go first.
pub(super) fn ordered_properties(schema: &Value) -> Vec<(&String, &Value)> {
    let required = schema["required"].as_array().map_or(&[][..], Vec::as_slice);
    let mut properties: Vec<_> = schema["properties"].as_object().into_iter().flatten().collect();
    properties.sort_by_cached_key(|(name, property)| {
        (Note::of(property).order, required.iter().position(|key| key == *name).unwrap_or(usize::MAX))
    });
    properties
}

/// Hands a derived schema to a generator: with its notes to ours, and as plain JSON Schema to any other.
pub fn deliver(mut schema: Schema, generator: &SchemaGenerator) -> Schema {
    if generator.settings().meta_schema.as_deref() != Some(OUR_GENERATOR) {
        edit(&mut schema, |value| *value = super::publish::publish(value, Crosses::InWords).to_value());
    }
    schema
}

/// Stands for a flattened field, which is the `INDEX`th of its struct.
///
/// With `OPTIONAL`, it is all or nothing: serde would make `None` of a part, and drop it in silence.
#[derive(Debug)]
pub struct Flattened<T, const INDEX: u32, const OPTIONAL: bool>(PhantomData<T>);

impl<T: JsonSchema, const INDEX: u32, const OPTIONAL: bool> JsonSchema for Flattened<T, INDEX, OPTIONAL> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let mut schema = T::json_schema(generator);
        let mut absent = serde_json::Map::new();
        edit(&mut schema, |value| nest_properties(value, INDEX, &mut absent));
        if !OPTIONAL {
            return schema;
        }
        Note::new("present").flag(Flag::ByParts).label(std::any::type_name::<T>()).transform(&mut schema);
        json_schema!({ "anyOf": [schema, { "properties": absent }] })
    }
}

/// Orders the properties under their field's `index`, and lists them in `names` as forbidden.
fn nest_properties(schema: &mut Value, index: u32, names: &mut serde_json::Map<String, Value>) {
    for (keyword, value) in schema.as_object_mut().into_iter().flatten() {
        match (keyword.as_str(), value) {
            ("properties", Value::Object(properties)) => {
                for (name, property) in properties {
                    names.insert(name.clone(), false.into());
                    let notes = property.as_object_mut().into_iter().flatten().filter(|(key, _)| is_note(key));
                    let mut orders = notes.filter_map(|(_, note)| note.get_mut("order")?.as_array_mut());
                    if let Some(order) = orders.find(|order| !order.is_empty()) {
                        order.insert(0, index.into());
                    }
                }
            }
            ("oneOf" | "anyOf" | "allOf", Value::Array(parts)) => {
                parts.iter_mut().for_each(|part| nest_properties(part, index, names));
            }
            _ => {}
        }
    }
}
