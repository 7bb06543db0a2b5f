use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, bail};
use repair_core::observe::{Ledger, Summary, report_page};

use crate::{Status, progress};

/// Sums up ledgers: how often the first answer was valid, what went wrong, and what it cost.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  repair report --page report.html ledger.jsonl")]
pub(crate) struct Arguments {
    /// Also writes the figures as one HTML page, with charts
    #[arg(long, value_name = "PAGE")]
    page: Option<PathBuf>,
    /// Files that --ledger has written
    #[arg(value_name = "LEDGER", required = true)]
    ledgers: Vec<PathBuf>,
}

pub(crate) fn run(arguments: &Arguments) -> anyhow::Result<Status> {
    let mut summary = Summary::new();
    let mut records = Vec::new();
    for path in &arguments.ledgers {
        let name = || path.display().to_string();
        let mut rows = Ledger::read(path).with_context(name)?;
        let before = summary.total().extractions();
        for record in rows.by_ref() {
            let record = record.with_context(name)?;
            summary.add(&record);
            if arguments.page.is_some() {
                records.push(record);
            }
        }
        match rows.damaged() {
            0 => {}
            _ if summary.total().extractions() == before => bail!("{}: this is no file that --ledger wrote", name()),
            count => progress::say(format_args!("{}: damaged rows that were passed over: {count}", name())),
        }
    }
    if let Some(page) = &arguments.page {
        std::fs::write(page, report_page(records)).with_context(|| page.display().to_string())?;
    }
    writeln!(io::stdout(), "{summary}")?;
    Ok(Status::Success)
}
