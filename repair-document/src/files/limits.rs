//! What one file may cost. Each limit is far above real use; `docs/documents.md` lists them.

use std::fmt::Display;
use std::io;
use std::time::Duration;

pub(super) const PAGES: usize = 10_000;
/// Of one compressed part of a PDF, of all its pages' instructions together, and of a whole Office file.
pub(super) const INFLATED_BYTES: usize = 200 << 20;
pub(super) const PIXELS: u64 = 100_000_000;
pub(super) const ATTACHMENTS: usize = 200;
/// E-mails inside e-mails.
pub(super) const MAIL_DEPTH: usize = 10;
/// Elements inside elements. Browsers stop at the same depth.
pub(super) const HTML_DEPTH: usize = 512;
/// A web page's tree takes many times the room of its source.
pub(super) const HTML_BYTES: usize = 32 << 20;
pub(super) const GLYPHS_ON_A_PAGE: usize = 1_000_000;
/// Each form that a page draws has a clip, so this also ends forms that draw each other.
pub(super) const CLIPS_ON_A_PAGE: usize = 200_000;
pub(super) const TIME_FOR_A_PAGE: Duration = Duration::from_secs(120);
/// With more scanned pages than this, a model gets their text alone.
pub(super) const PICTURES_FOR_A_MODEL: usize = 20;

pub(super) fn exceeded(what: impl Display) -> io::Error {
    io::Error::new(io::ErrorKind::FileTooLarge, what.to_string())
}

pub(super) fn too_much_inflated() -> io::Error {
    exceeded(format_args!("its content inflates to more than the limit of {} MiB", INFLATED_BYTES >> 20))
}

pub(super) fn check_pages(pages: usize) -> io::Result<()> {
    if pages > PAGES {
        return Err(exceeded(format_args!("it has more than the limit of {PAGES} pages")));
    }
    Ok(())
}

pub(super) fn check_pixels(pixels: u64) -> io::Result<()> {
    if pixels > PIXELS {
        return Err(exceeded(format_args!("it has a picture of {pixels} pixels, and the limit is {PIXELS}")));
    }
    Ok(())
}

pub(super) fn too_slow() -> io::Error {
    exceeded(format_args!("a page takes more than the limit of {} seconds to read", TIME_FOR_A_PAGE.as_secs()))
}
