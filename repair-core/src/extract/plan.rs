//! All that is set for an extraction before its input is known.

use std::fmt;
use std::sync::Arc;

use futures_util::future::{BoxFuture, try_join_all};
use futures_util::{Stream, StreamExt};
use repair_document::{Digest, Document};
use serde_json::json;

use super::setters::{profile_setter, typed_setters};
use super::{Batch, Extraction, Extractor};
use crate::client::{ClientError, Example, Input};
use crate::evidence::Figure;
use crate::model::issue::Issue;
use crate::model::path::{Path, Segment};
use crate::model::schema::Schema;
use crate::parse::check::Repairable;
use crate::parse::parser::Parser;
use crate::profile::{Profile, Shown};
use crate::repair::prompt::{Forms, WORDING_VERSION};
use crate::repair::report::{Draft, Error};
use crate::repair::{Spec, salvage};
use crate::util::text::quote;

type CheckResult = Result<Vec<Issue>, Box<dyn std::error::Error + Send + Sync>>;
pub(crate) type Check<T> = dyn Fn(&T, &str) -> BoxFuture<'static, CheckResult> + Send + Sync;
type Fallback<T> = dyn Fn(&Error) -> Option<T> + Send + Sync;

/// An extractor with the settings for one type, to use for many inputs. From [`Extractor::plan`]. Clones are cheap.
///
/// ```
/// use repair_core::{Extractor, Reply, client};
///
/// # #[tokio::main(flavor = "current_thread")] async fn main() -> Result<(), repair_core::Error> {
/// # let extractor = Extractor::new(client::from_fn(|_| async { Ok(Reply::text(r#"["Lyon"]"#)) }));
/// let cities = extractor.plan::<Vec<String>>().instructions("List the cities.").max_attempts(2);
/// assert_eq!(cities.extract("A week in Lyon.").await?, ["Lyon"]);
/// assert_ne!(cities.digest().await, cities.clone().votes(3).digest().await);
/// # Ok(()) }
/// ```
pub struct Plan<T> {
    pub(crate) extractor: Extractor,
    pub(crate) parser: Parser<T>,
    pub(crate) examples: Arc<[Example]>,
    pub(crate) forms: Arc<Forms>,
    pub(crate) checks: Vec<Arc<Check<T>>>,
    pub(super) fallback: Option<Arc<Fallback<T>>>,
    pub(crate) profile: Option<Profile>,
    /// Set by tuning, for a row that the profile has learnt from.
    pub(crate) known_familiarity: Option<f64>,
    /// A value that breaks rules will do, if there is no better one.
    pub(super) accepts_draft: bool,
    /// The inputs are labelled rows, and one that is shown as its own example would give its answer away.
    pub(crate) hides_own_example: bool,
    /// The paths and words of `choices`, for a parser that is set after them.
    choices: Vec<(String, Arc<[String]>)>,
    /// Why some `choices` or the profile do not fit the call.
    pub(super) mistake: Option<String>,
}

impl<T: Repairable + Send> Plan<T> {
    /// Extracts one value, as [`Extractor::extract`] does.
    pub fn extract(&self, input: impl Into<Input>) -> Extraction<T> {
        Extraction::new(self.clone(), input.into())
    }

    /// Extracts one value from each input, as [`Extractor::batch_inputs`] does.
    pub fn batch<'a>(&self, inputs: impl Stream<Item = (String, Input)> + Send + 'a) -> Batch<'a, T> {
        Batch::new(self.clone(), inputs.boxed())
    }

    /// The schema that replies are read by.
    pub fn schema(&self) -> &Schema {
        self.parser.schema()
    }

    /// The name of the first client's model, if it has one.
    pub fn model(&self) -> Option<&str> {
        self.extractor.routes[0].client.model()
    }

    /// Stands for all that shapes an answer and its review: the schema, the models, the settings but for their limits,
    /// the examples, the profile and our prompts' words. Of your own functions, it knows only that they are set.
    ///
    /// # Errors
    ///
    /// If a client cannot tell its [identity](crate::Client::identity), as when a model's files are missing.
    pub async fn digest(&self) -> Result<Digest, ClientError> {
        let mut clients = Vec::new();
        let needs_model = self.profile.as_ref().is_none_or(Profile::needs_model);
        for route in self.extractor.routes.iter().take(if needs_model { usize::MAX } else { 0 }) {
            clients.push((route.client.model(), route.client.identity().await?));
        }
        let examples = self.examples.iter().map(|example| (example.input.document().digest(), example.sorted_value()));
        let mut parts = json!({
            "schema": self.schema().hash(),
            "models": clients,
            "spec": self.own_spec().with_defaults().without_limits(),
            "examples": Vec::from_iter(examples),
            "profile": self.profile.as_ref().map(|profile| &*profile.0),
            "wording": (WORDING_VERSION, self.extractor.policy.wording.is_own()),
            "checks": self.checks.len(),
        });
        parts.sort_all_objects();
        Ok(Digest::of(parts.to_string()))
    }

    /// The best value that a failed extraction of this plan came to, as [`Extraction::best_effort`] would give it.
    pub fn draft_of(&self, error: &Error) -> Option<Draft<T>> {
        let parser = self.parser_for(error.report().document());
        Some(salvage(&parser, error)?.into_draft(&parser, &self.extractor.policy, error))
    }

    /// The numbers and dates of a document, read as this plan reads them. A review page corrects fields by them.
    pub fn figures(&self, document: &Document) -> Vec<Figure> {
        Figure::all_in(document, self.parser_for(document).locale())
    }

    /// About how many tokens the first request for this document has, at four bytes to a token and without pictures.
    pub fn input_tokens(&self, document: &Document) -> u64 {
        let examples =
            self.examples.iter().map(|it| it.input.document().text().len() + it.json.as_ref().map_or(0, String::len));
        let spec = self.own_spec();
        let shown = self.profile.iter().flat_map(|profile| profile.0.examples.for_input(document.text(), false));
        let prompt = self.schema().to_string().len() + spec.instructions.as_ref().map_or(0, String::len);
        let bytes = prompt + examples.sum::<usize>() + shown.map(Shown::size).sum::<usize>() + document.text().len();
        let calls = if self.profile.as_ref().is_none_or(Profile::needs_model) { spec.votes() } else { 0 };
        bytes.div_ceil(4) as u64 * u64::from(calls)
    }

    fn parser_for(&self, document: &Document) -> Parser<T> {
        let mut parser = self.parser.clone().grounded_in(document);
        let of_profile = self.profile.as_ref().map(|profile| profile.0.spec.clone());
        self.own_spec().or(of_profile.unwrap_or_default()).apply_to(&mut parser);
        parser
    }

    /// Makes a value for an input that every client has failed on; see [`Extraction::fallback_with`].
    #[must_use = "the setting is on the value that is returned"]
    pub fn fallback_with(mut self, make: impl Fn(&Error) -> T + Send + Sync + 'static) -> Self {
        self.fallback = Some(Arc::new(move |error| Some(make(error))));
        self
    }

    typed_setters!(T;);
    profile_setter!();

    /// With the settings that were made on the parser, and without the profile's.
    pub(crate) fn own_spec(&self) -> Spec {
        Spec::of_parser(&self.parser).or(self.extractor.policy.spec.clone())
    }

    /// The plan for a whole list of the type. The fallback stands for an item, and so is left out.
    pub(super) fn for_list(&self) -> Plan<Vec<T>> {
        Plan {
            extractor: self.extractor.clone(),
            parser: self.parser.whole_list(),
            examples: Arc::clone(&self.examples),
            forms: Arc::default(),
            checks: self.checks.iter().cloned().map(on_each_item).collect(),
            fallback: None,
            profile: self.profile.clone(),
            known_familiarity: self.known_familiarity,
            accepts_draft: self.accepts_draft,
            hides_own_example: self.hides_own_example,
            choices: Vec::new(),
            mistake: self.mistake.clone(),
        }
    }

    pub(crate) fn set_parser(&mut self, parser: Parser<T>) {
        self.parser = parser.with_contexts_of(&self.parser);
        self.forms = Arc::default();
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
        self.set_examples(self.examples.iter().cloned().chain([example]).collect());
    }

    /// The forms hold the examples, and clones of the plan share them.
    pub(crate) fn set_examples(&mut self, examples: Arc<[Example]>) {
        self.examples = examples;
        self.forms = Arc::default();
    }
}

/// Each item is checked under the id that it has in a stream.
fn on_each_item<T: 'static>(check: Arc<Check<T>>) -> Arc<Check<Vec<T>>> {
    Arc::new(move |items, id| {
        let checks: Vec<_> =
            items.iter().enumerate().map(|(index, item)| check(item, &format!("{id}/{index}"))).collect();
        Box::pin(async move {
            let mut issues = Vec::new();
            for (index, found) in try_join_all(checks).await?.into_iter().enumerate() {
                let item = Path(vec![Segment::Index(index)]);
                issues.extend(found.into_iter().map(|issue| issue.under(&item)));
            }
            Ok(issues)
        })
    })
}

impl<T: Repairable> From<Extractor> for Plan<T> {
    fn from(extractor: Extractor) -> Self {
        Self {
            extractor,
            parser: Parser::new(),
            examples: Arc::default(),
            forms: Arc::default(),
            checks: Vec::new(),
            fallback: None,
            profile: None,
            known_familiarity: None,
            accepts_draft: false,
            hides_own_example: false,
            choices: Vec::new(),
            mistake: None,
        }
    }
}

impl<T> Clone for Plan<T> {
    fn clone(&self) -> Self {
        Self {
            extractor: self.extractor.clone(),
            parser: self.parser.clone(),
            examples: self.examples.clone(),
            forms: self.forms.clone(),
            checks: self.checks.clone(),
            fallback: self.fallback.clone(),
            profile: self.profile.clone(),
            known_familiarity: self.known_familiarity,
            accepts_draft: self.accepts_draft,
            hides_own_example: self.hides_own_example,
            choices: self.choices.clone(),
            mistake: self.mistake.clone(),
        }
    }
}

impl<T> fmt::Debug for Plan<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Plan").field("extractor", &self.extractor).field("parser", &self.parser).finish_non_exhaustive()
    }
}
