//! All that steers a loop: the settings that are data, and those that are functions.

use super::Spec;
use super::prompt::{Feedback, Wording};
use crate::evidence::{Context, Preceding};
use crate::parse::check::Repairable;
use crate::parse::parser::Parser;

#[derive(Clone, Default)]
pub(crate) struct Policy {
    pub(crate) spec: Spec,
    pub(crate) wording: Wording,
    pub(crate) subject: Subject,
}

/// What a loop's prompt asks about.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Subject {
    #[default]
    Whole,
    /// One part of a long text.
    Part,
    /// The nulls of a valid answer that a profile doubts.
    DoubtfulNulls,
}

impl Policy {
    pub(crate) fn evidence_context<T: Repairable>(&self, parser: &Parser<T>) -> Context {
        Context {
            schema: parser.schema().clone(),
            source: parser.source().cloned().unwrap_or_default(),
            locale: parser.locale(),
            thresholds: self.spec.thresholds(),
            preceding: Preceding::default(),
            issues: Vec::new(),
        }
    }

    /// The names of the settings that shape this attempt's prompt and are not at their defaults. Recordings store them.
    pub(crate) fn prompt_settings(&self, attempt: u32) -> Vec<&'static str> {
        let spec = &self.spec;
        let settings = [
            (spec.may_decline(), "may_decline"),
            (spec.may_reason(), "may_reason"),
            (spec.constrain_values(), "constrain_values"),
            (self.subject == Subject::Part, "chunked"),
            (self.subject == Subject::DoubtfulNulls, "asking_again"),
            (attempt > 1 && spec.feedback() != Feedback::Auto, spec.feedback().as_str()),
        ];
        settings.into_iter().filter(|(is_set, _)| *is_set).map(|(_, name)| name).collect()
    }
}
