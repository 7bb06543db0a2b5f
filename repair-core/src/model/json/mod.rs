//! An owned JSON value that keeps key order, repeated keys and digits.
//!
//! `serde_json::Value` keeps those only under features that would change the user's own program.

mod numeral;

use std::collections::HashMap;
use std::fmt::{self, Write};
use std::mem::discriminant;

use serde::ser::{Error, Serialize, Serializer};

pub(crate) use self::numeral::{Numeral, is_number, is_rounded_as_float, number_len, short_number};
use crate::model::path::{Path, Segment};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Json {
    Null,
    Bool(bool),
    /// As written, so it may be a token that JSON forbids, such as `NaN`.
    Number(String),
    String(String),
    List(Vec<Json>),
    Object(Vec<(String, Json)>),
}

/// A key or index, and what each of several values has there.
type Children<'a> = (Segment, Vec<Option<&'a Json>>);

impl Json {
    pub(crate) fn object<'a>(members: impl IntoIterator<Item = (&'a str, Json)>) -> Self {
        Self::Object(members.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
    }

    pub(crate) fn get(&self, key: &str) -> Option<&Self> {
        let Self::Object(members) = self else { return None };
        members.iter().find(|(name, _)| name == key).map(|(_, value)| value)
    }

    pub(crate) fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    pub(crate) fn as_list(&self) -> Option<&Vec<Self>> {
        if let Self::List(items) = self { Some(items) } else { None }
    }

    pub(crate) fn child(&self, segment: &Segment) -> Option<&Self> {
        match self {
            Self::List(items) => items.get(segment.index()?),
            _ => self.get(segment.key()?),
        }
    }

    /// The items of a list or the members of an object, each with its place.
    pub(crate) fn children(&self) -> Vec<(Segment, &Self)> {
        match self {
            Self::List(items) => items.iter().enumerate().map(|(at, item)| (Segment::Index(at), item)).collect(),
            Self::Object(members) => members.iter().map(|(key, value)| (Segment::Key(key.clone()), value)).collect(),
            _ => Vec::new(),
        }
    }

    /// The last item or member.
    pub(crate) fn last_mut(&mut self) -> Option<&mut Self> {
        match self {
            Self::List(items) => items.last_mut(),
            Self::Object(members) => members.last_mut().map(|(_, value)| value),
            _ => None,
        }
    }

    /// Takes the last item or member off.
    pub(crate) fn pop(&mut self) {
        match self {
            Self::List(items) => drop(items.pop()),
            Self::Object(members) => drop(members.pop()),
            _ => {}
        }
    }

    pub(crate) fn is_container(&self) -> bool {
        matches!(self, Self::List(_) | Self::Object(_))
    }

    /// Whether it is `null`, or a string, list or object with nothing in it.
    pub(crate) fn is_blank(&self) -> bool {
        match self {
            Self::Null => true,
            Self::Bool(_) | Self::Number(_) => false,
            Self::String(text) => text.is_empty(),
            Self::List(items) => items.is_empty(),
            Self::Object(members) => members.is_empty(),
        }
    }

    /// Adds the text of every string and number inside.
    pub(crate) fn gather_scalars(&self, all: &mut Vec<String>) {
        match self {
            Self::Null | Self::Bool(_) => {}
            Self::Number(text) | Self::String(text) => all.push(text.clone()),
            Self::List(items) => items.iter().for_each(|item| item.gather_scalars(all)),
            Self::Object(members) => members.iter().for_each(|(_, value)| value.gather_scalars(all)),
        }
    }

    pub(crate) fn at(&self, path: &Path) -> Option<&Self> {
        path.0.iter().try_fold(self, Self::child)
    }

    /// Sets a member of an object.
    pub(crate) fn insert(&mut self, key: &str, value: impl Into<Self>) {
        if let Some(slot) = self.slot(&Segment::Key(key.to_owned())) {
            *slot = value.into();
        }
    }

    pub(crate) fn remove(&mut self, key: &str) {
        if let Self::Object(members) = self {
            members.retain(|(name, _)| name != key);
        }
    }

    /// The place at `path`, made as `null` if it is a key that its object lacks.
    pub(crate) fn slot_at(&mut self, path: &Path) -> Option<&mut Self> {
        path.0.iter().try_fold(self, Self::slot)
    }

    fn slot(&mut self, segment: &Segment) -> Option<&mut Self> {
        match self {
            Self::List(items) => items.get_mut(segment.index()?),
            Self::Object(members) => {
                let key = segment.key()?;
                let index = members.iter().position(|(name, _)| name == key).unwrap_or_else(|| {
                    members.push((key.to_owned(), Self::Null));
                    members.len() - 1
                });
                Some(&mut members[index].1)
            }
            _ => None,
        }
    }

    /// If all the values are objects, or all are lists: each key or index that any has, and what each has there.
    pub(crate) fn zip_children<'a>(values: &[&'a Self]) -> Option<Vec<Children<'a>>> {
        let mut rows = Vec::<Children<'a>>::new();
        let mut places = HashMap::new();
        for (column, value) in values.iter().enumerate() {
            if !value.is_container() || discriminant(*value) != discriminant(values[0]) {
                return None;
            }
            for (segment, child) in value.children() {
                let row = *places.entry(segment).or_insert_with_key(|segment| {
                    rows.push((segment.clone(), vec![None; values.len()]));
                    rows.len() - 1
                });
                rows[row].1[column] = Some(child);
            }
        }
        Some(rows)
    }

    /// A text that is the same for equal values, whatever their key order and spelling of numbers.
    pub(crate) fn canonical(&self) -> String {
        self.clone().normalized().to_string()
    }

    fn normalized(self) -> Self {
        match self {
            Self::Number(text) => Self::Number(Numeral::parse(&text).map_or(text, |numeral| numeral.to_string())),
            Self::List(items) => Self::List(items.into_iter().map(Self::normalized).collect()),
            Self::Object(members) => {
                let mut members: Vec<_> = members.into_iter().map(|(key, value)| (key, value.normalized())).collect();
                members.sort_by(|a, b| a.0.cmp(&b.0));
                Self::Object(members)
            }
            other => other,
        }
    }

    pub(crate) fn to_value(&self) -> serde_json::Value {
        use serde_json::Value;
        match self {
            Self::Null => Value::Null,
            Self::Bool(value) => Value::Bool(*value),
            Self::Number(text) => text.parse().map_or(Value::Null, Value::Number),
            Self::String(text) => text.as_str().into(),
            Self::List(items) => items.iter().map(Self::to_value).collect(),
            Self::Object(members) => members.iter().map(|(key, value)| (key.clone(), value.to_value())).collect(),
        }
    }
}

impl From<&serde_json::Value> for Json {
    fn from(value: &serde_json::Value) -> Self {
        use serde_json::Value;
        match value {
            Value::Null => Self::Null,
            Value::Bool(value) => Self::Bool(*value),
            Value::Number(number) => Self::Number(number.to_string()),
            Value::String(text) => text.as_str().into(),
            Value::Array(items) => items.iter().collect(),
            Value::Object(members) => Self::object(members.iter().map(|(key, value)| (key.as_str(), value.into()))),
        }
    }
}

impl From<&str> for Json {
    fn from(text: &str) -> Self {
        Self::String(text.to_owned())
    }
}

impl<T: Into<Json>> FromIterator<T> for Json {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}

/// One line, with a space after each comma and colon, as models write it. `{:#}` leaves the spaces out.
impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let quoted = |text: &str| serde_json::to_string(text).map_err(|_| fmt::Error);
        let space = if f.alternate() { "" } else { " " };
        let comma = |index| if index == 0 { ["", ""] } else { [",", space] };
        match self {
            Self::Null => f.write_str("null"),
            Self::Bool(value) => write!(f, "{value}"),
            Self::Number(text) => f.write_str(text),
            Self::String(text) => f.write_str(&quoted(text)?),
            Self::List(items) => {
                f.write_char('[')?;
                for (index, item) in items.iter().enumerate() {
                    comma(index).into_iter().try_for_each(|part| f.write_str(part))?;
                    item.fmt(f)?;
                }
                f.write_char(']')
            }
            Self::Object(members) => {
                f.write_char('{')?;
                for (index, (key, value)) in members.iter().enumerate() {
                    comma(index).into_iter().try_for_each(|part| f.write_str(part))?;
                    write!(f, "{}:{space}", quoted(key)?)?;
                    value.fmt(f)?;
                }
                f.write_char('}')
            }
        }
    }
}

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_unit(),
            Self::Bool(value) => serializer.serialize_bool(*value),
            Self::Number(text) => text.parse::<serde_json::Number>().map_err(S::Error::custom)?.serialize(serializer),
            Self::String(text) => serializer.serialize_str(text),
            Self::List(items) => serializer.collect_seq(items),
            Self::Object(members) => serializer.collect_map(members.iter().map(|(key, value)| (key, value))),
        }
    }
}
