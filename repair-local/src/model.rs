use std::fmt;
use std::sync::Arc;
use std::sync::mpsc::Sender;

use tokio::sync::mpsc::{self, UnboundedReceiver};
use tokio::task::spawn_blocking;

use crate::engine::Engine;
use crate::files::Files;
use crate::generation::Generation;
use crate::network::State;
use crate::vocabulary::Vocabulary;
use crate::{DownloadHook, Error, Failure, Location, Output, Precision, Request};

/// How a [`Model`] is loaded.
#[derive(Clone)]
pub struct LoadOptions {
    /// What becomes of weights that are not quantized in their file. The default is 8 bits.
    pub precision: Precision,
    /// The memory that keeps earlier prompts, so that a later one reads only what is new. The default is 256 MiB.
    pub prefix_bytes: usize,
    /// Hears of each download's progress.
    pub on_download: Option<DownloadHook>,
}

impl Default for LoadOptions {
    fn default() -> Self {
        Self { precision: Precision::EightBits, prefix_bytes: 256 << 20, on_download: None }
    }
}

impl fmt::Debug for LoadOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { precision, prefix_bytes, on_download: _ } = self;
        f.debug_struct("LoadOptions").field("precision", precision).field("prefix_bytes", prefix_bytes).finish()
    }
}

/// A loaded model. Concurrent requests run as one batch, on a thread that ends when this is dropped.
pub struct Model {
    vocabulary: Arc<Vocabulary>,
    blank: State,
    context: usize,
    engine: Sender<Generation>,
    fingerprint: String,
}

impl Model {
    /// Downloads the model if need be, and loads it. It needs a Tokio runtime.
    ///
    /// # Errors
    ///
    /// If a file is missing, cut short or of another kind, or the model is of another architecture.
    pub async fn load(location: &Location, options: &LoadOptions) -> Result<Self, Error> {
        Self::start(location, options).await.map_err(|failure| Error::Setup(failure.to_string()))
    }

    async fn start(location: &Location, options: &LoadOptions) -> Result<Self, Failure> {
        let files = Files::fetch(location, options.on_download.as_ref()).await?;
        let precision = options.precision;
        let load = move || Ok::<_, Failure>((files.load(precision)?, files.fingerprint()?));
        let ((network, vocabulary), fingerprint) = spawn_blocking(load).await??;
        let (sender, requests) = std::sync::mpsc::channel();
        let model = Self {
            vocabulary: Arc::new(vocabulary),
            blank: State::new(&network.architecture),
            context: network.architecture.context,
            engine: sender,
            fingerprint,
        };
        let engine = Engine::new(network, options.prefix_bytes);
        std::thread::Builder::new().name("repair-local".into()).spawn(move || engine.serve(&requests))?;
        Ok(model)
    }

    /// Tells these weights from others of the same name. It is a digest of their size and of a sample of their bytes.
    pub fn fingerprint(&self) -> &str {
        &self.fingerprint
    }

    /// Starts a reply. Dropping the receiver stops it.
    ///
    /// # Errors
    ///
    /// If the prompt is too long, or no prompt or grammar can be made of the request.
    pub async fn generate(&self, request: Request) -> Result<UnboundedReceiver<Result<Output, Error>>, Error> {
        let stopped = || Error::Engine("the model's thread stopped".into());
        let (listener, receiver) = mpsc::unbounded_channel();
        let vocabulary = Arc::clone(&self.vocabulary);
        let blank = self.blank.clone();
        let context = self.context;
        let preparing = spawn_blocking(move || Generation::new(request, vocabulary, blank, context, listener));
        self.engine.send(preparing.await.map_err(|_| stopped())??).map_err(|_| stopped())?;
        Ok(receiver)
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Model").field("context", &self.context).finish_non_exhaustive()
    }
}
