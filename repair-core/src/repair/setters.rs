//! The methods that set the loop's settings, on every builder.

/// The setters of the `Policy` at `self.$path`.
macro_rules! loop_setters {
    ($($path:ident).+) => {
        /// Takes each setting that is set in `spec`, and keeps the others as they are.
        #[must_use = "the setting is on the value that is returned"]
        pub fn spec(mut self, spec: $crate::Spec) -> Self {
            self.$($path).+.spec = spec.or(self.$($path).+.spec);
            self
        }

        /// Says what to extract, or how. It opens the system prompt.
        #[must_use = "the setting is on the value that is returned"]
        pub fn instructions(mut self, text: impl Into<String>) -> Self {
            self.$($path).+.spec.instructions = Some(text.into());
            self
        }

        /// Sets how the value is asked for. The default is `Schema` where the client says that it takes it, else `Text`.
        #[must_use = "the setting is on the value that is returned"]
        pub fn mode(mut self, mode: $crate::Mode) -> Self {
            self.$($path).+.spec.mode = Some(mode);
            self
        }

        /// Sets the temperature. None is sent by default, since many models refuse one.
        #[must_use = "the setting is on the value that is returned"]
        pub fn temperature(mut self, temperature: f32) -> Self {
            self.$($path).+.spec.temperature = Some(temperature);
            self
        }

        /// Caps the generations, the first included, for each client and each vote. The default is 3.
        #[must_use = "the setting is on the value that is returned"]
        pub fn max_attempts(mut self, attempts: u32) -> Self {
            self.$($path).+.spec.max_attempts = Some(attempts);
            self
        }

        /// Limits the first reply. One that is cut off gets twice the room, up to the
        /// [ceiling](Self::output_token_ceiling).
        #[must_use = "the setting is on the value that is returned"]
        pub fn max_output_tokens(mut self, tokens: u32) -> Self {
            self.$($path).+.spec.max_output_tokens = Some(tokens);
            self
        }

        /// Stops the doubling of room here. The default is 16,384, or twice `max_output_tokens` if that is more.
        #[must_use = "the setting is on the value that is returned"]
        pub fn output_token_ceiling(mut self, tokens: u32) -> Self {
            self.$($path).+.spec.output_token_ceiling = Some(tokens);
            self
        }

        /// Starts no further call once this many tokens are spent, over all clients and votes.
        /// A reply without usage counts as one token for four bytes.
        #[must_use = "the setting is on the value that is returned"]
        pub fn token_budget(mut self, tokens: u64) -> Self {
            self.$($path).+.spec.token_budget = Some(tokens);
            self
        }

        /// Refuses a larger input, files included, before any call. The default is 32 MiB.
        #[must_use = "the setting is on the value that is returned"]
        pub fn max_input_bytes(mut self, bytes: usize) -> Self {
            self.$($path).+.spec.max_input_bytes = Some(bytes);
            self
        }

        /// Sets how often one request is sent again after a rate limit, an outage or a time-out. The default is 2.
        #[must_use = "the setting is on the value that is returned"]
        pub fn transport_retries(mut self, retries: u32) -> Self {
            self.$($path).+.spec.transport_retries = Some(retries);
            self
        }

        /// Lets the model answer that the input holds no such thing, which ends the call as
        /// [`Declined`](crate::ErrorKind::Declined).
        #[must_use = "the setting is on the value that is returned"]
        pub fn may_decline(mut self) -> Self {
            self.$($path).+.spec.may_decline = Some(true);
            self
        }

        /// Lets the model think in free text before the value.
        #[must_use = "the setting is on the value that is returned"]
        pub fn may_reason(mut self) -> Self {
            self.$($path).+.spec.may_reason = Some(true);
            self
        }

        /// Marks the whole prompt for the provider's cache, or none of it. By default only what is sure to be sent again
        /// is marked: in a batch, with votes and in parts. Of the bundled clients, only `Anthropic` needs marks.
        #[must_use = "the setting is on the value that is returned"]
        pub fn cache_prompt(mut self, marks: bool) -> Self {
            self.$($path).+.spec.cache_prompt = Some(marks);
            self
        }

        /// When a reply is cut off inside a list, keeps its whole items and asks for the rest, at most this often.
        /// Those calls do not count against [`max_attempts`](Self::max_attempts).
        #[must_use = "the setting is on the value that is returned"]
        pub fn may_continue(mut self, times: u32) -> Self {
            self.$($path).+.spec.may_continue = Some(times);
            self
        }

        /// Sends value rules to the decoder too. It bends values to fit: under `maximum: 120`, a true 150 comes out as 15.
        #[must_use = "the setting is on the value that is returned"]
        pub fn constrain_values(mut self) -> Self {
            self.$($path).+.spec.constrain_values = Some(true);
            self
        }

        /// Sets the form in which issues go back to the model.
        #[must_use = "the setting is on the value that is returned"]
        pub fn feedback(mut self, feedback: $crate::Feedback) -> Self {
            self.$($path).+.spec.feedback = Some(feedback);
            self
        }

        /// Asks for token probabilities, which give each field a [confidence](crate::Field::confidence).
        /// A client or a server that has none costs the confidence, not the value.
        #[must_use = "the setting is on the value that is returned"]
        pub fn log_probabilities(mut self) -> Self {
            self.$($path).+.spec.log_probabilities = Some(true);
            self
        }

        /// Sets what follows from a low `#[repair(confidence)]` field.
        #[must_use = "the setting is on the value that is returned"]
        pub fn thresholds(mut self, thresholds: $crate::Thresholds) -> Self {
            self.$($path).+.spec.thresholds = Some(thresholds);
            self
        }

        /// Applies the thresholds to the calibrated figure instead of the raw one.
        #[must_use = "the setting is on the value that is returned"]
        pub fn calibration(mut self, calibration: $crate::Calibration) -> Self {
            self.$($path).+.spec.calibration = Some(calibration);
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

pub(crate) use loop_setters;
