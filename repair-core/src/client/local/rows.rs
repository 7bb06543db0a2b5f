//! The rows of a document's table: lines that have a name and an amount between them.

use std::collections::HashSet;

use super::layout::Layout;
use super::places::{Span, words};
use super::tables::headed_rows;
use crate::evidence::claims::amounts;
use crate::evidence::labels::Sort;
use crate::parse::notation::{is_currency, is_digit};

/// A line whose label names another field at least so strongly is that field's.
const RESERVED: f32 = 0.35;

#[derive(Clone)]
pub(super) struct Row {
    pub(super) span: Span,
    /// It stands after the line of a total, and so is more likely of the totals too.
    pub(super) is_past_totals: bool,
    /// It is of a table with headings, so each of its cells is one thing.
    pub(super) has_cells: bool,
    /// Each cell whose heading names a field, with that field.
    pub(super) named_cells: Vec<(Span, usize)>,
}

impl Row {
    /// Whether the heading above a value names this field, if it names any.
    pub(super) fn is_headed_as(&self, field: Option<usize>, value: &Span) -> Option<bool> {
        let holder = self.named_cells.iter().find(|(cell, _)| cell.start < value.end && value.start < cell.end);
        holder.map(|(_, named)| Some(*named) == field)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Line {
    Words,
    Figures,
    Both,
    /// The statement of a number outside the lists.
    Reserved,
    Blank,
}

/// Whether a word is a part of a name, as `x2`, `@` and `EUR` are not.
pub(super) fn is_name_word(word: &str) -> bool {
    let letters: String = word.chars().filter(|c| c.is_alphabetic()).collect();
    let has_figure = word.contains(is_digit);
    letters.chars().count() > usize::from(has_figure || letters.eq_ignore_ascii_case("x")) && !is_currency(&letters)
}

pub(super) fn rows(layout: &Layout) -> Vec<Row> {
    if !layout.is_form {
        return Vec::new();
    }
    let source = &layout.source;
    let lines = kinds_of_lines(layout);
    let headed = headed_rows(layout, &lines);
    if !headed.is_empty() {
        return headed;
    }
    let kind = |line: Option<usize>| line.and_then(|line| lines.get(line)).copied().unwrap_or(Line::Blank);
    // A line of figures alone belongs to the name above it, unless the first such line has none there.
    let first_figures = lines.iter().position(|line| matches!(line, Line::Figures | Line::Both));
    let figures_lead =
        first_figures.is_some_and(|line| lines[line] == Line::Figures && kind(line.checked_sub(1)) != Line::Words);
    let mut rows = Vec::<Row>::new();
    let mut is_past_totals = false;
    let mut sum = 0.0;
    let mut line = 0;
    while line < lines.len() {
        let (count, is_row) = match (lines[line], kind(Some(line + 1))) {
            (Line::Figures, Line::Both | Line::Words) if figures_lead => (2, true),
            (Line::Words, Line::Figures) if !figures_lead => (2, true),
            (Line::Both, Line::Figures)
                if !figures_lead && amounts(source, &source.line_span(line + 1)).count() > 1 =>
            {
                (2, true)
            }
            (kind, _) => (1, kind == Line::Both),
        };
        is_past_totals |= lines[line] == Line::Reserved && !rows.is_empty();
        if is_row {
            let span = source.line_span(line).start..source.line_span(line + count - 1).end;
            let amount = last_amount(layout, &span);
            // Two equal rows are common, so the sum of one row is a total only if it is of another form.
            let is_like_last = rows.len() == 1 && figure_count(layout, &rows[0].span) == figure_count(layout, &span);
            is_past_totals |= sum > 0.0 && (amount - sum).abs() < 0.005 && !is_like_last;
            sum += amount;
            rows.push(Row { span, is_past_totals, has_cells: false, named_cells: Vec::new() });
        }
        line += count;
    }
    rows
}

fn kinds_of_lines(layout: &Layout) -> Vec<Line> {
    let source = &layout.source;
    let text = source.text();
    let mut reserved = HashSet::new();
    for statement in &layout.statements.0 {
        let is_total = |(field, strength): &(usize, f32)| {
            let field = &layout.labels.fields[*field];
            *strength >= RESERVED && field.sort == Sort::Number && !field.is_in_list
        };
        if statement.fields.iter().any(is_total) && amounts(source, &statement.value).next().is_some() {
            reserved.extend([statement.label.start, statement.value.start].map(|at| source.line(at)));
        }
    }
    let kind = |line: usize| {
        let span = source.line_span(line);
        let has_words = words(text, &span).into_iter().any(|word| is_name_word(&text[word]));
        let ends_line = |amount: &Span| {
            !text[amount.end..span.end].split_whitespace().any(is_name_word) || text[span.clone()].contains(['\t', '|'])
        };
        let is_price =
            |amount: &Span| layout.is_large(amount) && (ends_line(amount) || text[amount.clone()].contains(['.', ',']));
        let figures: Vec<_> = amounts(source, &span).map(|amount| amount.span()).collect();
        match has_words {
            _ if reserved.contains(&line) => Line::Reserved,
            true if figures.iter().any(is_price) => Line::Both,
            true => Line::Words,
            false if figures.is_empty() => Line::Blank,
            false => Line::Figures,
        }
    };
    (0..source.line_count()).map(kind).collect()
}

/// With a mark of two readings taken for one of thousands.
fn last_amount(layout: &Layout, row: &Span) -> f64 {
    let Some(last) = amounts(&layout.source, row).last() else { return 0.0 };
    let readings = layout.source.numbers().within(&last.span());
    readings.iter().find(|reading| reading.reads_thousands()).unwrap_or(last).value().to_f64()
}

fn figure_count(layout: &Layout, row: &Span) -> usize {
    amounts(&layout.source, row).count()
}
