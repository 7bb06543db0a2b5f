use std::io::{self, Write};
use std::path::{Path, PathBuf};

use repair_core::{RepairLoop, Reply};

use crate::output::Output;
use crate::row::{Failure, Row};
use crate::{Status, progress, schema, text};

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
    let schema = arguments.schema.load()?;
    let input = arguments.input.as_deref().map(text::read_file).transpose()?;
    if schema.is_grounded && input.is_none() {
        anyhow::bail!("the schema has x-grounded, which needs the text that the model has read; name it with --input");
    }
    let (id, reply) = match arguments.reply.as_deref() {
        None | Some("-") => ("-", text::read(io::stdin(), None)?),
        Some(reply) if reply.contains(['{', '[']) && !Path::new(reply).exists() => ("-", reply.to_owned()),
        Some(path) => (path, text::read_file(Path::new(path))?),
    };

    let mut repair = RepairLoop::new(schema.parser, input.unwrap_or_default()).max_attempts(1);
    let row = match repair.reply(Reply::text(reply)) {
        Some(done) => Row::new(id.to_owned(), &schema.hash, Ok(done)),
        None => {
            let issues = repair.report().attempts().last().and_then(|attempt| attempt.issues());
            let message = issues.map_or_else(|| "the reply holds no value".to_owned(), ToString::to_string);
            progress::say(&message);
            Row::failed(id.to_owned(), &schema.hash, Failure::new("invalid", message))
        }
    };
    if !arguments.value {
        Output::standard().write(std::slice::from_ref(&row))?;
    } else if row.error.is_none() {
        row.warnings.iter().for_each(|warning| progress::say(format_args!("warning: {}", warning.message)));
        writeln!(io::stdout(), "{}", row.value)?;
    }
    Ok(if row.error.is_none() { Status::Success } else { Status::Incomplete })
}
