//! The sets of examples that are worth trying.

use std::collections::{BTreeSet, HashMap};

use crate::eval::labelled::LabelledRow;
use crate::model::schema::Shape;
use crate::profile::{Examples, MOST_EXAMPLE_BYTES, Shown, bare_signals};

/// The first is taken if there are no calls to spare.
const SIZES: [usize; 4] = [8, 4, 8, 12];
const NEAREST: usize = 6;
const MOST_POOLED: usize = 1000;
/// Each set is chosen among so many rows, so that the sets differ.
const DRAWN: usize = 40;

/// The likeliest to be good come first. `own` are the caller's.
pub(super) fn candidates(rows: &[&LabelledRow], own: Vec<Shown>, shape: &Shape) -> Vec<Examples> {
    let mut pool: Vec<_> = rows.iter().copied().filter(|row| row.can_be_shown).take(MOST_POOLED).collect();
    let nearest = Examples::new(pool.iter().map(|row| shown(row)).collect(), Some(NEAREST));
    pool.retain(|row| shown(row).size() <= MOST_EXAMPLE_BYTES);
    let mut random = fastrand::Rng::with_seed(1);
    let mut sets = Vec::new();
    for size in SIZES {
        random.shuffle(&mut pool);
        let set = covering(&pool[..pool.len().min(DRAWN)], size, shape);
        if !set.is_empty() && !sets.contains(&set) {
            sets.push(set);
        }
    }
    let has_examples = !sets.is_empty();
    sets.insert(if own.is_empty() { sets.len() } else { 0 }, own);
    let mut candidates: Vec<_> = sets.into_iter().map(|set| Examples::new(set, None)).collect();
    if has_examples {
        candidates.insert(2, nearest);
    }
    candidates
}

/// Whether the rows, with their values, are on average as short as a sentence or two.
pub(super) fn are_sentences(rows: &[&LabelledRow]) -> bool {
    const MOST_BYTES: usize = 350;
    rows.iter().map(|row| shown(row).size()).sum::<usize>() <= MOST_BYTES * rows.len()
}

fn shown(row: &LabelledRow) -> Shown {
    Shown { text: row.text().to_owned(), value: row.gold.to_string() }
}

/// Rows that between them show each field stated and null, and each of its choices, as evenly as they can.
fn covering(pool: &[&LabelledRow], size: usize, shape: &Shape) -> Vec<Shown> {
    let traits = |row: &LabelledRow| -> BTreeSet<_> {
        let mut traits = BTreeSet::new();
        for leaf in bare_signals(&row.gold, shape) {
            traits.insert((leaf.pattern.clone(), leaf.value.is_some().then(String::new)));
            traits.extend(leaf.is_choice.then_some((leaf.pattern, leaf.value)));
        }
        traits
    };
    let mut left: Vec<_> = pool.iter().map(|row| (shown(row), traits(row))).collect();
    let mut times_shown = HashMap::<_, i32>::new();
    let mut room = MOST_EXAMPLE_BYTES;
    let mut chosen = Vec::new();
    while chosen.len() < size {
        left.retain(|(row, _)| row.size() <= room);
        let novelty = |index: &usize| -> f64 {
            left[*index].1.iter().map(|it| 0.5_f64.powi(times_shown.get(it).copied().unwrap_or(0))).sum()
        };
        let Some(best) = (0..left.len()).max_by(|a, b| novelty(a).total_cmp(&novelty(b))) else { break };
        let (row, traits) = left.swap_remove(best);
        for shown in traits {
            *times_shown.entry(shown).or_default() += 1;
        }
        room -= row.size();
        chosen.push(row);
    }
    chosen
}
