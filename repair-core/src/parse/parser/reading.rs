//! A reply's value, with all that the loop wants to know beside it.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::Parser;
use super::layers::{Build, Fitting, Layers, undecodable};
use crate::model::issue::{Capped, Fix, Issue, Issues};
use crate::model::json::Json;
use crate::model::schema::{Framing, Shape};
use crate::parse::answer::Answer;
use crate::parse::check::{Observed, Pass, Repairable};
use crate::parse::read::{Tree, read_clean};

pub(crate) struct Reading<T> {
    pub(crate) result: Result<T, Issues>,
    pub(crate) fixes: Capped<Fix>,
    /// As written, without any wrapper.
    pub(crate) written: Option<Json>,
    /// `None` if the reply held no whole JSON.
    pub(crate) answer: Option<Answer>,
}

impl<T> Reading<T> {
    pub(crate) fn refused(issues: Issues) -> Self {
        Self { result: Err(issues), fixes: Capped::default(), written: None, answer: None }
    }

    pub(crate) fn issues(&self) -> impl Iterator<Item = &Issue> {
        self.result.as_ref().err().into_iter().flatten()
    }
}

/// A rule of the user's panicked.
pub(crate) struct Panicked;

/// Runs code that holds rules of the user's, so that their panic costs one input and not a whole batch.
pub(crate) fn contained<R>(rules: impl FnOnce() -> R) -> Result<R, Panicked> {
    catch_unwind(AssertUnwindSafe(rules)).map_err(|_| Panicked)
}

/// What is read.
#[derive(Clone, Copy)]
pub(crate) enum Given<'a> {
    Reply(&'a str),
    /// A value that is JSON already, such as one merged from several replies.
    Value(&'a Json),
    /// An item of a list, to be read as it would be in its list.
    Item(&'a Json),
}

impl<T: Repairable> Parser<T> {
    pub(crate) fn read(&self, given: Given<'_>, framing: Framing) -> Result<Reading<T>, Panicked> {
        contained(|| self.read_uncontained(given, framing))
    }

    pub(super) fn read_uncontained(&self, given: Given<'_>, framing: Framing) -> Reading<T> {
        let mut value = None;
        let Reading { result, fixes, written, answer } =
            self.layers().read(given, framing, Some(&mut |parts, part| value = parts.value(part)));
        let result = result.and_then(|()| value.ok_or_else(undecodable));
        Reading { result, fixes, written, answer }
    }

    /// The value of clean JSON that fits as it is and leaves nothing to report. `None` says only that it needs `read`.
    pub(crate) fn read_plain(&self, json: &str) -> Option<T> {
        let mut value = None;
        let is_plain = contained(|| self.layers().read_plain(json, &mut |parts, part| value = parts.value(part)));
        if is_plain.ok()? { value } else { None }
    }

    /// The value of an answer that breaks rules, if serde can build one.
    pub(crate) fn decode(&self, json: &Json) -> Option<T> {
        let mut value = None;
        contained(|| self.layers().decode(json, &mut |parts, part| value = parts.value(part))).ok()?;
        value
    }

    /// Reads a reply as far as its structure, by any shape. No code of the user's runs.
    pub(crate) fn fit(&self, shape: &Shape, reply: &str, framing: Framing) -> Reading<()> {
        Layers { shape, ..self.layers() }.read(Given::Reply(reply), framing, None)
    }
}

impl Layers<'_> {
    fn read(&self, given: Given<'_>, framing: Framing, build: Option<Build<'_>>) -> Reading<()> {
        let (mut tree, mut fitting) = match self.fit_given(given, framing) {
            Ok(fitted) => fitted,
            Err(issues) => return Reading::refused(issues),
        };
        let mut observed = Observed::default();
        match build {
            Some(build) => observed = self.check(&mut tree, &mut fitting, build),
            None if self.options.strict => fitting.aligned.findings.forbid_fixes(),
            None => {}
        }
        let mut findings = fitting.aligned.findings;
        let mut answer = Answer::new(tree.to_json(fitting.fitted));
        answer.is_doubtful = findings.is_doubtful;
        answer.stated_confidence = observed.confidence;
        answer.warnings = observed.warnings();
        answer.secrets = observed.secrets;
        answer.add_located(observed.located);
        Reading {
            result: findings.take_issues().map_or(Ok(()), Err),
            fixes: findings.fixes,
            written: Some(tree.to_json(fitting.written)),
            answer: Some(answer),
        }
    }

    /// No check of the user's runs, so that none runs twice.
    fn read_plain(&self, json: &str, build: Build<'_>) -> bool {
        #[cfg(feature = "json-schema")]
        if self.keywords.is_some() {
            return false;
        }
        if self.shape.needs.by_parts || self.shape.needs.input {
            return false;
        }
        let mut tree = Tree::new(json);
        let Some(value) = read_clean(&mut tree, self.options.max_depth) else { return false };
        let aligner = self.aligner(&mut tree, Framing::default());
        if !aligner.is_plain(value, self.shape.root) {
            return false;
        }
        let fitting = Fitting { written: value, fitted: value, aligned: aligner.finish(value) };
        let (findings, observed) = self.walk(Pass::Decoding, false, &mut tree, &fitting, build);
        fitting.aligned.findings.issues.total == 0 && findings.issues.total == 0 && observed.is_empty()
    }

    /// The JSON was fitted once, and fitting it again would only mark its faults.
    fn decode(&self, json: &Json, build: Build<'_>) {
        let mut tree = Tree::new("");
        let fitted = tree.add_json(json);
        let aligned = self.aligner(&mut tree, Framing::default()).finish(fitted);
        let fitting = Fitting { written: fitted, fitted, aligned };
        self.walk(Pass::Decoding, self.shape.needs.by_parts, &mut tree, &fitting, build);
    }

    fn fit_given<'t>(&self, given: Given<'t>, framing: Framing) -> Result<(Tree<'t>, Fitting), Issues> {
        let json = match given {
            Given::Reply(reply) => {
                let mut tree = self.tree_of(reply)?;
                let fitting = self.fit(&mut tree, framing)?;
                return Ok((tree, fitting));
            }
            Given::Value(json) | Given::Item(json) => json,
        };
        let mut tree = Tree::new("");
        let written = tree.add_json(json);
        let mut aligner = self.aligner(&mut tree, framing);
        let fitted = match given {
            Given::Item(_) => aligner.item(written, self.shape.root),
            _ => aligner.bare(written),
        };
        let aligned = aligner.finish(fitted);
        Ok((tree, Fitting { written, fitted, aligned }))
    }
}
