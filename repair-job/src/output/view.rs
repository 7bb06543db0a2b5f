//! A workbook or a table of items. Neither can be added to row by row, so the rows go to a JSONL file beside it, and it
//! is made from that file at the end of each run.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use repair_core::Digest;

use super::sheet::Sheet;
use super::workbook::workbook;
use crate::error::{At, Error, Result};
use crate::own_files::{check_output, replace_file};
use crate::row::Row;

pub(super) enum Layout {
    Items(Sheet, u8),
    Workbook(Vec<Sheet>),
}

pub(super) struct View {
    path: PathBuf,
    layout: Layout,
    /// Of the file as the last run has left it.
    untouched: Digest,
}

pub(super) fn rows_beside(path: &Path) -> PathBuf {
    path.with_added_extension("jsonl")
}

impl View {
    pub(super) fn open(path: &Path, layout: Layout) -> Result<Self> {
        check_output(path, &[], "the results of an earlier run", |path| rows_beside(path).is_file())?;
        Ok(Self { path: path.to_owned(), untouched: Digest::of(render(path, &layout)?), layout })
    }

    /// A file that a person has changed is kept under another name, which the notice gives.
    pub(super) fn write(&self) -> Result<Option<String>> {
        let bytes = render(&self.path, &self.layout)?;
        let old = fs::read(&self.path).unwrap_or_default();
        let mut notice = None;
        if !old.is_empty() && old != bytes && Digest::of(&old) != self.untouched {
            let ending = self.path.extension().unwrap_or_default().display();
            let names = (1..).map(|number| self.path.with_extension(format!("edited-{number}.{ending}")));
            let aside = names.into_iter().find(|name| !name.exists()).unwrap_or_default();
            fs::rename(&self.path, &aside).at(self.path.display())?;
            notice = Some(format!("{} had been changed, and is kept as {}", self.path.display(), aside.display()));
        }
        replace_file(&self.path, |file| Ok(file.write_all(&bytes)?))?;
        Ok(notice)
    }
}

fn render(path: &Path, layout: &Layout) -> Result<Vec<u8>> {
    let mut rows = Vec::new();
    if let Ok(file) = fs::File::open(rows_beside(path)) {
        for line in BufReader::new(file).split(b'\n') {
            rows.extend(Row::from_json(&line?)?);
        }
    }
    rows.sort_by(|a, b| a.id.cmp(&b.id));
    match layout {
        Layout::Workbook(sheets) => workbook(sheets, &rows).map_err(Error::new).at(path.display()),
        Layout::Items(sheet, delimiter) => {
            let mut bytes = sheet.csv_header(*delimiter)?;
            for row in &rows {
                bytes.append(&mut sheet.csv_lines(row, *delimiter)?);
            }
            Ok(bytes)
        }
    }
}
