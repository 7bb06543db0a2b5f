//! Measures extraction and repair against a real model. `docs/measurements.md` has the commands and the results.

mod extraction;
mod planted;
mod receipts;
mod score;
mod simulation;
mod tasks;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Parser, Subcommand};
use repair_core::client::{Client, OpenAi, from_name};

type Failure = Box<dyn std::error::Error>;

#[derive(Parser)]
#[command(about = "Measures extraction and repair on labelled tasks")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Extracts each row, and prints the scores.
    Run {
        #[command(flatten)]
        rows: Rows,
        #[command(flatten)]
        options: extraction::Options,
    },
    /// Prints the scores of a file of outcomes, such as the Instructor script writes.
    Score { tasks: PathBuf, outcomes: PathBuf },
    /// Tunes on a simulated model so many times, and counts the broken promises.
    Simulate { tunings: u64 },
    /// Plants a slip in each receipt's right answer, and counts those that lead to a review.
    Slips { tasks: PathBuf },
    /// Writes the JSON Schema of each task's type into the folder, for the program.
    Schemas { tasks: PathBuf },
    /// Plants a fault in each gold value, and counts returns to it by form of feedback.
    Repair {
        #[command(flatten)]
        rows: Rows,
    },
}

/// Which rows go to which server.
#[derive(Args)]
struct Rows {
    /// The folder of tasks.
    tasks: PathBuf,
    /// An OpenAI-compatible server. Its key, if it needs one, is read from OPENAI_API_KEY.
    #[arg(long, default_value = "http://127.0.0.1:8080/v1")]
    url: String,
    #[arg(long, default_value = "default")]
    model: String,
    /// In place of the server, a client by its name, such as local/HuggingFaceTB/SmolLM2-360M-Instruct.
    #[arg(long)]
    client: Option<String>,
    #[arg(long, default_value_t = 1)]
    concurrency: usize,
    /// The first row of each task, from 1.
    #[arg(long, default_value_t = 41)]
    first: usize,
    #[arg(long, default_value_t = 90)]
    last: usize,
}

impl Rows {
    fn client(&self) -> Result<Box<dyn Client>, Failure> {
        if let Some(name) = &self.client {
            return Ok(from_name(name)?);
        }
        Ok(Box::new(OpenAi::new(&self.url, &self.model).api_key(std::env::var("OPENAI_API_KEY").unwrap_or_default())))
    }

    fn chosen<'a, R>(&self, rows: &'a [R]) -> Result<&'a [R], Failure> {
        Ok(rows.get(self.first.saturating_sub(1)..self.last).ok_or("the task does not have those rows")?)
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let table = match Cli::parse().command {
        Command::Run { rows, options } => extraction::run(&rows, &options).await,
        Command::Score { tasks, outcomes } => score::replay(&tasks, &outcomes).await,
        Command::Simulate { tunings } => simulation::run(tunings).await,
        Command::Slips { tasks } => receipts::slips(&tasks).await,
        Command::Schemas { tasks } => tasks::write_schemas(&tasks),
        Command::Repair { rows } => planted::run(&rows).await,
    };
    match table {
        Ok(table) => println!("{table}"),
        Err(error) => {
            eprintln!("error: {error}");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}
