//! A value's scalars, grouped as they should stand together in the text.

use std::ops::Range;

use crate::model::path::Path;
use crate::parse::search::Sought;

/// Values that belong together: the root or an item, with the objects in it.
#[derive(Default)]
pub(crate) struct ValueGroup<'a> {
    pub(crate) values: Vec<Wanted<'a>>,
    pub(crate) lists: Vec<ListGroup<'a>>,
}

pub(crate) struct ListGroup<'a> {
    pub(crate) path: Path,
    pub(crate) items: Vec<ValueGroup<'a>>,
    /// Its items are objects with a number.
    pub(crate) has_numbers: bool,
    pub(crate) is_secret: bool,
}

pub(crate) struct Wanted<'a> {
    /// Its index among the spans. Those of a group rise.
    pub(crate) id: usize,
    pub(crate) sought: Sought<'a>,
    pub(crate) written: &'a str,
    /// The name of its field.
    pub(crate) label: &'a str,
    /// Its index among the labelled fields.
    pub(crate) field: Option<usize>,
}

impl<'a> ValueGroup<'a> {
    /// The values that have a span, but for an enum's word, which may stand in the text by chance.
    pub(crate) fn placed<'s>(
        &'s self,
        spans: &'s [Option<Range<usize>>],
    ) -> impl Iterator<Item = (&'s Wanted<'a>, &'s Range<usize>)> {
        let telling = self.values.iter().filter(|wanted| !matches!(wanted.sought, Sought::Name(_)));
        telling.filter_map(|wanted| Some((wanted, spans[wanted.id].as_ref()?)))
    }

    /// The span that best shows where an item stands: that of its longest string, or else of its longest value.
    pub(crate) fn anchor(&self, spans: &[Option<Range<usize>>]) -> Option<Range<usize>> {
        let rank =
            |(wanted, span): &(&Wanted<'_>, &Range<usize>)| (matches!(wanted.sought, Sought::Text(_)), span.len());
        self.placed(spans).max_by_key(rank).map(|(_, span)| span.clone())
    }
}
