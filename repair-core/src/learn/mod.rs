//! Measures accuracy on labelled rows, and tunes a [`Profile`](crate::Profile) on them. Needs the feature `eval`.
//!
//! ```no_run
//! use repair_core::{Extractor, Repairable, eval};
//!
//! #[derive(serde::Deserialize, Repairable)]
//! struct Invoice {
//!     total: f64,
//! }
//!
//! # async fn run(extractor: Extractor) -> Result<(), Box<dyn std::error::Error>> {
//! let rows = eval::Labelled::<Invoice>::open("labelled.jsonl")?;
//! println!("{}", extractor.evaluate(&rows).await);
//! let profile = extractor.tune(&rows).max_error(0.05).await?;
//! let done = extractor.extract::<Invoice>("Total: 5.00").profile(profile).with_report().await?;
//! # Ok(()) }
//! ```

mod comparison;
mod evaluate;
mod evaluation;
mod labelled;
mod marking;
mod rows;
mod statistics;
mod table;
mod teach;
mod tune;

pub use self::comparison::Comparison;
pub use self::evaluate::Evaluate;
pub use self::evaluation::Evaluation;
pub use self::labelled::{Label, Labelled};
pub use self::statistics::Estimate;
pub use self::tune::Tune;
