//! Stored files, which people edit and which other processes may be reading.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tempfile::NamedTempFile;

/// A stored format.
pub(crate) struct Format {
    /// As a message calls it.
    pub(crate) name: &'static str,
    /// The one that this release writes. It reads all from 1 on.
    pub(crate) version: u32,
}

impl Format {
    /// The version is read before the rest, since a later one may have any other form.
    pub(crate) fn version_of(&self, json: &[u8]) -> io::Result<u32> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }

        let Versioned { version } = serde_json::from_slice(json).map_err(|error| self.damaged(error))?;
        self.check(version).map_err(|message| io::Error::new(io::ErrorKind::InvalidData, message))?;
        Ok(version)
    }

    pub(crate) fn check(&self, found: u32) -> Result<(), String> {
        let Self { name, version } = self;
        if (1..=*version).contains(&found) {
            return Ok(());
        }
        Err(format!("the {name} is of version {found}, and this release reads up to version {version}"))
    }

    /// Reads one JSON object. `upgrade` turns one of the given version into one of the next.
    pub(crate) fn read<T: DeserializeOwned>(&self, text: &str, upgrade: fn(u32, &mut Value)) -> io::Result<T> {
        let found = self.version_of(text.as_bytes())?;
        if found == self.version {
            return serde_json::from_str(text).map_err(|error| self.damaged(error));
        }
        let mut json = serde_json::from_str(text)?;
        for version in found..self.version {
            upgrade(version, &mut json);
        }
        serde_json::from_value(json).map_err(|error| self.damaged(error))
    }

    fn damaged(&self, error: serde_json::Error) -> io::Error {
        io::Error::new(io::ErrorKind::InvalidData, format!("not a whole {}: {error}", self.name))
    }
}

/// The file's text, without a byte-order mark.
pub(crate) fn read_text(path: &Path) -> io::Result<String> {
    let text = fs::read_to_string(path).map_err(|error| naming(path, error))?;
    Ok(text.strip_prefix('\u{feff}').unwrap_or(&text).to_owned())
}

/// Puts a new file in place of any old one in one step, and gives it open at its end. It keeps the old one's
/// permissions, and is otherwise private to the user.
pub(crate) fn replace(path: &Path, text: &str) -> io::Result<File> {
    let write = || {
        // A device or a pipe, such as `/dev/null`, must stay what it is.
        if fs::metadata(path).is_ok_and(|old| !old.is_file()) {
            let mut device = File::options().write(true).open(path)?;
            device.write_all(text.as_bytes())?;
            return Ok(device);
        }
        // A link keeps pointing at the file.
        let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let mut draft = NamedTempFile::new_in(target.parent().unwrap_or(&target))?;
        if let Ok(old) = fs::metadata(&target) {
            draft.as_file().set_permissions(old.permissions())?;
        }
        draft.write_all(text.as_bytes())?;
        draft.as_file().sync_all()?;
        Ok(draft.persist(target)?)
    };
    write().map_err(|error: io::Error| naming(path, error))
}

/// The error with the file's name before it.
pub(crate) fn naming(path: &Path, error: impl Into<io::Error>) -> io::Error {
    let error = error.into();
    io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}

/// Counts the writes of a cache or a ledger that have failed, since those do not fail an extraction. Clones share the count.
#[derive(Clone, Debug, Default)]
pub struct LostWrites(Arc<Mutex<Option<(u64, String)>>>);

impl LostWrites {
    /// How many there were so far, and the cause of the first. `None` if there was none.
    pub fn get(&self) -> Option<(u64, String)> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub(crate) fn add(&self, error: &io::Error) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert_with(|| (0, error.to_string())).0 += 1;
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::FileTypeExt;
    use std::process::Command;

    use super::*;

    #[test]
    fn a_pipe_is_written_to_and_not_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let pipe = folder.path().join("pipe");
        assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
        let mut other_end = File::options().read(true).write(true).open(&pipe).unwrap();

        replace(&pipe, "text").unwrap();

        assert!(fs::metadata(&pipe).unwrap().file_type().is_fifo());
        let mut received = [0; 4];
        io::Read::read_exact(&mut other_end, &mut received).unwrap();
        assert_eq!(&received, b"text");
    }
}
