//! Finds a model's files, on disk or on the Hugging Face Hub.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use hf_hub::api::tokio::{ApiBuilder, ApiError, Progress};
use hf_hub::{Cache, Repo, RepoType};
use reqwest::StatusCode;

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
        let repository = Repo::with_revision(format!("{owner}/{model}"), RepoType::Model, revision.to_owned());
        let cache = std::env::var_os("HF_HUB_CACHE").map_or_else(Cache::from_env, |folder| Cache::new(folder.into()));
        let cached = cache.repo(repository.clone()).get(file);
        if cached.is_some() || !self.may_download {
            return Ok(cached);
        }
        let token = std::env::var("HF_TOKEN").ok().or_else(|| Cache::from_env().token());
        let hub = ApiBuilder::from_env().with_cache_dir(cache.path().clone()).with_token(token).build()?;
        let download = Download { hook: self.on_download.cloned(), file: file.into(), counts: Arc::default() };
        match hub.repo(repository).download_with_progress(file, download).await {
            Ok(path) => Ok(Some(path)),
            Err(ApiError::RequestError(error)) if error.status() == Some(StatusCode::NOT_FOUND) => Ok(None),
            Err(error) => Err(format!("{error}; check the name, and set HF_TOKEN if the model is gated").into()),
        }
    }
}

/// Each piece of a file that is downloaded at once has a clone.
#[derive(Clone)]
struct Download {
    hook: Option<DownloadHook>,
    file: Arc<str>,
    counts: Arc<Counts>,
}

#[derive(Default)]
struct Counts {
    done: AtomicU64,
    size: AtomicU64,
}

impl Progress for Download {
    async fn init(&mut self, size: usize, _: &str) {
        self.counts.size.store(size as u64, Ordering::Relaxed);
    }

    async fn update(&mut self, more: usize) {
        let done = self.counts.done.fetch_add(more as u64, Ordering::Relaxed) + more as u64;
        if let Some(hook) = &self.hook {
            hook(&self.file, done, self.counts.size.load(Ordering::Relaxed));
        }
    }

    async fn finish(&mut self) {}
}
