//! The calls of an extraction, in order. Nothing in it changes once it is added.

use super::Attempt;
use crate::document::{Change, Document};
use crate::message::Mode;

#[derive(Clone, Debug, Default)]
pub(crate) struct Transcript {
    pub(super) attempts: Vec<Attempt>,
    pub(super) changes: Vec<Change>,
    pub(super) step_downs: Vec<StepDown>,
    pub(super) transport_retries: u32,
}

impl Transcript {
    pub(crate) fn attempts(&self) -> &[Attempt] {
        &self.attempts
    }

    pub(crate) fn step_downs(&self) -> &[StepDown] {
        &self.step_downs
    }

    pub(crate) fn add_attempt(&mut self, attempt: Attempt) {
        self.attempts.push(attempt);
    }

    /// The value as it stood after the last reply that had one.
    pub(crate) fn last_document(&self) -> Option<&Document> {
        self.attempts.iter().rev().find_map(|attempt| attempt.document.as_deref())
    }

    pub(crate) fn add_changes(&mut self, changes: &[Change]) {
        self.changes.extend_from_slice(changes);
    }

    pub(crate) fn add_step_down(&mut self, step: StepDown) {
        self.step_downs.push(step);
    }

    pub(crate) fn add_transport_retry(&mut self) {
        self.transport_retries += 1;
    }

    pub(crate) fn append(&mut self, later: Self) {
        self.attempts.extend(later.attempts);
        self.changes.extend(later.changes);
        self.step_downs.extend(later.step_downs);
        self.transport_retries += later.transport_retries;
    }

    /// Adds the calls that repaired one item of a list.
    pub(crate) fn append_item(&mut self, index: usize, item: &Self) {
        self.append(Self {
            attempts: item.attempts.iter().filter(|attempt| attempt.call.is_own).cloned().collect(),
            changes: item.changes.iter().map(|change| change.clone().in_item(index)).collect(),
            step_downs: item.step_downs.clone(),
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
