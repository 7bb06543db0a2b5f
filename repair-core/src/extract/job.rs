//! All that a builder has gathered for one extraction.

use std::sync::Arc;

use futures_util::future::BoxFuture;

use super::Extractor;
use super::pacer::Pacer;
use crate::check::Repairable;
use crate::issue::Issue;
use crate::message::{Example, Input};
use crate::parser::Parser;
use crate::prompt::Forms;
use crate::report::Error;

type CheckResult = Result<Vec<Issue>, Box<dyn std::error::Error + Send + Sync>>;
type Check<T> = dyn Fn(&T, &str) -> BoxFuture<'static, CheckResult> + Send + Sync;
type Fallback<T> = dyn Fn(&Error) -> Option<T> + Send + Sync;

pub(super) struct Job<T> {
    pub(super) extractor: Extractor,
    pub(super) parser: Parser<T>,
    pub(super) input: Input,
    pub(super) id: Option<String>,
    pub(super) examples: Arc<[Example]>,
    pub(super) forms: Arc<Forms>,
    pub(super) checks: Vec<Arc<Check<T>>>,
    pub(super) fallback: Option<Arc<Fallback<T>>>,
    pub(super) pacer: Option<Arc<Pacer>>,
}

impl<T: Repairable> Job<T> {
    pub(super) fn new(extractor: Extractor, input: Input) -> Self {
        Self {
            extractor,
            parser: Parser::new(),
            input,
            id: None,
            examples: Arc::default(),
            forms: Arc::default(),
            checks: Vec::new(),
            fallback: None,
            pacer: None,
        }
    }

    pub(super) fn add_example(&mut self, example: Example) {
        self.examples = self.examples.iter().cloned().chain([example]).collect();
    }
}

impl<T> Clone for Job<T> {
    fn clone(&self) -> Self {
        Self {
            extractor: self.extractor.clone(),
            parser: self.parser.clone(),
            input: self.input.clone(),
            id: self.id.clone(),
            examples: self.examples.clone(),
            forms: self.forms.clone(),
            checks: self.checks.clone(),
            fallback: self.fallback.clone(),
            pacer: self.pacer.clone(),
        }
    }
}

impl<T> std::fmt::Debug for Job<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Job").field("id", &self.id).field("parser", &self.parser).finish_non_exhaustive()
    }
}
