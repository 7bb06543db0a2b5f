//! The common case, told quickly: a value that fits as it is, and so needs no copy, no path and no trial.

use super::Aligner;
use crate::model::json::short_number;
use crate::model::schema::{Field, Id, Kind, Object};
use crate::parse::read::{Member, Value};

impl Aligner<'_, '_> {
    /// `false` says only that the value needs a closer look.
    #[inline(always)]
    pub(crate) fn is_plain(&self, value: Value, mut id: Id) -> bool {
        loop {
            let node = &self.shape[id];
            match (&node.kind, value) {
                _ if self.has_own_rules(node) => return false,
                (Kind::Nullable(_), Value::Null) => return true,
                (Kind::Ref(inner), _) => id = *inner,
                (Kind::Nullable(inner), _) if !self.means_none(value, *inner) => id = *inner,
                (Kind::List(item), Value::List(items)) => return self.are_plain_items(self.tree.members(items), *item),
                (Kind::Object(object), Value::Object(members)) => {
                    return self.are_plain_fields(self.tree.members(members), object);
                }
                (kind, _) => return self.is_plain_scalar(value, kind),
            }
        }
    }

    #[inline(always)]
    pub(super) fn is_plain_scalar(&self, value: Value, kind: &Kind) -> bool {
        match (kind, value) {
            (Kind::Text { format: None }, Value::String(_)) | (Kind::Bool, Value::True | Value::False) => true,
            (Kind::Integer { max, .. }, Value::Number(text)) => short_number(self.tree.bytes(text))
                .is_some_and(|(units, scale)| scale == 0 && u128::from(units) <= *max),
            (Kind::Float { .. }, Value::Number(text)) => {
                text.len() < 30 && self.tree.bytes(text).iter().all(|byte| *byte <= b'9')
            }
            (Kind::Words(words), Value::String(text)) => words.iter().any(|word| self.tree.is(text, &word.name.text)),
            _ => false,
        }
    }

    fn are_plain_items(&self, items: &[Member], item: Id) -> bool {
        for member in items {
            if !self.is_plain(member.value, item) {
                return false;
            }
        }
        true
    }

    fn are_plain_fields(&self, members: &[Member], Object { fields, .. }: &Object) -> bool {
        let is_in_place = |(member, field): (&Member, &Field)| self.tree.is(member.key, &field.name.text);
        if members.len() != fields.len() || !members.iter().zip(fields).all(is_in_place) {
            return self.are_plain_in_any_order(members, fields);
        }
        for (member, field) in members.iter().zip(fields) {
            if !self.is_plain(member.value, field.shape) {
                return false;
            }
        }
        true
    }

    #[inline(never)]
    fn are_plain_in_any_order(&self, members: &[Member], fields: &[Field]) -> bool {
        if fields.len() > u64::BITS as usize {
            return false;
        }
        let mut seen = 0u64;
        for (place, member) in members.iter().enumerate() {
            let is_named = |field: &Field| self.tree.is(member.key, &field.name.text);
            let index =
                if fields.get(place).is_some_and(is_named) { Some(place) } else { fields.iter().position(is_named) };
            match index {
                Some(index) if seen >> index & 1 == 0 && self.is_plain(member.value, fields[index].shape) => {
                    seen |= 1 << index
                }
                _ => return false,
            }
        }
        let is_met = |(index, field): (usize, &Field)| seen >> index & 1 == 1 || !(field.required || field.key_needed);
        members.len() == fields.len() || fields.iter().enumerate().all(is_met)
    }
}
