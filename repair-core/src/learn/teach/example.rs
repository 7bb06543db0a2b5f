//! A labelled row, with the tokens at which each of its values stands.

use std::ops::Range;
use std::sync::Arc;

use crate::evidence::labels::Labels;
use crate::evidence::{Context, Leaves};
use crate::model::json::Json;
use crate::model::path::Path;
use crate::model::schema::Id;
use crate::parse::search::{SearchIndex, Sought};
use crate::profile::reader::tokens::value_at;
use crate::profile::reader::{Borders, Mark, Tokenized, scalars};

const MOST_PLACES: usize = 200;

pub(in crate::eval) struct Example {
    pub(in crate::eval) document: Tokenized,
    pub(super) source: Arc<SearchIndex>,
    pub(super) gold: Json,
    /// Those that are not `null`.
    pub(super) values: Vec<Placed>,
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
            places.retain(|place| !place.is_empty());
            values.push(Placed { path: leaf.path, pattern, value: leaf.value.clone(), places });
        }
        Self { document, source: Arc::clone(&context.source), gold: gold.clone(), values }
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
        };
        let item = |value: &Placed| value.path.0.iter().find_map(|segment| segment.index());
        for pair in placed.windows(2) {
            borders.count(&mark(pair[0]), &mark(pair[1]), item(pair[0].0) != item(pair[1].0));
        }
    }
}
