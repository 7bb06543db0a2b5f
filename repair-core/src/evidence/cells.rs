//! The cells of a line, and which of them stand under each other.

use std::ops::Range;

use repair_document::Place;

use crate::parse::search::SearchIndex;

/// The cells of a line, which tabs, bars or wide spaces part. An empty one between tabs or bars counts.
pub(crate) fn cells(text: &str, line: Range<usize>) -> Vec<Range<usize>> {
    let mut cells = Vec::new();
    let mut start = line.start;
    for piece in text[line].split(['\t', '|']) {
        let count = cells.len();
        let mut from = start;
        for part in piece.split("  ") {
            let cell = part.trim();
            if !cell.is_empty() {
                let cell_start = from + part.len() - part.trim_start().len();
                cells.push(cell_start..cell_start + cell.len());
            }
            from += part.len() + 2;
        }
        if cells.len() == count {
            cells.push(start..start);
        }
        start += piece.len() + 1;
    }
    cells
}

/// Where a cell stands in its line.
#[derive(Clone)]
pub(crate) struct Column {
    pub(crate) line: usize,
    index: usize,
    count: usize,
    place: Option<Place>,
}

impl Column {
    pub(crate) fn new(source: &SearchIndex, cells: &[Range<usize>], index: usize) -> Self {
        let cell = &cells[index];
        let place = if cell.is_empty() { None } else { source.document().place(cell.clone()) };
        Self { line: source.line(cell.start), index, count: cells.len(), place }
    }

    /// On a page the boxes tell, since the lines of a form seldom have the same cells.
    pub(crate) fn is_under(&self, heading: &Self) -> bool {
        match self.place.as_ref().zip(heading.place.as_ref()) {
            Some((own, above)) => {
                own.page() == above.page() && own.left() < above.right() && above.left() < own.right()
            }
            None => self.index == heading.index && self.count == heading.count,
        }
    }
}
