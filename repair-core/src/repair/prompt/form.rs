//! What a request asks for: the type, with room to reason or decline, in a form that the mode takes.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, PoisonError};

use super::sentences;
use crate::client::{Content, Example, Message, Mode, Role, ToolCall, ToolResult, join_turns};
use crate::model::json::Json;
use crate::model::schema::{
    Detail, Dialect, Framing, REASONING, Schema, Shape, WRAPPER, WireSchema, WordsAside, compact, remarks,
};
use crate::parse::check::Repairable;
use crate::parse::parser::{Given, Parser};
use crate::repair::Policy;
use crate::repair::combine::Patch;

pub(crate) struct Form {
    pub(crate) schema: WireSchema,
    pub(crate) framing: Framing,
    pub(super) mode: Mode,
    /// The shape in compact form.
    pub(super) text: String,
    /// What is left to say where the examples and the decoder show the shape.
    pub(super) remarks: Option<String>,
    pub(super) examples: Vec<Message>,
    pub(super) is_for_patch: bool,
    reasons_in_json: bool,
}

impl Form {
    /// `parser` reads the examples. The error says which of them is wrong.
    fn whole<T: Repairable>(
        asked: &Schema,
        parser: &Parser<T>,
        examples: &[Example],
        policy: &Policy,
        mode: Mode,
        dialect: Dialect,
    ) -> Result<Self, String> {
        let subject = asked.shape();
        let mut shape = subject.clone();
        let mut form = Self::around(&mut shape, subject, WordsAside::InLists, policy, mode, dialect);
        let mut shown = HashSet::new();
        for (index, example) in examples.iter().enumerate() {
            let value = example_value(example, parser).map_err(|fault| format!("example {} {fault}", index + 1))?;
            let stated = value.children().into_iter().filter(|(_, value)| !value.is_blank());
            shown.extend(stated.filter_map(|(segment, _)| segment.key().map(str::to_owned)));
            form.add_example(index, example, value);
        }
        if !examples.is_empty() && mode == Mode::Schema && form.schema.is_strict() {
            // Without instructions, the type's words are all that says what is wanted. The schema has them too, but a
            // grammar engine never shows it to the model.
            let detail_of = |field: Option<&str>| {
                if policy.spec.instructions.is_none() {
                    Detail::Rules
                } else if dialect == Dialect::Grammar || field.is_some_and(|name| !shown.contains(name)) {
                    Detail::Description
                } else {
                    Detail::Least
                }
            };
            form.remarks = remarks(&shape, detail_of);
        }
        Ok(form)
    }

    pub(crate) fn for_patch(patch: &Patch, subject: &Shape, policy: &Policy, mode: Mode, dialect: Dialect) -> Self {
        let form = Self::around(&mut patch.shape(subject), subject, WordsAside::Always, policy, mode, dialect);
        Self { is_for_patch: true, ..form }
    }

    /// Puts the envelope around `shape`. `aside` applies where no decoder holds a model to an enum's words.
    fn around(
        shape: &mut Shape,
        subject: &Shape,
        aside: WordsAside,
        policy: &Policy,
        mode: Mode,
        dialect: Dialect,
    ) -> Self {
        if policy.spec.may_decline() {
            shape.allow_declining(sentences::ABOUT_DECLINING);
        }
        let needs_object = matches!(mode, Mode::Json | Mode::Tool) || mode == Mode::Schema && dialect.needs_object();
        let reasons_in_json = policy.spec.may_reason() && mode != Mode::Text;
        let wrapped = reasons_in_json || needs_object && !shape.is_object();
        if wrapped {
            shape.wrap(reasons_in_json.then_some(sentences::ABOUT_REASONING));
        }
        let sends_schema = matches!(mode, Mode::Schema | Mode::Tool);
        Self {
            schema: WireSchema::new(shape, subject, wrapped, dialect, policy.spec.constrain_values()),
            framing: Framing { wrapped, nulls: sends_schema && dialect.requires_all_keys(), is_patch: false },
            mode,
            text: compact(shape, if sends_schema { WordsAside::Never } else { aside }),
            remarks: None,
            examples: Vec::new(),
            is_for_patch: false,
            reasons_in_json,
        }
    }

    fn add_example(&mut self, index: usize, example: &Example, mut value: Json) {
        if self.framing.wrapped {
            let thoughts = self.reasons_in_json.then(|| (REASONING, sentences::EXAMPLE_REASONING.into()));
            value = Json::object(thoughts.into_iter().chain([(WRAPPER, value)]));
        }
        join_turns(&mut self.examples, example.input.messages());
        if self.mode == Mode::Tool {
            // Mistral takes only ids of nine letters and digits.
            let call = ToolCall::new(format!("example{index:02}"), self.schema.name(), value.to_string());
            let result = ToolResult::ok(&call, sentences::EXAMPLE_ACCEPTED);
            self.examples.push(Message::new(Role::Assistant, [Content::ToolCall(call)]));
            self.examples.push(Message::new(Role::User, [Content::ToolResult(result)]));
        } else {
            self.examples.push(Message::assistant(value.to_string()));
        }
    }
}

fn example_value<T: Repairable>(example: &Example, parser: &Parser<T>) -> Result<Json, String> {
    let json = example.json.as_ref().map_err(|error| format!("does not serialize: {error}"))?;
    if example.input.messages().is_empty() {
        return Err("has no input".into());
    }
    let parser = parser.for_example(example.input.document().text());
    let reading = parser.read(Given::Reply(json), Framing::default()).map_err(|_| "makes a rule panic")?;
    match reading.result {
        Ok(_) => Ok(reading.written.unwrap_or(Json::Null)),
        Err(issues) => Err(format!("breaks its own rules: {}", issues.summary())),
    }
}

/// The forms that one builder's calls have needed, so that a batch builds each once.
#[derive(Default)]
pub(crate) struct Forms(Mutex<HashMap<Key, Arc<Form>>>);

#[derive(PartialEq, Eq, Hash)]
struct Key {
    schema: u64,
    /// A builder only adds examples.
    examples: usize,
    settings: Vec<&'static str>,
    has_instructions: bool,
    mode: Mode,
    dialect: Dialect,
}

impl Forms {
    pub(crate) fn whole<T: Repairable>(
        &self,
        asked: &Schema,
        parser: &Parser<T>,
        examples: &[Example],
        policy: &Policy,
        mode: Mode,
        dialect: Dialect,
    ) -> Result<Arc<Form>, String> {
        let schema = asked.fingerprint();
        let has_instructions = policy.spec.instructions.is_some();
        let key = Key {
            schema,
            examples: examples.len(),
            settings: policy.prompt_settings(1),
            has_instructions,
            mode,
            dialect,
        };
        let mut forms = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(form) = forms.get(&key) {
            return Ok(Arc::clone(form));
        }
        let form = Arc::new(Form::whole(asked, parser, examples, policy, mode, dialect)?);
        forms.insert(key, Arc::clone(&form));
        Ok(form)
    }
}
