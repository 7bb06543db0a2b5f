use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Context;
use repair_core::observe::{Ledger, Summary, report_page};

use repair_job::{check_output, replace_file};

use crate::inputs::read_text;
use crate::{Status, progress};

/// A report page is known by its first lines, which end with its title.
const PAGE_OPENING_LINES: usize = 7;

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
        let ledgers: Vec<_> = arguments.ledgers.iter().map(PathBuf::as_path).collect();
        let opening = |page: &str| page.lines().take(PAGE_OPENING_LINES).collect::<String>();
        let new = report_page(records);
        check_output(page, &ledgers, "a report page", |old| {
            read_text(old).is_ok_and(|old| opening(&old) == opening(&new))
        })?;
        replace_file(page, |file| Ok(file.write_all(new.as_bytes())?))?;
    }
    writeln!(io::stdout(), "{summary}")?;
    Ok(Status::Success)
}
