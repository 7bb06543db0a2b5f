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
use repair_core::{Profile, Reader};
use serde_json::Value;

use crate::inputs::read_text;
use crate::{progress, schema};

/// A row's `file` counts from the labelled file. The id of a result row counts from where the run was made.
fn labelled(path: &Path, schema: &schema::Arguments, reader: &Reader) -> anyhow::Result<Labelled<Value>> {
    let open = |file: &str| match path.with_file_name(file) {
        beside if beside.exists() => reader.open(beside),
        _ => reader.open(file),
    };
    let rows = Labelled::from_json_lines_with(&read_text(path)?, schema.parser()?, open);
    rows.with_context(|| path.display().to_string())
}

fn tell_of_outdated(rows: &Labelled<Value>) {
    if !rows.outdated().is_empty() {
        progress::say(format_args!("left out, since their files have changed: {}", rows.outdated().join(", ")));
    }
}

fn profile(path: Option<&Path>) -> anyhow::Result<Option<Profile>> {
    let profile = path.map(Profile::load).transpose()?;
    if profile.as_ref().is_some_and(Profile::is_outdated) {
        progress::say("an earlier release tuned this profile, so every field needs review until you tune it again");
    }
    Ok(profile)
}
