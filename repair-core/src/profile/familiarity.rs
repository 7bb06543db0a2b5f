//! How like the labelled documents another is, by the share of its words that they have too.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::util::hash::stable;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Familiarity {
    /// A hash of each word that at least two labelled documents have.
    words: BTreeSet<u32>,
    /// A document with a lower share is unfamiliar.
    least: f64,
}

/// Without figures, which differ from one document to the next.
fn words(text: &str) -> BTreeSet<u32> {
    let is_piece = |c: char| c.is_alphabetic() && !crate::parse::search::is_unspaced(c);
    let spaced = text.split(|c| !is_piece(c)).filter(|word| word.len() > 1);
    let unspaced = text.matches(crate::parse::search::is_unspaced);
    spaced.chain(unspaced).map(|word| (stable(word.to_lowercase()) >> 32) as u32).collect()
}

fn share(words: &BTreeSet<u32>, is_known: impl Fn(&u32) -> bool) -> f64 {
    /// A name or two may be new in any document, however short it is.
    const FREE_WORDS: usize = 2;
    let unknown = words.iter().filter(|word| !is_known(word)).count();
    1.0 - unknown.saturating_sub(FREE_WORDS) as f64 / words.len().max(1) as f64
}

impl Familiarity {
    pub(crate) fn of(&self, text: &str) -> f64 {
        share(&words(text), |word| self.words.contains(word))
    }

    pub(crate) fn is_unfamiliar(&self, share: f64) -> bool {
        share < self.least
    }

    /// Gives each text's share too, as it would be if that text were new.
    #[cfg(feature = "eval")]
    pub(crate) fn learn(texts: &[&str]) -> (Self, Vec<f64>) {
        /// So many of the labelled documents may be stranger than the limit.
        const STRANGEST: f64 = 0.02;
        const MARGIN: f64 = 0.8;

        let all: Vec<_> = texts.iter().map(|text| words(text)).collect();
        let mut counts = std::collections::HashMap::<u32, usize>::new();
        for word in all.iter().flatten() {
            *counts.entry(*word).or_default() += 1;
        }
        let shares: Vec<_> = all.iter().map(|own| share(own, |word| counts[word] > 2)).collect();
        let mut sorted = shares.clone();
        sorted.sort_by(f64::total_cmp);
        let least = sorted.get((STRANGEST * sorted.len() as f64) as usize).map_or(0.0, |share| MARGIN * share);
        let words = counts.into_iter().filter(|(_, count)| *count > 1).map(|(word, _)| word).collect();
        (Self { words, least: (least * 1e4).round() / 1e4 }, shares)
    }
}
