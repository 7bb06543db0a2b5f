//! Which words of an input go with a field being stated, and with each of its choices.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::signals::{Signals, Terms};

/// A term's own rows outweigh the overall share once there are more than this.
const PRIOR_ROWS: f64 = 2.0;

/// By the pattern of a field outside any list.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Cues(BTreeMap<String, FieldCues>);

/// Each count of rows is by label: first those where the field is null, and then those of each of `labels`.
#[derive(Clone, Default, Serialize, Deserialize)]
struct FieldCues {
    /// The choices. All other values count as the empty one.
    labels: Vec<String>,
    rows: Vec<u32>,
    rows_with_term: BTreeMap<String, Vec<u32>>,
}

/// For each outcome, its chance by the term of the input that speaks most for it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Hints {
    pub(crate) stated: Option<f64>,
    pub(crate) unstated: Option<f64>,
    /// Of a choice: the one that was made, and the likeliest other.
    pub(crate) own: Option<f64>,
    pub(crate) rival: Option<f64>,
}

impl Cues {
    pub(crate) fn hints(&self, leaf: &Signals, input: &Terms) -> Hints {
        let Some(field) = self.0.get(&leaf.pattern) else { return Hints::default() };
        let present: Vec<_> = input.iter().filter_map(|term| field.rows_with_term.get(term)).collect();
        let chance = |is_meant: &dyn Fn(usize) -> bool| {
            let count = |rows: &[u32]| -> f64 {
                rows.iter().enumerate().filter(|(label, _)| is_meant(*label)).map(|(_, rows)| f64::from(*rows)).sum()
            };
            let total = |rows: &[u32]| rows.iter().copied().map(f64::from).sum::<f64>();
            let overall = (count(&field.rows) + 0.5) / (total(&field.rows) + 1.0);
            let by_term = present.iter().map(|rows| (count(rows) + PRIOR_ROWS * overall) / (total(rows) + PRIOR_ROWS));
            by_term.fold(overall, f64::max)
        };
        let mut hints = Hints {
            stated: Some(chance(&|label| label > 0)),
            unstated: Some(chance(&|label| label == 0)),
            ..Hints::default()
        };
        if leaf.is_choice {
            let own = field.labels.iter().position(|label| Some(label) == leaf.value.as_ref()).map(|index| index + 1);
            hints.own = Some(chance(&|label| Some(label) == own));
            let rivals = (1..=field.labels.len()).filter(|rival| Some(*rival) != own);
            hints.rival = rivals.map(|rival| chance(&|label| label == rival)).reduce(f64::max);
        }
        hints
    }

    /// From inputs, each with the leaves of its labelled value.
    #[cfg(feature = "eval")]
    pub(crate) fn learn<'a>(rows: impl Iterator<Item = (&'a Terms, &'a [Signals])> + Clone) -> Self {
        const LEAST_ROWS: u32 = 3;
        const MOST_TERMS: usize = 1000;
        const MOST_LABELS: usize = 32;

        let mut frequency = BTreeMap::<&String, u32>::new();
        for term in rows.clone().flat_map(|(input, _)| input) {
            *frequency.entry(term).or_default() += 1;
        }
        let mut frequent: Vec<_> = frequency.into_iter().filter(|(_, rows)| *rows >= LEAST_ROWS).collect();
        frequent.sort_by_key(|(_, rows)| std::cmp::Reverse(*rows));
        let known: std::collections::HashSet<_> = frequent.into_iter().take(MOST_TERMS).map(|(term, _)| term).collect();

        let count = |rows: &mut Vec<u32>, label: usize| {
            rows.resize(rows.len().max(label + 1), 0);
            rows[label] += 1;
        };
        let mut cues = Self::default();
        for (input, leaves) in rows {
            for leaf in leaves.iter().filter(|leaf| leaf.path.is_declared()) {
                let field = cues.0.entry(leaf.pattern.clone()).or_default();
                let label = leaf.value.as_ref().map_or(0, |value| {
                    let has_room = field.labels.len() < MOST_LABELS || field.labels.contains(value);
                    field.label(if leaf.is_choice && has_room { value } else { "" })
                });
                count(&mut field.rows, label);
                for term in input.iter().filter(|term| known.contains(term)) {
                    count(field.rows_with_term.entry(term.clone()).or_default(), label);
                }
            }
        }
        cues.0.retain(|_, field| field.rows.iter().filter(|rows| **rows > 0).count() > 1);
        cues
    }
}

#[cfg(feature = "eval")]
impl FieldCues {
    fn label(&mut self, value: &str) -> usize {
        1 + self.labels.iter().position(|label| label == value).unwrap_or_else(|| {
            self.labels.push(value.to_owned());
            self.labels.len() - 1
        })
    }
}
