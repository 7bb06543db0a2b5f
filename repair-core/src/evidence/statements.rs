//! The places where a document puts a value beside a field's label, as in `Total: 5.00`.

use std::collections::HashMap;
use std::ops::Range;

use super::cells::{Column, cells};
use super::labels::{Labels, Sort};
use crate::parse::notation::{is_currency, is_digit};
use crate::parse::search::SearchIndex;

/// From this strength on, a label is taken to mean its field: at least half of its words name that.
pub(crate) const STRONG: f32 = 0.5;
const MOST_LABEL_WORDS: usize = 5;
const MOST_JOINED: usize = 3;
/// A longer line is a paragraph.
const LONGEST_LINE: usize = 1000;
/// A row of totals may stand so many lines under its headings.
const MOST_ROWS: usize = 12;
/// What is left of a label's strength for a value on another line.
const ON_ANOTHER_LINE: f32 = 0.9;

#[derive(Debug)]
pub(crate) struct Statement {
    pub(crate) label: Range<usize>,
    /// The bytes in which the value stands, on one line.
    pub(crate) value: Range<usize>,
    /// Each field that the label may name, with its strength from 0 to 1.
    pub(crate) fields: Vec<(usize, f32)>,
    /// A colon or a cell's border ends the label.
    pub(crate) is_marked: bool,
}

impl Statement {
    pub(crate) fn strength_for(&self, field: usize) -> f32 {
        self.fields.iter().find(|(own, _)| *own == field).map_or(0.0, |(_, strength)| *strength)
    }
}

/// In the order of their values, which do not overlap.
#[derive(Debug, Default)]
pub(crate) struct Statements(pub(crate) Vec<Statement>);

impl Statements {
    pub(crate) fn new(source: &SearchIndex, labels: &Labels) -> Self {
        let mut reader = Reader { source, labels, known: HashMap::new(), headings: Vec::new(), all: Vec::new() };
        if !labels.fields.is_empty() {
            (0..source.line_count()).for_each(|line| reader.add_line(line));
        }
        let mut all = reader.all;
        // A label on the value's own line goes before one above it.
        all.sort_by_key(|statement| (statement.value.start, statement.value.start.abs_diff(statement.label.end)));
        all.dedup_by(|later, earlier| {
            let overlaps = later.value.start < earlier.value.end;
            if overlaps && earlier.label.end < later.label.start && later.label.start >= earlier.value.start {
                std::mem::swap(later, earlier);
            }
            overlaps
        });
        Self(all)
    }

    /// The one whose value holds the end of a span.
    pub(crate) fn at(&self, span: &Range<usize>) -> Option<&Statement> {
        let next = self.0.partition_point(|statement| statement.value.end < span.end);
        self.0.get(next).filter(|statement| statement.value.start < span.end)
    }
}

/// A run of words that names some field.
#[derive(Clone)]
struct Label {
    /// Up to its last word that names one, or its colon.
    span: Range<usize>,
    cell: usize,
    fields: Vec<(usize, f32)>,
    is_marked: bool,
}

impl Label {
    /// Among cells, "Customer code" is all label, and so is the "Name:" in the cell after "Customer".
    fn widen(&mut self, text: &str, cells: &[Range<usize>]) {
        let rest = &text[self.span.end..cells[self.cell].end];
        if cells.len() == 1
            || text[self.span.clone()].ends_with([':', '：'])
            || rest.contains(is_digit)
            || rest.contains(':')
        {
            return;
        }
        self.span.end = cells[self.cell].end;
        if let Some(next) =
            cells.get(self.cell + 1).filter(|next| self.cell == 0 && text[(*next).clone()].ends_with(':'))
        {
            self.span.end = next.end;
        }
    }
}

struct Reader<'a> {
    source: &'a SearchIndex,
    labels: &'a Labels,
    known: HashMap<(String, bool), Vec<(usize, f32)>>,
    /// The labels that head the columns of the latest table.
    headings: Vec<(Column, Label)>,
    all: Vec<Statement>,
}

impl Reader<'_> {
    fn add_line(&mut self, line: usize) {
        let text = self.source.text();
        let span = self.source.line_span(line);
        if span.len() > LONGEST_LINE {
            return;
        }
        let cells = cells(text, span);
        let mut labels: Vec<_> =
            cells.iter().enumerate().flat_map(|(index, cell)| self.labels_in(index, cell)).collect();
        labels.iter_mut().for_each(|label| label.widen(text, &cells));
        self.headings.retain(|(column, _)| line - column.line <= MOST_ROWS);
        for (index, label) in labels.iter().enumerate() {
            let limit = labels.get(index + 1).map_or(usize::MAX, |next| next.span.start);
            let beside = value_beside(text, label, &cells, limit);
            let has_figure = text[beside.clone()].contains(is_digit);
            let mut named = label.fields.iter().map(|(field, _)| &self.labels.fields[*field]);
            let wants_figure = named.all(|field| field.sort != Sort::Text || field.is_identifier);
            let is_header = cells.len() > 2 && cells.iter().all(|cell| !text[cell.clone()].contains(is_digit));
            let is_alone = beside.is_empty() || !has_figure && (wants_figure || is_header);
            let elsewhere = if is_alone { self.value_above_or_below(line, label.cell, &cells) } else { None };
            let heads_column = is_header && elsewhere.is_some();
            if !beside.is_empty() && !heads_column && !self.add_totals(&cells, &beside) {
                self.add(label, beside, 1.0);
            }
            if is_header {
                self.headings.push((Column::new(self.source, &cells, label.cell), label.clone()));
            }
            if let Some(value) = elsewhere.filter(|_| label.is_marked || cells[label.cell].len() <= 40) {
                self.add(label, value, ON_ANOTHER_LINE);
            }
        }
    }

    /// In "Total | 100.00 | 19.00 | 119.00" under "Net | Tax | Gross", each figure goes by its heading. False if none has one.
    fn add_totals(&mut self, cells: &[Range<usize>], beside: &Range<usize>) -> bool {
        let text = self.source.text();
        let is_beside = |index: &usize| beside.start <= cells[*index].start && cells[*index].end <= beside.end;
        let figures: Vec<_> =
            (0..cells.len()).filter(is_beside).filter(|index| is_figure(&text[cells[*index].clone()])).collect();
        if figures.len() < 2 {
            return false;
        }
        let count = self.all.len();
        for index in figures {
            let column = Column::new(self.source, cells, index);
            let is_of_sum = |label: &Label| {
                let mut named = label.fields.iter().map(|(field, _)| &self.labels.fields[*field]);
                named.any(|field| field.sort == Sort::Number && !field.is_in_list)
            };
            let heading = self.headings.iter().rfind(|(above, label)| column.is_under(above) && is_of_sum(label));
            if let Some((_, label)) = heading.cloned() {
                self.add(&label, cells[index].clone(), 1.0);
            }
        }
        self.all.len() > count
    }

    fn add(&mut self, label: &Label, value: Range<usize>, share: f32) {
        let fields = label.fields.iter().map(|(field, strength)| (*field, strength * share)).collect();
        self.all.push(Statement { label: label.span.clone(), value, fields, is_marked: label.is_marked });
    }

    /// The cell under a column's heading, or a figure that has a line to itself next to a label that has.
    fn value_above_or_below(&self, line: usize, index: usize, own: &[Range<usize>]) -> Option<Range<usize>> {
        let text = self.source.text();
        let cells_of = |line: usize| {
            let span = self.source.line_span(line);
            if span.len() > LONGEST_LINE { Vec::new() } else { cells(text, span) }
        };
        let below = cells_of(line + 1);
        if own.len() > 1 {
            let heading = Column::new(self.source, own, index);
            let is_value =
                |at: &usize| !below[*at].is_empty() && Column::new(self.source, &below, *at).is_under(&heading);
            return (0..below.len()).find(is_value).map(|at| below[at].clone());
        }
        let is_figure = |cell: &Range<usize>| is_figure(&text[cell.clone()]);
        let is_free = |cell: &Range<usize>| self.all.last().is_none_or(|last| last.value.end <= cell.start);
        let above = line.checked_sub(1).map(cells_of).unwrap_or_default();
        match (&below[..], &above[..]) {
            ([cell], _) if is_figure(cell) => Some(cell.clone()),
            (_, [cell]) if is_figure(cell) && is_free(cell) => Some(cell.clone()),
            ([cell], _) if text[self.source.line_span(line)].trim_end().ends_with(':') => {
                Some(cell.clone()).filter(|cell| !cell.is_empty() && !text[cell.clone()].contains(':'))
            }
            _ => None,
        }
    }

    /// A run of words ends at a figure, a colon or the cell's end, and starts anew after a sentence.
    fn labels_in(&mut self, index: usize, cell: &Range<usize>) -> Vec<Label> {
        let text = self.source.text();
        let mut labels = Vec::new();
        let mut run = Vec::<Range<usize>>::new();
        let mut start = cell.start;
        let mut is_past_slash = false;
        let is_in_word = |c: char| c.is_alphanumeric() || c == '#';
        for piece in text[cell.clone()].split_inclusive(|c: char| !is_in_word(c)) {
            let word = piece.trim_end_matches(|c: char| !is_in_word(c));
            let span = start..start + word.len();
            start += piece.len();
            let starts_code = piece.ends_with('-') && text[start..].starts_with(is_digit);
            let is_figure = starts_code || word.contains(is_digit) && self.named_by(word, true).is_empty();
            if is_figure {
                labels.extend(self.label(&run, index, None));
                run.clear();
            } else if !word.is_empty() && !is_currency(word) && !is_past_slash {
                run.push(span);
            }
            // "Rechnung / Invoice" is two labels, and the first that names a field counts.
            if piece == "/" && self.label(&run, index, None).is_none() {
                run.clear();
            }
            is_past_slash = !run.is_empty() && (is_past_slash || piece == "/");
            if piece.ends_with([':', '：']) {
                labels.extend(self.label(&run, index, Some(start)));
                run.clear();
                is_past_slash = false;
            } else if piece.ends_with([',', ';']) || piece.ends_with('.') && word.len() > 8 {
                run.clear();
            }
        }
        if run.len() <= MOST_LABEL_WORDS {
            let is_whole_cell = run.first().is_some_and(|first| first.start <= cell.start + 2);
            labels.extend(self.label(&run, index, None).map(|label| {
                let ends_cell = is_past_slash || !text[label.span.end..cell.end].contains(char::is_alphanumeric);
                Label { is_marked: is_whole_cell && ends_cell, ..label }
            }));
        }
        labels
    }

    /// `colon` is where the run's colon ends.
    fn label(&mut self, run: &[Range<usize>], cell: usize, colon: Option<usize>) -> Option<Label> {
        let text = self.source.text();
        let run = &run[run.len().saturating_sub(MOST_LABEL_WORDS)..];
        let mut fields = Vec::<(usize, f32)>::new();
        let mut end = None;
        let mut at = 0;
        while at < run.len() {
            // The longest first, so that "Sub total" is no total.
            let (count, mut named) = (1..=MOST_JOINED.min(run.len() - at))
                .rev()
                .map(|count| {
                    let joined: String = run[at..at + count].iter().map(|word| &text[word.clone()]).collect();
                    (count, self.named_by(&joined, count > 1))
                })
                .find(|(_, named)| !named.is_empty())
                .unwrap_or((1, Vec::new()));
            at += count;
            named.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
            named.dedup_by_key(|(field, _)| *field);
            for (field, weight) in named {
                end = Some(run[at - 1].end);
                let strength = weight * count as f32 / run.len() as f32;
                match fields.iter_mut().find(|(own, _)| *own == field) {
                    Some((_, sum)) => *sum += strength,
                    None => fields.push((field, strength)),
                }
            }
        }
        let end = end?;
        Some(Label { span: run[0].start..colon.unwrap_or(end), cell, fields, is_marked: colon.is_some() })
    }

    fn named_by(&mut self, word: &str, is_joined: bool) -> Vec<(usize, f32)> {
        let labels = self.labels;
        let named = self.known.entry((word.to_lowercase(), is_joined));
        named.or_insert_with_key(|(word, _)| labels.named_by(word, is_joined)).clone()
    }
}

fn is_figure(cell: &str) -> bool {
    cell.contains(is_digit) && !cell.split(|c: char| !c.is_alphanumeric()).any(is_word)
}

fn is_word(word: &str) -> bool {
    word.chars().filter(|c| c.is_alphabetic()).count() > 1 && !is_currency(word)
}

/// From the label to the end of the first cell with more in it, and over any cells of figures after that.
fn value_beside(text: &str, label: &Label, cells: &[Range<usize>], limit: usize) -> Range<usize> {
    let mut end = label.span.end;
    for cell in &cells[label.cell..] {
        let has_value = text[label.span.end..end].contains(char::is_alphanumeric);
        let has_words = text[cell.clone()].split(|c: char| !c.is_alphanumeric()).any(is_word);
        let is_complete = has_value && (label.is_marked || text[label.span.end..end].contains(is_digit));
        if is_complete && has_words {
            break;
        }
        end = cell.end.max(end);
    }
    let value = &text[label.span.end..end.min(limit).max(label.span.end)];
    let start = label.span.end + value.len()
        - value.trim_start_matches(|c: char| c.is_whitespace() || ":.*|".contains(c)).len();
    let value =
        text[start..label.span.end + value.len()].trim_end_matches(|c: char| c.is_whitespace() || ",;*|".contains(c));
    if value.contains(char::is_alphanumeric) { start..start + value.len() } else { start..start }
}
