//! Where the rows go.

mod columns;
mod earlier;
mod formulas;
mod resume;
mod sheet;
mod table;
mod view;
mod workbook;

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use repair_core::Schema;

pub(crate) use self::resume::Resume;
use self::resume::replaced_rows_of;
use self::sheet::Sheet;
use self::table::Table;
use self::view::{Layout, View, rows_beside};
use crate::error::{At, Error, Result};
use crate::row::Row;

pub(crate) struct Output {
    format: Format,
    /// For a writer that is given the items of a list, in place of the rows.
    items: Option<Sheet>,
    sink: Box<dyn Write + Send>,
    view: Option<View>,
    /// For its errors.
    name: String,
}

enum Format {
    Lines,
    Table(Box<Table>),
}

/// What a file's name, and the choice of a list, ask for.
pub(crate) struct Destination {
    path: PathBuf,
    /// The file that takes each row as it comes, and that a later run goes on from.
    pub(crate) rows: PathBuf,
    format: Format,
    layout: Option<Layout>,
}

impl Destination {
    pub(crate) fn new(path: &Path, schema: &Schema, list: Option<&str>) -> Result<Self> {
        let items = list.map(|list| Sheet::of_items(schema, list)).transpose()?;
        let ending = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let delimiter = if ending == "tsv" { b'\t' } else { b',' };
        let (format, layout) = match (ending.as_str(), items) {
            ("jsonl" | "ndjson" | "", None) => (Format::Lines, None),
            ("csv" | "tsv", None) => (Format::Table(Table::new(schema, delimiter).into()), None),
            ("csv" | "tsv", Some(items)) => (Format::Lines, Some(Layout::Items(items, delimiter))),
            ("xlsx", None) => (Format::Lines, Some(Layout::Workbook(Sheet::all(schema)))),
            ("xlsx", Some(items)) => (Format::Lines, Some(Layout::Workbook(vec![items]))),
            (_, None) => return Err(Error::new("its name must end in .jsonl, .csv, .tsv or .xlsx")).at(path.display()),
            (_, Some(_)) => {
                return Err(Error::new("a table of items must end in .csv, .tsv or .xlsx")).at(path.display());
            }
        };
        let rows = if layout.is_some() { rows_beside(path) } else { path.to_owned() };
        Ok(Self { path: path.to_owned(), rows, format, layout })
    }

    /// All that a run may write there.
    pub(crate) fn files(&self) -> [PathBuf; 3] {
        [self.path.clone(), self.rows.clone(), replaced_rows_of(&self.rows)]
    }

    pub(crate) fn has_earlier_rows(&self) -> bool {
        self.rows.metadata().is_ok_and(|file| file.len() > 0)
    }

    /// Finds out which earlier rows hold, and changes nothing.
    pub(crate) fn look(mut self, resume: &mut Resume<'_>) -> Result<()> {
        if !self.has_earlier_rows() {
            return Ok(());
        }
        resume.look(&self.rows, &mut self.format).at(self.rows.display())
    }

    /// Goes on with the file of an earlier run, if there is one.
    pub(crate) fn open(self, resume: &mut Resume<'_>) -> Result<Output> {
        let Self { path, rows, mut format, layout } = self;
        let view = layout.map(|layout| View::open(&path, layout)).transpose()?;
        let mut open = || {
            if fs::metadata(&rows).is_ok_and(|metadata| !metadata.is_file()) {
                let mut device = File::options().write(true).open(&rows)?;
                device.write_all(&format.header()?)?;
                return Ok(device);
            }
            resume.rewrite(&rows, &mut format)
        };
        let file = open().at(rows.display())?;
        Ok(Output { format, items: None, sink: Box::new(file), view, name: rows.display().to_string() })
    }
}

impl Output {
    /// JSONL, or CSV for the items of a list.
    pub(crate) fn to_writer(mut sink: Box<dyn Write + Send>, schema: &Schema, list: Option<&str>) -> Result<Self> {
        let items = list.map(|list| Sheet::of_items(schema, list)).transpose()?;
        if let Some(items) = &items {
            sink.write_all(&items.csv_header(b',')?)?;
        }
        Ok(Self { format: Format::Lines, items, sink, view: None, name: "the rows".into() })
    }

    /// In one write, so that only the last row of a file can be torn.
    pub(crate) fn write(&mut self, rows: &[Row]) -> Result<()> {
        let mut bytes = Vec::new();
        for row in rows {
            match (&mut self.format, &self.items) {
                (_, Some(items)) => bytes.append(&mut items.csv_lines(row, b',')?),
                (Format::Lines, _) => {
                    bytes.extend(row.to_json()?.bytes());
                    bytes.push(b'\n');
                }
                (Format::Table(table), _) => bytes.append(&mut table.line(row)?),
            }
        }
        self.sink.write_all(&bytes).and_then(|()| self.sink.flush()).at(&self.name)
    }

    /// Gives what a person should know.
    pub(crate) fn finish(self) -> Result<Option<String>> {
        self.view.as_ref().map_or(Ok(None), View::write)
    }
}

impl Format {
    fn header(&self) -> Result<Vec<u8>> {
        match self {
            Self::Lines => Ok(Vec::new()),
            Self::Table(table) => table.header(),
        }
    }
}
