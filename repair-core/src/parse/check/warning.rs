//! Rules inside `warn`, whose issues are kept apart from those that reject a value.

use std::collections::HashSet;

use super::{Checker, Located, Observed, Pass, scrub};
use crate::model::issue::{Code, Issue};
use crate::model::path::Path;

impl Checker<'_> {
    pub fn warn(&mut self, rules: impl FnOnce(&mut Self)) {
        if self.pass != Pass::Rules {
            return;
        }
        let apart = self.findings.uncapped();
        let outer = std::mem::replace(&mut self.findings, apart);
        rules(self);
        for issue in std::mem::replace(&mut self.findings, outer).issues.kept {
            // A rule that could not run has not been passed.
            if issue.code == Code::MissingContext {
                self.findings.issues.push(|| issue);
            } else {
                self.observed.located.push((Path::default(), Located::Warned(issue.into())));
            }
        }
    }
}

impl Observed {
    /// With their whole paths, and with no sensitive text in them.
    #[inline]
    pub(crate) fn warnings(&self) -> Vec<Issue> {
        if self.located.is_empty() { Vec::new() } else { self.gather_warnings() }
    }

    fn gather_warnings(&self) -> Vec<Issue> {
        let mut warnings = Vec::new();
        for (holder, located) in &self.located {
            if let Located::Warned(issue) = located {
                warnings.push(issue.clone().under(holder));
            }
        }
        // A `from` type and its source may hold the same field, and both report it.
        let mut seen = HashSet::new();
        warnings.retain(|issue| seen.insert((issue.path.clone(), issue.to_string())));
        scrub(&mut warnings, self.secrets.clone());
        warnings
    }
}
