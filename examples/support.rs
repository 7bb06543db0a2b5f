//! What several examples share.

use std::error::Error;
use std::process::ExitCode;

use repair_core::client::OpenAi;
use repair_core::{ClientError, Extractor, Report};

/// How an example ends.
pub type Outcome = Result<(), Box<dyn Error>>;

/// `OpenAi` if its variables are set, else a model in this process.
pub async fn extractor() -> Result<Extractor, ClientError> {
    let is_set = |name| std::env::var(name).is_ok_and(|value| !value.trim().is_empty());
    if ["OPENAI_API_KEY", "OPENAI_BASE_URL", "OPENAI_MODEL"].into_iter().any(is_set) {
        return Ok(Extractor::new(OpenAi::from_env()?));
    }
    local().await
}

#[cfg(feature = "local")]
async fn local() -> Result<Extractor, ClientError> {
    use indicatif::{ProgressBar, ProgressStyle};
    use repair_core::client::Local;

    let model = std::env::var("LOCAL_MODEL").map_or_else(|_| Local::default(), Local::new);
    eprintln!("loading {}", repair_core::Client::model(&model).unwrap_or_default());
    let style = ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes}").expect("a valid template");
    let bar = ProgressBar::no_length().with_style(style);
    let shown = bar.clone();
    let model = model.on_download(move |file, bytes, size| {
        shown.set_message(file.to_owned());
        shown.set_length(size);
        shown.set_position(bytes);
    });
    model.load().await?;
    bar.finish_and_clear();
    Ok(Extractor::new(model))
}

#[cfg(not(feature = "local"))]
async fn local() -> Result<Extractor, ClientError> {
    let advice = "set OPENAI_MODEL with OPENAI_API_KEY or OPENAI_BASE_URL, or run with `--release --features local`";
    Err(ClientError::new(repair_core::client::ClientErrorKind::Config, advice))
}

/// Each attempt with its fixes and issues, on standard error.
pub fn show(report: &Report) {
    for (number, attempt) in (1..).zip(report.attempts()) {
        let reply = attempt.reply().answer().replace(char::is_control, " ");
        eprintln!("attempt {number} ({}, {} tokens): {reply}", attempt.verdict(), attempt.usage().total_tokens());
        attempt.fixes().iter().for_each(|fix| eprintln!("  fix: {fix}"));
        attempt.issues().into_iter().flatten().for_each(|issue| eprintln!("  issue: {issue}"));
    }
    report.changes().iter().for_each(|change| eprintln!("changed by repair: {change}"));
}

/// A failure is a plain message and a non-zero exit.
pub fn exit(outcome: Outcome) -> ExitCode {
    outcome.inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
