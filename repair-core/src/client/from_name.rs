use super::{Client, ClientError};
use crate::util::text::{one_of, quote};

/// Each provider, and the feature that brings its client.
const FEATURES: [(&str, &str); 9] = [
    ("openai", "openai"),
    ("anthropic", "anthropic"),
    ("gemini", "gemini"),
    ("ollama", "openai"),
    ("openrouter", "openai"),
    ("groq", "openai"),
    ("deepseek", "openai"),
    ("mistral", "openai"),
    ("local", "local"),
];

/// The providers that can be chosen by the environment alone: the variable of the model, and those that show that the
/// provider is meant.
const VARIABLES: [(&str, &str, &[&str]); 3] = [
    ("openai", "OPENAI_MODEL", &["OPENAI_API_KEY", "OPENAI_BASE_URL"]),
    ("anthropic", "ANTHROPIC_MODEL", &["ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"]),
    ("gemini", "GEMINI_MODEL", &["GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GEMINI_BASE_URL"]),
];

/// The [name](from_name) that the environment gives: `REPAIR_MODEL`; else `OPENAI_MODEL`, `ANTHROPIC_MODEL` or
/// `GEMINI_MODEL`; else `MODEL_NAME` at the provider whose key or address is set.
pub fn name_from_env() -> Option<String> {
    let by_own_variable =
        || VARIABLES.iter().find_map(|(name, model, _)| Some(format!("{name}/{}", variable(&[model])?)));
    let by_shared_variable = || {
        let (name, ..) = VARIABLES.iter().find(|(.., signs)| variable(signs).is_some())?;
        Some(format!("{name}/{}", variable(&["MODEL_NAME"])?))
    };
    variable(&["REPAIR_MODEL"]).or_else(by_own_variable).or_else(by_shared_variable)
}

/// The first of these variables that is set. A blank one counts as unset.
pub(crate) fn variable(names: &[&str]) -> Option<String> {
    let values = names.iter().filter_map(|name| std::env::var(name).ok());
    values.map(|value| value.trim().to_owned()).find(|value| !value.is_empty())
}

/// The client for `"provider/model"`, with its key and address from the environment.
///
/// The providers are `openai`, `anthropic`, `gemini`, `ollama`, `openrouter`, `groq`, `deepseek`, `mistral` and `local`.
///
/// ```no_run
/// let extractor = repair_core::Extractor::new(repair_core::client::from_name("ollama/llama3.2")?);
/// # Ok::<(), repair_core::ClientError>(())
/// ```
///
/// # Errors
///
/// A [`Config`](super::ClientErrorKind::Config) error that names the missing variable or feature.
pub fn from_name(name: &str) -> Result<Box<dyn Client>, ClientError> {
    let (provider, model) = name.trim().split_once('/').unwrap_or_default();
    let Some((_, feature)) = FEATURES.iter().find(|(known, _)| *known == provider && !model.is_empty()) else {
        let providers = one_of(FEATURES.map(|(provider, _)| provider.to_owned()));
        return Err(ClientError::config(format!("expected provider/model with {providers}, got {}", quote(name))));
    };
    match *feature {
        #[cfg(feature = "openai")]
        "openai" => Ok(Box::new(super::OpenAi::for_provider(provider, model)?)),
        #[cfg(feature = "anthropic")]
        "anthropic" => Ok(Box::new(super::Anthropic::for_model(model)?)),
        #[cfg(feature = "gemini")]
        "gemini" => Ok(Box::new(super::Gemini::for_model(model)?)),
        #[cfg(feature = "local")]
        "local" => Ok(Box::new(super::Local::from_name(model))),
        _ => Err(ClientError::config(format!("{provider} needs the `{feature}` feature of repair-core"))),
    }
}
