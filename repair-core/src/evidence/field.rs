use std::fmt;
use std::ops::Range;

use repair_document::{Document, Place};
use serde::{Deserialize, Serialize};

use crate::model::path::Path;
use crate::util::named::named_enum;

named_enum! {
    /// A reason to look at a [`Field`].
    Doubt {
        /// It is a string, a number or a date that the input's text does not hold.
        NotInInput = "not_in_input",
        /// It changed from one attempt to the next, so it may have been bent to pass a rule.
        Repaired = "repaired",
        /// `grounded(or_none)` or a profile took a value out here, or an item out of its list.
        Removed = "removed",
        /// A rule inside `warn` that reads it is broken, or in a [`Draft`](crate::Draft) any rule.
        Warned = "warned",
        /// The votes differ on it, or the parts of a long text do.
        Disputed = "disputed",
        /// Its confidence is below the [warning threshold](crate::Thresholds::warn_below), or a profile's threshold.
        Unlikely = "unlikely",
        /// It rests on a number or a date with two readings, which neither a setting nor the document settles.
        Ambiguous = "ambiguous",
        /// It could not be checked: there is no text to find it in, or a `null` turned off its sum.
        Unchecked = "unchecked",
        /// It rests on words that the OCR was unsure of.
        HardToRead = "hard_to_read",
        /// It stands beside another field's label or in another item's row, or at a place that another value has. Or it
        /// is `null`, while its label has a value.
        Misplaced = "misplaced",
        /// Its document is unlike those that the profile was tuned on.
        Unfamiliar = "unfamiliar",
    }
}

impl Doubt {
    /// The reason as a sentence, for the person who reviews the field.
    pub fn reason(self) -> &'static str {
        match self {
            Self::NotInInput => "The document does not say this, at least not in these words.",
            Self::Repaired => "The model changed this when it was asked again.",
            Self::Removed => "A value was taken out here, since the document does not seem to hold it.",
            Self::Warned => "It is part of a rule that does not hold.",
            Self::Disputed => "The answers disagree on it.",
            Self::Unlikely => "It is not sure enough to go through unseen.",
            Self::Ambiguous => "The document writes this in a way that can be read as two values.",
            Self::Unchecked => "It could not be checked against a text or a sum.",
            Self::HardToRead => "The scan is hard to read here.",
            Self::Misplaced => {
                "It may belong to another field or row, or the document has a value that is missing here."
            }
            Self::Unfamiliar => "This document is unlike those that the profile has learnt from.",
        }
    }
}

/// The evidence for one leaf of a value: a scalar, a `null` or an empty list.
///
/// It serializes as an object with the keys `path`, `span`, `confidence`, `doubts` and `needs_review`. Like its `Debug`,
/// that holds no text of the document; [`quoted`](Self::quoted) does.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(from = "Stored", into = "Stored")]
pub struct Field {
    pub(crate) path: Path,
    pub(crate) span: Option<Range<usize>>,
    pub(crate) quote: Option<Box<str>>,
    pub(crate) place: Option<Place>,
    pub(crate) confidence: Option<f64>,
    pub(crate) chance_of_null: Option<f64>,
    pub(crate) doubts: Vec<Doubt>,
    /// Under a profile, whether it reaches the threshold.
    pub(crate) is_sure: Option<bool>,
}

impl Field {
    /// Where it is in the value. Inside a `sensitive` field, a map's keys are `*`.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Where it stands in [the document's text](crate::Document::text), in bytes.
    ///
    /// That shows that the text holds the value, and not that it means it for this field.
    pub fn span(&self) -> Option<Range<usize>> {
        self.span.clone()
    }

    /// The text of its span. `None` without a span, and for a `sensitive` field.
    pub fn quote(&self) -> Option<&str> {
        self.quote.as_deref()
    }

    /// The page and the box of its span, if the document has pages.
    pub fn place(&self) -> Option<Place> {
        self.place
    }

    /// With votes, the share of them that gave this value. Otherwise, with
    /// [`log_probabilities`](crate::Extractor::log_probabilities), the product of the chances of its tokens. Under a
    /// [profile](crate::Profile), its estimate that the value is right.
    pub fn confidence(&self) -> Option<f64> {
        self.confidence
    }

    /// The chance that the model would have written `null` here, if the server told the alternatives to its tokens.
    pub fn chance_of_null(&self) -> Option<f64> {
        self.chance_of_null
    }

    /// The reasons to look at it.
    pub fn doubts(&self) -> &[Doubt] {
        &self.doubts
    }

    /// Whether it has a doubt. Under a [profile](crate::Profile), whether it is [warned](Doubt::Warned) or below the
    /// threshold.
    pub fn needs_review(&self) -> bool {
        match self.is_sure {
            Some(is_sure) => !is_sure || self.doubts.contains(&Doubt::Warned),
            None => !self.doubts.is_empty(),
        }
    }

    /// Serializes with the further keys `quote` and `place`, as in a result row. A `Field` reads them back.
    pub fn quoted(&self) -> impl Serialize {
        #[derive(Serialize)]
        struct Quoted<'a> {
            #[serde(flatten)]
            field: &'a Field,
            quote: Option<&'a str>,
            place: Option<Place>,
        }
        Quoted { field: self, quote: self.quote(), place: self.place }
    }

    /// Sets its place from its span, for a field that was worked out on the document's text alone.
    pub fn place_in(&mut self, document: &Document) {
        self.place = self.span().and_then(|span| document.place(span));
    }

    /// Takes its doubts away, since a person has checked it.
    pub fn confirm(&mut self) {
        self.doubts.clear();
        self.confidence = None;
        self.is_sure = None;
    }

    pub(crate) fn add_doubt(&mut self, doubt: Doubt) {
        if let Err(place) = self.doubts.binary_search(&doubt) {
            self.doubts.insert(place, doubt);
        }
    }
}

/// A field as result rows and events hold it.
#[derive(Serialize, Deserialize)]
struct Stored {
    path: Path,
    span: Option<[usize; 2]>,
    #[serde(skip_serializing)]
    quote: Option<Box<str>>,
    #[serde(skip_serializing)]
    place: Option<Place>,
    confidence: Option<f64>,
    doubts: Vec<Doubt>,
    needs_review: bool,
}

impl From<Field> for Stored {
    fn from(field: Field) -> Self {
        let needs_review = field.needs_review();
        let Field { path, span, quote, place, confidence, doubts, .. } = field;
        Self { path, span: span.map(|span| [span.start, span.end]), quote, place, confidence, doubts, needs_review }
    }
}

impl From<Stored> for Field {
    fn from(Stored { path, span, quote, place, confidence, doubts, needs_review }: Stored) -> Self {
        let span = span.map(|[start, end]| start..end);
        Self { path, span, quote, place, confidence, chance_of_null: None, doubts, is_sure: Some(!needs_review) }
    }
}

impl fmt::Debug for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Field")
            .field("path", &self.path.masked())
            .field("span", &self.span)
            .field("confidence", &self.confidence)
            .field("doubts", &self.doubts)
            .finish_non_exhaustive()
    }
}
