//! Extracts a contact from the text in its arguments, with a real model.

use repair_core::Repairable;
use repair_examples::{Outcome, exit, extractor, show};

/// A person and how to reach them.
#[derive(Debug, serde::Deserialize, Repairable)]
struct Contact {
    #[length(1, 50)]
    #[repair(grounded)]
    name: String,
    #[range(0, 120)]
    #[repair(grounded(or_none))]
    age: Option<u8>,
    #[email]
    #[repair(grounded(or_none))]
    email: Option<String>,
}

async fn run() -> Outcome {
    let words: Vec<_> = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    if words.concat().trim().is_empty() {
        return Err("give a text, such as \"Mira Voss is 34; write to mira@example.com.\"".into());
    }
    let call =
        extractor().await?.extract::<Contact>(words.join(" ")).instructions("Extract the contact from the text.");
    let done = call.with_report().await.inspect_err(|error| show(error.report()))?;
    show(&done.report);
    println!("{:#?}", done.value);
    Ok(())
}

#[tokio::main]
async fn main() -> std::process::ExitCode {
    exit(run().await)
}
