//! Measures extraction and repair against a real model. `docs/measurements.md` has the commands and the results.

mod extraction;
mod mentions;
mod planted;
mod receipts;
mod review;
mod score;
#[cfg(feature = "local")]
mod speed;
mod tasks;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Parser, Subcommand};
use repair_core::client::OpenAi;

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
    /// Prints how well the evidence in a file of outcomes tells wrong fields from right ones.
    Review { tasks: PathBuf, outcomes: PathBuf },
    /// Lists the diseases in each abstract, and prints recall and precision.
    Diseases {
        #[command(flatten)]
        rows: Rows,
        /// Read each abstract in parts of this many bytes.
        #[arg(long)]
        chunked: Option<usize>,
    },
    /// Extracts each receipt, and prints one outcome a line.
    Receipts {
        #[command(flatten)]
        rows: Rows,
    },
    /// Prints the scores of a file of receipts' outcomes.
    ScoreReceipts { tasks: PathBuf, outcomes: PathBuf },
    /// Times the model in this process beside llama.cpp's server.
    #[cfg(feature = "local")]
    Speed(speed::Options),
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
    /// The first row of each task, from 1.
    #[arg(long, default_value_t = 41)]
    first: usize,
    #[arg(long, default_value_t = 90)]
    last: usize,
}

impl Rows {
    fn client(&self) -> OpenAi {
        OpenAi::new(&self.url, &self.model).api_key(std::env::var("OPENAI_API_KEY").unwrap_or_default())
    }

    fn chosen<'a, R>(&self, rows: &'a [R]) -> Result<&'a [R], Failure> {
        Ok(rows.get(self.first.saturating_sub(1)..self.last).ok_or("the task does not have those rows")?)
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let table = match Cli::parse().command {
        Command::Run { rows, options } => extraction::run(&rows, &options).await,
        Command::Score { tasks, outcomes } => tasks::read_lines(&outcomes).and_then(|all| score::table(&tasks, &all)),
        Command::Review { tasks, outcomes } => tasks::read_lines(&outcomes).and_then(|all| review::table(&tasks, &all)),
        Command::Diseases { rows, chunked } => mentions::run(&rows, chunked).await,
        Command::Receipts { rows } => receipts::run(&rows).await.map(|()| String::new()),
        Command::ScoreReceipts { tasks, outcomes } => {
            tasks::read_lines(&outcomes).and_then(|all| receipts::table(&tasks, &all))
        }
        #[cfg(feature = "local")]
        Command::Speed(options) => speed::run(&options).await,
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
