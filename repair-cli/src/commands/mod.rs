//! One module for each subcommand.

pub(crate) mod eval;
pub(crate) mod extract;
pub(crate) mod parse;
pub(crate) mod report;
pub(crate) mod text;
pub(crate) mod tune;

use std::path::Path;

use anyhow::Context;
use repair_core::eval::Labelled;
use serde_json::Value;

use crate::inputs::read_text;
use crate::schema;

fn labelled(path: &Path, schema: &schema::Arguments) -> anyhow::Result<Labelled<Value>> {
    let parser = schema.parser()?;
    Labelled::from_json_lines(&read_text(path)?, parser).with_context(|| path.display().to_string())
}
