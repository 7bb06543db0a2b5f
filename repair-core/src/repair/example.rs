//! A worked example, as earlier turns.

use super::Ending;
use super::asking::join_turns;
use super::frame::Frame;
use crate::check::Repairable;
use crate::client::{Content, Input, Message, Mode, Role, ToolCall, ToolResult};
use crate::parser::{Parser, Want};

#[derive(Clone)]
pub(crate) struct Example {
    input: Input,
    json: Result<String, String>,
}

impl Example {
    pub(crate) fn new(input: Input, value: &(impl serde::Serialize + ?Sized)) -> Self {
        Self { input, json: serde_json::to_string(value).map_err(|error| error.to_string()) }
    }

    pub(super) fn add_turns<T: Repairable>(
        &self,
        index: usize,
        parser: &Parser<T>,
        frame: &Frame,
        messages: &mut Vec<Message>,
    ) -> Result<(), Ending> {
        let mistake = |what: String| Ending::config(format!("example {} {what}", index + 1));
        let json = self.json.as_ref().map_err(|error| mistake(format!("does not serialize: {error}")))?;
        if self.input.messages().is_empty() {
            return Err(mistake("has no input".into()));
        }
        let reading = parser.clone().input(self.input.text()).read(json, Want { json: true, ..Want::default() });
        let answer = match (reading.result, reading.source) {
            (Err(issues), _) => return Err(mistake(format!("breaks its own rules: {}", issues.summary()))),
            (Ok(_), value) => value.map(|value| frame.answer(value).to_string()).unwrap_or_default(),
        };
        join_turns(messages, self.input.messages());
        if frame.mode == Mode::Tool {
            // Mistral takes only ids of nine letters and digits.
            let call = ToolCall::new(format!("example{index:02}"), frame.schema.name(), answer);
            let result = ToolResult::ok(&call, "Accepted.");
            messages.push(Message::new(Role::Assistant, [Content::ToolCall(call)]));
            messages.push(Message::new(Role::User, [Content::ToolResult(result)]));
        } else {
            messages.push(Message::assistant(answer));
        }
        Ok(())
    }
}
