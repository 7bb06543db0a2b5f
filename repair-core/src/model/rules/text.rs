//! Rules on what a string says.

use std::borrow::Cow;
use std::sync::OnceLock;

use email_address::{EmailAddress, Options};
use iri_string::types::IriStr;
use regex::Regex;

use crate::model::issue::{Code, Issue};
use crate::util::text::quote;

/// A regex, compiled on first use.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Pattern {
    source: Cow<'static, str>,
    #[serde(skip)]
    compiled: OnceLock<Option<Regex>>,
}

impl Pattern {
    pub const fn new(source: &'static str) -> Self {
        Self { source: Cow::Borrowed(source), compiled: OnceLock::new() }
    }

    pub(crate) fn owned(source: &str) -> Self {
        Self { source: source.to_owned().into(), compiled: OnceLock::new() }
    }

    pub(crate) fn source(&self) -> &str {
        &self.source
    }

    /// The derive refuses a regex that does not compile. One from a run-time schema is left to its validator.
    fn matches(&self, text: &str) -> bool {
        let compiled = self.compiled.get_or_init(|| Regex::new(&with_ascii_classes(&self.source)).ok());
        compiled.as_ref().is_none_or(|regex| regex.is_match(text))
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.source == other.source
    }
}

/// In JSON Schema's dialect `\d` and `\w` are ASCII, where the `regex` crate takes all of Unicode.
fn with_ascii_classes(source: &str) -> String {
    let mut translated = String::new();
    let mut chars = source.chars();
    while let Some(c) = chars.next() {
        match (c, if c == '\\' { chars.next() } else { None }) {
            (_, Some('d')) => translated.push_str("[0-9]"),
            (_, Some('D')) => translated.push_str("[^0-9]"),
            (_, Some('w')) => translated.push_str("[0-9A-Za-z_]"),
            (_, Some('W')) => translated.push_str("[^0-9A-Za-z_]"),
            (c, escaped) => translated.extend([c].into_iter().chain(escaped)),
        }
    }
    translated
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum TextRule {
    Pattern(Pattern),
    Email,
    Url,
    NonBlank,
}

impl TextRule {
    pub(crate) fn holds(&self, text: &str) -> bool {
        match self {
            Self::Pattern(pattern) => pattern.matches(text),
            Self::Email => is_email(text),
            Self::Url => IriStr::new(text)
                .ok()
                .and_then(IriStr::authority_components)
                .is_some_and(|authority| !authority.host().is_empty()),
            Self::NonBlank => text.contains(|c: char| !c.is_whitespace() && c != '\u{feff}'),
        }
    }

    pub(crate) fn words(&self) -> String {
        match self {
            Self::Pattern(pattern) => format!("text matching {}", pattern.source),
            Self::Email => "an email address".into(),
            Self::Url => "an absolute URL with a host".into(),
            Self::NonBlank => "text that is not blank".into(),
        }
    }

    pub(crate) fn breach(&self, text: &str) -> Option<Issue> {
        if self.holds(text) { None } else { Some(self.issue(text)) }
    }

    #[cold]
    fn issue(&self, text: &str) -> Issue {
        let code = match self {
            Self::Pattern(_) => Code::Pattern,
            Self::Email => Code::Email,
            Self::Url => Code::Url,
            Self::NonBlank => Code::NonBlank,
        };
        Issue::expected(code, self.words(), quote(text))
    }
}

fn is_email(text: &str) -> bool {
    let options = Options::default().with_required_tld().without_display_text().without_domain_literal();
    // The crate lets any printable character stand inside a domain label.
    let is_host = |domain: &str| domain.chars().all(|c| c.is_alphanumeric() || c == '-' || c == '.');
    EmailAddress::parse_with_options(text, options).is_ok_and(|address| is_host(address.domain()))
}
