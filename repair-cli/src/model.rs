//! Which model is asked, and what is kept of the calls.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use repair_core::client::{Cached, from_name};
use repair_core::observe::Ledger;
use repair_core::{Client, Extractor};

/// Each provider, the variable of its model, and those that show that it is meant.
const PROVIDERS: [(&str, &str, &[&str]); 3] = [
    ("openai", "OPENAI_MODEL", &["OPENAI_API_KEY", "OPENAI_BASE_URL"]),
    ("anthropic", "ANTHROPIC_MODEL", &["ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"]),
    ("gemini", "GEMINI_MODEL", &["GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GEMINI_BASE_URL"]),
];

const HEADING: &str = "The model";
const DEFAULT_CONCURRENCY: usize = 8;
const HOSTED_TIMEOUT: Duration = Duration::from_secs(300);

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

    /// 0 is no limit.
    pub(crate) fn requests_per_minute(&self) -> u32 {
        self.requests_per_minute.map_or(0, NonZeroU32::get)
    }

    pub(crate) async fn extractor(&self) -> anyhow::Result<Extractor> {
        self.load().await?.extractor()
    }

    pub(crate) async fn load(&self) -> anyhow::Result<Model> {
        let ledger = self.ledger.as_ref().map(|path| Ledger::open(path).context("--ledger")).transpose()?;
        let name = self.model.clone().or_else(name_in_environment);
        let (client, timeout) = match name.as_deref().map(|name| name.strip_prefix("local/").ok_or(name)).transpose() {
            Ok(local) => (local::load(local).await?, local::TIMEOUT),
            Err(hosted) => (from_name(hosted)?, HOSTED_TIMEOUT),
        };
        Ok(Model { client: client.into(), timeout, cache: self.cache.clone(), ledger })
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
    pub(crate) fn extractor(&self) -> anyhow::Result<Extractor> {
        self.extractor_through(Arc::clone(&self.client))
    }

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

fn name_in_environment() -> Option<String> {
    let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.trim().is_empty());
    let by_own_variable = || PROVIDERS.iter().find_map(|(name, model, _)| Some(format!("{name}/{}", variable(model)?)));
    let by_shared_variable = || {
        let (name, ..) = PROVIDERS.iter().find(|(.., signs)| signs.iter().any(|sign| variable(sign).is_some()))?;
        Some(format!("{name}/{}", variable("MODEL_NAME")?))
    };
    variable("REPAIR_MODEL").or_else(by_own_variable).or_else(by_shared_variable)
}

mod local {
    use std::time::Duration;

    use repair_core::Client;

    /// On a small CPU, several long documents at once outlast the usual limit.
    pub(super) const TIMEOUT: Duration = Duration::from_secs(3600);

    #[cfg(feature = "local")]
    pub(super) async fn load(name: Option<&str>) -> anyhow::Result<Box<dyn Client>> {
        use std::path::Path;

        use repair_core::client::Local;

        use crate::progress;

        let model = match name {
            Some(path) if Path::new(path).is_dir() => Local::from_folder(path),
            Some(path) if Path::new(path).is_file() || path.starts_with(['/', '.']) => Local::from_gguf(path),
            Some(name) => Local::new(name),
            None => Local::default(),
        };
        if name.is_none() {
            let name = model.model().unwrap_or_default();
            progress::say(format_args!("no --model, so {name} runs in this process; it is small, and often wrong"));
        }
        let bar = progress::download_bar();
        let shown = bar.clone();
        let model = model.on_download(move |file, bytes, size| {
            shown.set_message(file.to_owned());
            shown.set_length(size);
            shown.set_position(bytes);
        });
        let loaded = model.load().await;
        bar.finish_and_clear();
        loaded?;
        Ok(Box::new(model))
    }

    #[cfg(not(feature = "local"))]
    pub(super) async fn load(_: Option<&str>) -> anyhow::Result<Box<dyn Client>> {
        anyhow::bail!("this program was built without the feature `local`; name a hosted model with --model")
    }
}
