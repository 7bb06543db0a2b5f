//! What happened on the way to a value or an error.

mod attempt;
mod ending;
mod error;
mod transcript;

use std::fmt;
use std::sync::Arc;

use repair_document::Document;

pub(crate) use self::attempt::Call;
pub use self::attempt::{Attempt, Verdict};
pub(crate) use self::ending::{Blame, Ending};
pub use self::error::{Error, ErrorKind, FailureScope};
pub use self::transcript::StepDown;
pub(crate) use self::transcript::Transcript;
use crate::client::{Parameter, Usage};
use crate::evidence::{Evidence, Field, Rating};
use crate::model::issue::Issue;
use crate::parse::answer::{Answer, Change};

/// A value that has passed every rule, and how it came about.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Extracted<T> {
    /// The value.
    pub value: T,
    /// The attempts, their cost, and reasons to doubt the value.
    pub report: Report,
}

impl<T> Extracted<T> {
    pub(crate) fn into_draft(self) -> Draft<T> {
        Draft { value: self.value, issues: Vec::new(), report: self.report }
    }
}

impl<T> Draft<T> {
    /// For a draft of a call that takes only valid values.
    pub(crate) fn into_valid(self) -> Extracted<T> {
        Extracted { value: self.value, report: self.report }
    }
}

/// The best value that an extraction came to, which may break rules. From
/// [`Extraction::best_effort`](crate::Extraction::best_effort).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Draft<T> {
    /// The value.
    pub value: T,
    /// The rules that it breaks. Empty when all hold.
    pub issues: Vec<Issue>,
    /// The attempts, and the evidence for this value.
    pub report: Report,
}

/// Every attempt of one extraction, and the evidence for its value. Its `Debug` shows no input, reply or value.
#[derive(Clone, Default)]
pub struct Report {
    id: String,
    document: Document,
    transcript: Transcript,
    rating: Option<Rating>,
    evidence: Option<Arc<Evidence>>,
    is_fallback: bool,
    is_draft: bool,
}

impl Report {
    /// The extraction's id.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The input, in whose text the spans count.
    pub fn document(&self) -> &Document {
        &self.document
    }

    /// The evidence for each leaf of the value, in the type's order. Empty for an error or a fallback.
    ///
    /// It is worked out when it is first read.
    pub fn fields(&self) -> &[Field] {
        self.evidence.as_ref().map_or(&[], |evidence| evidence.fields())
    }

    /// The evidence for the leaf at a path such as `items[1].price`.
    pub fn field(&self, path: &str) -> Option<&Field> {
        self.evidence.as_ref()?.field(path)
    }

    /// The parts of the document that could not be read, the broken rules that stand inside `warn(…)`, and the text
    /// that may be an item which a list [lacks](crate::Code::Incomplete).
    pub fn warnings(&self) -> &[Issue] {
        self.evidence.as_ref().map_or(&[], |evidence| evidence.warnings())
    }

    /// Whether a person should look: some field needs review, there is a warning, or the value is uncertain, a
    /// fallback, or the [draft](Draft) of an extraction that failed.
    pub fn needs_review(&self) -> bool {
        self.is_fallback
            || self.is_draft
            || self.is_uncertain()
            || !self.warnings().is_empty()
            || self.fields().iter().any(Field::needs_review)
    }

    /// Each generation, in order by part, then by client and then by vote.
    pub fn attempts(&self) -> &[Attempt] {
        &self.transcript.attempts
    }

    /// The tokens that the attempts reported, summed.
    pub fn usage(&self) -> Usage {
        self.attempts().iter().map(Attempt::usage).sum()
    }

    /// How often a request was sent again after a failure of the client. Those are no attempts.
    pub fn transport_retries(&self) -> u32 {
        self.transcript.transport_retries
    }

    /// The modes that were given up for weaker ones.
    pub fn step_downs(&self) -> &[StepDown] {
        &self.transcript.step_downs
    }

    /// The settings that the model refuses, and that were left out of the requests.
    pub fn dropped_parameters(&self) -> &[Parameter] {
        &self.transcript.dropped
    }

    /// Each value that changed from one attempt to the next.
    pub fn changes(&self) -> &[Change] {
        &self.transcript.changes
    }

    /// The value as JSON, with each number's digits as the model gave them. `None` for an error or a fallback.
    pub fn json(&self) -> Option<String> {
        self.answer().map(|answer| format!("{:#}", answer.json))
    }

    /// The value's lowest `confidence` field, or else its lowest agreement.
    pub fn raw_confidence(&self) -> Option<f64> {
        self.rating.map(|rating| rating.raw)
    }

    /// The figure that the thresholds were applied to: the raw one, through the calibration if there is one.
    pub fn confidence(&self) -> Option<f64> {
        self.rating.map(|rating| rating.calibrated)
    }

    /// Whether the confidence is below the warning threshold.
    pub fn is_uncertain(&self) -> bool {
        self.rating.is_some_and(Rating::is_uncertain)
    }

    /// Whether the value is the caller's fallback rather than a model's.
    pub fn is_fallback(&self) -> bool {
        self.is_fallback
    }

    /// A report of calls that gave no value.
    pub(crate) fn new(id: &str, transcript: Transcript) -> Self {
        Self { id: id.to_owned(), transcript, ..Self::default() }
    }

    pub(crate) fn of(self, document: &Document) -> Self {
        Self { document: document.clone(), ..self }
    }

    /// The report of one item of this list. Its one attempt stands for the list's calls, and has cost nothing.
    pub(crate) fn of_item(&self, index: usize, verdict: Verdict) -> Self {
        let evidence = self.evidence.as_ref().map(|list| Arc::new(list.of_item(index)));
        let written = evidence.as_ref().map(|item| item.answer.json.to_string()).unwrap_or_default();
        let mut transcript = Transcript::default();
        transcript.add_attempt(Attempt::unread(Call::borrowed(&written), verdict));
        let report = Self::new(&format!("{}/{index}", self.id), transcript).of(&self.document).rated(self.rating);
        Self { evidence, is_draft: self.is_draft, ..report }
    }

    pub(crate) fn is_draft(&self) -> bool {
        self.is_draft
    }

    pub(crate) fn rated(self, rating: Option<Rating>) -> Self {
        Self { rating, ..self }
    }

    pub(crate) fn about(self, evidence: Evidence) -> Self {
        Self { evidence: Some(Arc::new(evidence)), ..self }
    }

    pub(crate) fn about_draft(self, evidence: Evidence) -> Self {
        Self { is_draft: true, ..self.about(evidence) }
    }

    /// The same calls, with the caller's fallback as their outcome.
    pub(crate) fn with_fallback(&self) -> Self {
        Self { is_fallback: true, ..Self::new(&self.id, self.transcript.clone()).of(&self.document) }
    }

    /// Puts earlier calls before this report's.
    pub(crate) fn after(self, mut earlier: Transcript) -> Self {
        earlier.append(self.transcript);
        Self { transcript: earlier, ..self }
    }

    pub(crate) fn add_second_ask(&mut self, ask: &Transcript) {
        self.transcript.second_asks += ask.attempts.len();
        self.transcript.append(ask.clone());
    }

    pub(crate) fn with_merges_apart(&self) -> Self {
        Self { transcript: self.transcript.clone().with_merges_apart(), ..self.clone() }
    }

    pub(crate) fn transcript(&self) -> &Transcript {
        &self.transcript
    }

    pub(crate) fn answer(&self) -> Option<&Arc<Answer>> {
        self.evidence.as_ref().map(|evidence| &evidence.answer)
    }

    pub(crate) fn rating(&self) -> Option<Rating> {
        self.rating
    }
}

impl fmt::Debug for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Report")
            .field("id", &self.id)
            .field("attempts", &self.attempts())
            .field("transport_retries", &self.transport_retries())
            .field("step_downs", &self.step_downs())
            .field("dropped_parameters", &self.dropped_parameters())
            .field("changes", &self.changes())
            .field("confidence", &self.confidence())
            .field("is_fallback", &self.is_fallback)
            .finish()
    }
}
