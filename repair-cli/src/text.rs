//! Bytes to text.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, anyhow, bail};
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

/// Of one document, and of any other file that is read whole.
pub(crate) const MOST_BYTES: u64 = 256 << 20;

/// UTF-8 without a byte-order mark, if the bytes are what their mark or `encoding` says.
pub(crate) fn decoded(bytes: impl Read, encoding: Option<&'static Encoding>) -> impl Read {
    let mut decoder = DecodeReaderBytesBuilder::new();
    decoder.encoding(encoding).bom_override(true).utf8_passthru(true).strip_bom(true).build(bytes)
}

pub(crate) fn encoding_named(label: &str) -> anyhow::Result<&'static Encoding> {
    Encoding::for_label(label.as_bytes()).context("expected a name such as windows-1252 or shift_jis")
}

pub(crate) fn not_utf8() -> anyhow::Error {
    anyhow!("this is not UTF-8 text; save it as UTF-8, or give `repair extract` its --encoding, such as windows-1252")
}

pub(crate) fn too_large() -> io::Error {
    io::Error::new(io::ErrorKind::FileTooLarge, format!("it is larger than the limit of {} MiB", MOST_BYTES >> 20))
}

/// Refuses a file past the limit without reading it.
pub(crate) fn open(path: &Path) -> io::Result<File> {
    let file = File::open(path)?;
    if file.metadata()?.len() > MOST_BYTES {
        return Err(too_large());
    }
    Ok(file)
}

pub(crate) fn read_bytes(source: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if source.take(MOST_BYTES + 1).read_to_end(&mut bytes)? as u64 > MOST_BYTES {
        return Err(too_large());
    }
    Ok(bytes)
}

pub(crate) fn read(source: impl Read, encoding: Option<&'static Encoding>) -> anyhow::Result<String> {
    let bytes = read_bytes(decoded(source, encoding))?;
    if bytes.contains(&0) {
        bail!("this is no text file; save it as plain text or as a PDF");
    }
    Ok(with_plain_line_ends(String::from_utf8(bytes).map_err(|_| not_utf8())?))
}

/// The error names the file.
pub(crate) fn read_file(path: &Path) -> anyhow::Result<String> {
    open(path).map_err(Into::into).and_then(|file| read(file, None)).with_context(|| path.display().to_string())
}

/// So that a file gives the same prompt and spans, wherever it was saved.
pub(crate) fn with_plain_line_ends(text: String) -> String {
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text }
}
