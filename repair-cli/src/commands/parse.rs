use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::bail;
use repair_core::{ErrorKind, RepairLoop, Reply};
use repair_document::text;
use repair_job::{Failure, Row};

use crate::inputs::read_text;
use crate::{Status, progress, schema};

/// Reads a reply that a model has already given: mends what has one reading, and checks the rules. No model is called.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  echo \"Sure! {'age': '34',}\" | repair parse --schema person.json --value")]
pub(crate) struct Arguments {
    #[command(flatten)]
    schema: schema::Arguments,
    /// The text that the model has read, for spans and x-grounded
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    /// Prints the value alone, and not its row
    #[arg(long)]
    value: bool,
    /// The reply's file, or the reply itself [default: standard input]
    reply: Option<String>,
}

pub(crate) fn run(arguments: &Arguments) -> anyhow::Result<Status> {
    let parser = arguments.schema.parser()?;
    let schema = parser.schema().digest();
    let input = arguments.input.as_deref().map(read_text).transpose()?;
    let (id, reply) = match arguments.reply.as_deref() {
        None | Some("-") => ("-", text::read(io::stdin(), None)?),
        Some(reply) if reply.contains(['{', '[']) && !Path::new(reply).exists() => ("-", reply.to_owned()),
        Some(path) => (path, read_text(Path::new(path))?),
    };

    let has_input = input.is_some();
    let mut repair = RepairLoop::new(parser, input.unwrap_or_default()).id(id).max_attempts(1);
    if !has_input && repair.request().is_err_and(|error| error.kind() == ErrorKind::Config) {
        bail!("the schema has x-grounded, which needs the text that the model has read; name it with --input");
    }
    let row = match repair.reply(Reply::text(reply)) {
        Some(done) => Row::new(schema, Ok(&done)),
        None => {
            let issues = repair.report().attempts().last().and_then(|attempt| attempt.issues());
            let message = issues.map_or_else(|| "the reply holds no value".to_owned(), ToString::to_string);
            progress::say(&message);
            Row::failed(id, schema, Failure::new("invalid", message))
        }
    };
    if !arguments.value {
        writeln!(io::stdout(), "{}", row.to_json()?)?;
    } else if row.error.is_none() {
        row.warnings.iter().for_each(|warning| progress::say(format_args!("warning: {}", warning.message)));
        writeln!(io::stdout(), "{}", row.value_json())?;
    }
    Ok(if row.error.is_none() { Status::Success } else { Status::Incomplete })
}
