//! All that is known of one leaf of a value, as the inputs of a regression.

use std::collections::BTreeSet;

use super::cues::Hints;
use crate::model::path::Path;
use crate::parse::answer::Opinion;

/// A longer value does not come twice, so nothing can be learnt of it.
const LONGEST_VALUE: usize = 48;

#[derive(Clone, Default)]
pub(crate) struct Signals {
    pub(crate) path: Path,
    /// What is learnt holds for all paths of this pattern.
    pub(crate) pattern: String,
    /// In lower case. `None` for `null` or an empty list.
    pub(crate) value: Option<String>,
    /// It is a boolean or an enum's word.
    pub(crate) is_choice: bool,
    /// It is a `null` outside any list, for which a value could be asked.
    pub(crate) is_open: bool,
    pub(crate) is_second_answer: bool,
    /// Of its tokens, or with votes their share.
    pub(crate) chance: Option<f64>,
    pub(crate) chance_of_null: Option<f64>,
    pub(crate) neighbours: Option<Neighbours>,
    pub(crate) doubts: Vec<&'static str>,
    pub(crate) opinion: Option<Opinion>,
    /// Features of the whole answer.
    pub(crate) of_whole: Vec<(&'static str, f64)>,
}

/// How a value stands in the input.
#[derive(Clone)]
pub(crate) struct Neighbours {
    /// The word or mark on each side.
    pub(crate) before: String,
    pub(crate) after: String,
    /// Another field has some of the same text.
    pub(crate) is_shared: bool,
}

/// Names and sizes. The names are stored in profiles, so each keeps its meaning for good.
pub(crate) type Features = Vec<(String, f64)>;

impl Signals {
    /// Most features come twice, for all fields and for this one, so that a rare field borrows from the others.
    pub(crate) fn features(&self, hints: Hints) -> Features {
        let mut common = vec![("bias", 1.0)];
        common.extend(self.chance.map(|chance| ("chance", odds(chance))));
        common.extend(self.chance_of_null.map(|chance| ("chance_of_null", odds(chance))));
        common.extend(self.doubts.iter().map(|doubt| (*doubt, 1.0)));
        let hinted =
            [("stated", hints.stated), ("unstated", hints.unstated), ("own", hints.own), ("rival", hints.rival)];
        common.extend(hinted.into_iter().filter_map(|(name, chance)| Some((name, 2.0 * odds(chance?)))));
        common.extend(self.of_whole.iter().copied());
        if let Some(Opinion { agrees, chance }) = self.opinion {
            common.push((if agrees { "agrees" } else { "differs" }, 1.5));
            common.extend(chance.map(|chance| (if agrees { "agrees surely" } else { "differs surely" }, odds(chance))));
        }
        if self.is_second_answer {
            common.push(("second_answer", 1.0));
        }
        let mut own = Vec::new();
        if let Some(value) = &self.value {
            common.push((if self.neighbours.is_some() { "span" } else { "no_span" }, 1.5));
            own.extend((value.len() <= LONGEST_VALUE).then(|| format!("is {value}")));
        }
        if let Some(neighbours) = &self.neighbours {
            common.extend(neighbours.is_shared.then_some(("shared_span", 1.5)));
            own.extend([format!("after {}", neighbours.before), format!("before {}", neighbours.after)]);
        }
        let kind = if self.value.is_some() { "value" } else { "null" };
        let pattern = &self.pattern;
        let mut features = Features::new();
        for (name, size) in common {
            features.push((format!("{kind} {name}"), size));
            features.push((format!("{pattern}: {kind} {name}"), size));
        }
        features.extend(own.into_iter().map(|name| (format!("{pattern}: {name}"), 1.0)));
        features
    }
}

/// Log odds, kept finite and scaled to about the size of the other features.
fn odds(chance: f64) -> f64 {
    let chance = chance.clamp(1e-4, 1.0 - 1e-4);
    (chance / (1.0 - chance)).ln() / 3.0
}

/// A text's words and pairs of words, in lower case.
pub(crate) type Terms = BTreeSet<String>;

pub(crate) fn terms(text: &str) -> Terms {
    let text = text.to_lowercase();
    let words: Vec<_> = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let pairs = words.windows(2).map(|pair| pair.join(" "));
    words.iter().map(|word| (*word).to_owned()).chain(pairs).collect()
}
