//! A document while it is read.

use std::io;

use super::layout::{self, Piece, Word};
use super::{Reader, limits};
use crate::document::{Contents, EDGE_STEPS, WordBox};
use crate::{Digest, Document, Media, text};

pub(super) struct Draft<'a> {
    pub(super) reader: &'a Reader,
    contents: Contents,
    files: Vec<Media>,
    /// Of the scanned pages, until there are too many to send.
    pictures: Vec<Media>,
    scanned_pages: usize,
    /// The scanned pages that no OCR has read.
    unread_pages: Vec<String>,
    pub(super) attachments: usize,
}

impl<'a> Draft<'a> {
    pub(super) fn new(reader: &'a Reader) -> Self {
        Self {
            reader,
            contents: Contents::default(),
            files: Vec::new(),
            pictures: Vec::new(),
            scanned_pages: 0,
            unread_pages: Vec::new(),
            attachments: 0,
        }
    }

    /// The number of the page that is added next.
    pub(super) fn next_page(&self) -> usize {
        self.contents.pages.len() + 1
    }

    /// Adds text that stands on no page.
    pub(super) fn add_block(&mut self, block: &str) -> io::Result<()> {
        let block = block.trim_start_matches('\n').trim_end();
        if !block.is_empty() {
            self.separate("\n\n");
            self.contents.text.push_str(block);
        }
        self.check_size()
    }

    /// `picture` is the drawn page, if the reader is to draw them.
    pub(super) fn add_page(&mut self, words: Vec<Word>, picture: Option<Media>) -> io::Result<()> {
        limits::check_pages(self.next_page())?;
        if !words.is_empty() {
            self.separate("\n\n\n");
        }
        let Contents { text, pages, words: boxes, unsure, page_pictures, .. } = &mut self.contents;
        pages.push(text.len());
        page_pictures.extend(picture);
        layout::arrange(words, &mut |piece| match piece {
            Piece::Gap(gap) => text.push_str(gap),
            Piece::Word(word) => {
                let span = text.len()..text.len() + word.text.len();
                text.push_str(&word.text);
                if word.is_unsure {
                    unsure.push(span.clone());
                }
                let edges = word.edges.map(|edge| (f64::from(edge).clamp(0.0, 1.0) * EDGE_STEPS).round() as u16);
                boxes.push(WordBox { span, edges });
            }
        });
        self.check_size()
    }

    /// Says that the next page is a scan. `picture` gives it for the model, if that is to see it.
    pub(super) fn add_scan(&mut self, is_read: bool, picture: impl FnOnce() -> io::Result<Media>) -> io::Result<()> {
        self.scanned_pages += 1;
        if !is_read {
            self.unread_pages.push(self.next_page().to_string());
        }
        if self.scanned_pages <= limits::PICTURES_FOR_A_MODEL && self.files.is_empty() {
            self.pictures.push(picture()?);
        }
        Ok(())
    }

    pub(super) fn add_file(&mut self, file: Media) {
        self.files.push(file);
    }

    pub(super) fn warn(&mut self, warning: impl Into<String>) {
        let warning = warning.into();
        if self.contents.warnings.last() != Some(&warning) {
            self.contents.warnings.push(warning);
        }
    }

    pub(super) fn finish(mut self, digest: Digest) -> Document {
        if !self.unread_pages.is_empty() {
            let pages = self.unread_pages.join(", ");
            self.warn(format!(
                "scanned pages have no text, since Tesseract is not installed (`tesseract-ocr`): {pages}"
            ));
        }
        if self.scanned_pages > limits::PICTURES_FOR_A_MODEL && self.unread_pages.is_empty() {
            self.pictures.clear();
        }
        let has_text = !self.contents.text.trim().is_empty();
        self.contents.is_media_optional = has_text && self.files.is_empty() && !self.pictures.is_empty();
        self.files.append(&mut self.pictures);
        Document::new(Contents { digest: Some(digest), media: self.files, ..self.contents })
    }

    fn separate(&mut self, gap: &str) {
        if !self.contents.text.is_empty() {
            self.contents.text.push_str(gap);
        }
    }

    fn check_size(&self) -> io::Result<()> {
        // A word's box takes more room than its text.
        let bytes = self.contents.text.len() + self.contents.words.len() * size_of::<WordBox>();
        if bytes as u64 > text::MOST_BYTES {
            return Err(text::too_large());
        }
        Ok(())
    }
}
