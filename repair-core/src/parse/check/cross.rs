//! The issue of a broken rule across fields.

use super::pass::Stage;
use super::{Checker, Located, Pass, Place};
use crate::model::issue::{Code, Issue};
use crate::model::path::Path;
use crate::model::rules::Scalar;
use crate::model::rules::cross::Evaluation;

#[derive(Debug)]
pub struct CrossRule {
    pub place: Place,
    /// The expression in the JSON's names.
    pub text: &'static str,
    pub message: Option<&'static str>,
    pub operands: &'static [(&'static str, Place)],
}

/// A field that a broken cross rule has read.
pub(super) struct CrossOperand<'a> {
    pub(super) name: &'a str,
    pub(super) path: Path,
    pub(super) is_sensitive: bool,
    /// `None` for a list or an object.
    pub(super) value: Option<Scalar<'a>>,
}

impl Checker<'_> {
    /// `shown` gives the operands' values, in the order of `rule.operands`.
    #[inline]
    pub fn cross<'v, const N: usize>(
        &mut self,
        rule: &CrossRule,
        evaluation: Evaluation,
        truth: Option<bool>,
        shown: impl FnOnce() -> [Option<Scalar<'v>>; N],
    ) {
        if let Some((fault, sides)) = evaluation.verdict(truth) {
            self.broken_cross(rule, fault, sides, &shown());
        } else if truth.is_none() {
            self.unknown_cross(rule.text, rule.operands.iter().map(|(_, place)| path(*place)));
        }
    }

    /// Notes a sum that a `null` has turned off. A rule such as `end >= start` has nothing to check without an end.
    #[cold]
    pub(super) fn unknown_cross(&mut self, text: &str, operands: impl Iterator<Item = Path>) {
        let is_sum = text.contains("==") && [" + ", " - ", " * ", "sum("].iter().any(|sign| text.contains(sign));
        if is_sum && self.pass == Pass::Rules && self.stage != Stage::Written {
            let rule = Issue { operands: operands.collect(), rule: Some(text.into()), ..Issue::here(Code::Cross, "") };
            self.observed.located.push((Path::default(), Located::Unchecked(rule.into())));
        }
    }

    #[cold]
    fn broken_cross(
        &mut self,
        rule: &CrossRule,
        fault: Option<&str>,
        sides: Vec<String>,
        shown: &[Option<Scalar<'_>>],
    ) {
        if self.stage == Stage::Written {
            return;
        }
        let operands = rule.operands.iter().zip(shown).map(|((name, place), value)| CrossOperand {
            name,
            path: path(*place),
            is_sensitive: place.sensitive,
            value: value.clone(),
        });
        let issue = self.cross_issue(rule.text, operands.collect(), fault, sides);
        self.findings.issues.push(|| Issue { path: path(rule.place), ..issue.worded(rule.message) });
    }

    pub(super) fn cross_issue(
        &self,
        text: &str,
        operands: Vec<CrossOperand<'_>>,
        fault: Option<&str>,
        sides: Vec<String>,
    ) -> Issue {
        let visible = operands.iter().filter(|operand| !operand.is_sensitive);
        let values: Vec<_> = visible.filter_map(|it| Some(format!("{} = {}", it.name, it.value.as_ref()?))).collect();
        // A result would give away a sensitive operand, or a sensitive field inside one.
        let is_secret = operands.iter().any(|it| it.is_sensitive || self.has_secrets && it.value.is_none());
        let results: Vec<_> =
            fault.map(str::to_owned).into_iter().chain(sides.into_iter().take(if is_secret { 0 } else { 4 })).collect();
        let got = match (values.join(", "), results.join(", ")) {
            (values, results) if values.is_empty() || results.is_empty() => values + &results,
            (values, results) => format!("{values} ({results})"),
        };
        Issue {
            got: Some(got).filter(|got| !got.is_empty()),
            operands: operands.into_iter().map(|operand| operand.path).collect(),
            rule: Some(text.into()),
            ..Issue::here(Code::Cross, format!("must satisfy {text}"))
        }
    }
}

fn path(place: Place) -> Path {
    Path(place.steps.iter().map(|step| step.segment()).collect())
}
