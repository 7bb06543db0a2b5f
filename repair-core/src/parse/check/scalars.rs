//! `Repairable` for types without parts.

use std::borrow::Cow;

use super::{Checker, Repairable, Subtree, TreeDecoder};
use crate::model::rules::{Number, Scalar, ToNumber, for_numbers};

macro_rules! scalars {
    ($($ty:ty),* => |$value:ident| $scalar:expr) => {$(
        impl Repairable for $ty {
            fn __scalar(&self) -> Option<Scalar<'_>> {
                let $value = self;
                Some($scalar)
            }
        }
    )*};
}

macro_rules! number {
    ($ty:ty) => {
        scalars!($ty => |number| Scalar::Number(number.to_number()));
    };
}
for_numbers!(number);

scalars!(bool => |value| Scalar::Bool(*value));
scalars!(() => |_unit| Scalar::Null);
scalars!(String, Box<str>, Cow<'static, str> => |text| Scalar::Text(Cow::Borrowed(text)));
scalars!(std::path::PathBuf => |path| Scalar::Text(path.to_string_lossy()));
scalars!(char, std::net::SocketAddr, std::net::SocketAddrV4, std::net::SocketAddrV6 =>
    |value| Scalar::Text(value.to_string().into())
);

// These two exist only with serde's `rc` feature, which is the user's to turn on.
macro_rules! shared_strings {
    ($($ty:ty),*) => {$(
        impl Repairable for $ty where for<'de> $ty: serde::Deserialize<'de> {
            fn __scalar(&self) -> Option<Scalar<'_>> {
                Some(Scalar::Text(Cow::Borrowed(self)))
            }
        }
    )*};
}
shared_strings!(std::rc::Rc<str>, std::sync::Arc<str>);

impl Repairable for std::time::Duration {}
impl Repairable for std::time::SystemTime {}
impl<T: ?Sized + 'static> Repairable for std::marker::PhantomData<T> {}

macro_rules! formatted {
    ($($ty:ty: $format:literal),* $(,)?) => {$(
        impl Repairable for $ty {
            fn __check_parts(part: &Subtree, parts: &mut TreeDecoder<'_, '_>) -> Option<Self> {
                parts.formatted(part, $format)
            }

            fn __scalar(&self) -> Option<Scalar<'_>> {
                Some(Scalar::Text(self.to_string().into()))
            }
        }
    )*};
}
formatted!(std::net::IpAddr: "ip", std::net::Ipv4Addr: "ipv4", std::net::Ipv6Addr: "ipv6");

#[cfg(feature = "chrono")]
formatted! {
    chrono::NaiveDate: "date",
    chrono::NaiveTime: "partial-time",
    chrono::NaiveDateTime: "partial-date-time",
    chrono::DateTime<chrono::Utc>: "date-time",
    chrono::DateTime<chrono::FixedOffset>: "date-time",
}

#[cfg(feature = "chrono")]
scalars!(chrono::Weekday => |day| Scalar::Text(day.to_string().into()));

#[cfg(feature = "jiff")]
formatted! {
    jiff::civil::Date: "date",
    jiff::civil::Time: "partial-time",
    jiff::civil::DateTime: "partial-date-time",
    jiff::Timestamp: "date-time",
    jiff::Zoned: "zoned-date-time",
    jiff::SignedDuration: "duration",
    jiff::Span: "duration",
}

#[cfg(feature = "uuid")]
formatted!(uuid::Uuid: "uuid");

#[cfg(feature = "url")]
formatted!(url::Url: "uri");

impl Repairable for serde_json::Number {
    fn __scalar(&self) -> Option<Scalar<'_>> {
        Number::parse(&self.to_string()).map(Scalar::Number)
    }
}

impl Repairable for serde_json::Value {
    fn __check(&self, checker: &mut Checker<'_>) {
        match self {
            _ if checker.gathered.is_none() => {}
            Self::Array(items) => items.iter().for_each(|item| checker.visit(item)),
            Self::Object(members) => members.__check(checker),
            _ => {}
        }
    }

    fn __scalar(&self) -> Option<Scalar<'_>> {
        match self {
            Self::Null => Some(Scalar::Null),
            Self::Bool(value) => value.__scalar(),
            Self::Number(number) => number.__scalar(),
            Self::String(text) => text.__scalar(),
            Self::Array(_) | Self::Object(_) => None,
        }
    }
}

impl Repairable for serde_json::Map<String, serde_json::Value> {
    fn __check(&self, checker: &mut Checker<'_>) {
        if checker.gathered.is_some() {
            self.values().for_each(|value| checker.visit(value));
        }
    }
}
