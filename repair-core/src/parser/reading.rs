//! The layers in order, with all that the loop wants to know beside the value.

use super::{Parser, Setup};
use crate::align::{Aligned, Aligner, Answer, Framing, NoAnswer};
use crate::check::{Located, Observed, Parts, Repairable, remove, scrub};
use crate::issue::{Code, Findings, Fix, FixKind, Issue, Issues};
use crate::json::Json;
use crate::read::{self, Document, Fault, Locator, Tree, Value};

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Want {
    pub(crate) framing: Framing,
    /// Keep the value as JSON, as written and as fitted.
    pub(crate) json: bool,
}

pub(crate) struct Reading<T> {
    pub(crate) result: Result<T, Issues>,
    pub(crate) fixes: Vec<Fix>,
    pub(crate) omitted_fixes: usize,
    /// As written, without any wrapper.
    pub(crate) source: Option<Json>,
    /// After fixes. Values with issues stand as they were written.
    pub(crate) fitted: Option<Json>,
    pub(crate) observed: Observed,
}

impl<T> Reading<T> {
    pub(crate) fn refused(issue: Issue) -> Self {
        let observed = Observed::default();
        Self { result: Err(issue.into()), fixes: Vec::new(), omitted_fixes: 0, source: None, fitted: None, observed }
    }
}

impl<T: Repairable> Parser<T> {
    pub(crate) fn read(&self, reply: &str, want: Want) -> Reading<T> {
        let Setup { max_reply_bytes, max_depth, max_fixes, .. } = self.setup;
        if reply.len() > max_reply_bytes {
            let wanted = format!("a reply of at most {max_reply_bytes} bytes");
            return Reading::refused(Issue::expected(Code::TooLarge, wanted, reply.len().to_string()));
        }
        let mut tree = Tree::new(reply);
        let document = read::read(&mut tree, max_depth, max_fixes);
        let mut aligner = Aligner::new(self.schema.shape(), &mut tree, self.setup.findings(), max_depth, want.framing);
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
        self.decode(tree, (answer.source, answer.fitted), aligned, want)
    }

    /// Reads a value that is JSON already, such as one merged from several replies.
    pub(crate) fn read_json(&self, json: &Json, framing: Framing) -> Reading<T> {
        let mut tree = Tree::new("");
        let value = tree.add_json(json);
        let mut aligner =
            Aligner::new(self.schema.shape(), &mut tree, self.setup.findings(), self.setup.max_depth, framing);
        let fitted = aligner.bare(value);
        let aligned = aligner.finish();
        self.decode(tree, (value, fitted), aligned, Want { framing, json: true })
    }

    /// Masks the sensitive values of `json` in issues that a caller found with it.
    pub(crate) fn scrub(&self, issues: &mut [Issue], json: &Json) {
        if self.schema.shape().needs.secrecy {
            scrub(issues, self.read_json(json, Framing::default()).observed.secrets);
        }
    }

    fn decode(
        &self,
        mut tree: Tree<'_>,
        (source, mut fitted): (Value, Value),
        aligned: Aligned,
        want: Want,
    ) -> Reading<T> {
        let Aligned { mut findings, choices, secrets } = aligned;
        let needs = &self.schema.shape().needs;
        let check = |tree: &mut Tree<'_>, fitted: Value, findings, may_remove, by_parts| {
            let mut checker = self.checker(findings);
            checker.may_remove = may_remove;
            let mut parts = Parts::new(checker, tree, &choices, by_parts);
            let value = parts.value::<T>(&fitted.into());
            (value, parts.checker.findings, parts.checker.observed)
        };
        // The other rules must see the value without what `grounded(or_none)` takes out of it.
        if needs.input {
            let (_, _, observed) = check(&mut tree, fitted, findings.fresh(), true, needs.by_parts);
            let removals: Vec<_> = observed.located.iter().filter(|(_, it)| !matches!(it, Located::At(_))).collect();
            if !removals.is_empty() {
                fitted = remove(&mut tree, fitted, &removals, 0).unwrap_or(Value::Null);
                removals
                    .iter()
                    .for_each(|(path, _)| findings.fixes.push(|| Fix::at_path(FixKind::Ungrounded, path.clone())));
            }
        }
        let (value, mut findings, mut observed) = check(&mut tree, fitted, findings, false, needs.by_parts);
        // Only the parts show that two items became one.
        if observed.may_have_merged && !needs.by_parts && findings.issues.total == 0 {
            findings.append(check(&mut tree, fitted, findings.fresh(), false, true).1);
        }

        #[cfg(feature = "json-schema")]
        if let Some(validator) = &self.validator {
            validator.check(&tree.to_json(fitted), &mut findings);
        }
        if self.setup.strict {
            findings.forbid_fixes();
        }
        if needs.secrecy {
            secrets.iter().for_each(|secret| scalars(&tree.to_json(*secret), &mut observed.secrets));
            scrub(&mut findings.issues.kept, observed.secrets.clone());
        }
        let result = match (findings.take_issues(), value) {
            (Some(issues), _) => Err(issues),
            (None, Some(value)) => Ok(value),
            (None, None) => Err(Issue::here(Code::Decode, "not a valid value of the type").into()),
        };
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

/// The last list or object of a reply, if it is whole, whatever its type.
pub(crate) fn loose_json(reply: &str) -> Option<Json> {
    last_value(reply).filter(|(_, fault)| fault.is_none()).map(|(json, _)| json)
}

/// A reply that is still being written, as far as it goes.
pub(crate) fn partial_json(reply: &str) -> Option<Json> {
    let (json, fault) = last_value(reply)?;
    if !fault.is_some_and(Fault::is_in_string) {
        return Some(json);
    }
    // Half an escape would show as text.
    let escape = reply.bytes().rev().take(12).rposition(|byte| byte == b'\\').map_or(0, |back| back + 1);
    Some(last_value(&format!("{}\"", &reply[..reply.len() - escape])).map_or(json, |(json, _)| json))
}

fn last_value(reply: &str) -> Option<(Json, Option<Fault>)> {
    let Setup { max_reply_bytes, max_depth, .. } = Setup::default();
    let mut tree = Tree::new(Some(reply).filter(|reply| reply.len() <= max_reply_bytes)?);
    let document = read::read(&mut tree, max_depth, 0);
    let is_container = |candidate: &&read::Candidate| matches!(candidate.value, Value::List(_) | Value::Object(_));
    let last = document.candidates.iter().rfind(is_container)?;
    Some((tree.to_json(last.value), last.fault))
}
