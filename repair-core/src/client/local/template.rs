//! A request as the text that the model's own chat template makes of it.

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, ErrorKind};
use serde::{Deserialize, Serialize};

use super::Failure;
use super::files::Files;
use crate::client::{Content, Request};

pub(super) struct Template {
    environment: Environment<'static>,
    bos_token: Option<String>,
    pub(super) eos_token: Option<String>,
    special_tokens: Vec<String>,
}

#[derive(Deserialize)]
struct TokenizerConfig {
    chat_template: Option<String>,
    bos_token: Option<Token>,
    eos_token: Option<Token>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Token {
    Plain(String),
    Detailed { content: String },
}

impl Token {
    fn text(self) -> String {
        let (Self::Plain(content) | Self::Detailed { content }) = self;
        content
    }
}

#[derive(Serialize)]
struct Chat<'a> {
    messages: Vec<Turn>,
    add_generation_prompt: bool,
    bos_token: &'a str,
    eos_token: &'a str,
}

#[derive(Serialize)]
struct Turn {
    role: &'static str,
    content: String,
}

impl Template {
    pub(super) fn load(files: &Files, special_tokens: Vec<String>) -> Result<Self, Failure> {
        let config: TokenizerConfig = serde_json::from_slice(&std::fs::read(&files.tokenizer_config)?)?;
        let source = files.chat_template.as_ref().map(std::fs::read_to_string).transpose()?.or(config.chat_template);
        let mut environment = Environment::new();
        environment.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
        environment.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
        environment.add_function("raise_exception", |message: String| {
            Err::<(), _>(minijinja::Error::new(ErrorKind::InvalidOperation, message))
        });
        environment.add_template_owned("chat", source.ok_or("it has no chat template")?)?;
        let (bos_token, eos_token) = (config.bos_token.map(Token::text), config.eos_token.map(Token::text));
        Ok(Self { environment, bos_token, eos_token, special_tokens })
    }

    pub(super) fn render(&self, request: &Request) -> Result<String, Failure> {
        let mut messages = vec![Turn { role: "system", content: self.as_text(request.system().into()) }];
        for message in request.messages() {
            if message.content().iter().any(|content| matches!(content, Content::Media(_))) {
                return Err("a local model reads text only".into());
            }
            messages.push(Turn { role: message.role().as_str(), content: self.as_text(message.text()) });
        }
        let [bos_token, eos_token] =
            [&self.bos_token, &self.eos_token].map(|token| token.as_deref().unwrap_or_default());
        let chat = Chat { messages, add_generation_prompt: true, bos_token, eos_token };
        Ok(self.environment.get_template("chat")?.render(Serde(&chat))?)
    }

    /// Breaks up control tokens with a zero-width space, so that text cannot end its own turn.
    fn as_text(&self, text: String) -> String {
        self.special_tokens.iter().fold(text, |text, token| {
            let (first, rest) = token.split_at(token.chars().next().map_or(0, char::len_utf8));
            if text.contains(token) { text.replace(token, &format!("{first}\u{200B}{rest}")) } else { text }
        })
    }
}
