//! The methods that set what needs a clock, several calls or the type, on every builder.

/// The setters of the `Extractor` at `self.$path`, beside those of its loop.
macro_rules! extractor_setters {
    ($($path:ident).*) => {
        /// Limits one model call, or in a stream the wait for each chunk. The default is five minutes.
        #[must_use = "the setting is on the value that is returned"]
        pub fn timeout(mut self, limit: std::time::Duration) -> Self {
            self$(.$path)*.policy.spec.timeout = Some(limit);
            self
        }

        /// Limits the whole extraction, waits included.
        #[must_use = "the setting is on the value that is returned"]
        pub fn deadline(mut self, limit: std::time::Duration) -> Self {
            self$(.$path)*.policy.spec.deadline = Some(limit);
            self
        }

        /// Limits each run of a [check that needs I/O](crate::Extraction::check). The default is five seconds.
        #[must_use = "the setting is on the value that is returned"]
        pub fn check_timeout(mut self, limit: std::time::Duration) -> Self {
            self$(.$path)*.policy.spec.check_timeout = Some(limit);
            self
        }

        /// Reads a longer text in overlapping parts of at most this many bytes, and merges what they state. Without this,
        /// only a text that no client takes whole is read in parts.
        ///
        /// Lists are joined in order, and what the overlap gave twice counts once. A scalar comes from the parts that
        /// state it. The rules run on the whole, and spans count from its start. The whole may have 256 MiB.
        ///
        /// It needs the feature `chunked`, which each client's feature turns on.
        #[cfg(feature = "chunked")]
        #[must_use = "the setting is on the value that is returned"]
        pub fn chunked(mut self, bytes: usize) -> Self {
            self$(.$path)*.policy.spec.chunked = Some(bytes);
            self
        }

        /// Names this version of the prompt, so that summaries can tell versions apart.
        #[must_use = "the setting is on the value that is returned"]
        pub fn label(mut self, label: impl Into<String>) -> Self {
            self$(.$path)*.label = Some(label.into().into());
            self
        }

        /// Spaces the calls to each client evenly, retries and votes included. All calls that are made through one
        /// extractor and its clones share the limit. 0, the default, is no limit.
        #[must_use = "the setting is on the value that is returned"]
        pub fn requests_per_minute(mut self, requests: u32) -> Self {
            self$(.$path)*.policy.spec.requests_per_minute = Some(requests);
            self
        }

        /// Takes this many samples at once, and for each field the value that more than half of them give.
        /// With a prompt of 4 KB or more, the first goes ahead alone, so that the others find it in the provider's cache.
        /// Samples differ only at a temperature above 0, which is most models' default.
        #[must_use = "the setting is on the value that is returned"]
        pub fn votes(mut self, samples: u32) -> Self {
            self$(.$path)*.policy.spec.votes = Some(samples);
            self
        }
    };
}

/// All setters of the `Plan` at `self.$path`, but for its profile and its fallback.
macro_rules! typed_setters {
    ($example:ty; $($path:ident).*) => {
        /// Shows the model a worked example, as earlier turns. One that breaks its rules is a `config` error.
        #[must_use = "the setting is on the value that is returned"]
        pub fn example(mut self, input: impl Into<$crate::client::Input>, value: &$example) -> Self
        where
            T: serde::Serialize,
        {
            self$(.$path)*.add_example($crate::client::Example::new(input.into(), value));
            self
        }

        /// Lends a value to the checks declared with `context = C`. Call it once for each type.
        #[must_use = "the setting is on the value that is returned"]
        pub fn context<C: std::any::Any + Send + Sync>(mut self, context: C) -> Self {
            self$(.$path)*.parser = self$(.$path)*.parser.context(context);
            self
        }

        /// Reads replies with this parser: a strict one, one with other limits, or one of a run-time schema.
        #[must_use = "the setting is on the value that is returned"]
        pub fn parser(mut self, parser: $crate::Parser<T>) -> Self {
            self$(.$path)*.set_parser(parser);
            self
        }

        /// Holds the string at `path`, such as `items[].category`, to words that are known only at run time. The model
        /// is told them, and they are matched as an enum's are. A path that names no string is a `config` error.
        #[must_use = "the setting is on the value that is returned"]
        pub fn choices(mut self, path: impl Into<String>, words: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
            self$(.$path)*.add_choices(path.into(), words.into_iter().map(|word| word.as_ref().to_owned()).collect());
            self
        }

        /// Adds a check that needs I/O. It gets the value and the extraction's id once the other rules pass.
        ///
        /// Its issues go back to the model. Its `Err` ends the call as `transport`, and its time-out as `timeout`.
        /// The future cannot borrow the value, so take what it needs first.
        #[must_use = "the setting is on the value that is returned"]
        pub fn check<F>(mut self, check: impl Fn(&T, &str) -> F + Send + Sync + 'static) -> Self
        where
            F: Future<Output = Result<Vec<$crate::Issue>, Box<dyn std::error::Error + Send + Sync>>> + Send + 'static,
        {
            self$(.$path)*.checks.push(std::sync::Arc::new(move |value, id| Box::pin(check(value, id))));
            self
        }

        $crate::repair::loop_setters!($($path.)* extractor.policy);
        $crate::extract::extractor_setters!($($path.)* extractor);
    };
}

macro_rules! profile_setter {
    ($($path:ident).*) => {
        /// Extracts with a profile's instructions, settings and examples, applies its remedies, and lets its threshold
        /// decide which fields [need review](crate::Field::needs_review).
        ///
        /// Another type or model, examples of your own, or a setting that contradicts the profile's is a `config` error.
        /// Every field needs review in an escalated value, a draft, an unfamiliar document, and a scan if the labelled
        /// rows were texts.
        #[must_use = "the setting is on the value that is returned"]
        pub fn profile(mut self, profile: $crate::Profile) -> Self {
            self$(.$path)*.set_profile(profile);
            self
        }
    };
}

pub(crate) use extractor_setters;
pub(crate) use profile_setter;
pub(crate) use typed_setters;
