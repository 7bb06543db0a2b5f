use std::{fmt, io};

/// A fault that concerns the whole job, such as a broken file of rows. One that concerns one document is a failed row.
#[derive(Debug)]
pub struct Error {
    message: String,
    setting: Option<Setting>,
    io_kind: Option<io::ErrorKind>,
}

/// The setting that would mend an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Setting {
    /// [`Inputs::column`](crate::Inputs::column).
    Column,
    /// [`Inputs::id_column`](crate::Inputs::id_column) or [`Inputs::number_rows`](crate::Inputs::number_rows).
    IdColumn,
    /// [`Inputs::encoding`](crate::Inputs::encoding).
    Encoding,
    /// [`Job::out`](crate::Job::out), which needs a new file.
    Out,
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub(crate) fn new(message: impl fmt::Display) -> Self {
        Self { message: message.to_string(), setting: None, io_kind: None }
    }

    pub(crate) fn mended_by(self, setting: Setting) -> Self {
        Self { setting: Some(setting), ..self }
    }

    /// The setting that would mend it, if there is one.
    pub fn setting(&self) -> Option<Setting> {
        self.setting
    }

    /// The kind of the failure to read or write, if it is one.
    pub fn io_kind(&self) -> Option<io::ErrorKind> {
        self.io_kind
    }
}

/// Puts a file's name or a row's number before an error.
pub(crate) trait At<T> {
    fn at(self, place: impl fmt::Display) -> Result<T>;
}

impl<T, E: Into<Error>> At<T> for std::result::Result<T, E> {
    fn at(self, place: impl fmt::Display) -> Result<T> {
        self.map_err(Into::into).map_err(|error| Error { message: format!("{place}: {}", error.message), ..error })
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self { io_kind: Some(error.kind()), ..Self::new(error) }
    }
}

impl From<csv::Error> for Error {
    fn from(error: csv::Error) -> Self {
        Self::new(error)
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::new(error)
    }
}

impl From<repair_core::ClientError> for Error {
    fn from(error: repair_core::ClientError) -> Self {
        Self::new(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
