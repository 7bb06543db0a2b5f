//! One module for each subcommand.

pub(crate) mod eval;
pub(crate) mod extract;
pub(crate) mod parse;
pub(crate) mod report;
pub(crate) mod tune;

use std::path::Path;

use anyhow::Context;
use repair_core::eval::Labelled;
use serde_json::Value;

use crate::schema::Schema;
use crate::text;

fn labelled(path: &Path, schema: Schema) -> anyhow::Result<Labelled<Value>> {
    Labelled::from_json_lines(&text::read_file(path)?, schema.parser).with_context(|| path.display().to_string())
}
