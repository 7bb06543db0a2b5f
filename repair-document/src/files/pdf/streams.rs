//! Measures a PDF's compressed streams before they are parsed, since the parser inflates without a limit, and passes over
//! damage in silence.

use std::io;

use flate2::{Decompress, FlushDecompress, Status};
use memchr::memmem;

use crate::files::limits;

/// A stream may be compressed several times over.
const MOST_LAYERS: usize = 4;
/// What a writer leaves that flushes a stream and does not end it.
const FLUSH: &[u8] = &[0, 0, 0xff, 0xff];

#[derive(Default)]
pub(super) struct Survey {
    /// In bytes, once inflated.
    pub(super) largest: usize,
    pub(super) has_damage: bool,
}

pub(super) fn survey(file: &[u8]) -> io::Result<Survey> {
    let mut survey = Survey::default();
    let mut buffer = vec![0; 64 << 10];
    let mut inflater = Decompress::new(false);
    let mut rest = file;
    while let Some(keyword) = memmem::find(rest, b"stream") {
        let follows_dictionary = rest[..keyword].trim_ascii_end().ends_with(b">>");
        rest = &rest[keyword + b"stream".len()..];
        if follows_dictionary {
            let (data, after) = rest.split_at(memmem::find(rest, b"endstream").unwrap_or(rest.len()));
            survey.largest = survey.largest.max(data.len());
            survey.inflate(data.trim_ascii_start(), &mut inflater, &mut buffer, 0)?;
            rest = after;
        }
    }
    // Encrypted bytes may look like a stream's start by chance.
    survey.has_damage = survey.has_damage && memmem::find(file, b"/Encrypt").is_none();
    Ok(survey)
}

impl Survey {
    fn inflate(&mut self, data: &[u8], inflater: &mut Decompress, buffer: &mut [u8], layer: usize) -> io::Result<()> {
        if !is_compressed(data) || layer == MOST_LAYERS {
            return Ok(());
        }
        // Without the header, so that a wrong checksum, which viewers ignore, is no damage.
        let body = &data[2..];
        inflater.reset(false);
        let mut inner = Vec::new();
        loop {
            let [read, written] = [inflater.total_in(), inflater.total_out()].map(|count| count as usize);
            let status = inflater.decompress(&body[read..], buffer, FlushDecompress::None);
            let total = inflater.total_out() as usize;
            if total > limits::INFLATED_BYTES {
                return Err(limits::too_much_inflated());
            }
            let fresh = &buffer[..total - written];
            if !inner.is_empty() || (written == 0 && is_compressed(fresh)) {
                inner.extend_from_slice(fresh);
            }
            self.largest = self.largest.max(total);
            let is_stuck = fresh.is_empty() && inflater.total_in() as usize == read;
            match status {
                Ok(Status::StreamEnd) => break,
                Ok(_) if !is_stuck => {}
                _ => {
                    let is_flushed = memmem::find(&body[body.len().saturating_sub(12)..], FLUSH).is_some();
                    self.has_damage |= layer == 0 && !is_flushed;
                    break;
                }
            }
        }
        self.inflate(&inner, inflater, buffer, layer + 1)
    }
}

/// By the two bytes that zlib starts with.
fn is_compressed(data: &[u8]) -> bool {
    matches!(data, [method @ (0x48 | 0x58 | 0x68 | 0x78), flags, _, ..]
        if flags & 0x20 == 0 && u16::from_be_bytes([*method, *flags]).is_multiple_of(31))
}
