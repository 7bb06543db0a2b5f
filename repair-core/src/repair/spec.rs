//! The settings of an extraction, as data.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::prompt::Feedback;
use super::report::Ending;
use crate::client::{Mode, Parameter};
use crate::evidence::{Calibration, Rating, Thresholds};
use crate::model::rules::{DayOrder, Locale};
use crate::parse::check::Repairable;
use crate::parse::parser::Parser;

const DEFAULT_CEILING: u32 = 16_384;

/// Declares each setting once, in the group that says what it bears on.
macro_rules! spec {
    (
        $(#[$about:meta])*
        answer { $($(#[$answer_doc:meta])* $answer:ident: $answer_type:ty,)* }
        review { $($(#[$review_doc:meta])* $review:ident: $review_type:ty,)* }
        limits { $($(#[$limit_doc:meta])* $limit:ident: $limit_type:ty,)* }
    ) => {
        $(#[$about])*
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        #[non_exhaustive]
        pub struct Spec {
            $($(#[$answer_doc])* #[serde(skip_serializing_if = "Option::is_none")] pub $answer: Option<$answer_type>,)*
            $($(#[$review_doc])* #[serde(skip_serializing_if = "Option::is_none")] pub $review: Option<$review_type>,)*
            $($(#[$limit_doc])* #[serde(skip_serializing_if = "Option::is_none")] pub $limit: Option<$limit_type>,)*
        }

        impl Spec {
            /// These settings, and those of `other` where these are unset.
            pub(crate) fn or(self, other: Self) -> Self {
                Self {
                    $($answer: self.$answer.or(other.$answer),)*
                    $($review: self.$review.or(other.$review),)*
                    $($limit: self.$limit.or(other.$limit),)*
                }
            }

            /// Without the limits, which decide only whether an answer comes.
            pub(crate) fn without_limits(self) -> Self {
                Self { $($limit: None,)* ..self }
            }

            /// Only the settings that bear on the answer itself, which are those that a profile holds.
            #[cfg(feature = "eval")]
            pub(crate) fn of_answer(self) -> Self {
                Self { $($answer: self.$answer,)* ..Self::default() }
            }

            /// The name of a setting that bears on the answer, is set here, and is otherwise in `other`.
            pub(crate) fn conflict_with(&self, other: &Self) -> Option<&'static str> {
                let other = other.clone().with_defaults();
                $(if self.$answer.is_some() && self.$answer != other.$answer {
                    return Some(stringify!($answer));
                })*
                None
            }
        }
    };
}

spec! {
    /// The settings of an extraction as one value, to store or to send. `None` leaves a setting at its default.
    ///
    /// Each builder holds one, and its setters of the same names write to it.
    ///
    /// ```
    /// use repair_core::{Extractor, Reply, Spec, client};
    ///
    /// # #[tokio::main(flavor = "current_thread")] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let model = client::from_fn(|_| async { Ok(Reply::text(r#"["1.234"]"#)) });
    /// let spec: Spec = serde_json::from_str(r#"{"max_attempts": 2, "decimal_mark": ","}"#)?;
    /// let amounts: Vec<f64> = Extractor::new(model).spec(spec).extract("Gesamt 1.234 EUR").await?;
    /// assert_eq!(amounts, [1234.0]);
    /// # Ok(()) }
    /// ```
    answer {
        /// See [`Extractor::instructions`](crate::Extractor::instructions).
        instructions: String,
        /// See [`Extractor::mode`](crate::Extractor::mode).
        mode: Mode,
        /// See [`Extractor::temperature`](crate::Extractor::temperature).
        temperature: f32,
        /// See [`Extractor::max_attempts`](crate::Extractor::max_attempts).
        max_attempts: u32,
        /// See [`Extractor::max_output_tokens`](crate::Extractor::max_output_tokens).
        max_output_tokens: u32,
        /// See [`Extractor::may_continue`](crate::Extractor::may_continue).
        may_continue: u32,
        /// See [`Extractor::may_decline`](crate::Extractor::may_decline).
        may_decline: bool,
        /// See [`Extractor::may_reason`](crate::Extractor::may_reason).
        may_reason: bool,
        /// See [`Extractor::constrain_values`](crate::Extractor::constrain_values).
        constrain_values: bool,
        /// See [`Extractor::feedback`](crate::Extractor::feedback).
        feedback: Feedback,
        /// See [`Extractor::votes`](crate::Extractor::votes).
        votes: u32,
        /// The size in bytes of the parts in which a longer text is read.
        chunked: usize,
        /// See [`Parser::decimal_mark`].
        decimal_mark: char,
        /// See [`Parser::day_first`] and [`Parser::month_first`].
        day_order: DayOrder,
        /// See [`Parser::strict`].
        strict: bool,
    }
    review {
        /// See [`Extractor::log_probabilities`](crate::Extractor::log_probabilities).
        log_probabilities: bool,
        /// See [`Extractor::thresholds`](crate::Extractor::thresholds).
        thresholds: Thresholds,
        /// See [`Extractor::calibration`](crate::Extractor::calibration).
        calibration: Calibration,
    }
    limits {
        /// See [`Extractor::output_token_ceiling`](crate::Extractor::output_token_ceiling).
        output_token_ceiling: u32,
        /// See [`Extractor::token_budget`](crate::Extractor::token_budget).
        token_budget: u64,
        /// See [`Extractor::max_input_bytes`](crate::Extractor::max_input_bytes).
        max_input_bytes: usize,
        /// See [`Extractor::transport_retries`](crate::Extractor::transport_retries).
        transport_retries: u32,
        /// See [`Extractor::cache_prompt`](crate::Extractor::cache_prompt).
        cache_prompt: bool,
        /// See [`Extractor::timeout`](crate::Extractor::timeout).
        timeout: Duration,
        /// See [`Extractor::deadline`](crate::Extractor::deadline).
        deadline: Duration,
        /// See [`Extractor::check_timeout`](crate::Extractor::check_timeout).
        check_timeout: Duration,
        /// See [`Extractor::requests_per_minute`](crate::Extractor::requests_per_minute).
        requests_per_minute: u32,
    }
}

/// Declares the default of each setting that has one, and a method that gives the setting or else its default.
macro_rules! defaults {
    ($($name:ident: $type:ty = $default:expr,)*) => {
        impl Spec {
            $(pub(crate) fn $name(&self) -> $type {
                self.$name.unwrap_or($default)
            })*

            /// With each default written out, so that equal settings are equal values.
            pub(crate) fn with_defaults(self) -> Self {
                Self { $($name: Some(self.$name()),)* ..self }
            }
        }
    };
}

defaults! {
    max_attempts: u32 = 3,
    may_continue: u32 = 0,
    may_decline: bool = false,
    may_reason: bool = false,
    constrain_values: bool = false,
    feedback: Feedback = Feedback::Auto,
    votes: u32 = 1,
    strict: bool = false,
    log_probabilities: bool = false,
    thresholds: Thresholds = Thresholds::default(),
    max_input_bytes: usize = 32 << 20,
    transport_retries: u32 = 2,
    timeout: Duration = Duration::from_secs(300),
    check_timeout: Duration = Duration::from_secs(5),
    requests_per_minute: u32 = 0,
}

impl Spec {
    /// The settings that were made on a parser.
    pub(crate) fn of_parser<T: Repairable>(parser: &Parser<T>) -> Self {
        let Locale { decimal_mark, day_order } = parser.locale();
        Self { decimal_mark, day_order, strict: parser.is_strict().then_some(true), ..Self::default() }
    }

    /// Only the settings that a parser has too.
    pub(crate) fn of_reading(&self) -> Self {
        Self { decimal_mark: self.decimal_mark, day_order: self.day_order, strict: self.strict, ..Self::default() }
    }

    pub(crate) fn apply_to<T: Repairable>(&self, parser: &mut Parser<T>) {
        parser.set_reading(Locale { decimal_mark: self.decimal_mark, day_order: self.day_order }, self.strict());
    }

    pub(crate) fn check(&self) -> Result<(), Ending> {
        let mistake = if self.max_attempts() == 0 {
            "`max_attempts` must be at least 1"
        } else if self.votes() == 0 {
            "`votes` must be at least 1"
        } else if self.max_output_tokens == Some(0) {
            "`max_output_tokens` must be at least 1"
        } else if self.temperature.is_some_and(|figure| !figure.is_finite() || figure < 0.0) {
            "`temperature` must be a number from 0"
        } else if self.decimal_mark.is_some_and(|mark| !matches!(mark, '.' | ',')) {
            "`decimal_mark` must be a point or a comma"
        } else if !self.thresholds().are_valid() {
            "confidence thresholds must be from 0 to 1"
        } else {
            return Ok(());
        };
        Err(Ending::config(mistake))
    }

    pub(super) fn asks_for(&self, parameter: Parameter) -> bool {
        match parameter {
            Parameter::Temperature => self.temperature.is_some(),
            Parameter::LogProbabilities => self.log_probabilities(),
            Parameter::MayReason => self.may_reason(),
        }
    }

    pub(super) fn leave_out(&mut self, parameter: Parameter) {
        match parameter {
            Parameter::Temperature => self.temperature = None,
            Parameter::LogProbabilities => self.log_probabilities = None,
            Parameter::MayReason => self.may_reason = None,
        }
    }

    pub(super) fn output_token_ceiling(&self) -> u32 {
        let twice_the_first = self.max_output_tokens.unwrap_or(0).saturating_mul(2);
        self.output_token_ceiling.unwrap_or(twice_the_first.max(DEFAULT_CEILING))
    }

    /// The least time from one call to the next.
    pub(crate) fn interval(&self) -> Duration {
        Duration::from_secs(60).checked_div(self.requests_per_minute()).unwrap_or_default()
    }

    pub(super) fn rate(&self, raw: f64) -> Rating {
        Rating::new(raw, self.calibration.as_ref(), self.thresholds())
    }
}
