//! JSON Schema, with or without notes, to [`Shape`].

use std::collections::HashMap;

use iri_string::percent_encode::decode::decode_whatwg_bytes;
use serde_json::Value;

use super::combine::{Keywords, is_annotation, merge};
use super::keywords::{has_type, range_of, rules_of};
use super::name::Name;
use super::note::{Flag, Note, ordered_properties};
use super::shape::{Field, Id, Keys, Kind, Needs, Node, Object, Rest, Shape, Word};
use crate::model::json::Json;
use crate::model::rules::{Bound, Number, Pattern, Range, Rule, Scalar, TextRule, Unit};

/// Past these, a part of a run-time schema is taken as any value, and left to its validator.
const MAX_NODES: usize = 50_000;
const MAX_DEPTH: usize = 200;

/// Keywords under which a key that `properties` lacks may still be meant.
const OPENING: [&str; 6] =
    ["if", "dependentSchemas", "dependentRequired", "dependencies", "propertyNames", "minProperties"];

pub(super) fn compile(document: &Value, is_derived: bool) -> Shape {
    let shape = Shape { nodes: Vec::new(), root: 0, any: 0, needs: Needs::default(), is_derived };
    let mut compiler = Compiler { document, shape, known: HashMap::new(), depth: 0 };
    compiler.shape.root = compiler.reference("#");
    compiler.shape.nodes[0].name = document["title"].as_str().map(identifier);
    compiler.shape.any = compiler.shape.add(Kind::Any);
    compiler.finish()
}

struct Compiler<'a> {
    document: &'a Value,
    shape: Shape,
    known: HashMap<String, Id>,
    depth: usize,
}

impl<'a> Compiler<'a> {
    fn target(&self, reference: &str) -> &'a Value {
        let pointer =
            reference.strip_prefix('#').and_then(|pointer| decode_whatwg_bytes(pointer.as_bytes()).into_string().ok());
        pointer.and_then(|pointer| self.document.pointer(&pointer)).unwrap_or(&Value::Bool(true))
    }

    fn reference(&mut self, reference: &str) -> Id {
        let id = self.once(reference.to_owned(), self.target(reference));
        let name = reference.rsplit_once('/').map(|(_, name)| identifier(name));
        let is_free = !self.shape.nodes.iter().any(|node| node.name == name);
        if is_free {
            self.shape.nodes[id].name = name;
        }
        id
    }

    /// Compiles a schema that may be met again inside itself.
    fn once(&mut self, key: String, schema: &Value) -> Id {
        if let Some(id) = self.known.get(&key) {
            return *id;
        }
        let id = self.shape.add(Kind::Any);
        self.known.insert(key, id);
        self.shape.nodes[id] = self.node(schema);
        id
    }

    fn add(&mut self, schema: &Value) -> Id {
        let node = self.node(schema);
        self.push(node)
    }

    fn push(&mut self, node: Node) -> Id {
        self.shape.nodes.push(node);
        self.shape.nodes.len() - 1
    }

    fn node(&mut self, schema: &Value) -> Node {
        let Value::Object(keywords) = schema else {
            return Node { kind: if *schema == false { Kind::Never } else { Kind::Any }, ..Node::default() };
        };
        if self.depth > MAX_DEPTH || self.shape.nodes.len() > MAX_NODES {
            return Node::default();
        }
        let note = Note::of(schema);
        self.depth += 1;
        let mut node = match self.composite(keywords) {
            Some(kind) => Node { kind, ..Node::default() },
            None => self.typed(schema, &note),
        };
        self.depth -= 1;

        let needs = &mut self.shape.needs;
        needs.input |= note.has(Flag::Grounded);
        needs.text |= note.has(Flag::NeedsText);
        needs.secrecy |= note.has(Flag::Sensitive);
        needs.by_parts |= note.has(Flag::ByParts);
        needs.normalizing |= note.has(Flag::Normalizes);
        // Only a part is seen both as it was written and as it is normalised.
        needs.by_parts |= needs.normalizing && needs.input;
        node.grounded = note.has(Flag::Grounded);
        node.inferred = note.has(Flag::Inferred);
        node.default = schema.get("default").map(Json::from);
        node.sensitive = note.has(Flag::Sensitive);
        node.opaque = note.has(Flag::Opaque);
        node.confidence = note.has(Flag::Confidence);
        node.title = schema["title"].as_str().map(str::to_owned);
        node.description = schema["description"].as_str().map(str::to_owned);
        needs.contexts.extend(note.contexts);
        node.says.extend(note.says);
        node.labels = note.labels;
        #[cfg(feature = "json-schema")]
        {
            needs.extensions |= needs.input || !note.extensions.crosses.is_empty();
            node.extensions = note.extensions;
        }
        node
    }

    /// The kind of a schema that is made of other schemas.
    fn composite(&mut self, keywords: &Keywords) -> Option<Kind> {
        let combinator = ["$ref", "allOf", "oneOf", "anyOf"].into_iter().find(|key| keywords.contains_key(*key))?;
        let beside = keywords.iter().filter(|(key, _)| *key != combinator && !is_annotation(key));
        let base: Keywords = beside.map(|(key, value)| (key.clone(), value.clone())).collect();
        let merged = |compiler: &mut Self, parts: &[&Value]| {
            if let ([only], true) = (parts, base.is_empty()) {
                return compiler.add(only);
            }
            let mut all = base.clone();
            parts.iter().for_each(|part| merge(&mut all, part));
            let all = Value::Object(all);
            compiler.once(all.to_string(), &all)
        };
        Some(match (combinator, &keywords[combinator]) {
            ("$ref", Value::String(reference)) if base.is_empty() || is_before_2019(self.document) => {
                Kind::Ref(self.reference(reference))
            }
            ("$ref", Value::String(reference)) => Kind::Ref(merged(self, &[self.target(reference)])),
            ("allOf", Value::Array(parts)) => Kind::Ref(merged(self, &parts.iter().collect::<Vec<_>>())),
            (_, Value::Array(parts)) => {
                let variants = parts.iter().map(|part| merged(self, &[part])).collect();
                self.union(variants)
            }
            _ => Kind::Any,
        })
    }

    fn union(&mut self, mut variants: Vec<Id>) -> Kind {
        let count = variants.len();
        variants.retain(|id| !matches!(self.shape[*id].kind, Kind::Null));
        match variants[..] {
            [] if count > 0 => Kind::Null,
            [only] if count > 1 && self.shape[only].labels.is_empty() => Kind::Nullable(only),
            _ if count > variants.len() => Kind::Nullable(self.shape.add(Kind::AnyOf(variants))),
            _ => Kind::AnyOf(variants),
        }
    }

    fn typed(&mut self, schema: &Value, note: &Note) -> Node {
        let constant = schema.get("const").map(std::slice::from_ref);
        let choices = constant.or(schema["enum"].as_array().map(Vec::as_slice));
        let is_decimal = is_decimal(schema);
        let mut nodes = Vec::new();
        for name in ["boolean", "integer", "number", "string", "array", "object", "null"] {
            let chosen: Option<Vec<_>> = choices.map(|all| all.iter().filter(|one| is_of(one, name)).collect());
            let implied = || match name {
                _ if chosen.is_some() => name != "number" || choices.into_iter().flatten().any(Value::is_f64),
                "object" => ["properties", "required"].iter().any(|key| schema.get(key).is_some()),
                "array" => schema.get("items").is_some(),
                _ => false,
            };
            let allowed = if schema.get("type").is_some() { has_type(schema, name) } else { implied() };
            if allowed && chosen.as_ref().is_none_or(|chosen| !chosen.is_empty()) && !(is_decimal && name == "string") {
                let (kind, enforced) = match name {
                    "number" if is_decimal => (Kind::Decimal, Vec::new()),
                    _ => self.of_type(name, schema, note, chosen.as_deref()),
                };
                let stated = if name == "null" { Vec::new() } else { note.rules.clone() };
                let says = schema.get("multipleOf").map(|step| format!("A multiple of {step}.")).into_iter().collect();
                nodes.push(Node { kind, enforced, stated, says, ..Node::default() });
            }
        }
        let kind = match nodes.len() {
            0 if choices.is_some() => Kind::Never,
            0 => Kind::Any,
            1 => return nodes.remove(0),
            _ => {
                let variants = nodes.into_iter().map(|node| self.push(node)).collect();
                self.union(variants)
            }
        };
        Node { kind, ..Node::default() }
    }

    fn of_type(&mut self, name: &str, schema: &Value, note: &Note, choices: Option<&[&Value]>) -> (Kind, Vec<Rule>) {
        let format = schema["format"].as_str();
        let scalar_rules = |range: Range| {
            let listed = choices.map(|choices| Rule::OneOf(choices.iter().filter_map(|one| scalar(one)).collect()));
            (range != Range::ANY).then_some(Rule::Range(range)).into_iter().chain(listed).collect()
        };
        match (name, choices) {
            ("null", _) => (Kind::Null, Vec::new()),
            ("boolean", _) => (Kind::Bool, scalar_rules(Range::ANY)),
            ("number", _) => (Kind::Float { single: format == Some("float") }, scalar_rules(range_of(schema))),
            ("integer", _) => {
                // The ends of a Rust integer are no rule to tell a model about.
                let (min, max) = integer_limits(format);
                let beyond = |bound, end: Number| if bound == Bound::Inclusive(end) { Bound::Open } else { bound };
                let Range { low, high } = range_of(schema);
                let highest = Number::Integer(max.try_into().unwrap_or(i128::MAX));
                let range = Range { low: beyond(low, Number::Integer(min)), high: beyond(high, highest) };
                (Kind::Integer { min, max }, scalar_rules(range))
            }
            ("string", Some(choices)) => {
                let word = |text| Word {
                    name: Name::new(text, note.word_aliases.clone()),
                    description: None,
                    takes_unknown: note.has(Flag::Other),
                };
                (Kind::Words(choices.iter().filter_map(|one| one.as_str()).map(word).collect()), Vec::new())
            }
            ("string", None) => {
                let format = format.filter(|format| *format != "email").map(str::to_owned);
                (Kind::Text { format }, rules_of(schema, Unit::Characters))
            }
            ("array", _) => match schema["prefixItems"].as_array().or(schema["items"].as_array()) {
                Some(items)
                    if schema["maxItems"] == items.len()
                        || schema["items"] == false
                        || schema["additionalItems"] == false =>
                {
                    (Kind::Tuple(items.iter().map(|item| self.add(item)).collect()), Vec::new())
                }
                Some(_) => (Kind::List(self.shape.add(Kind::Any)), rules_of(schema, Unit::Items)),
                None => (Kind::List(self.add(&schema["items"])), rules_of(schema, Unit::Items)),
            },
            _ => (Kind::Object(self.object(schema)), rules_of(schema, Unit::Entries)),
        }
    }

    fn object(&mut self, schema: &Value) -> Object {
        let required: Vec<_> = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
        let rest = self.rest(schema);
        let mut object = Object { fields: Vec::new(), rest };
        let declared = ordered_properties(schema).into_iter().map(|(name, property)| (name.as_str(), property));
        for (name, property) in declared.chain(required.iter().map(|name| (*name, &schema["additionalProperties"]))) {
            if object.field(name).is_none() {
                let note = Note::of(property);
                object.fields.push(Field {
                    key_needed: note.has(Flag::KeyNeeded),
                    name: Name::new(name, note.key_aliases),
                    shape: self.add(property),
                    required: required.contains(&name),
                });
            }
        }
        object
    }

    fn rest(&mut self, schema: &Value) -> Rest {
        // Which keys a condition evaluates is known only to the validator.
        let is_conditional = OPENING.iter().any(|key| schema.get(key).is_some());
        let unevaluated = if is_conditional { None } else { schema.get("unevaluatedProperties") };
        let others = schema.get("additionalProperties").or(unevaluated);
        let patterns: Vec<_> = schema["patternProperties"].as_object().into_iter().flatten().collect();
        let is_open = schema.get("properties").is_none() || is_conditional;
        let (keys, values) = match (&patterns[..], others) {
            ([], Some(Value::Bool(false))) => return Rest::Denied,
            ([], None) if self.shape.is_derived || !is_open => return Rest::Dropped,
            ([], Some(values)) => (Keys::Any, values),
            ([(pattern, values)], Some(Value::Bool(false))) => match pattern.as_str() {
                r"^\d+$" | r"^-?\d+$" if self.shape.is_derived => (Keys::Integer, *values),
                _ => (Keys::Matching(TextRule::Pattern(Pattern::owned(pattern))), *values),
            },
            // TypeBox writes a record so.
            ([(pattern, values)], None) if ["^(.*)$", "^.*$"].contains(&pattern.as_str()) => (Keys::Any, *values),
            _ => (Keys::Any, &Value::Null),
        };
        Rest::Kept { keys, values: self.add(values) }
    }

    /// Sharpens unions, which needs every node that they refer to.
    fn finish(self) -> Shape {
        let mut shape = self.shape;
        for id in 0..shape.nodes.len() {
            if leads_back(&shape, id) {
                shape.nodes[id].kind = Kind::Any;
            }
        }
        for id in 0..shape.nodes.len() {
            let Kind::AnyOf(variants) = &shape[id].kind else { continue };
            let untagged = variants.iter().any(|id| shape.layers(*id).any(|node| !node.labels.is_empty()));
            let sharper = if untagged { None } else { as_words(&shape, variants).or(as_tagged(&shape, variants)) };
            if let Some(kind) = sharper {
                shape.nodes[id].kind = kind;
            }
        }
        shape
    }
}

/// Whether a node stands for itself without a list or object in between, so that no walk would end.
fn leads_back(shape: &Shape, start: Id) -> bool {
    let (mut open, mut seen) = (vec![start], std::collections::HashSet::new());
    while let Some(id) = open.pop() {
        if matches!(shape[id].kind, Kind::Ref(_) | Kind::Nullable(_) | Kind::AnyOf(_)) {
            open.extend(shape.children(id).into_iter().filter(|child| seen.insert(*child)));
        }
    }
    seen.contains(&start)
}

fn as_words(shape: &Shape, variants: &[Id]) -> Option<Kind> {
    let mut all = Vec::new();
    for node in variants.iter().map(|id| &shape[*id]) {
        let Kind::Words(words) = &node.kind else { return None };
        all.extend(words.iter().map(|word| Word { description: node.description.clone(), ..word.clone() }));
    }
    Some(Kind::Words(all))
}

fn as_tagged(shape: &Shape, variants: &[Id]) -> Option<Kind> {
    let Kind::Object(first) = shape.alternatives(*variants.first()?).first()? else { return None };
    first.fields.iter().find_map(|tag| {
        let words: Vec<_> = variants.iter().map(|id| tag_word(shape, *id, &tag.name.text)).collect::<Option<_>>()?;
        let distinct: std::collections::HashSet<_> = words.iter().map(|word| &word.name.text).collect();
        (distinct.len() == words.len()).then(|| Kind::Tagged {
            tag: tag.name.clone(),
            words: words.clone(),
            variants: variants.to_vec(),
        })
    })
}

/// The one word that every object of a variant must hold under `tag`.
fn tag_word(shape: &Shape, variant: Id, tag: &str) -> Option<Word> {
    let mut words = shape.alternatives(variant).into_iter().map(|kind| {
        let Kind::Object(object) = kind else { return None };
        match shape.core(object.field(tag).filter(|field| field.required)?.shape) {
            Kind::Words(words) if words.len() == 1 => words.first(),
            _ => None,
        }
    });
    let first = words.next()??;
    words.all(|word| word.is_some_and(|word| word.name.text == first.name.text)).then(|| first.clone())
}

/// These drafts ignore what stands beside `$ref`, and know fewer formats.
pub(crate) fn is_before_2019(document: &Value) -> bool {
    document["$schema"].as_str().is_some_and(|uri| uri.contains("draft-0"))
}

/// schemars marks a decimal in no other way than as a number, or a string with this pattern.
fn is_decimal(schema: &Value) -> bool {
    has_type(schema, "number") && schema["pattern"].as_str().is_some_and(|it| it.starts_with(r"^-?\d+(\.\d+)?"))
}

fn integer_limits(format: Option<&str>) -> (i128, u128) {
    let bits = |name: &str| if name.is_empty() { Some(usize::BITS) } else { name.parse().ok() };
    let shift = |name| bits(name).filter(|bits| (8..=128).contains(bits)).map(|bits| 128 - bits);
    let format = format.unwrap_or_default();
    match (format.strip_prefix("uint").and_then(shift), format.strip_prefix("int").and_then(shift)) {
        (Some(shift), _) => (0, u128::MAX >> shift),
        (_, Some(shift)) => (i128::MIN >> shift, u128::MAX >> 1 >> shift),
        _ => (i64::MIN.into(), u64::MAX.into()),
    }
}

fn is_of(value: &Value, name: &str) -> bool {
    match value {
        Value::Null => name == "null",
        Value::Bool(_) => name == "boolean",
        Value::Number(number) => name == "number" || name == "integer" && !number.is_f64(),
        Value::String(_) => name == "string",
        Value::Array(_) => name == "array",
        Value::Object(_) => name == "object",
    }
}

fn scalar(value: &Value) -> Option<Scalar<'static>> {
    value.as_bool().map(Scalar::Bool).or_else(|| Number::parse(&value.to_string()).map(Scalar::Number))
}

/// A name that every provider takes for a schema or a tool.
fn identifier(name: &str) -> String {
    name.chars().map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' }).take(64).collect()
}
