//! What a request asks for: the type, with room to reason or decline, in a form that the mode takes.

use super::Policy;
use crate::align::{Framing, REASONING, is_none_word};
use crate::client::Mode;
use crate::json::Json;
use crate::parser::loose_json;
use crate::schema::{Dialect, Kind, Shape, WRAPPER, WireSchema, WordsAside, compact, fold, remarks};

/// The key under which a model declines.
pub(crate) const NO_ANSWER: &str = "no_answer";

/// What a replacement for the system prompt is made from.
///
/// ```
/// # fn build(extractor: repair_core::Extractor) -> repair_core::Extractor {
/// extractor.prompt_wording(|prompt| format!("Antworte nur mit JSON dieser Form:\n{}", prompt.shape))
/// # }
/// ```
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Prompt<'a> {
    /// Which generation the prompt is for, from 1.
    pub attempt: u32,
    /// The caller's instructions, or nothing.
    pub instructions: &'a str,
    /// The type in compact form, with its descriptions and rules. Empty when only failing fields are asked for.
    pub shape: &'a str,
    /// The prompt that would be sent.
    pub default: &'a str,
}

pub(super) struct Frame {
    shape: Shape,
    pub(super) schema: WireSchema,
    pub(super) mode: Mode,
    dialect: Dialect,
    reasons_in_json: bool,
    is_patch: bool,
}

impl Frame {
    pub(super) fn new(subject: &Shape, policy: &Policy, mode: Mode, dialect: Dialect) -> Self {
        Self::around(subject.clone(), subject, policy, mode, dialect)
    }

    pub(super) fn for_patch(patch: Shape, subject: &Shape, policy: &Policy, mode: Mode, dialect: Dialect) -> Self {
        Self { is_patch: true, ..Self::around(patch, subject, policy, mode, dialect) }
    }

    fn around(mut shape: Shape, subject: &Shape, policy: &Policy, mode: Mode, dialect: Dialect) -> Self {
        if policy.may_decline {
            let reason = shape.add_text("Why the input does not hold it.");
            let refusal = shape.add_object([(NO_ANSWER, reason)]);
            shape.root = shape.add(Kind::AnyOf(vec![shape.root, refusal]));
        }
        let needs_object = matches!(mode, Mode::Json | Mode::Tool) || mode == Mode::Schema && dialect.needs_object();
        let reasons_in_json = policy.reasoning && mode != Mode::Text;
        let wrapped = reasons_in_json || needs_object && !shape.is_object();
        if wrapped {
            let thoughts = reasons_in_json.then(|| (REASONING, shape.add_text("Think it through here first.")));
            shape.root = shape.add_object(thoughts.into_iter().chain([(WRAPPER, shape.root)]));
        }
        let schema = WireSchema::new(&shape, subject, wrapped, dialect, policy.constrain_values);
        Self { shape, schema, mode, dialect, reasons_in_json, is_patch: false }
    }

    pub(super) fn framing(&self) -> Framing {
        let nulls = matches!(self.mode, Mode::Schema | Mode::Tool) && self.dialect.requires_all_keys();
        Framing { wrapped: self.schema.is_wrapped(), nulls }
    }

    pub(super) fn compact(&self) -> String {
        let aside = match self.mode {
            Mode::Schema | Mode::Tool => WordsAside::Never,
            _ if self.is_patch => WordsAside::Always,
            _ => WordsAside::InLists,
        };
        compact(&self.shape, aside)
    }

    pub(super) fn system(&self, policy: &Policy, attempt: u32, has_examples: bool) -> String {
        let instructions = policy.instructions.as_deref().unwrap_or_default();
        // A patch's keys are the model's text, so its form goes in the caller's turn.
        let shape = if self.is_patch { String::new() } else { self.compact() };
        let lead = match self.mode {
            Mode::Tool => "Call the tool with JSON arguments",
            Mode::Text if policy.reasoning => "Think inside <think></think> tags, then reply with JSON",
            _ => "Reply with JSON only",
        };
        let is_shown_otherwise = has_examples && self.mode == Mode::Schema && self.schema.is_strict();
        let form = match is_shown_otherwise.then(|| remarks(&self.shape)).flatten() {
            Some(remarks) => remarks,
            None if self.is_patch => format!("{lead}."),
            None => format!("{lead}, in this form:\n{shape}"),
        };
        let way_out = policy
            .may_decline
            .then(|| format!("If the input holds no such thing, give \"{NO_ANSWER}\". Never make one up."));
        let parts = [instructions, &form, way_out.as_deref().unwrap_or_default()];
        let default = parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n");
        let default = if default.is_empty() { format!("{lead}.") } else { default };
        let prompt = Prompt { attempt, instructions, shape: &shape, default: &default };
        policy.prompt_wording.as_ref().map(|word| word(&prompt)).unwrap_or(default)
    }

    /// A value as the model is to write it.
    pub(super) fn answer(&self, value: Json) -> Json {
        if !self.schema.is_wrapped() {
            return value;
        }
        let thoughts = self.reasons_in_json.then(|| (REASONING, "I take each value from the input.".into()));
        Json::object(thoughts.into_iter().chain([(WRAPPER, value)]))
    }
}

/// The model's reason, if its answer is that there is none.
pub(crate) fn declined(answer: &str) -> Option<String> {
    let json = loose_json(answer)?;
    let inner = match json.get(WRAPPER).unwrap_or(&json) {
        Json::List(items) if items.len() == 1 => &items[0],
        inner => inner,
    };
    [&json, inner].into_iter().find_map(|holder| {
        let Json::Object(members) = holder else { return None };
        let (_, reason) = members.iter().find(|(key, _)| fold(key) == fold(NO_ANSWER))?;
        let is_alone = members.len() == 1;
        // Beside a value, "N/A" says that there is no reason to decline.
        let is_denial = |text: &str| is_none_word(text) || ["false", "no"].contains(&fold(text).as_str());
        match reason {
            Json::String(reason) if is_alone || !is_denial(reason) => Some(reason.clone()),
            flag => (is_alone || *flag == Json::Bool(true)).then(String::new),
        }
    })
}
