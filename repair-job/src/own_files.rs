//! The files that a run writes. None of them may replace a file of the user's.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::error::{At, Error, Result};

/// The start of a draft's name, by which one that a crash has left is known.
const DRAFT_PREFIX: &str = ".draft-of-";

/// Checks before any work that a file can be written at its end, and that nothing is lost by that.
///
/// `others` are the run's inputs and other outputs. `kind` says what the file will hold, such as "a profile", and
/// `is_of_kind` whether an existing one does.
///
/// # Errors
///
/// If the file is one of `others`, holds something of another kind, or cannot be written.
pub fn check_output(path: &Path, others: &[&Path], kind: &str, is_of_kind: impl FnOnce(&Path) -> bool) -> Result<()> {
    let check = || {
        check_distinct(path, others)?;
        let Ok(existing) = fs::metadata(path) else {
            return Ok(tempfile::tempfile_in(folder_of(&resolved(path)?)).map(drop)?);
        };
        if existing.is_file() && existing.len() > 0 && !is_of_kind(path) {
            return Err(Error::new(format_args!(
                "it holds something other than {kind}, and would be lost; name a new file"
            )));
        }
        Ok(File::options().append(true).open(path).map(drop)?)
    };
    check().at(path.display())
}

pub(crate) fn check_distinct(path: &Path, others: &[&Path]) -> Result<()> {
    let is_device = fs::metadata(path).is_ok_and(|existing| !existing.is_file() && !existing.is_dir());
    let own = resolved(path)?;
    if !is_device && others.iter().any(|other| resolved(other).is_ok_and(|other| other == own)) {
        return Err(Error::new("the run has another use for this file, which would be lost; name a new file"));
    }
    Ok(())
}

/// Puts what `write` gives in place of any old file, in one step. A new file is private to the user.
///
/// # Errors
///
/// If `write` fails or the file cannot be written. The old file is then as it was.
pub fn replace_file<R>(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<R>) -> Result<R> {
    let replace = || {
        if fs::metadata(path).is_ok_and(|existing| !existing.is_file()) {
            return write(&mut File::options().write(true).open(path)?);
        }
        let mut draft = Draft::of(path)?;
        let result = write(&mut draft.writer)?;
        draft.persist()?;
        Ok(result)
    };
    replace().at(path.display())
}

/// The next content of a file, which takes its place in one step.
pub(crate) struct Draft {
    pub(crate) writer: BufWriter<NamedTempFile>,
    target: PathBuf,
}

impl Draft {
    pub(crate) fn of(path: &Path) -> io::Result<Self> {
        // A link keeps pointing at the file.
        let target = resolved(path)?;
        let file = NamedTempFile::with_prefix_in(draft_prefix(&target), folder_of(&target))?;
        if let Ok(old) = fs::metadata(&target) {
            file.as_file().set_permissions(old.permissions())?;
        }
        Ok(Self { writer: BufWriter::new(file), target })
    }

    /// Gives the file, open at its end.
    pub(crate) fn persist(self) -> io::Result<File> {
        let file = self.writer.into_inner().map_err(io::IntoInnerError::into_error)?;
        file.as_file().sync_all()?;
        Ok(file.persist(self.target)?)
    }
}

/// Only for a caller that holds the file's lock, since another run's draft looks the same.
pub(crate) fn remove_old_drafts(path: &Path) -> io::Result<()> {
    const RANDOM_LETTERS: usize = 6;
    let target = resolved(path)?;
    let prefix = draft_prefix(&target);
    for entry in fs::read_dir(folder_of(&target))?.flatten() {
        if entry.file_name().to_string_lossy().strip_prefix(&prefix).is_some_and(|rest| rest.len() == RANDOM_LETTERS) {
            fs::remove_file(entry.path())?;
        }
    }
    Ok(())
}

/// Opens a file to read it and to add to it. A new one is private to the user.
pub(crate) fn open_to_append(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.read(true).append(true).create(true).open(path)
}

fn draft_prefix(target: &Path) -> String {
    format!("{DRAFT_PREFIX}{}-", target.file_name().unwrap_or_default().display())
}

fn folder_of(resolved: &Path) -> &Path {
    resolved.parent().unwrap_or(resolved)
}

/// One spelling for a file, whether it exists or not.
pub(crate) fn resolved(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize().or_else(|_| with_resolved_folder(path))
}

/// As [`resolved`], but a link to a file stays apart from that file.
pub(crate) fn with_resolved_folder(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    Ok(folder_of(&path).canonicalize()?.join(path.file_name().unwrap_or_default()))
}
