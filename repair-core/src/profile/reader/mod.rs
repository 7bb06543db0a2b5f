//! The learned reader: it tags a document's words with the fields that they are, and needs no model.

mod assembly;
pub(crate) mod chain;
pub(crate) mod features;
pub(crate) mod tokens;

use std::collections::HashMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use self::assembly::{Assembler, is_under};
pub(crate) use self::assembly::{Borders, Mark};
use self::chain::{Chain, Features};
use self::tokens::{Token, value_at};
use crate::evidence::labels::Labels;
use crate::model::json::Json;
use crate::model::path::{Path, Segment};
use crate::model::rules::Locale;
use crate::model::schema::{Framing, Id, Kind, Shape};
use crate::parse::answer::Chance;
use crate::parse::check::Repairable;
use crate::parse::parser::{Given, Parser, Reading, loose_json};
use crate::parse::search::SearchIndex;

/// A rule may choose a field's second reading only if that has at least this chance.
const LIKELY: f32 = 0.03;
const MOST_RETRIES: usize = 12;
/// A run with a lower chance is not even a candidate.
const LEAST_CHANCE: f32 = 1e-4;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct LearnedReader {
    pub(crate) features_version: u32,
    /// Tag 0 is that of all other text.
    pub(crate) fields: Vec<TaggedField>,
    pub(crate) chain: Chain,
    pub(crate) borders: Borders,
    pub(crate) choices: Vec<ChosenField>,
    /// Some field is neither copied from the text nor a choice, so only a model can give it.
    pub(crate) lacks_fields: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct TaggedField {
    pub(crate) pattern: String,
    /// The tag of a value's first token.
    pub(crate) first: usize,
    /// That of its other tokens, if any value has had more than one.
    pub(crate) inside: Option<usize>,
}

/// A boolean or an enum outside the lists, which goes by the words of the whole document.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct ChosenField {
    pub(crate) pattern: String,
    /// As JSON, one for each tag.
    pub(crate) values: Vec<String>,
    pub(crate) chain: Chain,
}

/// A document as the reader sees it.
pub(crate) struct Tokenized {
    pub(crate) tokens: Vec<Token>,
    pub(crate) features: Features,
}

impl Tokenized {
    pub(crate) fn new(source: &SearchIndex, locale: Locale, labels: &Labels) -> Self {
        let tokens = tokens::tokens(source, locale);
        Self { features: features::features(source, labels, &tokens), tokens }
    }
}

/// The node at a pattern such as `items[].price`, for each scalar that only objects and lists lead to.
pub(crate) fn scalars(shape: &Shape) -> HashMap<String, Id> {
    let mut found = HashMap::new();
    let mut open = vec![(Path::default(), shape.root)];
    while let Some((path, id)) = open.pop() {
        match shape.core(id) {
            _ if path.0.len() > 8 || found.len() > 5000 => {}
            Kind::Object(object) => {
                open.extend(object.fields.iter().map(|it| (path.join(Segment::Field(it.name.text.clone())), it.shape)))
            }
            Kind::List(item) => open.push((path.join(Segment::Index(0)), *item)),
            _ => drop(found.insert(path.pattern(), id)),
        }
    }
    found
}

impl LearnedReader {
    /// Whether this release can use it. A damaged file may name tags that it lacks.
    pub(crate) fn is_usable(&self) -> bool {
        let has_tags = |field: &TaggedField| field.first.max(field.inside.unwrap_or(0)) < self.chain.tags;
        let has_values = |field: &ChosenField| field.values.len() == field.chain.tags;
        self.features_version == features::FEATURES_VERSION
            && self.fields.iter().all(has_tags)
            && self.choices.iter().all(has_values)
    }

    /// Reads the parser's input, and has the parser judge the value as it would a reply. `None` if a rule panics.
    pub(crate) fn read<T: Repairable>(&self, parser: &Parser<T>, known: Option<&Tokenized>) -> Option<Reading<T>> {
        let source = parser.source()?;
        let shape = parser.schema().shape();
        let own = known.is_none().then(|| Tokenized::new(source, parser.locale(), &Labels::new(shape)));
        let document = known.or(own.as_ref())?;
        let tagging = Tagging {
            reader: self,
            chances: self.chain.chances(&document.features),
            tokens: &document.tokens,
            source,
            locale: parser.locale(),
            shape,
            ids: scalars(shape),
        };
        let in_lists = tagging.marks_in_lists();
        let outside =
            self.fields.iter().filter(|field| !field.pattern.contains("[]")).map(|field| tagging.readings_of(field));
        let readings: Vec<_> = outside.chain(self.choices.iter().map(|field| field.readings(source.text()))).collect();
        let judge = |second: Option<usize>| {
            let chosen =
                readings.iter().enumerate().filter_map(|(index, own)| own.get(usize::from(second == Some(index))));
            tagging.judge(parser, &chosen.collect::<Vec<_>>(), &in_lists)
        };
        let is_sound = |reading: &Reading<T>| {
            reading.result.is_ok() && reading.answer.as_ref().is_some_and(|it| it.warnings.is_empty())
        };
        let first = judge(None)?;
        if is_sound(&first) {
            return Some(first);
        }
        let mut doubtful: Vec<_> =
            (0..readings.len()).filter(|index| readings[*index].get(1).is_some_and(|it| it.chance >= LIKELY)).collect();
        doubtful.sort_by(|a, b| readings[*b][1].chance.total_cmp(&readings[*a][1].chance));
        // A `null` would pass a sum only by turning it off.
        doubtful.retain(|index| readings[*index][1].value != Json::Null || first.result.is_err());
        doubtful.into_iter().take(MOST_RETRIES).filter_map(|index| judge(Some(index))).find(is_sound).or(Some(first))
    }
}

impl ChosenField {
    fn readings(&self, text: &str) -> Vec<Mark> {
        let chances = self.chain.chances(&features::of_document(text));
        let value = |json: &String| loose_json(&format!("[{json}]")).and_then(|list| list.as_list()?.first().cloned());
        let mark =
            |(json, chance)| Some(Mark { pattern: self.pattern.clone(), value: value(json)?, chance, lines: 0..0 });
        let mut marks: Vec<_> = self.values.iter().zip(chances).filter_map(mark).collect();
        marks.sort_by(|a, b| b.chance.total_cmp(&a.chance));
        marks
    }
}

struct Tagging<'a> {
    reader: &'a LearnedReader,
    chances: Vec<f32>,
    tokens: &'a [Token],
    source: &'a SearchIndex,
    locale: Locale,
    shape: &'a Shape,
    ids: HashMap<String, Id>,
}

impl Tagging<'_> {
    fn chance(&self, token: usize, tag: usize) -> f32 {
        self.chances.get(token * self.reader.chain.tags + tag).copied().unwrap_or(0.0)
    }

    /// The value that starts at a token, and the token after it. It is only as likely as its end is clear.
    fn mark_at(&self, field: &TaggedField, start: usize) -> Option<(Mark, usize)> {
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
        Some((Mark { pattern: field.pattern.clone(), value, chance, lines: first.line..last.line + 1 }, end))
    }

    /// The values that a field outside the lists may have, the likeliest first. Each counts at all of its places.
    fn readings_of(&self, field: &TaggedField) -> Vec<Mark> {
        let mut by_value = Vec::<(Mark, f32)>::new();
        let starts = (0..self.tokens.len()).filter(|token| self.chance(*token, field.first) >= LEAST_CHANCE);
        let mut places = HashMap::new();
        for (mark, _) in starts.filter_map(|start| self.mark_at(field, start)) {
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
            marks.push(Mark { pattern: field.pattern.clone(), value: Json::Null, chance: 1.0 / total, lines: 0..0 });
        }
        marks.sort_by(|a, b| b.chance.total_cmp(&a.chance));
        marks
    }

    fn marks_in_lists(&self) -> Vec<Mark> {
        let fields: Vec<_> = self.reader.fields.iter().filter(|field| field.pattern.contains("[]")).collect();
        let mut marks = Vec::new();
        let mut token = 0;
        while token < self.tokens.len() && !fields.is_empty() {
            let best = fields.iter().max_by(|a, b| self.chance(token, a.first).total_cmp(&self.chance(token, b.first)));
            let of_any: f32 = fields.iter().map(|field| self.chance(token, field.first)).sum();
            let found = best.filter(|_| of_any > 0.4).and_then(|field| self.mark_at(field, token));
            token = found.as_ref().map_or(token + 1, |(_, end)| *end);
            marks.extend(found.map(|(mark, _)| mark));
        }
        marks
    }

    fn chance_of_missed(&self, pattern: &str, lines: Option<&Range<usize>>) -> f32 {
        let index = |line: usize| self.tokens.partition_point(|token| token.line < line);
        let tokens = lines.map_or(0..self.tokens.len(), |lines| index(lines.start)..index(lines.end));
        let fields = self.reader.fields.iter().filter(|field| is_under(&field.pattern, pattern));
        fields.flat_map(|field| tokens.clone().map(|token| self.chance(token, field.first))).fold(0.0, f32::max)
    }

    fn judge<T: Repairable>(&self, parser: &Parser<T>, outside: &[&Mark], in_lists: &[Mark]) -> Option<Reading<T>> {
        let chance_of_missed =
            |pattern: &str, lines: Option<&Range<usize>>| match outside.iter().find(|mark| mark.pattern == pattern) {
                Some(null) => 1.0 - null.chance,
                None => self.chance_of_missed(pattern, lines),
            };
        let mut assembler = Assembler {
            shape: self.shape,
            borders: &self.reader.borders,
            chance_of_missed: &chance_of_missed,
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
