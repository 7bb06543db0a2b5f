//! From marked answers to lessons.

use std::collections::BTreeMap;

use crate::eval::marking::Truth;
use crate::profile::{Cues, Features, Lessons, Prediction, Regression, Signals, Terms};

const FOLDS: usize = 5;

/// A labelled row, and the leaves of the model's answers to it. There are none if it gave no valid value.
#[derive(Clone)]
pub(super) struct Answered {
    pub(super) input: Terms,
    pub(super) gold: Vec<Signals>,
    /// The first answer's, and then those that a second has offered for its nulls.
    pub(super) leaves: Vec<(Signals, Truth)>,
}

pub(super) struct Learnt {
    pub(super) lessons: Lessons,
    /// For each leaf of each row, by lessons that were learnt without that row.
    pub(super) predictions: Vec<Vec<Prediction>>,
    pub(super) gained_by_removal: i64,
}

pub(super) fn learn(rows: &[&Answered]) -> Learnt {
    let outside = |fold: Option<usize>| (0..rows.len()).filter(move |row| Some(row % FOLDS) != fold);
    let cues = |fold| Cues::learn(outside(fold).map(|row| (&rows[row].input, &rows[row].gold[..])));
    // A row's own label must not be among its cues, or they would look surer than they will be.
    let cues_without: Vec<_> = (0..FOLDS).map(|fold| cues(Some(fold))).collect();
    let features_of = |(index, row): (usize, &&Answered)| -> Vec<Features> {
        row.leaves.iter().map(|(leaf, _)| leaf.features(cues_without[index % FOLDS].hints(leaf, &row.input))).collect()
    };
    let features: Vec<_> = rows.iter().enumerate().map(features_of).collect();
    let fit = |fold| {
        let cases = || outside(fold).flat_map(|row| rows[row].leaves.iter().zip(&features[row]));
        let values = cases().filter(|((leaf, _), _)| leaf.value.is_some());
        Lessons {
            right: Regression::fit(values.map(|((_, truth), features)| (features, truth.is_right))),
            unstated: Regression::fit(cases().map(|((_, truth), features)| (features, truth.is_unstated))),
            ..Lessons::default()
        }
    };
    let fitted_without: Vec<_> = (0..FOLDS).map(|fold| fit(Some(fold))).collect();
    let predictions_of = |(index, row): (usize, &&Answered)| -> Vec<Prediction> {
        let leaves = row.leaves.iter().zip(&features[index]);
        leaves.map(|((leaf, _), features)| fitted_without[index % FOLDS].predict_from(leaf, features)).collect()
    };
    let predictions: Vec<_> = rows.iter().enumerate().map(predictions_of).collect();

    let [removal, second_ask] = gains(rows, &predictions);
    let helpful = |gains: &Gains| gains.iter().filter(|(_, gain)| **gain > 0).map(|(it, _)| (*it).clone()).collect();
    let lessons =
        Lessons { cues: cues(None), removes: helpful(&removal), asks_again: helpful(&second_ask), ..fit(None) };
    Learnt { gained_by_removal: removal.values().filter(|gain| **gain > 0).sum(), lessons, predictions }
}

/// By pattern, the fields that a remedy makes right less those that it makes wrong.
type Gains<'a> = BTreeMap<&'a String, i64>;

/// Of removal, and of asking again.
fn gains<'a>(rows: &[&'a Answered], predictions: &[Vec<Prediction>]) -> [Gains<'a>; 2] {
    let mut removal = Gains::new();
    let mut second_ask = Gains::new();
    for ((leaf, truth), prediction) in rows.iter().flat_map(|row| &row.leaves).zip(predictions.iter().flatten()) {
        let gain_of_value = i64::from(truth.is_right) - i64::from(truth.is_unstated);
        match (leaf.is_second_answer, prediction.prefers_nothing(leaf)) {
            (false, true) => *removal.entry(&leaf.pattern).or_default() -= gain_of_value,
            (true, false) => *second_ask.entry(&leaf.pattern).or_default() += gain_of_value,
            _ => {}
        }
    }
    [removal, second_ask]
}
