//! A model as the Hugging Face libraries save it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokenizers::Tokenizer;

use super::config::Config;
use super::location::Finder;
use super::safetensors::Safetensors;
use super::{Precision, damaged};
use crate::Failure;
use crate::network::Network;
use crate::template::Chat;
use crate::vocabulary::Vocabulary;

pub(crate) struct Folder {
    config: Config,
    tokenizer: PathBuf,
    chat: Chat,
    pub(super) weights: Vec<PathBuf>,
}

#[derive(Deserialize)]
struct Shards {
    weight_map: BTreeMap<String, String>,
}

#[derive(Deserialize)]
struct TokenizerConfig {
    chat_template: Option<Templates>,
    bos_token: Option<Token>,
    eos_token: Option<Token>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Templates {
    One(String),
    Several(Vec<NamedTemplate>),
}

#[derive(Deserialize)]
struct NamedTemplate {
    name: String,
    template: String,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Token {
    Plain(String),
    Detailed { content: String },
}

impl Folder {
    /// The small files come first, so that a model that cannot run is refused before its weights are downloaded.
    pub(super) async fn fetch(finder: &Finder<'_>) -> Result<Self, Failure> {
        let config: Config = read(&finder.required("config.json").await?)?;
        config.architecture()?;
        let settings: TokenizerConfig = read(&finder.required("tokenizer_config.json").await?)?;
        let template = match finder.find("chat_template.jinja").await? {
            Some(path) => Some(std::fs::read_to_string(path)?),
            None => settings.chat_template.and_then(Templates::default),
        };
        let chat = Chat::new(template, settings.bos_token.map(Token::text), settings.eos_token.map(Token::text))?;
        let tokenizer = finder.required("tokenizer.json").await?;
        let mut weights = Vec::from_iter(finder.find("model.safetensors").await?);
        if weights.is_empty() {
            let advice = "it has no model.safetensors; convert its weights, or use a GGUF file";
            let Shards { weight_map } = read(&finder.find("model.safetensors.index.json").await?.ok_or(advice)?)?;
            for shard in weight_map.values().collect::<BTreeSet<_>>() {
                weights.push(finder.required(shard).await?);
            }
        }
        Ok(Self { config, tokenizer, chat, weights })
    }

    pub(super) fn load(&self, precision: Precision) -> Result<(Network, Vocabulary), Failure> {
        let tokenizer = Tokenizer::from_file(&self.tokenizer).map_err(|error| damaged(&self.tokenizer, error))?;
        let architecture = self.config.architecture()?;
        let mut weights = Safetensors::open(&self.weights, architecture.family, precision)?;
        let network = Network::load(architecture, &mut weights)?;
        let vocabulary = Vocabulary::new(tokenizer, &self.chat, self.config.end_tokens(), network.vocabulary_size())?;
        Ok((network, vocabulary))
    }
}

fn read<T: DeserializeOwned>(path: &Path) -> Result<T, Failure> {
    let text = std::fs::read_to_string(path).map_err(|error| damaged(path, error))?;
    serde_json::from_str(text.trim_start_matches('\u{FEFF}')).map_err(|error| damaged(path, error))
}

impl Templates {
    fn default(self) -> Option<String> {
        match self {
            Self::One(template) => Some(template),
            Self::Several(all) => all.into_iter().find(|one| one.name == "default").map(|one| one.template),
        }
    }
}

impl Token {
    fn text(self) -> String {
        let (Self::Plain(content) | Self::Detailed { content }) = self;
        content
    }
}
