//! A model in this process.

mod files;
mod model;
mod template;

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use futures_util::{TryStreamExt, stream};
use tokio::sync::{Mutex, OnceCell, mpsc};

use self::files::Source;
use self::model::Model;
use super::{Capabilities, Chunk, Client, ClientError, ClientErrorKind, Mode, Reply, ReplyStream, Request};
use crate::schema::Dialect;

const DEFAULT_MODEL: &str = "HuggingFaceTB/SmolLM2-360M-Instruct";

type Failure = Box<dyn std::error::Error + Send + Sync>;

/// A Llama-architecture model that runs in this process, on the CPU. Needs the feature `local`, and `--release`.
///
/// It needs no key and no server. Clones share the model, which writes one reply at a time on a blocking thread.
///
/// ```no_run
/// # async fn run() -> Result<(), repair_core::ClientError> {
/// let model = repair_core::client::Local::new("HuggingFaceTB/SmolLM2-135M-Instruct");
/// model.load().await?;
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Local {
    name: String,
    source: Source,
    loaded: Arc<OnceCell<Arc<Mutex<Model>>>>,
}

impl Local {
    /// A model by its Hugging Face name. It is downloaded once, with a progress bar if standard error is a terminal.
    pub fn new(name: impl Into<String>) -> Self {
        let name = name.into();
        Self { source: Source::Hub(name.clone()), name, loaded: Arc::default() }
    }

    /// A model from a folder with `config.json`, `tokenizer.json`, a chat template and safetensors weights.
    pub fn from_folder(folder: impl Into<PathBuf>) -> Self {
        let folder = folder.into();
        let name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Self { name, source: Source::Folder(folder), loaded: Arc::default() }
    }

    /// Downloads and loads the model now. Otherwise the first call does, within its time-out.
    ///
    /// # Errors
    ///
    /// If a file cannot be had, or the model is of another architecture.
    pub async fn load(&self) -> Result<(), ClientError> {
        self.loaded().await.map(drop)
    }

    async fn loaded(&self) -> Result<&Arc<Mutex<Model>>, ClientError> {
        let load = || async {
            let files = self.source.fetch().await?;
            Ok(Arc::new(Mutex::new(tokio::task::spawn_blocking(move || Model::load(&files)).await??)))
        };
        let explain = |error: Failure| ClientError::config(format!("cannot load the model {}: {error}", self.name));
        self.loaded.get_or_try_init(load).await.map_err(explain)
    }
}

/// `HuggingFaceTB/SmolLM2-360M-Instruct`: a download of 0.7 GB, and about 2 GB of memory.
impl Default for Local {
    fn default() -> Self {
        Self::new(DEFAULT_MODEL)
    }
}

#[async_trait]
impl Client for Local {
    async fn complete(&self, request: &Request) -> Result<Reply, ClientError> {
        let mut chunks = self.stream(request).await?;
        while let Some(chunk) = chunks.try_next().await? {
            if let Chunk::Done(reply) = chunk {
                return Ok(reply);
            }
        }
        Err(ClientError::new(ClientErrorKind::Other, "the model's thread stopped"))
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::structured(Dialect::Grammar).without(Mode::Tool)
    }

    fn model(&self) -> Option<&str> {
        Some(&self.name)
    }

    async fn stream(&self, request: &Request) -> Result<ReplyStream, ClientError> {
        let model = Arc::clone(self.loaded().await?).lock_owned().await;
        let (sender, mut receiver) = mpsc::unbounded_channel();
        let request = request.clone();
        tokio::task::spawn_blocking(move || {
            let reply = model.generate(&request, |text| sender.send(Ok(Chunk::Text(text))).is_ok());
            sender.send(reply.map(Chunk::Done))
        });
        Ok(Box::pin(stream::poll_fn(move |context| receiver.poll_recv(context))))
    }
}

impl fmt::Debug for Local {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Local").field("model", &self.name).finish_non_exhaustive()
    }
}
