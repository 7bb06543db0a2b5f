//! The markup of a tool call inside a string, which shows that the string has swallowed the parameters after it.

use super::Aligner;
use crate::model::issue::{Code, Issue};
use crate::model::json::Json;
use crate::model::path::Path;
use crate::model::schema::{Kind, Spot};
use crate::parse::read::Value;
use crate::parse::search::Sought;

const INNER_MARKS: [&str; 7] =
    ["</invoke>", "</parameter>", "<parameter name=", "<parameter=", "</function>", "</tool_call>", "</arg_value>"];
/// A text that has one of these first is about tool calls.
const OPENERS: [&str; 3] = ["<invoke", "<function", "<tool_call"];

impl Aligner<'_, '_> {
    #[cold]
    pub(super) fn refuse_markup(&mut self, fitted: Value) {
        if self.holds_markup(fitted) && !matches!(self.shape.core(self.shape.root), Kind::Any) {
            self.report_markup(&self.tree.to_json(fitted), &self.shape.root_spot(), &mut Path::default());
        }
    }

    fn holds_markup(&self, value: Value) -> bool {
        match value {
            Value::String(text) => is_leak(self.tree.text(text)),
            Value::List(members) | Value::Object(members) => {
                self.tree.members(members).iter().any(|member| self.holds_markup(member.value))
            }
            _ => false,
        }
    }

    fn report_markup(&mut self, json: &Json, spot: &Spot<'_>, path: &mut Path) {
        let is_copied =
            |text| self.input.is_some_and(|input| !input.find(Sought::Text(text), self.locale, 1).is_empty());
        if json.as_str().is_some_and(|text| is_leak(text) && !is_copied(text)) {
            let message = "expected the text alone, without a tool call's tags; give each value under its own key";
            self.out.findings.issues.push(|| Issue { path: path.clone(), ..Issue::here(Code::Type, message) });
            self.out.findings.is_doubtful = true;
        }
        for (segment, child) in json.children() {
            let inner = spot.step(json, &segment);
            path.0.push(spot.named(segment));
            self.report_markup(child, &inner, path);
            path.0.pop();
        }
    }
}

fn is_leak(text: &str) -> bool {
    let mut tags = text.match_indices('<').map(|(at, _)| &text[at..]);
    let first = tags.find(|tag| INNER_MARKS.iter().chain(&OPENERS).any(|mark| tag.starts_with(mark)));
    first.is_some_and(|tag| INNER_MARKS.iter().any(|mark| tag.starts_with(mark)))
}
