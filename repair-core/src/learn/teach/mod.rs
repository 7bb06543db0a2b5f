//! Teaches a reader from labelled rows, by finding each labelled value in its text.

mod descent;
mod example;

use std::collections::{BTreeMap, BTreeSet};

use self::descent::{Allowed, Start, fit};
pub(super) use self::example::Example;
use self::example::Placed;
use crate::evidence::labels::Labels;
use crate::model::json::Json;
use crate::model::path::Path;
use crate::model::rules::DayOrder;
use crate::model::schema::{Kind, Shape};
use crate::profile::reader::features::{FEATURES_VERSION, of_document, of_label};
use crate::profile::reader::{Borders, ChosenField, LearnedReader, TaggedField, scalars};

/// A field is copied from the text if at least this share of its labels is found there.
const MOSTLY: f64 = 0.6;
/// The time grows with the square of the tags, so only the commonest fields get any.
const MOST_FIELDS: usize = 64;
const MOST_CHOICES: usize = 200;

/// `None` if no field can be learnt.
pub(super) fn teach(examples: &[&Example], shape: &Shape) -> Option<LearnedReader> {
    let ids = scalars(shape);
    let is_choice = |pattern: &str| {
        !pattern.contains("[]")
            && ids.get(pattern).is_some_and(|id| matches!(shape.core(*id), Kind::Bool | Kind::Words(_)))
    };
    // For each field: its labels, those that were found, and whether one has several tokens.
    let mut counts = BTreeMap::<&str, (usize, usize, bool)>::new();
    for value in examples.iter().flat_map(|example| &example.values) {
        let (stated, found, is_long) = counts.entry(&value.pattern).or_default();
        *stated += 1;
        *found += usize::from(!value.places.is_empty());
        *is_long |= value.places.first().is_some_and(|place| place.len() > 1);
    }
    let is_copied = |pattern: &str, stated: usize, found: usize| {
        ids.contains_key(pattern) && found as f64 >= MOSTLY * stated as f64
    };
    let mut copied: Vec<_> = counts
        .iter()
        .filter(|(pattern, (stated, found, _))| !is_choice(pattern) && is_copied(pattern, *stated, *found))
        .collect();
    copied.sort_by_key(|(_, (stated, ..))| std::cmp::Reverse(*stated));
    let mut tags = 1;
    let mut fields = Vec::new();
    for (pattern, (.., is_long)) in copied.into_iter().take(MOST_FIELDS) {
        fields.push(TaggedField { pattern: (*pattern).to_owned(), first: tags, inside: is_long.then_some(tags + 1) });
        tags += 1 + usize::from(*is_long);
    }
    let choices: Vec<_> = counts
        .keys()
        .filter(|pattern| is_choice(pattern))
        .filter_map(|pattern| teach_choice(pattern, examples))
        .collect();
    if fields.is_empty() && choices.is_empty() {
        return None;
    }
    let sequences: Vec<_> = examples.iter().map(|example| &example.document.features).collect();
    let chain = fit(&sequences, tags, &start_of(&fields, tags, shape), |index, chances| {
        allowed(examples[index], &fields, chances, tags)
    });
    let mut borders = Borders::default();
    examples.iter().for_each(|example| example.count_borders(&mut borders));
    let lacks_fields = fields.len() + choices.len() < counts.len();
    Some(LearnedReader {
        features_version: FEATURES_VERSION,
        fields,
        chain,
        borders,
        choices,
        day_order: commonest_order(examples),
        lacks_fields,
    })
}

/// A value goes on only after its start, and a figure beside a field's label is likely that field.
fn start_of(fields: &[TaggedField], tags: usize, shape: &Shape) -> Start {
    let labels = Labels::new(shape);
    let mut start = Start::default();
    for TaggedField { pattern, first, inside } in fields {
        if let Some(inside) = *inside {
            start.impossible.extend((0..tags).filter(|tag| ![*first, inside].contains(tag)).map(|tag| (tag, inside)));
        } else if let (Some(field), false) = (labels.field_at(pattern), pattern.contains("[]")) {
            start.hints.extend(of_label(field).into_iter().map(|feature| (feature, *first)));
        }
    }
    start
}

fn commonest_order(examples: &[&Example]) -> Option<DayOrder> {
    let count = |order| examples.iter().flat_map(|example| &example.day_orders).filter(|own| **own == order).count();
    [DayOrder::DayFirst, DayOrder::MonthFirst]
        .into_iter()
        .filter(|order| count(*order) > 0)
        .max_by_key(|order| count(*order))
}

fn teach_choice(pattern: &str, examples: &[&Example]) -> Option<ChosenField> {
    let path = Path::from(pattern);
    let labels: Vec<_> =
        examples.iter().map(|example| example.gold.at(&path).unwrap_or(&Json::Null).to_string()).collect();
    let values = Vec::from_iter(BTreeSet::from_iter(labels.iter().cloned()));
    if values.len() > MOST_CHOICES {
        return None;
    }
    let features: Vec<_> = examples.iter().map(|example| of_document(example.source.text())).collect();
    let allowed = |index: usize, _: Option<&[f32]>| vec![Vec::from_iter(values.binary_search(&labels[index]).ok())];
    let chain = fit(&features.iter().collect::<Vec<_>>(), values.len(), &Start::default(), allowed);
    Some(ChosenField { pattern: pattern.to_owned(), values, chain })
}

/// A value that stands at several places has its tag at one of them, and may have it at the others. That one is the
/// place that the evidence gives it at first, and later the one that the reader itself finds likeliest.
fn allowed(example: &Example, fields: &[TaggedField], chances: Option<&[f32]>, tags: usize) -> Allowed {
    let mut allowed = vec![vec![0]; example.document.tokens.len()];
    let mut is_fixed = vec![false; allowed.len()];
    let tagged = |value: &'_ Placed| fields.iter().find(|field| field.pattern == value.pattern);
    let mut values: Vec<_> = example.values.iter().filter_map(|value| Some((value, tagged(value)?))).collect();
    values.sort_by_key(|(value, _)| value.places.len());
    let tag_at = |field: &TaggedField, offset: usize| if offset == 0 { Some(field.first) } else { field.inside };
    for (value, field) in &values {
        let chance = |start: usize| chances.map_or(0.0, |chances| chances[start * tags + field.first]);
        let free = value.places.iter().filter(|place| !is_fixed[(*place).clone()].contains(&true));
        let Some(place) = free.rev().max_by(|a, b| chance(a.start).total_cmp(&chance(b.start))) else { continue };
        for (offset, token) in place.clone().enumerate() {
            allowed[token] = vec![tag_at(field, offset).unwrap_or(0)];
            is_fixed[token] = true;
        }
    }
    // Where the same figure stands on the next line as another field, its other places must teach that it is not this one.
    let is_repeated = |value: &Placed| values.iter().filter(|(other, _)| other.value == value.value).count() > 1;
    for (value, field) in values.iter().filter(|(value, _)| value.places.len() > 1 && !is_repeated(value)) {
        for (offset, token) in
            value.places.iter().flat_map(|place| place.clone().enumerate()).filter(|(_, token)| !is_fixed[*token])
        {
            allowed[token].extend(tag_at(field, offset));
        }
    }
    allowed
}
