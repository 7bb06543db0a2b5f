//! An evaluation as text.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt;

use super::statistics::ratio;
use super::{Estimate, Evaluation};
use crate::util::text::one_line;

const WORST_ROWS: usize = 5;
const ERRORS: usize = 3;

impl fmt::Display for Evaluation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let usage = self.usage();
        let seconds = self.elapsed().as_secs_f64();
        writeln!(f, "{} rows, {} calls, {} tokens, {seconds:.1} s", self.rows(), self.calls(), usage.total_tokens())?;
        write_table(f, ["measure", "value (95% interval)"], self.measures())?;
        write_table(f, ["field", "right", "stated", "unstated"], self.field_lines())?;
        let lists: BTreeSet<_> = self.0.rows.iter().flat_map(|row| row.items.keys()).collect();
        let list_line = |path: &String| [name(path), shown(self.precision_at(path)), shown(self.recall_at(path))];
        write_table(f, ["list", "precision", "recall"], lists.into_iter().map(list_line).collect())?;
        let worst = self.worst_rows().into_iter().take(WORST_ROWS).map(|(id, mut paths)| {
            let wrong = paths.len().to_string();
            let mut seen = HashSet::new();
            paths.retain(|path| seen.insert(*path));
            [one_line(id), wrong, one_line(&paths.join(", "))]
        });
        write_table(f, ["worst row", "wrong", "at"], worst.collect())?;
        write_table(f, ["rows without a value", "error"], self.error_lines())?;
        let Some(promised) = self.0.promise else { return Ok(()) };
        let verdict = match self.accepted_error() {
            _ if self.refutes_promise() => "fails on these rows; tune again",
            None => "is not put to the test, since no value is accepted",
            Some(error) if error.value > promised => "is missed on these rows, though by no more than luck explains",
            Some(_) => "holds on these rows",
        };
        writeln!(f, "\nthe promise of {}% {verdict}", (promised * 1e4).round() / 100.0)
    }
}

impl Evaluation {
    fn measures(&self) -> Vec<[String; 2]> {
        let figure = |figure: Option<f64>| figure.map_or("-".into(), |figure| format!("{figure:.3}"));
        let measures = [
            ("valid at once", self.first_pass().to_string()),
            ("valid in the end", self.valid().to_string()),
            ("fields right", self.accuracy().to_string()),
            ("  stated", shown(self.stated_accuracy())),
            ("  unstated", shown(self.unstated_accuracy())),
            ("exact rows", self.exact().to_string()),
            ("fields accepted", self.accepted().to_string()),
            ("  wrong among them", shown(self.accepted_error())),
            ("wrong fields caught", shown(self.caught())),
            ("confidence: AUROC", figure(self.auroc())),
            ("  calibration error", figure(self.calibration().map(|scores| scores.expected_calibration_error))),
        ];
        measures.into_iter().map(|(measure, value)| [measure.to_owned(), value]).collect()
    }

    fn field_lines(&self) -> Vec<[String; 4]> {
        let mut seen = HashSet::new();
        let patterns = self.0.rows.iter().flat_map(|row| &row.fields).map(|field| &field.pattern);
        let line = |pattern: &String| {
            let [stated, unstated] = [true, false].map(|is_stated| {
                let rows = self.0.rows.iter();
                let parts = rows.map(|row| row.right(|it| it.pattern == *pattern && it.is_stated == is_stated));
                let fields: f64 = parts.clone().map(|(_, fields)| fields).sum();
                ratio(parts).map_or("-".into(), |share| format!("{:.1}% of {fields}", 100.0 * share))
            });
            [name(pattern), shown(self.accuracy_at(pattern)), stated, unstated]
        };
        patterns.filter(|pattern| seen.insert(*pattern)).map(line).collect()
    }

    fn error_lines(&self) -> Vec<[String; 2]> {
        let mut counts = BTreeMap::<_, usize>::new();
        for error in self.0.rows.iter().filter_map(|row| row.error.as_ref()) {
            *counts.entry(error).or_default() += 1;
        }
        let mut counts: Vec<_> = counts.into_iter().collect();
        counts.sort_by_key(|(_, rows)| std::cmp::Reverse(*rows));
        counts.into_iter().take(ERRORS).map(|(error, rows)| [rows.to_string(), one_line(error)]).collect()
    }
}

pub(super) fn name(pattern: &str) -> String {
    if pattern.is_empty() { "(the value)".into() } else { one_line(pattern) }
}

fn shown(estimate: Option<Estimate>) -> String {
    estimate.map_or("-".into(), |estimate| estimate.to_string())
}

/// Nothing, for a table without lines.
fn write_table<const N: usize>(
    f: &mut fmt::Formatter<'_>,
    head: [&str; N],
    mut lines: Vec<[String; N]>,
) -> fmt::Result {
    if lines.is_empty() {
        return Ok(());
    }
    lines.insert(0, head.map(str::to_owned));
    let width = |column: usize| lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0);
    let widths: [usize; N] = std::array::from_fn(width);
    writeln!(f)?;
    for line in &lines {
        let cells: Vec<_> = line.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        writeln!(f, "{}", cells.join("  ").trim_end())?;
    }
    Ok(())
}
