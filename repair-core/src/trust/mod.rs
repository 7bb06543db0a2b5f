//! How far to trust a value: the one place where a figure meets the calibration, the thresholds or a profile.

mod calibration;
mod cues;
mod examples;
mod lessons;
mod profile;
mod regression;
mod signals;
mod thresholds;

pub use self::calibration::{Calibration, Scores};
pub(crate) use self::examples::Examples;
pub(crate) use self::lessons::{Lessons, Outlook};
pub use self::profile::Profile;
pub(crate) use self::profile::{Tuned, TunedSettings};
pub(crate) use self::signals::{Place, Signals, Terms, terms};
pub use self::thresholds::Thresholds;
#[cfg(feature = "eval")]
pub(crate) use self::{
    cues::Cues,
    examples::{MOST_EXAMPLE_BYTES, Shown},
    profile::{HeldOut, PROFILE_VERSION, Promise},
    regression::{Regression, logistic},
    signals::Features,
};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Rating {
    pub(crate) raw: f64,
    pub(crate) calibrated: f64,
    thresholds: Thresholds,
}

impl Rating {
    pub(crate) fn lowest(a: Option<Self>, b: Option<Self>) -> Option<Self> {
        a.into_iter().chain(b).min_by(|a, b| a.calibrated.total_cmp(&b.calibrated))
    }

    pub(crate) fn new(raw: f64, calibration: Option<&Calibration>, thresholds: Thresholds) -> Self {
        Self { raw, calibrated: calibration.map_or(raw, |calibration| calibration.apply(raw)), thresholds }
    }

    pub(crate) fn is_uncertain(self) -> bool {
        self.thresholds.warns_of(self.calibrated)
    }

    /// Too low for the value to be returned.
    pub(crate) fn is_unsure(self) -> bool {
        self.calibrated < self.thresholds.retry || self.is_hopeless()
    }

    /// Too low to be worth asking again.
    pub(crate) fn is_hopeless(self) -> bool {
        self.calibrated < self.thresholds.reject
    }
}
