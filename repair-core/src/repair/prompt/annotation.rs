//! A value with each issue as a comment beside its place.

use std::fmt::Write;

use crate::model::issue::{Issue, Issues};
use crate::model::json::Json;
use crate::model::path::Path;

/// The value has no spaces, and a line break only after each comment.
pub(super) fn annotated(json: &Json, issues: &Issues) -> String {
    let mut writer = Annotator { text: String::new(), path: Path::default(), unplaced: issues.iter().collect() };
    writer.value(json, "");
    for issue in writer.unplaced {
        let _ = write!(writer.text, "\n// {issue}");
    }
    if issues.omitted() > 0 {
        let _ = write!(writer.text, "\n// and {} more", issues.omitted());
    }
    writer.text
}

struct Annotator<'a> {
    text: String,
    path: Path,
    unplaced: Vec<&'a Issue>,
}

impl Annotator<'_> {
    fn value(&mut self, json: &Json, separator: &str) {
        let holds_issue =
            self.unplaced.iter().any(|issue| issue.path.starts_with(&self.path) && issue.path != self.path);
        match json {
            Json::List(_) if holds_issue => self.container('[', json, ']'),
            Json::Object(_) if holds_issue => self.container('{', json, '}'),
            _ => drop(write!(self.text, "{json:#}")),
        }
        self.text.push_str(separator);
        if self.path.is_root() {
            return;
        }
        for issue in self.unplaced.extract_if(.., |issue| issue.path == self.path) {
            let _ = writeln!(self.text, " // {}", Issue { path: Path::default(), ..issue.clone() });
        }
    }

    fn container(&mut self, opener: char, json: &Json, closer: char) {
        self.text.push(opener);
        let mut children = json.children().into_iter().peekable();
        while let Some((segment, child)) = children.next() {
            if let Some(key) = segment.key() {
                let _ = write!(self.text, "{}:", Json::from(key));
            }
            self.path.0.push(segment);
            self.value(child, if children.peek().is_some() { "," } else { "" });
            self.path.0.pop();
        }
        self.text.push(closer);
    }
}
