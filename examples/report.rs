//! Makes the report page and the summary table of any ledger.
//!
//!     cargo run --example report -- ledger.jsonl report.html

use repair_core::observe::{Ledger, Summary, report_page};
use repair_examples::{Outcome, exit};

fn run() -> Outcome {
    let mut paths = std::env::args_os().skip(1);
    let (ledger, page) = paths.next().zip(paths.next()).ok_or("usage: report LEDGER PAGE")?;
    let mut rows = Ledger::read(&ledger).map_err(|error| format!("{}: {error}", ledger.display()))?;
    let (mut summary, mut failure) = (Summary::new(), None);
    let records = rows.by_ref().map_while(|row| row.map_err(|error| failure = Some(error)).ok());
    let html = report_page(records.inspect(|record| summary.add(record)));
    failure.map_or(Ok(()), Err)?;
    std::fs::write(&page, html)?;
    println!("{summary}\nwrote {}; damaged rows passed over: {}", page.display(), rows.damaged());
    Ok(())
}

fn main() -> std::process::ExitCode {
    exit(run())
}
