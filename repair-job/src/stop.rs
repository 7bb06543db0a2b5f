//! What ends a run before its inputs do.

use repair_core::FailureScope;

/// After so many documents in a row, the model is taken to be out of reach.
const MOST_OUTAGES: u32 = 25;

/// Why a run has ended before its inputs did.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stop {
    /// The caller has [stopped it](crate::Job::stop_on).
    Interrupted,
    /// The [budget](crate::Job::token_budget) is spent.
    Budget,
    /// The key is bad, the quota is spent, or the model is out of reach.
    Failed(String),
    /// The settings are wrong.
    Mistake(String),
}

/// Decides from the failures so far whether a run should go on.
#[derive(Debug, Default)]
pub struct Watch {
    outages: u32,
}

impl Watch {
    /// Takes each document's failure with its words, or `None` for a value.
    pub fn see(&mut self, failure: Option<(FailureScope, &str)>) -> Option<Stop> {
        let is_outage = matches!(failure, Some((FailureScope::Outage, _)));
        self.outages = if is_outage { self.outages + 1 } else { 0 };
        match failure? {
            (_, reason) if self.outages >= MOST_OUTAGES => {
                Some(Stop::Failed(format!("{MOST_OUTAGES} documents in a row got no answer: {reason}")))
            }
            (FailureScope::Account, reason) => Some(Stop::Failed(reason.to_owned())),
            (FailureScope::Setup, reason) => Some(Stop::Mistake(reason.to_owned())),
            _ => None,
        }
    }
}
