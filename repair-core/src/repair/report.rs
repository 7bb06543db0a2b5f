//! What happened on the way to a value or an error.

use std::fmt;
use std::ops::Range;

use super::{Change, Thresholds};
use crate::check::Located;
use crate::client::{Mode, Reply, Usage};
use crate::issue::{Fix, Issues, Path};
use crate::named::named_enum;

/// A value that has passed every rule, and how it came about.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Extracted<T> {
    /// The value.
    pub value: T,
    /// The attempts, their cost, and reasons to doubt the value.
    pub report: Report,
}

/// Every attempt of one extraction. Its `Debug` shows no input, reply or value.
#[derive(Clone, Debug, Default)]
pub struct Report {
    pub(crate) id: String,
    pub(crate) attempts: Vec<Attempt>,
    pub(crate) transport_retries: u32,
    pub(crate) step_downs: Vec<StepDown>,
    pub(crate) changes: Vec<Change>,
    pub(crate) spans: Vec<(Path, Range<usize>)>,
    pub(crate) agreement: Vec<(Path, f64)>,
    pub(crate) confidence: Option<Confidence>,
    pub(crate) is_fallback: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Confidence {
    raw: f64,
    calibrated: f64,
    is_low: bool,
}

impl Report {
    /// The extraction's id.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Each generation, in order by client and then by vote.
    pub fn attempts(&self) -> &[Attempt] {
        &self.attempts
    }

    /// The tokens that the attempts reported, summed.
    pub fn usage(&self) -> Usage {
        self.attempts.iter().map(Attempt::usage).sum()
    }

    /// How often a request was sent again after a failure of the client. Those are no attempts.
    pub fn transport_retries(&self) -> u32 {
        self.transport_retries
    }

    /// The modes that were given up for weaker ones.
    pub fn step_downs(&self) -> &[StepDown] {
        &self.step_downs
    }

    /// Each value that changed from one attempt to the next.
    pub fn changes(&self) -> &[Change] {
        &self.changes
    }

    /// Where each `grounded` value stands in [the input's text](crate::client::Input::text), in bytes.
    pub fn spans(&self) -> &[(Path, Range<usize>)] {
        &self.spans
    }

    /// With votes, the share of them that agree with the value at each path.
    pub fn agreement(&self) -> &[(Path, f64)] {
        &self.agreement
    }

    /// The value's lowest `confidence` field, or else its lowest agreement.
    pub fn raw_confidence(&self) -> Option<f64> {
        self.confidence.map(|confidence| confidence.raw)
    }

    /// The figure that the thresholds were applied to: the raw one, through the calibration if there is one.
    pub fn confidence(&self) -> Option<f64> {
        self.confidence.map(|confidence| confidence.calibrated)
    }

    /// Whether the confidence is below the warning threshold.
    pub fn is_uncertain(&self) -> bool {
        self.confidence.is_some_and(|confidence| confidence.is_low)
    }

    /// Whether the value is the caller's fallback rather than a model's.
    pub fn is_fallback(&self) -> bool {
        self.is_fallback
    }

    pub(crate) fn rate(&mut self, raw: f64, calibrated: f64, thresholds: Thresholds) {
        self.confidence = Some(Confidence { raw, calibrated, is_low: calibrated < thresholds.warn });
    }

    pub(crate) fn locate(&mut self, located: Vec<(Path, Located)>) {
        let span = |(path, located)| if let Located::At(span) = located { Some((path, span)) } else { None };
        self.spans = located.into_iter().filter_map(span).collect();
    }

    /// Drops what was said of a value that is not returned after all.
    pub(crate) fn forget_value(&mut self) {
        (self.spans, self.agreement, self.confidence) = (Vec::new(), Vec::new(), None);
    }

    /// Puts the calls of an earlier report before this one's.
    pub(crate) fn after(mut self, mut earlier: Self) -> Self {
        earlier.attempts.append(&mut self.attempts);
        earlier.step_downs.append(&mut self.step_downs);
        earlier.changes.append(&mut self.changes);
        let transport_retries = earlier.transport_retries + self.transport_retries;
        Self {
            attempts: earlier.attempts,
            step_downs: earlier.step_downs,
            changes: earlier.changes,
            transport_retries,
            ..self
        }
    }
}

named_enum! {
    /// What came of an [`Attempt`].
    Verdict {
        /// It passed every rule.
        Valid = "valid",
        /// It had issues.
        Invalid = "invalid",
        /// It was cut off, and so not read.
        Truncated = "truncated",
        /// It was empty, or the provider called it malformed.
        Empty = "empty",
        /// The provider or the model refused.
        Refused = "refused",
        /// The model said that the input holds no answer.
        Declined = "declined",
        /// It passed the rules with too low a confidence.
        Unsure = "unsure",
    }
}

/// One generation.
#[derive(Clone)]
pub struct Attempt {
    pub(crate) reply: Reply,
    pub(crate) verdict: Verdict,
    pub(crate) issues: Option<Issues>,
    pub(crate) fixes: Vec<Fix>,
    pub(crate) omitted_fixes: usize,
    /// False for an item of a list, which was written in the list's call.
    pub(crate) is_call: bool,
    pub(super) mode: Mode,
    pub(super) model: Option<String>,
    pub(super) sample: u32,
}

impl Attempt {
    pub(super) fn new(reply: Reply, mode: Mode, model: Option<String>, sample: u32) -> Self {
        Self {
            reply,
            verdict: Verdict::Invalid,
            issues: None,
            fixes: Vec::new(),
            omitted_fixes: 0,
            is_call: true,
            mode,
            model,
            sample,
        }
    }

    /// What came of it.
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// The raw reply.
    pub fn reply(&self) -> &Reply {
        &self.reply
    }

    /// What was wrong, if it was [`Invalid`](Verdict::Invalid).
    pub fn issues(&self) -> Option<&Issues> {
        self.issues.as_ref()
    }

    /// What was mended without a call.
    pub fn fixes(&self) -> &[Fix] {
        &self.fixes
    }

    /// What it cost; zero if the server did not say.
    pub fn usage(&self) -> Usage {
        self.reply.usage().unwrap_or_default()
    }

    /// The mode of its request.
    pub fn mode(&self) -> Mode {
        self.mode
    }

    /// The model, if its client names one.
    pub fn model(&self) -> Option<&str> {
        self.model.as_deref()
    }

    /// Which vote it belongs to, from 0.
    pub fn sample(&self) -> u32 {
        self.sample
    }
}

impl fmt::Debug for Attempt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Attempt")
            .field("verdict", &self.verdict)
            .field("issues", &self.issues.as_ref().map(Issues::summary))
            .field("fixes", &self.fixes.len())
            .field("mode", &self.mode)
            .field("model", &self.model)
            .field("usage", &self.usage())
            .finish_non_exhaustive()
    }
}

/// A mode that was given up for a weaker one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StepDown {
    /// The mode that was wanted.
    pub from: Mode,
    /// The mode that was used instead.
    pub to: Mode,
    /// The server's words. `None` if the client was already known not to take the mode.
    pub reason: Option<String>,
}
