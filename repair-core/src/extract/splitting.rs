//! Cuts a long text into overlapping parts.

use std::ops::Range;

use crate::report::{Ending, ErrorKind};

/// The longest text that is read in parts.
const MOST_BYTES: usize = 256 << 20;
const LEAST_PART_BYTES: usize = 16;
/// A part that is too long for the model is split again only while it is longer than this.
const LEAST_SPLIT_BYTES: usize = 256;

/// The size of the parts, and the function that makes them, which only the feature `chunked` has.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "chunked"), allow(dead_code))]
pub(crate) struct Splitter {
    pub(super) bytes: usize,
    split: fn(&str, usize) -> Vec<Range<usize>>,
}

impl Splitter {
    #[cfg(feature = "chunked")]
    pub(crate) fn new(bytes: usize) -> Self {
        Self { bytes, split: at_paragraphs_lines_and_sentences }
    }

    pub(super) fn check(self, text_bytes: usize) -> Result<(), Ending> {
        if self.bytes < LEAST_PART_BYTES {
            return Err(Ending::config(format!("`chunked` needs parts of at least {LEAST_PART_BYTES} bytes")));
        }
        if text_bytes > MOST_BYTES {
            let message = format!("the input has {text_bytes} bytes, and the limit under `chunked` is {MOST_BYTES}");
            return Err(Ending::new(ErrorKind::InputTooLarge, message));
        }
        Ok(())
    }

    pub(super) fn at_most(self, bytes: usize) -> Self {
        Self { bytes: self.bytes.min(bytes), ..self }
    }

    /// The parts of `text[within]`, as bytes of `text`.
    pub(super) fn parts(self, text: &str, within: Range<usize>) -> Vec<Range<usize>> {
        let parts = (self.split)(&text[within.clone()], self.bytes);
        parts.into_iter().map(|part| within.start + part.start..within.start + part.end).collect()
    }
}

/// The size to try after so many bytes were too long for the model: two parts, with their overlap.
pub(super) fn smaller_than(bytes: usize) -> Option<usize> {
    (bytes > LEAST_SPLIT_BYTES).then_some(bytes / 5 * 3)
}

#[cfg(feature = "chunked")]
fn at_paragraphs_lines_and_sentences(text: &str, bytes: usize) -> Vec<Range<usize>> {
    use text_splitter::{ChunkConfig, ChunkSizer, TextSplitter};

    struct Bytes;

    impl ChunkSizer for Bytes {
        fn size(&self, chunk: &str) -> usize {
            chunk.len()
        }
    }

    let plain = || ChunkConfig::new(bytes).with_sizer(Bytes);
    let splitter = TextSplitter::new(plain().with_overlap(bytes / 5).unwrap_or_else(|_| plain()));
    splitter.chunk_indices(text).map(|(start, part)| start..start + part.len()).collect()
}
