//! The bytes of a document that the value's fields stand on.

use std::ops::Range;

use crate::parse::notation::is_digit;
use crate::parse::search::{NumberReading, SearchIndex};

/// In order, and apart from each other.
#[derive(Default)]
pub(crate) struct Claims(Vec<Range<usize>>);

impl Claims {
    pub(crate) fn new(spans: impl Iterator<Item = Range<usize>>) -> Self {
        let mut spans: Vec<_> = spans.collect();
        spans.sort_by_key(|span| span.start);
        spans.dedup_by(|later, earlier| {
            let overlaps = later.start < earlier.end;
            if overlaps {
                earlier.end = earlier.end.max(later.end);
            }
            overlaps
        });
        Self(spans)
    }

    pub(crate) fn touch(&self, span: &Range<usize>) -> bool {
        self.bytes_in(span) > 0
    }

    pub(super) fn bytes_in(&self, span: &Range<usize>) -> usize {
        let first = self.0.partition_point(|own| own.end <= span.start);
        let inside = self.0[first..].iter().take_while(|own| own.start < span.end);
        inside.map(|own| own.end.min(span.end) - own.start.max(span.start)).sum()
    }
}

/// One reading of each figure in these bytes that stands for a quantity: no percentage, and no piece of a code.
pub(crate) fn amounts<'a>(
    source: &'a SearchIndex,
    span: &Range<usize>,
) -> impl Iterator<Item = &'a NumberReading> + use<'a> {
    let figures = source.numbers().within(span).chunk_by(|a, b| a.digits_start == b.digits_start);
    figures.map(|readings| &readings[0]).filter(|reading| is_amount(source.text(), reading))
}

pub(crate) fn is_amount(text: &str, reading: &NumberReading) -> bool {
    let span = reading.span();
    let after = &text[span.end..];
    let joins_word = |rest: &str| rest.starts_with(char::is_alphanumeric);
    let is_in_code = after.strip_prefix(['-', '/']).is_some_and(joins_word)
        || text[..span.start].strip_suffix(['-', '/']).is_some_and(|rest| rest.ends_with(char::is_alphanumeric));
    !is_in_code && !after.trim_start_matches(' ').starts_with('%') && text[span].contains(is_digit)
}
