//! A type's schema in the subset that a provider's decoder accepts.

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use super::Schema;
use super::keywords::keywords_of;
use super::shape::{Id, Kind, Node, Object, Rest, Shape, Uses};
use crate::model::json::Json;
use crate::model::rules::Rule;
use crate::util::named::named_enum;

const HOSTED_FORMATS: [&str; 9] =
    ["date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"];

named_enum! {
    /// The subset of JSON Schema that a provider's constrained decoding takes.
    ///
    /// ```
    /// use repair_core::{Dialect, schema};
    ///
    /// let wire = Dialect::OpenAi.adapt(&schema::<Vec<u8>>());
    /// assert!(wire.is_strict() && wire.is_wrapped());
    /// assert_eq!(wire.to_value()["properties"]["value"]["type"], "array");
    /// ```
    Dialect {
        /// OpenAI's strict mode: an object at the root, every key required, no maps or tuples.
        OpenAi = "openai",
        /// Anthropic's structured outputs: as OpenAI's, but types may not recur, and at most 16 may be unions.
        Anthropic = "anthropic",
        /// Gemini's `responseJsonSchema`: a type may recur only under an optional key.
        Gemini = "gemini",
        /// Grammar engines such as llama.cpp and llguidance: any root, maps, tuples and recursion.
        Grammar = "grammar",
    }
}

impl Dialect {
    /// The schema with types, keys and enums as keywords, and every value rule in words.
    pub fn adapt(self, schema: &Schema) -> WireSchema {
        self.adapt_root(schema, false, self.needs_object())
    }

    /// Like [`adapt`](Self::adapt), with the value rules that this dialect has keywords for.
    ///
    /// A decoder bends values to fit them: under `maximum: 120`, a true 150 comes out as 15.
    pub fn adapt_with_rules(self, schema: &Schema) -> WireSchema {
        self.adapt_root(schema, true, self.needs_object())
    }

    /// `as_object` wraps a root that is not an object, as the arguments of a tool must be.
    pub(crate) fn adapt_root(self, schema: &Schema, with_rules: bool, as_object: bool) -> WireSchema {
        let mut shape = schema.shape().clone();
        let wrapped = as_object && !shape.is_object();
        if wrapped {
            shape.wrap(None);
        }
        WireSchema::new(&shape, schema.shape(), wrapped, self, with_rules)
    }

    /// Whether a key that may be left out is written as `null` instead. A decoder may skip an optional key for good.
    pub(crate) fn requires_all_keys(self) -> bool {
        self != Self::Gemini
    }

    pub(crate) fn needs_object(self) -> bool {
        matches!(self, Self::OpenAi | Self::Anthropic)
    }

    fn has_keyword(self, keyword: &str, value: &Json) -> bool {
        let text = value.as_str().unwrap_or_default();
        let is_small = |most: u64| value.to_value().as_f64().is_some_and(|size| size.abs() <= most as f64);
        match (self, keyword) {
            (Self::Gemini, "enum") => {
                value.children().iter().all(|(_, it)| matches!(it, Json::String(_) | Json::Number(_)))
            }
            (_, "enum") => true,
            (Self::OpenAi | Self::Anthropic, "format") => HOSTED_FORMATS.contains(&text),
            (Self::Grammar, "format") => matches!(text, "date" | "date-time" | "uuid"),
            // llama.cpp, which also serves OpenAI's API, drops the whole schema over an escape class or a loose end.
            (Self::OpenAi | Self::Grammar, "pattern") => {
                text.starts_with('^') && text.ends_with('$') && !text.contains('\\') && !text.contains("(?")
            }
            (Self::Anthropic, "pattern") => !["\\b", "\\B", "(?", "{"].iter().any(|part| text.contains(part)),
            (Self::Anthropic, "minItems") => is_small(1),
            (Self::Anthropic, _) => false,
            (_, "minimum" | "maximum") | (Self::OpenAi | Self::Grammar, "exclusiveMinimum" | "exclusiveMaximum") => {
                is_small(1 << 53)
            }
            (_, "minItems" | "maxItems") | (Self::Grammar, "minLength" | "maxLength") => is_small(1000),
            _ => false,
        }
    }
}

/// A schema in one [`Dialect`]. It serializes and displays in declaration order.
#[derive(Clone, Debug, PartialEq)]
pub struct WireSchema {
    name: String,
    description: Option<String>,
    json: Arc<Json>,
    strict: bool,
    wrapped: bool,
}

impl WireSchema {
    /// `shape` is all that is asked for, and `subject` the user's type within it.
    pub(crate) fn new(shape: &Shape, subject: &Shape, wrapped: bool, dialect: Dialect, with_rules: bool) -> Self {
        let uses = shape.uses();
        let mut writer = DialectWriter { shape, dialect, with_rules, uses, named: Vec::new(), size: Size::default() };
        let mut json = writer.spelt_out(shape.root, 0);
        let mut definitions = Vec::new();
        while let Some(&id) = writer.named.get(definitions.len()) {
            definitions.push((shape.name(id), writer.spelt_out(id, 1)));
        }
        if !definitions.is_empty() {
            json.insert("$defs", Json::Object(definitions));
        }
        let name = subject.layers(subject.root).find_map(|node| node.name.clone()).filter(|name| !name.is_empty());
        let description = subject.layers(subject.root).find_map(|node| node.description.clone());
        Self {
            name: name.unwrap_or_else(|| "answer".into()),
            description,
            json: json.into(),
            strict: writer.is_strict(),
            wrapped,
        }
    }

    /// The type's name, in the characters that providers allow.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The type's doc comment, which describes it as a tool.
    pub fn description(&self) -> Option<&str> {
        self.description.as_deref()
    }

    /// Whether the provider's strict mode can express the type. If not, the schema is only a guide.
    pub fn is_strict(&self) -> bool {
        self.strict
    }

    /// Whether the value stands under the key `"value"` of an object. The loop removes that wrapper.
    pub fn is_wrapped(&self) -> bool {
        self.wrapped
    }

    /// The schema as a `Value`, which may lose the order of properties.
    pub fn to_value(&self) -> serde_json::Value {
        self.json.to_value()
    }
}

impl serde::Serialize for WireSchema {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.json.serialize(serializer)
    }
}

impl fmt::Display for WireSchema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        super::display(&self.json, f)
    }
}

/// What providers put limits on.
#[derive(Default)]
struct Size {
    /// Maps, tuples and values of any type.
    open_shapes: usize,
    properties: usize,
    unions: usize,
    words: usize,
    characters: usize,
    depth: usize,
}

struct DialectWriter<'a> {
    shape: &'a Shape,
    dialect: Dialect,
    with_rules: bool,
    uses: Vec<Uses>,
    named: Vec<Id>,
    size: Size,
}

impl DialectWriter<'_> {
    fn is_strict(&self) -> bool {
        let Size { open_shapes, properties, unions, words, characters, depth } = self.size;
        let recurs = self.uses.iter().any(|uses| uses.recursive);
        match self.dialect {
            Dialect::OpenAi => {
                let long_enum = words > 250 && characters > 15_000;
                open_shapes == 0
                    && properties <= 5000
                    && depth <= 10
                    && words <= 1000
                    && characters <= 120_000
                    && !long_enum
            }
            Dialect::Anthropic => open_shapes == 0 && !recurs && unions <= 16,
            Dialect::Gemini => {
                !(0..self.uses.len()).any(|id| recurs && self.uses[id].count > 0 && self.requires_itself(id))
            }
            Dialect::Grammar => true,
        }
    }

    /// Whether the node recurs with no optional key on the way.
    fn requires_itself(&self, id: Id) -> bool {
        let required_children = |id: Id| {
            let mut children = self.shape.children(id);
            if let Kind::Object(object) = &self.shape[id].kind {
                children.retain(|child| object.fields.iter().all(|field| field.required || field.shape != *child));
            }
            children
        };
        let mut seen = HashSet::new();
        let mut open = if self.is_named(id) { required_children(id) } else { Vec::new() };
        while let Some(next) = open.pop() {
            if seen.insert(next) {
                open.extend(required_children(next));
            }
        }
        seen.contains(&id)
    }

    fn is_named(&self, id: Id) -> bool {
        let is_large = !self.shape.children(id).is_empty();
        self.uses[id].recursive || self.uses[id].count > 1 && is_large
    }

    fn schema(&mut self, id: Id, depth: usize) -> Json {
        if !self.is_named(id) {
            return self.spelt_out(id, depth);
        }
        if !self.named.contains(&id) {
            self.named.push(id);
        }
        Json::object([("$ref", Json::String(format!("#/$defs/{}", self.shape.name(id))))])
    }

    fn spelt_out(&mut self, id: Id, depth: usize) -> Json {
        let node = &self.shape[id];
        let typed = |name: &str| Json::object([("type", name.into())]);
        let mut json = match &node.kind {
            Kind::Never | Kind::Null => typed("null"),
            Kind::Bool => typed("boolean"),
            Kind::Integer { .. } => typed("integer"),
            Kind::Float { .. } | Kind::Decimal => typed("number"),
            Kind::Text { .. } => typed("string"),
            Kind::Words(words) => {
                self.size.words += words.len();
                self.size.characters += words.iter().map(|word| word.name.text.len()).sum::<usize>();
                let words = words.iter().map(|word| word.name.text.as_str()).collect();
                Json::object([("type", "string".into()), ("enum", words)])
            }
            // A root must be spelt out, even where it only refers on.
            Kind::Ref(id) if depth == 0 => self.spelt_out(*id, depth),
            Kind::Ref(id) => self.schema(*id, depth),
            Kind::Nullable(id) => {
                let inner = self.schema(*id, depth.max(1));
                self.any_of(vec![inner, typed("null")])
            }
            Kind::AnyOf(ids) | Kind::Tagged { variants: ids, .. } => {
                let variants = ids.iter().map(|id| self.schema(*id, depth.max(1))).collect();
                self.any_of(variants)
            }
            Kind::List(item) => Json::object([("type", "array".into()), ("items", self.schema(*item, depth + 1))]),
            Kind::Tuple(items) => {
                self.size.open_shapes += 1;
                let count = Json::Number(items.len().to_string());
                let items: Vec<_> = items.iter().map(|id| self.schema(*id, depth + 1)).collect();
                let mut list = Json::object([("type", "array".into()), ("prefixItems", Json::List(items.clone()))]);
                // OpenAI refuses an array without `items`, even when not strict.
                if self.dialect == Dialect::OpenAi {
                    list.insert("items", Json::object([("anyOf", Json::List(items))]));
                }
                list.insert("minItems", count.clone());
                list.insert("maxItems", count);
                list
            }
            Kind::Object(object) => self.object(object, depth + 1),
            Kind::Any => {
                self.size.open_shapes += 1;
                Json::object([])
            }
        };
        self.annotate(node, &mut json);
        json
    }

    fn any_of(&mut self, variants: Vec<Json>) -> Json {
        self.size.unions += 1;
        Json::object([("anyOf", Json::List(variants))])
    }

    fn object(&mut self, object: &Object, depth: usize) -> Json {
        self.size.depth = self.size.depth.max(depth);
        let requires_all = self.dialect.requires_all_keys();
        let (mut properties, mut required) = (Vec::new(), Vec::new());
        for field in object.fields.iter().filter(|field| !matches!(self.shape[field.shape].kind, Kind::Never)) {
            let mut property = self.schema(field.shape, depth);
            if !field.required && requires_all && !self.shape.takes_null(field.shape) {
                property = self.any_of(vec![property, Json::object([("type", "null".into())])]);
            }
            if field.required || requires_all {
                required.push(field.name.text.as_str());
            }
            self.size.properties += 1;
            self.size.characters += field.name.text.len();
            properties.push((field.name.text.clone(), property));
        }
        let mut json = self.closed(properties, required);
        if let Rest::Kept { values, .. } = object.rest {
            self.size.open_shapes += 1;
            json.insert("additionalProperties", self.schema(values, depth));
        }
        json
    }

    fn closed(&self, properties: Vec<(String, Json)>, required: Vec<&str>) -> Json {
        Json::object([
            ("type", "object".into()),
            ("properties", Json::Object(properties)),
            ("required", required.into_iter().collect()),
            ("additionalProperties", Json::Bool(false)),
        ])
    }

    fn annotate(&mut self, node: &Node, json: &mut Json) {
        let inherited = json.get("description").and_then(Json::as_str).map(str::to_owned);
        let sentences = node.description.iter().cloned().chain(inherited).chain(node.rule_sentences());
        let sentences: Vec<_> = sentences.chain(node.word_sentences()).chain(node.says.iter().cloned()).collect();
        if !sentences.is_empty() {
            if json.get("$ref").is_some() {
                *json = self.any_of(vec![json.clone()]);
            }
            json.insert("description", Json::String(sentences.join(" ")));
        }
        let format = match &node.kind {
            Kind::Text { format: Some(format) } => Some(("format", Json::from(format.as_str()))),
            _ => None,
        };
        // A list of allowed values is an enum, and so part of the shape.
        let rules = node.rules().filter(|rule| self.with_rules || matches!(rule, Rule::OneOf(_)));
        for (keyword, value) in rules.flat_map(|rule| keywords_of(rule, node.kind.unit())).chain(format) {
            if self.dialect.has_keyword(keyword, &value) {
                json.insert(keyword, value);
            }
        }
    }
}
