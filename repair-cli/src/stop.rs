//! How a run that has stopped early ends the program.

use std::num::NonZeroU64;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::anyhow;
use repair_core::Extractor;
use repair_core::client::Input;
use repair_core::observe::Observation;
use repair_job::{Stop, Watch};
use tokio::sync::mpsc;

use crate::{Status, progress};

const BUDGET_IS_SPENT: &str = "--total-token-budget is spent";

pub(crate) fn report(stop: Stop) -> anyhow::Result<Status> {
    let reason = match stop {
        Stop::Interrupted => {
            progress::say("interrupted");
            return Ok(Status::Interrupted);
        }
        Stop::Mistake(reason) => return Err(anyhow!(reason)),
        Stop::Failed(reason) => reason,
        _ => BUDGET_IS_SPENT.into(),
    };
    progress::say(format_args!("stopped: {reason}"));
    Ok(Status::Incomplete)
}

#[derive(clap::Args)]
pub(crate) struct Budget {
    /// Stops the run once it has cost so many tokens
    #[arg(long, value_name = "N")]
    total_token_budget: Option<NonZeroU64>,
}

impl Budget {
    pub(crate) fn tokens(&self) -> Option<u64> {
        self.total_token_budget.map(NonZeroU64::get)
    }

    /// The receiver hears when the model is out of reach, or a document is held back because the budget is spent.
    pub(crate) fn watch(&self, extractor: Extractor) -> (Extractor, mpsc::UnboundedReceiver<Stop>) {
        let (sender, stops) = mpsc::unbounded_channel();
        let budget = self.tokens().unwrap_or(u64::MAX);
        let spent = Arc::new(AtomicU64::new(0));
        let observer = {
            let sender = sender.clone();
            let spent = Arc::clone(&spent);
            let watch = Mutex::new(Watch::default());
            move |seen: &Observation<'_>| {
                spent.fetch_add(seen.report().usage().total_tokens(), Ordering::Relaxed);
                let failure = seen.error().map(|error| (error.scope(), error.reason()));
                if let Some(stop) = watch.lock().unwrap_or_else(PoisonError::into_inner).see(failure) {
                    let _ = sender.send(stop);
                }
            }
        };
        let screen = move |_: &Input| {
            if spent.load(Ordering::Relaxed) < budget {
                return Ok(());
            }
            let _ = sender.send(Stop::Budget);
            Err(BUDGET_IS_SPENT.to_owned())
        };
        (extractor.observer(observer).screen(screen), stops)
    }
}

/// Ctrl-C, or the signal with which a service is stopped.
pub(crate) async fn interruption() {
    let terminated = async {
        #[cfg(unix)]
        if let Ok(mut signal) = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate()) {
            return signal.recv().await;
        }
        None
    };
    tokio::select! {
        Ok(()) = tokio::signal::ctrl_c() => {}
        Some(()) = terminated => {}
        // Where no handler can be set, the signal ends the process as usual.
        else => std::future::pending().await,
    }
}
