//! Where the rows go.

mod earlier;
mod formulas;
mod resume;
mod table;

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use repair_core::Schema;

pub(crate) use self::resume::{Resume, replaced_rows_of};
use self::table::Table;
use crate::error::{At, Result};
use crate::row::Row;

pub(crate) struct Output {
    format: Format,
    sink: Box<dyn Write + Send>,
    /// For its errors.
    name: String,
}

enum Format {
    Lines,
    Table(Box<Table>),
}

impl Output {
    pub(crate) fn lines(sink: Box<dyn Write + Send>) -> Self {
        Self { format: Format::Lines, sink, name: "the rows".into() }
    }

    /// Goes on with the file of an earlier run, if there is one.
    pub(crate) fn open(path: &Path, schema: &Schema, resume: &mut Resume<'_>) -> Result<Self> {
        let mut format = match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "csv" => Format::Table(Table::new(schema, b',').into()),
            "tsv" => Format::Table(Table::new(schema, b'\t').into()),
            _ => Format::Lines,
        };
        let mut open = || {
            if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
                let mut device = File::options().write(true).open(path)?;
                device.write_all(&format.header()?)?;
                return Ok(device);
            }
            resume.rewrite(path, &mut format)
        };
        let file = open().at(path.display())?;
        Ok(Self { format, sink: Box::new(file), name: path.display().to_string() })
    }

    /// In one write, so that only the last row of a file can be torn.
    pub(crate) fn write(&mut self, rows: &[Row]) -> Result<()> {
        let mut bytes = Vec::new();
        for row in rows {
            match &mut self.format {
                Format::Lines => {
                    serde_json::to_writer(&mut bytes, row)?;
                    bytes.push(b'\n');
                }
                Format::Table(table) => bytes.append(&mut table.line(row)?),
            }
        }
        self.sink.write_all(&bytes).and_then(|()| self.sink.flush()).at(&self.name)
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
