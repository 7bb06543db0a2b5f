//! What one input holds.

use std::io;
use std::panic::catch_unwind;

use anyhow::{Context, anyhow};
use encoding_rs::Encoding;
use repair_core::ErrorKind;
use repair_core::client::{Input, Media};

use super::sources::{Kind, Source};
use crate::row::{Failure, Warning};
use crate::text;

const PDF: &str = "application/pdf";
/// Grounded fields need some text in the input.
const CAPTION: &str = "The document is attached.";

pub(crate) struct Document {
    pub(crate) id: String,
    pub(crate) content: Result<Content, Failure>,
}

pub(crate) enum Content {
    Text {
        text: String,
        /// Of what the text lacks.
        warning: Option<Warning>,
    },
    /// A picture or a scan, which goes to the model as it is.
    File(Media),
}

/// What a result needs to know of its document.
#[derive(Default)]
pub(crate) struct Remarks {
    pub(crate) is_file: bool,
    pub(crate) warning: Option<Warning>,
}

impl Content {
    pub(super) fn of_text(text: String) -> Result<Self, Failure> {
        if text.trim().is_empty() {
            return Err(unreadable("it is empty"));
        }
        Ok(Self::Text { text, warning: None })
    }

    pub(super) fn of_file(source: &Source, encoding: Option<&'static Encoding>) -> Result<Self, Failure> {
        let read = || -> anyhow::Result<_> {
            let file = text::open(source.path())?;
            Ok(match source.kind {
                Kind::Pdf => Ok(Self::of_pdf(text::read_bytes(file)?)?),
                Kind::Picture(mime_type) => Ok(Self::File(Media::new(mime_type, text::read_bytes(file)?))),
                _ => Self::of_text(text::read(file, encoding)?),
            })
        };
        read().unwrap_or_else(|error| match error.downcast_ref::<io::Error>().map(io::Error::kind) {
            Some(io::ErrorKind::FileTooLarge) => Err(Failure::new(ErrorKind::InputTooLarge, error)),
            _ => Err(unreadable(format_args!("{error:#}"))),
        })
    }

    fn of_pdf(bytes: Vec<u8>) -> anyhow::Result<Self> {
        // The crate panics on some files, and stops in silence at a page that it cannot read.
        let read = || -> anyhow::Result<_> {
            let count = pdf_extract::Document::load_mem(&bytes)?.get_pages().len();
            Ok((pdf_extract::extract_text_from_mem_by_pages(&bytes)?, count))
        };
        let read = catch_unwind(read).unwrap_or_else(|_| Err(anyhow!("its text layer cannot be decoded")));
        let (pages, count) = read.context("not a readable PDF")?;
        let is_unread = |number: &usize| pages.get(number - 1).is_none_or(|page| page.trim().is_empty());
        let unread: Vec<_> = (1..=count).filter(is_unread).map(|number| number.to_string()).collect();
        if unread.len() == count {
            return Ok(Self::File(Media::new(PDF, bytes)));
        }
        let message = format!("pages that have no text layer were not read: {}", unread.join(", "));
        let warning = (!unread.is_empty()).then(|| Warning::of_input("unread_pages", message));
        let text = pages.iter().map(|page| page.trim()).collect::<Vec<_>>().join("\n\n");
        Ok(Self::Text { text, warning })
    }

    pub(crate) fn into_input(self, is_grounded: bool) -> (Input, Remarks) {
        match self {
            Self::Text { text, warning } => (text.into(), Remarks { is_file: false, warning }),
            Self::File(file) => {
                let caption = if is_grounded { CAPTION.into() } else { Input::default() };
                (caption.attach(file), Remarks { is_file: true, warning: None })
            }
        }
    }
}

pub(super) fn unreadable(cause: impl std::fmt::Display) -> Failure {
    Failure::new("unreadable", cause)
}
