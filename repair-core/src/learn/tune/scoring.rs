//! From the held-out rows' results to the promise, and to the figures that a profile prints.

use std::collections::{BTreeMap, BTreeSet};

use super::threshold::{Acceptance, Finding, Scored, choose};
use crate::eval::labelled::LabelledRow;
use crate::eval::marking::Marks;
use crate::evidence::{Doubt, Field};
use crate::profile::{Alone, Counts, HeldOut, Promise};
use crate::repair::report::Report;

/// A doubt that fewer fields had is one whose worth is not known.
const LEAST_CASES: usize = 5;
/// The promise covers scans if at least this share of the rows are scans.
const LEAST_SCANS: f64 = 0.2;

pub(super) struct Tested<'a> {
    pub(super) row: &'a LabelledRow,
    /// `None` if it got no value.
    pub(super) report: Option<Report>,
    pub(super) marks: Marks,
    pub(super) has_no_call: bool,
}

/// `rows_in_all` is the number of distinct checked rows, of which `tested` may be a part.
pub(super) fn settle(promise: &mut Promise, tested: &[Tested<'_>], rows_in_all: usize) {
    promise.known_doubts = known_doubts(tested);
    let scans = tested.iter().filter(|it| !it.row.document.media().is_empty()).count();
    promise.covers_scans = scans as f64 >= LEAST_SCANS * tested.len().max(1) as f64;
    let replies = tested.iter().flat_map(|it| &it.report).flat_map(Report::attempts);
    promise.reported_models.extend(replies.filter_map(|attempt| attempt.reply().model()).map(str::to_owned));
    let mut acceptance = None;
    if !promise.is_waived && promise.missing_rows.is_none() {
        let scored: Vec<_> = tested.iter().map(|it| score(it, promise)).collect();
        match choose(&scored, promise.max_error) {
            Finding::Accepts(found) => acceptance = Some(found),
            Finding::NeedsTimes(times) => {
                promise.missing_rows = Some(missing_rows(rows_in_all as f64 * times, rows_in_all))
            }
            Finding::TooOftenWrong => {}
        }
    }
    promise.threshold = acceptance.map(|acceptance| acceptance.threshold);
    promise.most_accepted = acceptance.map_or(0, |acceptance| acceptance.most_values);
    promise.held_out = count(tested, promise, acceptance);
}

/// With a margin, since rows that are expected to just suffice fail half the time.
pub(super) fn missing_rows(needed: f64, there: usize) -> usize {
    ((1.3 * needed) as usize).saturating_sub(there).max(1).next_multiple_of(10)
}

pub(super) fn alone(rows: impl Iterator<Item = Marks>) -> Alone {
    let mut alone = Alone::default();
    for marks in rows {
        alone.fields[0] += marks.right();
        alone.fields[1] += marks.fields.len();
        for items in marks.items.values() {
            alone.items[0] += items.right;
            alone.items[1] += items.labelled;
        }
    }
    alone
}

fn known_doubts(tested: &[Tested<'_>]) -> BTreeSet<String> {
    let mut counts = BTreeMap::<_, usize>::new();
    for doubt in tested.iter().flat_map(|it| &it.report).flat_map(Report::fields).flat_map(Field::doubts) {
        *counts.entry(*doubt).or_default() += 1;
    }
    let is_known =
        |(doubt, count): &(Doubt, usize)| *count >= LEAST_CASES && !matches!(doubt, Doubt::Warned | Doubt::Unfamiliar);
    counts.into_iter().filter(is_known).map(|(doubt, _)| doubt.as_str().to_owned()).collect()
}

/// The field's confidence, if a threshold could accept it.
fn confidence(field: &Field, tested: &Tested<'_>, promise: &Promise) -> Option<f64> {
    let is_covered = promise.covers_scans || tested.row.document.media().is_empty();
    let has_known_doubts = field.doubts().iter().all(|doubt| promise.known_doubts.contains(doubt.as_str()));
    let estimates = tested.report.as_ref()?.answer()?.estimates.as_ref()?;
    estimates.chances.get(field.path()).copied().filter(|_| is_covered && has_known_doubts)
}

fn is_stated(field: &Field, report: &Report) -> bool {
    report.answer().and_then(|answer| answer.json.at(field.path())).is_some_and(|value| !value.is_blank())
}

fn score(tested: &Tested<'_>, promise: &Promise) -> Scored {
    let mut scored = Scored::default();
    let Some(report) = &tested.report else { return scored };
    // A missed item passes in silence only in a row that nobody is asked to look at.
    let mut least = if report.warnings().is_empty() { 1.0 } else { 0.0_f64 };
    for field in report.fields() {
        let confidence = confidence(field, tested, promise);
        least = least.min(confidence.unwrap_or(0.0));
        let is_right = tested.marks.truth(field.path()).is_right;
        match confidence {
            Some(confidence) if is_stated(field, report) => scored.stated.push((confidence, is_right)),
            Some(confidence) => {
                scored.nulls.push(confidence);
                scored.lacking.extend((!is_right).then_some(confidence));
            }
            None => {}
        }
    }
    scored.lacking.extend(std::iter::repeat_n(least, tested.marks.missed));
    scored.stated.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored
}

fn count(tested: &[Tested<'_>], promise: &Promise, acceptance: Option<Acceptance>) -> HeldOut {
    let mut counts = HeldOut { rows: tested.len(), ..HeldOut::default() };
    for one in tested {
        counts.fields += one.marks.fields.len();
        counts.right += one.marks.right();
        for mark in one.marks.fields.iter().filter(|mark| mark.is_stated) {
            let Counts { stated, right, .. } = counts.by_field.entry(mark.pattern.clone()).or_default();
            *stated += 1;
            *right += usize::from(mark.is_right);
        }
        for (list, items) in &one.marks.items {
            let [found, labelled] = counts.recall.entry(list.clone()).or_default();
            *found += items.right;
            *labelled += items.labelled;
        }
        counts.without_call += usize::from(one.has_no_call);
        let Some(report) = &one.report else { continue };
        let mut fields: Vec<_> =
            report.fields().iter().map(|field| (field, confidence(field, one, promise).unwrap_or(0.0))).collect();
        fields.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mut stated = 0;
        for (field, confidence) in fields {
            let is_stated = is_stated(field, report);
            stated += usize::from(is_stated);
            let passes = |it: Acceptance| confidence >= it.threshold && (!is_stated || stated <= it.most_values);
            let is_accepted = if promise.is_waived { !field.needs_review() } else { acceptance.is_some_and(passes) };
            let pattern = field.path().pattern();
            // A list of scalars is marked as one field.
            let own = counts.by_field.entry(pattern.trim_end_matches("[]").to_owned()).or_default();
            own.given += 1;
            own.accepted += usize::from(is_accepted);
        }
    }
    let [given, accepted] =
        counts.by_field.values().fold([0, 0], |[given, accepted], own| [given + own.given, accepted + own.accepted]);
    counts.accepted = accepted * counts.fields.min(given) / given.max(1);
    counts
}
