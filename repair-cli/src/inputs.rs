//! The flags that say where the documents are, and how they are read.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{Context, bail};
use repair_core::Reader;
use repair_job::{Encoding, Inputs};

const HEADING: &str = "Inputs";

#[derive(clap::Args)]
#[group(id = "input_arguments")]
pub(crate) struct Arguments {
    /// Documents; JSONL or CSV files with a document in each row; folders of those; or - for standard input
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
    #[command(flatten)]
    pub(crate) reading: Reading,
}

#[derive(clap::Args)]
pub(crate) struct Reading {
    /// Of text without a byte-order mark, such as windows-1252 [default: utf-8]
    #[arg(long, value_name = "NAME", value_parser = encoding_named, help_heading = HEADING)]
    encoding: Option<&'static Encoding>,
    /// Of scans, as Tesseract names it, such as deu or eng+fra [default: eng]
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    ocr_language: Option<String>,
    /// Gives the model each PDF itself, beside its text
    #[arg(long, help_heading = HEADING)]
    send_files: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Jsonl,
    Csv,
}

impl Arguments {
    pub(crate) fn inputs(&self) -> anyhow::Result<Inputs> {
        if self.paths.is_empty() && io::stdin().is_terminal() {
            bail!("name the files or folders to read, or pipe a text in");
        }
        let mut inputs = if self.paths.is_empty() { Inputs::new(["-"]) } else { Inputs::new(&self.paths) };
        inputs = inputs.column(&self.column).reader(self.reading.reader());
        inputs = if self.number_rows { inputs.number_rows() } else { inputs.id_column(&self.id_column) };
        if let Some(encoding) = self.reading.encoding {
            inputs = inputs.encoding(encoding);
        }
        Ok(match self.format {
            None => inputs,
            Some(Format::Text) => inputs.format(repair_job::Format::Text),
            Some(Format::Jsonl) => inputs.format(repair_job::Format::Jsonl),
            Some(Format::Csv) => inputs.format(repair_job::Format::Csv),
        })
    }
}

impl Reading {
    pub(crate) fn reader(&self) -> Reader {
        let mut reader = Reader::default();
        if let Some(encoding) = self.encoding {
            reader = reader.encoding(encoding);
        }
        if let Some(language) = &self.ocr_language {
            reader = reader.ocr_language(language);
        }
        if self.send_files {
            reader = reader.send_files();
        }
        reader
    }
}

fn encoding_named(label: &str) -> anyhow::Result<&'static Encoding> {
    Encoding::for_label(label.as_bytes()).context("expected a name such as windows-1252 or shift_jis")
}

/// A schema, a reply or labelled rows. The error names the file.
pub(crate) fn read_text(path: &std::path::Path) -> anyhow::Result<String> {
    Reader::default().open_text(path).with_context(|| path.display().to_string())
}
