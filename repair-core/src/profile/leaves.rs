//! The evidence for each leaf, in the form that a profile learns from.

use std::ops::Range;

use crate::evidence::labels::Labels;
use crate::evidence::{Context, Doubt, Field, Leaf, Leaves, Weighed, weigh};
use crate::model::json::Json;
use crate::parse::answer::Answer;
use crate::profile::{Neighbours, Signals};

/// The most of a neighbouring word that is kept.
const WORD_CHARS: usize = 24;

/// Says too whether a list may lack an item.
pub(crate) fn signals(answer: &Answer, context: &Context) -> (Vec<Signals>, bool) {
    let labels = Labels::default();
    let leaves = Leaves::new(&answer.json, context.schema.shape(), &labels);
    let Weighed { fields, warnings } = weigh(answer, context);
    let is_shared = shared_spans(&fields);
    let text = context.source.text();
    let of_leaf = |((leaf, field), is_shared): ((&Leaf, Field), bool)| Signals {
        is_open: *leaf.value == Json::Null && leaf.path.is_declared() && !field.doubts.contains(&Doubt::Removed),
        is_second_answer: answer.facts.get(&leaf.path).is_some_and(|facts| facts.is_second_answer),
        opinion: answer.facts.get(&leaf.path).and_then(|facts| facts.opinion),
        chance: field.confidence,
        chance_of_null: field.chance_of_null,
        neighbours: field.span.map(|span| neighbours(text, span, is_shared)),
        // That doubt is the chance again, under a threshold that the caller may change.
        doubts: field.doubts.into_iter().filter(|doubt| *doubt != Doubt::Unlikely).map(Doubt::as_str).collect(),
        ..bare(leaf)
    };
    (leaves.all.iter().zip(fields).zip(is_shared).map(of_leaf).collect(), !warnings.is_empty())
}

/// The leaves of a value that no model wrote.
#[cfg(feature = "eval")]
pub(crate) fn bare_signals(value: &Json, shape: &crate::model::schema::Shape) -> Vec<Signals> {
    Leaves::new(value, shape, &Labels::default()).all.iter().map(bare).collect()
}

fn bare(leaf: &Leaf<'_>) -> Signals {
    let value = match leaf.value {
        Json::String(text) => Some(text.to_lowercase()),
        Json::Bool(_) | Json::Number(_) => Some(leaf.value.canonical()),
        _ => None,
    };
    Signals {
        path: leaf.path.clone(),
        pattern: leaf.path.pattern(),
        value,
        is_choice: leaf.is_choice,
        ..Signals::default()
    }
}

fn shared_spans(fields: &[Field]) -> Vec<bool> {
    let mut spans: Vec<_> = fields.iter().enumerate().filter_map(|(index, it)| Some((it.span()?, index))).collect();
    spans.sort_by_key(|(span, _)| span.start);
    let mut is_shared = vec![false; fields.len()];
    // The end of the span that reaches furthest so far, and its field.
    let mut furthest = (0, 0);
    for (span, index) in spans {
        if span.start < furthest.0 {
            is_shared[index] = true;
            is_shared[furthest.1] = true;
        }
        furthest = furthest.max((span.end, index));
    }
    is_shared
}

fn neighbours(text: &str, span: Range<usize>, is_shared: bool) -> Neighbours {
    let before = first_word(text.get(..span.start).unwrap_or_default().trim_end().chars().rev());
    let after = first_word(text.get(span.end..).unwrap_or_default().trim_start().chars());
    Neighbours { before: before.chars().rev().collect(), after, is_shared }
}

/// Or the first mark, if no word comes first.
fn first_word(chars: impl Iterator<Item = char> + Clone) -> String {
    let letters = chars.clone().take(WORD_CHARS).take_while(|c| c.is_alphanumeric()).count();
    chars.take(letters.max(1)).flat_map(char::to_lowercase).collect()
}
