//! How a run that has stopped early ends the program.

use std::num::NonZeroU64;
use std::sync::{Mutex, PoisonError};

use anyhow::anyhow;
use repair_core::Extractor;
use repair_core::observe::Observation;
use repair_job::{Stop, Watch};
use tokio::sync::mpsc;

use crate::{Status, progress};

pub(crate) fn report(stop: Stop) -> anyhow::Result<Status> {
    let reason = match stop {
        Stop::Interrupted => {
            progress::say("interrupted");
            return Ok(Status::Interrupted);
        }
        Stop::Mistake(reason) => return Err(anyhow!(reason)),
        Stop::Failed(reason) => reason,
        _ => "--total-token-budget is spent".into(),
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

    /// Gives the extractor an observer, which says when the budget is spent or the model is out of reach.
    pub(crate) fn watch(&self, extractor: Extractor) -> (Extractor, mpsc::UnboundedReceiver<Stop>) {
        let (sender, stops) = mpsc::unbounded_channel();
        let budget = self.tokens().unwrap_or(u64::MAX);
        let state = Mutex::new((Watch::default(), 0_u64));
        let extractor = extractor.observer(move |seen: &Observation<'_>| {
            let (watch, spent) = &mut *state.lock().unwrap_or_else(PoisonError::into_inner);
            *spent = spent.saturating_add(seen.report().usage().total_tokens());
            let stop = watch.see(seen.error().map(|error| (error.scope(), error.reason())));
            if let Some(stop) = stop.or((*spent >= budget).then_some(Stop::Budget)) {
                let _ = sender.send(stop);
            }
        });
        (extractor, stops)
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
