//! What the caller put into a request, apart from our wording of it.

use std::fmt;
use std::sync::Arc;

use serde_json::Value;

use super::Input;
use crate::model::rules::Locale;
use crate::model::schema::Schema;

/// A worked example.
#[derive(Clone)]
pub(crate) struct Example {
    pub(crate) input: Input,
    /// The value, or why it does not serialize.
    pub(crate) json: Result<String, String>,
}

impl Example {
    pub(crate) fn new(input: Input, value: &(impl serde::Serialize + ?Sized)) -> Self {
        Self { input, json: serde_json::to_string(value).map_err(|error| error.to_string()) }
    }

    /// With its keys sorted, since a hash map serializes in another order each run.
    pub(crate) fn sorted_value(&self) -> Value {
        let mut value: Value = serde_json::from_str(self.json.as_deref().unwrap_or_default()).unwrap_or_default();
        value.sort_all_objects();
        value
    }
}

/// Recordings know a request by this, so that they outlive a change to our prompts.
#[cfg_attr(
    not(all(feature = "testing", feature = "local")),
    expect(dead_code, reason = "only recordings and the in-process model read it")
)]
pub(crate) struct Origin {
    pub(crate) schema: Schema,
    pub(crate) input: Input,
    pub(crate) examples: Arc<[Example]>,
    pub(crate) instructions: Option<String>,
    /// The settings that shape the prompt and are not at their defaults.
    pub(crate) settings: Vec<&'static str>,
    /// The caller's limit, before any doubling.
    pub(crate) max_output_tokens: Option<u32>,
    /// What the caller's wording functions gave, with a placeholder where they repeat our text.
    pub(crate) own_words: Vec<String>,
    /// A hash of the reply that this request follows.
    pub(crate) follows: Option<u64>,
    pub(crate) asks_for_fields: bool,
    /// The type of the whole reply, if nothing stands around its value, and how the input is read.
    pub(crate) bare_type: Option<(Schema, Locale)>,
}

impl fmt::Debug for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Origin").finish_non_exhaustive()
    }
}
