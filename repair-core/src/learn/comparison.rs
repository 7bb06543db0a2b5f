//! Two evaluations of the same rows, held against each other row by row.

use std::collections::{BTreeSet, HashMap};
use std::fmt;

use super::evaluation::RowResult;
use super::marking::FieldMark;
use super::statistics::{Estimate, ratio};
use super::{Evaluation, table};

const FLIPS: usize = 20_000;
/// The chance of a false alarm, for the whole and again for all fields together.
const FALSE_ALARM: f64 = 0.025;

/// How an evaluation differs from a baseline, on the ids that both have. From [`Evaluation::compare`].
#[derive(Clone, Debug)]
pub struct Comparison {
    rows: usize,
    change: Estimate,
    is_worse: bool,
    worse_paths: Vec<String>,
    worse_rows: Vec<String>,
    better_rows: usize,
}

/// A row as it is now, and as it was.
type Pair<'a> = [&'a RowResult; 2];

impl Evaluation {
    /// `None` unless the baseline has at least half of these rows' ids, since a few rows could hide any regression.
    pub fn compare(&self, baseline: &Self) -> Option<Comparison> {
        let before: HashMap<_, _> = baseline.0.rows.iter().map(|row| (&row.id, row)).collect();
        let pairs: Vec<Pair> = self.0.rows.iter().filter_map(|row| Some([row, *before.get(&row.id)?])).collect();
        if 2 * pairs.len() < self.0.rows.len() {
            return None;
        }
        let parts: Vec<_> = pairs.iter().map(|pair| pair.map(|row| row.right(|_| true))).collect();
        let change = |rows: &[usize]| {
            let [now, before] = [0, 1].map(|side| ratio(rows.iter().map(|row| parts[*row][side])));
            Some(now? - before?)
        };
        let change = Estimate::resampled(change(&Vec::from_iter(0..pairs.len()))?, pairs.len(), change);

        let patterns: BTreeSet<_> = pairs.iter().flat_map(|[now, _]| now.wrong()).map(|field| &field.pattern).collect();
        let share_of_alarm = FALSE_ALARM / patterns.len() as f64;
        let is_worse_at =
            |pattern: &&String| chance_by_luck(&more_wrong(&pairs, |it| it.pattern == **pattern)) < share_of_alarm;
        let overall = more_wrong(&pairs, |_| true);
        let worse = pairs.iter().zip(&overall).filter(|(_, more)| **more > 0);
        Some(Comparison {
            rows: pairs.len(),
            change,
            is_worse: chance_by_luck(&overall) < FALSE_ALARM,
            worse_paths: patterns.into_iter().filter(is_worse_at).cloned().collect(),
            worse_rows: worse.map(|([now, _], _)| now.id.clone()).collect(),
            better_rows: overall.iter().filter(|more| **more < 0).count(),
        })
    }
}

impl Comparison {
    /// Whether more fields are wrong than luck explains, in all or at some path. Between two runs that are as good as
    /// each other, it holds at most 5% of the time.
    pub fn is_regression(&self) -> bool {
        self.is_worse || !self.worse_paths.is_empty()
    }

    /// The accuracy, less the baseline's.
    pub fn change(&self) -> Estimate {
        self.change
    }

    /// The paths at which more fields are wrong than luck explains.
    pub fn worse_paths(&self) -> &[String] {
        &self.worse_paths
    }

    /// The ids of the rows that have more wrong fields than in the baseline.
    pub fn worse_rows(&self) -> &[String] {
        &self.worse_rows
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { rows, change, better_rows, .. } = self;
        let verdict = if self.is_regression() { "a regression" } else { "no regression" };
        let worse_rows = self.worse_rows.len();
        write!(
            f,
            "{verdict}: accuracy changed by {change}; of {rows} rows, {worse_rows} are worse and {better_rows} better"
        )?;
        if !self.worse_paths.is_empty() {
            let paths: Vec<_> = self.worse_paths.iter().map(|path| table::name(path)).collect();
            write!(f, "; worse at {}", paths.join(", "))?;
        }
        Ok(())
    }
}

/// For each row, how many more of the chosen fields are wrong now.
fn more_wrong(pairs: &[Pair], is_chosen: impl Fn(&FieldMark) -> bool) -> Vec<i64> {
    let wrong = |row: &RowResult| row.wrong().filter(|field| is_chosen(field)).count() as i64;
    pairs.iter().map(|[now, before]| wrong(now) - wrong(before)).collect()
}

/// The chance of so high a sum, if each row's two runs could as well have been swapped.
fn chance_by_luck(differences: &[i64]) -> f64 {
    let changed: Vec<_> = differences.iter().copied().filter(|difference| *difference != 0).collect();
    let sum: i64 = changed.iter().sum();
    if sum <= 0 {
        return 1.0;
    }
    let mut random = fastrand::Rng::with_seed(1);
    let mut flipped = || changed.iter().map(|it| if random.bool() { *it } else { -it }).sum::<i64>();
    let as_high = (0..FLIPS).filter(|_| flipped() >= sum).count();
    (as_high + 1) as f64 / (FLIPS + 1) as f64
}
