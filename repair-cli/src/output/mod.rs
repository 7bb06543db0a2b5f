//! Where the rows go.

mod earlier;
mod table;

use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use anyhow::{Context, bail};
use tempfile::NamedTempFile;

use self::table::Table;
use crate::digest::Digest;
use crate::row::Row;
use crate::schema::Schema;

pub(crate) struct Output {
    format: Format,
    sink: Box<dyn Write + Send>,
}

enum Format {
    Lines,
    Table(Table),
}

impl Output {
    pub(crate) fn standard() -> Self {
        Self { format: Format::Lines, sink: Box::new(io::stdout()) }
    }

    /// Goes on with the file of an earlier run. Each of its values takes its id out of `wanted`, and is shown to `keep`.
    pub(crate) fn open(
        path: &Path,
        schema: &Schema,
        wanted: &mut HashSet<Digest>,
        keep: impl FnMut(Row),
    ) -> anyhow::Result<Self> {
        let is_table = path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("csv"));
        let format = if is_table { Format::Table(Table::new(schema)) } else { Format::Lines };
        let open = || {
            if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
                let mut device = File::options().write(true).open(path)?;
                device.write_all(&format.header()?)?;
                return Ok(device);
            }
            resume(path, &format, schema, wanted, keep)
        };
        let file = open().with_context(|| path.display().to_string())?;
        Ok(Self { format, sink: Box::new(file) })
    }

    /// In one write, so that only the last row of a file can be torn.
    pub(crate) fn write(&mut self, rows: &[Row]) -> anyhow::Result<()> {
        let mut bytes = Vec::new();
        for row in rows {
            bytes.append(&mut self.format.line(row)?);
        }
        self.sink.write_all(&bytes)?;
        Ok(self.sink.flush()?)
    }
}

/// Replaces the file, in one step, by one without torn rows and without the failures that will be tried again.
fn resume(
    path: &Path,
    format: &Format,
    schema: &Schema,
    wanted: &mut HashSet<Digest>,
    mut keep: impl FnMut(Row),
) -> anyhow::Result<File> {
    let old = File::options().read(true).append(true).create(true).open(path)?;
    lock(&old)?;
    // A link keeps pointing at the file.
    let path = path.canonicalize()?;
    let new = NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    lock(new.as_file())?;
    new.as_file().set_permissions(old.metadata()?.permissions())?;
    let mut writer = BufWriter::new(new);
    writer.write_all(&format.header()?)?;
    let mut kept = HashSet::new();
    earlier::read(&old, format, |row| {
        if row.schema != schema.hash {
            bail!("it holds the results of another schema; give --out a new file");
        }
        let id = Digest::of(&row.id);
        let is_retried = row.error.is_some() && wanted.contains(&id);
        if !is_retried && kept.insert(id) {
            writer.write_all(&format.line(&row)?)?;
            if wanted.remove(&id) {
                keep(row);
            }
        }
        Ok(())
    })?;
    let new = writer.into_inner().map_err(io::IntoInnerError::into_error)?;
    new.as_file().sync_all()?;
    Ok(new.persist(&path)?)
}

fn lock(file: &File) -> anyhow::Result<()> {
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => bail!("another run is writing to it"),
        // Some network drives have no locks.
        Ok(()) | Err(TryLockError::Error(_)) => Ok(()),
    }
}

impl Format {
    fn header(&self) -> anyhow::Result<Vec<u8>> {
        match self {
            Self::Lines => Ok(Vec::new()),
            Self::Table(table) => table.header(),
        }
    }

    fn line(&self, row: &Row) -> anyhow::Result<Vec<u8>> {
        match self {
            Self::Lines => {
                let mut line = serde_json::to_vec(row)?;
                line.push(b'\n');
                Ok(line)
            }
            Self::Table(table) => table.line(row),
        }
    }
}

/// Fails now if a file that is written at the end could not be.
pub(crate) fn check_writable(path: &Path) -> anyhow::Result<()> {
    let probe = || match path.parent() {
        _ if path.exists() => File::options().append(true).open(path),
        Some(folder) if !folder.as_os_str().is_empty() => tempfile::tempfile_in(folder),
        _ => tempfile::tempfile_in("."),
    };
    probe().map(drop).with_context(|| path.display().to_string())
}
