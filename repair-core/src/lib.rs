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
//! | start | [the tutorial](guide::tutorial), and the other [guides](guide) |
//! | write rules | [the attributes](guide::attributes) |
//! | read PDFs, scans and Office files | [`Document`] |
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
//! `documents` opens files; `eval` adds evaluation and tuning; and `testing` adds test doubles.
//! [The guide to clients](guide::clients#features) says what each one needs and turns on.
#![cfg_attr(docsrs, feature(doc_cfg))]

// Each of these imports only from those before it; see `docs/architecture.md`.
mod util;

mod model;

mod parse;

mod evidence;

pub mod client;

mod repair;

pub mod observe;

mod profile;

mod extract;

#[cfg(feature = "eval")]
#[path = "learn/mod.rs"]
pub mod eval;

#[cfg(feature = "testing")]
pub mod testing;

/// The manual. It starts with [the tutorial](guide::tutorial).
#[cfg(all(doc, not(doctest)))]
pub mod guide {
    include!(concat!(env!("OUT_DIR"), "/guide.rs"));
}

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;

pub use async_trait::async_trait;
/// Derives a type's schema, validators and messages. [The attribute reference](crate::guide::attributes) has every rule.
///
pub use repair_derive::Repairable;

#[cfg(feature = "documents")]
pub use repair_document::Reader;
pub use repair_document::{Digest, Document, Place};

#[doc(no_inline)]
pub use crate::client::{Client, ClientError, Mode, Reply, Request};
pub use crate::evidence::{Calibration, Doubt, Field, Figure, Scores, Thresholds};
pub use crate::extract::{Batch, BestEffort, Event, Events, Extraction, Extractor, Items, Partial, Plan, WithReport};
pub use crate::model::issue::{Code, Fix, FixKind, Issue, Issues, Layer, Position};
pub use crate::model::path::Path;
pub use crate::model::rules::DayOrder;
pub use crate::model::schema::{Dialect, Schema, WireSchema};
pub use crate::parse::answer::Change;
pub use crate::parse::check::Repairable;
#[cfg(feature = "json-schema")]
pub use crate::parse::parser::SchemaError;
pub use crate::parse::parser::{Parsed, Parser, parse, schema, validate};
pub use crate::profile::Profile;
pub use crate::repair::prompt::{Correction, Feedback, Prompt};
pub use crate::repair::report::{Attempt, Draft, Error, ErrorKind, Extracted, FailureScope, Report, StepDown, Verdict};
pub use crate::repair::{RepairLoop, Spec, Tool};
