/// What follows from a `#[repair(confidence)]` field. Each threshold acts on a figure below it.
///
/// ```
/// let careful = repair_core::Thresholds::default().warn_below(0.8).retry_below(0.5);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Thresholds {
    warn: f64,
    pub(super) retry: f64,
    pub(super) reject: f64,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self { warn: 0.5, retry: 0.3, reject: 0.2 }
    }
}

impl Thresholds {
    /// The value is returned, and the report [is uncertain](crate::Report::is_uncertain). A single field with a lower
    /// confidence is [unlikely](crate::Doubt::Unlikely). The default is 0.5.
    #[must_use]
    pub fn warn_below(mut self, figure: f64) -> Self {
        self.warn = figure;
        self
    }

    /// The model is asked again, without being told the figure that would pass. The default is 0.3.
    #[must_use]
    pub fn retry_below(mut self, figure: f64) -> Self {
        self.retry = figure;
        self
    }

    /// The call ends at once as [`LowConfidence`](crate::ErrorKind::LowConfidence). The default is 0.2.
    #[must_use]
    pub fn reject_below(mut self, figure: f64) -> Self {
        self.reject = figure;
        self
    }

    pub(crate) fn warns_of(self, figure: f64) -> bool {
        figure < self.warn
    }

    pub(crate) fn are_valid(self) -> bool {
        [self.warn, self.retry, self.reject].iter().all(|figure| (0.0..=1.0).contains(figure))
    }
}
