//! Finds a model's files, in a folder or on the Hugging Face Hub.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use candle_transformers::models::llama::LlamaConfig;
use hf_hub::progress::{DownloadEvent, ProgressEvent, ProgressHandler};
use hf_hub::{HFClient, HFError};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Deserialize;

use super::Failure;

#[derive(Clone)]
pub(super) enum Source {
    Hub(String),
    Folder(PathBuf),
}

pub(super) struct Files {
    pub(super) config: LlamaConfig,
    pub(super) tokenizer: PathBuf,
    pub(super) tokenizer_config: PathBuf,
    pub(super) chat_template: Option<PathBuf>,
    pub(super) weights: Vec<PathBuf>,
}

#[derive(Deserialize)]
struct Architecture {
    model_type: String,
}

#[derive(Deserialize)]
struct Shards {
    weight_map: BTreeMap<String, String>,
}

impl Source {
    pub(super) async fn fetch(&self) -> Result<Files, Failure> {
        let config = std::fs::read(self.required("config.json").await?)?;
        let Architecture { model_type } = serde_json::from_slice(&config)?;
        if model_type != "llama" {
            return Err(format!("its architecture is {model_type}, and only llama is supported").into());
        }
        let mut weights = Vec::from_iter(self.file("model.safetensors").await?);
        if weights.is_empty() {
            let index = self.file("model.safetensors.index.json").await?.ok_or("it has no safetensors weights")?;
            let Shards { weight_map } = serde_json::from_slice(&std::fs::read(index)?)?;
            for shard in weight_map.values().collect::<BTreeSet<_>>() {
                weights.push(self.required(shard).await?);
            }
        }
        Ok(Files {
            config: serde_json::from_slice(&config)?,
            tokenizer: self.required("tokenizer.json").await?,
            tokenizer_config: self.required("tokenizer_config.json").await?,
            chat_template: self.file("chat_template.jinja").await?,
            weights,
        })
    }

    async fn required(&self, file: &str) -> Result<PathBuf, Failure> {
        Ok(self.file(file).await?.ok_or_else(|| format!("it has no {file}"))?)
    }

    async fn file(&self, file: &str) -> Result<Option<PathBuf>, Failure> {
        let (owner, name) = match self {
            Self::Folder(folder) => return Ok(Some(folder.join(file)).filter(|path| path.is_file())),
            Self::Hub(name) => name.split_once('/').ok_or("expected a name such as owner/model")?,
        };
        let style = ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes}")?;
        let bar = Progress(ProgressBar::no_length().with_style(style).with_message(file.to_owned()));
        match HFClient::new()?.model(owner, name).download_file().filename(file).progress(bar).send().await {
            Ok(path) => Ok(Some(path)),
            Err(HFError::EntryNotFound { .. } | HFError::LocalEntryNotFound { .. }) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }
}

struct Progress(ProgressBar);

impl ProgressHandler for Progress {
    fn on_progress(&self, event: &ProgressEvent) {
        let ProgressEvent::Download(event) = event else { return };
        match event {
            DownloadEvent::Start { total_bytes, .. } => self.0.set_length(*total_bytes),
            DownloadEvent::Progress { files } => {
                files.iter().for_each(|file| self.0.set_position(file.bytes_completed))
            }
            DownloadEvent::AggregateProgress { bytes_completed, .. } => self.0.set_position(*bytes_completed),
            DownloadEvent::Complete => self.0.finish_and_clear(),
        }
    }
}
