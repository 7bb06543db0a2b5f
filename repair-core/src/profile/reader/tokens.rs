//! A document as dates, numbers, words and signs.

use std::ops::Range;

use crate::model::json::Json;
use crate::model::rules::{Locale, Number, Rule};
use crate::model::schema::{Id, Kind, Name, Shape};
use crate::parse::notation::is_digit;
use crate::parse::search::{NumberReading, SearchIndex, is_unspaced, number_named};

#[derive(Clone)]
pub(crate) struct Token {
    pub(crate) span: Range<usize>,
    pub(crate) line: usize,
    /// How many tabs stand before it on its line.
    pub(super) cell: usize,
    pub(super) sort: TokenSort,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum TokenSort {
    Word,
    Sign,
    /// With its size, where a mark of two readings is taken for one of thousands.
    Number(f64),
    /// As days from some first one.
    Date(i32),
}

pub(crate) fn tokens(source: &SearchIndex, locale: Locale) -> Vec<Token> {
    let text = source.text();
    let mut dates = source.dates().all.iter().peekable();
    let mut figures = source.numbers().all.chunk_by(|a, b| a.digits_start == b.digits_start).peekable();
    let order = source.day_order(locale);
    let has_decimal_comma = source.decimal_mark(locale) == Some(',');
    let mut tokens = Vec::new();
    let mut line = 0;
    let mut cell = 0;
    let mut at = 0;
    while let Some(first) = text[at..].chars().next() {
        if first.is_whitespace() {
            line += usize::from(first == '\n');
            cell = if first == '\n' { 0 } else { cell + usize::from(first == '\t') };
            at += first.len_utf8();
            continue;
        }
        while dates.next_if(|date| date.span.start < at).is_some() {}
        while figures.next_if(|readings| (readings[0].digits_start as usize) < at).is_some() {}
        let run = |is_same: fn(char) -> bool| text.len() - text[at..].trim_start_matches(is_same).len();
        let (end, sort) = if let Some(date) =
            dates.next_if(|date| date.span.start == at && !text[date.span.clone()].contains('\n'))
        {
            let reading = date.readings.iter().find(|reading| reading.order == order).unwrap_or(&date.readings[0]);
            (date.span.end, TokenSort::Date(reading.date().map_or(0, |day| chrono::Datelike::num_days_from_ce(&day))))
        } else if let Some(readings) = figures.next_if(|readings| readings[0].digits_start as usize == at) {
            // "1 234,50" is one number where the comma is the decimal mark.
            let is_spaced = |reading: &&NumberReading| {
                has_decimal_comma && text[reading.span()].contains(' ') && text[reading.span()].contains(',')
            };
            let likeliest = readings.iter().find(is_spaced).or_else(|| readings.iter().find(|it| it.reads_thousands()));
            let reading =
                likeliest.filter(|it| is_spaced(it) || !text[it.span()].contains(' ')).unwrap_or(&readings[0]);
            let digits = text[at..reading.span().end].trim_end_matches(|c| !is_digit(c));
            (at + digits.len(), TokenSort::Number(reading.value().to_f64().abs()))
        } else if is_digit(first) {
            (run(is_digit), TokenSort::Word)
        } else if first.is_alphabetic() && !is_unspaced(first) {
            (run(|c| c.is_alphabetic() && !is_unspaced(c)), TokenSort::Word)
        } else {
            (at + first.len_utf8(), if first.is_alphabetic() { TokenSort::Word } else { TokenSort::Sign })
        };
        tokens.push(Token { span: at..end, line, cell, sort });
        at = end;
    }
    tokens
}

/// The value of the type `id` that these bytes are, if they are one.
pub(crate) fn value_at(
    source: &SearchIndex,
    locale: Locale,
    span: &Range<usize>,
    shape: &Shape,
    id: Id,
) -> Option<Json> {
    let written = &source.text()[span.clone()];
    match shape.core(id) {
        kind @ (Kind::Integer { .. } | Kind::Float { .. } | Kind::Decimal) => {
            let is_whole = matches!(kind, Kind::Integer { .. });
            let readings = source.numbers().within(span).iter();
            let covers = |reading: &&NumberReading| {
                reading.span().end >= span.end && !source.text()[span.end..reading.span().end].contains(is_digit)
            };
            let readings = readings.filter(covers).filter(|reading| !is_whole || reading.is_whole());
            let rank = |reading: &&NumberReading| {
                // For a whole number, "6.000" is rather 6000 than 6, whatever the other amounts say.
                let is_settled = source.is_settled(reading, locale, is_whole)
                    || is_whole && locale.decimal_mark.is_none() && reading.reads_thousands();
                (reading.is_unlikely, !is_settled, !reading.reads_thousands())
            };
            let Some(number) = readings.min_by_key(rank).map(NumberReading::value) else {
                return number_named(written).map(|number| Json::Number(number.to_string()));
            };
            // "Discount -5.00" is 5 for a field from 0 up. The evidence doubts that, and tuning learns how far to.
            let mut rules = shape.layers(id).flat_map(|node| node.rules());
            let is_in_range =
                rules.all(|rule| if let Rule::Range(range) = rule { range.contains(number) } else { true });
            let digits = number.to_string();
            Some(Json::Number(if is_in_range { digits } else { digits.trim_start_matches('-').to_owned() }))
        }
        Kind::Text { format: Some(format) } if format == "date" => {
            let readings = &source.dates().within(span).next()?.readings;
            let order = source.day_order(locale);
            let reading = readings.iter().find(|reading| reading.order == order).unwrap_or(&readings[0]);
            Some(Json::String(reading.date()?.to_string()))
        }
        Kind::Words(words) => {
            Some(words[Name::find(words.iter().map(|word| &word.name), written)?].name.text.as_str().into())
        }
        _ => Some(Json::String(written.split_whitespace().collect::<Vec<_>>().join(" "))),
    }
}

/// Says which tokens a value of the type `id` may start at.
pub(super) fn may_start<'a>(text: &'a str, shape: &'a Shape, id: Id) -> impl Fn(&Token) -> bool + 'a {
    let rules = shape.layers(id).flat_map(|node| node.rules());
    let ranges: Vec<_> =
        rules.filter_map(|rule| if let Rule::Range(range) = rule { Some(*range) } else { None }).collect();
    let kind = shape.core(id);
    move |token| match (kind, token.sort) {
        (Kind::Integer { .. } | Kind::Float { .. } | Kind::Decimal, TokenSort::Number(size)) => {
            // A mark of two readings may also be a decimal one.
            let mut sizes = [size, -size]
                .into_iter()
                .chain(matches!(kind, Kind::Float { .. } | Kind::Decimal).then_some(size / 1000.0));
            sizes.any(|size| ranges.iter().all(|range| range.contains(Number::Float(size))))
        }
        (Kind::Integer { .. } | Kind::Float { .. } | Kind::Decimal, _) => {
            number_named(&text[token.span.clone()]).is_some()
        }
        (Kind::Text { format: Some(format) }, sort) if format == "date" => matches!(sort, TokenSort::Date(_)),
        _ => true,
    }
}
