//! An extraction under a profile: the learned reader is its first attempt, and the model is asked only if that is in doubt.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::run::{Done, Run};
use crate::model::issue::{Code, Issues};
use crate::model::json::Json;
use crate::model::schema::{Field, Kind};
use crate::parse::answer::{Answer, Estimates};
use crate::parse::check::Repairable;
use crate::profile::joining::{
    chances, is_same, join, lacking_items, least_by_field, note_opinions, signals_of_reader,
};
use crate::profile::{Chances, RatedReader, Tuned, with_estimates};
use crate::repair::prompt::Ask;
use crate::repair::report::{Attempt, Call, Ending, Error, ErrorKind, Extracted, Report, Transcript, Verdict};

/// What the learned reader has made of the input.
struct FirstReading<T> {
    value: Result<T, Issues>,
    answer: Answer,
    chances: Chances,
    may_lack_items: bool,
}

impl<T> FirstReading<T> {
    fn suffices(&self, rated: &RatedReader) -> bool {
        let is_sure = rated.suffices_from.is_some_and(|least| self.chances.values().all(|chance| *chance >= least));
        let is_whole = !self.may_lack_items && !rated.reader.lacks_fields;
        is_sure && is_whole && self.value.is_ok() && self.answer.warnings.is_empty()
    }

    /// The fields of the root that no model need be asked for. A broken rule may be the fault of any field.
    fn sure_fields(&self, rated: &RatedReader) -> Vec<String> {
        let breaks_rule = self.value.as_ref().is_err_and(|issues| issues.iter().any(|it| it.code != Code::Missing));
        let is_sound = !breaks_rule && self.answer.warnings.is_empty();
        let (Some(limit), true) = (rated.keeps_from, is_sound) else { return Vec::new() };
        let may_lack_part = self.may_lack_items || self.value.is_err() || rated.reader.lacks_fields;
        let is_sure = |(name, least): &(&str, f64)| {
            let is_container = self.answer.json.get(name).is_some_and(Json::is_container);
            let is_partial = is_container && may_lack_part;
            *least >= limit && !is_partial && rated.reader.reads(name)
        };
        least_by_field(&self.chances).into_iter().filter(is_sure).map(|(name, _)| name.to_owned()).collect()
    }

    /// Gives the reader's own chances to those of its sure fields that `answer` has kept.
    fn vouch_for(&self, sure: &[String], answer: &Answer, chances: &mut Chances) {
        let is_kept = |name: &&String| {
            let [own, theirs] = [&self.answer, answer].map(|it| it.json.get(name).unwrap_or(&Json::Null));
            is_same(own, theirs)
        };
        for name in sure.iter().filter(is_kept) {
            let own = self.chances.iter().filter(|(path, _)| path.0.first().and_then(|it| it.key()) == Some(name));
            chances.extend(own.map(|(path, chance)| (path.clone(), *chance)));
        }
    }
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
        let is_trusted = !tuned.familiarity.is_unfamiliar(familiarity) && self.has_promise.load(Ordering::Relaxed);
        let mut sure = Vec::new();
        let mut ask = Ask::default();
        if is_trusted && let Some((reading, reader)) = first.as_ref().zip(reader) {
            if reading.suffices(reader) {
                return self.of_reader(first, estimates(true), Transcript::default());
            }
            if !self.plan.extractor.copies_from_input() {
                sure = reading.sure_fields(reader);
                ask = self.ask_for_others(&sure, &reading.answer.json);
            }
        }
        let Extracted { mut value, mut report } = match self.value(&ask).await {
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
        if let Some(first) = &first {
            first.vouch_for(&sure, &answer, &mut own_chances);
        }
        let estimates = Estimates { chances: own_chances, ..estimates };
        Ok(Extracted { value, report: with_estimates(report, answer, estimates, &self.plan.parser, self.policy()) })
    }

    fn ask_for_others(&self, sure: &[String], known: &Json) -> Ask {
        let shape = self.plan.parser.schema().shape();
        let Kind::Object(root) = shape.core(shape.root) else { return Ask::default() };
        let others: Vec<&Field> = root.fields.iter().filter(|field| !sure.contains(&field.name.text)).collect();
        if sure.is_empty() || others.is_empty() { Ask::default() } else { Ask::for_fields(&others, known) }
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
        let (leaves, may_lack_items) =
            signals_of_reader(&answer, &self.policy().evidence_context(&self.plan.parser), familiarity);
        Ok(Some(FirstReading { value, chances: chances(&rated.alone, &leaves), answer, may_lack_items }))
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
