//! A type's JSON Schema, its compiled shape, and the forms that prompts and providers take.

mod choices;
mod combine;
mod compact;
mod compile;
mod dialect;
mod envelope;
#[cfg(feature = "json-schema")]
mod extensions;
#[cfg(feature = "json-schema")]
mod import;
mod keywords;
mod name;
#[expect(missing_docs, reason = "public only for the derive's output")]
mod note;
#[cfg(feature = "json-schema")]
mod operands;
#[cfg(feature = "testing")]
mod outline;
mod publish;
mod relax;
mod requiring;
mod shape;
#[cfg(feature = "json-schema")]
mod spelling;
mod walk;
mod words;

use std::any::TypeId;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, PoisonError, RwLock};

use repair_document::Digest;
use schemars::JsonSchema;
use schemars::generate::{SchemaGenerator, SchemaSettings};
use serde_json::{Map, Value};

pub(crate) use self::compact::{Detail, WordsAside, compact, remarks};
#[cfg(feature = "json-schema")]
pub(crate) use self::compile::is_before_2019;
pub use self::dialect::{Dialect, WireSchema};
pub(crate) use self::envelope::{Framing, NO_ANSWER, REASONING, WRAPPER};
pub(crate) use self::name::{Name, fold};
pub use self::note::{Flag, Flattened, Note, deliver};
use self::publish::{Crosses, publish};
pub(crate) use self::relax::Reach;
pub(crate) use self::shape::{Field, Id, Keys, Kind, Node, Object, Rest, Shape, Word};
pub(crate) use self::walk::Spot;
pub(crate) use self::words::{format_words, nearest_words, word_list};
#[cfg(feature = "json-schema")]
pub(crate) use self::{
    extensions::{Cross, note_keywords, note_order},
    import::{as_json_schema, leave_out_noise},
    spelling::check_spelling,
};
use crate::model::json::Json;
use crate::model::path::Path;

const DRAFT: &str = "https://json-schema.org/draft/2020-12/schema";

/// A type's JSON Schema (2020-12), from [`schema`](crate::schema()).
///
/// It serializes and displays with properties in declaration order; `{:#}` indents it.
#[derive(Clone)]
pub struct Schema(Arc<Compiled>);

struct Compiled {
    source: Arc<Source>,
    shape: Shape,
    fingerprint: u64,
}

/// What a schema shares with its variants.
struct Source {
    json: Json,
    /// The document with its notes, from which `json` was published.
    noted: Value,
    written: Option<Value>,
}

impl Schema {
    /// Built once a type, and kept for the life of the program.
    pub(crate) fn of<T: JsonSchema + 'static>() -> &'static Self {
        Self::kept(TypeId::of::<T>(), SchemaGenerator::into_root_schema_for::<T>)
    }

    fn kept(id: TypeId, generate: fn(SchemaGenerator) -> schemars::Schema) -> &'static Self {
        static BUILT: RwLock<BTreeMap<TypeId, &'static Schema>> = RwLock::new(BTreeMap::new());
        if let Some(schema) = BUILT.read().unwrap_or_else(PoisonError::into_inner).get(&id) {
            return schema;
        }
        let settings = SchemaSettings::draft2020_12().with(|it| it.meta_schema = Some(note::OUR_GENERATOR.into()));
        let mut document = generate(settings.clone().into_generator());
        if has_default(document.as_value()) {
            let again = generate(settings.into_generator());
            if let (Some(own), Some(other)) = (document.as_object_mut(), again.as_object()) {
                drop_changing_defaults(own, other);
            }
        }
        document.insert("$schema".into(), DRAFT.into());
        let schema = Self::new(document.to_value(), None);
        BUILT.write().unwrap_or_else(PoisonError::into_inner).entry(id).or_insert_with(|| Box::leak(Box::new(schema)))
    }

    /// `written` is a run-time schema as its author wrote it, and `None` for a derived type.
    pub(crate) fn new(noted: Value, written: Option<&Value>) -> Self {
        let json = publish(&noted, Crosses::InWords);
        let fingerprint = crate::util::hash::stable(json.canonical());
        let shape = compile::compile(&noted, written.is_none());
        let source = Arc::new(Source { json, noted, written: written.cloned() });
        Self(Arc::new(Compiled { source, shape, fingerprint }))
    }

    /// Stands for the schema in result rows: the digest of its JSON as it was given, whatever its layout.
    pub fn digest(&self) -> Digest {
        let mut json = self.0.source.written.clone().unwrap_or_else(|| self.to_value());
        json.sort_all_objects();
        Digest::of(json.to_string())
    }

    /// A variant for reading and prompts, whose JSON is still this schema's. `name` tells it from other variants.
    fn variant(&self, shape: Shape, name: String) -> Self {
        let fingerprint = crate::util::hash::stable(name);
        Self(Arc::new(Compiled { source: Arc::clone(&self.0.source), shape, fingerprint }))
    }

    /// The schema as a `Value`, which may lose the order of properties.
    pub fn to_value(&self) -> Value {
        self.0.source.json.to_value()
    }

    /// The schema's JSON with a derived type's `cross` rules as `x-cross` and `x-warn`, for a form that checks what a
    /// person types. Each rule is as it was written, so it may be Rust that a run-time schema would not take.
    pub fn with_cross_keywords(&self) -> impl serde::Serialize + '_ {
        publish(&self.0.source.noted, Crosses::AsKeywords)
    }

    /// The schema of a list of this.
    pub(crate) fn list(&self) -> Self {
        let mut shape = self.shape().clone();
        shape.root = shape.add(Kind::List(shape.root));
        self.variant(shape, format!("a list of {}", self.fingerprint()))
    }

    /// The schema with the strings at `path` held to `words`.
    pub(crate) fn with_choices(&self, path: &str, words: &[String]) -> Result<Self, String> {
        let shape = self.shape().with_choices(path, words)?;
        Ok(self.variant(shape, format!("{} with {path} among {words:?}", self.fingerprint())))
    }

    /// The schema of one part of a long text.
    pub(crate) fn relaxed(&self, reach: Reach) -> Self {
        self.variant(self.shape().relaxed(reach), format!("{} relaxed {reach:?}", self.fingerprint()))
    }

    /// The schema with no `null` at `paths`.
    pub(crate) fn requiring(&self, paths: &[Path]) -> Self {
        self.variant(self.shape().requiring(paths), format!("{} requiring {paths:?}", self.fingerprint()))
    }

    pub(crate) fn shape(&self) -> &Shape {
        &self.0.shape
    }

    pub(crate) fn title(&self) -> &str {
        self.0.source.json.get("title").and_then(Json::as_str).unwrap_or("Value")
    }

    /// The fingerprint as stored files hold it.
    pub(crate) fn hash(&self) -> String {
        format!("{:016x}", self.fingerprint())
    }

    pub(crate) fn fingerprint(&self) -> u64 {
        self.0.fingerprint
    }
}

fn has_default(schema: &Value) -> bool {
    schema.as_object().is_some_and(|members| members.contains_key("default") || members.values().any(has_default))
}

/// A default such as `Utc::now` or `Uuid::new_v4` would make the schema another one in each run.
fn drop_changing_defaults(own: &mut Map<String, Value>, other: &Map<String, Value>) {
    if own.get("default").is_some_and(|value| !value.is_object()) && own.get("default") != other.get("default") {
        own.remove("default");
    }
    for (key, value) in own {
        if let (Some(own), Some(other)) = (value.as_object_mut(), other.get(key).and_then(Value::as_object)) {
            drop_changing_defaults(own, other);
        }
    }
}

impl serde::Serialize for Schema {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.source.json.serialize(serializer)
    }
}

impl fmt::Display for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        display(&self.0.source.json, f)
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Schema({})", self.0.source.json)
    }
}

fn display(json: &Json, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let text = if f.alternate() { serde_json::to_string_pretty(json) } else { serde_json::to_string(json) };
    f.write_str(&text.map_err(|_| fmt::Error)?)
}
