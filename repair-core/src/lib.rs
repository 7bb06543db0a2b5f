//! Typed, validated values from language models, with a bounded repair loop.

mod align;
mod check;
pub mod client;
mod extract;
mod hash;
mod issue;
mod json;
mod named;
pub mod observe;
mod parser;
mod read;
mod repair;
mod rules;
mod schema;
#[cfg(feature = "testing")]
pub mod testing;

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;

pub use async_trait::async_trait;
pub use repair_derive::Repairable;

pub use crate::check::Repairable;
#[doc(no_inline)]
pub use crate::client::{Client, ClientError, Mode, Reply, Request};
pub use crate::extract::{Batch, Event, Events, Extraction, Extractor, Items, Partial, WithReport};
pub use crate::issue::{Code, Fix, FixKind, Issue, Issues, Layer, Path, Position};
#[cfg(feature = "json-schema")]
pub use crate::parser::SchemaError;
pub use crate::parser::{Parsed, Parser, parse, schema, validate};
pub use crate::repair::{
    Attempt, Calibration, Change, Correction, Error, ErrorKind, Extracted, Feedback, Prompt, RepairLoop, Report,
    Scores, StepDown, Thresholds, Tool, Verdict,
};
pub use crate::schema::{Dialect, Schema, WireSchema};
