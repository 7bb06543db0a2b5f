//! From many documents to checked rows: it finds the inputs, goes on where an earlier run stopped, and writes a table
//! and a review page. It works for any `Repairable` type that serializes.
//!
//! ```
//! use repair_core::{Extractor, Repairable, Reply, client};
//! use repair_job::Job;
//!
//! #[derive(serde::Serialize, serde::Deserialize, Repairable)]
//! struct Invoice {
//!     total: f64,
//! }
//!
//! # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let folder = tempfile::tempdir()?;
//! # let [inbox, rows] = ["inbox", "rows.csv"].map(|name| folder.path().join(name));
//! # std::fs::create_dir(&inbox)?;
//! # std::fs::write(inbox.join("a.txt"), "Total 144.00")?;
//! # let extractor = Extractor::new(client::from_fn(|_| async { Ok(Reply::text(r#"{"total": 144}"#)) }));
//! let plan = extractor.plan::<Invoice>();
//! let first = Job::new([&inbox]).out(&rows).run(&plan).await?;
//! let second = Job::new([&inbox]).out(&rows).run(&plan).await?;
//! assert_eq!((first.values, first.earlier, second.earlier), (1, 0, 1));
//! # Ok(()) }
//! ```

mod copies;
mod error;
mod input;
mod job;
mod labels;
mod open_job;
mod output;
mod own_files;
mod review;
mod row;
mod running;
mod stop;
mod summary;

pub use repair_document::text::Encoding;

pub use crate::error::{Error, Setting};
pub use crate::input::{Entry, Format, Inputs};
pub use crate::job::{Job, Target};
pub use crate::open_job::OpenJob;
pub use crate::own_files::{check_output, replace_file};
pub use crate::row::{Draft, Failure, Outcome, Row, Warning};
pub use crate::stop::{Stop, Watch};
pub use crate::summary::{Estimate, Summary};
