//! The parts of a long form that can hold a field. Reading the prompt takes most of a small model's time.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::layout::Layout;
use super::places::Span;
use crate::evidence::claims::amounts;
use crate::evidence::labels::Sort;
use crate::evidence::statements::{STRONG, Statement};
use crate::model::schema::{Id, Kind, Shape};

/// A shorter text is read whole.
const LEAST_BYTES: usize = 1500;
const STATEMENTS_A_FIELD: usize = 3;
/// A label with less than this share of the best one's strength would only mislead.
const RIVAL: f32 = 0.65;
/// For a field without a label: so many lines, from the start for a string or a date, and from the end for a number.
const OTHER_LINES: usize = 12;
const LONGEST_LINE: usize = 200;

/// A value with its label, or a whole line.
pub(super) struct Passage {
    pub(super) label: Option<Span>,
    pub(super) value: Span,
}

/// In order. `None` if the whole text is to be read: a list, a judgement or a summary may rest on any part of it.
pub(super) fn passages(layout: &Layout, shape: &Shape) -> Option<Vec<Passage>> {
    if layout.text().len() < LEAST_BYTES || !layout.is_form || !is_all_copied(shape, shape.root) {
        return None;
    }
    let source = &layout.source;
    let mut spans = Vec::new();
    let mut labelled = 0;
    for (index, field) in layout.labels.fields.iter().enumerate() {
        let has_value = |span: &Span| match field.sort {
            Sort::Number => amounts(source, span).any(|amount| layout.is_large(&amount.span())),
            Sort::Date => source.dates().within(span).next().is_some(),
            Sort::Text | Sort::Choice => span.len() <= LONGEST_LINE,
        };
        let strength = |statement: &Statement| statement.strength_for(index);
        let mut own: Vec<_> =
            layout.statements.0.iter().filter(|it| strength(it) > 0.0 && has_value(&it.value)).collect();
        // Without a colon or a cell's border, words after a label may be the rest of that label.
        own.retain(|it| it.is_marked || field.sort != Sort::Text || field.is_identifier);
        own.sort_by(|a, b| strength(b).total_cmp(&strength(a)));
        let mut seen = HashSet::new();
        own.retain(|statement| {
            seen.insert((&layout.text()[statement.label.clone()], &layout.text()[statement.value.clone()]))
        });
        own.truncate(STATEMENTS_A_FIELD);
        let least = own.first().map_or(0.0, |best| RIVAL * strength(best));
        own.retain(|statement| strength(statement) >= least);
        labelled += usize::from(!own.is_empty());
        spans.extend(own.iter().map(|it| Passage { label: Some(it.label.clone()), value: it.value.clone() }));
        let is_found = own.first().is_some_and(|best| field.sort != Sort::Text || strength(best) >= STRONG / 2.0);
        if !is_found {
            let lines = (0..source.line_count()).map(|line| source.line_span(line));
            let lines = lines.filter(|line| line.len() <= LONGEST_LINE && has_value(line));
            let lines = lines.map(|value| Passage { label: None, value });
            if field.sort == Sort::Number {
                spans.extend(lines.rev().take(OTHER_LINES / 2));
            } else {
                spans.extend(lines.take(OTHER_LINES));
            }
        }
    }
    spans.sort_by_key(|passage| (passage.value.start, Reverse(passage.value.end)));
    spans.dedup_by(|later, earlier| later.value.end <= earlier.value.end);
    (2 * labelled > layout.labels.fields.len()).then_some(spans)
}

fn is_all_copied(shape: &Shape, id: Id) -> bool {
    !shape.layers(id).any(|node| node.inferred)
        && match shape.core(id) {
            Kind::Object(object) => object.fields.iter().all(|field| is_all_copied(shape, field.shape)),
            kind => Sort::of(kind).is_some_and(|sort| sort != Sort::Choice),
        }
}
