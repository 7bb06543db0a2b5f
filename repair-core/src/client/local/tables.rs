//! The table of a document's items, where it has headings. Among pages of other lines with figures, only its rows count.

use std::cmp::Reverse;

use super::layout::Layout;
use super::places::Span;
use super::rows::{Line, Row};
use crate::evidence::cells::{Column, cells};
use crate::parse::notation::is_digit;

const LEAST_COLUMNS: usize = 3;
/// Wrapped headings may take so many further lines.
const MOST_LINES_TO_FIRST_ROW: usize = 4;

struct Table {
    headings: Vec<Span>,
    rows: Vec<Row>,
}

/// `kinds` has one entry for each line. Empty if no table has headings.
pub(super) fn headed_rows(layout: &Layout, kinds: &[Line]) -> Vec<Row> {
    let text = layout.text();
    let words = |headings: &[Span]| headings.iter().map(|cell| &text[cell.clone()]).collect::<String>();
    let mut tables = Vec::<Table>::new();
    for line in (0..kinds.len()).filter(|line| is_header(layout, *line)) {
        let headings = cells(text, layout.source.line_span(line));
        let rows = rows_under(layout, kinds, line, &headings);
        // A table that goes on over the page has its headings again.
        match tables.last_mut().filter(|last| words(&last.headings) == words(&headings)) {
            Some(last) => last.rows.extend(rows),
            None if rows.is_empty() => {}
            None => tables.push(Table { headings, rows }),
        }
    }
    // Without names to go by, the items have more columns than a summary of taxes or the head of a letter.
    let merit =
        |(index, table): &(usize, Table)| (table.rows[0].named_cells.len(), filled(&table.headings), Reverse(*index));
    tables.into_iter().enumerate().max_by_key(merit).map_or_else(Vec::new, |(_, table)| table.rows)
}

fn filled(cells: &[Span]) -> usize {
    cells.iter().filter(|cell| !Span::is_empty(cell)).count()
}

fn width(layout: &Layout, line: usize) -> usize {
    filled(&cells(layout.text(), layout.source.line_span(line)))
}

fn is_header(layout: &Layout, line: usize) -> bool {
    let words = &layout.text()[layout.source.line_span(line)];
    width(layout, line) >= LEAST_COLUMNS && words.contains(char::is_alphabetic) && !words.contains(is_digit)
}

/// Up to the next headings or total, or a gap after which no row comes.
fn rows_under(layout: &Layout, kinds: &[Line], header: usize, headings: &[Span]) -> Vec<Row> {
    let source = &layout.source;
    let mut rows = Vec::<Row>::new();
    for line in header + 1..kinds.len() {
        let span = source.line_span(line);
        let is_row = kinds[line] == Line::Both && width(layout, line) >= LEAST_COLUMNS;
        let is_too_far = rows.is_empty() && line - header > MOST_LINES_TO_FIRST_ROW;
        let starts_block = !rows.is_empty() && kinds[line - 1] == Line::Blank && kinds[line] != Line::Blank && !is_row;
        let is_total = kinds[line] == Line::Reserved && !rows.is_empty();
        if is_too_far || starts_block || is_total || is_header(layout, line) {
            break;
        }
        match rows.last_mut() {
            _ if is_row => {
                let named_cells = named_cells(layout, headings, &cells(layout.text(), span.clone()));
                rows.push(Row { span, is_past_totals: false, has_cells: true, named_cells });
            }
            // A row's last figures may stand a little lower than its name.
            Some(last) if kinds[line] == Line::Figures && source.line(last.span.end) + 1 == line => {
                last.span.end = span.end
            }
            _ => {}
        }
    }
    rows
}

/// Each cell whose heading names a field of a list, with that field.
fn named_cells(layout: &Layout, headings: &[Span], own: &[Span]) -> Vec<(Span, usize)> {
    let source = &layout.source;
    let mut named = Vec::new();
    for (index, heading) in headings.iter().enumerate() {
        let Some(field) = layout.labels.item_field_named(&layout.text()[heading.clone()]) else { continue };
        let column = Column::new(source, headings, index);
        let is_under = |at: &usize| !own[*at].is_empty() && Column::new(source, own, *at).is_under(&column);
        named.extend((0..own.len()).find(is_under).map(|at| (own[at].clone(), field)));
    }
    named
}
