//! From the chances of one document's tags to its values.

use std::collections::HashMap;
use std::ops::Range;

use super::assembly::{Assembler, is_under};
use super::tokens::{Token, may_start, value_at};
use super::{LearnedReader, Mark, TaggedField, Tokenized, scalars};
use crate::model::json::Json;
use crate::model::path::Path;
use crate::model::rules::Locale;
use crate::model::schema::{Framing, Id, Shape};
use crate::parse::answer::Chance;
use crate::parse::check::Repairable;
use crate::parse::parser::{Given, Parser, Reading};
use crate::parse::search::SearchIndex;

/// A run with a lower chance is a candidate only for a field that has no other.
const LEAST_CHANCE: f32 = 1e-4;
/// An item that needs a field takes a run with at least this chance.
const LEAST_TO_COMPLETE: f32 = 0.002;

pub(super) struct Tagging<'a> {
    reader: &'a LearnedReader,
    chances: Vec<f32>,
    tokens: &'a [Token],
    source: &'a SearchIndex,
    locale: Locale,
    shape: &'a Shape,
    ids: HashMap<String, Id>,
}

impl<'a> Tagging<'a> {
    pub(super) fn new<T: Repairable>(
        reader: &'a LearnedReader,
        document: &'a Tokenized,
        source: &'a SearchIndex,
        parser: &'a Parser<T>,
    ) -> Self {
        let shape = parser.schema().shape();
        let ids = scalars(shape);
        let tokens = &document.tokens;
        let starts = reader
            .fields
            .iter()
            .filter_map(|field| Some((field, may_start(source.text(), shape, *ids.get(&field.pattern)?))));
        let starts: Vec<_> = starts.collect();
        let chances = reader.chain.chances(&document.features, |index, scores| {
            for (field, may_start) in &starts {
                let first = (!may_start(&tokens[index])).then_some(field.first);
                let inside = if index == 0 { field.inside } else { None };
                first.into_iter().chain(inside).for_each(|tag| scores[tag] = f32::MIN);
            }
        });
        let locale = Locale { day_order: source.day_order(parser.locale()).or(reader.day_order), ..parser.locale() };
        Self { reader, chances, tokens, source, locale, shape, ids }
    }

    fn chance(&self, token: usize, tag: usize) -> f32 {
        self.chances.get(token * self.reader.chain.tags + tag).copied().unwrap_or(0.0)
    }

    /// The value that starts at a token. It is only as likely as its end is clear.
    fn mark_at(&self, field: &TaggedField, start: usize) -> Option<Mark> {
        let at_start = self.chance(start, field.first);
        let mut chance = at_start;
        let mut end = start + 1;
        while let Some(inside) = field.inside.filter(|_| end < self.tokens.len()) {
            let goes_on = (self.chance(end, inside) / at_start).min(1.0);
            chance = chance.min(at_start * goes_on.max(1.0 - goes_on));
            if goes_on < 0.5 {
                break;
            }
            end += 1;
        }
        let [first, last] = [start, end - 1].map(|index| &self.tokens[index]);
        let value = value_at(
            self.source,
            self.locale,
            &(first.span.start..last.span.end),
            self.shape,
            *self.ids.get(&field.pattern)?,
        )?;
        Some(Mark {
            pattern: field.pattern.clone(),
            value,
            chance,
            lines: first.line..last.line + 1,
            tokens: start..end,
        })
    }

    /// The values that a field outside the lists may have, the likeliest first. Each counts at all of its places.
    pub(super) fn readings_of(&self, field: &TaggedField) -> Vec<Mark> {
        let mut by_value = Vec::<(Mark, f32)>::new();
        let highest =
            (0..self.tokens.len()).map(|token| self.chance(token, field.first)).fold(f32::MIN_POSITIVE, f32::max);
        let starts =
            (0..self.tokens.len()).filter(|token| self.chance(*token, field.first) >= LEAST_CHANCE.min(highest));
        let mut places = HashMap::new();
        for mark in starts.filter_map(|start| self.mark_at(field, start)) {
            let place = *places.entry(mark.value.canonical()).or_insert(by_value.len());
            if place == by_value.len() {
                by_value.push((mark.clone(), 1.0));
            }
            by_value[place].1 *= 1.0 - mark.chance.min(0.9999);
        }
        // The odds of each value against none, so that two sure values share one chance between them.
        let odds = |missed: f32| (1.0 - missed) / missed.max(1e-6);
        let takes_null = self.ids.get(&field.pattern).is_some_and(|id| self.shape.takes_null(*id));
        let total = 1.0 + by_value.iter().map(|(_, missed)| odds(*missed)).sum::<f32>();
        let mut marks: Vec<_> =
            by_value.into_iter().map(|(mark, missed)| Mark { chance: odds(missed) / total, ..mark }).collect();
        if takes_null || marks.is_empty() {
            marks.push(Mark {
                pattern: field.pattern.clone(),
                value: Json::Null,
                chance: 1.0 / total,
                lines: 0..0,
                tokens: 0..0,
            });
        }
        marks.sort_by(|a, b| b.chance.total_cmp(&a.chance));
        marks
    }

    pub(super) fn marks_in_lists(&self) -> Vec<Mark> {
        let fields: Vec<_> = self.reader.fields.iter().filter(|field| field.pattern.contains("[]")).collect();
        let mut marks = Vec::new();
        let mut token = 0;
        while token < self.tokens.len() && !fields.is_empty() {
            let best = fields.iter().max_by(|a, b| self.chance(token, a.first).total_cmp(&self.chance(token, b.first)));
            let of_any: f32 = fields.iter().map(|field| self.chance(token, field.first)).sum();
            let found = best.filter(|_| of_any > 0.4).and_then(|field| self.mark_at(field, token));
            token = found.as_ref().map_or(token + 1, |mark| mark.tokens.end);
            marks.extend(found);
        }
        marks
    }

    /// The likeliest value of a field among these tokens.
    fn best_among(&self, pattern: &str, tokens: Vec<usize>) -> Option<Mark> {
        let field = self.reader.fields.iter().find(|field| field.pattern == pattern)?;
        let chances = tokens.into_iter().map(|token| (token, self.chance(token, field.first)));
        let (start, _) =
            chances.filter(|(_, chance)| *chance >= LEAST_TO_COMPLETE).max_by(|a, b| a.1.total_cmp(&b.1))?;
        // A stray sign or letter is no name.
        let is_name = |text: &str| text.matches(char::is_alphabetic).count() > 1;
        self.mark_at(field, start).filter(|mark| mark.value.as_str().is_none_or(is_name))
    }

    fn chance_of_missed(&self, pattern: &str, lines: Option<&Range<usize>>) -> f32 {
        let index = |line: usize| self.tokens.partition_point(|token| token.line < line);
        let tokens = lines.map_or(0..self.tokens.len(), |lines| index(lines.start)..index(lines.end));
        let fields = self.reader.fields.iter().filter(|field| is_under(&field.pattern, pattern));
        fields.flat_map(|field| tokens.clone().map(|token| self.chance(token, field.first))).fold(0.0, f32::max)
    }

    pub(super) fn judge<T: Repairable>(
        &self,
        parser: &Parser<T>,
        outside: &[&Mark],
        in_lists: &[Mark],
    ) -> Option<Reading<T>> {
        let chance_of_missed =
            |pattern: &str, lines: Option<&Range<usize>>| match outside.iter().find(|mark| mark.pattern == pattern) {
                Some(null) => 1.0 - null.chance,
                None => self.chance_of_missed(pattern, lines),
            };
        let mut assembler = Assembler {
            shape: self.shape,
            borders: &self.reader.borders,
            chance_of_missed: &chance_of_missed,
            best_among: &|pattern, tokens| self.best_among(pattern, tokens),
            path: Path::default(),
            chances: HashMap::new(),
        };
        let marks: Vec<_> = outside.iter().copied().filter(|mark| mark.value != Json::Null).chain(in_lists).collect();
        let json = assembler.build(self.shape.root, &marks, None);
        let mut reading = parser.read(Given::Value(&json), Framing::default()).ok()?;
        if let Some(answer) = &mut reading.answer {
            let chance = |(path, chance): (Path, f32)| (path, Chance { of_value: chance.into(), of_null: None });
            answer.add_chances(assembler.chances.into_iter().map(chance));
        }
        Some(reading)
    }
}
