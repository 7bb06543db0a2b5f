//! What may stand around the value at the root: a tool call, the request's own frame, one wrapper key, or a schema.

use super::remark::{is_aside, is_count, is_denial, is_failure, is_metadata, is_sentence, says_nothing_is_there};
use super::{Aligner, Score};
use crate::model::issue::{Code, FixKind, Issue};
use crate::model::schema::{Id, Kind, Object, REASONING, Rest, WRAPPER};
use crate::parse::read::{Member, Value};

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

/// Where a tool call has its arguments, and the keys that it has beside them.
const PAYLOAD_KEYS: [&str; 5] = ["arguments", "parameters", "input", "args", "params"];
const TOOL_NAME_KEYS: [&str; 4] = ["name", "tool", "tool_name", "function"];
const CALL_KEYS: [&str; 4] = ["type", "id", "call_id", "index"];
/// These hold a call, or a list of calls.
const CALL_HOLDERS: [&str; 4] = ["function", "function_call", "tool_call", "tool_calls"];

impl Aligner<'_, '_> {
    /// Gives the value without its wrapper, as written and as fitted.
    pub(super) fn root(&mut self, value: Value) -> (Value, Value) {
        let id = self.shape.root;
        let mut value = self.opened(value);
        if let Some(arguments) = self.arguments(value) {
            self.fix(FixKind::Unwrapped);
            value = self.opened(arguments);
        }
        if self.framing.wrapped
            && let Some(inner) = self.framed(value)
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
        let value = self.in_bare_field(value);
        let Some(inner) = self.wrapped_value(value, id) else { return (value, self.fit(value, id)) };

        let direct = self.attempt(|aligner| aligner.fit(value, id));
        let mut source = inner;
        let unwrapped = self.attempt(|aligner| {
            aligner.fix(FixKind::Unwrapped);
            source = aligner.opened(inner);
            aligner.fit(source, id)
        });
        if self.is_better_unwrapped(source, unwrapped.score, direct.score) {
            (source, self.adopt(unwrapped))
        } else {
            (value, self.adopt(direct))
        }
    }

    fn is_better_unwrapped(&self, inner: Value, unwrapped: Score, direct: Score) -> bool {
        let id = self.shape.root;
        let is_list_for_list = matches!((self.shape.core(id), inner), (Kind::List(_), Value::List(_)));
        let is_map_for_map = match self.shape.core(id) {
            Kind::Object(Object { rest: Rest::Kept { values, .. }, .. }) => {
                inner.is_object() && self.wants_scalar(*values)
            }
            _ => false,
        };
        if direct.issues() == 0 && direct.matched > 0 {
            return is_list_for_list && direct.changes > 0 && unwrapped.issues() == 0;
        }
        if unwrapped.issues() == 0 && unwrapped.matched == 0 {
            return is_list_for_list || inner == Value::Null && self.shape.takes_null(id) || direct.issues() > 0;
        }
        unwrapped.issues() == 0
            || unwrapped.matched > direct.matched
            || is_map_for_map
            || is_list_for_list
            || self.wants_scalar(id)
    }

    /// The value inside the request's own wrapper.
    fn framed(&self, value: Value) -> Option<Value> {
        let Value::Object(members) = value else { return None };
        let is_frame = |member: &Member| [WRAPPER, REASONING].contains(&self.tree.text(member.key));
        if self.tree.members(members).iter().all(is_frame) { self.tree.get(value, WRAPPER) } else { None }
    }

    /// The arguments, if the value is a tool call written out. Several calls give a list.
    fn arguments(&mut self, value: Value) -> Option<Value> {
        let id = self.shape.root;
        let members = match value {
            Value::List(calls) if calls.len() > 0 => {
                let calls = self.tree.members(calls);
                if !calls[0].value.is_object() {
                    return None;
                }
                let mut all = calls.to_vec();
                for call in &mut all {
                    call.value = self.arguments(call.value)?;
                }
                return Some(if let [only] = all[..] { only.value } else { Value::List(self.tree.collect(all)) });
            }
            Value::Object(members) => self.tree.members(members),
            _ => return None,
        };
        let key = |member: &Member| self.tree.text(member.key);
        let holds_json = |value| match value {
            Value::String(text) => self.tree.text(text).trim_start().starts_with(['{', '[']),
            other => other.is_container(),
        };
        let payload = *members.iter().find(|member| holds_json(member.value))?;
        let has_only = |allowed: &[&[&str]]| {
            members.iter().all(|member| *member == payload || allowed.iter().any(|keys| keys.contains(&key(member))))
        };
        let is_named = members.iter().any(|member| TOOL_NAME_KEYS.contains(&key(member)));
        let is_call = PAYLOAD_KEYS.contains(&key(&payload)) && is_named && has_only(&[&TOOL_NAME_KEYS, &CALL_KEYS]);
        let holds_call = CALL_HOLDERS.contains(&key(&payload)) && has_only(&[&CALL_KEYS]);
        if !(is_call || holds_call) || self.is_own_key(id, key(&payload)) || self.keeps_any_key(id) {
            return None;
        }
        if is_call { Some(payload.value) } else { self.arguments(payload.value) }
    }

    /// Whether the type, or its item, would keep a tool call's arguments under their key.
    fn keeps_any_key(&self, id: Id) -> bool {
        self.takes_anything(id) || matches!(self.shape.core(id), Kind::List(item) if self.takes_anything(*item))
    }

    /// A list, or its one item, put under the key of the root's only field.
    fn in_bare_field(&mut self, value: Value) -> Value {
        let Some(field) = self.bare_field else { return value };
        let is_content = match value {
            Value::List(_) => true,
            Value::Object(members) => {
                self.tree.members(members).iter().any(|member| self.is_own_key(field.shape, self.tree.text(member.key)))
            }
            _ => false,
        };
        if !is_content {
            return value;
        }
        self.fix(FixKind::Wrapped);
        let key = self.tree.add_text(&field.name.text);
        Value::Object(self.tree.collect([Member { key, value }]))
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

    /// What would be left if the object were a wrapper, whose other keys only say that the answer is there and whole.
    fn wrapped_value(&self, value: Value, id: Id) -> Option<Value> {
        let Value::Object(members) = value else { return None };
        let members = self.tree.members(members);
        let key = |member: &Member| self.tree.text(member.key);
        let is_schema_like = members.len() > 1 && members.iter().all(|member| SCHEMA_KEYWORDS.contains(&key(member)));
        let inner = match members {
            [only] => only,
            _ if is_schema_like => members.iter().find(|member| key(member) == "properties")?,
            _ => {
                let is_content = |member: &&Member| {
                    let holds_data =
                        member.value.is_container() && !(is_aside(key(member)) && self.tree.is_blank(member.value));
                    holds_data || !is_metadata(key(member))
                };
                let inner = members.iter().find(is_content).filter(|inner| key(inner) != "enum")?;
                let is_harmless = |other: &Member| other == inner || self.is_harmless_beside(other, inner.value, id);
                members.iter().all(is_harmless).then_some(inner)?
            }
        };
        let is_wrapper = !self.is_own_key(id, key(inner)) && !matches!(self.shape.core(id), Kind::Any);
        (is_wrapper && !self.is_remark(inner, id)).then_some(inner.value)
    }

    fn is_harmless_beside(&self, member: &Member, inner: Value, id: Id) -> bool {
        let key = self.tree.text(member.key);
        let is_field =
            self.is_own_key(id, key) && !matches!(inner, Value::List(_)) && self.tree.get(inner, key).is_none();
        let tells_of_loss = match (member.value, inner) {
            (value, _) if self.tree.is_blank(value) => false,
            (Value::False, _) => !key.starts_with("error"),
            _ if key.starts_with("error") => true,
            (Value::Number(count), Value::List(items)) if is_count(key) => {
                self.tree.text(count).parse() != Ok(items.len())
            }
            (Value::String(status), _) => {
                let status = self.tree.text(status);
                !is_aside(key) && (is_failure(status) || is_denial(status) && !self.tree.is_blank(inner))
            }
            (value, _) => value.is_container(),
        };
        is_metadata(key) && !is_field && !tells_of_loss
    }

    /// Whether what stands under a key is about the answer: a complaint, a count, or a word that there is none.
    fn is_remark(&self, member: &Member, id: Id) -> bool {
        let key = self.tree.text(member.key);
        let text = if let Value::String(text) = member.value { self.tree.text(text) } else { "" };
        if member.value.is_container() || text.trim_start().starts_with(['{', '[']) {
            return is_aside(key) && (key.to_lowercase().starts_with("error") || !member.value.is_object());
        }
        if self.shape.alternatives(id).iter().any(|kind| matches!(kind, Kind::List(_))) {
            return is_metadata(key) || is_sentence(text);
        }
        let is_denial_in_metadata = is_metadata(key) && is_sentence(text) && is_denial(text);
        is_aside(key) || says_nothing_is_there(text) || is_denial_in_metadata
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
