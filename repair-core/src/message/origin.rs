//! What the caller put into a request, apart from our wording of it.

use std::fmt;
use std::sync::Arc;

use super::Input;
use crate::schema::Schema;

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
}

/// Recordings know a request by this, so that they outlive a change to our prompts.
#[cfg_attr(not(feature = "testing"), expect(dead_code, reason = "only recordings read it"))]
pub(crate) struct Origin {
    pub(crate) schema: Schema,
    pub(crate) input: Input,
    pub(crate) examples: Arc<[Example]>,
    pub(crate) instructions: Option<Arc<str>>,
    /// The settings that shape the prompt and are not at their defaults.
    pub(crate) settings: Vec<&'static str>,
    /// The caller's limit, before any doubling.
    pub(crate) max_output_tokens: Option<u32>,
    /// What the caller's wording functions gave, with a placeholder where they repeat our text.
    pub(crate) own_words: Vec<String>,
    /// A recording of version 1 knows the type only by its lines in the system prompt, which may leave some out.
    pub(crate) unabridged_system: Option<String>,
    /// A hash of the reply that this request follows.
    pub(crate) follows: Option<u64>,
    pub(crate) asks_for_fields: bool,
}

/// Requests are equal if they ask the same, however they came about.
impl PartialEq for Origin {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl fmt::Debug for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Origin").finish_non_exhaustive()
    }
}
