//! How the model is asked.

use std::num::{NonZeroU32, NonZeroU64, NonZeroUsize};
use std::time::Duration;

use repair_core::Extractor;
use serde::{Deserialize, Serialize};

const HEADING: &str = "Asking";

// Part of a workflow's id, so a new field must be left out of the JSON while it is unset.
#[derive(Clone, clap::Args, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Settings {
    /// What to extract, or how
    #[arg(long, value_name = "TEXT", help_heading = HEADING)]
    instructions: Option<String>,
    /// Reads a longer text in parts of at most this size
    #[arg(long, value_name = "N", help_heading = HEADING)]
    chunk_bytes: Option<NonZeroUsize>,
    /// Takes so many answers, and for each field what most of them say
    #[arg(long, value_name = "N", help_heading = HEADING)]
    votes: Option<NonZeroU32>,
    /// [default: the model's own]
    #[arg(long, value_name = "T", help_heading = HEADING)]
    temperature: Option<f32>,
    /// The most answers for one document, the first included [default: 3]
    #[arg(long, value_name = "N", help_heading = HEADING)]
    max_attempts: Option<NonZeroU32>,
    /// The room for the first answer; one that is cut off gets twice as much
    #[arg(long, value_name = "N", help_heading = HEADING)]
    max_output_tokens: Option<NonZeroU32>,
    /// Starts no further call for a document that has cost so many tokens
    #[arg(long, value_name = "N", help_heading = HEADING)]
    token_budget: Option<NonZeroU64>,
    /// The longest wait for one answer [default: 300, or 3600 in this process]
    #[arg(long, value_name = "SECONDS", help_heading = HEADING)]
    timeout: Option<NonZeroU64>,
}

impl Settings {
    /// Sets only what was given, since a profile has settings of its own, and refuses others.
    pub(crate) fn apply(&self, mut extractor: Extractor, has_profile: bool) -> Extractor {
        if !has_profile {
            extractor = extractor.log_probabilities();
        }
        if let Some(text) = &self.instructions {
            extractor = extractor.instructions(text);
        }
        if let Some(bytes) = self.chunk_bytes {
            extractor = extractor.chunked(bytes.get());
        }
        if let Some(votes) = self.votes {
            extractor = extractor.votes(votes.get());
        }
        if let Some(temperature) = self.temperature {
            extractor = extractor.temperature(temperature);
        }
        if let Some(attempts) = self.max_attempts {
            extractor = extractor.max_attempts(attempts.get());
        }
        if let Some(tokens) = self.max_output_tokens {
            extractor = extractor.max_output_tokens(tokens.get());
        }
        if let Some(tokens) = self.token_budget {
            extractor = extractor.token_budget(tokens.get());
        }
        if let Some(limit) = self.timeout() {
            extractor = extractor.timeout(limit);
        }
        extractor
    }

    #[cfg(feature = "temporal")]
    pub(crate) fn takes_several_calls(&self) -> bool {
        self.chunk_bytes.is_some() || self.votes.is_some_and(|votes| votes.get() > 1)
    }

    pub(crate) fn timeout(&self) -> Option<Duration> {
        self.timeout.map(|seconds| Duration::from_secs(seconds.get()))
    }
}
