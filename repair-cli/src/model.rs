//! Which model is asked, and what is kept of the calls.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use anyhow::Context;
use repair_core::client::{Cached, LostWrites, from_name, name_from_env};
use repair_core::observe::Ledger;
use repair_core::{Client, Extractor};

use crate::{Status, progress};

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
    /// A model to ask when those before it have found no valid value; may be given several times
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    pub(crate) escalate_to: Vec<String>,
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

    /// A model that runs in this process is not loaded yet. None is chosen unless `is_needed`.
    pub(crate) fn model(&self, is_needed: bool) -> anyhow::Result<Model> {
        let ledger = self.ledger.as_ref().map(|path| Ledger::open(path).context("--ledger")).transpose()?;
        let first = self.model.clone().or_else(name_from_env);
        let names = [first.as_deref()].into_iter().chain(self.escalate_to.iter().map(|name| Some(name.as_str())));
        let mut clients = Vec::new();
        let mut timeout = HOSTED_TIMEOUT;
        for name in names.take(if is_needed { usize::MAX } else { 0 }) {
            clients.push(match name {
                Some(hosted) if !hosted.starts_with(LOCAL) => from_name(hosted)?.into(),
                _ => {
                    timeout = LOCAL_TIMEOUT;
                    local_model(name.and_then(|name| name.strip_prefix(LOCAL)))?.into()
                }
            });
        }
        let lost_writes = Mutex::new(ledger.iter().map(|ledger| ("--ledger", ledger.lost_writes())).collect());
        let requests_per_minute = self.requests_per_minute.map_or(0, NonZeroU32::get);
        Ok(Model { clients, timeout, requests_per_minute, cache: self.cache.clone(), ledger, lost_writes })
    }
}

pub(crate) struct Model {
    /// The first, and those to escalate to.
    pub(crate) clients: Vec<Arc<dyn Client>>,
    /// For one answer, unless `--timeout` is given.
    pub(crate) timeout: Duration,
    requests_per_minute: u32,
    cache: Option<PathBuf>,
    ledger: Option<Ledger>,
    /// Each with the flag of its file.
    lost_writes: Mutex<Vec<(&'static str, LostWrites)>>,
}

impl Model {
    pub(crate) fn extractor(&self) -> anyhow::Result<Extractor> {
        Ok(self.extractor_through(|client| client)?.requests_per_minute(self.requests_per_minute))
    }

    /// What `wrap` makes of each client stands in for it, behind any cache.
    pub(crate) fn extractor_through(
        &self,
        wrap: impl Fn(Arc<dyn Client>) -> Arc<dyn Client>,
    ) -> anyhow::Result<Extractor> {
        let mut extractor = None::<Extractor>;
        for client in &self.clients {
            let client = self.cached(wrap(Arc::clone(client)))?;
            extractor = Some(match extractor {
                Some(extractor) => extractor.escalate_to(client),
                None => Extractor::new(client),
            });
        }
        let mut extractor = extractor.unwrap_or_else(Extractor::without_model);
        if let Some(ledger) = &self.ledger {
            extractor = extractor.observer(ledger.clone());
        }
        Ok(extractor.timeout(self.timeout))
    }

    fn cached(&self, client: Arc<dyn Client>) -> anyhow::Result<Arc<dyn Client>> {
        let Some(folder) = &self.cache else { return Ok(client) };
        let cached = Cached::open(folder, client).context("--cache")?;
        self.lost_writes.lock().unwrap_or_else(PoisonError::into_inner).push(("--cache", cached.lost_writes()));
        Ok(Arc::new(cached))
    }

    /// A run that has lost a write is no success.
    pub(crate) fn report_lost_writes(&self, mut status: Status) -> Status {
        for (flag, lost) in self.lost_writes.lock().unwrap_or_else(PoisonError::into_inner).iter() {
            if let Some((count, cause)) = lost.get() {
                progress::say(format_args!("{flag}: {count} writes were lost: {cause}"));
                status = status.max(Status::Incomplete);
            }
        }
        status
    }
}

#[cfg(feature = "local")]
fn local_model(name: Option<&str>) -> anyhow::Result<Box<dyn Client>> {
    use repair_core::client::Local;

    let model = name.map_or_else(Local::default, Local::from_name);
    if name.is_none() {
        let name = model.model().unwrap_or_default();
        progress::say(format_args!("no --model, so the small model {name} runs in this process"));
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
