//! A model in this process.

mod engine;
mod files;
mod guess;
mod network;
mod prefixes;
mod sampling;
mod template;
#[cfg(test)]
mod tests;
mod vocabulary;
mod writer;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::Sender;

use async_trait::async_trait;
use futures_util::{TryStreamExt, stream};
use tokio::sync::{OnceCell, mpsc};
use tokio::task::spawn_blocking;

use self::engine::Engine;
use self::files::{DownloadHook, Files, Precision, Source};
use self::network::State;
use self::vocabulary::Vocabulary;
use self::writer::Writer;
use super::{Capabilities, Chunk, Client, ClientError, ClientErrorKind, Mode, Reply, ReplyStream, Request};
use crate::schema::Dialect;

const DEFAULT_MODEL: &str = "HuggingFaceTB/SmolLM2-360M-Instruct";
const DEFAULT_PREFIX_BYTES: usize = 256 << 20;

type Failure = Box<dyn std::error::Error + Send + Sync>;

/// A model that runs in this process, with no key and no server. Needs the feature `local`, and `--release`.
///
/// It runs Llama, Qwen 2 and 3, Gemma 3 and SmolLM3, from safetensors or GGUF. Clones share the model, and concurrent
/// calls run as one batch.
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
    precision: Precision,
    prefix_bytes: usize,
    on_download: Option<DownloadHook>,
    loaded: Arc<OnceCell<Loaded>>,
}

/// The engine's thread ends when this is dropped.
struct Loaded {
    vocabulary: Arc<Vocabulary>,
    blank: State,
    context: usize,
    engine: Sender<Writer>,
}

impl Local {
    /// A model by its Hugging Face name: `owner/model` for safetensors, or `owner/model/file.gguf`. It is downloaded
    /// once.
    pub fn new(name: impl Into<String>) -> Self {
        let name = name.into();
        Self::from_source(name.clone(), Source::Hub(name))
    }

    /// A model from a folder with `config.json`, `tokenizer.json`, a chat template and safetensors weights.
    pub fn from_folder(folder: impl Into<PathBuf>) -> Self {
        let folder = folder.into();
        Self::from_source(last_name(&folder), Source::Folder(folder))
    }

    /// A model from a GGUF file, which also holds its tokenizer and chat template.
    pub fn from_gguf(file: impl Into<PathBuf>) -> Self {
        let file = file.into();
        Self::from_source(last_name(&file), Source::Gguf(file))
    }

    fn from_source(name: String, source: Source) -> Self {
        Self {
            name,
            source,
            precision: Precision::EightBits,
            prefix_bytes: DEFAULT_PREFIX_BYTES,
            on_download: None,
            loaded: Arc::default(),
        }
    }

    /// Keeps safetensors weights as 32-bit floats. By default they become 8 bits as they load, which takes a quarter
    /// of the memory and is several times as fast.
    #[must_use]
    pub fn unquantized(self) -> Self {
        Self { precision: Precision::Full, loaded: Arc::default(), ..self }
    }

    /// Limits the memory that keeps earlier prompts, so that a later one reads only what is new. The default is
    /// 256 MiB, and 0 turns it off.
    #[must_use]
    pub fn max_prefix_bytes(self, bytes: usize) -> Self {
        Self { prefix_bytes: bytes, loaded: Arc::default(), ..self }
    }

    /// Calls `hook` with a file's name, its bytes so far and its size, while it is downloaded.
    #[must_use]
    pub fn on_download(self, hook: impl Fn(&str, u64, u64) + Send + Sync + 'static) -> Self {
        Self { on_download: Some(Arc::new(hook)), ..self }
    }

    /// Downloads and loads the model now. Otherwise the first call does, within its time-out.
    ///
    /// # Errors
    ///
    /// If a file is missing, cut short or of another kind, or the model is of another architecture.
    pub async fn load(&self) -> Result<(), ClientError> {
        self.loaded().await.map(drop)
    }

    async fn loaded(&self) -> Result<&Loaded, ClientError> {
        let explain = |error: Failure| ClientError::config(format!("cannot load the model {}: {error}", self.name));
        self.loaded.get_or_try_init(|| self.start()).await.map_err(explain)
    }

    async fn start(&self) -> Result<Loaded, Failure> {
        let files = Files::fetch(&self.source, self.on_download.as_ref()).await?;
        let precision = self.precision;
        let (network, vocabulary) = spawn_blocking(move || files.load(precision)).await??;
        let (sender, requests) = std::sync::mpsc::channel();
        let loaded = Loaded {
            vocabulary: Arc::new(vocabulary),
            blank: State::new(&network.architecture),
            context: network.architecture.context,
            engine: sender,
        };
        let engine = Engine::new(network, self.prefix_bytes);
        std::thread::Builder::new().name("repair-local".into()).spawn(move || engine.serve(&requests))?;
        Ok(loaded)
    }
}

fn last_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn stopped() -> ClientError {
    ClientError::new(ClientErrorKind::Other, "the model's thread stopped")
}

/// `HuggingFaceTB/SmolLM2-360M-Instruct`: a download of 0.7 GB, and under 1 GB of memory.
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
        Err(stopped())
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::structured(Dialect::Grammar).without(Mode::Tool)
    }

    fn model(&self) -> Option<&str> {
        Some(&self.name)
    }

    fn cache_key(&self) -> String {
        format!("{:?} {:?}", self.source, self.precision)
    }

    async fn stream(&self, request: &Request) -> Result<ReplyStream, ClientError> {
        let loaded = self.loaded().await?;
        let (listener, mut receiver) = mpsc::unbounded_channel();
        let request = request.clone();
        let vocabulary = Arc::clone(&loaded.vocabulary);
        let blank = loaded.blank.clone();
        let context = loaded.context;
        let writer = spawn_blocking(move || Writer::new(&request, vocabulary, blank, context, listener));
        loaded.engine.send(writer.await.map_err(|_| stopped())??).map_err(|_| stopped())?;
        Ok(Box::pin(stream::poll_fn(move |context| receiver.poll_recv(context))))
    }
}

impl fmt::Debug for Local {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Local").field("model", &self.name).finish_non_exhaustive()
    }
}
