//! The rules: what each accepts, and its words for a prompt and for an issue.
//!
//! Each has one evaluator, a `breach`, which `align` runs on the tree and `check` on the decoded value.

pub mod cross;
mod days;
mod length;
mod locale;
mod notation;
mod number;
mod range;
mod scalar;
mod subject;
mod text;

use std::collections::HashMap;
use std::hash::Hash;

pub(crate) use self::days::Dated;
pub use self::days::Days;
pub use self::length::Length;
pub(crate) use self::length::Unit;
pub use self::locale::DayOrder;
pub(crate) use self::locale::Locale;
pub(crate) use self::notation::numbers_in;
pub use self::number::ToNumber;
pub(crate) use self::number::{Number, for_numbers};
pub use self::range::{Bound, Constant, Range};
pub use self::scalar::Scalar;
pub use self::subject::Listed;
pub(crate) use self::subject::{Choice, List, Measurable, Numeric, Textual};
pub use self::text::{Pattern, TextRule};
use crate::model::issue::{Code, Issue};
use crate::model::path::{Path, Segment};
use crate::util::text::one_of;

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

pub(crate) fn one_of_breach(choices: &[Scalar<'_>], got: &Scalar<'_>) -> Option<Issue> {
    if choices.contains(got) {
        return None;
    }
    Some(Issue::expected(Code::OneOf, one_of(listed(choices)), got.to_string()))
}

/// An issue at each item that equals an earlier one. Only items with the same key are compared.
pub(crate) fn unique_items_breaches<K: Hash + Eq, T: PartialEq>(items: impl Iterator<Item = (K, T)>) -> Vec<Issue> {
    let mut alike = HashMap::<K, Vec<(usize, T)>>::new();
    let mut issues = Vec::new();
    for (index, (key, item)) in items.enumerate() {
        let earlier = alike.entry(key).or_default();
        match earlier.iter().find(|(_, other)| *other == item) {
            Some((first, _)) => issues.push(Issue {
                path: Path(vec![Segment::Index(index)]),
                ..Issue::expected(Code::UniqueItems, "no item twice", format!("a repeat of item [{first}]"))
            }),
            None => earlier.push((index, item)),
        }
    }
    issues
}
