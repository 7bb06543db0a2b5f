//! Typed, validated values from language models, with a bounded repair loop.
//!
//! Put rules on a type, and the derive gives its JSON Schema, its validators and its messages. An [`Extractor`] asks a
//! model for the value, mends what has one reading, and sends the other faults back. An `Ok` value has passed every rule.
//!
//! ```
//! use repair_core::{Extractor, Repairable, Reply, client};
//!
//! #[derive(serde::Deserialize, Repairable)]
//! struct Order {
//!     #[range(min = 0)]
//!     subtotal: f64,
//!     #[cross(discount <= subtotal)]
//!     discount: f64,
//! }
//!
//! # #[tokio::main(flavor = "current_thread")] async fn main() -> Result<(), repair_core::Error> {
//! // A stand-in for a model, which is wrong at first. `client::from_name` gives a real one.
//! let model = client::from_fn(|request| async move {
//!     let discount = if request.attempt() == 1 { 50 } else { 5 };
//!     Ok(Reply::text(format!("Sure! {{'subtotal': '$20.00', 'discount': {discount}}}")))
//! });
//! let order: Order = Extractor::new(model).extract("Two mugs for $20, less a voucher of $5.").await?;
//! assert_eq!((order.subtotal, order.discount), (20.0, 5.0));
//! # Ok(()) }
//! ```
//!
//! | to | see |
//! | --- | --- |
//! | write rules | [the derive](macro@Repairable) |
//! | call a model, stream, or run a batch | [`Extractor`], [`client`] |
//! | find the fields that a person should check | [`Report::fields`], [`Field`] |
//! | read a reply that you already have | [`parse`], [`Parser`] |
//! | drive the loop yourself, with no async runtime | [`RepairLoop`] |
//! | validate tool calls in your own agent | [`Tool`] |
//! | measure accuracy, and get a stated error rate | `Extractor::evaluate`, `Extractor::tune`, [`Profile`] |
//! | watch the first-pass rate | [`observe`] |
//!
//! # Features
//!
//! None is on by default. `openai`, `anthropic`, `gemini`, `local` and `rig` add clients; `chrono`, `jiff`, `uuid`, `url`
//! and `rust_decimal` add field types; `json-schema` adds run-time schemas; `metrics` and `html` add observers;
//! `eval` adds evaluation and tuning; and `testing` adds test doubles. `docs/clients.md` in the repository says what each
//! one needs and turns on.

mod align;
#[expect(missing_docs, reason = "public only for the derive's output")]
mod check;
pub mod client;
mod document;
#[cfg(feature = "eval")]
pub mod eval;
mod evidence;
mod extract;
mod file;
mod ground;
mod hash;
mod issue;
mod json;
mod message;
mod named;
pub mod observe;
mod parser;
mod path;
mod prompt;
mod read;
mod repair;
mod report;
#[expect(missing_docs, reason = "public only for the derive's output")]
mod rules;
mod schema;
#[cfg(feature = "testing")]
pub mod testing;
mod text;
mod trust;

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;

pub use async_trait::async_trait;
#[cfg_attr(doc, doc = include_str!("attributes.md"))]
pub use repair_derive::Repairable;

pub use crate::check::Repairable;
#[doc(no_inline)]
pub use crate::client::{Client, ClientError, Mode, Reply, Request};
pub use crate::document::Change;
pub use crate::evidence::{Doubt, Field};
pub use crate::extract::{Batch, Event, Events, Extraction, Extractor, Items, Partial, WithReport};
pub use crate::issue::{Code, Fix, FixKind, Issue, Issues, Layer, Position};
#[cfg(feature = "json-schema")]
pub use crate::parser::SchemaError;
pub use crate::parser::{Parsed, Parser, parse, schema, validate};
pub use crate::path::Path;
pub use crate::prompt::{Correction, Feedback, Prompt};
pub use crate::repair::{RepairLoop, Tool};
pub use crate::report::{Attempt, Draft, Error, ErrorKind, Extracted, Report, StepDown, Verdict};
pub use crate::schema::{Dialect, Schema, WireSchema};
pub use crate::trust::{Calibration, Profile, Scores, Thresholds};
