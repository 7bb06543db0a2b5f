//! From the paths on the command line to files.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, IsTerminal, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use serde_json::{Map, Value};
use tempfile::{NamedTempFile, TempPath};
use walkdir::{DirEntry, WalkDir};

use super::{Arguments, Format, is_named};
use crate::text;

const STANDARD_INPUT: &str = "-";
/// What Windows leaves in folders. Other systems hide theirs with a dot.
const LITTER: [&str; 2] = ["thumbs.db", "desktop.ini"];

pub(super) struct Source {
    pub(super) name: String,
    pub(super) kind: Kind,
    place: Place,
}

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Text,
    Jsonl,
    Csv,
    Pdf,
    /// With its MIME type.
    Picture(&'static str),
}

enum Place {
    File(PathBuf),
    /// A pipe can be read only once.
    Copy(TempPath),
}

pub(super) fn find(arguments: &Arguments, own_files: &[&Path]) -> anyhow::Result<Vec<Source>> {
    if arguments.paths.is_empty() {
        if io::stdin().is_terminal() {
            bail!("name the files or folders to read, or pipe a text in");
        }
        return Ok(vec![Source::of_pipe(io::stdin(), STANDARD_INPUT, arguments)?]);
    }
    let own_files: Vec<_> = own_files.iter().filter_map(|path| path.canonicalize().ok()).collect();
    let mut sources = Vec::new();
    for path in &arguments.paths {
        let name = path.to_string_lossy();
        if name == STANDARD_INPUT {
            sources.push(Source::of_pipe(io::stdin(), &name, arguments)?);
            continue;
        }
        let metadata = fs::metadata(path).with_context(|| name.to_string())?;
        if metadata.is_dir() {
            sources.extend(files_in(path, &own_files).map(|path| Source::of_file(path, arguments)));
        } else if metadata.is_file() {
            sources.push(Source::of_file(path.clone(), arguments));
        } else {
            sources.push(Source::of_pipe(File::open(path).with_context(|| name.to_string())?, &name, arguments)?);
        }
    }
    Ok(sources)
}

/// With the paths that cannot be entered, which become failed rows.
fn files_in(folder: &Path, own_files: &[PathBuf]) -> impl Iterator<Item = PathBuf> {
    let is_wanted = move |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy().to_lowercase();
        let is_own = || entry.path().canonicalize().is_ok_and(|path| own_files.contains(&path));
        entry.depth() == 0 || !(name.starts_with('.') || LITTER.contains(&name.as_str()) || is_own())
    };
    let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_wanted);
    entries.filter_map(|entry| match entry {
        Ok(entry) => entry.file_type().is_file().then(|| entry.into_path()),
        // A link to a folder above leads to no new file.
        Err(error) if error.loop_ancestor().is_some() => None,
        Err(error) => error.path().map(Path::to_owned),
    })
}

impl Source {
    fn of_file(path: PathBuf, arguments: &Arguments) -> Self {
        let ending = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let by_ending = match ending.as_str() {
            "jsonl" | "ndjson" => Kind::Jsonl,
            "csv" | "tsv" => Kind::Csv,
            "pdf" => Kind::Pdf,
            "png" => Kind::Picture("image/png"),
            "jpg" | "jpeg" => Kind::Picture("image/jpeg"),
            "gif" => Kind::Picture("image/gif"),
            "webp" => Kind::Picture("image/webp"),
            _ => Kind::Text,
        };
        let kind = arguments.format.map_or(by_ending, Kind::from);
        Self { name: path.to_string_lossy().into_owned(), kind, place: Place::File(path) }
    }

    fn of_pipe(mut pipe: impl Read, name: &str, arguments: &Arguments) -> anyhow::Result<Self> {
        let mut copy = NamedTempFile::new()?;
        io::copy(&mut pipe, &mut copy).with_context(|| name.to_owned())?;
        let kind = match arguments.format {
            Some(format) => format.into(),
            None if starts_with_row(copy.reopen()?, arguments) => Kind::Jsonl,
            None => Kind::Text,
        };
        Ok(Self { name: name.to_owned(), kind, place: Place::Copy(copy.into_temp_path()) })
    }

    pub(super) fn path(&self) -> &Path {
        match &self.place {
            Place::File(path) => path,
            Place::Copy(path) => path,
        }
    }
}

fn starts_with_row(file: File, arguments: &Arguments) -> bool {
    let lines = BufReader::new(text::decoded(file, arguments.encoding).take(text::MOST_BYTES)).lines();
    let first = lines.map_while(Result::ok).find(|line| !line.trim().is_empty());
    let row = first.and_then(|line| serde_json::from_str::<Map<String, Value>>(&line).ok());
    row.is_some_and(|row| row.keys().any(|key| is_named(key, &arguments.column)))
}

impl From<Format> for Kind {
    fn from(format: Format) -> Self {
        match format {
            Format::Text => Self::Text,
            Format::Jsonl => Self::Jsonl,
            Format::Csv => Self::Csv,
        }
    }
}
