//! The result of tuning, and its stored form.

use std::path::Path;
use std::sync::Arc;
use std::{fmt, io};

use serde::{Deserialize, Serialize};

use super::upgrade::upgrade;
use super::{Examples, Lessons};
use crate::repair::Spec;
use crate::util::file;

pub(crate) const PROFILE_VERSION: u32 = 2;
const FORMAT: file::Format = file::Format { name: "profile", version: PROFILE_VERSION };

/// What `Extractor::tune` has learnt of one type and one model: examples, remedies, each field's chance of being right,
/// and the chance from which a field needs no review. [`Extraction::profile`](crate::Extraction::profile) uses it.
///
/// It holds texts and values of the labelled rows, so keep it as you keep those. It displays as a summary without them.
/// Clones are cheap.
#[derive(Clone)]
pub struct Profile(pub(crate) Arc<Tuned>);

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Tuned {
    pub(crate) version: u32,
    #[serde(rename = "type")]
    pub(crate) type_name: String,
    /// The hash that a ledger has too.
    pub(crate) schema: String,
    pub(crate) model: Option<String>,
    /// The settings that bear on an answer, and `log_probabilities` if the model gave them.
    pub(crate) spec: Spec,
    /// False if the locale and strictness of the tuning are not known.
    pub(crate) knows_reading: bool,
    /// The version of our prompts' words.
    pub(crate) wording: u32,
    /// A function cannot be stored, so the caller must set it again.
    pub(crate) has_own_wording: bool,
    pub(crate) promise: Promise,
    pub(crate) examples: Examples,
    pub(crate) lessons: Lessons,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Promise {
    pub(crate) max_error: f64,
    /// `None` accepts nothing.
    pub(crate) threshold: Option<f64>,
    pub(crate) missing_rows: Option<usize>,
    pub(crate) rows: usize,
    pub(crate) calls: usize,
    /// On the rows that only the threshold was chosen on.
    pub(crate) held_out: HeldOut,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct HeldOut {
    pub(crate) rows: usize,
    pub(crate) fields: usize,
    pub(crate) right: usize,
    pub(crate) accepted: usize,
}

impl Profile {
    /// The share of accepted fields that may be wrong.
    pub fn max_error(&self) -> f64 {
        self.0.promise.max_error
    }

    /// The [confidence](crate::Field::confidence) from which a field needs no review. `None` if the labelled rows
    /// could not support the promise, so that every field needs review.
    pub fn threshold(&self) -> Option<f64> {
        self.0.promise.threshold
    }

    /// Without a threshold, about how many more labelled rows would give one. `None` if there is one, or if even the
    /// surest fields are wrong too often.
    pub fn missing_rows(&self) -> Option<usize> {
        self.0.promise.missing_rows
    }

    /// Writes it as versioned JSON. A reader sees the old file or the new, never a part.
    ///
    /// # Errors
    ///
    /// If the file cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> io::Result<()> {
        file::replace(path.as_ref(), &(serde_json::to_string(&*self.0)? + "\n")).map(drop)
    }

    /// Reads what [`save`](Self::save) wrote, in this release or an earlier one.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, is damaged, or is from a later release.
    pub fn load(path: impl AsRef<Path>) -> io::Result<Self> {
        let path = path.as_ref();
        Self::from_json(&file::read_text(path)?).map_err(|error| file::naming(path, error))
    }

    /// As [`load`](Self::load), from the file's text.
    ///
    /// # Errors
    ///
    /// If the text is damaged, or is from a later release.
    pub fn from_json(text: &str) -> io::Result<Self> {
        Ok(Self(Arc::new(FORMAT.read(text, upgrade)?)))
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Tuned { type_name, model, promise, examples, lessons, .. } = &*self.0;
        let model = model.as_deref().unwrap_or("an unnamed model");
        writeln!(f, "{type_name} on {model}, tuned on {} rows with {} calls", promise.rows, promise.calls)?;
        match examples.nearest {
            Some(count) => writeln!(f, "examples: the nearest {count} of {}", examples.rows.len())?,
            None => writeln!(f, "examples: {}", examples.rows.len())?,
        }
        for (remedy, patterns) in [("removes unlikely values", &lessons.removes), ("asks again", &lessons.asks_again)] {
            if !patterns.is_empty() {
                writeln!(f, "{remedy} at: {}", patterns.iter().map(String::as_str).collect::<Vec<_>>().join(", "))?;
            }
        }
        let HeldOut { rows, fields, right, accepted } = promise.held_out;
        let percent = |count: usize| 100.0 * count as f64 / fields.max(1) as f64;
        writeln!(
            f,
            "on {rows} held-out rows: {:.1}% of fields right, {:.1}% accepted",
            percent(right),
            percent(accepted)
        )?;
        let most = (promise.max_error * 1e4).round() / 100.0;
        match (promise.threshold, promise.missing_rows) {
            (Some(_), _) => write!(f, "at most {most}% of accepted fields are wrong, with 90% confidence"),
            (None, Some(rows)) => {
                write!(f, "accepts nothing: a promise of {most}% needs about {rows} more labelled rows")
            }
            (None, None) => write!(f, "accepts nothing: over {most}% of even the surest fields are wrong"),
        }
    }
}

impl fmt::Debug for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Profile")
            .field("type", &self.0.type_name)
            .field("model", &self.0.model)
            .field("max_error", &self.max_error())
            .field("threshold", &self.threshold())
            .finish_non_exhaustive()
    }
}
