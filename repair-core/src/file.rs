//! Stored files, which people edit and which other processes may be reading.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::hash::random_id;

/// The file's text, without a byte-order mark.
pub(crate) fn read_text(path: &Path) -> io::Result<String> {
    let text = fs::read_to_string(path).map_err(|error| naming(path, error))?;
    Ok(text.strip_prefix('\u{feff}').unwrap_or(&text).to_owned())
}

/// A JSON object whose `version` is read first, since a later one may have any other form.
pub(crate) fn read_versioned<T: DeserializeOwned>(path: &Path, kind: &str, version: u32) -> io::Result<T> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }

    let text = read_text(path)?;
    let invalid = |message: String| naming(path, io::Error::new(io::ErrorKind::InvalidData, message));
    let damaged = |error| invalid(format!("not a whole {kind}: {error}"));
    let found = serde_json::from_str::<Versioned>(&text).map_err(damaged)?.version;
    if found != version {
        return Err(invalid(format!("the {kind} is of version {found}, and this release reads version {version}")));
    }
    serde_json::from_str(&text).map_err(damaged)
}

/// Puts a new file in place of any old one in one step, and gives it open at its end.
pub(crate) fn replace(path: &Path, text: &str) -> io::Result<File> {
    // A link keeps pointing at the file.
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let draft = target.with_file_name(format!(".{}.tmp", random_id()));
    let write = || -> io::Result<File> {
        let mut file = File::create_new(&draft)?;
        if let Ok(old) = fs::metadata(&target) {
            file.set_permissions(old.permissions())?;
        }
        file.write_all(text.as_bytes())?;
        file.sync_all()?;
        fs::rename(&draft, &target)?;
        Ok(file)
    };
    write().map_err(|error| {
        let _ = fs::remove_file(&draft);
        naming(path, error)
    })
}

/// The error with the file's name before it.
pub(crate) fn naming(path: &Path, error: impl Into<io::Error>) -> io::Error {
    let error = error.into();
    io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}
