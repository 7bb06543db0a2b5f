//! An extraction under a profile: its settings and examples before the calls, and its remedies after them.

use std::sync::Arc;

use super::Plan;
use super::run::Run;
use crate::client::Input;
use crate::model::path::Path;
use crate::parse::answer::{Answer, Estimates};
use crate::parse::check::Repairable;
use crate::profile::{Chances, Profile, Revision, Tuned, with_estimates};
use crate::repair::report::Report;
use crate::repair::{Brief, RepairLoop, Spec, Subject};
use crate::util::text::quote;

impl<T: Repairable + Send> Plan<T> {
    /// Joins the settings of the builder, the parser and the profile, for one input. The error says how the plan differs
    /// from the one that was tuned.
    pub(super) fn resolve(&mut self, input: &Input) -> Result<(), String> {
        let mut spec = self.own_spec();
        if let Some(Profile(tuned)) = self.profile.clone() {
            self.check_against(&tuned, &spec)?;
            spec = tuned.spec.clone().or(spec);
            let shown = tuned.examples.for_input(input.document().text(), self.hides_own_example);
            let is_fixed_set = shown.len() == tuned.examples.rows.len() && tuned.examples.nearest.is_none();
            let examples = shown.into_iter().map(|row| row.to_example()).collect();
            if is_fixed_set {
                // The forms then serve the plan's other inputs too.
                self.examples = examples;
            } else {
                self.set_examples(examples);
            }
        }
        spec.apply_to(&mut self.parser);
        self.parser = self.parser.clone().grounded_in(input.document());
        self.extractor.policy.spec = spec;
        Ok(())
    }

    fn check_against(&self, tuned: &Tuned, own: &Spec) -> Result<(), String> {
        let schema = self.parser.schema();
        if tuned.schema != schema.hash() {
            let now = quote(schema.title());
            return Err(format!("the profile was tuned for {}, and {now} has another schema", quote(&tuned.type_name)));
        }
        if !tuned.is_without_model && tuned.model.as_deref() != self.model() {
            let [tuned, own] = [tuned.model.as_deref(), self.model()].map(|name| name.map_or("no name".into(), quote));
            return Err(format!("the profile was tuned on the model {tuned}, and the client has {own}"));
        }
        if !self.examples.is_empty() {
            return Err("the profile has its own examples; give yours to `tune`".into());
        }
        if tuned.has_own_wording != self.extractor.policy.wording.is_own() {
            return Err("`prompt_wording` and `feedback_wording` must be set as when the profile was tuned".into());
        }
        let known = if tuned.knows_reading { tuned.spec.clone() } else { tuned.spec.clone().or(own.of_reading()) };
        match own.conflict_with(&known) {
            Some(name) => {
                Err(format!("the profile was tuned with another setting of `{name}`; leave it out, or tune again"))
            }
            None => Ok(()),
        }
    }

    /// Whether the labelled rows say anything about this input.
    pub(super) fn covers(&self, input: &Input) -> bool {
        let Some(Profile(tuned)) = &self.profile else { return false };
        let reads_as_tuned = tuned.knows_reading || self.own_spec().of_reading() == Spec::default();
        reads_as_tuned && (tuned.promise.covers_scans || input.document().media().is_empty())
    }
}

impl<T: Repairable + Send> Run<T> {
    /// Applies the profile's remedies to a model's answer, and gives each leaf's chance. `None` if the profile's lessons
    /// are not about such an answer.
    pub(super) async fn revise(
        &self,
        first: &Answer,
        report: &mut Report,
        tuned: &Tuned,
    ) -> Option<(Option<T>, Answer, Chances)> {
        let Plan { parser, checks, .. } = &self.plan;
        let policy = self.policy();
        let mut revision = Revision::new(parser, policy, &tuned.lessons, first);
        if policy.spec.log_probabilities() && !revision.has_chances() {
            return None;
        }
        let asked = revision.doubtful_nulls();
        let second = self.ask_again(&asked, report).await;
        if let Some(second) = &second {
            revision.offer(second, &asked);
        }
        for edits in revision.edits() {
            if edits.is_empty() {
                return Some((None, first.clone(), revision.estimate(&edits, first)));
            }
            let Some((value, answer)) = revision.apply(&edits) else { continue };
            let issues = self.clock.in_time(self.check(checks, &value, &self.id)).await.flatten();
            if issues.is_ok_and(|issues| issues.is_empty()) {
                let chances = revision.estimate(&edits, &answer);
                return Some((Some(value), answer, chances));
            }
        }
        None
    }

    /// Under a profile, every field of a value that it was not tuned on needs review.
    pub(super) fn without_promise(&self, report: Report) -> Report {
        match (report.answer().cloned(), &self.plan.profile) {
            (Some(answer), Some(Profile(tuned))) => {
                let estimates = Estimates { leaves_it_to_doubts: tuned.promise.is_waived, ..Estimates::default() };
                with_estimates(report, Arc::unwrap_or_clone(answer), estimates, &self.plan.parser, self.policy())
            }
            _ => report,
        }
    }

    /// Sends the first prompt again, with no `null` allowed at `paths`, and adds the call to `report`. A small model
    /// answers that better than a request for those fields alone, and the prompt is in its cache.
    pub(crate) async fn ask_again(&self, paths: &[Path], report: &mut Report) -> Option<Arc<Answer>> {
        if paths.is_empty() || report.transcript().has_parts() {
            return None;
        }
        let route = &self.plan.extractor.routes[0];
        let schema = self.plan.parser.schema();
        let mut brief = Brief { asked: Some(schema.requiring(paths)), ..self.brief(route, schema) };
        brief.policy.spec.max_attempts = Some(1);
        brief.policy.subject = Subject::DoubtfulNulls;
        // The builder's forms are kept for good, and any set of paths may come.
        brief.forms = Arc::default();
        let second = self.drive(route, RepairLoop::briefed(self.plan.parser.clone(), brief), None, &[]).await;
        let second = second.map_or_else(|error| error.report().clone(), |done| done.report);
        report.add_second_ask(second.transcript());
        second.answer().cloned()
    }
}
