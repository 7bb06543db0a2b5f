//! The inputs: files, folders, standard input, and the rows of JSONL and CSV files.

mod columns;
mod files;
mod lines;
mod live;
mod table;

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use repair_core::{Digest, Document, Reader};
use repair_document::text::{self, Encoding};

use self::columns::Columns;
use self::files::{InputFile, STANDARD_INPUT};
pub(crate) use self::live::Live;
use crate::error::{At, Error, Result, Setting};
use crate::own_files::with_resolved_folder;
use crate::row::Failure;

/// Where a job's documents come from, and how they are read. A list of paths converts into one.
///
/// A path may be a document, a JSONL or CSV file with a document in each row, a folder of those, or `-` for standard input.
#[derive(Clone, Debug)]
pub struct Inputs {
    paths: Vec<PathBuf>,
    columns: Columns,
    format: Option<Format>,
    encoding: Option<&'static Encoding>,
    reader: Reader,
}

/// How a file is read, whatever its name ends in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// One document of plain text.
    Text,
    /// A document in each line.
    Jsonl,
    /// A document in each row.
    Csv,
}

impl Inputs {
    /// These paths, with the default settings.
    pub fn new(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let paths = paths.into_iter().map(|path| path.as_ref().to_owned()).collect();
        Self { paths, columns: Columns::default(), format: None, encoding: None, reader: Reader::default() }
    }

    /// Names the column or key that holds a row's text. The default is `text`.
    #[must_use]
    pub fn column(mut self, name: impl Into<String>) -> Self {
        self.columns.text = name.into();
        self
    }

    /// Names the column or key that holds a row's id. The default is `id`.
    #[must_use]
    pub fn id_column(mut self, name: impl Into<String>) -> Self {
        self.columns.id = Some(name.into());
        self
    }

    /// Names each row by its file and its number, for rows that have no id.
    #[must_use]
    pub fn number_rows(mut self) -> Self {
        self.columns.id = None;
        self
    }

    /// Reads every file as this, whatever its name ends in.
    #[must_use]
    pub fn format(mut self, format: Format) -> Self {
        self.format = Some(format);
        self
    }

    /// Sets the encoding of texts and files of rows that have no byte-order mark. The default is UTF-8.
    #[must_use]
    pub fn encoding(mut self, encoding: &'static Encoding) -> Self {
        self.encoding = Some(encoding);
        self
    }

    /// Opens documents with this reader.
    #[must_use]
    pub fn reader(mut self, reader: Reader) -> Self {
        self.reader = reader;
        self
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &Path> {
        self.paths.iter().map(PathBuf::as_path)
    }

    fn with_encoding_in_reader(mut self) -> Self {
        if let Some(encoding) = self.encoding {
            self.reader = self.reader.encoding(encoding);
        }
        self
    }

    pub(crate) fn reader_digest(&self) -> Digest {
        self.reader.digest()
    }
}

impl<P: AsRef<Path>, const N: usize> From<[P; N]> for Inputs {
    fn from(paths: [P; N]) -> Self {
        Self::new(paths)
    }
}

impl<P: AsRef<Path>> From<Vec<P>> for Inputs {
    fn from(paths: Vec<P>) -> Self {
        Self::new(paths)
    }
}

/// One document of a job.
#[derive(Debug)]
#[non_exhaustive]
pub struct Entry {
    /// Its path, or its id in a file of rows.
    pub id: String,
    /// The document, or why it could not be read.
    pub document: std::result::Result<Document, Failure>,
}

/// The files that the paths stand for. They are gone through several times, and never held in memory.
pub(crate) struct Found {
    files: Vec<Arc<InputFile>>,
    inputs: Inputs,
}

pub(crate) enum Source {
    Found(Arc<Found>),
    Live(Live),
}

/// A document that is not read yet.
pub(crate) struct Unread {
    pub(crate) id: String,
    /// The same for every spelling of its path.
    pub(crate) key: Digest,
    content: Content,
}

enum Content {
    File(Arc<InputFile>, Reader),
    Row(std::result::Result<String, Failure>),
}

/// A row of a JSONL or CSV file.
struct InputRow {
    /// `None` if the rows are to be numbered.
    id: Option<String>,
    text: std::result::Result<String, Failure>,
}

type Visitor<'a> = &'a mut dyn FnMut(InputRow) -> Result<()>;

/// The digest of each document by its key. It is `None` for one that cannot be read.
pub(crate) type Survey = HashMap<Digest, Option<Digest>>;

impl Found {
    /// A pipe of which `start` has been read already.
    fn of_standard_input(inputs: Inputs, start: Vec<u8>) -> Result<Self> {
        let inputs = inputs.with_encoding_in_reader();
        let file = InputFile::of_pipe(io::Cursor::new(start).chain(io::stdin()), STANDARD_INPUT.into(), &inputs)?;
        Ok(Self { files: vec![Arc::new(file)], inputs })
    }

    /// `own_files` are the run's other files, which a folder of inputs may hold too.
    pub(crate) fn new(inputs: Inputs, own_files: &[&Path]) -> Result<Self> {
        let inputs = inputs.with_encoding_in_reader();
        Ok(Self { files: files::find(&inputs, own_files)?.into_iter().map(Arc::new).collect(), inputs })
    }

    /// Fails at the first mistake in a file of rows. Rows are hashed only `with_digests`.
    pub(crate) fn survey(&self, with_digests: bool) -> Result<Survey> {
        let mut survey = Survey::new();
        self.for_each(|unread| {
            if survey
                .insert(unread.key, (with_digests || unread.is_file()).then(|| unread.digest()).flatten())
                .is_some()
            {
                return Err(Error::new(format_args!(
                    "duplicate id {:?}; each input needs an id of its own",
                    unread.id
                )));
            }
            Ok(())
        })?;
        if survey.is_empty() {
            return Err(Error::new("the inputs hold no document"));
        }
        Ok(survey)
    }

    /// The key and the id of each file that is one document.
    pub(crate) fn single_files(&self) -> impl Iterator<Item = (Digest, &str)> {
        let single = self.files.iter().filter(|file| matches!(file.format, Some(Format::Text) | None));
        single.map(|file| (Digest::of(&file.key), file.name.as_str()))
    }

    pub(crate) fn for_each(&self, mut visit: impl FnMut(Unread) -> Result<()>) -> Result<()> {
        for file in &self.files {
            let read = match file.format {
                Some(Format::Jsonl) => lines::read,
                Some(Format::Csv) => table::read,
                Some(Format::Text) | None => {
                    let content = Content::File(Arc::clone(file), self.inputs.reader.clone());
                    visit(Unread { id: file.name.clone(), key: Digest::of(&file.key), content })?;
                    continue;
                }
            };
            let mut number = 0;
            let mut visit_row = |row: InputRow| {
                number += 1;
                let key = row.id.as_ref().map_or_else(|| Digest::of(format!("{}:{number}", file.key)), Digest::of);
                let id = row.id.unwrap_or_else(|| format!("{}:{number}", file.name));
                visit(Unread { id, key, content: Content::Row(row.text) })
            };
            let opened = File::open(file.path()).at(&file.name)?;
            read(&mut text::decoded(opened, self.inputs.encoding), &self.inputs.columns, &mut visit_row)
                .at(&file.name)?;
        }
        Ok(())
    }
}

/// The key of the input that an earlier row is about, under whatever spelling of its path.
pub(crate) fn key_in(survey: &Survey, id: &str) -> Option<Digest> {
    let as_path = || Some(Digest::of(files::escaped(&with_resolved_folder(Path::new(id)).ok()?)));
    let is_known = |key: &Digest| survey.contains_key(key);
    Some(Digest::of(id)).filter(is_known).or_else(|| as_path().filter(is_known))
}

impl Unread {
    pub(crate) fn is_file(&self) -> bool {
        matches!(self.content, Content::File(..))
    }

    /// With a picture of each page, and the file's full path unless it was a row or came through a pipe.
    pub(crate) fn read_for_review(mut self) -> (Entry, Option<String>) {
        let mut path = None;
        if let Content::File(file, reader) = &mut self.content {
            *reader = reader.clone().draw_pages();
            path = Some(file.key.clone()).filter(|key| Path::new(key).is_file());
        }
        (self.read(), path)
    }

    pub(crate) fn read(self) -> Entry {
        let document = match self.content {
            Content::File(file, reader) if file.format.is_some() => {
                reader.open_text(file.path()).map(Document::from).map_err(Failure::from)
            }
            Content::File(file, reader) => reader.open(file.path()).map_err(Failure::from),
            Content::Row(text) => text.map(Document::from),
        };
        let is_empty = |document: &Document| document.text().trim().is_empty() && document.media().is_empty();
        let document = match document {
            Ok(document) if is_empty(&document) => Err(Failure::unreadable("it is empty")),
            other => other,
        };
        Entry { id: self.id, document }
    }

    fn digest(&self) -> Option<Digest> {
        match &self.content {
            Content::File(file, reader) if file.format.is_some() => reader.open_text(file.path()).ok().map(Digest::of),
            Content::File(file, reader) => reader.digest_of(file.path()).ok(),
            Content::Row(text) => text.as_ref().ok().map(Digest::of),
        }
    }
}

fn as_text(bytes: &[u8]) -> Result<&str> {
    text::from_utf8(bytes).map_err(|error| Error::from(error).mended_by(Setting::Encoding))
}
