//! Text that looks like a list's items, and that no item claims.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use super::cells::cells;
use super::claims::{Claims, amounts};
use super::statements::STRONG;
use super::{ListGroup, Survey};
use crate::parse::notation::{is_currency, is_digit};
use crate::parse::search::Sought;

pub(super) const MOST_FINDINGS: usize = 20;
/// The search beyond the first and last item ends after so many other lines.
const MOST_OTHER_LINES: usize = 3;
const LONGEST_ROW: usize = 400;
/// So many like rows make a table, even if no item stands in it.
const LEAST_ROWS: usize = 3;
const LONGEST_SEPARATOR: usize = 8;

type Span = Range<usize>;

/// What a line is made of.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Form {
    /// A letter for each run of words, small numbers or amounts.
    runs: String,
    cells: usize,
    /// The largest size of its figures, if it has any.
    size: Option<Size>,
    has_date: bool,
    figures: usize,
    /// Its last figure is 0, which says nothing of the size of others.
    is_free_of_charge: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Size {
    Small,
    Long,
    /// With a decimal mark, or one of thousands.
    Marked,
}

impl Size {
    fn of(figure: &str) -> Self {
        match figure.chars().filter(|c| is_digit(*c)).count() {
            0..3 => Self::Small,
            _ if figure.contains(['.', ',']) => Self::Marked,
            _ => Self::Long,
        }
    }
}

pub(super) struct Search<'a> {
    pub(super) survey: &'a Survey<'a>,
    pub(super) spans: &'a [Option<Span>],
    pub(super) claims: &'a Claims,
    /// The digits of the numbers outside the lists.
    pub(super) totals: HashSet<String>,
}

impl Search<'_> {
    pub(super) fn unclaimed(&self, list: &ListGroup<'_>) -> Vec<Span> {
        let mut found = match &list.items[..] {
            [] if list.has_numbers => self.of_lines(self.tables()),
            items if items.iter().all(|item| item.values.len() == 1) && !list.has_numbers => self.in_series(list),
            _ => self.of_lines(self.rows(list)),
        };
        found.truncate(MOST_FINDINGS);
        found
    }

    fn form(&self, line: usize) -> Form {
        let source = self.survey.source;
        let span = Some(source.line_span(line)).filter(|span| span.len() <= LONGEST_ROW).unwrap_or_default();
        let text = &source.text()[span.clone()];
        let letter = |word: &str| match word.chars().filter(|c| c.is_alphabetic()).count() {
            2.. if !word.split(|c: char| !c.is_alphabetic()).any(is_currency) => Some('w'),
            _ if word.contains(is_digit) => Some(if Size::of(word) == Size::Small { 'n' } else { 'a' }),
            _ => None,
        };
        let mut runs: Vec<_> = text.split_whitespace().filter_map(letter).collect();
        runs.dedup();
        Form {
            runs: runs.into_iter().collect(),
            cells: cells(source.text(), span.clone()).len(),
            size: amounts(source, &span).map(|amount| Size::of(&source.text()[amount.span()])).max(),
            figures: amounts(source, &span).count(),
            is_free_of_charge: amounts(source, &span).last().is_some_and(|last| last.value().to_f64() == 0.0),
            has_date: source.dates().within(&span).next().is_some(),
        }
    }

    /// No value stands on it, and it is no statement of a field outside the lists.
    fn is_free(&self, line: usize) -> bool {
        let span = self.survey.source.line_span(line);
        let statements = &self.survey.statements.0;
        let first = statements.partition_point(|statement| statement.value.end <= span.start);
        let on_line = statements[first..].iter().take_while(|statement| statement.value.start < span.end);
        let is_strong =
            |(field, strength): &(usize, f32)| *strength >= STRONG && !self.survey.labels.fields[*field].is_in_list;
        !self.claims.touch(&span) && !on_line.flat_map(|statement| &statement.fields).any(is_strong)
    }

    /// For an empty list: the rows of any table with amounts.
    fn tables(&self) -> BTreeSet<usize> {
        let lines = (0..self.survey.source.line_count()).filter(|line| self.is_free(*line));
        let rows: Vec<_> = lines.map(|line| (line, self.form(line))).filter(|(_, form)| form.size.is_some()).collect();
        let tables = rows.chunk_by(|a, b| a.0 + 1 == b.0 && a.1.runs == b.1.runs && a.1.cells == b.1.cells);
        tables.filter(|table| table.len() >= LEAST_ROWS).flatten().map(|(line, _)| *line).collect()
    }

    fn rows(&self, list: &ListGroup<'_>) -> BTreeSet<usize> {
        let source = self.survey.source;
        let placed = list.items.iter().flat_map(|item| item.placed(self.spans));
        let lines: BTreeSet<_> = placed.map(|(_, span)| source.line(span.start)).collect();
        // In prose the values are a small part of their lines, whose form then says nothing.
        let is_row = |line: &&usize| {
            let span = source.line_span(**line);
            3 * self.claims.bytes_in(&span) >= span.len() || cells(source.text(), span).len() > 2
        };
        let mut forms: HashSet<_> = lines.iter().filter(is_row).map(|line| self.form(*line)).collect();
        forms.retain(|form| form.size.is_some() || form.has_date || form.cells > 1);
        let (Some(&first), Some(&last)) = (lines.first(), lines.last()) else { return BTreeSet::new() };
        if forms.is_empty() {
            return BTreeSet::new();
        }
        let is_like = |line: usize| self.is_like_row(line, &forms);
        let mut found: BTreeSet<_> = (first..last).filter(|line| self.is_free(*line) && is_like(*line)).collect();
        self.add_beyond((0..first).rev(), &is_like, &mut found);
        self.add_beyond(last + 1..source.line_count(), &is_like, &mut found);
        // A table may go on after a page's footer and the next page's header.
        if forms.iter().any(|form| form.cells > 2) {
            let is_same = |line: &usize| {
                let form = self.form(*line);
                form.cells > 2
                    && form.size.is_some()
                    && forms.iter().take(64).any(|known| {
                        Form { figures: form.figures, is_free_of_charge: form.is_free_of_charge, ..known.clone() }
                            == form
                    })
            };
            found.extend((last + 1..source.line_count()).filter(|line| self.is_free(*line)).filter(is_same));
        }
        found
    }

    fn is_like_row(&self, line: usize, forms: &HashSet<Form>) -> bool {
        let own = self.form(line);
        let has_words = |line: usize| self.is_free(line) && self.form(line).runs.contains('w');
        // A line of figures alone is an item only together with a name, which may have a line of its own.
        let has_name = || has_words(line) || line.checked_sub(1).is_some_and(has_words) || has_words(line + 1);
        let is_alike = |form: &Form| {
            let is_same = form.runs == own.runs && form.size.is_some() == own.size.is_some();
            let has_like_amount = own.size > Some(Size::Small) && own.size == form.size;
            let has_like_words = own.runs.contains('w') == form.runs.contains('w');
            let has_like_figures = (own.is_free_of_charge || form.is_free_of_charge) && own.figures == form.figures;
            (is_same || (has_like_amount || has_like_figures) && has_like_words)
                && own.has_date == form.has_date
                && own.cells.abs_diff(form.cells) <= 1
        };
        forms.iter().take(64).any(is_alike) && has_name()
    }

    fn add_beyond(
        &self,
        lines: impl Iterator<Item = usize>,
        is_like: &dyn Fn(usize) -> bool,
        found: &mut BTreeSet<usize>,
    ) {
        let source = self.survey.source;
        let repeats_total = |line: usize| {
            // With a count and a unit price, it is an item that makes up the whole total.
            let last = amounts(source, &source.line_span(line)).last();
            self.form(line).figures < 3
                && last.is_some_and(|amount| self.totals.contains(&digits(&source.text()[amount.span()])))
        };
        let mut others = 0;
        for line in lines.take_while(|line| self.is_free(*line)) {
            if is_like(line) && !repeats_total(line) {
                found.insert(line);
                others = 0;
            } else {
                others += 1;
            }
            if others > MOST_OTHER_LINES {
                break;
            }
        }
    }

    /// One span for each row, with a line of words alone that stands just above it.
    fn of_lines(&self, lines: BTreeSet<usize>) -> Vec<Span> {
        let source = self.survey.source;
        let span = |line: usize| {
            let is_name =
                |above: &usize| self.is_free(*above) && !lines.contains(above) && !self.form(line).runs.contains('w');
            let first = line.checked_sub(1).filter(is_name).unwrap_or(line);
            source.line_span(first).start..source.line_span(line).end
        };
        lines.iter().copied().take(MOST_FINDINGS).map(span).collect()
    }

    /// With "Ann, Bob" claimed in "Ann, Bob, Cid": what follows the same separator, and is of the same form.
    fn in_series(&self, list: &ListGroup<'_>) -> Vec<Span> {
        let text = self.survey.source.text();
        let placed = list.items.iter().flat_map(|item| item.placed(self.spans));
        let mut spans: Vec<_> =
            placed.filter(|(wanted, _)| !matches!(wanted.sought, Sought::Number(_))).map(|(_, span)| span).collect();
        spans.sort_by_key(|span| span.start);
        let gaps = spans.windows(2).filter_map(|pair| text.get(pair[0].end..pair[1].start));
        let mut separators = gaps.filter(|gap| gap.len() <= LONGEST_SEPARATOR && !gap.contains(char::is_alphanumeric));
        let Some(separator) = separators.find(|gap| gap.contains([',', ';', '\n', '、', '|'])) else {
            return Vec::new();
        };
        let most_words = spans.iter().map(|span| text[(*span).clone()].split_whitespace().count()).max().unwrap_or(0);
        let is_capital = |span: &Span| text[span.clone()].starts_with(char::is_uppercase);
        let next = |span: &&Span| {
            let start = span.end + separator.len();
            let rest = text[span.end..].strip_prefix(separator)?;
            let length = rest
                .char_indices()
                .take(LONGEST_ROW)
                .find(|(_, c)| ",;.\n、|。".contains(*c))
                .map_or(rest.len(), |(at, _)| at);
            let piece = start..start + rest[..length].trim_end().len();
            let words = if length <= LONGEST_ROW { text[piece.clone()].split_whitespace().count() } else { 0 };
            let is_like = (1..=most_words).contains(&words) && is_capital(&piece) == is_capital(span);
            (is_like && !self.claims.touch(&piece)).then_some(piece)
        };
        spans.iter().filter_map(next).collect()
    }
}

pub(super) fn digits(figure: &str) -> String {
    figure.chars().filter(|c| is_digit(*c)).collect()
}
