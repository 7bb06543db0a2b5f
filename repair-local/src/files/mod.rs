//! From a model's files to its network and its vocabulary.

mod config;
mod download;
mod folder;
mod gguf;
mod gguf_tokenizer;
mod location;
mod safetensors;

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use self::folder::Folder;
use self::location::Finder;
pub use self::location::{DownloadHook, Location};
use super::Failure;
use super::network::Network;
use super::vocabulary::Vocabulary;

pub(super) enum Files {
    Folder(Box<Folder>),
    Gguf(PathBuf),
}

/// What becomes of weights that are not quantized in their file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// They become 8 bits as they load.
    EightBits,
    /// They stay 32-bit floats.
    Full,
}

impl Files {
    pub(super) async fn fetch(location: &Location, on_download: Option<&DownloadHook>) -> Result<Self, Failure> {
        // The weights come last, so a model whose weights are in the cache needs no network.
        let cached = Self::find(&Finder { location, on_download, may_download: false }).await;
        let is_offline =
            std::env::var("HF_HUB_OFFLINE").is_ok_and(|value| !["", "0", "false"].contains(&value.as_str()));
        match cached {
            Err(_) if matches!(location, Location::Hub(_)) && is_offline => {
                Err("it is not downloaded, and HF_HUB_OFFLINE is set".into())
            }
            Err(_) if matches!(location, Location::Hub(_)) => {
                Self::find(&Finder { location, on_download, may_download: true }).await
            }
            found => found,
        }
    }

    async fn find(finder: &Finder<'_>) -> Result<Self, Failure> {
        match finder.gguf().await? {
            Some(path) => Ok(Self::Gguf(path)),
            None => Ok(Self::Folder(Folder::fetch(finder).await?.into())),
        }
    }

    /// Training changes nearly every weight, so a sample tells as much as all would, and takes no time.
    pub(super) fn fingerprint(&self) -> io::Result<String> {
        const SAMPLES: u64 = 1024;
        const SAMPLE_BYTES: u64 = 4096;
        let weights = match self {
            Self::Folder(folder) => folder.weights.as_slice(),
            Self::Gguf(path) => std::slice::from_ref(path),
        };
        let mut sample = Vec::new();
        for path in weights {
            let mut file = File::open(path)?;
            let size = file.metadata()?.len();
            sample.extend(size.to_le_bytes());
            for start in (0..size).step_by((size / SAMPLES).max(SAMPLE_BYTES) as usize) {
                file.seek(SeekFrom::Start(start))?;
                file.by_ref().take(SAMPLE_BYTES).read_to_end(&mut sample)?;
            }
        }
        Ok(hmac_sha256::Hash::hash(&sample)[..12].iter().map(|byte| format!("{byte:02x}")).collect())
    }

    pub(super) fn load(&self, precision: Precision) -> Result<(Network, Vocabulary), Failure> {
        match self {
            Self::Folder(folder) => folder.load(precision),
            Self::Gguf(path) => gguf::load(path),
        }
    }
}

fn name_of(path: &Path) -> impl Display {
    path.file_name().unwrap_or_default().display()
}

fn damaged(path: &Path, cause: impl Display) -> Failure {
    format!("{} is cut short or damaged, so delete it and download it again ({cause})", name_of(path)).into()
}

fn unknown_scaling(kind: &str) -> Failure {
    format!("it stretches its context by {kind}, which is not supported; choose its version with the short context")
        .into()
}
