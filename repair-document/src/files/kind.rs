//! What a file is. Its content counts before its name, since many a `.xls` is a web page and many a `.jpg` a PNG.

use std::io;
use std::path::Path;

use image::ImageFormat;
use memchr::memmem;
use office_oxide::DocumentFormat;

use super::unreadable;

const ZIP: &[u8] = b"PK\x03\x04";
/// The container of Office's older formats, of its encrypted files, and of Outlook's messages.
const COMPOUND_FILE: &[u8] = b"\xd0\xcf\x11\xe0";
const OFFICE_PARTS: [(&str, DocumentFormat); 3] = [
    ("word/document", DocumentFormat::Docx),
    ("xl/workbook", DocumentFormat::Xlsx),
    ("ppt/presentation", DocumentFormat::Pptx),
];

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Text,
    Html,
    Mail,
    Pdf,
    Office(DocumentFormat),
    Picture(ImageFormat),
}

impl Kind {
    pub(super) fn of(name: &Path, bytes: &[u8]) -> io::Result<Self> {
        let ending = name.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        if let Some(kind) = Self::by_content(bytes) {
            return Ok(kind);
        }
        if bytes.starts_with(ZIP) || bytes.starts_with(COMPOUND_FILE) {
            return office_format(&ending, bytes).map(Self::Office);
        }
        if bytes.starts_with(b"{\\rtf") {
            return Err(unreadable("this is an RTF file; save it as a Word file or as a PDF"));
        }
        Ok(match ending.as_str() {
            "pdf" => Self::Pdf,
            "html" | "htm" | "xhtml" => Self::Html,
            "eml" | "mht" | "mhtml" => Self::Mail,
            "png" | "jpg" | "jpeg" | "gif" | "webp" | "tif" | "tiff" | "bmp" => {
                ImageFormat::from_extension(&ending).map_or(Self::Text, Self::Picture)
            }
            "docx" | "xlsx" | "pptx" => return Err(unreadable("it is no Office file, or is damaged")),
            _ => Self::Text,
        })
    }

    fn by_content(bytes: &[u8]) -> Option<Self> {
        use ImageFormat::{Gif, Jpeg, Png, Tiff, WebP};

        let start = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii_start();
        let opens_with =
            |mark: &str| start.get(..mark.len()).is_some_and(|own| own.eq_ignore_ascii_case(mark.as_bytes()));
        match image::guess_format(bytes) {
            Ok(format @ (Png | Jpeg | Gif | WebP | Tiff)) => Some(Self::Picture(format)),
            _ if opens_with("%PDF-") => Some(Self::Pdf),
            _ if opens_with("<!doctype html") || opens_with("<html") => Some(Self::Html),
            _ => None,
        }
    }
}

fn office_format(ending: &str, bytes: &[u8]) -> io::Result<DocumentFormat> {
    let has_part = |(part, _): &(&str, _)| bytes.starts_with(ZIP) && memmem::rfind(bytes, part.as_bytes()).is_some();
    let by_name =
        DocumentFormat::from_extension(ending).filter(|format| !format.is_legacy() || !bytes.starts_with(ZIP));
    by_name.or_else(|| Some(OFFICE_PARTS.into_iter().find(has_part)?.1)).ok_or_else(|| {
        unreadable(match ending {
            "msg" => "this is an Outlook message; save it as an .eml file",
            "odt" | "ods" | "odp" => "this is an OpenDocument file; save it as a Word or Excel file, or as a PDF",
            _ => "this is an archive, and no document; unpack it",
        })
    })
}
