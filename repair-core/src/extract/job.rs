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
use crate::text::quote;
use crate::trust::Profile;

type CheckResult = Result<Vec<Issue>, Box<dyn std::error::Error + Send + Sync>>;
pub(crate) type Check<T> = dyn Fn(&T, &str) -> BoxFuture<'static, CheckResult> + Send + Sync;
type Fallback<T> = dyn Fn(&Error) -> Option<T> + Send + Sync;

pub(crate) struct Job<T> {
    pub(crate) extractor: Extractor,
    pub(crate) parser: Parser<T>,
    pub(crate) input: Input,
    pub(crate) id: Option<String>,
    pub(crate) examples: Arc<[Example]>,
    pub(crate) forms: Arc<Forms>,
    pub(crate) checks: Vec<Arc<Check<T>>>,
    pub(crate) fallback: Option<Arc<Fallback<T>>>,
    pub(crate) pacer: Option<Arc<Pacer>>,
    /// Whether the caller will see the report of each item of a list.
    pub(crate) gives_reports: bool,
    /// Whether the caller takes a draft, so that a failed part is no reason to leave the others unread.
    pub(crate) gives_draft: bool,
    pub(super) profile: Option<Profile>,
    /// The input is a labelled row, which must not be its own example.
    pub(crate) is_labelled: bool,
    /// The paths and words of `choices`, for a parser that is set after them.
    choices: Vec<(String, Arc<[String]>)>,
    /// Why some `choices` or the profile do not fit the call.
    pub(crate) mistake: Option<String>,
}

impl<T: Repairable> Job<T> {
    pub(crate) fn new(extractor: Extractor, input: Input) -> Self {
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
            gives_reports: false,
            gives_draft: false,
            profile: None,
            is_labelled: false,
            choices: Vec::new(),
            mistake: None,
        }
    }

    pub(crate) fn for_input(&self, id: String, input: Input) -> Self {
        Self { id: Some(id), input, ..self.clone() }
    }

    pub(crate) fn set_parser(&mut self, parser: Parser<T>) {
        self.parser = parser.with_contexts_of(&self.parser);
        self.mistake = None;
        for (path, words) in std::mem::take(&mut self.choices) {
            self.add_choices(path, words);
        }
    }

    pub(crate) fn add_choices(&mut self, path: String, words: Arc<[String]>) {
        if self.choices.iter().any(|(earlier, _)| *earlier == path) {
            self.mistake.get_or_insert(format!("`choices` is given twice for {}", quote(&path)));
        } else if let Err(mistake) = self.parser.choose_among(&path, &words) {
            self.mistake.get_or_insert(mistake);
        }
        self.choices.push((path, words));
    }

    pub(crate) fn set_profile(&mut self, profile: Profile) {
        self.profile = Some(profile);
        self.forms = Arc::default();
    }

    pub(crate) fn add_example(&mut self, example: Example) {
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
            gives_reports: self.gives_reports,
            gives_draft: self.gives_draft,
            profile: self.profile.clone(),
            is_labelled: self.is_labelled,
            choices: self.choices.clone(),
            mistake: self.mistake.clone(),
        }
    }
}

impl<T> std::fmt::Debug for Job<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Job").field("id", &self.id).field("parser", &self.parser).finish_non_exhaustive()
    }
}
