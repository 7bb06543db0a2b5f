//! From a model's files to its network and its vocabulary.

mod config;
mod folder;
mod gguf;
mod gguf_tokenizer;
mod location;
mod safetensors;

use std::fmt::Display;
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
        let finder = Finder { location, on_download };
        match finder.gguf().await? {
            Some(path) => Ok(Self::Gguf(path)),
            None => Ok(Self::Folder(Folder::fetch(&finder).await?.into())),
        }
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
