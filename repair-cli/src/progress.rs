//! What goes to standard error. Bars are drawn only on a terminal.

use std::fmt::Display;
use std::io::{self, Write};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressState, ProgressStyle};

/// Ids and messages hold outside text, which must not steer the terminal.
pub(crate) fn say(message: impl Display) {
    let text = message.to_string().replace(|c: char| c.is_control() && c != '\n', " ");
    // There is nowhere left to report this failure.
    let _ = writeln!(io::stderr(), "{text}");
}

pub(crate) fn bar(unit: &str) -> ProgressBar {
    let rate = |state: &ProgressState, text: &mut dyn std::fmt::Write| {
        let _ = write!(text, "{:.1}", state.per_sec());
    };
    let style = style(&format!("{{wide_bar}} {{human_pos}}/{{human_len}} {unit}, {{rate}}/s, {{eta}} left{{msg}}"));
    ProgressBar::no_length().with_style(style.with_key("rate", rate))
}

/// Draws the bar from now on.
pub(crate) fn start(bar: &ProgressBar, length: usize) {
    bar.set_length(length as u64);
    bar.reset_elapsed();
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(500));
    }
}

#[cfg(feature = "local")]
pub(crate) fn download_bar() -> ProgressBar {
    ProgressBar::no_length().with_style(style("{msg} {wide_bar} {bytes}/{total_bytes}"))
}

/// Standard output, with the bar taken off the terminal during each write.
pub(crate) struct Beside(pub(crate) ProgressBar);

impl Write for Beside {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.suspend(|| io::stdout().write_all(bytes)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stdout().flush()
    }
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar())
}
