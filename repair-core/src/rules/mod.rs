//! The rules: what each accepts, and its words for a prompt and for an issue.

pub mod cross;
mod length;
mod notation;
mod number;
mod range;
mod scalar;
mod subject;
mod text;

pub use self::length::Length;
pub(crate) use self::length::Unit;
pub(crate) use self::notation::numbers_in;
pub use self::number::ToNumber;
pub(crate) use self::number::{Number, for_numbers};
pub use self::range::{Bound, Constant, Range};
pub use self::scalar::Scalar;
pub use self::subject::Listed;
pub(crate) use self::subject::{Choice, List, Measurable, Numeric, Textual};
pub use self::text::{Pattern, TextRule};
use crate::issue::{Code, Issue};
use crate::text::one_of;

/// A rule that JSON Schema can state.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Rule {
    Range(Range),
    Length(Length),
    Text(TextRule),
    OneOf(Vec<Scalar<'static>>),
    UniqueItems,
}

impl Rule {
    /// The rule as a sentence for the model. `unit` is what a length of the value would count.
    pub(crate) fn sentence(&self, unit: Option<Unit>) -> String {
        let words = match self {
            Self::Range(range) => range.to_string().trim_start_matches("of ").to_owned(),
            Self::Length(Length { min: 1, max: None }) => "not empty".into(),
            Self::Length(length) => match unit {
                Some(unit) => length.words(unit),
                None => format!("a length of {}", length.span(|size| size.to_string())),
            },
            // A full stop would read as part of the regex.
            Self::Text(TextRule::Pattern(pattern)) => return format!("Must match /{}/.", pattern.source()),
            Self::Text(TextRule::NonBlank) => "not blank".into(),
            Self::Text(rule) => rule.words(),
            Self::OneOf(choices) => format!("one of {}", listed(choices).collect::<Vec<_>>().join(", ")),
            Self::UniqueItems => "no item twice".into(),
        };
        let mut chars = words.chars();
        chars.next().into_iter().flat_map(char::to_uppercase).chain(chars).chain(['.']).collect()
    }
}

/// Allowed values are shown whole, unlike echoed ones.
fn listed(choices: &[Scalar<'_>]) -> impl Iterator<Item = String> {
    choices.iter().map(|choice| match choice {
        Scalar::Text(text) => serde_json::Value::from(&**text).to_string(),
        other => other.to_string(),
    })
}

#[cold]
pub(crate) fn not_one_of(choices: &[Scalar<'_>], got: &Scalar<'_>) -> Issue {
    Issue::expected(Code::OneOf, one_of(listed(choices)), got.to_string())
}

#[cold]
pub(crate) fn repeated_item(first: usize) -> Issue {
    Issue::expected(Code::UniqueItems, "no item twice", format!("a repeat of item [{first}]"))
}
