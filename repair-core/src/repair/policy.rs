//! The loop's settings, and the methods that set them on every builder.

use std::sync::Arc;

use crate::check::Repairable;
use crate::evidence::Setting;
use crate::ground::Preceding;
use crate::message::{Mode, Parameter};
use crate::parser::Parser;
use crate::prompt::Wording;
use crate::report::Ending;
use crate::trust::{Calibration, Rating, Thresholds};

const DEFAULT_CEILING: u32 = 16_384;

#[derive(Clone)]
pub(crate) struct Policy {
    pub(crate) wording: Wording,
    pub(crate) mode: Option<Mode>,
    pub(crate) temperature: Option<f32>,
    pub(crate) max_attempts: u32,
    pub(crate) continuations: u32,
    pub(crate) max_output_tokens: Option<u32>,
    pub(crate) output_token_ceiling: Option<u32>,
    pub(crate) token_budget: Option<u64>,
    pub(crate) max_input_bytes: usize,
    pub(crate) transport_retries: u32,
    pub(crate) log_probabilities: bool,
    pub(crate) cache_prompt: Option<bool>,
    pub(crate) thresholds: Thresholds,
    pub(crate) calibration: Option<Arc<Calibration>>,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            wording: Wording::default(),
            mode: None,
            temperature: None,
            max_attempts: 3,
            continuations: 0,
            max_output_tokens: None,
            output_token_ceiling: None,
            token_budget: None,
            max_input_bytes: 32 << 20,
            transport_retries: 2,
            log_probabilities: false,
            cache_prompt: None,
            thresholds: Thresholds::default(),
            calibration: None,
        }
    }
}

impl Policy {
    pub(super) fn check(&self) -> Result<(), Ending> {
        let mistake = if self.max_attempts == 0 {
            "`max_attempts` must be at least 1"
        } else if self.max_output_tokens == Some(0) {
            "`max_output_tokens` must be at least 1"
        } else if self.temperature.is_some_and(|figure| !figure.is_finite() || figure < 0.0) {
            "`temperature` must be a number from 0"
        } else if !self.thresholds.are_valid() {
            "confidence thresholds must be from 0 to 1"
        } else {
            return Ok(());
        };
        Err(Ending::config(mistake))
    }

    pub(super) fn asks_for(&self, parameter: Parameter) -> bool {
        match parameter {
            Parameter::Temperature => self.temperature.is_some(),
            Parameter::LogProbabilities => self.log_probabilities,
            Parameter::MayReason => self.wording.may_reason,
        }
    }

    pub(super) fn leave_out(&mut self, parameter: Parameter) {
        match parameter {
            Parameter::Temperature => self.temperature = None,
            Parameter::LogProbabilities => self.log_probabilities = false,
            Parameter::MayReason => self.wording.may_reason = false,
        }
    }

    pub(super) fn ceiling(&self) -> u32 {
        let roomy = DEFAULT_CEILING.max(self.max_output_tokens.unwrap_or(0).saturating_mul(2));
        self.output_token_ceiling.unwrap_or(roomy)
    }

    pub(crate) fn setting<T: Repairable>(&self, parser: &Parser<T>) -> Setting {
        Setting {
            schema: parser.schema().clone(),
            source: parser.source().cloned().unwrap_or_default(),
            locale: parser.locale(),
            thresholds: self.thresholds,
            preceding: Preceding::default(),
            issues: Vec::new(),
        }
    }

    pub(super) fn rate(&self, raw: f64) -> Rating {
        Rating::new(raw, self.calibration.as_deref(), self.thresholds)
    }
}

/// The setters of the `Policy` at `self.$path`.
macro_rules! policy_settings {
    ($($path:ident).+) => {
        /// Says what to extract, or how. It opens the system prompt.
        #[must_use = "the setting is on the value that is returned"]
        pub fn instructions(mut self, text: impl Into<String>) -> Self {
            self.$($path).+.wording.instructions = Some(text.into().into());
            self
        }

        /// Sets how the value is asked for. The default is `Schema` where the client says that it takes it, else `Text`.
        #[must_use = "the setting is on the value that is returned"]
        pub fn mode(mut self, mode: $crate::Mode) -> Self {
            self.$($path).+.mode = Some(mode);
            self
        }

        /// Sets the temperature. None is sent by default, since many models refuse one.
        #[must_use = "the setting is on the value that is returned"]
        pub fn temperature(mut self, temperature: f32) -> Self {
            self.$($path).+.temperature = Some(temperature);
            self
        }

        /// Caps the generations, the first included, for each client and each vote. The default is 3.
        #[must_use = "the setting is on the value that is returned"]
        pub fn max_attempts(mut self, attempts: u32) -> Self {
            self.$($path).+.max_attempts = attempts;
            self
        }

        /// Limits the first reply. One that is cut off gets twice the room, up to the
        /// [ceiling](Self::output_token_ceiling).
        #[must_use = "the setting is on the value that is returned"]
        pub fn max_output_tokens(mut self, tokens: u32) -> Self {
            self.$($path).+.max_output_tokens = Some(tokens);
            self
        }

        /// Stops the doubling of room here. The default is 16,384, or twice `max_output_tokens` if that is more.
        #[must_use = "the setting is on the value that is returned"]
        pub fn output_token_ceiling(mut self, tokens: u32) -> Self {
            self.$($path).+.output_token_ceiling = Some(tokens);
            self
        }

        /// Starts no further call once this many tokens are spent, over all clients and votes.
        /// A reply without usage counts as one token for four bytes.
        #[must_use = "the setting is on the value that is returned"]
        pub fn token_budget(mut self, tokens: u64) -> Self {
            self.$($path).+.token_budget = Some(tokens);
            self
        }

        /// Refuses a larger input, files included, before any call. The default is 32 MiB.
        #[must_use = "the setting is on the value that is returned"]
        pub fn max_input_bytes(mut self, bytes: usize) -> Self {
            self.$($path).+.max_input_bytes = bytes;
            self
        }

        /// Sets how often one request is sent again after a rate limit, an outage or a time-out. The default is 2.
        #[must_use = "the setting is on the value that is returned"]
        pub fn transport_retries(mut self, retries: u32) -> Self {
            self.$($path).+.transport_retries = retries;
            self
        }

        /// Lets the model answer that the input holds no such thing, which ends the call as
        /// [`Declined`](crate::ErrorKind::Declined).
        #[must_use = "the setting is on the value that is returned"]
        pub fn may_decline(mut self) -> Self {
            self.$($path).+.wording.may_decline = true;
            self
        }

        /// Lets the model think in free text before the value.
        #[must_use = "the setting is on the value that is returned"]
        pub fn may_reason(mut self) -> Self {
            self.$($path).+.wording.may_reason = true;
            self
        }

        /// Marks the whole prompt for the provider's cache, or none of it. By default only what is sure to be sent again
        /// is marked: in a batch, with votes and in parts. Of the bundled clients, only `Anthropic` needs marks.
        #[must_use = "the setting is on the value that is returned"]
        pub fn cache_prompt(mut self, marks: bool) -> Self {
            self.$($path).+.cache_prompt = Some(marks);
            self
        }

        /// When a reply is cut off inside a list, keeps its whole items and asks for the rest, at most this often.
        /// Those calls do not count against [`max_attempts`](Self::max_attempts).
        #[must_use = "the setting is on the value that is returned"]
        pub fn may_continue(mut self, times: u32) -> Self {
            self.$($path).+.continuations = times;
            self
        }

        /// Sends value rules to the decoder too. It bends values to fit: under `maximum: 120`, a true 150 comes out as 15.
        #[must_use = "the setting is on the value that is returned"]
        pub fn constrain_values(mut self) -> Self {
            self.$($path).+.wording.constrain_values = true;
            self
        }

        /// Sets the form in which issues go back to the model.
        #[must_use = "the setting is on the value that is returned"]
        pub fn feedback(mut self, feedback: $crate::Feedback) -> Self {
            self.$($path).+.wording.feedback = feedback;
            self
        }

        /// Asks for token probabilities, which give each field a [confidence](crate::Field::confidence).
        /// A client or a server that has none costs the confidence, not the value.
        #[must_use = "the setting is on the value that is returned"]
        pub fn log_probabilities(mut self) -> Self {
            self.$($path).+.log_probabilities = true;
            self
        }

        /// Sets what follows from a low `#[repair(confidence)]` field.
        #[must_use = "the setting is on the value that is returned"]
        pub fn thresholds(mut self, thresholds: $crate::Thresholds) -> Self {
            self.$($path).+.thresholds = thresholds;
            self
        }

        /// Applies the thresholds to the calibrated figure instead of the raw one.
        #[must_use = "the setting is on the value that is returned"]
        pub fn calibration(mut self, calibration: $crate::Calibration) -> Self {
            self.$($path).+.calibration = Some(calibration.into());
            self
        }

        /// Passes every echoed reply and all feedback through `redact`, and every text of a kept
        /// [`Case`](crate::observe::Case). The input goes to the model as it is.
        #[must_use = "the setting is on the value that is returned"]
        pub fn redact(mut self, redact: impl Fn(&str) -> String + Send + Sync + 'static) -> Self {
            self.$($path).+.wording.redact = Some(std::sync::Arc::new(redact));
            self
        }

        /// Replaces the system prompt.
        #[must_use = "the setting is on the value that is returned"]
        pub fn prompt_wording(mut self, word: impl Fn(&$crate::Prompt<'_>) -> String + Send + Sync + 'static) -> Self {
            self.$($path).+.wording.prompt_wording = Some(std::sync::Arc::new(word));
            self
        }

        /// Replaces the text that tells the model what was wrong.
        #[must_use = "the setting is on the value that is returned"]
        pub fn feedback_wording(mut self, word: impl Fn(&$crate::Correction<'_>) -> String + Send + Sync + 'static) -> Self {
            self.$($path).+.wording.feedback_wording = Some(std::sync::Arc::new(word));
            self
        }
    };
}

pub(crate) use policy_settings;
