//! Between rules and the JSON Schema keywords that state them.

use serde_json::Value;

use crate::model::json::Json;
use crate::model::rules::{Bound, Length, Number, Pattern, Range, Rule, Scalar, TextRule, Unit};

pub(super) fn has_type(schema: &Value, name: &str) -> bool {
    schema["type"] == name || schema["type"].as_array().is_some_and(|names| names.iter().any(|one| one == name))
}

pub(super) fn unit_of(schema: &Value) -> Option<Unit> {
    let units = [("string", Unit::Characters), ("array", Unit::Items), ("object", Unit::Entries)];
    units.into_iter().find(|(name, _)| has_type(schema, name)).map(|(_, unit)| unit)
}

pub(super) fn range_of(schema: &Value) -> Range {
    let bound = |keyword: &str, make: fn(Number) -> Bound| {
        schema[keyword].as_number().and_then(|number| Number::parse(&number.to_string())).map_or(Bound::Open, make)
    };
    let inclusive = Range { low: bound("minimum", Bound::Inclusive), high: bound("maximum", Bound::Inclusive) };
    let (low, high) = (bound("exclusiveMinimum", Bound::Exclusive), bound("exclusiveMaximum", Bound::Exclusive));
    inclusive.intersect(Range { low, high })
}

/// The rules that a schema's keywords lay on a string, list or map.
pub(super) fn rules_of(schema: &Value, unit: Unit) -> Vec<Rule> {
    let [min, max] = unit.keywords().map(|keyword| schema[keyword].as_u64().and_then(|size| size.try_into().ok()));
    let length = Length { min: min.unwrap_or(0), max };
    let mut rules = Vec::from_iter((length.min > 0 || max.is_some()).then_some(Rule::Length(length)));
    match unit {
        Unit::Characters => {
            rules
                .extend(schema["pattern"].as_str().map(|source| Rule::Text(TextRule::Pattern(Pattern::owned(source)))));
            rules.extend((schema["format"] == "email").then_some(Rule::Text(TextRule::Email)));
        }
        Unit::Items => rules.extend((schema["uniqueItems"] == true).then_some(Rule::UniqueItems)),
        Unit::Entries => {}
    }
    rules
}

pub(super) fn keywords_of(rule: &Rule, unit: Option<Unit>) -> Vec<(&'static str, Json)> {
    let count = |size: usize| Json::Number(size.to_string());
    match rule {
        Rule::Range(Range { low, high }) => {
            let ends = [(low, "minimum", "exclusiveMinimum"), (high, "maximum", "exclusiveMaximum")];
            let end = |(bound, inclusive, exclusive): (&Bound, _, _)| match *bound {
                Bound::Open => None,
                Bound::Inclusive(at) => Some((inclusive, number(at)?)),
                Bound::Exclusive(at) => Some((exclusive, number(at)?)),
            };
            ends.into_iter().filter_map(end).collect()
        }
        Rule::Length(Length { min, max }) => {
            let sizes = [(*min > 0).then_some(*min), *max];
            let keywords = unit.into_iter().flat_map(Unit::keywords);
            keywords.zip(sizes).filter_map(|(keyword, size)| Some((keyword, count(size?)))).collect()
        }
        Rule::Text(TextRule::Pattern(pattern)) => vec![("pattern", pattern.source().into())],
        Rule::Text(TextRule::Email) => vec![("format", "email".into())],
        Rule::Text(TextRule::Url) => vec![("format", "uri".into())],
        Rule::Text(TextRule::NonBlank) => vec![("pattern", r"\S".into())],
        Rule::OneOf(choices) => vec![("enum", choices.iter().filter_map(literal).collect())],
        Rule::UniqueItems => vec![("uniqueItems", Json::Bool(true))],
    }
}

fn number(number: Number) -> Option<Json> {
    number.to_f64().is_finite().then(|| Json::Number(number.to_string()))
}

fn literal(scalar: &Scalar<'_>) -> Option<Json> {
    match scalar {
        Scalar::Null => Some(Json::Null),
        Scalar::Bool(value) => Some(Json::Bool(*value)),
        Scalar::Number(value) => number(*value),
        Scalar::Text(text) => Some(Json::from(&**text)),
    }
}
