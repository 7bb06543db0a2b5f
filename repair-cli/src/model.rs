//! Which model is asked, and what is kept of the calls.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use repair_core::client::{Cached, from_name, name_from_env};
use repair_core::observe::Ledger;
use repair_core::{Client, Extractor};

const HEADING: &str = "The model";
const DEFAULT_CONCURRENCY: usize = 8;
const LOCAL: &str = "local/";
const HOSTED_TIMEOUT: Duration = Duration::from_secs(300);
/// On a small CPU, several long documents at once outlast the usual limit.
const LOCAL_TIMEOUT: Duration = Duration::from_secs(3600);

#[derive(clap::Args)]
#[group(id = "model_arguments")]
pub(crate) struct Arguments {
    /// Such as openai/NAME, anthropic/NAME, gemini/NAME, ollama/NAME or local/FILE.gguf; its key comes from the
    /// environment [default: REPAIR_MODEL, OPENAI_MODEL, ANTHROPIC_MODEL or GEMINI_MODEL, else a small model in this
    /// process]
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    pub(crate) model: Option<String>,
    /// The most model calls at a time [default: 8]
    #[arg(long, value_name = "N", help_heading = HEADING)]
    pub(crate) concurrency: Option<NonZeroUsize>,
    /// The most model calls in a minute
    #[arg(long, value_name = "N", help_heading = HEADING)]
    pub(crate) requests_per_minute: Option<NonZeroU32>,
    /// Keeps each reply in this folder, so that the same request is never paid for twice
    #[arg(long, value_name = "FOLDER", help_heading = HEADING)]
    pub(crate) cache: Option<PathBuf>,
    /// Adds a line for each extraction to this file, for `repair report`
    #[arg(long, value_name = "FILE", help_heading = HEADING)]
    pub(crate) ledger: Option<PathBuf>,
}

impl Arguments {
    pub(crate) fn concurrency(&self) -> usize {
        self.concurrency.map_or(DEFAULT_CONCURRENCY, NonZeroUsize::get)
    }

    /// The files that it writes.
    pub(crate) fn files(&self) -> impl Iterator<Item = &Path> {
        [&self.cache, &self.ledger].into_iter().flatten().map(PathBuf::as_path)
    }

    /// A model that runs in this process is not loaded yet.
    pub(crate) fn model(&self) -> anyhow::Result<Model> {
        let ledger = self.ledger.as_ref().map(|path| Ledger::open(path).context("--ledger")).transpose()?;
        let name = self.model.clone().or_else(name_from_env);
        let (client, timeout) = match &name {
            Some(hosted) if !hosted.starts_with(LOCAL) => (from_name(hosted)?, HOSTED_TIMEOUT),
            _ => (local_model(name.as_deref().and_then(|name| name.strip_prefix(LOCAL)))?, LOCAL_TIMEOUT),
        };
        Ok(Model { client: client.into(), timeout, cache: self.cache.clone(), ledger })
    }

    pub(crate) fn extractor(&self) -> anyhow::Result<Extractor> {
        let model = self.model()?;
        let extractor = model.extractor_through(Arc::clone(&model.client))?;
        Ok(extractor.requests_per_minute(self.requests_per_minute.map_or(0, NonZeroU32::get)))
    }
}

pub(crate) struct Model {
    pub(crate) client: Arc<dyn Client>,
    /// For one answer, unless `--timeout` is given.
    pub(crate) timeout: Duration,
    cache: Option<PathBuf>,
    ledger: Option<Ledger>,
}

impl Model {
    /// `client` stands in for the model's own, behind any cache.
    pub(crate) fn extractor_through(&self, client: impl Client + 'static) -> anyhow::Result<Extractor> {
        let mut extractor = match &self.cache {
            Some(folder) => Extractor::new(Cached::open(folder, client).context("--cache")?),
            None => Extractor::new(client),
        };
        if let Some(ledger) = &self.ledger {
            extractor = extractor.observer(ledger.clone());
        }
        Ok(extractor.timeout(self.timeout))
    }
}

#[cfg(feature = "local")]
fn local_model(name: Option<&str>) -> anyhow::Result<Box<dyn Client>> {
    use repair_core::client::Local;

    use crate::progress;

    let model = name.map_or_else(Local::default, Local::from_name);
    if name.is_none() {
        let name = model.model().unwrap_or_default();
        progress::say(format_args!("no --model, so {name} runs in this process; it is small, and often wrong"));
    }
    let bar = progress::download_bar();
    Ok(Box::new(model.on_download(move |file, bytes, size| {
        bar.set_message(file.to_owned());
        bar.set_length(size);
        bar.set_position(bytes);
        if bytes == size {
            bar.finish_and_clear();
            bar.reset();
        }
    })))
}

#[cfg(not(feature = "local"))]
fn local_model(_: Option<&str>) -> anyhow::Result<Box<dyn Client>> {
    anyhow::bail!("this program was built without the feature `local`; name a hosted model with --model")
}
