//! Read, align, decode and validate in order. Nothing here is generic, so it is compiled once and not for each type.

use super::Options;
use crate::model::issue::{Capped, Code, Findings, Fix, FixKind, Issue, Issues};
use crate::model::path::Path;
use crate::model::rules::Locale;
use crate::model::schema::{Framing, Shape};
use crate::parse::align::{Aligned, Aligner, Chosen, NoAnswer};
use crate::parse::check::{Located, Observed, Pass, Subtree, TreeDecoder, remove, scrub};
use crate::parse::read::{self, Found, Locator, Tree, Value};

/// Decodes and checks the typed value, and keeps the latest for the caller.
pub(super) type Build<'a> = &'a mut dyn FnMut(&mut TreeDecoder<'_, '_>, &Subtree);

pub(super) struct Layers<'a> {
    pub(super) shape: &'a Shape,
    pub(super) options: &'a Options,
    #[cfg(feature = "json-schema")]
    pub(super) keywords: Option<&'a super::run_time::Keywords>,
}

/// A value of the tree on its way through the layers.
pub(super) struct Fitting {
    /// Without any wrapper.
    pub(super) written: Value,
    pub(super) fitted: Value,
    pub(super) aligned: Aligned,
}

impl<'a> Layers<'a> {
    pub(super) fn new(shape: &'a Shape, options: &'a Options) -> Self {
        Self {
            shape,
            options,
            #[cfg(feature = "json-schema")]
            keywords: None,
        }
    }

    /// Gives the fixes and the warnings.
    pub(super) fn parse(
        &self,
        reply: &str,
        framing: Framing,
        build: Build<'_>,
    ) -> Result<(Capped<Fix>, Vec<Issue>), Issues> {
        let mut tree = self.tree_of(reply)?;
        let mut fitting = self.fit(&mut tree, framing)?;
        let observed = self.check(&mut tree, &mut fitting, build);
        match fitting.aligned.findings.take_issues() {
            Some(issues) => Err(issues),
            None => Ok((fitting.aligned.findings.fixes, observed.warnings())),
        }
    }

    #[inline]
    pub(super) fn tree_of<'t>(&self, reply: &'t str) -> Result<Tree<'t>, Issues> {
        let limit = self.options.max_reply_bytes;
        if reply.len() > limit {
            let wanted = format!("a reply of at most {limit} bytes");
            return Err(Issue::expected(Code::TooLarge, wanted, reply.len().to_string()).into());
        }
        Ok(Tree::new(reply))
    }

    pub(super) fn aligner<'r, 't>(&'r self, tree: &'r mut Tree<'t>, framing: Framing) -> Aligner<'r, 't> {
        let locale = if self.options.is_by_hand { Locale::default() } else { self.options.locale };
        let input = if self.options.is_by_hand { None } else { self.options.input.as_deref() };
        Aligner::new(self.shape, tree, self.options.findings(), self.options.max_depth, framing, locale, input)
    }

    /// Finds the answer in the tree's text, and fits it to the shape.
    #[inline]
    pub(super) fn fit(&self, tree: &mut Tree<'_>, framing: Framing) -> Result<Fitting, Issues> {
        let Options { max_depth, max_fixes, .. } = *self.options;
        let reply = tree.source();
        let found = read::read(tree, max_depth, max_fixes);
        let mut aligner = self.aligner(tree, framing);
        let answer = match aligner.answer(&found, reply) {
            Ok(answer) => answer,
            Err(NoAnswer::Broken(fault)) => return Err(fault.to_issue(reply, max_depth).into()),
            Err(NoAnswer::Other(issue)) => return Err((*issue).into()),
        };
        let mut aligned = aligner.finish(answer.fitted);
        let is_mended = answer.candidates.iter().any(|candidate| candidate.repairs.1 > 0);
        if is_mended || found.has_surroundings || found.candidates.len() > 1 {
            let later = std::mem::replace(&mut aligned.findings, self.options.findings());
            list_repairs(&found, &answer, reply, &mut aligned.findings);
            aligned.findings.append(later);
        }
        Ok(Fitting { written: answer.source, fitted: answer.fitted, aligned })
    }

    /// Decodes the value and runs the rules, which add to its findings.
    #[inline]
    pub(super) fn check(&self, tree: &mut Tree<'_>, fitting: &mut Fitting, build: Build<'_>) -> Observed {
        let needs = &self.shape.needs;
        let mut removed = if needs.input { self.remove_ungrounded(tree, fitting, build) } else { Vec::new() };
        let (findings, mut observed) = self.walk(Pass::Rules, needs.by_parts, tree, fitting, build);
        if !removed.is_empty() {
            observed.located.append(&mut removed);
        }
        fitting.aligned.findings.append(findings);
        // Only the parts show that two items became one, and only the whole shows all that serde has put in it.
        if (observed.may_have_merged || needs.by_parts) && fitting.aligned.findings.issues.total == 0 {
            let (findings, _) = self.walk(Pass::Decoding, !needs.by_parts, tree, fitting, build);
            fitting.aligned.findings.append(findings);
        }

        let findings = &mut fitting.aligned.findings;
        #[cfg(feature = "json-schema")]
        if let Some(keywords) = self.keywords {
            keywords.check(self.shape, &tree.to_json(fitting.fitted), findings);
        }
        if let Some(further_rules) = &self.options.further_rules {
            further_rules(&tree.to_json(fitting.fitted), findings);
        }
        if self.options.strict {
            findings.forbid_fixes();
        }
        if needs.secrecy {
            for secret in &fitting.aligned.secrets {
                tree.to_json(*secret).gather_scalars(&mut observed.secrets);
            }
            scrub(&mut findings.issues.kept, observed.secrets.clone());
        }
        observed
    }

    #[inline]
    pub(super) fn walk(
        &self,
        pass: Pass,
        by_parts: bool,
        tree: &mut Tree<'_>,
        fitting: &Fitting,
        build: Build<'_>,
    ) -> (Findings, Observed) {
        #[cfg_attr(not(feature = "json-schema"), expect(unused_mut))]
        let mut checker = self.options.checker(pass, self.shape);
        #[cfg(feature = "json-schema")]
        if self.keywords.is_some() && self.shape.needs.extensions && pass != Pass::Decoding {
            checker.extensions(self.shape, &tree.to_json(fitting.fitted));
        }
        let mut parts = TreeDecoder::new(checker, tree, &fitting.aligned.choices, by_parts);
        parts.normalizes = self.shape.needs.normalizing;
        build(&mut parts, &fitting.fitted.into());
        (parts.checker.findings, parts.checker.observed)
    }

    /// The other rules must see the value without what `grounded(or_none)` takes out of it. Gives what that was.
    fn remove_ungrounded(&self, tree: &mut Tree<'_>, fitting: &mut Fitting, build: Build<'_>) -> Vec<(Path, Located)> {
        let (_, observed) = self.walk(Pass::Grounding, self.shape.needs.by_parts, tree, fitting, build);
        let mut removals = observed.located;
        removals.retain(|(_, located)| matches!(located, Located::Removed | Located::Nulled | Located::Dropped));
        if !removals.is_empty() {
            fitting.fitted = remove(tree, fitting.fitted, &Vec::from_iter(&removals), 0).unwrap_or(Value::Null);
        }
        for (path, _) in &removals {
            fitting.aligned.findings.fixes.push(|| Fix::at_path(FixKind::Ungrounded, path.clone()));
        }
        removals
    }
}

/// For a reading with neither an issue nor a value.
pub(super) fn undecodable() -> Issues {
    Issue::here(Code::Decode, "not a valid value of the type").into()
}

/// Lists what was done to the text of the answer, by line and column.
fn list_repairs(found: &Found, answer: &Chosen<'_>, reply: &str, findings: &mut Findings) {
    let mut locator = Locator::new(reply);
    let is_alone = !found.has_surroundings && answer.candidates.len() == found.candidates.len();
    findings.fixes.reserve(1 + found.repairs.len());
    if !is_alone && let Some(first) = answer.candidates.first() {
        findings.fixes.push(|| Fix::at_position(FixKind::Surroundings, locator.locate(first.extent.start)));
    }
    for candidate in answer.candidates {
        let (kept, total) = candidate.repairs.clone();
        let fixes = found.repairs[kept].iter().map(|(kind, at)| Fix::at_position(*kind, locator.locate(*at)));
        findings.fixes.extend(fixes, total);
        findings.is_doubtful |= candidate.has_mended_quotes;
    }
}
