use std::fmt;

use crate::client::{ToolCall, ToolResult};
use crate::model::schema::{Dialect, Framing, WireSchema};
use crate::parse::check::Repairable;
use crate::parse::parser::Parser;
use crate::repair::prompt::invalid_arguments;

/// A type as a tool, for an agent loop of your own: its definition, and its arguments validated.
///
/// ```
/// use repair_core::client::ToolCall;
/// use repair_core::{Dialect, Parser, Repairable, Tool};
///
/// /// Pays an order back.
/// #[derive(Debug, serde::Deserialize, Repairable)]
/// struct Refund {
///     #[range(1, 500)]
///     euros: u32,
/// }
///
/// let tool = Tool::new(Parser::<Refund>::new(), Dialect::OpenAi);
/// assert_eq!(tool.definition().description(), Some("Pays an order back."));
///
/// let result = tool.arguments(&ToolCall::new("call_1", "Refund", r#"{"euros": 900}"#)).unwrap_err();
/// assert!(result.is_error && result.text.contains("euros: expected an integer from 1 to 500, got 900"));
/// ```
pub struct Tool<T> {
    parser: Parser<T>,
    definition: WireSchema,
    framing: Framing,
}

impl<T: Repairable> Tool<T> {
    /// The parser brings any contexts and input that the rules need.
    pub fn new(parser: Parser<T>, dialect: Dialect) -> Self {
        let definition = dialect.adapt_root(parser.schema(), false, true);
        let framing = Framing { wrapped: definition.is_wrapped(), nulls: dialect.requires_all_keys(), is_patch: false };
        Self { parser, definition, framing }
    }

    /// The tool's name and description. It serializes as the schema of the parameters.
    pub fn definition(&self) -> &WireSchema {
        &self.definition
    }

    /// The arguments of a call, as a value that has passed every rule.
    ///
    /// # Errors
    ///
    /// The result to send back, which lists every issue.
    pub fn arguments(&self, call: &ToolCall) -> Result<T, ToolResult> {
        // Some servers send nothing for a call without arguments.
        let arguments = if call.arguments.trim().is_empty() { "{}" } else { &call.arguments };
        match self.parser.parse_framed(arguments, self.framing) {
            Ok(parsed) => Ok(parsed.value),
            Err(issues) => Err(ToolResult::error(call, invalid_arguments(&issues))),
        }
    }
}

impl<T> Clone for Tool<T> {
    fn clone(&self) -> Self {
        Self { parser: self.parser.clone(), definition: self.definition.clone(), framing: self.framing }
    }
}

impl<T> fmt::Debug for Tool<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tool").field("name", &self.definition.name()).finish_non_exhaustive()
    }
}
