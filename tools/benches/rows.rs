//! The program against the library's batch, on a loopback server that answers at once; and `parse` against `jq`.
//!
//! Needs `jq`, and GNU `time` for the memory.

use std::env;
use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use axum::Router;
use axum::body::Bytes;
use futures_util::StreamExt;
use repair_core::{Extractor, Parser};
use repair_tests::scenarios::{INPUT, VALID};
use repair_tests::server::serve;
use repair_tests::types::Contact;
use repair_tests::wire::{Answer, Wire};
use serde_json::json;

/// Build it first, with `cargo build --release -p repair-cli`.
const PROGRAM: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../target/release/repair");
const BATCH: &str = "batch";
const CONCURRENCY: usize = 64;
const ROUNDS: usize = 3;
const STARTS: usize = 200;

/// It reads no file, finds no spans and writes no rows.
async fn run_batch(url: &str, schema: &str, count: usize) {
    let inputs = (0..count).map(|id| (id.to_string(), INPUT.to_owned()));
    let parser = Parser::from_json_schema_str(schema).unwrap();
    let results = Extractor::new(Wire::Chat.client(url)).batch(inputs).parser(parser).concurrency(CONCURRENCY);
    assert_eq!(results.filter(|(_, result)| std::future::ready(result.is_ok())).count().await, count);
}

/// In rows a second. Like the program, it runs in another process than the server.
fn library(url: &str, count: usize) -> f64 {
    count as f64 / seconds(Command::new(env::current_exe().unwrap()).args([BATCH, url, &count.to_string()]))
}

/// Rows a second, and the peak of resident memory in MB.
fn program(url: &str, folder: &Path, count: usize) -> (f64, f64) {
    let lines: String = (0..count).map(|id| format!("{}\n", json!({"id": id, "text": INPUT}))).collect();
    fs::write(folder.join("inputs.jsonl"), lines).unwrap();
    File::create(folder.join("rows.jsonl")).unwrap();
    let mut command = Command::new("time");
    command.args(["--format=%M", "--output=memory", PROGRAM, "extract", "--schema=schema.json", "--out=rows.jsonl"]);
    command.args(["--model=openai/m", &format!("--concurrency={CONCURRENCY}"), "inputs.jsonl"]);
    command.env("OPENAI_BASE_URL", format!("{url}/v1")).env_remove("OPENAI_API_KEY");
    let rate = count as f64 / seconds(command.current_dir(folder));
    let kilobytes: f64 = fs::read_to_string(folder.join("memory")).unwrap().trim().parse().unwrap();
    (rate, kilobytes / 1e3)
}

fn seconds(command: &mut Command) -> f64 {
    let start = Instant::now();
    assert!(command.stdout(Stdio::null()).stderr(Stdio::null()).status().unwrap().success());
    start.elapsed().as_secs_f64()
}

#[tokio::main]
async fn main() {
    let schema = repair_core::schema::<Contact>().to_value().to_string();
    if let [_, word, url, count] = &env::args().collect::<Vec<_>>()[..]
        && word == BATCH
    {
        return run_batch(url, &schema, count.parse().unwrap()).await;
    }
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("schema.json"), &schema).unwrap();
    let valid = Wire::Chat.respond(Answer::Text(VALID), false);
    let url = serve(Router::new().fallback(move |_: Bytes| async move { valid.into_response() })).await;

    println!("| rows | the library, rows a second | `repair extract` | ratio | peak memory |");
    println!("|{}", " --- |".repeat(5));
    for count in [10_000, 100_000] {
        let (mut theirs, mut ours, mut memory) = (0.0_f64, 0.0_f64, 0.0_f64);
        for _ in 0..ROUNDS {
            theirs = theirs.max(library(&url, count));
            let (rate, megabytes) = program(&url, folder.path(), count);
            ours = ours.max(rate);
            memory = memory.max(megabytes);
        }
        println!("| {count} | {theirs:.0} | {ours:.0} | {:.2} | {memory:.0} MB |", ours / theirs);
    }

    fs::write(folder.path().join("reply.json"), VALID).unwrap();
    let mut best = [f64::MAX; 2];
    for _ in 0..STARTS {
        let commands = [(PROGRAM, &["parse", "--schema=schema.json"][..]), ("jq", &["."])];
        for (best, (name, words)) in best.iter_mut().zip(commands) {
            *best = best.min(seconds(Command::new(name).args(words).arg("reply.json").current_dir(&folder)));
        }
    }
    let [parse, jq] = best.map(|seconds| seconds * 1e3);
    println!("\n`repair parse`: {parse:.1} ms; `jq .`: {jq:.1} ms; ratio {:.2}", parse / jq);
}
