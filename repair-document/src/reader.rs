use std::io::{self, ErrorKind};
use std::panic::catch_unwind;
use std::path::Path;

use crate::text::{self, Encoding};
use crate::{Digest, Document, Media};

/// Opens files, with settings of your own. Needs the feature `files`.
#[derive(Clone, Debug, Default)]
pub struct Reader {
    encoding: Option<&'static Encoding>,
}

impl Document {
    /// Reads a file with the default settings of a [`Reader`].
    ///
    /// # Errors
    ///
    /// As for [`Reader::open`].
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        Reader::default().open(path)
    }
}

impl Reader {
    /// Sets the encoding of plain text that has no byte-order mark. The default is UTF-8.
    #[must_use]
    pub fn encoding(mut self, encoding: &'static Encoding) -> Self {
        self.encoding = Some(encoding);
        self
    }

    /// Stands for the settings, and for the release's way of reading, since both shape a document's text.
    pub fn digest(&self) -> Digest {
        Digest::of("1")
    }

    /// What [`Document::digest`] would be for this file, without the work of reading a PDF or a scan.
    ///
    /// # Errors
    ///
    /// As for [`open`](Self::open).
    pub fn digest_of(&self, path: impl AsRef<Path>) -> io::Result<Digest> {
        Ok(self.open(path)?.digest())
    }

    /// Reads a file as plain text, whatever its name and content.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, is no text in the encoding, or is past the limit of size.
    pub fn open_text(&self, path: impl AsRef<Path>) -> io::Result<String> {
        text::read(&text::read_file(path.as_ref())?[..], self.encoding)
    }

    /// Reads a file.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, is empty or damaged, or is past a limit.
    pub fn open(&self, path: impl AsRef<Path>) -> io::Result<Document> {
        let path = path.as_ref();
        let bytes = text::read_file(path)?;
        let picture = |mime_type, bytes| Ok(Document::default().attach(Media::new(mime_type, bytes)));
        match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "pdf" => pdf(bytes),
            "png" => picture("image/png", bytes),
            "jpg" | "jpeg" => picture("image/jpeg", bytes),
            "gif" => picture("image/gif", bytes),
            "webp" => picture("image/webp", bytes),
            _ => Ok(text::read(&bytes[..], self.encoding)?.into()),
        }
    }
}

fn pdf(bytes: Vec<u8>) -> io::Result<Document> {
    let pages = catch_unwind(|| pdf_extract::extract_text_from_mem_by_pages(&bytes).ok()).ok().flatten();
    let pages = pages.ok_or_else(|| io::Error::new(ErrorKind::InvalidData, "not a readable PDF"))?;
    let blank_pages = (1..).zip(&pages).filter(|(_, page)| page.trim().is_empty());
    let unread: Vec<_> = blank_pages.map(|(number, _): (u32, _)| number.to_string()).collect();
    if unread.len() == pages.len() {
        return Ok(Document::default().attach(Media::new("application/pdf", bytes)));
    }
    let document = Document::from(pages.iter().map(|page| page.trim()).collect::<Vec<_>>().join("\n\n"));
    if unread.is_empty() {
        return Ok(document);
    }
    Ok(document.with_warning(format!("pages that have no text layer were not read: {}", unread.join(", "))))
}
