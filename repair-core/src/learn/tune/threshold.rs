//! The confidence from which fields are accepted, by Learn then Test (arXiv:2110.01052).
//!
//! Thresholds are tested from a strict one downwards, until one fails. Whole rows are the unit, since the fields of one
//! row go wrong together. The test is Gaffke's for a bounded mean: beside the rows that were seen it counts one that is
//! as bad as a row can be. For rows of one field each, it is the exact binomial test.

/// The normal quantile for 90% confidence.
const Z: f64 = 1.2816;
/// At first, a row is accepted only so many values as this share of the rows have at most.
const USUAL_ROWS: f64 = 0.8;
/// Each threshold has so many times the odds of the next.
const STEP: f64 = 1.1;

/// The values of one row that may be accepted. A right `null` counts neither for nor against the promise.
#[derive(Clone, Default)]
pub(super) struct Scored {
    /// The confidence of each stated value, and whether it is right. The surest come first.
    pub(super) stated: Vec<(f64, bool)>,
    /// The confidence at which each wrong `null`, and each field of a missed item, would pass in silence.
    pub(super) lacking: Vec<f64>,
    /// The confidence of each `null`, right or wrong.
    pub(super) nulls: Vec<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Acceptance {
    pub(super) threshold: f64,
    pub(super) most_values: usize,
}

#[derive(Debug, PartialEq)]
pub(super) enum Finding {
    Accepts(Acceptance),
    /// About so many times the rows would give a threshold.
    NeedsTimes(f64),
    TooOftenWrong,
}

/// The fewest rows that can support a promise, if none has a fault.
pub(super) fn least_rows(max_error: f64) -> usize {
    (0.1_f64.ln() / (1.0 - max_error).ln()).ceil() as usize
}

/// Where the tests start, and in which order they go, depends on no label.
pub(super) fn choose(rows: &[Scored], max_error: f64) -> Finding {
    let quantile = |mut all: Vec<f64>, share: f64| {
        all.sort_by(f64::total_cmp);
        all.get((share * all.len().saturating_sub(1) as f64).ceil() as usize).copied()
    };
    let confidences = rows.iter().flat_map(|row| &row.stated).map(|(confidence, _)| *confidence).collect();
    let Some(upper) = quantile(confidences, 0.75) else { return Finding::TooOftenWrong };
    let size = |share| {
        quantile(rows.iter().map(|row| row.stated.len() as f64).collect(), share)
            .map_or(1, |size| size.max(1.0) as usize)
    };
    // A value is worth accepting as long as it is likelier right than the promise needs.
    let lenient = upper.clamp(0.5, (1.0 - max_error).max(0.5));
    // Many `null`s that are each fairly sure add faults and no right values, so a stricter start may be likelier to pass.
    let starts = [1.0, 2.0, 4.0, 8.0].map(|times| 1.0 - (1.0 - lenient) / times);
    let prospect =
        |threshold: &f64| Acceptance { threshold: *threshold, most_values: size(USUAL_ROWS) }.prospect(rows, max_error);
    let first = starts.into_iter().rev().max_by(|a, b| prospect(a).total_cmp(&prospect(b))).unwrap_or(lenient);
    let odds = std::iter::successors(Some(first / (1.0 - first)), |odds| Some(odds / STEP).filter(|odds| *odds > 1.0));
    let thresholds = odds.map(|odds| (odds / (1.0 + odds) * 1e6).floor() / 1e6).chain([0.5]);
    let usual = thresholds.map(|threshold| Acceptance { threshold, most_values: size(USUAL_ROWS) });
    let larger = [0.9, 0.95, 1.0].map(|share| Acceptance { threshold: 0.5, most_values: size(share) });
    let all: Vec<_> = usual.chain(larger).collect();
    if let Some(last) = all.iter().take_while(|acceptance| acceptance.is_safe(rows, max_error, 1.0)).last() {
        return Finding::Accepts(*last);
    }
    let mut factors = (1..60).map(|step| 1.1_f64.powi(step));
    factors.find(|times| all[0].is_safe(rows, max_error, *times)).map_or(Finding::TooOftenWrong, Finding::NeedsTimes)
}

impl Acceptance {
    /// By how many standard deviations the test would pass if the confidences were true. It looks at no label.
    fn prospect(self, rows: &[Scored], max_error: f64) -> f64 {
        let worst = self.most_values as f64 * (1.0 - max_error);
        let mut margin = -worst;
        let mut variance = worst * worst;
        for row in rows {
            let stated = row.stated.iter().take(self.most_values).map(|(confidence, _)| (*confidence, max_error));
            let nulls = row.nulls.iter().map(|confidence| (*confidence, 0.0));
            for (confidence, allowed) in stated.chain(nulls).filter(|(confidence, _)| *confidence >= self.threshold) {
                margin += allowed - (1.0 - confidence);
                variance += confidence * (1.0 - confidence) + allowed * allowed;
            }
        }
        margin / variance.sqrt()
    }

    /// The row's wrong values, less those that the promise allows it.
    fn excess(self, row: &Scored, max_error: f64) -> f64 {
        let stated = row.stated.iter().take(self.most_values).filter(|(confidence, _)| *confidence >= self.threshold);
        let lacking = row.lacking.iter().filter(|confidence| **confidence >= self.threshold).map(|_| false);
        stated.map(|(_, is_right)| *is_right).chain(lacking).map(|is_right| f64::from(!is_right) - max_error).sum()
    }

    /// Whether the excesses, each weighed by an exponential draw, sum to less than zero nine times in ten. That chance is
    /// found by the saddlepoint method. Each row counts `times` times.
    fn is_safe(self, rows: &[Scored], max_error: f64, times: f64) -> bool {
        let mut excesses: Vec<_> = rows.iter().map(|row| (self.excess(row, max_error), times)).collect();
        let worst =
            excesses.iter().map(|(excess, _)| *excess).fold(self.most_values as f64 * (1.0 - max_error), f64::max);
        excesses.push((worst, 1.0));
        let sum = |term: &dyn Fn(f64) -> f64| excesses.iter().map(|(excess, count)| count * term(*excess)).sum::<f64>();
        let slope = |tilt: f64| sum(&|excess| excess / (1.0 - tilt * excess));
        if slope(0.0) >= 0.0 {
            return false;
        }
        let mut tilts = 0.0..1.0 / worst;
        for _ in 0..40 {
            let middle = tilts.start.midpoint(tilts.end);
            tilts = if slope(middle) < 0.0 { middle..tilts.end } else { tilts.start..middle };
        }
        let tilt = tilts.start;
        let root = (2.0 * sum(&|excess| (-tilt * excess).ln_1p())).sqrt();
        let scaled = tilt * sum(&|excess| (excess / (1.0 - tilt * excess)).powi(2)).sqrt();
        root + (scaled / root).ln() / root >= Z
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(stated: &[(f64, bool)]) -> Scored {
        Scored { stated: stated.to_vec(), ..Scored::default() }
    }

    /// Of 200 seeded tunings: how many accept something, and how many of those break the promise.
    fn tunings(count: usize, draw: impl Fn(&mut fastrand::Rng) -> Scored) -> (usize, usize) {
        let mut random = fastrand::Rng::with_seed(7);
        let population: Vec<_> = (0..4000).map(|_| draw(&mut random)).collect();
        let mut accepted = Vec::new();
        for _ in 0..200 {
            let rows: Vec<_> = (0..count).map(|_| population[random.usize(..population.len())].clone()).collect();
            if let Finding::Accepts(acceptance) = choose(&rows, 0.05) {
                accepted.push(acceptance);
            }
        }
        let is_broken = |it: &&Acceptance| population.iter().map(|row| it.excess(row, 0.05)).sum::<f64>() > 0.0;
        (accepted.len(), accepted.iter().filter(is_broken).count())
    }

    #[test]
    fn clustered_errors_break_the_promise_in_at_most_a_tenth_of_tunings() {
        // One row in 40 is wrong throughout. The other fields are as often right as they say.
        let (accepting, broken) = tunings(250, |random| {
            let is_bad = random.f64() < 0.025;
            row(&[0.999, 0.999, 0.99, 0.9, 0.8].map(|confidence| (confidence, !is_bad && random.f64() < confidence)))
        });
        assert!(accepting >= 60 && broken <= 20, "{accepting} {broken}");
    }

    #[test]
    fn a_rare_huge_row_does_not_break_it() {
        let (accepting, broken) = tunings(100, |random| match random.f64() {
            ..0.01 => row(&Vec::from_iter((0..200).map(|_| (0.99, random.f64() > 0.3)))),
            _ => row(&[(0.99, true); 5]),
        });
        assert!(accepting >= 150 && broken <= 20, "{accepting} {broken}");
    }

    #[test]
    fn missed_items_and_wrong_nulls_count_against_it() {
        // A tenth of the rows lack two values, and are a little less sure than the others.
        let (accepting, broken) = tunings(200, |random| match random.f64() {
            ..0.1 => Scored { stated: vec![(0.9, true); 2], lacking: vec![0.9; 2], nulls: Vec::new() },
            _ => row(&[(0.99, true); 2]),
        });
        assert!(accepting >= 150 && broken <= 20, "{accepting} {broken}");
    }

    #[test]
    fn many_fairly_sure_nulls_do_not_keep_the_sure_values_out() {
        let (accepting, broken) = tunings(250, |random| {
            let nulls = vec![0.96; 3];
            let lacking = nulls.iter().copied().filter(|confidence| random.f64() > *confidence).collect();
            Scored { stated: vec![(0.998, random.f64() < 0.998)], lacking, nulls }
        });
        assert!(accepting >= 150 && broken <= 20, "{accepting} {broken}");
    }

    #[test]
    fn few_rows_ask_for_more_and_a_poor_model_for_none() {
        let flawless = |count| vec![row(&[(0.99, true); 4]); count];
        assert!(matches!(choose(&flawless(least_rows(0.05) - 2), 0.05), Finding::NeedsTimes(..1.3)));
        assert_eq!(
            choose(&flawless(least_rows(0.05) + 2), 0.05),
            Finding::Accepts(Acceptance { threshold: 0.5, most_values: 4 })
        );
        assert_eq!(choose(&vec![row(&[(0.99, true), (0.99, false)]); 500], 0.05), Finding::TooOftenWrong);
    }
}
