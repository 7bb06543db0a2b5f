//! How the compatible servers differ.

use crate::client::{Capabilities, Mode};
use crate::model::schema::Dialect;

pub(super) struct Server {
    name: &'static str,
    pub(super) base_url: &'static str,
    pub(super) url_variable: &'static str,
    pub(super) key_variable: &'static str,
    pub(super) needs_key: bool,
    pub(super) capabilities: Capabilities,
    pub(super) legacy_max_tokens: bool,
    /// It picks among providers, and must be told to pick one that honours the schema.
    pub(super) routes_requests: bool,
}

const OPENAI: Server = Server {
    name: "openai",
    base_url: "https://api.openai.com/v1",
    url_variable: "OPENAI_BASE_URL",
    key_variable: "OPENAI_API_KEY",
    needs_key: true,
    capabilities: Capabilities::structured(Dialect::OpenAi),
    legacy_max_tokens: false,
    routes_requests: false,
};

static OTHERS: [Server; 5] = [
    Server {
        name: "ollama",
        base_url: "http://localhost:11434/v1",
        url_variable: "OLLAMA_BASE_URL",
        key_variable: "OLLAMA_API_KEY",
        needs_key: false,
        capabilities: Capabilities::structured(Dialect::Grammar).without(Mode::Tool),
        legacy_max_tokens: true,
        ..OPENAI
    },
    Server {
        name: "openrouter",
        base_url: "https://openrouter.ai/api/v1",
        url_variable: "OPENROUTER_BASE_URL",
        key_variable: "OPENROUTER_API_KEY",
        legacy_max_tokens: true,
        routes_requests: true,
        ..OPENAI
    },
    Server {
        name: "groq",
        base_url: "https://api.groq.com/openai/v1",
        url_variable: "GROQ_BASE_URL",
        key_variable: "GROQ_API_KEY",
        ..OPENAI
    },
    Server {
        name: "mistral",
        base_url: "https://api.mistral.ai/v1",
        url_variable: "MISTRAL_BASE_URL",
        key_variable: "MISTRAL_API_KEY",
        legacy_max_tokens: true,
        ..OPENAI
    },
    Server {
        name: "deepseek",
        base_url: "https://api.deepseek.com",
        url_variable: "DEEPSEEK_BASE_URL",
        key_variable: "DEEPSEEK_API_KEY",
        capabilities: Capabilities::structured(Dialect::OpenAi).without(Mode::Schema).with_default_mode(Mode::Json),
        legacy_max_tokens: true,
        ..OPENAI
    },
];

impl Server {
    pub(super) fn is_ollama(&self) -> bool {
        self.name == "ollama"
    }

    pub(super) fn named(name: &str) -> &'static Self {
        OTHERS.iter().find(|server| server.name == name).unwrap_or(&OPENAI)
    }

    pub(super) fn at(base_url: &str) -> &'static Self {
        OTHERS.iter().find(|server| base_url.starts_with(server.base_url)).unwrap_or(&OPENAI)
    }
}
