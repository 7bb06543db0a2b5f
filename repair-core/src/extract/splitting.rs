//! Cuts a long text into overlapping parts.

use std::ops::Range;

use crate::repair::report::{Ending, ErrorKind};

/// The longest text that is read in parts.
const MOST_BYTES: usize = 256 << 20;
const LEAST_PART_BYTES: usize = 16;
/// A part that is too long for the model is split again only while it is longer than this.
const LEAST_SPLIT_BYTES: usize = 256;

#[derive(Clone, Copy)]
pub(super) struct Splitter {
    /// The size of the parts.
    pub(super) bytes: usize,
}

impl Splitter {
    pub(super) fn check(self, text_bytes: usize) -> Result<(), Ending> {
        if !cfg!(feature = "chunked") {
            return Err(Ending::config("reading in parts needs the feature `chunked`"));
        }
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
        Self { bytes: self.bytes.min(bytes) }
    }

    /// The parts of `text[within]`, as bytes of `text`.
    pub(super) fn parts(self, text: &str, within: Range<usize>) -> Vec<Range<usize>> {
        let parts = at_paragraphs_lines_and_sentences(&text[within.clone()], self.bytes);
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

    const PARTS_AT_ONCE: usize = 16;

    struct Bytes;

    impl ChunkSizer for Bytes {
        fn size(&self, chunk: &str) -> usize {
            chunk.len()
        }
    }

    let plain = || ChunkConfig::new(bytes).with_sizer(Bytes);
    let splitter = TextSplitter::new(plain().with_overlap(bytes / 5).unwrap_or_else(|_| plain()));
    // The splitter's time grows with the square of a text that has no line ends, so it sees a few parts at a time.
    let mut parts = Vec::new();
    let mut from = 0;
    loop {
        let rest = &text[from..];
        let end = (bytes.saturating_mul(PARTS_AT_ONCE).min(rest.len())..).find(|at| rest.is_char_boundary(*at));
        let window = &rest[..end.unwrap_or(rest.len())];
        let known = parts.len();
        parts.extend(splitter.chunk_indices(window).map(|(start, part)| from + start..from + start + part.len()));
        if window.len() == rest.len() {
            return parts;
        }
        // The last part may have been cut by the window's end.
        let is_only_part = parts.len() <= known + 1;
        from = match parts.last() {
            Some(last) if last.start > from || !is_only_part => parts.pop().map_or(from, |last| last.start),
            _ => from + window.len(),
        };
    }
}

/// `check` lets no text get this far.
#[cfg(not(feature = "chunked"))]
fn at_paragraphs_lines_and_sentences(text: &str, _: usize) -> Vec<Range<usize>> {
    Vec::from_iter(Some(0..text.len()))
}
