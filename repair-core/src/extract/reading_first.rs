//! An extraction under a profile: the learned reader is its first attempt, and the model is asked only if that is in doubt.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::run::{Done, Run};
use crate::model::issue::Issues;
use crate::parse::answer::{Answer, Estimates};
use crate::parse::check::Repairable;
use crate::profile::joining::{chances, join, lacking_items, note_opinions, signals_of_reader};
use crate::profile::{Chances, RatedReader, Tuned, with_estimates};
use crate::repair::report::{Attempt, Call, Ending, Error, ErrorKind, Extracted, Report, Transcript, Verdict};

/// What the learned reader has made of the input.
struct FirstReading<T> {
    value: Result<T, Issues>,
    answer: Answer,
    chances: Chances,
    is_complete: bool,
}

impl<T: Repairable + Send> Run<T> {
    pub(super) async fn under_profile(&self, tuned: &Tuned) -> Done<T> {
        self.admit_input()?;
        let familiarity =
            self.plan.known_familiarity.unwrap_or_else(|| tuned.familiarity.of(self.input.document().text()));
        let reader = tuned.reader.as_ref().filter(|rated| rated.reader.is_usable());
        let mut first = None;
        if let Some(reader) = reader {
            first = self.read_first(reader, familiarity).await?;
        }
        let estimates =
            |is_covered| tuned.estimates(familiarity, is_covered && self.has_promise.load(Ordering::Relaxed));
        if tuned.is_without_model {
            return self.of_reader(first, estimates(true), Transcript::default());
        }
        let suffices = |(first, reader): (&FirstReading<T>, &RatedReader)| {
            let is_sure =
                reader.suffices_from.is_some_and(|least| first.chances.values().all(|chance| *chance >= least));
            is_sure && first.value.is_ok() && first.is_complete && !tuned.familiarity.is_unfamiliar(familiarity)
        };
        if first.as_ref().zip(reader).is_some_and(suffices) && self.has_promise.load(Ordering::Relaxed) {
            return self.of_reader(first, estimates(true), Transcript::default());
        }
        let Extracted { mut value, mut report } = match self.value().await {
            Ok(done) => done,
            Err(error) if is_models_fault(&error) && first.as_ref().is_some_and(|first| first.value.is_ok()) => {
                return self.of_reader(first, estimates(false), error.report().transcript().clone());
            }
            Err(error) => return Err(error),
        };
        let Some(mut answer) = report.answer().cloned().map(Arc::unwrap_or_clone) else {
            return Ok(Extracted { value, report });
        };
        if let Some(first) = &mut first {
            note_opinions(&mut answer, &first.answer);
            note_opinions(&mut first.answer, &answer);
        }
        let is_as_tuned = self.has_promise.load(Ordering::Relaxed);
        let revised = if is_as_tuned { self.revise(&answer, &mut report, tuned).await } else { None };
        let Some((changed, mut answer, mut own_chances)) = revised else {
            return Ok(Extracted { value, report: self.without_promise(report) });
        };
        value = changed.unwrap_or(value);
        let mut estimates = estimates(self.is_tuned_model(tuned, &report).await);
        if let Some((first, reader)) = first.as_ref().map(|first| &first.answer).zip(reader) {
            let context = self.policy().evidence_context(&self.plan.parser);
            let of_reader = chances(&reader.beside_model, &signals_of_reader(first, &context, familiarity).0);
            let joined = if estimates.is_unfamiliar {
                None
            } else {
                join(&self.plan.parser, (&answer, &own_chances), (first, &of_reader))
            };
            if let Some((joined_value, joined_answer, joined_chances)) = joined
                && self.passes_checks(self.check(&self.plan.checks, &joined_value, &self.id)).await
            {
                value = joined_value;
                answer = joined_answer;
                own_chances = joined_chances;
            }
            estimates.lacking_items = lacking_items(&answer, first, &context);
        }
        let estimates = Estimates { chances: own_chances, ..estimates };
        Ok(Extracted { value, report: with_estimates(report, answer, estimates, &self.plan.parser, self.policy()) })
    }

    async fn passes_checks(&self, checking: impl Future<Output = Result<Vec<crate::Issue>, Ending>>) -> bool {
        self.clock.in_time(checking).await.flatten().is_ok_and(|issues| issues.is_empty())
    }

    async fn read_first(&self, rated: &RatedReader, familiarity: f64) -> Result<Option<FirstReading<T>>, Error> {
        let Some(reading) = rated.reader.read(&self.plan.parser, None) else { return Ok(None) };
        let Some(answer) = reading.answer else { return Ok(None) };
        let mut value = reading.result;
        let checking = value.as_ref().ok().map(|value| self.check(&self.plan.checks, value, &self.id));
        if let Some(checking) = checking {
            let issues = self.clock.in_time(checking).await.flatten().map_err(|ending| self.error(ending))?;
            if !issues.is_empty() {
                value = Err(Issues::new(issues, 0));
            }
        }
        let (leaves, is_incomplete) =
            signals_of_reader(&answer, &self.policy().evidence_context(&self.plan.parser), familiarity);
        let is_complete = !is_incomplete && answer.warnings.is_empty() && !rated.reader.lacks_fields;
        Ok(Some(FirstReading { value, chances: chances(&rated.alone, &leaves), answer, is_complete }))
    }

    /// `calls` are those that have come to nothing.
    fn of_reader(&self, first: Option<FirstReading<T>>, estimates: Estimates, mut calls: Transcript) -> Done<T> {
        let failure =
            |calls, message: &str| Error::new(Ending::new(ErrorKind::Exhausted, message), Report::new(&self.id, calls));
        let Some(FirstReading { value, answer, chances, .. }) = first else {
            return Err(failure(calls, "the profile's reader cannot read this; tune it again"));
        };
        match value {
            Ok(value) => {
                let estimates = Estimates { chances, ..estimates };
                let report =
                    with_estimates(Report::new(&self.id, calls), answer, estimates, &self.plan.parser, self.policy());
                Ok(Extracted { value, report })
            }
            Err(issues) => {
                // A draft is made from it.
                let attempt = Attempt::unread(Call::borrowed(""), Verdict::Invalid);
                calls.add_merge(Attempt { issues: Some(issues), answer: Some(Arc::new(answer)), ..attempt });
                Err(failure(calls, "the profile's reader finds no valid value"))
            }
        }
    }

    /// Whether the weights, and the name that the server gives them, are those of the tuning.
    async fn is_tuned_model(&self, tuned: &Tuned, report: &Report) -> bool {
        let known = &tuned.promise.reported_models;
        let mut reported = report.attempts().iter().filter_map(|attempt| attempt.reply().model());
        let has_same_name = known.is_empty() || reported.all(|name| known.contains(name));
        has_same_name
            && self.plan.extractor.routes[0].client.identity().await.is_ok_and(|own| own == tuned.promise.identity)
    }
}

fn is_models_fault(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::Exhausted | ErrorKind::Stalled | ErrorKind::Truncated | ErrorKind::Empty)
}
