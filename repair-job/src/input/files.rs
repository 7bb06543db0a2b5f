//! From the given paths to files.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use repair_document::text;
use serde_json::{Map, Value};
use tempfile::{NamedTempFile, TempPath};
use walkdir::{DirEntry, WalkDir};

use super::columns::is_named;
use super::{Format, Inputs, Setting, table};
use crate::error::{At, Result};
use crate::own_files::{resolved, with_resolved_folder};

pub(super) const STANDARD_INPUT: &str = "-";
/// What Windows leaves in folders. Other systems hide theirs with a dot.
const LITTER: [&str; 2] = ["thumbs.db", "desktop.ini"];

pub(super) struct InputFile {
    /// The path as it was given.
    pub(super) name: String,
    /// The same for every spelling of the path.
    pub(super) key: String,
    /// `None` for one document of any kind.
    pub(super) format: Option<Format>,
    location: Location,
}

enum Location {
    File(PathBuf),
    /// A pipe can be read only once.
    Copy(TempPath),
}

pub(super) fn find(inputs: &Inputs, own_files: &[&Path]) -> Result<Vec<InputFile>> {
    let own_files: Vec<_> = own_files.iter().filter_map(|path| resolved(path).ok()).collect();
    let mut files = Vec::new();
    for path in &inputs.paths {
        let name = escaped(path);
        if name == STANDARD_INPUT {
            files.push(InputFile::of_pipe(io::stdin(), name, inputs)?);
            continue;
        }
        let metadata = fs::metadata(path).at(&name)?;
        if metadata.is_dir() {
            files.extend(files_in(path, &own_files).map(|path| InputFile::in_folder(path, inputs)));
        } else if metadata.is_file() {
            files.push(InputFile::new(path.clone(), inputs));
        } else {
            files.push(InputFile::of_pipe(File::open(path).at(&name)?, name, inputs)?);
        }
    }
    let mut seen = HashSet::new();
    files.retain(|file| seen.insert(file.key.clone()));
    Ok(files)
}

/// With the paths that cannot be entered, which become failed rows.
fn files_in(folder: &Path, own_files: &[PathBuf]) -> impl Iterator<Item = PathBuf> {
    let is_wanted = move |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy().to_lowercase();
        // Office keeps a lock file beside each open document.
        let is_litter = name.starts_with('.') || name.starts_with("~$") || LITTER.contains(&name.as_str());
        let is_own = || entry.path().canonicalize().is_ok_and(|path| own_files.contains(&path));
        entry.depth() == 0 || !(is_litter || is_own())
    };
    let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_wanted);
    entries.filter_map(|entry| match entry {
        Ok(entry) => entry.file_type().is_file().then(|| entry.into_path()),
        // A link to a folder above leads to no new file.
        Err(error) if error.loop_ancestor().is_some() => None,
        Err(error) => error.path().map(Path::to_owned),
    })
}

/// The path as text, with each byte that is not UTF-8 as an escape, so that different paths stay different.
pub(super) fn escaped(path: &Path) -> String {
    let chunks = path.as_os_str().as_encoded_bytes().utf8_chunks();
    chunks.map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii())).collect()
}

impl InputFile {
    fn new(path: PathBuf, inputs: &Inputs) -> Self {
        let by_ending = match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "jsonl" | "ndjson" => Some(Format::Jsonl),
            "csv" | "tsv" => Some(Format::Csv),
            _ => None,
        };
        let key = escaped(&with_resolved_folder(&path).unwrap_or_else(|_| path.clone()));
        Self { name: escaped(&path), key, format: inputs.format.or(by_ending), location: Location::File(path) }
    }

    /// In a folder, a table or JSONL file that has no column of texts is one document, such as a price list.
    fn in_folder(path: PathBuf, inputs: &Inputs) -> Self {
        let mut file = Self::new(path, inputs);
        let has_texts = match (inputs.format, file.format) {
            (None, Some(Format::Jsonl)) => starts_with_row(file.path(), inputs),
            (None, Some(Format::Csv)) => has_column_of_texts(file.path(), inputs),
            _ => true,
        };
        if !has_texts {
            file.format = Some(Format::Text);
        }
        file
    }

    pub(super) fn of_pipe(mut pipe: impl Read, name: String, inputs: &Inputs) -> Result<Self> {
        let mut copy = NamedTempFile::new()?;
        io::copy(&mut pipe, &mut copy).at(&name)?;
        let format = inputs.format.or_else(|| starts_with_row(copy.path(), inputs).then_some(Format::Jsonl));
        Ok(Self { key: name.clone(), name, format, location: Location::Copy(copy.into_temp_path()) })
    }

    pub(super) fn path(&self) -> &Path {
        match &self.location {
            Location::File(path) => path,
            Location::Copy(path) => path,
        }
    }
}

fn starts_with_row(path: &Path, inputs: &Inputs) -> bool {
    let Ok(file) = File::open(path) else { return false };
    let lines = BufReader::new(text::decoded(file, inputs.encoding).take(text::MOST_BYTES)).lines();
    let first = lines.map_while(io::Result::ok).find(|line| !line.trim().is_empty());
    first.is_some_and(|line| is_row(line.as_bytes(), inputs))
}

pub(super) fn is_row(line: &[u8], inputs: &Inputs) -> bool {
    let row = serde_json::from_slice::<Map<String, Value>>(line);
    row.is_ok_and(|row| row.keys().any(|key| is_named(key, &inputs.columns.text)))
}

fn has_column_of_texts(path: &Path, inputs: &Inputs) -> bool {
    let Ok(file) = File::open(path) else { return false };
    let header = table::read_header(&mut text::decoded(file, inputs.encoding), &inputs.columns);
    header.err().is_none_or(|error| error.setting() == Some(Setting::IdColumn))
}
