//! How each labelled row came out, and the measures over them.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;
use std::{fmt, io};

use serde::{Deserialize, Serialize};

use super::marking::{FieldMark, ItemCounts, Marks};
use super::statistics::{Estimate, Fraction, auroc, count};
use crate::client::Usage;
use crate::evidence::{Calibration, Scores};
use crate::repair::report::{Error, Report};
use crate::util::file;

const FORMAT: file::Format = file::Format { name: "evaluation", version: 1 };

/// The result of [`Extractor::evaluate`](crate::Extractor::evaluate). It displays as a table, and holds ids and paths
/// but no text or value.
///
/// Every field of a row without a valid value is wrong. A measure is `None` if the rows have nothing for it to count.
#[derive(Clone)]
pub struct Evaluation(pub(super) Stored);

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Stored {
    version: u32,
    elapsed_ms: u64,
    /// The share of accepted values that the profile has promised to be wrong at most.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) promise: Option<f64>,
    pub(super) rows: Vec<RowResult>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct RowResult {
    pub(super) id: String,
    /// The error, as it displays.
    pub(super) error: Option<String>,
    first_pass: bool,
    calls: usize,
    usage: Usage,
    pub(super) fields: Vec<FieldMark>,
    pub(super) items: BTreeMap<String, ItemCounts>,
    /// One for each of the report's fields.
    pub(super) reviews: Vec<Review>,
    /// The fields of items that the value lacks, in a row that needs no review.
    #[serde(default)]
    missed_in_silence: usize,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Review {
    pub(super) confidence: Option<f64>,
    #[serde(rename = "accepted")]
    pub(super) is_accepted: bool,
    #[serde(rename = "right")]
    pub(super) is_right: bool,
    /// The label has nothing there.
    #[serde(default, rename = "unstated")]
    is_unstated: bool,
}

impl RowResult {
    pub(super) fn new(id: &str, result: &Result<Report, Error>, marks: Marks) -> Self {
        let report = result.as_ref().unwrap_or_else(Error::report);
        let fields = if result.is_ok() { report.fields() } else { &[] };
        let review = |field: &crate::Field| Review {
            confidence: field.confidence(),
            is_accepted: !field.needs_review(),
            is_right: marks.truth(field.path()).is_right,
            is_unstated: marks.truth(field.path()).is_unstated,
        };
        Self {
            id: id.to_owned(),
            error: result.as_ref().err().map(Error::to_string),
            first_pass: result.is_ok() && report.transcript().retries() == 0,
            calls: report.attempts().len(),
            usage: report.usage(),
            reviews: fields.iter().map(review).collect(),
            missed_in_silence: if result.is_ok() && !report.needs_review() { marks.missed } else { 0 },
            fields: marks.fields,
            items: marks.items,
        }
    }

    /// How many of the chosen fields are right, of how many.
    pub(super) fn right(&self, is_chosen: impl Fn(&FieldMark) -> bool) -> Fraction {
        count(self.fields.iter().filter(|field| is_chosen(field)).map(|field| field.is_right))
    }

    pub(super) fn wrong(&self) -> impl Iterator<Item = &FieldMark> {
        self.fields.iter().filter(|field| !field.is_right)
    }
}

impl Evaluation {
    pub(super) fn new(rows: Vec<RowResult>, elapsed: Duration, promise: Option<f64>) -> Self {
        Self(Stored {
            version: FORMAT.version,
            elapsed_ms: u64::try_from(elapsed.as_millis()).unwrap_or(u64::MAX),
            promise,
            rows,
        })
    }

    /// How many rows were run.
    pub fn rows(&self) -> usize {
        self.0.rows.len()
    }

    /// The share of rows that got a valid value with no retry.
    pub fn first_pass(&self) -> Estimate {
        self.of_rows(|row| row.first_pass)
    }

    /// The share of rows that got a valid value.
    pub fn valid(&self) -> Estimate {
        self.of_rows(|row| row.error.is_none())
    }

    /// The share of rows with every field right.
    pub fn exact(&self) -> Estimate {
        self.of_rows(|row| row.wrong().next().is_none())
    }

    /// The share of fields that are right. A list of scalars is one field; a missing or extra item's fields are wrong.
    pub fn accuracy(&self) -> Estimate {
        self.share(|row| row.right(|_| true)).unwrap_or(NOTHING)
    }

    /// As [`accuracy`](Self::accuracy), at a path such as `items[].price`.
    pub fn accuracy_at(&self, path: &str) -> Option<Estimate> {
        self.share(|row| row.right(|field| field.pattern == path))
    }

    /// The accuracy of fields whose label is a value.
    pub fn stated_accuracy(&self) -> Option<Estimate> {
        self.share(|row| row.right(|field| field.is_stated))
    }

    /// The accuracy of fields whose label is `null` or an empty list.
    pub fn unstated_accuracy(&self) -> Option<Estimate> {
        self.share(|row| row.right(|field| !field.is_stated))
    }

    /// The share of the given items of the list at `path` that equal a labelled one.
    pub fn precision_at(&self, path: &str) -> Option<Estimate> {
        self.share(|row| row.items.get(path).map_or((0.0, 0.0), |items| (items.right as f64, items.given as f64)))
    }

    /// The share of the labelled items of the list at `path` that were given.
    pub fn recall_at(&self, path: &str) -> Option<Estimate> {
        self.share(|row| row.items.get(path).map_or((0.0, 0.0), |items| (items.right as f64, items.labelled as f64)))
    }

    /// The share of fields that [need no review](crate::Field::needs_review). A row without a value has none.
    pub fn accepted(&self) -> Estimate {
        let accepted = |row: &RowResult| match row.error {
            Some(_) => (0.0, row.fields.len() as f64),
            None => count(row.reviews.iter().map(|review| review.is_accepted)),
        };
        self.share(accepted).unwrap_or(NOTHING)
    }

    /// The share of the accepted values that are wrong. A right `null` counts for nothing, and each field of an item that
    /// is missed in a row without a doubt counts as wrong.
    pub fn accepted_error(&self) -> Option<Estimate> {
        self.share(|row| {
            let at_stake =
                row.reviews.iter().filter(|review| review.is_accepted && !(review.is_right && review.is_unstated));
            count(at_stake.map(|review| !review.is_right).chain(std::iter::repeat_n(true, row.missed_in_silence)))
        })
    }

    /// Whether the accepted values are wrong more often than the profile has promised, beyond what luck explains.
    pub fn refutes_promise(&self) -> bool {
        self.0.promise.zip(self.accepted_error()).is_some_and(|(promised, error)| error.low > promised)
    }

    /// The share of the wrong fields of valid values that need review.
    pub fn caught(&self) -> Option<Estimate> {
        self.of_reviews(|review| (!review.is_right).then_some(!review.is_accepted))
    }

    /// The chance that a right field has a higher [confidence](crate::Field::confidence) than a wrong one.
    pub fn auroc(&self) -> Option<f64> {
        auroc(self.confidences())
    }

    /// How far the fields' confidences are from their outcomes.
    pub fn calibration(&self) -> Option<Scores> {
        let confidences = self.confidences();
        (!confidences.is_empty()).then(|| Calibration::identity().scores(confidences))
    }

    /// The model calls of all rows.
    pub fn calls(&self) -> usize {
        self.0.rows.iter().map(|row| row.calls).sum()
    }

    /// The tokens of all rows.
    pub fn usage(&self) -> Usage {
        self.0.rows.iter().map(|row| row.usage).sum()
    }

    /// How long the run took.
    pub fn elapsed(&self) -> Duration {
        Duration::from_millis(self.0.elapsed_ms)
    }

    /// The id of each row with a wrong field, and the paths of those fields. The row with the most comes first.
    pub fn worst_rows(&self) -> Vec<(&str, Vec<&str>)> {
        let wrong =
            self.0.rows.iter().map(|row| (&*row.id, row.wrong().map(|field| &*field.pattern).collect::<Vec<_>>()));
        let mut rows: Vec<_> = wrong.filter(|(_, paths)| !paths.is_empty()).collect();
        rows.sort_by_key(|(_, paths)| std::cmp::Reverse(paths.len()));
        rows
    }

    /// The rows of both, as of one run.
    #[must_use]
    pub fn merged(mut self, other: Self) -> Self {
        self.0.elapsed_ms = self.0.elapsed_ms.saturating_add(other.0.elapsed_ms);
        self.0.rows.extend(other.0.rows);
        self
    }

    /// Writes it as versioned JSON. A reader sees the old file or the new, never a part.
    ///
    /// # Errors
    ///
    /// If the file cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> io::Result<()> {
        file::replace(path.as_ref(), &(serde_json::to_string(&self.0)? + "\n")).map(drop)
    }

    /// Reads what [`save`](Self::save) wrote, in this release or an earlier one.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, is damaged, or is from a later release.
    pub fn load(path: impl AsRef<Path>) -> io::Result<Self> {
        let path = path.as_ref();
        let stored = FORMAT.read(&file::read_text(path)?, |_, _| {});
        stored.map(Self).map_err(|error| file::naming(path, error))
    }

    pub(super) fn share(&self, part: impl Fn(&RowResult) -> Fraction) -> Option<Estimate> {
        Estimate::of_share(self.0.rows.iter().map(part).collect())
    }

    fn of_rows(&self, holds: impl Fn(&RowResult) -> bool) -> Estimate {
        self.share(|row| count([holds(row)].into_iter())).unwrap_or(NOTHING)
    }

    fn of_reviews(&self, holds: impl Fn(&Review) -> Option<bool>) -> Option<Estimate> {
        self.share(|row| count(row.reviews.iter().filter_map(&holds)))
    }

    fn confidences(&self) -> Vec<(f64, bool)> {
        let reviews = self.0.rows.iter().flat_map(|row| &row.reviews);
        reviews.filter_map(|review| Some((review.confidence?, review.is_right))).collect()
    }
}

/// Only a file that was edited has no rows.
const NOTHING: Estimate = Estimate { value: 0.0, low: 0.0, high: 1.0 };

impl fmt::Debug for Evaluation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Evaluation")
            .field("rows", &self.rows())
            .field("accuracy", &self.accuracy())
            .finish_non_exhaustive()
    }
}
