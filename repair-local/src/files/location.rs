//! Finds a model's files, on disk or on the Hugging Face Hub.

use std::path::PathBuf;
use std::sync::Arc;

use hf_hub::{Cache, Repo, RepoType};

use super::download::download;
use crate::Failure;

/// Is told a file's name, its bytes so far and its size.
pub type DownloadHook = Arc<dyn Fn(&str, u64, u64) + Send + Sync>;

/// Where a model's files are.
#[derive(Clone, Debug)]
pub enum Location {
    /// On the Hugging Face Hub: `owner/model`, or `owner/model/file.gguf`. `owner/model@revision` pins a commit or a tag.
    Hub(String),
    /// A folder with `config.json`, `tokenizer.json`, a chat template and safetensors weights.
    Folder(PathBuf),
    /// A GGUF file, which also holds its tokenizer and chat template.
    Gguf(PathBuf),
}

pub(super) struct Finder<'a> {
    pub(super) location: &'a Location,
    pub(super) on_download: Option<&'a DownloadHook>,
    pub(super) may_download: bool,
}

impl Finder<'_> {
    /// The file, if the location names one.
    pub(super) async fn gguf(&self) -> Result<Option<PathBuf>, Failure> {
        match self.location {
            Location::Gguf(path) => Ok(Some(path.clone())),
            Location::Folder(_) => Ok(None),
            Location::Hub(name) => match name.splitn(3, '/').nth(2) {
                Some(file) => Ok(Some(self.required(file).await?)),
                None => Ok(None),
            },
        }
    }

    pub(super) async fn required(&self, file: &str) -> Result<PathBuf, Failure> {
        let advice = match self.location {
            Location::Hub(_) => "check the name, and name a GGUF file as owner/model/file.gguf",
            _ => "check the folder, and open a GGUF file with Local::from_gguf",
        };
        Ok(self.find(file).await?.ok_or_else(|| format!("it has no {file}; {advice}"))?)
    }

    pub(super) async fn find(&self, file: &str) -> Result<Option<PathBuf>, Failure> {
        let name = match self.location {
            Location::Hub(name) => name,
            Location::Folder(path) | Location::Gguf(path) => {
                return Ok(Some(path.join(file)).filter(|path| path.is_file()));
            }
        };
        let [owner, model, ..] = name.split('/').collect::<Vec<_>>()[..] else {
            return Err("expected a name such as owner/model; a file is opened with Local::from_gguf".into());
        };
        let (model, revision) = model.split_once('@').unwrap_or((model, "main"));
        let name = format!("{owner}/{model}");
        let repository = Repo::with_revision(name.clone(), RepoType::Model, revision.to_owned());
        let cache = std::env::var_os("HF_HUB_CACHE").map_or_else(Cache::from_env, |folder| Cache::new(folder.into()));
        let cached = cache.repo(repository.clone()).get(file);
        if cached.is_some() || !self.may_download {
            return Ok(cached);
        }
        let advise = |error| format!("{error}; check the name, and set HF_TOKEN if the model is gated").into();
        download(&cache, &name, &repository, file, self.on_download).await.map_err(advise)
    }
}
