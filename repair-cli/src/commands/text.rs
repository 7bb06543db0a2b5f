use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use crate::{Status, inputs, progress};

/// Prints the text that a model would be given for a file. Spans count its bytes.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  repair text invoice.pdf")]
pub(crate) struct Arguments {
    /// A PDF, a picture, a Word, Excel or PowerPoint file, a web page, an e-mail or a text
    file: PathBuf,
    #[command(flatten)]
    reading: inputs::Reading,
}

pub(crate) fn run(arguments: &Arguments) -> anyhow::Result<Status> {
    let name = arguments.file.display();
    let document = match arguments.reading.reader().open(&arguments.file) {
        Ok(document) => document,
        Err(error) if error.kind() == io::ErrorKind::NotFound => anyhow::bail!("{name}: {error}"),
        Err(error) => {
            progress::say(format_args!("{name}: {error}"));
            return Ok(Status::Incomplete);
        }
    };
    let mut output = io::stdout().lock();
    if output.is_terminal() {
        // A document must not steer the terminal.
        writeln!(output, "{}", document.text().replace(|c: char| c.is_control() && c != '\n' && c != '\t', " "))?;
    } else {
        writeln!(output, "{}", document.text())?;
    }
    for warning in document.warnings() {
        progress::say(format_args!("warning: {warning}"));
    }
    if !document.media().is_empty() {
        progress::say(format_args!("pictures or files that go with it: {}", document.media().len()));
    }
    Ok(Status::Success)
}
