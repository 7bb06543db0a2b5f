use repair_core::Calibration;
use serde::Deserialize;

use crate::support::fixture;

#[derive(Deserialize)]
struct Table {
    outcomes: Vec<(f64, bool)>,
    predictions: Vec<(f64, f64)>,
    brier_before: f64,
    brier_after: f64,
}

#[test]
fn the_fit_matches_scikit_learns() {
    let table: Table = serde_json::from_slice(&std::fs::read(fixture("isotonic.json")).unwrap()).unwrap();
    let fit = Calibration::fit(table.outcomes.clone()).unwrap();
    for (figure, wanted) in table.predictions {
        assert!((fit.apply(figure) - wanted).abs() < 1e-12, "at {figure}");
    }
    assert!((Calibration::identity().scores(table.outcomes.clone()).brier - table.brier_before).abs() < 1e-12);
    assert!((fit.scores(table.outcomes).brier - table.brier_after).abs() < 1e-12);
}

#[test]
fn the_calibration_error_weighs_bins_by_their_counts() {
    // Three at 0.9 with two right, and one at 0.25 that is wrong: (3 × |0.9 − ⅔| + 0.25) / 4.
    let scores = Calibration::identity().scores([(0.9, true), (0.9, true), (0.9, false), (0.25, false)]);
    assert!((scores.expected_calibration_error - 0.2375).abs() < 1e-12);
    assert_eq!(Calibration::fit([(f64::NAN, true)]), None);
}
