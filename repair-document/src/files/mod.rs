//! From a file's bytes to a document: one module for each format.

mod draft;
mod html;
mod kind;
mod layout;
mod limits;
mod mail;
mod ocr;
mod office;
mod pdf;
mod picture;
mod reader;
mod table;

use std::fmt::Display;
use std::io;

pub use self::reader::Reader;

fn unreadable(cause: impl Display) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, cause.to_string())
}
