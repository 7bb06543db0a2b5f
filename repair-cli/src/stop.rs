//! What ends a run before its inputs do.

use anyhow::anyhow;
use repair_core::client::ClientErrorKind;
use repair_core::{Error, ErrorKind, Extracted};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::input::Remarks;
use crate::row::Row;
use crate::{Status, progress};

/// After so many documents in a row, the model is taken to be out of reach.
const MOST_OUTAGES: u32 = 25;
const NOT_FOUND: u16 = 404;

/// One document's result.
#[derive(Serialize, Deserialize)]
pub(crate) struct Outcome {
    pub(crate) row: Row,
    pub(crate) omen: Omen,
}

impl Outcome {
    pub(crate) fn new(id: String, schema: &str, result: Result<Extracted<Value>, Error>, remarks: Remarks) -> Self {
        let omen = result.as_ref().err().map_or(Omen::Nothing, |error| Omen::of(error, remarks.is_file));
        let mut row = Row::new(id, schema, result);
        if let Some(warning) = remarks.warning {
            row.warnings.push(warning);
            row.needs_review = true;
        }
        Self { row, omen }
    }
}

/// What a failure says about the documents that are still to come.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Omen {
    Nothing,
    /// They may fail too.
    Outage,
    /// The key is bad, or the quota spent.
    Refusal,
    /// The command is wrong.
    Mistake,
}

impl Omen {
    /// A model that takes no files fails only the documents that are one.
    pub(crate) fn of(error: &Error, has_file: bool) -> Self {
        match error.client_error() {
            Some(error) if matches!(error.kind(), ClientErrorKind::Unauthorized | ClientErrorKind::Quota) => {
                Self::Refusal
            }
            Some(error) if error.is_transient() || error.status() == Some(NOT_FOUND) => Self::Outage,
            _ if error.kind() == ErrorKind::Timeout => Self::Outage,
            _ if error.kind() == ErrorKind::Config && !has_file => Self::Mistake,
            _ => Self::Nothing,
        }
    }
}

pub(crate) enum Stop {
    Interrupted,
    Failed(String),
    Mistake(String),
}

impl Stop {
    pub(crate) fn report(self) -> anyhow::Result<Status> {
        match self {
            Self::Interrupted => {
                progress::say("interrupted");
                Ok(Status::Interrupted)
            }
            Self::Failed(reason) => {
                progress::say(format_args!("stopped: {reason}"));
                Ok(Status::Incomplete)
            }
            Self::Mistake(reason) => Err(anyhow!(reason)),
        }
    }
}

#[derive(Default)]
pub(crate) struct Watch {
    outages: u32,
}

impl Watch {
    /// Takes each document's omen, and its error's words.
    pub(crate) fn see(&mut self, omen: Omen, reason: &str) -> Option<Stop> {
        self.outages = if omen == Omen::Outage { self.outages + 1 } else { 0 };
        match omen {
            Omen::Outage if self.outages >= MOST_OUTAGES => {
                Some(Stop::Failed(format!("{MOST_OUTAGES} documents in a row got no answer: {reason}")))
            }
            Omen::Nothing | Omen::Outage => None,
            Omen::Refusal => Some(Stop::Failed(reason.to_owned())),
            Omen::Mistake => Some(Stop::Mistake(reason.to_owned())),
        }
    }
}

/// Ctrl-C, or the signal with which a service is stopped.
pub(crate) async fn interruption() -> Stop {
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
    Stop::Interrupted
}
