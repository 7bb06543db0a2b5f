//! The choice of a token, from its logits.

use llguidance::toktrie::SimpleVob;
use rten_simd::SimdOp;
use rten_vecmath::LogSoftmax;

use super::Failure;
use super::vocabulary::Vocabulary;
use crate::{Request, Token};

const ALTERNATIVES: usize = 5;

pub(super) struct Sampler {
    temperature: f32,
    random: fastrand::Rng,
}

impl Sampler {
    pub(super) fn new(request: &Request) -> Self {
        Self { temperature: request.temperature, random: fastrand::Rng::with_seed(request.seed) }
    }

    pub(super) fn choose(&mut self, logits: &[f32], allowed: Option<&SimpleVob>) -> Result<u32, Failure> {
        let all = (0..).zip(logits.iter().copied());
        let best = self.choose_among(all.filter(|(token, _)| allowed.is_none_or(|allowed| allowed.is_allowed(*token))));
        Ok(best.ok_or("the model gave no allowed token any chance; its weights may be damaged")?)
    }

    /// From tokens with their logits.
    pub(super) fn choose_among(&mut self, tokens: impl Iterator<Item = (u32, f32)>) -> Option<u32> {
        let mut best = None;
        let mut highest = f32::NEG_INFINITY;
        for (token, logit) in tokens {
            // The highest logit under Gumbel noise is a draw from their softmax.
            let score = if self.temperature > 0.0 {
                logit - self.temperature * (-self.random.f64().ln()).ln() as f32
            } else {
                logit
            };
            if score > highest {
                highest = score;
                best = Some(token);
            }
        }
        best
    }
}

pub(super) fn log_softmax(logits: &[f32]) -> Vec<f32> {
    let mut logarithms = logits.to_vec();
    LogSoftmax::new_mut(&mut logarithms).dispatch();
    logarithms
}

/// The token with the chance that the model gave it before the grammar had its say, and its likeliest rivals.
pub(super) fn rate(token: u32, logarithms: &[f32], vocabulary: &Vocabulary) -> Token {
    let mut likeliest: Vec<(u32, f32)> = Vec::new();
    for (rival, &logarithm) in (0..).zip(logarithms) {
        if likeliest.get(ALTERNATIVES - 1).is_none_or(|least| logarithm > least.1) {
            likeliest.insert(likeliest.partition_point(|other| other.1 >= logarithm), (rival, logarithm));
            likeliest.truncate(ALTERNATIVES);
        }
    }
    let rated = |token: u32, alternatives| Token {
        bytes: vocabulary.spell(token).to_vec(),
        log_probability: logarithms[token as usize],
        alternatives,
    };
    rated(token, likeliest.into_iter().map(|(rival, _)| rated(rival, Vec::new())).collect())
}
