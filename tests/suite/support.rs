use std::ops::Range;
use std::path::PathBuf;

use repair_core::client::Usage;
use repair_core::testing::Scripted;
use repair_core::{Extractor, Repairable, Reply, Report, Request, parse};
use serde::{Deserialize, Serialize};

pub(crate) const GOOD: &str = r#"{"name": "Mira", "age": 34}"#;
pub(crate) const BAD: &str = r#"{"name": "Mira", "age": 150}"#;
pub(crate) const TEXT: &str = "Mira is 34.";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Repairable)]
pub(crate) struct Person {
    pub(crate) name: String,
    #[range(0, 120)]
    pub(crate) age: u8,
}

pub(crate) fn mira() -> Person {
    Person { name: "Mira".into(), age: 34 }
}

pub(crate) fn aged(age: u32) -> String {
    format!(r#"{{"name": "Mira", "age": {age}}}"#)
}

pub(crate) fn costing(text: &str, tokens: u64) -> Reply {
    Reply::text(text).with_usage(Usage::new(tokens / 2, tokens - tokens / 2))
}

pub(crate) fn scripted(replies: impl IntoIterator<Item = impl Into<String>>) -> (Extractor, Scripted) {
    with_script(Scripted::new(replies))
}

pub(crate) fn with_script(script: Scripted) -> (Extractor, Scripted) {
    (Extractor::new(script.clone()), script)
}

/// The text of a request's turns, without the system prompt.
pub(crate) fn turns(request: &Request) -> String {
    request.messages().iter().map(|message| message.text()).collect::<Vec<_>>().join("\n")
}

/// The issues of a reply, one a line, or nothing if it is valid.
pub(crate) fn issues<T: Repairable>(reply: &str) -> String {
    parse::<T>(reply).err().map(|issues| issues.to_string()).unwrap_or_default()
}

pub(crate) fn fixture(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "fixtures", name].iter().collect()
}

/// The path and the span of each field that has one.
pub(crate) fn spans(report: &Report) -> Vec<(String, Range<usize>)> {
    report.fields().iter().filter_map(|field| Some((field.path().to_string(), field.span()?))).collect()
}
