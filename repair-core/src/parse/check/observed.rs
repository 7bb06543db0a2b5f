//! What a walk learns beside the issues.

use crate::model::issue::Issue;
use crate::model::path::Path;

/// What a check learns of one place.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Located {
    /// A grounded value stands in the input.
    Found,
    /// It is to be taken out of its list.
    Removed,
    /// It is to become `None`.
    Nulled,
    /// It is to be left out of its object, which takes no `null` for it.
    #[cfg_attr(not(feature = "json-schema"), expect(dead_code, reason = "only a run-time schema has such a field"))]
    Dropped,
    /// A rule inside `warn` is broken. The issue's paths start at this place.
    Warned(Box<Issue>),
    /// A `null` has turned off this sum.
    Unchecked(Box<Issue>),
}

/// What a check learns beside its findings.
#[derive(Clone, Debug, Default)]
pub(crate) struct Observed {
    pub(crate) located: Vec<(Path, Located)>,
    /// The lowest of the value's confidence fields.
    pub(crate) confidence: Option<f64>,
    pub(crate) secrets: Vec<String>,
    /// A set or map was met whose type may take two spellings for one item or key.
    pub(crate) may_have_merged: bool,
    /// A check of the user's was met in a pass that runs none.
    pub(super) has_skipped_check: bool,
}

impl Observed {
    pub(crate) fn is_empty(&self) -> bool {
        self.located.is_empty() && self.confidence.is_none() && !self.may_have_merged && !self.has_skipped_check
    }
}
