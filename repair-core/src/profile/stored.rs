//! The result of tuning, and its stored form.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;
use std::{fmt, io};

use serde::{Deserialize, Serialize};

use super::summary::{Alone, HeldOut};
use super::upgrade::upgrade;
use super::{Examples, Familiarity, Lessons, RatedReader};
use crate::parse::answer::Estimates;
use crate::repair::Spec;
use crate::repair::prompt::WORDING_VERSION;
use crate::util::file;

pub(crate) const PROFILE_VERSION: u32 = 2;
const FORMAT: file::Format = file::Format { name: "profile", version: PROFILE_VERSION };

/// What `Extractor::tune` has learnt of one type and one model: a reader that needs no model, examples, remedies, each
/// field's chance of being right, and the chance from which a field needs no review.
/// [`Extraction::profile`](crate::Extraction::profile) uses it.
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
    #[serde(default)]
    pub(crate) reader: Option<RatedReader>,
    /// The reader does all, and no model is ever asked.
    #[serde(default)]
    pub(crate) is_without_model: bool,
    #[serde(default)]
    pub(crate) familiarity: Familiarity,
}

impl Tuned {
    /// A release that words its prompts otherwise, or cannot use the reader, reads otherwise than was measured.
    pub(crate) fn is_of_this_release(&self) -> bool {
        (self.is_without_model || self.wording == WORDING_VERSION)
            && self.reader.as_ref().is_none_or(|it| it.reader.is_usable())
    }

    /// Without any leaf's chance. `is_covered` says whether the promise holds for this document and model.
    pub(crate) fn estimates(&self, familiarity: f64, is_covered: bool) -> Estimates {
        let Promise { threshold, most_accepted, known_doubts, is_waived, .. } = &self.promise;
        Estimates {
            threshold: threshold.filter(|_| is_covered && self.is_of_this_release()),
            most_accepted: *most_accepted,
            known_doubts: known_doubts.clone(),
            is_unfamiliar: self.familiarity.is_unfamiliar(familiarity),
            leaves_it_to_doubts: *is_waived,
            ..Estimates::default()
        }
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Promise {
    pub(crate) max_error: f64,
    /// `None` accepts nothing.
    pub(crate) threshold: Option<f64>,
    pub(crate) missing_rows: Option<usize>,
    pub(crate) rows: usize,
    pub(crate) calls: usize,
    pub(crate) tokens: u64,
    /// None was asked for.
    pub(crate) is_waived: bool,
    pub(crate) most_accepted: usize,
    pub(crate) known_doubts: BTreeSet<String>,
    /// Enough of the rows were scans or pictures.
    pub(crate) covers_scans: bool,
    /// The client's identity, and the names that the server gave for its model.
    pub(crate) identity: String,
    pub(crate) reported_models: BTreeSet<String>,
    pub(crate) alone: BTreeMap<String, Alone>,
    /// On the rows that the threshold was chosen on.
    pub(crate) held_out: HeldOut,
}

impl Profile {
    /// The share of accepted fields that may be wrong.
    pub fn max_error(&self) -> f64 {
        self.0.promise.max_error
    }

    /// The [confidence](crate::Field::confidence) from which a field needs no review. `None` if the labelled rows
    /// could not support the promise, or an earlier release made it.
    pub fn threshold(&self) -> Option<f64> {
        self.0.promise.threshold.filter(|_| self.0.is_of_this_release())
    }

    /// Whether it ever asks a model. One that was tuned with no calls does not, and works with any extractor.
    pub fn needs_model(&self) -> bool {
        !self.0.is_without_model
    }

    /// Whether it was tuned by an earlier release. It works, but every field needs review until it is tuned again.
    pub fn is_outdated(&self) -> bool {
        !self.0.is_of_this_release()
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
