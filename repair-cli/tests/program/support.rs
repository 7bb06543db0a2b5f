use std::fs;
use std::io::{Seek, Write};
use std::process::{Child, Command, Output, Stdio};

use repair_tests::wire::KEY;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::model::Model;

pub(crate) const SCHEMA: &str = r#"{
    "type": "object",
    "properties": {"name": {"type": "string"}, "age": {"type": "integer", "maximum": 120}},
    "required": ["name", "age"]
}"#;

/// A folder with `schema.json`, and a model.
pub(crate) struct Desk {
    pub(crate) model: Model,
    pub(crate) folder: TempDir,
}

pub(crate) struct Ended {
    pub(crate) status: Option<i32>,
    pub(crate) out: String,
    pub(crate) said: String,
}

/// Does not outlive a test that fails.
pub(crate) struct Running(Option<Child>);

impl Desk {
    pub(crate) fn new() -> Self {
        let desk = Self { model: Model::start(), folder: TempDir::new().unwrap() };
        desk.write("schema.json", SCHEMA);
        desk
    }

    pub(crate) fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let path = self.folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.folder.path().join(name)).unwrap()
    }

    /// Writes `people.jsonl`, whose rows are labelled too.
    pub(crate) fn write_people(&self, count: usize) {
        let line = |id| {
            let (name, age) = (format!("P{id}"), id % 100);
            format!("{}\n", json!({"id": id, "text": format!("{name} is {age}."), "gold": {"name": name, "age": age}}))
        };
        self.write("people.jsonl", (0..count).map(line).collect::<String>());
    }

    pub(crate) fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_repair"));
        command.args(words.split_whitespace()).current_dir(&self.folder).env_clear();
        command.envs([("OPENAI_BASE_URL", &*self.model.url), ("OPENAI_MODEL", "m"), ("OPENAI_API_KEY", KEY)]);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub(crate) fn run(&self, words: &str) -> Ended {
        self.start(words).end()
    }

    pub(crate) fn extract(&self, words: &str) -> Ended {
        self.run(&format!("extract --schema schema.json {words}"))
    }

    pub(crate) fn pipe(&self, input: &str, words: &str) -> Ended {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(input.as_bytes()).unwrap();
        file.rewind().unwrap();
        Running::of(self.command(words).stdin(file)).end()
    }

    pub(crate) fn start(&self, words: &str) -> Running {
        Running::of(&mut self.command(words))
    }
}

impl Running {
    pub(crate) fn of(command: &mut Command) -> Self {
        Self(Some(command.spawn().unwrap()))
    }

    #[cfg(unix)]
    pub(crate) fn press_ctrl_c(&self) {
        let line = format!("kill -INT {}", self.0.as_ref().unwrap().id());
        assert!(Command::new("sh").args(["-c", &line]).status().unwrap().success());
    }

    /// What it has said until then is not in its `Ended`.
    #[cfg(feature = "temporal")]
    pub(crate) fn wait_for(&mut self, words: &str) {
        use std::io::{BufRead, BufReader};

        let mut lines = BufReader::new(self.0.as_mut().unwrap().stderr.as_mut().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap().contains(words)), "it never said {words:?}");
    }

    #[cfg(feature = "temporal")]
    pub(crate) fn kill(mut self) -> Ended {
        self.0.as_mut().unwrap().kill().unwrap();
        self.end()
    }

    pub(crate) fn end(mut self) -> Ended {
        let Output { status, stdout, stderr } = self.0.take().unwrap().wait_with_output().unwrap();
        Ended {
            status: status.code(),
            out: String::from_utf8(stdout).unwrap(),
            said: String::from_utf8(stderr).unwrap(),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(child) = &mut self.0 {
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}

impl Ended {
    #[track_caller]
    pub(crate) fn expect(self, status: i32, words: &str) -> Self {
        assert!(self.status == Some(status) && self.said.contains(words), "{:?}: {}", self.status, self.said);
        self
    }

    pub(crate) fn rows(&self) -> Vec<Value> {
        rows_of(&self.out)
    }
}

/// By id.
pub(crate) fn rows_of(lines: &str) -> Vec<Value> {
    let mut rows: Vec<Value> = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    rows.sort_by_key(|row| row["id"].to_string());
    rows
}

#[track_caller]
pub(crate) fn assert_one_value_each(lines: &str, count: usize) {
    let mut ids = Vec::new();
    for row in rows_of(lines) {
        let id: usize = row["id"].as_str().unwrap().parse().unwrap();
        assert_eq!(row["value"], json!({"name": format!("P{id}"), "age": id % 100}));
        ids.push(id);
    }
    ids.sort_unstable();
    assert_eq!(ids, Vec::from_iter(0..count));
}
