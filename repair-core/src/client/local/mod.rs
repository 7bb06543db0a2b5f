//! A model in this process.

mod guide;
mod layout;
mod passages;
mod places;
mod rows;
mod steering;
mod structure;
mod tables;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use futures_util::{StreamExt, TryStreamExt, stream};
use repair_local::{Completion, LoadOptions, Location, Model, Output, Precision, Turn};
use serde_json::json;
use tokio::sync::OnceCell;

use self::guide::DocumentGuide;
use super::{
    Capabilities, Chunk, Client, ClientError, ClientErrorKind, Finish, Mode, Reply, ReplyStream, Request, Token, Usage,
    repeats_itself,
};
use crate::model::schema::Dialect;

const DEFAULT_MODEL: &str = "HuggingFaceTB/SmolLM2-360M-Instruct";
/// Raised whenever the guide would lead to other replies, which stored replies and rows then no longer stand for.
const GUIDE_VERSION: u32 = 1;
const DEFAULT_MAX_TOKENS: u32 = 1024;
/// Greedy votes would all be the same.
const VOTE_TEMPERATURE: f32 = 0.7;

/// A model that runs in this process, with no key and no server. Needs the feature `local`, and `--release`.
///
/// It chooses values among those that the input has, and leaves the input only where it clearly wants to, or for a field
/// that is `inferred`.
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
    location: Location,
    options: LoadOptions,
    loaded: Arc<OnceCell<Model>>,
}

impl Local {
    /// A model by its Hugging Face name: `owner/model` for safetensors, or `owner/model/file.gguf`. It is downloaded
    /// once, and then loads without a network. `owner/model@revision` pins it to a commit or a tag.
    pub fn new(name: impl Into<String>) -> Self {
        let name = name.into();
        Self::at(name.clone(), Location::Hub(name))
    }

    /// A model from a folder with `config.json`, `tokenizer.json`, a chat template and safetensors weights.
    pub fn from_folder(folder: impl Into<PathBuf>) -> Self {
        let folder = folder.into();
        Self::at(last_name(&folder), Location::Folder(folder))
    }

    /// A model from a GGUF file, which also holds its tokenizer and chat template.
    pub fn from_gguf(file: impl Into<PathBuf>) -> Self {
        let file = file.into();
        Self::at(last_name(&file), Location::Gguf(file))
    }

    /// What follows `local/` in a [name](super::from_name): a folder or a file if there is one or it starts as a path
    /// does, and else a model on the Hub.
    pub fn from_name(name: &str) -> Self {
        let path = Path::new(name);
        let is_bare_file = name.ends_with(".gguf") && !name.contains('/');
        if path.is_dir() {
            Self::from_folder(path)
        } else if path.is_file() || is_bare_file || name.starts_with(['/', '.']) {
            Self::from_gguf(path)
        } else {
            Self::new(name)
        }
    }

    fn at(name: String, location: Location) -> Self {
        Self { name, location, options: LoadOptions::default(), loaded: Arc::default() }
    }

    /// Keeps safetensors weights as 32-bit floats. By default they become 8 bits as they load, which takes a quarter
    /// of the memory and is several times as fast.
    #[must_use]
    pub fn unquantized(self) -> Self {
        Self { options: LoadOptions { precision: Precision::Full, ..self.options }, loaded: Arc::default(), ..self }
    }

    /// Limits the memory that keeps earlier prompts, so that a later one reads only what is new. The default is
    /// 256 MiB, and 0 turns it off.
    #[must_use]
    pub fn max_prefix_bytes(self, bytes: usize) -> Self {
        Self { options: LoadOptions { prefix_bytes: bytes, ..self.options }, loaded: Arc::default(), ..self }
    }

    /// Calls `hook` with a file's name, its bytes so far and its size, while it is downloaded.
    #[must_use]
    pub fn on_download(self, hook: impl Fn(&str, u64, u64) + Send + Sync + 'static) -> Self {
        Self { options: LoadOptions { on_download: Some(Arc::new(hook)), ..self.options }, ..self }
    }

    /// Downloads and loads the model now. Otherwise the first call does, within its time-out.
    ///
    /// # Errors
    ///
    /// If a file is missing, cut short or of another kind, or the model is of another architecture.
    pub async fn load(&self) -> Result<(), ClientError> {
        self.loaded().await.map(drop)
    }

    async fn loaded(&self) -> Result<&Model, ClientError> {
        let explain = |error| ClientError::config(format!("cannot load the model {}: {error}", self.name));
        self.loaded.get_or_try_init(|| Model::load(&self.location, &self.options)).await.map_err(explain)
    }
}

fn last_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn for_model(request: &Request) -> Result<repair_local::Request, ClientError> {
    if request.has_media() {
        return Err(ClientError::new(ClientErrorKind::UnsupportedMedia, "a local model reads text only"));
    }
    let system = Turn { role: "system", content: request.system().into() };
    let turns =
        request.messages().iter().map(|message| Turn { role: message.role().as_str(), content: message.text() });
    let mut turns: Vec<_> = [system].into_iter().chain(turns).collect();
    let input = request.origin().input.document().clone();
    let guide = DocumentGuide::new(request);
    if let Some(passages) = guide.as_ref().and_then(DocumentGuide::passages)
        && let Some(turn) = turns.iter_mut().rfind(|turn| turn.content.contains(input.text()))
    {
        turn.content = turn.content.replacen(input.text(), &passages, 1);
    }
    // A guided list ends by itself, and has about a token for each byte of its rows.
    let for_lists = if guide.is_some() { u32::try_from(input.text().len()).unwrap_or(0) } else { 0 };
    let default_temperature = if request.sample() > 0 { VOTE_TEMPERATURE } else { 0.0 };
    Ok(repair_local::Request {
        turns,
        guide: guide.map(|guide| Box::new(guide) as _),
        stop_rule: Some(Box::new(move |reply| repeats_itself(reply, input.text()))),
        schema: match request.mode() {
            Mode::Text => None,
            Mode::Json => Some(json!({"type": "object"})),
            Mode::Schema | Mode::Tool => Some(request.schema().to_value()),
        },
        temperature: request.temperature().unwrap_or(default_temperature),
        seed: u64::from(request.sample()) << 32 | u64::from(request.attempt()),
        max_tokens: request.max_output_tokens().unwrap_or(DEFAULT_MAX_TOKENS.saturating_add(for_lists)),
        wants_probabilities: request.log_probabilities(),
    })
}

fn chunk(output: Output) -> Chunk {
    let Completion { text, finish, prompt_tokens, reused_tokens, written_tokens, tokens } = match output {
        Output::Text(text) => return Chunk::Text(text),
        Output::Done(completion) => completion,
    };
    let finish = match finish {
        repair_local::Finish::Complete => Finish::Complete,
        repair_local::Finish::Length => Finish::Length,
        repair_local::Finish::ContextFull => Finish::ContextFull,
    };
    let usage = Usage::new(prompt_tokens as u64, written_tokens as u64).with_cached_tokens(reused_tokens as u64);
    Chunk::Done(Reply::text(text).with_finish(finish).with_usage(usage).with_tokens(tokens.into_iter().map(token)))
}

fn token(rated: repair_local::Token) -> Token {
    let chosen = Token::new(rated.bytes, rated.log_probability.into());
    rated.alternatives.into_iter().map(token).fold(chosen, Token::with_alternative)
}

fn client_error(error: repair_local::Error) -> ClientError {
    let kind = match error {
        repair_local::Error::Setup(_) => ClientErrorKind::Config,
        repair_local::Error::TooLong { .. } => ClientErrorKind::TooLong,
        repair_local::Error::Schema(_) => ClientErrorKind::UnsupportedMode,
        repair_local::Error::Engine(_) => ClientErrorKind::Other,
    };
    ClientError::new(kind, error)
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
        Err(ClientError::new(ClientErrorKind::Other, "the model's thread stopped"))
    }

    fn capabilities(&self) -> Capabilities {
        let mut capabilities = Capabilities::structured(Dialect::Grammar).without(Mode::Tool);
        capabilities.copies = true;
        capabilities
    }

    fn model(&self) -> Option<&str> {
        Some(&self.name)
    }

    fn cache_key(&self) -> String {
        let weights = self.loaded.get().map_or("", Model::fingerprint);
        format!("{:?} {:?} {weights} guide {GUIDE_VERSION}", self.location, self.options.precision)
    }

    async fn identity(&self) -> Result<String, ClientError> {
        Ok(format!("{} {:?} guide {GUIDE_VERSION}", self.loaded().await?.fingerprint(), self.options.precision))
    }

    async fn stream(&self, request: &Request) -> Result<ReplyStream, ClientError> {
        let request = for_model(request)?;
        let mut outputs = self.loaded().await?.generate(request).await.map_err(client_error)?;
        let outputs = stream::poll_fn(move |context| outputs.poll_recv(context));
        Ok(outputs.map_ok(chunk).map_err(client_error).boxed())
    }
}

impl fmt::Debug for Local {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Local").field("model", &self.name).finish_non_exhaustive()
    }
}
