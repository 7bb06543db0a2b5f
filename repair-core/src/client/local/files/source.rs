//! Finds a model's files, on disk or on the Hugging Face Hub.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use hf_hub::progress::{DownloadEvent, ProgressEvent, ProgressHandler};
use hf_hub::{HFClient, HFError};

use crate::client::local::Failure;

/// Is told a file's name, its bytes so far and its size.
pub(crate) type DownloadHook = Arc<dyn Fn(&str, u64, u64) + Send + Sync>;

#[derive(Clone, Debug)]
pub(crate) enum Source {
    /// `owner/model`, or `owner/model/file.gguf`.
    Hub(String),
    Folder(PathBuf),
    Gguf(PathBuf),
}

pub(super) struct Finder<'a> {
    pub(super) source: &'a Source,
    pub(super) on_download: Option<&'a DownloadHook>,
}

impl Finder<'_> {
    /// The file, if the source names one.
    pub(super) async fn gguf(&self) -> Result<Option<PathBuf>, Failure> {
        match self.source {
            Source::Gguf(path) => Ok(Some(path.clone())),
            Source::Folder(_) => Ok(None),
            Source::Hub(name) => match name.splitn(3, '/').nth(2) {
                Some(file) => Ok(Some(self.required(file).await?)),
                None => Ok(None),
            },
        }
    }

    pub(super) async fn required(&self, file: &str) -> Result<PathBuf, Failure> {
        let advice = match self.source {
            Source::Hub(_) => "check the name, and name a GGUF file as owner/model/file.gguf",
            _ => "check the folder, and open a GGUF file with Local::from_gguf",
        };
        Ok(self.find(file).await?.ok_or_else(|| format!("it has no {file}; {advice}"))?)
    }

    pub(super) async fn find(&self, file: &str) -> Result<Option<PathBuf>, Failure> {
        let name = match self.source {
            Source::Hub(name) => name,
            Source::Folder(path) | Source::Gguf(path) => return Ok(Some(path.join(file)).filter(|path| path.is_file())),
        };
        let [owner, model, ..] = name.split('/').collect::<Vec<_>>()[..] else {
            return Err("expected a name such as owner/model; a file is opened with Local::from_gguf".into());
        };
        let progress = Progress { hook: self.on_download.cloned(), file: file.to_owned(), size: AtomicU64::new(0) };
        match HFClient::new()?.model(owner, model).download_file().filename(file).progress(progress).send().await {
            Ok(path) => Ok(Some(path)),
            Err(HFError::EntryNotFound { .. } | HFError::LocalEntryNotFound { .. }) => Ok(None),
            Err(error) => Err(format!("{error}; check the name, and set HF_TOKEN if the model is gated").into()),
        }
    }
}

struct Progress {
    hook: Option<DownloadHook>,
    file: String,
    size: AtomicU64,
}

impl ProgressHandler for Progress {
    fn on_progress(&self, event: &ProgressEvent) {
        let (Some(hook), ProgressEvent::Download(event)) = (&self.hook, event) else { return };
        let size = self.size.load(Ordering::Relaxed);
        match event {
            DownloadEvent::Start { total_bytes, .. } => self.size.store(*total_bytes, Ordering::Relaxed),
            DownloadEvent::Progress { files } => {
                for file in files {
                    hook(&self.file, file.bytes_completed, size);
                }
            }
            DownloadEvent::AggregateProgress { bytes_completed, .. } => hook(&self.file, *bytes_completed, size),
            DownloadEvent::Complete if size > 0 => hook(&self.file, size, size),
            DownloadEvent::Complete => {}
        }
    }
}
