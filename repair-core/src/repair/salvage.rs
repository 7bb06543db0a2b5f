//! The best value of an extraction that has failed.

use std::sync::Arc;

use super::Policy;
use crate::evidence::{Context, Evidence};
use crate::model::issue::Issue;
use crate::parse::answer::Answer;
use crate::parse::check::{Repairable, scrub};
use crate::parse::parser::Parser;
use crate::repair::combine::Tally;
use crate::repair::report::{Attempt, Draft, Error, ErrorKind, Verdict};

/// A value that serde could build, from an attempt that gave none.
pub(crate) struct Salvaged<T> {
    pub(crate) value: T,
    pub(crate) issues: Vec<Issue>,
    attempt: Attempt,
    answer: Answer,
}

/// The decodable value with the fewest issues, the earliest of equals.
pub(crate) fn salvage<T: Repairable>(parser: &Parser<T>, error: &Error) -> Option<Salvaged<T>> {
    if matches!(error.kind(), ErrorKind::Config | ErrorKind::Declined) {
        return None;
    }
    let mut attempts: Vec<_> = error.report().transcript().wholes().collect();
    attempts.sort_by_key(|attempt| attempt.issues().map_or(0, |issues| issues.len() + issues.omitted()));
    attempts.into_iter().find_map(|attempt| {
        let answer = attempt.answer.as_deref()?;
        Some(Salvaged {
            value: parser.decode(&answer.json)?,
            issues: attempt.issues().into_iter().flatten().cloned().collect(),
            attempt: attempt.clone(),
            answer: answer.clone(),
        })
    })
}

impl<T: Repairable> Salvaged<T> {
    /// Adds what the caller's own checks have found.
    pub(crate) fn add_issues(&mut self, mut issues: Vec<Issue>) {
        scrub(&mut issues, self.answer.secrets.clone());
        self.issues.extend(issues);
    }

    pub(crate) fn into_draft(self, parser: &Parser<T>, policy: &Policy, error: &Error) -> Draft<T> {
        let Self { value, issues, attempt, mut answer } = self;
        let votes = policy.spec.votes();
        let mut rating = attempt.rating;
        if votes > 1 && attempt.verdict() == Verdict::Valid {
            let valid = error.report().transcript().wholes().filter(|attempt| attempt.verdict() == Verdict::Valid);
            let values: Vec<_> = valid.filter_map(|attempt| Some(&attempt.answer.as_ref()?.json)).collect();
            let votes = values.len().max(votes as usize);
            let lowest_share = Tally::new(parser.schema().shape(), values, votes).note_agreement(&mut answer);
            rating = Some(policy.spec.rate(answer.stated_confidence.unwrap_or(lowest_share)));
        }
        let evidence =
            Evidence::new(Arc::new(answer), Context { issues: issues.clone(), ..policy.evidence_context(parser) });
        Draft { value, issues, report: error.report().clone().rated(rating).about_draft(evidence) }
    }
}
