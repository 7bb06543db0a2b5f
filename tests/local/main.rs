//! Models in this process. Run it with `--features local`; `real` downloads 270 MB once.

mod families;
mod files;
mod real;

use std::path::PathBuf;

use repair_core::{Mode, Parser, RepairLoop, Request};

fn fixture(family: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "fixtures/models", family].iter().collect()
}

/// A request for free text. The fixtures' chat template shows the model only the last turn.
fn request(text: &str, tokens: u32) -> Request {
    let repair = RepairLoop::new(Parser::<String>::new(), text).mode(Mode::Text).prompt_wording(|_| "-".into());
    repair.max_output_tokens(tokens).log_probabilities().request().unwrap()
}
