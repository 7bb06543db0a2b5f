//! A linear-chain conditional random field: the chance of each tag at each token, given all of them.
//!
//! It is written here since the crates for it give no such chances, and cannot learn from tags that are partly unknown.

use fnv::FnvHashMap;
use serde::{Deserialize, Serialize};

/// The hashes of each token's features.
pub(crate) type Features = Vec<Vec<u32>>;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(try_from = "Stored", into = "Stored")]
pub(crate) struct Chain {
    pub(crate) tags: usize,
    /// By the tag before and then the tag after.
    pub(crate) transitions: Vec<f32>,
    /// For each feature, the tags that it speaks for or against, each with its weight in hundredths.
    pub(crate) weights: FnvHashMap<u32, Vec<(u16, i16)>>,
}

impl Chain {
    /// A row of chances for each token. `rule_out` is given each token's index and scores, and may lower some.
    pub(crate) fn chances(&self, tokens: &Features, rule_out: impl Fn(usize, &mut [f32])) -> Vec<f32> {
        let mut scores = vec![0.0; tokens.len() * self.tags];
        for (index, (row, features)) in scores.chunks_mut(self.tags).zip(tokens).enumerate() {
            for (tag, weight) in features.iter().filter_map(|feature| self.weights.get(feature)).flatten() {
                row[usize::from(*tag)] += f32::from(*weight) / 100.0;
            }
            rule_out(index, row);
        }
        exponentiate(&mut scores, self.tags);
        let transitions: Vec<_> = self.transitions.iter().map(|weight| weight.exp()).collect();
        forward_backward(&scores, &transitions, self.tags, None)
    }
}

/// Each row is scaled so that its largest is 1.
pub(crate) fn exponentiate(scores: &mut [f32], tags: usize) {
    const LEAST: f32 = -40.0;
    for row in scores.chunks_mut(tags) {
        let highest = row.iter().copied().fold(f32::NEG_INFINITY, f32::max);
        row.iter_mut().for_each(|score| *score = (*score - highest).max(LEAST).exp());
    }
}

/// From potentials to chances. `pairs` is added the expected count of each transition, times its factor.
pub(crate) fn forward_backward(
    potentials: &[f32],
    transitions: &[f32],
    tags: usize,
    mut pairs: Option<(&mut [f32], f32)>,
) -> Vec<f32> {
    let mut chances = potentials.to_vec();
    let mut incoming = vec![1.0; tags];
    for row in chances.chunks_mut(tags) {
        row.iter_mut().zip(&incoming).for_each(|(own, incoming)| *own *= incoming);
        normalize(row);
        incoming.fill(0.0);
        for (chance, onward) in row.iter().zip(transitions.chunks(tags)).filter(|(chance, _)| **chance > 1e-12) {
            incoming.iter_mut().zip(onward).for_each(|(sum, weight)| *sum += chance * weight);
        }
    }
    // What the tokens from the next on say of each tag of the next.
    let mut later = Vec::new();
    let mut outgoing = vec![1.0; tags];
    for (row, own) in chances.chunks_mut(tags).zip(potentials.chunks(tags)).rev() {
        if !later.is_empty() {
            for (sum, onward) in outgoing.iter_mut().zip(transitions.chunks(tags)) {
                *sum = onward.iter().zip(&later).map(|(weight, later)| weight * later).sum();
            }
        }
        let total: f32 = row.iter().zip(&outgoing).map(|(own, outgoing)| own * outgoing).sum();
        if let Some((counts, factor)) = &mut pairs {
            for ((counts, onward), chance) in counts.chunks_mut(tags).zip(transitions.chunks(tags)).zip(row.iter()) {
                let share = *factor * chance / total.max(f32::MIN_POSITIVE);
                if share.abs() > 1e-9 {
                    counts
                        .iter_mut()
                        .zip(onward)
                        .zip(&later)
                        .for_each(|((count, weight), later)| *count += share * weight * later);
                }
            }
        }
        row.iter_mut().zip(&outgoing).for_each(|(own, outgoing)| *own *= outgoing);
        normalize(row);
        later.clear();
        later.extend(own.iter().zip(&outgoing).map(|(own, outgoing)| own * outgoing));
        normalize(&mut later);
    }
    chances
}

fn normalize(row: &mut [f32]) {
    let sum = row.iter().sum::<f32>().max(f32::MIN_POSITIVE);
    row.iter_mut().for_each(|chance| *chance /= sum);
}

/// With the features in order, so that equal readers are equal files.
#[derive(Serialize, Deserialize)]
struct Stored {
    tags: usize,
    transitions: Vec<f32>,
    weights: Vec<(u32, Vec<(u16, i16)>)>,
}

impl From<Chain> for Stored {
    fn from(Chain { tags, transitions, weights }: Chain) -> Self {
        let mut weights: Vec<_> = weights.into_iter().collect();
        weights.sort_unstable();
        Self { tags, transitions, weights }
    }
}

impl TryFrom<Stored> for Chain {
    type Error = &'static str;

    fn try_from(Stored { tags, transitions, weights }: Stored) -> Result<Self, Self::Error> {
        let knows_tags = weights.iter().flat_map(|(_, own)| own).all(|(tag, _)| usize::from(*tag) < tags);
        if tags == 0 || tags.checked_mul(tags) != Some(transitions.len()) || !knows_tags {
            return Err("the reader's weights do not fit its tags");
        }
        Ok(Self { tags, transitions, weights: weights.into_iter().collect() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_chances_are_those_of_all_paths_summed() {
        let potentials = [1.0, 0.5, 0.2, 1.0, 0.7, 0.1];
        let transitions = [2.0, 1.0, 0.5, 3.0];
        let weight = |path: usize| {
            let [a, b, c] = [path & 1, path >> 1 & 1, path >> 2];
            potentials[a] * transitions[2 * a + b] * potentials[2 + b] * transitions[2 * b + c] * potentials[4 + c]
        };
        let expected = (0..8).filter(|path| path & 2 > 0).map(weight).sum::<f32>() / (0..8).map(weight).sum::<f32>();
        let mut pairs = [0.0; 4];
        let chances = forward_backward(&potentials, &transitions, 2, Some((&mut pairs, 1.0)));
        assert!((chances[3] - expected).abs() < 1e-5 && (pairs.iter().sum::<f32>() - 2.0).abs() < 1e-5);
    }
}
