//! The settings that need a clock or several calls, and the methods that set them on every builder.

use std::sync::Arc;
use std::time::Duration;

use super::splitting::Splitter;
use crate::repair::Policy;

#[derive(Clone)]
pub(crate) struct Settings {
    pub(crate) policy: Policy,
    pub(crate) timeout: Duration,
    pub(crate) deadline: Option<Duration>,
    pub(crate) check_timeout: Duration,
    pub(crate) votes: u32,
    pub(crate) label: Option<Arc<str>>,
    pub(crate) splitter: Option<Splitter>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            policy: Policy::default(),
            timeout: Duration::from_secs(300),
            deadline: None,
            check_timeout: Duration::from_secs(5),
            votes: 1,
            label: None,
            splitter: None,
        }
    }
}

/// The setters of the `Settings` at `self.$path`.
macro_rules! call_settings {
    ($($path:ident).+) => {
        /// Limits one model call, or in a stream the wait for each chunk. The default is five minutes.
        #[must_use = "the setting is on the value that is returned"]
        pub fn timeout(mut self, limit: std::time::Duration) -> Self {
            self.$($path).+.timeout = limit;
            self
        }

        /// Limits the whole extraction, waits included.
        #[must_use = "the setting is on the value that is returned"]
        pub fn deadline(mut self, limit: std::time::Duration) -> Self {
            self.$($path).+.deadline = Some(limit);
            self
        }

        /// Limits each run of a [check that needs I/O](crate::Extraction::check). The default is five seconds.
        #[must_use = "the setting is on the value that is returned"]
        pub fn check_timeout(mut self, limit: std::time::Duration) -> Self {
            self.$($path).+.check_timeout = limit;
            self
        }

        /// Reads a longer text in overlapping parts of at most this many bytes, and merges what they state.
        ///
        /// Lists are joined in order, and what the overlap gave twice counts once. A scalar comes from the parts that
        /// state it. The rules run on the whole, and spans count from its start. The whole may have 256 MiB.
        ///
        /// It needs the feature `chunked`, which each client's feature turns on.
        #[cfg(feature = "chunked")]
        #[must_use = "the setting is on the value that is returned"]
        pub fn chunked(mut self, bytes: usize) -> Self {
            self.$($path).+.splitter = Some($crate::extract::Splitter::new(bytes));
            self
        }

        /// Names this version of the prompt, so that summaries can tell versions apart.
        #[must_use = "the setting is on the value that is returned"]
        pub fn label(mut self, label: impl Into<String>) -> Self {
            self.$($path).+.label = Some(label.into().into());
            self
        }
    };
}

macro_rules! vote_setting {
    ($($path:ident).+) => {
        /// Takes this many samples at once, and for each field the value that more than half of them give.
        /// With a prompt of 4 KB or more, the first goes ahead alone, so that the others find it in the provider's cache.
        /// Samples differ only at a temperature above 0, which is most models' default. [`Items`](crate::Items) are not voted on.
        #[must_use = "the setting is on the value that is returned"]
        pub fn votes(mut self, samples: u32) -> Self {
            self.$($path).+.votes = samples;
            self
        }
    };
}

/// The setters that depend on the type, for a builder with a `job`.
macro_rules! typed_settings {
    ($example:ty) => {
        /// Shows the model a worked example, as earlier turns. One that breaks its rules is a `config` error.
        #[must_use = "the setting is on the value that is returned"]
        pub fn example(mut self, input: impl Into<$crate::client::Input>, value: &$example) -> Self
        where
            T: serde::Serialize,
        {
            self.job.add_example($crate::message::Example::new(input.into(), value));
            self
        }

        /// Lends a value to the checks declared with `context = C`. Call it once for each type.
        #[must_use = "the setting is on the value that is returned"]
        pub fn context<C: std::any::Any + Send + Sync>(mut self, context: C) -> Self {
            self.job.parser = self.job.parser.context(context);
            self
        }

        /// Reads replies with this parser: a strict one, one with other limits, or one of a run-time schema.
        #[must_use = "the setting is on the value that is returned"]
        pub fn parser(mut self, parser: $crate::Parser<T>) -> Self {
            self.job.set_parser(parser);
            self
        }

        /// Holds the string at `path`, such as `items[].category`, to words that are known only at run time. The model
        /// is told them, and they are matched as an enum's are. A path that names no string is a `config` error.
        #[must_use = "the setting is on the value that is returned"]
        pub fn choices(mut self, path: impl Into<String>, words: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
            self.job.add_choices(path.into(), words.into_iter().map(|word| word.as_ref().to_owned()).collect());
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
            self.job.checks.push(std::sync::Arc::new(move |value, id| Box::pin(check(value, id))));
            self
        }

        $crate::repair::policy_settings!(job.extractor.settings.policy);
        $crate::extract::call_settings!(job.extractor.settings);
    };
}

macro_rules! profile_setting {
    () => {
        /// Extracts with a profile's instructions, settings and examples, applies its remedies, and lets its threshold
        /// decide which fields [need review](crate::Field::needs_review).
        ///
        /// Another type or model, examples of your own, or a setting that contradicts the profile's is a `config` error.
        /// Every field of an escalated value or a draft needs review.
        #[must_use = "the setting is on the value that is returned"]
        pub fn profile(mut self, profile: $crate::Profile) -> Self {
            self.job.set_profile(profile);
            self
        }
    };
}

pub(crate) use {call_settings, profile_setting, typed_settings, vote_setting};
