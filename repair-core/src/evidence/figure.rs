use std::ops::Range;

use repair_document::Document;
use serde::Serialize;

use crate::model::rules::Locale;
use crate::parse::search::{NumberReading, SearchIndex};

/// A number or a date in a document's text, as the library reads it. From [`Plan::figures`](crate::Plan::figures).
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Figure {
    /// Where it stands, in bytes.
    pub span: Range<usize>,
    /// Such as `32500` or `2025-03-04`. There are two if neither a setting nor the document settles which is meant.
    pub readings: Vec<String>,
}

impl Figure {
    /// In the text's order.
    pub(crate) fn all_in(document: &Document, locale: Locale) -> Vec<Self> {
        let source = SearchIndex::new(document.clone());
        let order = source.day_order(locale);
        let mut figures = Vec::new();
        for date in &source.dates().all {
            let possible = date.readings.iter().filter(|it| order.is_none() || it.order.is_none() || it.order == order);
            let readings = possible.filter_map(|reading| Some(reading.date()?.to_string())).collect();
            figures.push(Self { span: date.span.clone(), readings });
        }
        let has_mark = source.decimal_mark(locale).is_some();
        for readings in source.numbers().all.chunk_by(|a, b| a.span() == b.span()) {
            let is_possible =
                |it: &&NumberReading| readings.len() == 1 || !has_mark || source.is_settled(it, locale, false);
            let values = readings.iter().filter(is_possible).map(|reading| reading.value().to_string());
            figures.push(Self { span: readings[0].span(), readings: values.collect() });
        }
        figures.sort_by_key(|figure| figure.span.start);
        figures
    }
}
