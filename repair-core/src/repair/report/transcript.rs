//! The calls of an extraction, in order. Nothing in it changes once it is added.

use std::collections::HashSet;

use super::{Attempt, Verdict};
use crate::client::{Mode, Parameter};
use crate::model::issue::{Code, Issues};
use crate::parse::answer::{Answer, Change};

#[derive(Clone, Debug, Default)]
pub(crate) struct Transcript {
    pub(super) attempts: Vec<Attempt>,
    /// What came of merging the parts of a long text, where that was no valid value at once. These are no calls.
    merges: Vec<Attempt>,
    pub(super) changes: Vec<Change>,
    pub(super) step_downs: Vec<StepDown>,
    pub(super) dropped: Vec<Parameter>,
    /// Those of `dropped` that the server has named.
    refused: Vec<Parameter>,
    pub(super) transport_retries: u32,
    /// The attempts that a profile has added to a valid value.
    pub(super) second_asks: usize,
}

impl Transcript {
    pub(crate) fn attempts(&self) -> &[Attempt] {
        &self.attempts
    }

    pub(crate) fn step_downs(&self) -> &[StepDown] {
        &self.step_downs
    }

    /// The attempts and merges that are about the whole value rather than a part of it.
    pub(crate) fn wholes(&self) -> impl Iterator<Item = &Attempt> {
        self.merges.iter().chain(self.attempts.iter().filter(|attempt| attempt.call.part.is_none()))
    }

    pub(super) fn last_issues(&self) -> Option<&Issues> {
        self.wholes().last().or(self.attempts.last())?.issues()
    }

    /// The calls beyond the first of each vote and part. One that only decides among rivals is a first, too.
    pub(crate) fn retries(&self) -> usize {
        let firsts: HashSet<_> =
            self.attempts.iter().map(|attempt| (attempt.call.sample, &attempt.call.part)).collect();
        let mut merged_issues = self.merges.iter().flat_map(|merge| merge.issues().into_iter().flatten());
        let mends_merge = merged_issues.any(|issue| issue.code != Code::Ambiguous) && firsts.contains(&(0, &None));
        (self.attempts.len() - firsts.len()).saturating_sub(self.second_asks) + usize::from(mends_merge)
    }

    pub(crate) fn has_parts(&self) -> bool {
        self.attempts.iter().any(|attempt| attempt.call.part.is_some())
    }

    pub(crate) fn add_merge(&mut self, merge: Attempt) {
        self.merges.push(merge);
    }

    /// The transcript of a loop that began with a merged value, with that value no longer among its calls.
    pub(crate) fn with_merges_apart(mut self) -> Self {
        let merges = self.attempts.extract_if(.., |attempt| !attempt.call.is_own);
        self.merges.extend(merges.filter(|merge| merge.verdict != Verdict::Valid));
        self
    }

    pub(crate) fn add_attempt(&mut self, attempt: Attempt) {
        self.attempts.push(attempt);
    }

    /// The value as it stood after the last reply that had one.
    pub(crate) fn last_answer(&self) -> Option<&Answer> {
        self.attempts.iter().rev().find_map(|attempt| attempt.answer.as_deref())
    }

    pub(crate) fn add_changes(&mut self, changes: &[Change]) {
        self.changes.extend_from_slice(changes);
    }

    pub(crate) fn add_step_down(&mut self, step: StepDown) {
        self.step_downs.push(step);
    }

    pub(crate) fn add_dropped(&mut self, parameter: Parameter) {
        if !self.dropped.contains(&parameter) {
            self.dropped.push(parameter);
        }
    }

    pub(crate) fn add_refused(&mut self, parameter: Parameter) {
        self.refused.push(parameter);
    }

    pub(crate) fn refused(&self) -> &[Parameter] {
        &self.refused
    }

    pub(crate) fn add_transport_retry(&mut self) {
        self.transport_retries += 1;
    }

    pub(crate) fn append(&mut self, later: Self) {
        self.attempts.extend(later.attempts);
        self.merges.extend(later.merges);
        self.changes.extend(later.changes);
        self.step_downs.extend(later.step_downs);
        later.dropped.into_iter().for_each(|parameter| self.add_dropped(parameter));
        self.transport_retries += later.transport_retries;
        self.second_asks += later.second_asks;
    }

    /// Adds the calls that repaired one item of a list.
    pub(crate) fn append_item(&mut self, index: usize, item: &Self) {
        self.append(Self {
            second_asks: 0,
            attempts: item.attempts.iter().filter(|attempt| attempt.call.is_own).cloned().collect(),
            merges: Vec::new(),
            changes: item.changes.iter().map(|change| change.clone().in_item(index)).collect(),
            step_downs: item.step_downs.clone(),
            dropped: item.dropped.clone(),
            refused: Vec::new(),
            transport_retries: item.transport_retries,
        });
    }
}

/// A mode that was given up for a weaker one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StepDown {
    /// The mode that was wanted.
    pub from: Mode,
    /// The mode that was used instead.
    pub to: Mode,
    /// The server's words. `None` if the client was already known not to take the mode.
    pub reason: Option<String>,
}
