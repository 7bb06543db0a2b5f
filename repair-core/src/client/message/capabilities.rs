use crate::model::schema::Dialect;
use crate::util::named::named_enum;

named_enum! {
    /// How a request asks for the value. The prompt describes the type in every mode.
    Mode {
        /// By the prompt alone. Every model takes it.
        Text = "text",
        /// The server's JSON mode, which promises syntax but no shape.
        Json = "json",
        /// The server holds the reply to a schema.
        Schema = "schema",
        /// The value is the arguments of a forced tool call.
        Tool = "tool",
    }
}

const STRONGEST_FIRST: [Mode; 4] = [Mode::Tool, Mode::Schema, Mode::Json, Mode::Text];

/// What a [`Client`](crate::Client) takes.
///
/// The default suits a client that nothing is known of: [`Mode::Text`] unless the caller asks for another mode.
///
/// ```
/// use repair_core::client::Capabilities;
/// use repair_core::{Dialect, Mode};
///
/// let capabilities = Capabilities::structured(Dialect::OpenAi).without(Mode::Tool);
/// assert_eq!(capabilities.default_mode(), Mode::Schema);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Capabilities {
    default_mode: Mode,
    dialect: Dialect,
    json: bool,
    schema: bool,
    tool: bool,
    /// It chooses among the document's values, which it can do only for the whole of a type.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) copies: bool,
}

impl Default for Capabilities {
    fn default() -> Self {
        Self::structured(Dialect::Grammar).with_default_mode(Mode::Text)
    }
}

impl Capabilities {
    /// Every mode, with [`Mode::Schema`] in this dialect as the default.
    pub const fn structured(dialect: Dialect) -> Self {
        Self { default_mode: Mode::Schema, dialect, json: true, schema: true, tool: true, copies: false }
    }

    /// Sets the mode of a call that names none.
    #[must_use]
    pub const fn with_default_mode(mut self, mode: Mode) -> Self {
        self.default_mode = mode;
        self
    }

    /// Rules a mode out, so that a call for it steps down at once. [`Mode::Text`] always stays.
    #[must_use]
    pub const fn without(mut self, mode: Mode) -> Self {
        match mode {
            Mode::Text => {}
            Mode::Json => self.json = false,
            Mode::Schema => self.schema = false,
            Mode::Tool => self.tool = false,
        }
        self
    }

    /// Whether requests may be in this mode.
    pub fn supports(self, mode: Mode) -> bool {
        match mode {
            Mode::Text => true,
            Mode::Json => self.json,
            Mode::Schema => self.schema,
            Mode::Tool => self.tool,
        }
    }

    /// The mode of a call that names none.
    pub fn default_mode(self) -> Mode {
        self.nearest(self.default_mode)
    }

    /// The dialect of a request's schema.
    pub fn dialect(self) -> Dialect {
        self.dialect
    }

    /// The default mode, even if it has been ruled out.
    pub(crate) fn preferred_mode(self) -> Mode {
        self.default_mode
    }

    /// The first supported mode from `wanted` down.
    pub(crate) fn nearest(self, wanted: Mode) -> Mode {
        let mut below = STRONGEST_FIRST.into_iter().skip_while(|mode| *mode != wanted);
        below.find(|mode| self.supports(*mode)).unwrap_or(Mode::Text)
    }
}
