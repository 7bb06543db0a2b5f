//! One generation, and what came of it.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use crate::client::{Mode, Reply, Usage};
use crate::evidence::Rating;
use crate::model::issue::{Capped, Fix, Issues};
use crate::parse::answer::Answer;
use crate::util::named::named_enum;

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
        /// The extraction was dropped, so only the call's cost is known.
        Cancelled = "cancelled",
        /// Only in a ledger's row: a verdict of a later release.
        Unknown = "unknown",
    }
}

/// One generation.
#[derive(Clone)]
pub struct Attempt {
    pub(crate) call: Call,
    pub(crate) verdict: Verdict,
    pub(crate) issues: Option<Issues>,
    pub(crate) fixes: Capped<Fix>,
    /// The whole value as it stood after this reply.
    pub(crate) answer: Option<Arc<Answer>>,
    pub(crate) rating: Option<Rating>,
}

/// A reply, and who was asked for it.
#[derive(Clone)]
pub(crate) struct Call {
    pub(crate) reply: Reply,
    pub(crate) mode: Mode,
    pub(crate) model: Option<Arc<str>>,
    pub(crate) sample: u32,
    /// The bytes of a long text that it was asked about.
    pub(crate) part: Option<Range<usize>>,
    /// False for an item of a list or a value merged from parts, which other calls gave.
    pub(crate) is_own: bool,
}

impl Call {
    /// Stands for the calls that gave this text.
    pub(crate) fn borrowed(text: &str) -> Self {
        Self { reply: Reply::text(text), mode: Mode::Text, model: None, sample: 0, part: None, is_own: false }
    }
}

impl Attempt {
    /// An attempt that gave no JSON.
    pub(crate) fn unread(call: Call, verdict: Verdict) -> Self {
        Self { call, verdict, issues: None, fixes: Capped::default(), answer: None, rating: None }
    }

    /// What came of it.
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// The raw reply.
    pub fn reply(&self) -> &Reply {
        &self.call.reply
    }

    /// What was wrong, if it was [`Invalid`](Verdict::Invalid).
    pub fn issues(&self) -> Option<&Issues> {
        self.issues.as_ref()
    }

    /// What was mended without a call.
    pub fn fixes(&self) -> &[Fix] {
        &self.fixes.kept
    }

    /// What it cost; zero if the server did not say, or if the reply was [cached](crate::client::Cached).
    pub fn usage(&self) -> Usage {
        self.call.reply.paid_usage().unwrap_or_default()
    }

    /// The mode of its request.
    pub fn mode(&self) -> Mode {
        self.call.mode
    }

    /// The model, if its client names one.
    pub fn model(&self) -> Option<&str> {
        self.call.model.as_deref()
    }

    /// Which vote it belongs to, from 0.
    pub fn sample(&self) -> u32 {
        self.call.sample
    }
}

impl fmt::Debug for Attempt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Attempt")
            .field("verdict", &self.verdict)
            .field("issues", &self.issues.as_ref().map(Issues::summary))
            .field("fixes", &self.fixes.total)
            .field("mode", &self.mode())
            .field("model", &self.model())
            .field("usage", &self.usage())
            .finish_non_exhaustive()
    }
}
