//! All that a loop is told before its first request.

use std::ops::Range;
use std::sync::Arc;

use super::passages::Passages;
use super::{Budget, Policy};
use crate::check::Repairable;
use crate::message::{Capabilities, Example, Input, Mode};
use crate::parser::Parser;
use crate::prompt::Forms;
use crate::report::{Ending, ErrorKind};
use crate::schema::{NO_ANSWER, Schema};

#[derive(Clone, Default)]
pub(crate) struct Brief {
    /// If empty, a hash of the type and the input.
    pub(crate) id: String,
    pub(crate) policy: Policy,
    pub(crate) input: Input,
    pub(crate) examples: Arc<[Example]>,
    pub(crate) capabilities: Capabilities,
    pub(crate) model: Option<Arc<str>>,
    /// Which vote this is.
    pub(crate) sample: u32,
    /// For an item of a list, where the one before it ends in the input.
    pub(crate) position: usize,
    /// The bytes of a long text that the input is.
    pub(crate) part: Option<Range<usize>>,
    /// What the model is asked for, where that is stricter than what is read.
    pub(crate) asked: Option<Schema>,
    pub(crate) budget: Budget,
    pub(crate) forms: Arc<Forms>,
}

/// What a loop is to get.
pub(super) enum Goal {
    Value,
    /// A list whose items are handed on as they come, so that no reply may be a patch.
    List,
    /// One item of a list, which was first written like this.
    Item(String),
    /// A value merged from the parts of a long text, of which a request can show only passages.
    Merged(Passages),
}

impl Brief {
    pub(super) fn wanted_mode(&self) -> Mode {
        self.policy.mode.unwrap_or(self.capabilities.preferred_mode())
    }

    /// The best mode that the client is not known to refuse.
    pub(super) fn mode(&self) -> Mode {
        self.capabilities.nearest(self.wanted_mode())
    }

    /// Finds what no call could mend.
    pub(super) fn check<T: Repairable>(&self, parser: &Parser<T>) -> Result<(), Ending> {
        let size = self.input.size();
        let limit = self.policy.max_input_bytes;
        if size > limit {
            let message = format!("the input has {size} bytes, and the limit is {limit}");
            return Err(Ending::new(ErrorKind::InputTooLarge, message));
        }
        let shape = parser.schema().shape();
        let mistake = if let Some(context) = parser.lacking_context() {
            format!("a check needs a context of type `{context}`; pass one to `context`")
        } else if shape.needs.input && parser.input_text().is_none_or(|text| text.trim().is_empty()) {
            "`grounded` fields need text in the input".into()
        } else if self.policy.wording.may_decline && shape.has_field(shape.root, NO_ANSWER) {
            format!("`may_decline` needs the key `{NO_ANSWER}`, which is a field of the type")
        } else {
            return self.policy.check();
        };
        Err(Ending::config(mistake))
    }
}
