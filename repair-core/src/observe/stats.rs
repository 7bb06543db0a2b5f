//! Counts and rates over records, in bounded memory.

use std::collections::BTreeMap;

use super::{Outcome, Record};
use crate::model::issue::{Code, Layer};
use crate::util::text::cap;

const MOST_NAMES: usize = 256;
const NAME_CHARS: usize = 200;
const OTHER: &str = "(other)";
const MOST_ATTEMPTS: usize = 10;

/// The entry for a name, or once there are too many, the one that the rest share.
pub(super) fn entry<'a, V: Default>(map: &'a mut BTreeMap<String, V>, name: &str) -> &'a mut V {
    let name = cap(name, NAME_CHARS);
    let has_room = map.len() < MOST_NAMES || map.contains_key(&*name);
    map.entry(if has_room { name.into_owned() } else { OTHER.into() }).or_default()
}

/// The figures of some extractions. A rate is `None` when there is nothing to divide by.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Stats {
    extractions: u64,
    first_pass: u64,
    valid: u64,
    retried: u64,
    repaired: u64,
    retries: u64,
    replies: u64,
    parsed: u64,
    tokens: u64,
    attempts: [u64; MOST_ATTEMPTS + 1],
    confidence: [u64; 10],
    outcomes: BTreeMap<Outcome, u64>,
    layers: BTreeMap<Layer, u64>,
    codes: BTreeMap<Code, u64>,
    paths: BTreeMap<String, u64>,
    /// Values whose row says whether they need review.
    input_tokens: u64,
    cached_tokens: u64,
    weighed: u64,
    to_review: u64,
    doubted_paths: BTreeMap<String, u64>,
}

fn ratio(part: u64, whole: u64) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}

impl Stats {
    pub(super) fn add(&mut self, record: &Record) {
        self.tokens = self.tokens.saturating_add(record.input_tokens).saturating_add(record.output_tokens);
        self.input_tokens = self.input_tokens.saturating_add(record.input_tokens);
        self.cached_tokens = self.cached_tokens.saturating_add(record.cached_tokens);
        *self.outcomes.entry(record.outcome).or_default() += 1;
        // It says nothing of the model, so it is in no rate.
        if record.is_cancelled() {
            return;
        }
        let is_valid = record.outcome == Outcome::Valid;
        let was_retried = record.retries > 0;
        self.extractions += 1;
        self.first_pass += u64::from(record.first_pass);
        self.valid += u64::from(is_valid);
        self.retried += u64::from(was_retried);
        self.repaired += u64::from(is_valid && was_retried);
        self.retries += u64::from(record.retries);
        self.replies += u64::from(record.attempts);
        self.parsed += u64::from(record.parsed);
        self.attempts[MOST_ATTEMPTS.min(record.attempts as usize)] += 1;
        if let Some(confidence) = record.confidence {
            self.confidence[((confidence * 10.0) as usize).min(9)] += 1;
        }
        self.weighed += u64::from(record.needs_review.is_some());
        self.to_review += u64::from(record.needs_review == Some(true));
        for path in record.doubted_paths.iter().filter(|path| !path.is_empty()) {
            *entry(&mut self.doubted_paths, path) += 1;
        }
        for fault in &record.faults {
            *self.layers.entry(fault.layer).or_default() += 1;
            *self.codes.entry(fault.code).or_default() += 1;
            if !fault.path.is_empty() {
                *entry(&mut self.paths, &fault.path) += 1;
            }
        }
    }

    /// How many extractions there were, without those that were cancelled.
    pub fn extractions(&self) -> u64 {
        self.extractions
    }

    /// The share that a model's first reply answered.
    pub fn first_pass_rate(&self) -> Option<f64> {
        ratio(self.first_pass, self.extractions)
    }

    /// The share that a model answered in the end. Fallbacks do not count.
    pub fn final_rate(&self) -> Option<f64> {
        ratio(self.valid, self.extractions)
    }

    /// The share that asked again.
    pub fn retry_rate(&self) -> Option<f64> {
        ratio(self.retried, self.extractions)
    }

    /// Of those that asked again, the share that ended valid.
    pub fn repair_success_rate(&self) -> Option<f64> {
        ratio(self.repaired, self.retried)
    }

    /// The share of the values that need review, fallbacks included.
    pub fn review_rate(&self) -> Option<f64> {
        ratio(self.to_review, self.weighed)
    }

    /// Retries an extraction.
    pub fn mean_retries(&self) -> Option<f64> {
        ratio(self.retries, self.extractions)
    }

    /// The share of replies that held whole JSON.
    pub fn parse_rate(&self) -> Option<f64> {
        ratio(self.parsed, self.replies)
    }

    /// All tokens, those of failed extractions too, over the valid values.
    pub fn tokens_per_valid_value(&self) -> Option<f64> {
        ratio(self.tokens, self.valid)
    }

    /// The input tokens that were read from a provider's cache.
    pub fn cached_tokens(&self) -> u64 {
        self.cached_tokens
    }

    /// Their share of all input tokens.
    pub fn cache_rate(&self) -> Option<f64> {
        ratio(self.cached_tokens, self.input_tokens)
    }

    /// How many extractions took 0, 1, 2… attempts. The last entry is for ten or more.
    pub fn attempts_histogram(&self) -> &[u64] {
        &self.attempts
    }

    /// How many had a confidence in each tenth, from 0 up.
    pub fn confidence_histogram(&self) -> &[u64] {
        &self.confidence
    }

    /// How many ended in each way.
    pub fn outcomes(&self) -> &BTreeMap<Outcome, u64> {
        &self.outcomes
    }

    /// Faults by layer.
    pub fn faults_by_layer(&self) -> &BTreeMap<Layer, u64> {
        &self.layers
    }

    /// Faults by code.
    pub fn faults_by_code(&self) -> &BTreeMap<Code, u64> {
        &self.codes
    }

    /// Faults by path, most first. Paths after the first 256 seen count as `(other)`.
    pub fn top_paths(&self) -> Vec<(&str, u64)> {
        most_first(&self.paths)
    }

    /// For each path, in how many values it needs review, most first. Likewise bounded.
    pub fn top_doubted_paths(&self) -> Vec<(&str, u64)> {
        most_first(&self.doubted_paths)
    }
}

fn most_first(counts: &BTreeMap<String, u64>) -> Vec<(&str, u64)> {
    let mut counts: Vec<_> = counts.iter().map(|(name, count)| (name.as_str(), *count)).collect();
    counts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    counts
}
