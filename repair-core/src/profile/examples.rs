//! The labelled rows that a profile shows the model.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::signals::{Terms, terms};
use crate::client::Example;

/// The most that the examples of one prompt hold, unless a single one is longer.
pub(crate) const MOST_EXAMPLE_BYTES: usize = 6000;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Shown {
    pub(crate) text: String,
    /// JSON as text, which keeps the order of its keys and its digits.
    pub(crate) value: String,
}

impl Shown {
    pub(crate) fn size(&self) -> usize {
        self.text.len() + self.value.len()
    }

    pub(crate) fn to_example(&self) -> Example {
        Example { input: self.text.clone().into(), json: Ok(self.value.clone()) }
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Examples {
    pub(crate) rows: Vec<Shown>,
    /// How many of the rows are shown for an input, chosen by their likeness to it. `None` shows all.
    pub(crate) nearest: Option<usize>,
    #[serde(skip)]
    index: OnceLock<Arc<Index>>,
}

struct Index {
    rows_with_term: HashMap<String, Vec<usize>>,
    /// Of each row's vector of terms.
    lengths: Vec<f64>,
}

impl Examples {
    #[cfg(feature = "eval")]
    pub(crate) fn new(rows: Vec<Shown>, nearest: Option<usize>) -> Self {
        Self { rows, nearest, index: OnceLock::new() }
    }

    /// `hides_own` leaves out a row with this very text, which would give its answer away.
    pub(crate) fn for_input(&self, text: &str, hides_own: bool) -> Vec<&Shown> {
        let is_allowed = |row: &&Shown| !hides_own || row.text != text;
        let Some(count) = self.nearest else { return self.rows.iter().filter(is_allowed).collect() };
        let mut chosen = Vec::new();
        let mut bytes = 0;
        for row in self.by_likeness(&terms(text)).into_iter().filter(is_allowed).take(count) {
            bytes += row.size();
            if chosen.is_empty() || bytes <= MOST_EXAMPLE_BYTES {
                chosen.push(row);
            }
        }
        // A model follows the last example most.
        chosen.reverse();
        chosen
    }

    /// By the cosine of their terms, each weighed by its rarity.
    fn by_likeness(&self, input: &Terms) -> Vec<&Shown> {
        let index = self.index.get_or_init(|| Arc::new(Index::new(&self.rows)));
        let mut likeness = vec![0.0; self.rows.len()];
        for rows in input.iter().filter_map(|term| index.rows_with_term.get(term)) {
            for row in rows {
                likeness[*row] += rarity(rows.len(), self.rows.len()).powi(2) / index.lengths[*row];
            }
        }
        let mut ranked: Vec<_> = self.rows.iter().zip(likeness).collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranked.into_iter().map(|(row, _)| row).collect()
    }
}

impl Index {
    fn new(rows: &[Shown]) -> Self {
        let all_terms: Vec<_> = rows.iter().map(|row| terms(&row.text)).collect();
        let mut rows_with_term = HashMap::<_, Vec<_>>::new();
        for (row, terms) in all_terms.iter().enumerate() {
            for term in terms {
                rows_with_term.entry(term.clone()).or_default().push(row);
            }
        }
        let square = |term: &String| rarity(rows_with_term[term].len(), rows.len()).powi(2);
        let lengths = all_terms.iter().map(|terms| terms.iter().map(square).sum::<f64>().sqrt()).collect();
        Self { rows_with_term, lengths }
    }
}

fn rarity(rows_with_term: usize, rows: usize) -> f64 {
    (1.0 + rows as f64 / rows_with_term as f64).ln()
}
