//! Compares the public API with the released one. `api RUSTDOC_JSON` prints it, and `api RUSTDOC_JSON RELEASED` fails
//! if a released line is gone.

use std::collections::BTreeSet;
use std::error::Error;
use std::process::ExitCode;

use regex::Regex;

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let current = lines_of(&arguments.next().ok_or("usage: api RUSTDOC_JSON [RELEASED]")?)?;
    let Some(released) = arguments.next() else {
        current.iter().for_each(|line| println!("{line}"));
        return Ok(ExitCode::SUCCESS);
    };
    let released = std::fs::read_to_string(released)?;
    let gone: Vec<_> = released.lines().filter(|line| !current.contains(*line)).collect();
    for line in &gone {
        println!("gone: {line}");
    }
    println!("{} lines released, {} gone, {} now", released.lines().count(), gone.len(), current.len());
    Ok(if gone.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// An item's own path counts. Other types are named by where they are defined, which is private and so left out.
fn lines_of(rustdoc_json: &str) -> Result<BTreeSet<String>, Box<dyn Error>> {
    let own_path = Regex::new(r"^(#\[.*?\] )*pub (async |const )*(struct|enum|trait|type|fn|mod|use) [\w:]+")?;
    let modules = Regex::new(r"\b(\w+)::([a-z_0-9]+::)+([A-Z])")?;
    let api = public_api::Builder::from_rustdoc_json(rustdoc_json).omit_blanket_impls(true).build()?;
    let mut lines = BTreeSet::new();
    for line in api.items().map(ToString::to_string) {
        // Lacking an auto trait is no promise, and these two cannot be named on stable Rust.
        if line.contains("!core::") || line.contains("marker::Freeze") || line.contains("marker::UnsafeUnpin") {
            continue;
        }
        let (own, rest) = line.split_at(own_path.find(&line).map_or(0, |found| found.end()));
        lines.insert(format!("{own}{}", modules.replace_all(rest, "$1::$3")));
    }
    Ok(lines)
}
