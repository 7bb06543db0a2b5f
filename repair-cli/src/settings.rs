//! How the model is asked.

use std::num::{NonZeroU32, NonZeroU64, NonZeroUsize};
use std::time::Duration;

use repair_core::Spec;

use crate::schema;

const HEADING: &str = "Asking";

#[derive(clap::Args)]
#[group(id = "setting_arguments")]
pub(crate) struct Arguments {
    /// What to extract, or how
    #[arg(long, value_name = "TEXT", help_heading = HEADING)]
    instructions: Option<String>,
    /// Reads a longer text in parts of at most this size [default: only a text that the model refuses]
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
    /// Lets the model say that a document holds no such thing, which fails its row as declined
    #[arg(long, help_heading = HEADING)]
    may_decline: bool,
    /// When an answer is cut off inside a list, asks for the rest so many times
    #[arg(long, value_name = "N", help_heading = HEADING)]
    may_continue: Option<u32>,
    /// The limit of the first answer; one that is cut off gets twice as many
    #[arg(long, value_name = "N", help_heading = HEADING)]
    max_output_tokens: Option<NonZeroU32>,
    /// Starts no further call for a document that has cost so many tokens
    #[arg(long, value_name = "N", help_heading = HEADING)]
    token_budget: Option<NonZeroU64>,
    /// The longest wait for one answer [default: 300, or 3600 in this process]
    #[arg(long, value_name = "SECONDS", help_heading = HEADING)]
    timeout: Option<NonZeroU64>,
}

impl Arguments {
    /// Only what was given is set, since a profile has settings of its own, and refuses others.
    pub(crate) fn spec(&self, schema: &schema::Arguments) -> Spec {
        let mut spec = schema.locale();
        spec.instructions = self.instructions.clone();
        spec.chunked = self.chunk_bytes.map(NonZeroUsize::get);
        spec.votes = self.votes.map(NonZeroU32::get);
        spec.may_decline = self.may_decline.then_some(true);
        spec.may_continue = self.may_continue;
        spec.temperature = self.temperature;
        spec.max_attempts = self.max_attempts.map(NonZeroU32::get);
        spec.max_output_tokens = self.max_output_tokens.map(NonZeroU32::get);
        spec.token_budget = self.token_budget.map(NonZeroU64::get);
        spec.timeout = self.timeout.map(|seconds| Duration::from_secs(seconds.get()));
        spec.log_probabilities = Some(true);
        spec
    }
}
