//! All that a loop is told before its first request.

use std::ops::Range;
use std::sync::Arc;

use super::passages::Passages;
use super::{Budget, Policy};
use crate::client::{Capabilities, Example, Input, Mode, Parameter};
use crate::evidence::Preceding;
use crate::model::schema::{Dialect, NO_ANSWER, Schema};
use crate::parse::check::Repairable;
use crate::parse::parser::Parser;
use crate::repair::prompt::{Ask, Forms};
use crate::repair::report::{Blame, Ending, ErrorKind};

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
    pub(crate) preceding: Preceding,
    /// What the client is known to refuse.
    pub(crate) refused: Vec<Parameter>,
    pub(crate) sharing: Sharing,
    /// The bytes of a long text that the input is.
    pub(crate) part: Option<Range<usize>>,
    /// What the model is asked for, where that is stricter than what is read.
    pub(crate) asked: Option<Schema>,
    /// For the whole value, unless a learned reader has given some of it.
    pub(crate) first_ask: Ask,
    pub(crate) budget: Budget,
    pub(crate) forms: Arc<Forms>,
    /// No `Extractor` stands behind the loop, to take votes or to split a text.
    pub(crate) is_driven_by_hand: bool,
}

/// How much of the prompt other calls are sure to start with.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub(crate) enum Sharing {
    #[default]
    Nothing,
    /// The system prompt and the examples.
    Opening,
    Input,
}

/// From about this size on, providers cache a prompt.
const LEAST_CACHED_BYTES: usize = 4096;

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
        self.policy.spec.mode.unwrap_or(self.capabilities.preferred_mode())
    }

    /// The best mode that the client is not known to refuse.
    pub(super) fn mode(&self) -> Mode {
        self.capabilities.nearest(self.wanted_mode())
    }

    pub(crate) fn has_long_input(&self) -> bool {
        self.input.size() >= LEAST_CACHED_BYTES
    }

    /// Whether a provider would cache the prompt, and the caller lets it.
    pub(crate) fn is_worth_caching(&self) -> bool {
        let instructions = self.policy.spec.instructions.as_deref().map_or(0, str::len);
        let examples: usize = self.examples.iter().map(|example| example.input.size()).sum();
        self.policy.spec.cache_prompt != Some(false)
            && instructions + examples + self.input.size() >= LEAST_CACHED_BYTES
    }

    /// What is marked for the provider's cache.
    pub(super) fn marked(&self) -> Sharing {
        match self.policy.spec.cache_prompt {
            Some(true) => Sharing::Input,
            Some(false) => Sharing::Nothing,
            None => self.sharing,
        }
    }

    /// Whether a whole value of this size costs less than a patch, whose other schema would void the cached input.
    pub(super) fn keeps_schema_for(&self, value_bytes: usize) -> bool {
        /// A token that is written costs about as much as so many that are read.
        const OUTPUT_PRICE: usize = 5;

        let dialect = self.capabilities.dialect();
        let is_cached = dialect != Dialect::Anthropic || self.marked() == Sharing::Input;
        // A grammar only masks tokens, and every other schema stands before the prompt.
        let voids_cache = self.mode() == Mode::Tool || self.mode() == Mode::Schema && dialect != Dialect::Grammar;
        is_cached && voids_cache && OUTPUT_PRICE * value_bytes < self.input.size()
    }

    /// Finds what no call could mend.
    pub(super) fn check<T: Repairable>(&self, parser: &Parser<T>) -> Result<(), Ending> {
        let size = self.input.size();
        let limit = self.policy.spec.max_input_bytes();
        if size > limit {
            let message = format!("the input has {size} bytes, and the limit is {limit}");
            return Err(Ending::new(ErrorKind::InputTooLarge, message));
        }
        let shape = parser.schema().shape();
        let spec = &self.policy.spec;
        let has_text = parser.input_text().is_some_and(|text| !text.trim().is_empty());
        if shape.needs.text && !has_text {
            let ending = Ending::config("`grounded` fields need text in the input");
            return Err(ending.with_causes(self.input.document().warnings()).blaming(Blame::Mismatch));
        }
        let mistake = if let Some(context) = parser.lacking_context() {
            format!("a check needs a context of type `{context}`; pass one to `context`")
        } else if self.is_driven_by_hand && (spec.votes() > 1 || spec.chunked.is_some()) {
            "`votes` and `chunked` take several loops, and so need an `Extractor`".into()
        } else if spec.may_decline() && shape.has_field(shape.root, NO_ANSWER) {
            format!("`may_decline` needs the key `{NO_ANSWER}`, which is a field of the type")
        } else {
            return spec.check();
        };
        Err(Ending::config(mistake))
    }
}
