//! What a document's layout says before any value is chosen.

use std::collections::{HashMap, HashSet};

use super::places::Span;
use crate::evidence::claims::amounts;
use crate::evidence::labels::Labels;
use crate::evidence::statements::{Statement, Statements};
use crate::parse::notation::{currency_before, is_digit};
use crate::parse::search::SearchIndex;

/// A longer line without tabs is prose.
const LONGEST_FORM_LINE: usize = 100;

pub(super) struct Layout {
    pub(super) source: SearchIndex,
    pub(super) labels: Labels,
    pub(super) statements: Statements,
    /// Several of its lines end in a figure, as those of a form or a table do.
    pub(super) is_form: bool,
    /// The least number of digits of a figure that is an amount here, rather than a count.
    least_digits: usize,
    /// Its amounts have marks, so a figure without one is a code.
    has_marks: bool,
}

impl Layout {
    pub(super) fn new(source: SearchIndex, labels: Labels) -> Self {
        let mut statements = Statements::new(&source, &labels);
        let text = source.text();
        weaken_column_headings(&mut statements, text);
        let ends_in_figure = |line: &&str| {
            let bare = line.trim_end_matches(|c: char| c.is_whitespace() || "*|)]".contains(c));
            let bare = currency_before(bare).map_or(bare, |(rest, _)| rest.trim_end());
            (line.len() <= LONGEST_FORM_LINE || line.contains('\t')) && bare.ends_with(is_digit)
        };
        let figures: Vec<_> = amounts(&source, &(0..text.len())).map(|amount| &text[amount.span()]).collect();
        let long: Vec<_> = figures.iter().filter(|figure| digit_count(figure) >= 3).collect();
        let marked = long.iter().filter(|figure| figure.contains(['.', ','])).count();
        let is_form = text.lines().filter(ends_in_figure).count() >= 2;
        let least_digits = if long.len() >= 2 { 3 } else { 1 };
        let has_marks = 2 * marked > long.len();
        Self { source, labels, statements, is_form, least_digits, has_marks }
    }

    pub(super) fn text(&self) -> &str {
        self.source.text()
    }

    pub(super) fn is_large(&self, figure: &Span) -> bool {
        let figure = &self.text()[figure.clone()];
        let digits = digit_count(figure);
        // Below a thousand there is no mark to expect.
        digits >= self.least_digits && (!self.has_marks || figure.contains(['.', ',']) || digits == 3)
    }

    /// The strength with which a statement names a field outside the lists, other than `own`.
    pub(super) fn strength_of_others(&self, statement: &Statement, own: Option<usize>) -> f32 {
        let is_other = |field: usize| Some(field) != own && !self.labels.fields[field].is_in_list;
        statement.fields.iter().filter(|(field, _)| is_other(*field)).map(|(_, strength)| *strength).fold(0.0, f32::max)
    }
}

/// A label that stands right above one value after another heads a column, and is less likely that of a single field.
fn weaken_column_headings(statements: &mut Statements, text: &str) {
    const LEAST_VALUES: usize = 2;
    let is_right_above = |it: &Statement| {
        text.get(it.label.end..it.value.start).is_some_and(|between| between.matches('\n').count() == 1)
    };
    let mut values = HashMap::<&str, HashSet<&str>>::new();
    for statement in statements.0.iter().filter(|it| is_right_above(it)) {
        values.entry(&text[statement.label.clone()]).or_default().insert(&text[statement.value.clone()]);
    }
    for statement in statements.0.iter_mut().filter(|it| is_right_above(it)) {
        if values[&text[statement.label.clone()]].len() >= LEAST_VALUES {
            statement.fields.iter_mut().for_each(|(_, strength)| *strength /= 4.0);
        }
    }
}

fn digit_count(figure: &str) -> usize {
    figure.chars().filter(|c| is_digit(*c)).count()
}
