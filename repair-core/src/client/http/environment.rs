//! Settings from environment variables. A blank variable counts as unset.

use crate::client::ClientError;

/// The first of these that is set.
pub(crate) fn variable(names: &[&str]) -> Option<String> {
    let values = names.iter().filter_map(|name| std::env::var(name).ok());
    values.map(|value| value.trim().to_owned()).find(|value| !value.is_empty())
}

pub(crate) fn required(names: &[&str], what: &str) -> Result<String, ClientError> {
    variable(names).ok_or_else(|| ClientError::config(format!("set {} to {what}", names.join(" or "))))
}

pub(crate) fn model_from_env(own_variable: &str) -> Result<String, ClientError> {
    required(&[own_variable, "MODEL_NAME"], "the model's name")
}
