//! Temporal's development server on loopback, from `temporal` on the `PATH`.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};

use serde_json::Value;

#[derive(Debug)]
pub struct DevServer {
    pub address: String,
    command: Command,
    process: Child,
}

impl DevServer {
    pub fn start() -> Self {
        Self::start_with(&[])
    }

    pub fn start_with(words: &[&str]) -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port().to_string();
        let mut command = Command::new("temporal");
        command.args(["server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", &port]).args(words);
        let process = spawn(&mut command);
        Self { address: format!("127.0.0.1:{port}"), command, process }
    }

    pub fn kill(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }

    /// Only a server with `--db-filename` keeps its workflows.
    pub fn start_again(&mut self) {
        self.process = spawn(&mut self.command);
    }

    /// What `temporal workflow …` prints.
    pub fn ask(&self, words: &[&str]) -> String {
        let output = Command::new("temporal").args(["workflow", "--address", &self.address]).args(words).output();
        String::from_utf8(output.unwrap().stdout).unwrap()
    }

    /// The events of every workflow, with their payloads decoded.
    pub fn histories(&self) -> String {
        let history = |line: &str| {
            let workflow: Value = serde_json::from_str(line).unwrap();
            self.ask(&["show", "--detailed", "--workflow-id", workflow["execution"]["workflowId"].as_str().unwrap()])
        };
        self.ask(&["list", "--output", "jsonl"]).lines().map(history).collect()
    }
}

fn spawn(command: &mut Command) -> Child {
    let mut process = command.stdout(Stdio::piped()).spawn().expect("`temporal` is not on the PATH");
    let mut lines = BufReader::new(process.stdout.as_mut().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().contains("Server:")), "the server did not start");
    process
}

impl Drop for DevServer {
    fn drop(&mut self) {
        self.kill();
    }
}
