//! The inputs: files, folders, standard input, and the rows of JSONL and CSV files.

mod document;
mod lines;
mod sources;
mod table;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use encoding_rs::Encoding;

pub(crate) use self::document::{Content, Document, Remarks};
use self::sources::{Kind, Source};
use crate::digest::Digest;
use crate::row::Failure;
use crate::text;

const HEADING: &str = "Inputs";

#[derive(Clone, clap::Args)]
#[group(id = "input_arguments")]
pub(crate) struct Arguments {
    /// Text, Markdown, PDF or picture files; JSONL or CSV files with a document in each row; folders of those; or - for
    /// standard input
    #[arg(value_name = "INPUT")]
    paths: Vec<PathBuf>,
    /// The column or key that holds a row's text
    #[arg(long, value_name = "NAME", default_value = "text", help_heading = HEADING)]
    column: String,
    /// The column or key that holds a row's id
    #[arg(long, value_name = "NAME", default_value = "id", help_heading = HEADING)]
    id_column: String,
    /// For rows without an id: names each by its file and number
    #[arg(long, conflicts_with = "id_column", help_heading = HEADING)]
    number_rows: bool,
    /// Reads every input as this, whatever its name ends in
    #[arg(long, help_heading = HEADING)]
    format: Option<Format>,
    /// Of text without a byte-order mark, such as windows-1252 [default: utf-8]
    #[arg(long, value_name = "NAME", value_parser = text::encoding_named, help_heading = HEADING)]
    encoding: Option<&'static Encoding>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Jsonl,
    Csv,
}

/// They are gone through several times, and never held in memory.
pub(crate) struct Inputs {
    sources: Vec<Source>,
    arguments: Arguments,
}

/// An input whose content is not read yet.
pub(crate) struct Entry<'a> {
    pub(crate) id: String,
    origin: Origin<'a>,
}

enum Origin<'a> {
    File(&'a Source, Option<&'static Encoding>),
    Row(Result<String, Failure>),
}

/// A row of a JSONL or CSV file.
struct Record {
    /// `None` if the rows are to be numbered.
    id: Option<String>,
    text: Result<String, Failure>,
}

type Visitor<'a> = &'a mut dyn FnMut(Record) -> anyhow::Result<()>;

impl Inputs {
    /// `own_files` are the run's other files, which a folder of inputs may hold too.
    pub(crate) fn find(arguments: &Arguments, own_files: &[&Path]) -> anyhow::Result<Self> {
        Ok(Self { sources: sources::find(arguments, own_files)?, arguments: arguments.clone() })
    }

    /// Gives the ids, or the first mistake in a file of rows.
    pub(crate) fn survey(&self) -> anyhow::Result<HashSet<Digest>> {
        let mut ids = HashSet::new();
        self.for_each(|entry| {
            if !ids.insert(Digest::of(&entry.id)) {
                bail!("duplicate id {:?}; each input needs an id of its own", entry.id);
            }
            Ok(())
        })?;
        if ids.is_empty() {
            bail!("the inputs hold no document");
        }
        Ok(ids)
    }

    pub(crate) fn for_each(&self, mut visit: impl FnMut(Entry<'_>) -> anyhow::Result<()>) -> anyhow::Result<()> {
        let encoding = self.arguments.encoding;
        for source in &self.sources {
            let read = match source.kind {
                Kind::Jsonl => lines::read,
                Kind::Csv => table::read,
                _ => {
                    visit(Entry { id: source.name.clone(), origin: Origin::File(source, encoding) })?;
                    continue;
                }
            };
            let file = std::fs::File::open(source.path()).with_context(|| source.name.clone())?;
            let mut number = 0;
            let mut visit_record = |record: Record| {
                number += 1;
                let id = record.id.unwrap_or_else(|| format!("{}:{number}", source.name));
                visit(Entry { id, origin: Origin::Row(record.text) })
            };
            read(&mut text::decoded(file, encoding), &self.arguments, &mut visit_record)
                .with_context(|| source.name.clone())?;
        }
        Ok(())
    }
}

impl Entry<'_> {
    pub(crate) fn read(self) -> Document {
        let content = match self.origin {
            Origin::File(source, encoding) => Content::of_file(source, encoding),
            Origin::Row(text) => text.and_then(Content::of_text),
        };
        Document { id: self.id, content }
    }
}

impl Arguments {
    /// The places of the id and the text among `names`. No id is needed if the rows are numbered.
    fn columns(&self, names: &[&str]) -> anyhow::Result<(Option<usize>, usize)> {
        let text = position(names, &self.column, "name another with --column")?;
        if self.number_rows {
            return Ok((None, text));
        }
        Ok((Some(position(names, &self.id_column, "name another with --id-column, or use --number-rows")?), text))
    }
}

fn is_named(name: &str, wanted: &str) -> bool {
    name == wanted || name.trim().to_lowercase() == wanted.trim().to_lowercase()
}

fn position(names: &[&str], wanted: &str, advice: &str) -> anyhow::Result<usize> {
    let mut places: Vec<_> = (0..names.len()).filter(|place| is_named(names[*place], wanted)).collect();
    if places.len() > 1 {
        places.retain(|place| names[*place] == wanted);
        if places.len() != 1 {
            bail!("there is more than one column {wanted:?}");
        }
    }
    places.pop().with_context(|| {
        let shown: Vec<String> = names.iter().take(20).map(|name| name.chars().take(40).collect()).collect();
        format!("there is no column {wanted:?} among {shown:?}; {advice}")
    })
}
