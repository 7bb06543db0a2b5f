//! The confidence from which fields are accepted, by Learn then Test (arXiv:2110.01052).
//!
//! Thresholds are tested from a strict one downwards, until one fails. Each test is a bet, row by row, that the
//! accepted fields are wrong less often than promised. Were that false, the stake would grow tenfold at most one time in
//! ten, however the errors cluster within rows (Ville's inequality).

use crate::profile::logistic;

/// How much the stake must grow, for 90% confidence.
const GROWTH: f64 = 10.0;
/// Shares of the stake that a row could lose, if it had the most accepted fields and all were wrong.
const RISKS: [f64; 4] = [0.95, 0.8, 0.65, 0.5];
/// The thresholds run from these log odds down to even odds, in steps of a tenth.
const STRICTEST: u8 = 70;

/// The confidence of each field of a row that may be accepted, and whether it is right.
pub(super) type Scored = Vec<(f64, bool)>;

#[derive(Debug, PartialEq)]
pub(super) enum Finding {
    Threshold(f64),
    /// About so many held-out rows would give one.
    NeedsRows(usize),
    TooOftenWrong,
}

/// `rehearsal` only says where to start and how much to risk, so it may be the rows that the confidences were fitted on.
pub(super) fn choose(cross_validated: &[Scored], held_out: &[Scored], max_error: f64) -> Finding {
    let thresholds = (0..=STRICTEST).rev().map(|tenths| (logistic(f64::from(tenths) / 10.0) * 1e6).round() / 1e6);
    let bets: Vec<_> = thresholds.map(|threshold| Bet::new(threshold, max_error, cross_validated, held_out)).collect();
    let gains: Vec<_> = bets.iter().map(|bet| bet.gain(cross_validated)).collect();
    let best = gains.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    // The rehearsal's best is partly luck, and a failure at the start would end the search.
    let start = gains.iter().position(|gain| *gain >= best - 0.1 * best.abs()).unwrap_or(0);
    if let Some(last) = bets[start..].iter().take_while(|bet| bet.is_won(held_out)).last() {
        return Finding::Threshold(last.threshold);
    }
    let all = [cross_validated, held_out].concat();
    let gain = bets.iter().map(|bet| bet.gain(&all)).fold(0.0, f64::max) / all.len() as f64;
    // With a margin, since a bet that is expected to just suffice fails half the time.
    if gain > 0.0 { Finding::NeedsRows((1.5 * GROWTH.ln() / gain).ceil() as usize) } else { Finding::TooOftenWrong }
}

#[derive(Clone, Copy)]
struct Bet {
    threshold: f64,
    max_error: f64,
    /// The share of the stake that one accepted field carries.
    unit: f64,
}

impl Bet {
    fn new(threshold: f64, max_error: f64, cross_validated: &[Scored], held_out: &[Scored]) -> Self {
        let accepted = |row: &Scored| row.iter().filter(|(confidence, _)| *confidence >= threshold).count();
        let most = cross_validated.iter().chain(held_out).map(accepted).max().unwrap_or(0).max(1);
        let bets = RISKS.map(|risk| Self { threshold, max_error, unit: risk / (1.0 - max_error) / most as f64 });
        bets.into_iter().max_by(|a, b| a.gain(cross_validated).total_cmp(&b.gain(cross_validated))).unwrap_or(bets[0])
    }

    /// The logarithm of the factor by which a row changes the stake.
    fn step(&self, row: &Scored) -> f64 {
        let accepted = row.iter().filter(|(confidence, _)| *confidence >= self.threshold);
        let margin: f64 = accepted.map(|(_, is_right)| self.max_error - f64::from(u8::from(!is_right))).sum();
        (self.unit * margin).ln_1p()
    }

    fn gain(&self, rows: &[Scored]) -> f64 {
        rows.iter().map(|row| self.step(row)).sum()
    }

    fn is_won(&self, rows: &[Scored]) -> bool {
        let mut gain = 0.0;
        rows.iter().any(|row| {
            gain += self.step(row);
            gain >= GROWTH.ln()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One row in 40 is wrong throughout, whatever its confidences. The other fields are as often right as they say.
    const BAD_ROWS: f64 = 0.025;

    fn rows(random: &mut fastrand::Rng, count: usize) -> Vec<Scored> {
        let mut row = || {
            let is_bad = random.f64() < BAD_ROWS;
            let mut field = |confidence: f64| (confidence, !is_bad && random.f64() < confidence);
            [0.999, 0.999, 0.99, 0.9, 0.8].map(&mut field).to_vec()
        };
        (0..count).map(|_| row()).collect()
    }

    #[test]
    fn clustered_errors_break_the_promise_in_at_most_a_tenth_of_choices() {
        let mut random = fastrand::Rng::with_seed(7);
        let findings: Vec<_> =
            (0..200).map(|_| choose(&rows(&mut random, 30), &rows(&mut random, 250), 0.05)).collect();
        let below =
            |limit: f64| findings.iter().filter(|it| matches!(it, Finding::Threshold(at) if *at <= limit)).count();
        // Down to 0.99 the true error is 2.9%, and with 0.9 it is 5.2%.
        assert!(below(0.9) <= 20, "{}", below(0.9));
        assert!(below(1.0) >= 60, "{}", below(1.0));
    }

    #[test]
    fn few_rows_ask_for_more_and_a_poor_model_for_none() {
        let flawless = vec![vec![(0.99, true); 4]; 20];
        assert_eq!(choose(&flawless, &flawless, 0.05), Finding::NeedsRows(71));
        let enough = vec![flawless[0].clone(); 71];
        assert_eq!(choose(&flawless, &enough, 0.05), Finding::Threshold(0.5));
        let poor = vec![vec![(0.99, true), (0.99, false)]; 500];
        assert_eq!(choose(&poor, &poor, 0.05), Finding::TooOftenWrong);
    }
}
