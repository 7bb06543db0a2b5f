//! Fits a chain's weights by stochastic gradient descent, with a step size for each weight (AdaGrad).

use fnv::FnvHashMap;

use crate::profile::reader::chain::{Chain, Features, exponentiate, forward_backward};

const STEP: f32 = 0.15;
/// This share of a token's features is hidden in each round, so that no rare one decides alone.
const DROPPED: f32 = 0.45;
/// Rounds go on until about so many tokens have been seen.
const TOKENS_SEEN: usize = 3_000_000;
const LEAST_ROUNDS: usize = 8;
const MOST_ROUNDS: usize = 16;
const HINT: f32 = 4.0;
/// It keeps the first steps of a rare weight small.
const FIRST_SQUARES: f32 = 0.5;
const IMPOSSIBLE: f32 = -20.0;
const NEGLIGIBLE: f32 = 1e-3;

/// For each token, the tags that it may have.
pub(super) type Allowed = Vec<Vec<usize>>;

/// What is known before any row is seen.
#[derive(Default)]
pub(super) struct Start {
    /// Pairs of tags of which the second never follows the first.
    pub(super) impossible: Vec<(usize, usize)>,
    /// Features, each with a tag that it speaks for.
    pub(super) hints: Vec<(u32, usize)>,
}

/// `allowed` is given the index of a sequence, and from the second round on the chances that it has by then.
pub(super) fn fit(
    sequences: &[&Features],
    tags: usize,
    start: &Start,
    allowed: impl Fn(usize, Option<&[f32]>) -> Allowed,
) -> Chain {
    let mut rows = FnvHashMap::<u32, u32>::default();
    let mut row_of = |feature: &u32| {
        let next = rows.len() as u32;
        *rows.entry(*feature).or_insert(next)
    };
    let indexed: Vec<Features> = sequences
        .iter()
        .map(|tokens| tokens.iter().map(|own| own.iter().map(&mut row_of).collect()).collect())
        .collect();
    let hints: Vec<_> = start.hints.iter().map(|(feature, tag)| row_of(feature) as usize * tags + tag).collect();
    let mut descent = Descent {
        tags,
        states: Weights::new(rows.len() * tags),
        transitions: Weights::new(tags * tags),
        random: fastrand::Rng::with_seed(1),
    };
    let tokens: usize = indexed.iter().map(Vec::len).sum();
    let mut order: Vec<_> = (0..indexed.len()).collect();
    hints.into_iter().for_each(|index| descent.states.values[index] = HINT);
    start.impossible.iter().for_each(|(before, after)| descent.transitions.values[before * tags + after] = IMPOSSIBLE);
    for round in 0..(TOKENS_SEEN / tokens.max(1)).clamp(LEAST_ROUNDS, MOST_ROUNDS) {
        descent.random.shuffle(&mut order);
        for index in &order {
            descent.step(&indexed[*index], |chances| allowed(*index, (round > 1).then_some(chances)));
        }
    }
    let in_hundredths = |row: u32| {
        let own = &descent.states.values[row as usize * tags..][..tags];
        let weights = (0..).zip(own).map(|(tag, weight)| (tag, (weight * (1.0 - DROPPED) * 100.0).round() as i16));
        weights.filter(|(_, weight)| weight.abs() > 4).collect::<Vec<_>>()
    };
    let weights = rows
        .into_iter()
        .map(|(feature, row)| (feature, in_hundredths(row)))
        .filter(|(_, own)| !own.is_empty())
        .collect();
    let transitions = descent.transitions.values.iter().map(|weight| (weight * 100.0).round() / 100.0).collect();
    Chain { tags, transitions, weights }
}

struct Weights {
    values: Vec<f32>,
    /// The squares of each one's slopes so far.
    squares: Vec<f32>,
}

impl Weights {
    fn new(count: usize) -> Self {
        Self { values: vec![0.0; count], squares: vec![FIRST_SQUARES; count] }
    }

    fn climb(&mut self, index: usize, slope: f32, step: f32) {
        self.squares[index] += slope * slope;
        self.values[index] += step * slope / self.squares[index].sqrt();
    }
}

struct Descent {
    tags: usize,
    states: Weights,
    transitions: Weights,
    random: fastrand::Rng,
}

impl Descent {
    /// Moves the chances of all taggings towards those of the allowed ones.
    fn step(&mut self, tokens: &Features, allowed: impl FnOnce(&[f32]) -> Allowed) {
        let tags = self.tags;
        let mut shown = Vec::new();
        let mut ends = Vec::new();
        let mut potentials = vec![0.0; tokens.len() * tags];
        for (features, scores) in tokens.iter().zip(potentials.chunks_mut(tags)) {
            for row in features.iter().map(|row| *row as usize * tags) {
                if self.random.f32() < DROPPED {
                    continue;
                }
                scores
                    .iter_mut()
                    .zip(&self.states.values[row..row + tags])
                    .for_each(|(score, weight)| *score += weight);
                shown.push(row);
            }
            ends.push(shown.len());
        }
        exponentiate(&mut potentials, tags);
        let transitions: Vec<_> = self.transitions.values.iter().map(|weight| weight.exp()).collect();
        let mut slopes = vec![0.0; tags * tags];
        let free = forward_backward(&potentials, &transitions, tags, Some((&mut slopes, -1.0)));
        for (row, allowed) in potentials.chunks_mut(tags).zip(allowed(&free)) {
            let highest = allowed.iter().map(|tag| row[*tag]).fold(f32::MIN_POSITIVE, f32::max);
            row.iter_mut()
                .enumerate()
                .for_each(|(tag, own)| *own = if allowed.contains(&tag) { *own / highest } else { 0.0 });
        }
        let held = forward_backward(&potentials, &transitions, tags, Some((&mut slopes, 1.0)));
        for (index, slope) in slopes.into_iter().enumerate() {
            self.transitions.climb(index, slope, 2.0 * STEP);
        }
        let mut start = 0;
        for ((held, free), end) in held.chunks(tags).zip(free.chunks(tags)).zip(ends) {
            for tag in (0..tags).filter(|tag| (held[*tag] - free[*tag]).abs() > NEGLIGIBLE) {
                shown[start..end].iter().for_each(|row| self.states.climb(row + tag, held[tag] - free[tag], STEP));
            }
            start = end;
        }
    }
}
