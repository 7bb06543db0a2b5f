//! Isotonic regression from a stated figure to the share of values that were right.

use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::util::file;

const FORMAT: file::Format = file::Format { name: "calibration", version: 1 };
const BINS: usize = 10;

/// Turns a confidence or agreement figure into the chance that the value is right.
///
/// ```
/// use repair_core::Calibration;
///
/// // Each outcome is a report's `raw_confidence()`, and whether the value proved right.
/// let outcomes = [(0.6, false), (0.9, false), (0.9, true), (1.0, true)];
/// let calibration = Calibration::fit(outcomes).expect("there are outcomes");
/// assert_eq!(calibration.apply(0.9), 0.5);
/// assert!(calibration.scores(outcomes).brier < Calibration::identity().scores(outcomes).brier);
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Stored", into = "Stored")]
pub struct Calibration {
    /// Never empty; figures rise, and chances do not fall.
    points: Vec<(f64, f64)>,
}

/// How far figures are from outcomes. Lower is better, and both are 0 for no outcomes.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Scores {
    /// The gap between figure and share right, averaged over ten bins of equal width by their counts.
    pub expected_calibration_error: f64,
    /// The mean squared error.
    pub brier: f64,
}

/// Outcomes that share one fitted chance.
struct Pool {
    from: f64,
    to: f64,
    right: f64,
    count: f64,
}

impl Calibration {
    /// Fits pairs of a figure and whether the value was right. `None` if no figure is a finite number.
    pub fn fit(outcomes: impl IntoIterator<Item = (f64, bool)>) -> Option<Self> {
        let mut outcomes: Vec<_> = outcomes.into_iter().filter(|(figure, _)| figure.is_finite()).collect();
        outcomes.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut pools = Vec::<Pool>::new();
        for tied in outcomes.chunk_by(|a, b| a.0 == b.0) {
            let right = tied.iter().filter(|(_, is_right)| *is_right).count() as f64;
            let mut pool = Pool { from: tied[0].0, to: tied[0].0, right, count: tied.len() as f64 };
            while let Some(last) = pools.pop_if(|last| last.right * pool.count >= pool.right * last.count) {
                pool = Pool {
                    from: last.from,
                    to: pool.to,
                    right: last.right + pool.right,
                    count: last.count + pool.count,
                };
            }
            pools.push(pool);
        }
        let mut points: Vec<_> =
            pools.iter().flat_map(|pool| [pool.from, pool.to].map(|at| (at, pool.right / pool.count))).collect();
        points.dedup();
        (!points.is_empty()).then_some(Self { points })
    }

    /// Leaves figures as they are, so its [`scores`](Self::scores) are those before calibration.
    pub fn identity() -> Self {
        Self { points: vec![(0.0, 0.0), (1.0, 1.0)] }
    }

    /// The chance of being right: linear between fitted figures, and level beyond them.
    pub fn apply(&self, figure: f64) -> f64 {
        let next = self.points.partition_point(|(at, _)| *at <= figure);
        let (from, low) = self.points[next.saturating_sub(1)];
        let (to, high) = self.points[next.min(self.points.len() - 1)];
        if from == to { low } else { low + (high - low) * (figure - from) / (to - from) }
    }

    /// Scores the calibrated figures. Use outcomes that it was not fitted on.
    pub fn scores(&self, outcomes: impl IntoIterator<Item = (f64, bool)>) -> Scores {
        let mut gaps = [0.0; BINS];
        let mut squares = 0.0;
        let mut count = 0.0;
        for (figure, is_right) in outcomes.into_iter().filter(|(figure, _)| figure.is_finite()) {
            let chance = self.apply(figure);
            let gap = chance - f64::from(u8::from(is_right));
            gaps[((chance * BINS as f64) as usize).min(BINS - 1)] += gap;
            squares += gap * gap;
            count += 1.0;
        }
        let count = f64::max(count, 1.0);
        Scores {
            expected_calibration_error: gaps.iter().map(|gap| gap.abs()).sum::<f64>() / count,
            brier: squares / count,
        }
    }

    /// Writes it as versioned JSON, the same as it serializes. A reader sees the old file or the new, never a part.
    ///
    /// # Errors
    ///
    /// If the file cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> io::Result<()> {
        file::replace(path.as_ref(), &(serde_json::to_string(self)? + "\n")).map(drop)
    }

    /// Reads what [`save`](Self::save) wrote, in this release or an earlier one.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, is damaged, or is from a later release.
    pub fn load(path: impl AsRef<Path>) -> io::Result<Self> {
        let path = path.as_ref();
        serde_json::from_str(&file::read_text(path)?).map_err(|error| file::naming(path, error))
    }
}

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    #[serde(default)]
    points: Vec<(f64, f64)>,
}

impl From<Calibration> for Stored {
    fn from(calibration: Calibration) -> Self {
        Self { version: FORMAT.version, points: calibration.points }
    }
}

impl TryFrom<Stored> for Calibration {
    type Error = String;

    fn try_from(Stored { version, points }: Stored) -> Result<Self, String> {
        FORMAT.check(version)?;
        let rises = points.is_sorted_by(|a, b| a.0 <= b.0 && a.1 <= b.1);
        if points.is_empty() || !rises || points.iter().any(|(_, chance)| !(0.0..=1.0).contains(chance)) {
            return Err("a calibration needs rising points with chances from 0 to 1".into());
        }
        Ok(Self { points })
    }
}
