//! The tree as a `serde::Deserializer`, so that the user's own `Deserialize` builds the value.

use std::convert::Infallible;
use std::fmt;

use serde::de::value::BorrowedStrDeserializer;
use serde::de::{self, DeserializeSeed, Deserializer, Visitor};
use serde::forward_to_deserialize_any;

use crate::model::json::short_number;
use crate::parse::read::{Member, Tree, Value};

/// Why decoding failed. Without a message, it met a value whose issue is already reported.
#[derive(Debug)]
pub struct DecodeError(pub(super) Option<Box<str>>);

impl fmt::Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.as_deref().unwrap_or(REPORTED))
    }
}

/// Survives a `Deserialize` that rewraps errors through `Display`.
const REPORTED: &str = "a value with an issue of its own";

impl std::error::Error for DecodeError {}

impl de::Error for DecodeError {
    #[cold]
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self(Some(message.to_string()).filter(|message| !message.contains(REPORTED)).map(Into::into))
    }
}

type Result<T> = std::result::Result<T, DecodeError>;

#[derive(Clone, Copy, Debug)]
pub struct Decoder<'de> {
    pub(crate) tree: &'de Tree<'de>,
    pub(crate) value: Value,
}

impl<'de> Decoder<'de> {
    #[inline]
    fn number<N: std::str::FromStr>(self) -> Option<N> {
        let Value::Number(text) = self.value else { return None };
        self.tree.text(text).parse().ok()
    }

    #[inline]
    fn short_number(self) -> Option<(u64, usize)> {
        if let Value::Number(text) = self.value { short_number(self.tree.bytes(text)) } else { None }
    }

    #[inline]
    fn unsigned(self) -> Option<u64> {
        self.short_number().filter(|(_, scale)| *scale == 0).map(|(units, _)| units).or_else(|| self.number())
    }

    /// Both parts of a short number are exact as floats, so their quotient is rounded rightly.
    #[inline]
    fn float(self) -> Option<f64> {
        const POWERS: [f64; 14] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13];
        self.short_number().and_then(|(units, scale)| Some(units as f64 / POWERS.get(scale)?)).or_else(|| self.number())
    }

    #[cold]
    fn mismatch(self, expected: &dyn de::Expected) -> DecodeError {
        let Err(error) = self.deserialize_any(Refusal(expected));
        error
    }

    #[inline]
    fn members(self, span: crate::parse::read::Run) -> Members<'de> {
        Members { tree: self.tree, rest: self.tree.members(span).iter(), value: Value::Null }
    }
}

macro_rules! numbers {
    ($read:ident: $($method:ident $visit:ident)*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            match self.$read() {
                Some(number) => visitor.$visit(number),
                None => self.deserialize_any(visitor),
            }
        }
    )*};
}

impl<'de> Deserializer<'de> for Decoder<'de> {
    type Error = DecodeError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.value {
            Value::Null => visitor.visit_unit(),
            Value::True | Value::False => visitor.visit_bool(self.value == Value::True),
            Value::String(text) => visitor.visit_borrowed_str(self.tree.text(text)),
            Value::Number(_) => match (self.number(), self.number::<i64>()) {
                (Some(unsigned), _) => visitor.visit_u64(unsigned),
                // `-0` is a float, as it is to `serde_json`.
                (_, Some(negative @ ..0)) => visitor.visit_i64(negative),
                _ => visitor.visit_f64(self.number().ok_or(DecodeError(None))?),
            },
            Value::List(items) => visitor.visit_seq(self.members(items)),
            Value::Object(members) => visitor.visit_map(self.members(members)),
            Value::Word(_) | Value::Invalid(_) => Err(DecodeError(None)),
        }
    }

    numbers! {
        unsigned: deserialize_u8 visit_u64 deserialize_u16 visit_u64 deserialize_u32 visit_u64 deserialize_u64 visit_u64
    }
    numbers! {
        number: deserialize_i8 visit_i64 deserialize_i16 visit_i64 deserialize_i32 visit_i64 deserialize_i64 visit_i64
        deserialize_u128 visit_u128 deserialize_i128 visit_i128 deserialize_f32 visit_f32
    }
    numbers!(float: deserialize_f64 visit_f64);

    #[inline]
    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.value {
            Value::String(text) => visitor.visit_borrowed_str(self.tree.text(text)),
            _ => self.deserialize_any(visitor),
        }
    }

    #[inline]
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.value == Value::Null { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &'static str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_struct<V: Visitor<'de>>(self, _: &'static str, _: &[&str], visitor: V) -> Result<V::Value> {
        match self.value {
            Value::Object(members) => visitor.visit_map(self.members(members)),
            Value::List(items) => visitor.visit_seq(self.members(items)),
            _ => Err(self.mismatch(&visitor)),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &'static str, variants: &[&str], visitor: V) -> Result<V::Value> {
        match self.value {
            Value::String(text) => visitor.visit_enum(BorrowedStrDeserializer::new(self.tree.text(text))),
            Value::Object(members) => {
                // A flattened enum shares its object with other fields.
                let members = self.tree.members(members);
                let at = members.iter().position(|member| variants.contains(&self.tree.text(member.key))).unwrap_or(0);
                let variant = Members { tree: self.tree, rest: members[at..].iter(), value: Value::Null };
                visitor.visit_enum(de::value::MapAccessDeserializer::new(variant))
            }
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }

    forward_to_deserialize_any! {
        bool char str bytes byte_buf unit unit_struct seq tuple tuple_struct map identifier
    }
}

/// Takes no value, and names what another visitor expects. It spares each struct a copy of `deserialize_any`.
struct Refusal<'a>(&'a dyn de::Expected);

impl Visitor<'_> for Refusal<'_> {
    type Value = Infallible;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

struct Members<'de> {
    tree: &'de Tree<'de>,
    rest: std::slice::Iter<'de, Member>,
    /// That of the key that was handed out last.
    value: Value,
}

impl<'de> de::SeqAccess<'de> for Members<'de> {
    type Error = DecodeError;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        self.rest.next().map(|item| seed.deserialize(Decoder { tree: self.tree, value: item.value })).transpose()
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.rest.len())
    }
}

impl<'de> de::MapAccess<'de> for Members<'de> {
    type Error = DecodeError;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let Some(member) = self.rest.next() else { return Ok(None) };
        self.value = member.value;
        seed.deserialize(KeyDecoder(self.tree.text(member.key))).map(Some)
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        seed.deserialize(Decoder { tree: self.tree, value: self.value })
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.rest.len())
    }
}

/// A key, which is a string in JSON whatever it is in Rust.
pub(super) struct KeyDecoder<'de>(pub(super) &'de str);

macro_rules! parsed_keys {
    ($($method:ident $visit:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            match self.0.parse() {
                Ok(key) => visitor.$visit(key),
                Err(_) => self.deserialize_any(visitor),
            }
        }
    )*};
}

impl<'de> Deserializer<'de> for KeyDecoder<'de> {
    type Error = DecodeError;

    #[inline]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_borrowed_str(self.0)
    }

    parsed_keys! {
        deserialize_u8 visit_u64 deserialize_u16 visit_u64 deserialize_u32 visit_u64 deserialize_u64 visit_u64
        deserialize_i8 visit_i64 deserialize_i16 visit_i64 deserialize_i32 visit_i64 deserialize_i64 visit_i64
        deserialize_u128 visit_u128 deserialize_i128 visit_i128 deserialize_bool visit_bool
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &'static str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &'static str, _: &[&str], visitor: V) -> Result<V::Value> {
        visitor.visit_enum(BorrowedStrDeserializer::new(self.0))
    }

    forward_to_deserialize_any! {
        f32 f64 char str string bytes byte_buf option unit unit_struct seq tuple tuple_struct map struct identifier
        ignored_any
    }
}

/// Learns the keys that a struct takes, without any data.
pub(super) struct KeyProbe<'a>(pub(super) &'a mut Vec<&'static str>);

impl<'de> Deserializer<'de> for KeyProbe<'_> {
    type Error = DecodeError;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value> {
        Err(DecodeError(None))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        keys: &'static [&'static str],
        _: V,
    ) -> Result<V::Value> {
        self.0.extend(keys);
        Err(DecodeError(None))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        keys: &'static [&'static str],
        v: V,
    ) -> Result<V::Value> {
        self.deserialize_struct(name, keys, v)
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf option unit unit_struct
        newtype_struct seq tuple tuple_struct map identifier ignored_any
    }
}
