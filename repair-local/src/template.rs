//! A request as the text that the model's own chat template makes of it.

use std::fmt::Write;
use std::time::SystemTime;

use chrono::DateTime;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, Error, ErrorKind};
use regex::Regex;
use serde::Serialize;

use super::Failure;
use crate::{Request, Turn};

/// What a model's files say of how to talk to it.
#[derive(Clone)]
pub(super) struct Chat {
    environment: Environment<'static>,
    bos_token: String,
    pub(super) eos_token: String,
}

#[derive(Serialize)]
struct Variables<'a> {
    messages: Vec<Turn>,
    add_generation_prompt: bool,
    /// The grammar leaves no room for reasoning.
    enable_thinking: bool,
    bos_token: &'a str,
    eos_token: &'a str,
}

impl Chat {
    pub(super) fn new(
        template: Option<String>,
        bos_token: Option<String>,
        eos_token: Option<String>,
    ) -> Result<Self, Failure> {
        let template = template.ok_or("it has no chat template; choose its instruction-tuned version")?;
        // A tag of the Python library's own, which marks the text to train on.
        let template = Regex::new(r"(\{%-?\s*(?:end)?)generation(\s*-?%\})")?.replace_all(&template, "${1}with${2}");
        let mut environment = Environment::new();
        environment.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
        environment.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
        environment.add_function("raise_exception", |message: String| {
            Err::<(), _>(Error::new(ErrorKind::InvalidOperation, message))
        });
        environment.add_function("strftime_now", now);
        environment.add_template_owned("chat", template.into_owned())?;
        Ok(Self { environment, bos_token: bos_token.unwrap_or_default(), eos_token: eos_token.unwrap_or_default() })
    }

    pub(super) fn render(&self, request: &Request, control_tokens: &[String]) -> Result<String, Failure> {
        let harmless = |turn: &Turn| Turn { role: turn.role, content: as_text(turn.content.clone(), control_tokens) };
        let variables = Variables {
            messages: request.turns.iter().map(harmless).collect(),
            add_generation_prompt: true,
            enable_thinking: false,
            bos_token: &self.bos_token,
            eos_token: &self.eos_token,
        };
        Ok(self.environment.get_template("chat")?.render(Serde(&variables))?)
    }
}

/// Breaks up control tokens with a zero-width space, so that text cannot end its own turn.
fn as_text(mut text: String, control_tokens: &[String]) -> String {
    for token in control_tokens {
        if text.contains(token) {
            let (first, rest) = token.split_at(token.chars().next().map_or(0, char::len_utf8));
            text = text.replace(token, &format!("{first}\u{200B}{rest}"));
        }
    }
    text
}

fn now(format: &str) -> Result<String, Error> {
    let seconds = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    let time = DateTime::from_timestamp(seconds.cast_signed(), 0).unwrap_or_default();
    let mut text = String::new();
    write!(text, "{}", time.format(format))?;
    Ok(text)
}
