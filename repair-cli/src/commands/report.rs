use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Context;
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
        for record in rows.by_ref() {
            let record = record.with_context(name)?;
            summary.add(&record);
            if arguments.page.is_some() {
                records.push(record);
            }
        }
        if rows.damaged() > 0 {
            progress::say(format_args!("{}: damaged rows that were passed over: {}", name(), rows.damaged()));
        }
    }
    if let Some(page) = &arguments.page {
        std::fs::write(page, report_page(records)).with_context(|| page.display().to_string())?;
    }
    writeln!(io::stdout(), "{summary}")?;
    Ok(Status::Success)
}
