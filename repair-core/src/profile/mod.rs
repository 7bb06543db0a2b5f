//! What tuning has learnt, and how that revises and rates an answer.

mod cues;
mod examples;
mod familiarity;
pub(crate) mod joining;
mod leaves;
mod lessons;
pub(crate) mod reader;
mod regression;
mod revision;
mod signals;
mod stored;
mod summary;
mod upgrade;

pub(crate) use self::examples::{Examples, Shown};
pub(crate) use self::familiarity::Familiarity;
pub(crate) use self::joining::{Chances, RatedReader};
pub(crate) use self::leaves::signals;
pub(crate) use self::lessons::{Lessons, Prediction};
pub(crate) use self::revision::{Revision, with_estimates};
pub(crate) use self::signals::{Neighbours, Signals, Terms, terms};
pub use self::stored::Profile;
pub(crate) use self::stored::Tuned;
#[cfg(feature = "eval")]
pub(crate) use self::{
    cues::{Cues, Hints},
    examples::MOST_EXAMPLE_BYTES,
    leaves::bare_signals,
    regression::Regression,
    revision::with_second_answers,
    signals::Features,
    stored::{PROFILE_VERSION, Promise},
    summary::{Alone, Counts, HeldOut},
};
