//! A labelled row, with the tokens at which each of its values stands.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use crate::evidence::labels::Labels;
use crate::evidence::{Context, Leaves};
use crate::model::json::Json;
use crate::model::path::Path;
use crate::model::rules::DayOrder;
use crate::model::schema::Id;
use crate::parse::search::{SearchIndex, Sought};
use crate::profile::reader::tokens::{Token, value_at};
use crate::profile::reader::{Borders, Mark, Tokenized, scalars};

const MOST_PLACES: usize = 200;
/// The pieces of a wrapped text are sought so many lines around the other fields of its item.
const NEAR_LINES: usize = 2;
const MOST_PIECES: usize = 3;

pub(in crate::eval) struct Example {
    pub(in crate::eval) document: Tokenized,
    pub(super) source: Arc<SearchIndex>,
    pub(super) gold: Json,
    /// Those that are not `null`.
    pub(super) values: Vec<Placed>,
    /// The order of day and month in each labelled date that has one.
    pub(super) day_orders: Vec<DayOrder>,
}

pub(super) struct Placed {
    path: Path,
    pub(super) pattern: String,
    pub(super) value: Json,
    /// As ranges of tokens. The first is the one that the evidence gives it, and the only one in a list.
    pub(super) places: Vec<Range<usize>>,
}

impl Example {
    pub(in crate::eval) fn new(gold: &Json, context: &Context) -> Self {
        let shape = context.schema.shape();
        let labels = Labels::new(shape);
        let document = Tokenized::new(&context.source, context.locale, &labels);
        let ids = scalars(shape);
        let spans = context.spans(gold);
        let tokens = &document.tokens;
        let tokens_of = |span: &Range<usize>, sought: Sought<'_>| {
            let range = tokens.partition_point(|token| token.span.end <= span.start)
                ..tokens.partition_point(|token| token.span.start < span.end);
            // A number's span has its sign too, and its token only the digits.
            let figure = range
                .clone()
                .find(|token| context.source.text()[tokens[*token].span.clone()].contains(char::is_alphanumeric));
            if let (Sought::Number(_), Some(figure)) = (sought, figure) { figure..figure + 1 } else { range }
        };
        let read_as = |value: &Json, id: Id| -> Vec<_> {
            let wanted = value.canonical();
            let is_it = |token: &usize| {
                value_at(&context.source, context.locale, &tokens[*token].span, shape, id)
                    .is_some_and(|own| own.canonical() == wanted)
            };
            (0..tokens.len()).filter(is_it).map(|token| token..token + 1).collect()
        };
        let mut values = Vec::new();
        let mut day_orders = Vec::new();
        for leaf in Leaves::new(gold, shape, &labels).all.into_iter().filter(|leaf| !leaf.value.is_blank()) {
            let pattern = leaf.path.pattern();
            let mut places = Vec::new();
            if let Some(sought) = leaf.sought {
                places.extend(spans.get(&leaf.path).map(|(span, _)| tokens_of(span, sought)));
                if leaf.path.is_declared() {
                    let others = context
                        .source
                        .find(sought, context.locale, MOST_PLACES)
                        .into_iter()
                        .map(|span| tokens_of(&span, sought));
                    let first = places.first().cloned();
                    places.extend(others.filter(|place| Some(place) != first.as_ref()));
                }
                if let (Sought::Number(_), Some(id), true) =
                    (sought, ids.get(&pattern), places.is_empty() && leaf.path.is_declared())
                {
                    places = read_as(leaf.value, *id);
                }
            }
            if let (Some(Sought::Date(day)), Some((span, _))) = (leaf.sought, spans.get(&leaf.path)) {
                let mut readings = context.source.dates().within(span).flat_map(|date| &date.readings);
                day_orders.extend(
                    readings.find(|it| it.date().is_some_and(|own| own.to_string() == day)).and_then(|it| it.order),
                );
            }
            places.retain(|place| !place.is_empty());
            values.push(Placed { path: leaf.path, pattern, value: leaf.value.clone(), places });
        }
        add_pieces(&mut values, tokens, context.source.text());
        Self { document, source: Arc::clone(&context.source), gold: gold.clone(), values, day_orders }
    }

    pub(super) fn count_borders(&self, borders: &mut Borders) {
        let in_lists = self.values.iter().filter(|value| !value.path.is_declared());
        let mut placed: Vec<_> = in_lists.filter_map(|value| Some((value, value.places.first()?))).collect();
        placed.sort_by_key(|(_, place)| place.start);
        let tokens = &self.document.tokens;
        let mark = |(value, place): (&Placed, &Range<usize>)| Mark {
            pattern: value.pattern.clone(),
            value: Json::Null,
            chance: 1.0,
            lines: tokens[place.start].line..tokens[place.end - 1].line + 1,
            tokens: place.clone(),
        };
        let item = |value: &Placed| value.path.0.iter().find_map(|segment| segment.index());
        let mut paths = HashSet::new();
        borders.wrapped.extend(
            placed.iter().filter(|(value, _)| !paths.insert(&value.path)).map(|(value, _)| value.pattern.clone()),
        );
        for pair in placed.windows(2) {
            borders.count(&mark(pair[0]), &mark(pair[1]), item(pair[0].0) != item(pair[1].0));
        }
    }
}

/// An item's text that has no place as a whole may stand in pieces around its figures. Each becomes a value of its own.
fn add_pieces(values: &mut Vec<Placed>, tokens: &[Token], text: &str) {
    let item_of = |value: &Placed| Path(value.path.0[..value.path.0.len().saturating_sub(1)].to_vec());
    let spelling =
        |place: &Range<usize>| tokens[place.clone()].iter().map(|token| &text[token.span.clone()]).collect::<String>();
    let mut lines = HashMap::<Path, usize>::new();
    let mut taken = HashSet::new();
    let mut wrapped = Vec::new();
    for (index, value) in values.iter().enumerate().filter(|(_, value)| !value.path.is_declared()) {
        let wanted = value.value.as_str().map(|text| text.replace(char::is_whitespace, ""));
        match (value.places.first(), wanted) {
            (Some(place), wanted) if wanted.as_ref().is_none_or(|wanted| spelling(place).len() >= wanted.len()) => {
                lines.insert(item_of(value), tokens[place.start].line);
                taken.extend(place.clone());
            }
            (_, wanted) => wrapped.extend(wanted.map(|wanted| (index, wanted))),
        }
    }
    for (index, wanted) in wrapped {
        let Some(line) = lines.get(&item_of(&values[index])) else { continue };
        let mut token = tokens.partition_point(|token| token.line + NEAR_LINES < *line);
        let mut rest = wanted.as_str();
        let mut pieces = Vec::<Range<usize>>::new();
        while token < tokens.len() && tokens[token].line <= line + NEAR_LINES && !rest.is_empty() {
            if let (Some(after), false) = (rest.strip_prefix(&text[tokens[token].span.clone()]), taken.contains(&token))
            {
                rest = after;
                let start = pieces.pop_if(|piece| piece.end == token).map_or(token, |piece| piece.start);
                pieces.push(start..token + 1);
            }
            token += 1;
        }
        if rest.is_empty() && pieces.len() <= MOST_PIECES {
            taken.extend(pieces.iter().cloned().flatten());
            values[index].places = pieces.drain(..pieces.len().min(1)).collect();
            for piece in pieces {
                let Placed { path, pattern, value, .. } = &values[index];
                values.push(Placed {
                    path: path.clone(),
                    pattern: pattern.clone(),
                    value: value.clone(),
                    places: vec![piece],
                });
            }
        }
    }
}
