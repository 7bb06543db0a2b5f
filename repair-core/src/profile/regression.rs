//! Logistic regression over named features.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::signals::Features;

/// A weight for each feature. One that it has not seen counts for nothing.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Regression(BTreeMap<String, f64>);

impl Regression {
    pub(crate) fn chance(&self, features: &Features) -> f64 {
        logistic(features.iter().filter_map(|(name, size)| Some(self.0.get(name)? * size)).sum())
    }

    /// Newton's method on one weight at a time, with a Gaussian prior on each. The features are sparse and many, which
    /// rules out the dense solvers of the statistics crates.
    #[cfg(feature = "eval")]
    pub(crate) fn fit<'a>(cases: impl Iterator<Item = (&'a Features, bool)>) -> Self {
        const PRIOR_PRECISION: f64 = 1.0;
        const LEAST_CASES: usize = 2;
        const ROUNDS: usize = 40;

        let mut outcomes = Vec::new();
        let mut columns = BTreeMap::<&str, Vec<(usize, f64)>>::new();
        for (features, outcome) in cases {
            for (name, size) in features {
                columns.entry(name).or_default().push((outcomes.len(), *size));
            }
            outcomes.push(f64::from(u8::from(outcome)));
        }
        columns.retain(|_, cases| cases.len() >= LEAST_CASES);
        let mut weights = vec![0.0; columns.len()];
        let mut sums = vec![0.0; outcomes.len()];
        for _ in 0..ROUNDS {
            for (weight, cases) in weights.iter_mut().zip(columns.values()) {
                let mut slope = PRIOR_PRECISION * *weight;
                let mut curvature = PRIOR_PRECISION;
                for &(case, size) in cases {
                    let chance = logistic(sums[case]);
                    slope += (chance - outcomes[case]) * size;
                    curvature += chance * (1.0 - chance) * size * size;
                }
                let step = (slope / curvature).clamp(-1.0, 1.0);
                *weight -= step;
                for &(case, size) in cases {
                    sums[case] -= step * size;
                }
            }
        }
        // Rounded, so that a profile is the same after it is saved and loaded.
        let rounded = weights.into_iter().map(|weight| (weight * 1e4).round() / 1e4);
        Self(columns.into_keys().map(str::to_owned).zip(rounded).collect())
    }
}

fn logistic(log_odds: f64) -> f64 {
    1.0 / (1.0 + (-log_odds).exp())
}

#[cfg(all(test, feature = "eval"))]
mod tests {
    use super::*;

    #[test]
    fn with_many_cases_the_chances_are_their_shares() {
        let plain = vec![("bias".to_owned(), 1.0)];
        let marked = vec![("bias".to_owned(), 1.0), ("mark".to_owned(), 1.0)];
        let cases = (0..2000).flat_map(|case| [(&plain, case % 10 > 0), (&marked, case % 4 == 0)]);
        let fitted = Regression::fit(cases);
        assert!((fitted.chance(&plain) - 0.9).abs() < 0.01 && (fitted.chance(&marked) - 0.25).abs() < 0.01);
    }
}
