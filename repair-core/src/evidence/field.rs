use std::fmt;
use std::ops::Range;

use serde::ser::{Serialize, SerializeStruct, Serializer};

use crate::named::named_enum;
use crate::path::Path;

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
    }
}

/// The evidence for one leaf of a value: a scalar, a `null` or an empty list. It does not hold the value itself.
///
/// It serializes as `{"path": "total", "span": [88, 94], "confidence": 0.97, "doubts": [], "needs_review": false}`.
#[derive(Clone, PartialEq)]
pub struct Field {
    pub(super) path: Path,
    pub(super) span: Option<Range<usize>>,
    pub(super) confidence: Option<f64>,
    pub(super) chance_of_null: Option<f64>,
    pub(super) doubts: Vec<Doubt>,
    /// Under a profile, whether it reaches the threshold.
    pub(super) is_sure: Option<bool>,
}

impl Field {
    /// Where it is in the value. Inside a `sensitive` field, a map's keys are `*`.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Where it stands in [the input's text](crate::client::Input::text), in bytes.
    ///
    /// That shows that the text holds the value, and not that it means it for this field.
    pub fn span(&self) -> Option<Range<usize>> {
        self.span.clone()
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

    pub(super) fn add_doubt(&mut self, doubt: Doubt) {
        if let Err(place) = self.doubts.binary_search(&doubt) {
            self.doubts.insert(place, doubt);
        }
    }
}

impl Serialize for Field {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut field = serializer.serialize_struct("Field", 5)?;
        field.serialize_field("path", &self.path)?;
        field.serialize_field("span", &self.span().map(|span| [span.start, span.end]))?;
        field.serialize_field("confidence", &self.confidence)?;
        field.serialize_field("doubts", &self.doubts)?;
        field.serialize_field("needs_review", &self.needs_review())?;
        field.end()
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
