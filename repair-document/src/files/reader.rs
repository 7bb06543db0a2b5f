use std::io;
use std::path::Path;

use super::draft::Draft;
use super::kind::Kind;
use super::{html, mail, office, pdf, picture, unreadable};
use crate::text::{self, Encoding};
use crate::{Digest, Document, Media};

/// Raised whenever a file gives another text than before, since a stored row's spans count in that text.
const VERSION: u32 = 2;
/// The readers of PDF and HTML recurse, to a bounded depth.
const STACK_BYTES: usize = 64 << 20;

/// Opens files, with settings of your own. Needs the feature `files`.
///
/// It reads PDFs, pictures, Word, Excel and PowerPoint files, web pages, e-mails and plain text. A scan is read with the
/// program `tesseract`, if that is installed.
///
/// ```
/// let page = b"<table><tr><th>Item<th>Paid out<th>Paid in<tr><td>Rent<td><td>1&nbsp;200</table>";
/// let document = repair_document::Reader::default().read("statement.html", page.to_vec())?;
/// assert_eq!(document.text(), "Item\tPaid out\tPaid in\nRent\t\t1\u{a0}200");
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Reader {
    pub(super) encoding: Option<&'static Encoding>,
    pub(super) ocr_language: Option<String>,
    pub(super) sends_files: bool,
    pub(super) draws_pages: bool,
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
    /// Sets the encoding of text that has no byte-order mark and declares none. The default is UTF-8.
    #[must_use]
    pub fn encoding(mut self, encoding: &'static Encoding) -> Self {
        self.encoding = Some(encoding);
        self
    }

    /// Sets the language of scans as Tesseract names it, such as `deu` or `eng+fra`. The default is English.
    #[must_use]
    pub fn ocr_language(mut self, language: impl Into<String>) -> Self {
        self.ocr_language = Some(language.into());
        self
    }

    /// Gives the model each PDF itself, beside its text. The model must then take PDFs.
    #[must_use]
    pub fn send_files(mut self) -> Self {
        self.sends_files = true;
        self
    }

    /// Also draws each page, for [`Document::page_pictures`].
    #[must_use]
    pub fn draw_pages(mut self) -> Self {
        self.draws_pages = true;
        self
    }

    /// Stands for the settings, and for the release's way of reading, since both shape what a model is given.
    pub fn digest(&self) -> Digest {
        Digest::of(format!("{VERSION} {} {}", self.sends_files, self.ocr_language.as_deref().unwrap_or_default()))
    }

    /// What [`Document::digest`] would be for this file, without the work of reading a PDF or a scan.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, is of no known kind, or is past the limit of size.
    pub fn digest_of(&self, path: impl AsRef<Path>) -> io::Result<Digest> {
        let bytes = text::read_file(path.as_ref())?;
        match Kind::of(path.as_ref(), &bytes)? {
            Kind::Text => Ok(Digest::of(text::read(&bytes[..], self.encoding)?)),
            _ => Ok(Digest::of(bytes)),
        }
    }

    /// Reads a file as plain text, whatever its name and content.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, is no text in the encoding, or is past the limit of size.
    pub fn open_text(&self, path: impl AsRef<Path>) -> io::Result<String> {
        text::read(&text::read_file(path.as_ref())?[..], self.encoding)
    }

    /// Reads a file. A part of it that cannot be read becomes one of the document's [warnings](Document::warnings).
    ///
    /// # Errors
    ///
    /// If the file cannot be read, is damaged or locked, or is of no known kind. Past a limit, the error's kind is
    /// [`FileTooLarge`](io::ErrorKind::FileTooLarge).
    pub fn open(&self, path: impl AsRef<Path>) -> io::Result<Document> {
        self.read(&path, text::read_file(path.as_ref())?)
    }

    /// Reads a file that is in memory. The ending of its `name` tells its kind where its content does not.
    ///
    /// # Errors
    ///
    /// As for [`open`](Self::open).
    pub fn read(&self, name: impl AsRef<Path>, bytes: Vec<u8>) -> io::Result<Document> {
        if bytes.len() as u64 > text::MOST_BYTES {
            return Err(text::too_large());
        }
        let kind = Kind::of(name.as_ref(), &bytes)?;
        if let Kind::Text = kind {
            return Ok(text::read(&bytes[..], self.encoding)?.into());
        }
        let digest = Digest::of(&bytes);
        let read = move || {
            let mut draft = Draft::new(self);
            add(&mut draft, kind, bytes).map(|()| draft.finish(digest))
        };
        std::thread::scope(|scope| {
            let reading = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, read)?;
            reading.join().unwrap_or_else(|_| Err(unreadable("it is damaged in a way that stopped its reader")))
        })
    }
}

/// Adds a file, or an attachment of one, to the document.
pub(super) fn add(draft: &mut Draft<'_>, kind: Kind, bytes: Vec<u8>) -> io::Result<()> {
    match kind {
        Kind::Text => draft.add_block(&text::read(&bytes[..], draft.reader.encoding)?),
        Kind::Html => draft.add_block(&html::text_of(&html::decoded(&bytes, draft.reader.encoding)?)?),
        Kind::Mail => mail::add(draft, &bytes),
        Kind::Office(format) => office::add(draft, format, bytes),
        Kind::Picture(format) => picture::add(draft, format, bytes),
        Kind::Pdf => {
            if draft.reader.sends_files {
                draft.add_file(Media::new("application/pdf", &bytes[..]));
            }
            pdf::add(draft, bytes)
        }
    }
}
