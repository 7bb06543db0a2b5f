//! Ratios over rows, with intervals that take whole rows as the unit, since the fields of one row go together.

use std::fmt;

const RESAMPLES: usize = 2000;
/// The normal quantile for 95%.
const Z: f64 = 1.96;

/// A share from 0 to 1, or a difference of two, with its 95% interval. It displays in percent.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// As measured.
    pub value: f64,
    /// The interval's lower end.
    pub low: f64,
    /// The interval's upper end.
    pub high: f64,
}

/// One row's numerator and denominator.
pub(super) type Fraction = (f64, f64);

impl Estimate {
    /// `None` if there is nothing to count.
    pub(super) fn of_share(mut fractions: Vec<Fraction>) -> Option<Self> {
        fractions.retain(|(_, whole)| *whole > 0.0);
        let value = ratio(fractions.iter().copied())?;
        // Resampling rows that are all right or all wrong would show no doubt at all.
        if value == 0.0 || value == 1.0 || fractions.iter().all(|(_, whole)| *whole == 1.0) {
            return Some(wilson(value, fractions.len() as f64));
        }
        Some(Self::resampled(value, fractions.len(), |rows| ratio(rows.iter().map(|row| fractions[*row]))))
    }

    /// `measure` takes the indexes of rows, drawn with replacement.
    pub(super) fn resampled(value: f64, rows: usize, measure: impl Fn(&[usize]) -> Option<f64>) -> Self {
        let mut random = fastrand::Rng::with_seed(1);
        let mut draw = || (0..rows).map(|_| random.u64(..rows as u64) as usize).collect::<Vec<_>>();
        let mut values: Vec<_> = (0..RESAMPLES).filter_map(|_| measure(&draw())).collect();
        values.sort_by(f64::total_cmp);
        let tail = values.len() / 40;
        Self { value, low: *values.get(tail).unwrap_or(&value), high: *values.iter().nth_back(tail).unwrap_or(&value) }
    }
}

impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{:.1}% ({:.1} to {:.1})", 100.0 * self.value, 100.0 * self.low, 100.0 * self.high))
    }
}

pub(super) fn ratio(fractions: impl Iterator<Item = Fraction>) -> Option<f64> {
    let (above, below) = fractions.fold((0.0, 0.0), |sum, fraction| (sum.0 + fraction.0, sum.1 + fraction.1));
    (below > 0.0).then(|| above / below)
}

/// How many of the cases hold, of how many.
pub(super) fn count(cases: impl Iterator<Item = bool>) -> Fraction {
    cases.fold((0.0, 0.0), |(hits, all), is_hit| (hits + f64::from(u8::from(is_hit)), all + 1.0))
}

fn wilson(share: f64, rows: f64) -> Estimate {
    let centre = share + Z * Z / (2.0 * rows);
    let spread = Z * (share * (1.0 - share) / rows + Z * Z / (4.0 * rows * rows)).sqrt();
    let scale = 1.0 + Z * Z / rows;
    Estimate {
        value: share,
        low: ((centre - spread) / scale).clamp(0.0, share),
        high: ((centre + spread) / scale).clamp(share, 1.0),
    }
}

/// The chance that a right case has a higher figure than a wrong one. A tie counts half.
pub(super) fn auroc(mut cases: Vec<(f64, bool)>) -> Option<f64> {
    cases.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut wins = 0.0;
    let mut wrong_below = 0.0;
    for tied in cases.chunk_by(|a, b| a.0 == b.0) {
        let (right, all) = count(tied.iter().map(|(_, is_right)| *is_right));
        wins += right * (wrong_below + (all - right) / 2.0);
        wrong_below += all - right;
    }
    let pairs = wrong_below * (cases.len() as f64 - wrong_below);
    (pairs > 0.0).then(|| wins / pairs)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wilson_interval_matches_a_known_one() {
        let estimate = Estimate::of_share((0..263).map(|row| (f64::from(row < 81), 1.0)).collect()).unwrap();
        assert_eq!(format!("{:.4} {:.4}", estimate.low, estimate.high), "0.2553 0.3662");
    }

    #[test]
    fn fields_that_fail_together_widen_the_interval() {
        let width = |right: fn(u32) -> f64| {
            let estimate = Estimate::of_share((0..100).map(|row| (right(row), 10.0)).collect()).unwrap();
            estimate.high - estimate.low
        };
        assert!(width(|row| f64::from(row % 2 * 10)) > 4.0 * width(|row| f64::from(4 + row % 2 * 2)));
    }

    #[test]
    fn the_auroc_counts_pairs_and_halves_ties() {
        assert_eq!(auroc(vec![(0.9, true), (0.5, true), (0.5, false), (0.7, false)]), Some(2.5 / 4.0));
        assert_eq!(auroc(vec![(0.9, true)]), None);
    }
}
