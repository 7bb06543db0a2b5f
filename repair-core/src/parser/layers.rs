//! Read, align, decode and validate in order. Nothing here is generic, so it is compiled once and not for each type.

use super::{Reading, Setup, Want};
use crate::align::{Aligned, Aligner, Answer, Framing, NoAnswer};
use crate::check::{Located, Part, Parts, remove, scrub};
use crate::issue::{Code, Findings, Fix, FixKind, Issue, Issues};
use crate::json::Json;
use crate::read::{self, Document, Locator, Tree, Value};
use crate::schema::Shape;

/// Decodes and checks the typed value, and keeps the latest for the caller.
pub(super) type Build<'a> = &'a mut dyn FnMut(&mut Parts<'_, '_>, &Part);

pub(super) struct Layers<'a> {
    pub(super) shape: &'a Shape,
    pub(super) setup: &'a Setup,
    #[cfg(feature = "json-schema")]
    pub(super) keywords: Option<&'a super::run_time::Keywords>,
}

impl Layers<'_> {
    pub(super) fn parse(&self, reply: &str, build: Build<'_>) -> Result<(Vec<Fix>, usize), Issues> {
        let Reading { result, fixes, omitted_fixes, .. } = self.read(reply, Want::default(), build);
        result.map(|()| (fixes, omitted_fixes))
    }

    pub(super) fn read(&self, reply: &str, want: Want, build: Build<'_>) -> Reading<()> {
        let Setup { max_reply_bytes, max_depth, max_fixes, .. } = *self.setup;
        if reply.len() > max_reply_bytes {
            let wanted = format!("a reply of at most {max_reply_bytes} bytes");
            return Reading::refused(Issue::expected(Code::TooLarge, wanted, reply.len().to_string()));
        }
        let mut tree = Tree::new(reply);
        let document = read::read(&mut tree, max_depth, max_fixes);
        let mut aligner = Aligner::new(self.shape, &mut tree, self.setup.findings(), max_depth, want.framing);
        let answer = match aligner.answer(&document, reply) {
            Ok(answer) => answer,
            Err(NoAnswer::Broken(fault)) => return Reading::refused(fault.to_issue(reply, max_depth)),
            Err(NoAnswer::Other(issue)) => return Reading::refused(*issue),
        };
        let mut aligned = aligner.finish();
        if document.has_surroundings
            || document.candidates.len() > 1
            || answer.parts.iter().any(|part| part.repairs.1 > 0)
        {
            let later = std::mem::replace(&mut aligned.findings, self.setup.findings());
            list_repairs(&document, &answer, reply, &mut aligned.findings);
            aligned.findings.append(later);
        }
        self.decode(tree, (answer.source, answer.fitted), aligned, want, build)
    }

    pub(super) fn read_json(&self, json: &Json, framing: Framing, build: Build<'_>) -> Reading<()> {
        let mut tree = Tree::new("");
        let value = tree.add_json(json);
        let mut aligner = Aligner::new(self.shape, &mut tree, self.setup.findings(), self.setup.max_depth, framing);
        let fitted = aligner.bare(value);
        let aligned = aligner.finish();
        self.decode(tree, (value, fitted), aligned, Want { framing, json: true }, build)
    }

    fn decode(
        &self,
        mut tree: Tree<'_>,
        (source, mut fitted): (Value, Value),
        aligned: Aligned,
        want: Want,
        build: Build<'_>,
    ) -> Reading<()> {
        let Aligned { mut findings, choices, secrets } = aligned;
        let needs = &self.shape.needs;
        let mut check = |tree: &mut Tree<'_>, fitted: Value, findings, may_remove, by_parts| {
            let mut checker = self.setup.checker(self.shape, findings);
            checker.may_remove = may_remove;
            let mut parts = Parts::new(checker, tree, &choices, by_parts);
            build(&mut parts, &fitted.into());
            (parts.checker.findings, parts.checker.observed)
        };
        // The other rules must see the value without what `grounded(or_none)` takes out of it.
        if needs.input {
            let (_, observed) = check(&mut tree, fitted, findings.fresh(), true, needs.by_parts);
            let removals: Vec<_> = observed.located.iter().filter(|(_, it)| !matches!(it, Located::At(_))).collect();
            if !removals.is_empty() {
                fitted = remove(&mut tree, fitted, &removals, 0).unwrap_or(Value::Null);
                removals
                    .iter()
                    .for_each(|(path, _)| findings.fixes.push(|| Fix::at_path(FixKind::Ungrounded, path.clone())));
            }
        }
        let (mut findings, mut observed) = check(&mut tree, fitted, findings, false, needs.by_parts);
        // Only the parts show that two items became one.
        if observed.may_have_merged && !needs.by_parts && findings.issues.total == 0 {
            findings.append(check(&mut tree, fitted, findings.fresh(), false, true).0);
        }

        #[cfg(feature = "json-schema")]
        if let Some(keywords) = self.keywords {
            keywords.check(&tree.to_json(fitted), &mut findings);
        }
        if self.setup.strict {
            findings.forbid_fixes();
        }
        if needs.secrecy {
            secrets.iter().for_each(|secret| scalars(&tree.to_json(*secret), &mut observed.secrets));
            scrub(&mut findings.issues.kept, observed.secrets.clone());
        }
        let result = findings.take_issues().map_or(Ok(()), Err);
        let [source, fitted] = [source, fitted].map(|value| want.json.then(|| tree.to_json(value)));
        Reading {
            result,
            omitted_fixes: findings.fixes.omitted(),
            fixes: findings.fixes.kept,
            source,
            fitted,
            observed,
        }
    }
}

/// For a reading with neither an issue nor a value.
pub(super) fn undecodable() -> Issues {
    Issue::here(Code::Decode, "not a valid value of the type").into()
}

/// Lists what was done to the text of the answer, by line and column.
fn list_repairs(document: &Document, answer: &Answer<'_>, reply: &str, findings: &mut Findings) {
    let mut locator = Locator::new(reply);
    let is_alone = !document.has_surroundings && answer.parts.len() == document.candidates.len();
    findings.fixes.reserve(1 + document.repairs.len());
    if let Some(first) = answer.parts.first().filter(|_| !is_alone) {
        findings.fixes.push(|| Fix::at_position(FixKind::Surroundings, locator.locate(first.extent.start)));
    }
    for (kept, total) in answer.parts.iter().map(|part| part.repairs.clone()) {
        let fixes = document.repairs[kept].iter().map(|(kind, at)| Fix::at_position(*kind, locator.locate(*at)));
        findings.fixes.extend(fixes, total);
    }
}

fn scalars(json: &Json, all: &mut Vec<String>) {
    match json {
        Json::Null | Json::Bool(_) => {}
        Json::Number(text) | Json::String(text) => all.push(text.clone()),
        Json::List(items) => items.iter().for_each(|item| scalars(item, all)),
        Json::Object(members) => members.iter().for_each(|(_, value)| scalars(value, all)),
    }
}
