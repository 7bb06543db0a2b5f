//! The one place where a stated confidence meets the calibration and the thresholds.

use super::{Calibration, Thresholds};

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
