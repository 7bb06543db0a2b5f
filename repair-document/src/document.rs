use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Digest, Media, Place};

/// A word's edges are kept in so many steps across the page.
pub(crate) const EDGE_STEPS: f64 = 10_000.0;

/// A text, with what is known of where it stands on its pages. Clones are cheap.
///
/// Every span counts the bytes of [`text`](Self::text). Its `Debug` shows none of that text.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Document(Arc<Contents>);

/// Workflows store this, so add only fields that have a default.
#[derive(Clone, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(Serialize, Deserialize), serde(default))]
pub(crate) struct Contents {
    pub(crate) text: String,
    /// Of the file, unless that is plain text.
    pub(crate) digest: Option<Digest>,
    /// Where each page starts.
    pub(crate) pages: Vec<usize>,
    /// In the text's order.
    pub(crate) words: Vec<WordBox>,
    /// The words that may have been misread, in order.
    pub(crate) unsure: Vec<Range<usize>>,
    pub(crate) media: Vec<Media>,
    /// The media only show what the text was read from, so a model can do without them.
    pub(crate) is_media_optional: bool,
    /// One for each page, if the reader was asked for them.
    pub(crate) page_pictures: Vec<Media>,
    pub(crate) warnings: Vec<String>,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct WordBox {
    pub(crate) span: Range<usize>,
    /// Left, top, right and bottom.
    pub(crate) edges: [u16; 4],
}

impl Document {
    pub(crate) fn new(contents: Contents) -> Self {
        Self(Arc::new(contents))
    }

    /// The text that a model is given.
    pub fn text(&self) -> &str {
        &self.0.text
    }

    /// The pictures or files that a model is given beside the text, since they may show what the text lacks.
    pub fn media(&self) -> &[Media] {
        &self.0.media
    }

    /// One sentence for each part of the file that could not be read.
    pub fn warnings(&self) -> &[String] {
        &self.0.warnings
    }

    /// Stands for the content: the file's bytes, or the text and media of a document that came from no file.
    pub fn digest(&self) -> Digest {
        let with_media = |digest: Digest, media: &Media| Digest::of(format!("{digest}{}", Digest::of(media.bytes())));
        self.0.digest.unwrap_or_else(|| self.media().iter().fold(Digest::of(self.text()), with_media))
    }

    /// The box around the words of a span, on the page where it starts. `None` if that text stands on no page.
    pub fn place(&self, span: Range<usize>) -> Option<Place> {
        let Contents { pages, words, .. } = &*self.0;
        let page = pages.partition_point(|start| *start <= span.start);
        let end = pages.get(page).map_or(span.end, |next_page| span.end.min(*next_page));
        let first = words.partition_point(|word| word.span.end <= span.start);
        let boxes = words[first..].iter().take_while(|word| word.span.start < end).map(|word| word.edges);
        let edges = boxes.reduce(|a, b| [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])])?;
        Some(Place { page: u32::try_from(page).ok()?, edges: edges.map(|edge| f64::from(edge) / EDGE_STEPS) })
    }

    /// Each word that stands on a page, with its span, in the text's order.
    pub fn words(&self) -> impl Iterator<Item = (Range<usize>, Place)> {
        self.0.words.iter().filter_map(|word| Some((word.span.clone(), self.place(word.span.clone())?)))
    }

    /// Whether a span holds a word that may have been misread, as one that the OCR was unsure of.
    pub fn is_hard_to_read(&self, span: Range<usize>) -> bool {
        let unsure = &self.0.unsure;
        unsure.get(unsure.partition_point(|word| word.end <= span.start)).is_some_and(|word| word.start < span.end)
    }

    /// A JPEG of each page, for a person to look at. Empty unless the `Reader` was told to draw them.
    pub fn page_pictures(&self) -> &[Media] {
        &self.0.page_pictures
    }

    /// Whether a model that takes no pictures can do with the text alone, since that was read from them.
    pub fn is_media_optional(&self) -> bool {
        self.0.is_media_optional
    }

    /// The same document without the boxes of its words, which take several times the room of its text.
    #[must_use]
    pub fn without_places(&self) -> Self {
        Self::new(Contents { words: Vec::new(), ..Contents::clone(&self.0) })
    }

    /// Adds a picture or a PDF for the model to look at.
    #[must_use]
    pub fn attach(mut self, media: Media) -> Self {
        let contents = Arc::make_mut(&mut self.0);
        contents.media.push(media);
        contents.is_media_optional = false;
        contents.digest = None;
        self
    }

    /// Adds a warning, for a reader of your own that could not read all of a file.
    #[must_use]
    pub fn with_warning(mut self, warning: impl Into<String>) -> Self {
        Arc::make_mut(&mut self.0).warnings.push(warning.into());
        self
    }
}

impl From<String> for Document {
    fn from(text: String) -> Self {
        Self::new(Contents { text, ..Contents::default() })
    }
}

impl From<&str> for Document {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl fmt::Debug for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Document")
            .field("bytes", &self.text().len())
            .field("pages", &self.0.pages.len())
            .field("media", &self.media())
            .field("warnings", &self.warnings())
            .finish_non_exhaustive()
    }
}

#[cfg(feature = "serde")]
impl Serialize for Document {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

#[cfg(feature = "serde")]
impl<'de> Deserialize<'de> for Document {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Contents::deserialize(deserializer).map(Self::new)
    }
}
