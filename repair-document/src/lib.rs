//! The text of a file, with the page and box of each word. This crate knows no schema and no model.
//!
//! ```
//! let document = repair_document::Document::from("Total 144.00");
//! assert_eq!(document.text(), "Total 144.00");
//! assert!(document.place(6..12).is_none()); // A plain text has no pages.
//! ```
//!
//! In the text of a file, a table's row is one line and a tab stands between its cells, so an empty cell is one more tab.
//! A blank line parts two blocks, and two blank lines part two pages.
//!
//! The feature `files` adds `Document::open` and `Reader`, and `serde` makes a document serializable.

mod digest;
mod document;
#[cfg(feature = "files")]
#[clippy::msrv = "1.92"]
mod files;
mod media;
mod place;
#[cfg(feature = "files")]
pub mod text;

pub use crate::digest::Digest;
pub use crate::document::Document;
#[cfg(feature = "files")]
pub use crate::files::Reader;
pub use crate::media::Media;
pub use crate::place::Place;
