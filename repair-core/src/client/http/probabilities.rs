//! What the providers with token probabilities share.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

/// How many of the likeliest tokens are asked for at each place. `null` is among so few wherever its chance matters.
pub(crate) const ALTERNATIVES: u8 = 5;

/// A part of a response that the value does not depend on, and that is passed over if it has another form.
pub(crate) struct Expendable<T>(pub(crate) Option<T>);

impl<T> Default for Expendable<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for Expendable<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let raw = <&RawValue>::deserialize(deserializer)?;
        Ok(Self(serde_json::from_str(raw.get()).ok()))
    }
}
