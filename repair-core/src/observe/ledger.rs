//! A file of records, one a line.

use std::collections::VecDeque;
use std::fs::{File, OpenOptions};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use super::record::FORMAT;
use super::{Observation, Observer, Record};
use crate::repair::report::{Error, ErrorKind};
use crate::util::file::LostWrites;

/// Cannot occur inside a row, whose strings have their quotes escaped.
const ROW_START: &[u8] = br#"{"version":"#;

/// Appends a [`Record`] for each extraction to a JSON Lines file. Clones, tasks and processes may share the file,
/// and `cat` merges the ledgers of several machines.
///
/// ```no_run
/// use repair_core::observe::{Ledger, Summary};
///
/// # fn run(extractor: repair_core::Extractor) -> std::io::Result<()> {
/// let extractor = extractor.observer(Ledger::open("ledger.jsonl")?);
/// // Later, anywhere:
/// println!("{}", Ledger::read("ledger.jsonl")?.collect::<Result<Summary, _>>()?);
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
pub struct Ledger {
    file: Arc<Mutex<File>>,
    keeps_cases: bool,
    lost: LostWrites,
}

impl Ledger {
    /// Opens a ledger to append to, and creates it if need be, private to the user.
    ///
    /// # Errors
    ///
    /// If the file cannot be opened for writing, or holds something other than a ledger.
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let mut file = options.read(true).append(true).create(true).open(path)?;
        if file.metadata()?.len() > 0
            && let Some(Err(error)) = Rows::new(BufReader::new(&file)).next()
        {
            return Err(error);
        }
        let mut last = [b'\n'];
        if file.metadata()?.len() > 0 {
            file.seek(SeekFrom::End(-1))?;
            file.read_exact(&mut last)?;
        }
        if last != [b'\n'] {
            file.write_all(b"\n")?;
        }
        Ok(Self { file: Arc::new(Mutex::new(file)), keeps_cases: false, lost: LostWrites::default() })
    }

    /// The rows that it could not write as an observer, as on a full disk.
    pub fn lost_writes(&self) -> LostWrites {
        self.lost.clone()
    }

    /// Keeps the input and replies of failed extractions, through the redaction function. `sensitive` does not mask them.
    #[must_use]
    pub fn keep_failed_cases(mut self) -> Self {
        self.keeps_cases = true;
        self
    }

    /// Writes a row, in one call to the system.
    ///
    /// # Errors
    ///
    /// If the write fails.
    pub fn append(&self, record: &Record) -> io::Result<()> {
        let mut line = serde_json::to_vec(record)?;
        line.push(b'\n');
        self.file.lock().unwrap_or_else(PoisonError::into_inner).write_all(&line)
    }

    /// The rows of a ledger, read as they are asked for.
    ///
    /// # Errors
    ///
    /// If the file cannot be opened.
    pub fn read(path: impl AsRef<Path>) -> io::Result<Rows> {
        File::open(path).map(|file| Rows::new(BufReader::new(file)))
    }
}

/// A row that cannot be written is a `tracing` warning, and counts among the [lost writes](Ledger::lost_writes).
impl Observer for Ledger {
    fn observe(&self, seen: &Observation<'_>) {
        let written = match seen.error().map(Error::kind) {
            // A screen may have stopped the input for what it holds.
            Some(ErrorKind::Screened | ErrorKind::Cancelled) => self.append(seen.record()),
            Some(_) if self.keeps_cases => self.append(&Record { case: Some(seen.case()), ..seen.record().clone() }),
            _ => self.append(seen.record()),
        };
        if let Err(error) = written {
            tracing::warn!(%error, "a ledger row was lost");
            self.lost.add(&error);
        }
    }
}

/// The records of a ledger. A torn row is passed over and counted; a row of a later release is an error,
/// and so is a file in which no row can be read.
#[derive(Debug)]
pub struct Rows<R = BufReader<File>> {
    reader: Option<R>,
    line: Vec<u8>,
    found: VecDeque<io::Result<Record>>,
    damaged: u64,
    has_row: bool,
    /// Why the first whole line was no row.
    first_fault: Option<String>,
    lines: u64,
}

#[derive(serde::Deserialize)]
struct Versioned {
    version: u32,
}

impl<R: BufRead> Rows<R> {
    /// Reads rows from any source, such as a decompressor.
    pub fn new(reader: R) -> Self {
        Self {
            reader: Some(reader),
            line: Vec::new(),
            found: VecDeque::new(),
            damaged: 0,
            has_row: false,
            first_fault: None,
            lines: 0,
        }
    }

    /// How many torn or unreadable rows have been passed over so far.
    pub fn damaged(&self) -> u64 {
        self.damaged
    }

    /// A torn row has no line break, so the next row may stand on its line.
    fn split_line(&mut self) {
        self.lines += 1;
        let line = self.line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.line);
        let rows = match parse(line) {
            Some(row) => vec![Some(row)],
            None => pieces(line).map(parse).collect(),
        };
        for row in rows {
            self.has_row |= row.is_some();
            self.damaged += u64::from(row.is_none());
            self.found.extend(row);
        }
        if !self.has_row && self.first_fault.is_none() {
            self.first_fault = fault_of(line).map(|fault| format!("line {} {fault}", self.lines));
        }
    }

    fn end(&mut self) -> Option<io::Error> {
        self.reader = None;
        if self.has_row {
            return None;
        }
        let message = format!("no row of the ledger can be read: {}", self.first_fault.take()?);
        Some(io::Error::new(io::ErrorKind::InvalidData, message))
    }
}

fn pieces(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    let ends = memchr::memmem::find_iter(line, ROW_START).chain([line.len()]);
    let pieces = ends.scan(0, |start, end| Some(line[std::mem::replace(start, end)..end].trim_ascii()));
    pieces.filter(|piece| !piece.is_empty())
}

/// `None` for a line that is blank or only cut short, as a crash leaves it.
fn fault_of(line: &[u8]) -> Option<String> {
    if line.starts_with(&[0xff, 0xfe]) || line.starts_with(&[0xfe, 0xff]) {
        return Some("is in UTF-16; save the file as UTF-8".into());
    }
    let error = serde_json::from_slice::<Record>(line.trim_ascii()).err()?;
    (!error.is_eof()).then(|| format!("is not a row ({error})"))
}

/// `None` for a torn row.
fn parse(row: &[u8]) -> Option<io::Result<Record>> {
    let (version, record) = match serde_json::from_slice::<Record>(row) {
        Ok(record) => (record.version, Some(record)),
        Err(_) => (serde_json::from_slice::<Versioned>(row).ok()?.version, None),
    };
    match FORMAT.check(version) {
        Ok(()) => record.map(Ok),
        Err(message) => Some(Err(io::Error::new(io::ErrorKind::InvalidData, message))),
    }
}

impl<R: BufRead> Iterator for Rows<R> {
    type Item = io::Result<Record>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.found.is_empty() {
            self.line.clear();
            match self.reader.as_mut()?.read_until(b'\n', &mut self.line) {
                Ok(0) => return self.end().map(Err),
                Ok(_) => self.split_line(),
                Err(error) => {
                    self.reader = None;
                    return Some(Err(error));
                }
            }
        }
        self.found.pop_front()
    }
}
