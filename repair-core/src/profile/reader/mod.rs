//! The learned reader: it tags a document's words with the fields that they are, and needs no model.

mod assembly;
pub(crate) mod chain;
pub(crate) mod features;
mod tagging;
pub(crate) mod tokens;

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

pub(crate) use self::assembly::{Borders, Mark, is_under};
use self::chain::{Chain, Features};
use self::tagging::Tagging;
use self::tokens::Token;
use crate::evidence::labels::Labels;
use crate::model::json::Json;
use crate::model::path::{Path, Segment};
use crate::model::rules::{DayOrder, Locale};
use crate::model::schema::{Id, Kind, Shape};
use crate::parse::check::Repairable;
use crate::parse::parser::{Parser, Reading, loose_json};
use crate::parse::search::SearchIndex;

/// A rule may choose a field's second reading only if that has at least this chance.
const LIKELY: f32 = 0.03;
const MOST_RETRIES: usize = 12;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct LearnedReader {
    pub(crate) features_version: u32,
    /// Tag 0 is that of all other text.
    pub(crate) fields: Vec<TaggedField>,
    pub(crate) chain: Chain,
    pub(crate) borders: Borders,
    pub(crate) choices: Vec<ChosenField>,
    /// That of the labelled dates, for a document that does not show its own.
    pub(crate) day_order: Option<DayOrder>,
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

    /// Whether it has learnt that field of the root, or something inside it.
    pub(crate) fn reads(&self, name: &str) -> bool {
        let tagged = self.fields.iter().map(|field| &field.pattern);
        tagged.chain(self.choices.iter().map(|field| &field.pattern)).any(|pattern| is_under(pattern, name))
    }

    /// Reads the parser's input, and has the parser judge the value as it would a reply. `None` if a rule panics.
    pub(crate) fn read<T: Repairable>(&self, parser: &Parser<T>, known: Option<&Tokenized>) -> Option<Reading<T>> {
        let source = parser.source()?;
        let shape = parser.schema().shape();
        let own = known.is_none().then(|| Tokenized::new(source, parser.locale(), &Labels::new(shape)));
        let document = known.or(own.as_ref())?;
        let tagging = Tagging::new(self, document, source, parser);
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
        let chances = self.chain.chances(&features::of_document(text), |_, _| {});
        let value = |json: &String| loose_json(&format!("[{json}]")).and_then(|list| list.as_list()?.first().cloned());
        let mark = |(json, chance)| {
            Some(Mark { pattern: self.pattern.clone(), value: value(json)?, chance, lines: 0..0, tokens: 0..0 })
        };
        let mut marks: Vec<_> = self.values.iter().zip(chances).filter_map(mark).collect();
        marks.sort_by(|a, b| b.chance.total_cmp(&a.chance));
        marks
    }
}
