use super::{Client, ClientError};
use crate::text::{one_of, quote};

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
        "local" => Ok(Box::new(super::Local::new(model))),
        _ => Err(ClientError::config(format!("{provider} needs the `{feature}` feature of repair-core"))),
    }
}
