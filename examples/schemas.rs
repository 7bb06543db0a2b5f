//! Writes a type's schema, and its form in each provider's dialect, for a build step or a snapshot test.
//!
//!     cargo run --example schemas -- OUT_DIR

use std::path::PathBuf;

use repair_core::{Dialect, Repairable, schema};
use repair_examples::{Outcome, exit};

/// What an agent does next.
#[derive(serde::Deserialize, Repairable)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Action {
    Search {
        query: String,
        #[range(1, 50)]
        limit: Option<u8>,
    },
    Finish,
}

fn run() -> Outcome {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("usage: schemas OUT_DIR")?);
    std::fs::create_dir_all(&folder)?;
    let schema = schema::<Action>();
    let dialects = [Dialect::OpenAi, Dialect::Anthropic, Dialect::Gemini, Dialect::Grammar];
    let adapted = dialects.map(|dialect| (dialect.as_str(), format!("{:#}\n", dialect.adapt(&schema))));
    for (name, text) in [("schema", format!("{schema:#}\n"))].into_iter().chain(adapted) {
        let path = folder.join(format!("action.{name}.json"));
        std::fs::write(&path, text)?;
        println!("wrote {}", path.display());
    }
    Ok(())
}

fn main() -> std::process::ExitCode {
    exit(run())
}
