//! Extracts a person from each `{"id": …, "text": …}` of a JSON Lines file, with a real model.
//!
//!     cargo run --example batch -- INPUT.jsonl OUT_DIR [CONCURRENCY]
//!
//! Stop it at any moment and run it again: `values.jsonl` and `failures.jsonl` are its only record of what is done, so
//! each row ends in one of them, once. Delete `failures.jsonl` to try those rows again.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use futures_util::StreamExt;
use indicatif::ProgressBar;
use repair_core::Repairable;
use repair_core::observe::{Ledger, Summary};
use repair_examples::{Outcome, exit, extractor};
use serde::{Deserialize, Serialize};
use serde_json::json;

#[derive(Serialize, Deserialize, Repairable)]
struct Person {
    #[repair(grounded)]
    name: String,
    #[range(0, 120)]
    #[repair(grounded(or_none))]
    age: Option<u8>,
}

#[derive(Deserialize)]
struct Row {
    id: String,
    #[serde(default)]
    text: String,
}

/// Opens a file of results, notes the ids in it, and cuts off a line that a stop has torn.
fn resume(path: &Path, done: &mut HashSet<String>) -> io::Result<File> {
    let file = File::options().read(true).append(true).create(true).open(path)?;
    file.try_lock().map_err(|_| io::Error::other("another run is writing to this folder"))?;
    let (mut reader, mut line, mut whole) = (BufReader::new(&file), Vec::new(), 0);
    while reader.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
        done.insert(serde_json::from_slice::<Row>(&line)?.id);
        whole += line.len() as u64;
        line.clear();
    }
    file.set_len(whole)?;
    Ok(file)
}

fn rows(path: &str) -> io::Result<impl Iterator<Item = serde_json::Result<Row>> + use<>> {
    let file = File::open(path).map_err(|error| io::Error::other(format!("{path}: {error}")))?;
    Ok(serde_json::Deserializer::from_reader(BufReader::new(file)).into_iter())
}

async fn run() -> Outcome {
    let mut arguments = std::env::args().skip(1);
    let (input, folder) =
        arguments.next().zip(arguments.next().map(PathBuf::from)).ok_or("usage: batch INPUT OUT_DIR [CONCURRENCY]")?;
    let concurrency = arguments.next().map_or(Ok(8), |count| count.parse())?;

    // A bad input is found before any call is paid for.
    let mut ids = HashSet::new();
    for row in rows(&input)? {
        if let Some(id) = ids.replace(row.map_err(|error| format!("{input}: {error}"))?.id) {
            return Err(format!("{input}: the id {id:?} stands twice").into());
        }
    }
    std::fs::create_dir_all(&folder)?;
    let mut done = HashSet::new();
    let mut values = resume(&folder.join("values.jsonl"), &mut done)?;
    let mut failures = resume(&folder.join("failures.jsonl"), &mut done)?;

    let ledger = folder.join("ledger.jsonl");
    let extractor = extractor().await?.instructions("Extract the person.").observer(Ledger::open(&ledger)?);
    let progress = ProgressBar::new(ids.len() as u64).with_position(ids.intersection(&done).count() as u64);
    let pending =
        rows(&input)?.map_while(Result::ok).filter(|row| !done.contains(&row.id)).map(|row| (row.id, row.text));
    let mut results = extractor.batch::<Person>(pending).concurrency(concurrency);
    while let Some((id, result)) = results.next().await {
        let (file, line) = match result {
            Ok(value) => (&mut values, json!({"id": id, "value": value})),
            Err(error) => (&mut failures, json!({"id": id, "kind": error.kind(), "error": error.to_string()})),
        };
        file.write_all(format!("{line}\n").as_bytes())?;
        progress.inc(1);
    }
    progress.finish();
    println!("{}", Ledger::read(ledger)?.collect::<Result<Summary, _>>()?);
    Ok(())
}

#[tokio::main]
async fn main() -> std::process::ExitCode {
    exit(run().await)
}
