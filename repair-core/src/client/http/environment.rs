//! Settings from environment variables. A blank variable counts as unset.

use crate::client::ClientError;
pub(crate) use crate::client::from_name::variable;

pub(crate) fn required(names: &[&str], what: &str) -> Result<String, ClientError> {
    variable(names).ok_or_else(|| ClientError::config(format!("set {} to {what}", names.join(" or "))))
}

pub(crate) fn model_from_env(own_variable: &str) -> Result<String, ClientError> {
    required(&[own_variable, "MODEL_NAME"], "the model's name")
}
