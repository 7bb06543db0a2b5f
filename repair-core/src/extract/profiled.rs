//! An extraction under a profile: its settings and examples before the calls, and its remedies after them.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::Job;
use super::run::Run;
use super::settings::Settings;
use crate::check::Repairable;
use crate::document::{Document, Estimates};
use crate::path::Path;
use crate::repair::{Brief, RepairLoop, Revision, vetted};
use crate::report::{Extracted, Report};
use crate::text::quote;
use crate::trust::{Profile, Tuned, TunedSettings};

impl<T: Repairable> Job<T> {
    /// The error says how the call differs from the one that was tuned.
    pub(super) fn adopt(&mut self, profile: &Profile) -> Result<(), String> {
        let Tuned { type_name, schema, model, settings, examples, .. } = &*profile.0;
        let own_schema = self.parser.schema();
        if *schema != own_schema.hash() {
            let now = quote(own_schema.title());
            return Err(format!("the profile was tuned for {}, and {now} has another schema", quote(type_name)));
        }
        let own_model = self.extractor.routes[0].client.model();
        if model.as_deref() != own_model {
            let [tuned, own] = [model.as_deref(), own_model].map(|name| name.map_or("no name".into(), quote));
            return Err(format!("the profile was tuned on the model {tuned}, and the client has {own}"));
        }
        if !self.examples.is_empty() {
            return Err("the profile has its own examples; give yours to `tune`".into());
        }
        self.extractor.settings.adopt(settings)?;
        let shown = examples.for_input(&self.input.text(), self.is_labelled);
        // A prompt's form is kept for the builder's other inputs, whose examples these are not.
        if shown.len() != examples.rows.len() || examples.nearest.is_some() {
            self.forms = Arc::default();
        }
        self.examples = shown.into_iter().map(|row| row.to_example()).collect();
        Ok(())
    }
}

impl Settings {
    pub(crate) fn to_tuned(&self) -> TunedSettings {
        let policy = &self.policy;
        let wording = &policy.wording;
        TunedSettings {
            instructions: wording.instructions.as_deref().map(str::to_owned),
            mode: policy.mode,
            temperature: policy.temperature,
            max_attempts: policy.max_attempts,
            max_output_tokens: policy.max_output_tokens,
            may_continue: policy.continuations,
            may_decline: wording.may_decline,
            may_reason: wording.may_reason,
            constrain_values: wording.constrain_values,
            feedback: wording.feedback,
            votes: self.votes,
            chunked: self.splitter.map(|splitter| splitter.bytes),
            log_probabilities: policy.log_probabilities,
            has_own_wording: wording.prompt_wording.is_some() || wording.feedback_wording.is_some(),
        }
    }

    /// A setting that the caller has left at its default gives way to the tuned one.
    fn adopt(&mut self, tuned: &TunedSettings) -> Result<(), String> {
        let own = self.to_tuned();
        let default = Self::default().to_tuned();
        let differs =
            |name| format!("the profile was tuned with another setting of `{name}`; leave it out, or tune again");
        macro_rules! check {
            ($($name:ident)*) => {$(
                if own.$name != tuned.$name && own.$name != default.$name {
                    return Err(differs(stringify!($name)));
                }
            )*};
        }
        check!(instructions mode temperature max_attempts max_output_tokens may_continue);
        check!(may_decline may_reason constrain_values feedback votes chunked);
        if own.has_own_wording != tuned.has_own_wording {
            return Err("`prompt_wording` and `feedback_wording` must be set as when the profile was tuned".into());
        }
        #[cfg(feature = "chunked")]
        {
            self.splitter = tuned.chunked.map(super::Splitter::new);
        }
        if self.splitter.is_none() && tuned.chunked.is_some() {
            return Err("the profile needs the feature `chunked`".into());
        }
        self.votes = tuned.votes;
        let policy = &mut self.policy;
        policy.mode = tuned.mode;
        policy.temperature = tuned.temperature;
        policy.max_attempts = tuned.max_attempts;
        policy.max_output_tokens = tuned.max_output_tokens;
        policy.continuations = tuned.may_continue;
        policy.log_probabilities = tuned.log_probabilities;
        let wording = &mut policy.wording;
        wording.instructions = tuned.instructions.as_deref().map(Arc::from);
        wording.may_decline = tuned.may_decline;
        wording.may_reason = tuned.may_reason;
        wording.constrain_values = tuned.constrain_values;
        wording.feedback = tuned.feedback;
        Ok(())
    }
}

impl<T: Repairable + Send> Run<T> {
    pub(super) async fn revise(&self, done: Extracted<T>, profile: &Profile) -> Extracted<T> {
        let Some(first) = done.report.document().cloned() else { return done };
        let Extracted { mut value, mut report } = done;
        let Job { parser, checks, .. } = &self.job;
        let policy = &self.settings().policy;
        let mut revision = Revision::new(parser, policy, &profile.0.lessons, &first);
        let lacks_signals = policy.log_probabilities && !revision.has_chances();
        if self.has_escalated.load(Ordering::Relaxed) || lacks_signals {
            return Extracted { value, report: self.without_promise(report) };
        }
        let asked = revision.doubtful_nulls();
        let second = self.ask_again(&asked, &mut report).await;
        if let Some(second) = &second {
            revision.offer(second, &asked);
        }
        for edits in revision.edits() {
            let mut document = Document::clone(&first);
            if !edits.is_empty() {
                let Some((changed, changed_document)) = revision.apply(&edits) else { continue };
                let issues = self.clock.in_time(self.check(checks, &changed, &self.id)).await.flatten();
                if !issues.is_ok_and(|issues| issues.is_empty()) {
                    continue;
                }
                value = changed;
                document = changed_document;
            }
            let estimates = revision.estimate(&edits, &document, profile.threshold());
            report = vetted(report, document, estimates, parser, policy);
            break;
        }
        Extracted { value, report }
    }

    /// Under a profile, every field of a value that it was not tuned on needs review.
    pub(super) fn without_promise(&self, report: Report) -> Report {
        match report.document().cloned() {
            Some(document) if self.job.profile.is_some() => {
                let document = Arc::unwrap_or_clone(document);
                vetted(report, document, Estimates::default(), &self.job.parser, &self.settings().policy)
            }
            _ => report,
        }
    }

    /// Sends the first prompt again, with no `null` allowed at `paths`, and adds the call to `report`. A small model
    /// answers that better than a request for those fields alone, and the prompt is in its cache.
    pub(crate) async fn ask_again(&self, paths: &[Path], report: &mut Report) -> Option<Arc<Document>> {
        if paths.is_empty() || report.transcript().has_parts() {
            return None;
        }
        let route = &self.job.extractor.routes[0];
        let schema = self.job.parser.schema();
        let mut brief = Brief { asked: Some(schema.requiring(paths)), ..self.brief(route, schema) };
        brief.policy.max_attempts = 1;
        brief.policy.wording.is_asking_again = true;
        // The builder's forms are kept for good, and any set of paths may come.
        brief.forms = Arc::default();
        let second = self.drive(route, RepairLoop::briefed(self.job.parser.clone(), brief), None, &[]).await;
        let second = second.map_or_else(|error| error.report().clone(), |done| done.report);
        report.add_second_ask(second.transcript());
        second.document().cloned()
    }
}
