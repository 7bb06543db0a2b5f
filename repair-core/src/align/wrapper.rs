//! What may stand around the value at the root: the request's own frame, one wrapper key, or a schema.

use super::Aligner;
use crate::issue::{Code, FixKind, Issue};
use crate::read::{Member, Value};
use crate::schema::{Id, Kind, Object, REASONING, Rest, WRAPPER};

const SCHEMA_KEYWORDS: [&str; 10] = [
    "$schema",
    "$id",
    "$defs",
    "definitions",
    "title",
    "description",
    "type",
    "properties",
    "required",
    "additionalProperties",
];
const SCHEMA_TYPES: [&str; 7] = ["string", "integer", "number", "boolean", "array", "object", "null"];

/// What stands under these is a complaint, never the answer.
const COMPLAINTS: [&str; 4] = ["error", "errors", "refusal", "warning"];

impl Aligner<'_, '_> {
    /// Gives the value without its wrapper, as written and as fitted.
    pub(super) fn root(&mut self, value: Value) -> (Value, Value) {
        let id = self.shape.root;
        let value = self.opened(value);
        let Value::Object(members) = value else { return (value, self.fit(value, id)) };
        let members = self.tree.members(members);
        let is_frame = |member: &Member| [WRAPPER, REASONING].contains(&self.tree.text(member.key));
        if self.framing.wrapped
            && members.iter().all(is_frame)
            && let Some(inner) = self.tree.get(value, WRAPPER)
        {
            self.framing.wrapped = false;
            let fitted = self.root(inner);
            self.framing.wrapped = true;
            return fitted;
        }
        if self.is_schema(value) && !self.is_own_key(id, "properties") && !self.takes_anything(id) {
            let issue = Issue::here(Code::SchemaEcho, "expected data that fits the schema, not the schema itself");
            return (value, self.reject(Some(value), |_, _| issue));
        }
        let Some(inner) = self.wrapped_value(value, id) else { return (value, self.fit(value, id)) };

        let direct = self.attempt(|aligner| aligner.fit(value, id));
        let mut source = inner;
        let unwrapped = self.attempt(|aligner| {
            aligner.fix(FixKind::Unwrapped);
            source = aligner.opened(inner);
            aligner.fit(source, id)
        });
        let is_list_for_list = matches!((self.shape.core(id), source), (Kind::List(_), Value::List(_)));
        let is_map_for_map = matches!((self.shape.core(id), source),
            (Kind::Object(Object { rest: Rest::Kept { values, .. }, .. }), Value::Object(_)) if self.wants_scalar(*values));
        let fits_directly = direct.score.issues() == 0 && direct.score.matched > 0;
        let is_better = match (unwrapped.score.issues(), unwrapped.score.matched) {
            _ if fits_directly => is_list_for_list && direct.score.changes > 0 && unwrapped.score.issues() == 0,
            (0, 0) => {
                is_list_for_list || source == Value::Null && self.shape.takes_null(id) || direct.score.issues() > 0
            }
            (_, matched) => {
                matched > direct.score.matched
                    || is_map_for_map
                    || is_list_for_list
                    || self.wants_scalar(id)
                    || unwrapped.score.issues() == 0
            }
        };
        if is_better { (source, self.adopt(unwrapped)) } else { (value, self.adopt(direct)) }
    }

    /// JSON that was encoded as a string, read, unless the type wants a string.
    fn opened(&mut self, value: Value) -> Value {
        let wants_text = |kind: &&Kind| matches!(kind, Kind::Any | Kind::Text { .. });
        if matches!(value, Value::String(_))
            && !self.shape.alternatives(self.shape.root).iter().any(wants_text)
            && let Some(decoded) = self.decoded(value)
        {
            self.fix(FixKind::Decoded);
            return decoded;
        }
        value
    }

    /// What would be left if the object were a wrapper.
    fn wrapped_value(&self, value: Value, id: Id) -> Option<Value> {
        let Value::Object(members) = value else { return None };
        let key = |member: &Member| self.tree.text(member.key);
        let (key, inner) = match self.tree.members(members) {
            [only] => (key(only), only.value),
            all if all.iter().all(|member| SCHEMA_KEYWORDS.contains(&key(member))) => {
                ("properties", self.tree.get(value, "properties")?)
            }
            _ => return None,
        };
        let is_complaint = COMPLAINTS.iter().any(|word| key.eq_ignore_ascii_case(word));
        (!is_complaint && !self.is_own_key(id, key) && !matches!(self.shape.core(id), Kind::Any)).then_some(inner)
    }

    /// Whether the key is a field of the type, or of its items. A variant's name counts as one.
    pub(super) fn is_own_key(&self, id: Id, key: &str) -> bool {
        self.shape.has_field(id, key)
            || matches!(self.shape.core(id), Kind::List(item) if self.shape.has_field(*item, key))
    }

    fn takes_anything(&self, id: Id) -> bool {
        self.shape.alternatives(id).iter().any(|kind| match kind {
            Kind::Object(Object { rest: Rest::Kept { values, .. }, .. }) => {
                matches!(self.shape.core(*values), Kind::Any)
            }
            other => matches!(other, Kind::Any),
        })
    }

    pub(super) fn wants_scalar(&self, id: Id) -> bool {
        let holds_more = |kind: &&Kind| matches!(kind, Kind::Any | Kind::Object(_) | Kind::List(_) | Kind::Tuple(_));
        !self.shape.alternatives(id).iter().any(holds_more)
    }

    fn is_schema(&self, value: Value) -> bool {
        let Some(Value::Object(properties)) = self.tree.get(value, "properties") else { return false };
        let describes = |member: &Member| match self.tree.get(member.value, "type") {
            Some(Value::String(name)) => SCHEMA_TYPES.contains(&self.tree.text(name)),
            Some(Value::List(_)) => true,
            _ => {
                ["$ref", "anyOf", "oneOf", "allOf", "enum"].iter().any(|key| self.tree.get(member.value, key).is_some())
            }
        };
        properties.len() > 0 && self.tree.members(properties).iter().all(describes)
    }
}
