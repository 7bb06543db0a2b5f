//! The `repair` program: from documents to checked rows. `docs/command-line.md` is its manual.

mod commands;
mod inputs;
mod model;
mod progress;
mod schema;
mod settings;
mod stop;
#[cfg(feature = "temporal")]
mod temporal;

use std::io;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use repair_job::Setting;

use self::commands::{eval, extract, parse, report, text, tune};

/// A row makes many small allocations, and another thread frees them.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Turns documents into checked rows, with a language model and a JSON Schema.
#[derive(Parser)]
#[command(name = "repair", version, after_help = EXAMPLE)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const EXAMPLE: &str = "\
Example: extract some documents, review them in a browser, tune on the corrections, and extract the rest.
  repair extract --schema invoice.json --review review.html some/
  repair tune --schema invoice.json --out profile.json labelled.jsonl
  repair extract --schema invoice.json --profile profile.json --out rows.csv rest/

The exit status is 0 if every input has a value, 1 if some have none, and 2 if the command or a file is wrong.";

#[derive(Subcommand)]
enum Command {
    Extract(extract::Arguments),
    Text(text::Arguments),
    Parse(parse::Arguments),
    Eval(eval::Arguments),
    Tune(tune::Arguments),
    Report(report::Arguments),
    #[cfg(feature = "temporal")]
    Worker(temporal::worker::Arguments),
    /// Prints a script that completes these commands in a shell.
    #[command(after_help = "Example:\n  source <(repair completions bash)")]
    Completions {
        shell: clap_complete::Shell,
    },
}

/// How a command that could run has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Success = 0,
    /// Some input has no value, or there is a regression.
    Incomplete = 1,
    Interrupted = 130,
}

const MISTAKE: u8 = 2;

fn main() -> ExitCode {
    match run(Cli::parse().command) {
        Ok(status) => ExitCode::from(status as u8),
        // As with `| head`: the reader has all that it wants.
        Err(error) if io_kind(&error) == Some(io::ErrorKind::BrokenPipe) => ExitCode::from(Status::Incomplete as u8),
        Err(error) => {
            progress::say(format_args!("error: {error:#}{}", advice(&error)));
            ExitCode::from(MISTAKE)
        }
    }
}

fn io_kind(error: &anyhow::Error) -> Option<io::ErrorKind> {
    error.downcast_ref().map(io::Error::kind).or_else(|| error.downcast_ref::<repair_job::Error>()?.io_kind())
}

/// The flag that would mend the error.
fn advice(error: &anyhow::Error) -> &'static str {
    match error.downcast_ref().and_then(repair_job::Error::setting) {
        Some(Setting::Column) => "; name another with --column",
        Some(Setting::IdColumn) => "; name another with --id-column, or use --number-rows",
        Some(Setting::Encoding) => ", as with --encoding windows-1252",
        Some(Setting::Out) => "; give --out a new file",
        _ => "",
    }
}

fn run(command: Command) -> anyhow::Result<Status> {
    match command {
        Command::Extract(arguments) => block_on(extract::run(arguments)),
        Command::Text(arguments) => text::run(&arguments),
        Command::Parse(arguments) => parse::run(&arguments),
        Command::Eval(arguments) => block_on(eval::run(arguments)),
        Command::Tune(arguments) => block_on(tune::run(arguments)),
        Command::Report(arguments) => report::run(&arguments),
        #[cfg(feature = "temporal")]
        Command::Worker(arguments) => block_on(temporal::worker::run(arguments)),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "repair", &mut script);
            io::Write::write_all(&mut io::stdout(), &script)?;
            Ok(Status::Success)
        }
    }
}

fn block_on(command: impl Future<Output = anyhow::Result<Status>>) -> anyhow::Result<Status> {
    let runtime = tokio::runtime::Runtime::new()?;
    let status = runtime.block_on(command);
    // After Ctrl-C, a model may still be loading.
    runtime.shutdown_background();
    status
}
