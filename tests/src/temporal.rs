//! Temporal's development server on loopback, from `temporal` on the `PATH`.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};

use serde_json::Value;

#[derive(Debug)]
pub struct DevServer {
    pub address: String,
    process: Child,
}

impl DevServer {
    pub fn start() -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port().to_string();
        let mut command = Command::new("temporal");
        command.args(["server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", &port]);
        let mut process = command.stdout(Stdio::piped()).spawn().expect("`temporal` is not on the PATH");
        let mut lines = BufReader::new(process.stdout.as_mut().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap().contains(&port)), "the server did not start");
        Self { address: format!("127.0.0.1:{port}"), process }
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

impl Drop for DevServer {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
