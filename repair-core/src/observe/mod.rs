//! Sees the loop working: a ledger, a summary, an alert, metrics and a report page.
//!
//! Each is an [`Observer`] for [`Extractor::observer`](crate::Extractor::observer), or is made from the [`Record`]s that
//! one kept.

mod alert;
mod ledger;
#[cfg(feature = "metrics")]
mod metrics;
#[cfg(feature = "html")]
mod page;
mod record;
mod stats;
mod summary;

use std::fmt;
use std::sync::Arc;

pub use self::alert::Alert;
pub use self::ledger::{Ledger, Rows};
#[cfg(feature = "metrics")]
pub use self::metrics::Metrics;
#[cfg(feature = "html")]
pub use self::page::report_page;
pub use self::record::{Case, CaseAttempt, CaseTurn, Fault, Outcome, Record};
pub use self::stats::Stats;
pub use self::summary::Summary;
use crate::client::Input;
use crate::repair::Policy;
use crate::repair::report::{Error, Report};

/// Is told of every finished extraction. A closure over `&Observation` is one.
///
/// It runs on the extraction's task, so hand slow work to a channel.
pub trait Observer: Send + Sync {
    /// Called once an extraction, before its result is returned.
    fn observe(&self, observation: &Observation<'_>);
}

impl<F: Fn(&Observation<'_>) + Send + Sync> Observer for F {
    fn observe(&self, observation: &Observation<'_>) {
        self(observation);
    }
}

impl<O: Observer + ?Sized> Observer for Arc<O> {
    fn observe(&self, observation: &Observation<'_>) {
        (**self).observe(observation);
    }
}

/// A finished extraction.
pub struct Observation<'a> {
    pub(crate) record: Record,
    pub(crate) report: &'a Report,
    pub(crate) error: Option<&'a Error>,
    pub(crate) input: &'a Input,
    pub(crate) policy: &'a Policy,
}

impl Observation<'_> {
    /// Its figures, with no input or reply text.
    pub fn record(&self) -> &Record {
        &self.record
    }

    /// Its attempts, with the raw replies.
    pub fn report(&self) -> &Report {
        self.report
    }

    /// Why no client gave a value. It is there even if a fallback then did.
    pub fn error(&self) -> Option<&Error> {
        self.error
    }

    /// The input as it was given, files included.
    pub fn input(&self) -> &Input {
        self.input
    }

    /// All its text, through the redaction function, to keep for review.
    pub fn case(&self) -> Case {
        Case::new(self)
    }
}

impl fmt::Debug for Observation<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Observation").field("record", &self.record).finish_non_exhaustive()
    }
}
