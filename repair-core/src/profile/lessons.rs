//! What labelled rows have taught about a model's fields.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::cues::Cues;
use super::regression::Regression;
use super::signals::{Features, Signals, Terms};

/// A `null` with a lower chance of being right is worth a second call.
const DOUBTFUL_NULL: f64 = 0.7;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Lessons {
    pub(crate) cues: Cues,
    /// That a value is the labelled one.
    pub(crate) right: Regression,
    /// That the labelled value has nothing in this place.
    pub(crate) unstated: Regression,
    /// The patterns at which each remedy has done more good than harm.
    pub(crate) removes: BTreeSet<String>,
    pub(crate) asks_again: BTreeSet<String>,
}

/// The chances for one leaf. For a `null` the two are the same.
#[derive(Clone, Copy)]
pub(crate) struct Prediction {
    pub(crate) right: f64,
    pub(crate) unstated: f64,
}

impl Lessons {
    pub(crate) fn predict(&self, leaf: &Signals, input: &Terms) -> Prediction {
        self.predict_from(leaf, &leaf.features(self.cues.hints(leaf, input)))
    }

    pub(crate) fn predict_from(&self, leaf: &Signals, features: &Features) -> Prediction {
        let unstated = self.unstated.chance(features);
        Prediction { right: if leaf.value.is_some() { self.right.chance(features) } else { unstated }, unstated }
    }
}

impl Prediction {
    pub(crate) fn doubts_null(self, leaf: &Signals) -> bool {
        leaf.is_open && self.unstated < DOUBTFUL_NULL
    }

    /// Whether `null` is more likely right than the value. A first answer that the text holds also needs `null` to be
    /// above one half: with 0.3 for "Lyon" and 0.4 for `null`, "Lyon" stays if the text has it, and goes if not.
    pub(crate) fn prefers_nothing(self, leaf: &Signals) -> bool {
        let least = if leaf.neighbours.is_some() && !leaf.is_second_answer { 0.5 } else { 0.0 };
        leaf.value.is_some() && self.unstated > self.right.max(least)
    }
}
