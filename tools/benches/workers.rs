//! One and three workers against a slow model, beside a local run with as many calls at a time; and what Temporal
//! costs a document. Needs `temporal` on the `PATH`.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use axum::Router;
use axum::body::Bytes;
use repair_tests::scenarios::{INPUT, VALID};
use repair_tests::server::serve;
use repair_tests::temporal::DevServer;
use repair_tests::types::Contact;
use repair_tests::wire::{Answer, Wire};
use serde_json::json;

/// Of each worker.
const SLOTS: usize = 8;

struct Trial<'a> {
    folder: &'a Path,
    url: String,
    documents: usize,
}

impl<'a> Trial<'a> {
    async fn new(folder: &'a Path, latency: Duration, documents: usize) -> Self {
        let lines: String = (0..documents).map(|id| format!("{}\n", json!({"id": id, "text": INPUT}))).collect();
        fs::write(folder.join("inputs.jsonl"), lines).unwrap();
        let answer = move |_: Bytes| async move {
            tokio::time::sleep(latency).await;
            Wire::Chat.respond(Answer::Text(VALID), false).into_response()
        };
        Self { folder, url: serve(Router::new().fallback(answer)).await, documents }
    }

    fn command(&self, words: &str) -> Command {
        let mut command = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../target/release/repair"));
        command.args(words.split(' ')).current_dir(self.folder).stdout(Stdio::null()).stderr(Stdio::null());
        command.env_clear().env("OPENAI_BASE_URL", format!("{}/v1", self.url)).env("OPENAI_MODEL", "m");
        command
    }

    /// In documents a second.
    fn rate(&self, words: &str) -> f64 {
        let start = Instant::now();
        assert!(
            self.command(&format!("extract --schema schema.json {words} inputs.jsonl")).status().unwrap().success()
        );
        self.documents as f64 / start.elapsed().as_secs_f64()
    }

    fn rate_with(&self, workers: usize, words: &str) -> f64 {
        let server = DevServer::start();
        let serving = format!("worker --temporal {} --concurrency {SLOTS}", server.address);
        let workers: Vec<_> = (0..workers).map(|_| self.command(&serving).spawn().unwrap()).collect();
        let rate = self.rate(&format!("--temporal {} {words}", server.address));
        for mut worker in workers {
            worker.kill().unwrap();
            worker.wait().unwrap();
        }
        rate
    }
}

#[tokio::main]
async fn main() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("schema.json"), repair_core::schema::<Contact>().to_value().to_string()).unwrap();

    println!("| workers | documents a second | in one process | ratio |");
    println!("|{}", " --- |".repeat(4));
    for workers in [1, 3] {
        let trial = Trial::new(folder.path(), Duration::from_secs(1), 30 * SLOTS * workers).await;
        let local = trial.rate(&format!("--concurrency {}", SLOTS * workers));
        let queued = trial.rate_with(workers, "--concurrency 256");
        println!("| {workers} | {queued:.1} | {local:.1} | {:.2} |", queued / local);
    }

    let trial = Trial::new(folder.path(), Duration::ZERO, 200).await;
    let added = 1e3 / trial.rate_with(1, "--concurrency 1") - 1e3 / trial.rate("--concurrency 1");
    println!("\none document at a time, the engine adds {added:.0} ms to each");
    let most = Trial::new(folder.path(), Duration::ZERO, 1000).await.rate_with(3, "--concurrency 256");
    println!("with a model that answers at once, it passes {most:.0} documents a second");
}
