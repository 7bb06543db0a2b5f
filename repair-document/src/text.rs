//! Plain text as people save it: with any byte-order mark, any line ends, and in a named encoding.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

pub use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

/// The size of the largest file that is read.
pub const MOST_BYTES: u64 = 256 << 20;

/// The bytes as UTF-8 without a byte-order mark, if they are what their mark or `encoding` says.
pub fn decoded(bytes: impl Read, encoding: Option<&'static Encoding>) -> impl Read {
    let mut decoder = DecodeReaderBytesBuilder::new();
    decoder.encoding(encoding).bom_override(true).utf8_passthru(true).strip_bom(true).build(bytes)
}

/// All of a text, with `\n` for each line end.
///
/// # Errors
///
/// If it cannot be read, is larger than [`MOST_BYTES`], or is no text in that encoding.
pub fn read(source: impl Read, encoding: Option<&'static Encoding>) -> io::Result<String> {
    let bytes = read_bytes(decoded(source, encoding))?;
    if bytes.contains(&0) {
        return Err(io::Error::new(ErrorKind::InvalidData, "this is no text file; save it as plain text or as a PDF"));
    }
    Ok(with_plain_line_ends(from_utf8(&bytes)?))
}

/// The bytes as text.
///
/// # Errors
///
/// If they are not UTF-8. The message says what to do.
pub fn from_utf8(bytes: &[u8]) -> io::Result<&str> {
    let message = "this is not UTF-8 text; save it as UTF-8, or name its encoding";
    str::from_utf8(bytes).map_err(|_| io::Error::new(ErrorKind::InvalidData, message))
}

/// The text with `\n` for each line end, so that it gives the same prompt and spans wherever it was saved.
pub fn with_plain_line_ends(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// The error for what is larger than [`MOST_BYTES`].
pub fn too_large() -> io::Error {
    io::Error::new(ErrorKind::FileTooLarge, format!("it is larger than the limit of {} MiB", MOST_BYTES >> 20))
}

/// Refuses a file past the limit without reading it.
pub(crate) fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    if file.metadata()?.len() > MOST_BYTES {
        return Err(too_large());
    }
    read_bytes(file)
}

pub(crate) fn read_bytes(source: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if source.take(MOST_BYTES + 1).read_to_end(&mut bytes)? as u64 > MOST_BYTES {
        return Err(too_large());
    }
    Ok(bytes)
}
