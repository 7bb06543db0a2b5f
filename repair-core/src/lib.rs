mod align;
mod check;
mod hash;
mod issue;
mod json;
mod named;
mod parser;
mod read;
mod rules;
mod schema;

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;

pub use repair_derive::Repairable;

pub use crate::check::Repairable;
pub use crate::issue::{Code, Fix, FixKind, Issue, Issues, Layer, Path, Position};
#[cfg(feature = "json-schema")]
pub use crate::parser::SchemaError;
pub use crate::parser::{Parsed, Parser, parse, schema, validate};
pub use crate::schema::{Dialect, Schema, WireSchema};
