//! Which of a text's values a field may take, and how strongly labels, rows and earlier choices speak for each.
//!
//! A bias is added to the logarithm of the model's own chance, so one of 3 makes a value 20 times as likely.

use std::collections::HashMap;

use super::layout::Layout;
use super::passages::Passage;
use super::places::{Offer, Places, Span, quoted, trimmed, words};
use super::rows::{Row, is_name_word, rows};
use super::structure::{Frame, Position, fields};
use crate::evidence::cells::cells;
use crate::evidence::claims::amounts;
use crate::evidence::labels::Sort;
use crate::evidence::statements::{STRONG, Statement};
use crate::model::rules::{Locale, Number, Rule};
use crate::model::schema::{Field, Id, Kind, Node, Shape};
use crate::parse::notation::{is_digit, signs_of};
use crate::parse::search::Sought;

pub(super) const NEVER: f32 = f32::NEG_INFINITY;
const SLIGHT: f32 = 1.5;
const CLEAR: f32 = 4.0;
const DECISIVE: f32 = 8.0;

/// The model leaves the text at a token where the text's values together have less than this chance.
const LEAVES_PROSE: f32 = 0.05;
const LEAVES_FORM: f32 = 0.001;

/// What may be written for one scalar.
#[derive(Default)]
pub(super) struct Offers {
    pub(super) values: Vec<(Offer, f32)>,
    pub(super) null_bias: f32,
    pub(super) leaves_below: f32,
}

impl Offers {
    /// A bias raises the confidence only as far as it sets one value apart. Where labels speak for two, the model's own
    /// chances must tell. That changes no choice.
    fn measure_from_runner_up(&mut self) {
        let highest = |all: &mut dyn Iterator<Item = &(Offer, f32)>| all.max_by(|a, b| a.1.total_cmp(&b.1)).cloned();
        let Some((best, _)) = highest(&mut self.values.iter()) else { return };
        let is_rival = |offer: &Offer| {
            offer.json != best.json && (offer.span.end <= best.span.start || best.span.end <= offer.span.start)
        };
        let runner_up = highest(&mut self.values.iter().filter(|(offer, _)| is_rival(offer)))
            .map_or(0.0, |(_, bias)| bias.max(0.0));
        self.values.iter_mut().for_each(|(_, bias)| *bias -= runner_up);
        self.null_bias -= runner_up;
    }
}

/// How far a list has come through the text.
#[derive(Clone, Default)]
struct Progress {
    /// The end of the last place that an earlier item has.
    end: usize,
    /// The index of the row that the current item stands in.
    row: Option<usize>,
    /// The first row that no item has.
    next_row: usize,
}

pub(super) struct Steering {
    pub(super) layout: Layout,
    locale: Locale,
    pub(super) passages: Option<Vec<Passage>>,
    rows: Vec<Row>,
    used: Vec<Span>,
    /// By the depth of each open list.
    lists: HashMap<usize, Progress>,
}

impl Steering {
    pub(super) fn new(layout: Layout, locale: Locale, passages: Option<Vec<Passage>>) -> Self {
        Self { rows: rows(&layout), layout, locale, passages, used: Vec::new(), lists: HashMap::new() }
    }

    /// Takes the place of a value that is written.
    pub(super) fn claim(&mut self, shape: &Shape, at: &Position, span: Span) {
        let row = self.row_of(&span).filter(|_| self.is_table(shape, at));
        if let Some(depth) = at.list_depth() {
            let progress = self.lists.entry(depth).or_default();
            progress.row = progress.row.or(row);
            progress.end = progress.end.max(span.end);
        }
        self.used.push(span);
    }

    /// After a value, the list at `depth` goes on with another item, or ends.
    pub(super) fn end_item(&mut self, depth: usize, goes_on: bool) {
        let progress = self.lists.entry(depth).or_default();
        progress.next_row = progress.row.take().map_or(progress.next_row, |row| row + 1);
        self.lists.retain(|own, _| *own < depth || goes_on && *own == depth);
    }

    /// The bias for a further item of the list that `at` is in, after a value at `last`, or for its first item.
    pub(super) fn bias_to_go_on(&self, shape: &Shape, at: &Position, last: Option<&Span>) -> f32 {
        if !self.is_table(shape, at) {
            return 0.0;
        }
        let progress = self.progress(at);
        let row = progress.row.or_else(|| self.row_of(last?));
        match self.free_rows(row.map_or(progress.next_row, |row| row + 1)).next() {
            Some((_, row)) if !row.is_past_totals => DECISIVE,
            Some(_) => -DECISIVE,
            None => NEVER,
        }
    }

    pub(super) fn offers(&self, shape: &Shape, at: &Position) -> Offers {
        let has = |test: fn(&Node) -> bool| at.ids().any(|id| shape.layers(id).any(test));
        let kind = shape.core(at.id);
        let is_inferred = has(|node| node.inferred || node.confidence);
        let mut offers = match kind {
            Kind::Bool => choices(["true", "false"].map(|truth| (truth.to_owned(), 0.0))),
            Kind::Words(words) => choices(words.iter().map(|word| {
                let is_stated = !is_inferred && self.is_only_currency(&word.name.text, shape, at.id);
                (quoted(&word.name.text), if is_stated { DECISIVE } else { 0.0 })
            })),
            _ if is_inferred => return Offers { leaves_below: 1.0, ..Offers::default() },
            _ if self.is_table(shape, at) => self.in_row(shape, at),
            _ => self.by_labels(shape, at),
        };
        // With nothing to choose from, a value that the text lacks is written freely, and then doubted.
        if !offers.values.iter().any(|(_, bias)| bias.is_finite()) && !at.may_be_null(shape) {
            return Offers { leaves_below: 1.0, ..Offers::default() };
        }
        if has(|node| node.grounded) {
            offers.leaves_below = 0.0;
        }
        offers.measure_from_runner_up();
        offers
    }

    fn progress(&self, at: &Position) -> Progress {
        at.list_depth().and_then(|depth| self.lists.get(&depth)).cloned().unwrap_or_default()
    }

    fn is_used(&self, span: &Span) -> bool {
        self.used.iter().any(|used| used.start < span.end && span.start < used.end)
    }

    fn row_of(&self, span: &Span) -> Option<usize> {
        let next = self.rows.partition_point(|row| row.span.end < span.end);
        self.rows.get(next).is_some_and(|row| row.span.start <= span.start).then_some(next)
    }

    fn free_rows(&self, first: usize) -> impl Iterator<Item = (usize, &Row)> {
        self.rows.iter().enumerate().skip(first).filter(|(_, row)| !self.is_used(&row.span))
    }

    /// Whether it is in the only list around it, whose items have a name and need a number, and the text has such rows.
    fn is_table(&self, shape: &Shape, at: &Position) -> bool {
        let Some(depth) = at.list_depth() else { return false };
        let is_outermost = at.frames[..depth].iter().all(|frame| matches!(frame, Frame::Object { .. }));
        let Kind::List(item) = shape.core(at.frames[depth].id()) else { return false };
        let sorts = || fields(shape, *item).iter().map(|field| (field, Sort::of(shape.core(field.shape))));
        let has_number = sorts().any(|(_, sort)| sort == Some(Sort::Number));
        let has_name = sorts().any(|(_, sort)| sort == Some(Sort::Text));
        is_outermost && has_number && has_name && self.rows.first().is_some_and(|row| !row.is_past_totals)
    }

    fn is_only_currency(&self, code: &str, shape: &Shape, id: Id) -> bool {
        let is_there = |code: &str| {
            !signs_of(code).is_empty() && !self.layout.source.find(Sought::Name(code), self.locale, 1).is_empty()
        };
        let Kind::Words(words) = shape.core(id) else { return false };
        is_there(code) && words.iter().all(|word| word.name.text == code || !is_there(&word.name.text))
    }

    fn values_in(&self, shape: &Shape, id: Id, within: &Span) -> Vec<Offer> {
        let places = Places { source: &self.layout.source, locale: self.locale };
        let kind = shape.core(id);
        match Sort::of(kind) {
            Some(Sort::Number) => places.numbers(within, matches!(kind, Kind::Integer { .. })),
            Some(Sort::Date) => places.dates(within),
            _ => places.runs(within),
        }
    }

    /// Outside a table, a field goes by its labels, and an item moves forward through the text.
    fn by_labels(&self, shape: &Shape, at: &Position) -> Offers {
        let layout = &self.layout;
        let field = layout.labels.field_at(&at.pattern(shape));
        let sort = Sort::of(shape.core(at.id)).unwrap_or(Sort::Text);
        let whole = [Passage { label: None, value: 0..layout.text().len() }];
        let passages = self.passages.as_deref().unwrap_or(&whole);
        let mut values: Vec<_> =
            passages.iter().flat_map(|passage| self.values_in(shape, at.id, &passage.value)).collect();
        if sort == Sort::Number && !layout.is_form {
            values.extend(Places { source: &layout.source, locale: self.locale }.number_words());
        }
        let is_identifier = field.is_some_and(|field| layout.labels.fields[field].is_identifier) && sort == Sort::Text;
        let is_in_list = at.list_depth().is_some();
        let is_bare_item = matches!(at.frames.last(), Some(Frame::List { .. }));
        let may_be_null = at.may_be_null(shape);
        let earlier_end = self.progress(at).end;
        let mut best_label = 0.0_f32;
        let mut weighed = Vec::new();
        for mut offer in values {
            let label = if is_in_list { 0.0 } else { self.bias_of_label(&offer, field, sort, is_identifier) };
            let mut bias = label - if offer.is_odd { CLEAR } else { 0.0 };
            if self.is_used(&offer.span) {
                bias += if is_bare_item {
                    NEVER
                } else if layout.is_form {
                    -DECISIVE
                } else {
                    -SLIGHT
                };
            } else {
                best_label = best_label.max(bias);
            }
            if is_bare_item && offer.span.start < earlier_end {
                bias -= SLIGHT;
            }
            // A count without a label is seldom the value of a field that may as well have none.
            if layout.is_form
                && sort == Sort::Number
                && label <= 0.0
                && may_be_null
                && !is_in_list
                && !layout.is_large(&offer.span)
            {
                bias -= DECISIVE;
            }
            if layout.is_form && sort == Sort::Text {
                bias += self.bias_of_run(&offer, is_identifier);
            }
            if label > 0.0 {
                drop_forbidden_sign(&mut offer, shape, at.id);
            }
            weighed.push((offer, bias));
        }
        let is_labelled = best_label >= CLEAR;
        let null_bias = match sort {
            _ if is_labelled => -SLIGHT,
            _ if !layout.is_form || is_in_list || self.layout.statements.0.is_empty() => 0.0,
            Sort::Number => DECISIVE + CLEAR,
            _ => SLIGHT,
        };
        let leaves_below = match sort {
            Sort::Text if is_labelled || is_identifier && layout.is_form => LEAVES_FORM,
            Sort::Text => LEAVES_PROSE / if layout.is_form { 10.0 } else { 1.0 },
            _ if is_labelled || layout.is_form && may_be_null => 0.0,
            _ if layout.is_form => LEAVES_FORM,
            _ => LEAVES_PROSE,
        };
        Offers { values: weighed, null_bias, leaves_below }
    }

    fn bias_of_label(&self, offer: &Offer, field: Option<usize>, sort: Sort, is_identifier: bool) -> f32 {
        let layout = &self.layout;
        let text = layout.text();
        let Some(statement) = layout.statements.at(&offer.span) else { return 0.0 };
        let own = field.map_or(0.0, |field| statement.strength_for(field));
        let others = layout.strength_of_others(statement, field);
        if own == 0.0 {
            return -DECISIVE * (others / STRONG).min(1.0) * if layout.is_form { 1.0 } else { 0.5 };
        }
        let before = text.get(statement.value.start..offer.span.start);
        let after = &text[offer.span.end..statement.value.end];
        let share = match sort {
            // In "Tax 10% 5.00" and "Total 3 items 5.00", the value is the last figure. In a sentence it is the first.
            Sort::Number if !layout.is_form => f32::from(before.is_some_and(|before| !before.contains(is_digit))),
            Sort::Number if after.contains(is_digit) && !after.contains('%') => 0.3,
            Sort::Number if !layout.is_large(&offer.span) && offer.json != "0" => 0.3,
            Sort::Date if before.is_some_and(|before| before.contains(is_digit)) => 0.8,
            Sort::Number | Sort::Date => 1.0,
            _ if is_identifier => {
                let is_first = before.is_some_and(|before| !before.contains(is_digit));
                f32::from(
                    is_first
                        && is_code(&text[offer.span.clone()])
                        && layout.source.dates().within(&offer.span).next().is_none(),
                )
            }
            _ if !statement.is_marked || before.is_none_or(|before| before.contains(char::is_alphanumeric)) => 0.0,
            _ if after.split(['\t', '(']).next().is_some_and(|rest| rest.contains(char::is_alphanumeric)) => 0.5,
            _ => 1.0,
        };
        // Half of "Grand total" names the field, and it is no worse a label than "Total".
        let strength = DECISIVE * (own / STRONG).min(1.0).sqrt() + SLIGHT * own;
        share * strength - DECISIVE * (others - own).max(0.0)
    }

    /// In a form a value is mostly a whole cell, and no label is one.
    fn bias_of_run(&self, offer: &Offer, is_identifier: bool) -> f32 {
        let text = self.layout.text();
        let run = &text[offer.span.clone()];
        if is_identifier {
            return if is_code(run) { 0.0 } else { -CLEAR };
        }
        let line = self.layout.source.line_span(self.layout.source.line(offer.span.start));
        let is_cell = cells(text, line).iter().any(|cell| trimmed(text, cell) == offer.span);
        let starts_label =
            |it: &Statement| it.is_marked && it.label.start < offer.span.end && offer.span.start < it.label.end;
        let next = self.layout.statements.0.partition_point(|statement| statement.value.end < offer.span.start);
        match self.layout.statements.0.get(next) {
            Some(statement) if starts_label(statement) => -CLEAR,
            _ if is_cell => SLIGHT,
            _ => 0.0,
        }
    }

    /// An item's first value chooses its row, and its others stand in that.
    fn in_row(&self, shape: &Shape, at: &Position) -> Offers {
        let progress = self.progress(at);
        let rows: Vec<_> = match progress.row {
            Some(row) => vec![&self.rows[row]],
            None => self.free_rows(progress.next_row).take(3).map(|(_, row)| row).collect(),
        };
        let field = self.layout.labels.field_at(&at.pattern(shape));
        let mut offers = Offers::default();
        for (skipped, row) in rows.into_iter().enumerate() {
            let values = self.values_in(shape, at.id, &row.span);
            let weighed = match Sort::of(shape.core(at.id)) {
                Some(Sort::Number) => self.numbers_in_row(shape, at, values),
                Some(Sort::Text) => self.names_in_row(row, values),
                _ => values.into_iter().map(|offer| (offer, 0.0)).collect(),
            };
            let bias_of_row = -DECISIVE * skipped as f32;
            let bias = |offer: &Offer, own| match row.is_headed_as(field, &offer.span) {
                _ if self.is_used(&offer.span) => NEVER,
                Some(true) if offer.number.is_some() => bias_of_row + CLEAR,
                Some(true) => bias_of_row + own + DECISIVE,
                Some(false) => bias_of_row + own - CLEAR,
                None => bias_of_row + own,
            };
            offers.values.extend(weighed.into_iter().map(|(offer, own)| (offer.clone(), bias(&offer, own))));
        }
        let has_clear_value = offers.values.iter().any(|(_, bias)| *bias >= 0.0);
        offers.null_bias = match offers.values.iter().any(|(_, bias)| bias.is_finite()) {
            _ if has_clear_value => -DECISIVE,
            true => CLEAR,
            false => DECISIVE,
        };
        // Whatever stands in the row is likelier than what the model would write in its place.
        offers.values.iter_mut().for_each(|(_, bias)| *bias += CLEAR);
        offers.null_bias += CLEAR;
        if Sort::of(shape.core(at.id)) == Some(Sort::Text) {
            offers.leaves_below = if has_clear_value { LEAVES_FORM / 10.0 } else { LEAVES_PROSE };
        }
        offers
    }

    /// A name is a cell without the figures at its ends.
    fn names_in_row(&self, row: &Row, runs: Vec<Offer>) -> Vec<(Offer, f32)> {
        let text = self.layout.text();
        let source = &self.layout.source;
        let lines = (source.line(row.span.start)..=source.line(row.span.end)).map(|line| source.line_span(line));
        let name = |cell: Span| {
            let words = words(text, &cell);
            let mut named = words.iter().filter(|word| is_name_word(&text[(*word).clone()]));
            let first = named.next()?;
            let without_figures = first.start..named.next_back().unwrap_or(first).end;
            Some(trimmed(text, if row.has_cells { &cell } else { &without_figures }))
        };
        let names: Vec<_> = lines.flat_map(|line| cells(text, line)).filter_map(name).collect();
        let last_amount = amounts(source, &row.span).last().map(|amount| amount.span());
        let letters = |name: &Span| text[name.clone()].chars().filter(|c| c.is_alphabetic()).count();
        let most_letters = names.iter().map(letters).max().unwrap_or(0);
        let bias = |run: &Span| match &last_amount {
            // Beside the description, a table has codes and units.
            _ if row.has_cells && names.contains(run) && letters(run) < most_letters => -CLEAR,
            _ if names.contains(run) => 0.0,
            Some(amount) if run.start < amount.end && amount.start < run.end => NEVER,
            _ => -DECISIVE,
        };
        runs.into_iter().map(|run| (run.clone(), bias(&run.span))).collect()
    }

    /// A choice must leave a figure to each later sibling that needs one.
    fn numbers_in_row(&self, shape: &Shape, at: &Position, mut figures: Vec<Offer>) -> Vec<(Offer, f32)> {
        let (siblings, index) = match at.frames.last() {
            Some(Frame::Object { id, field }) => (fields(shape, *id), *field),
            _ => (&[][..], 0),
        };
        let is_number = |field: &&Field| Sort::of(shape.core(field.shape)) == Some(Sort::Number);
        let is_first = !siblings[..index].iter().any(|field| is_number(&field));
        let later: Vec<_> = siblings.iter().skip(index + 1).filter(is_number).collect();
        let needed = later.iter().filter(|field| field.required && !shape.takes_null(field.shape)).count();
        figures.iter_mut().for_each(|figure| drop_forbidden_sign(figure, shape, at.id));
        let mut free: Vec<_> =
            figures.iter().filter(|it| !it.is_odd && !self.is_used(&it.span)).map(|it| it.span.clone()).collect();
        free.dedup_by_key(|span| span.end);
        let has_large = free.iter().any(|span| self.layout.is_large(span));
        let bias = |figure: &Offer| {
            let after = free.iter().filter(|span| span.start >= figure.span.end).count();
            let is_for_sibling =
                !later.is_empty() && figure.number.is_some_and(|number| !is_in_range(shape, at.id, number));
            let is_count = has_large && !self.layout.is_large(&figure.span);
            match after {
                _ if is_for_sibling || free.len() <= needed => NEVER,
                _ if figure.is_odd || after < needed => -DECISIVE,
                0 if later.is_empty() => 0.0,
                _ if later.is_empty() || is_count && !is_first => -DECISIVE,
                // Of two counts, the one next to the amounts is likelier than one that ends the name.
                _ if after == later.len() => SLIGHT,
                _ => 0.0,
            }
        };
        figures.iter().map(|figure| (figure.clone(), bias(figure))).collect()
    }
}

fn choices(all: impl IntoIterator<Item = (String, f32)>) -> Offers {
    Offers { values: all.into_iter().map(|(json, bias)| (Offer::new(0..0, json), bias)).collect(), ..Offers::default() }
}

fn is_code(run: &str) -> bool {
    run.contains(is_digit) && !run.contains(' ')
}

fn is_in_range(shape: &Shape, id: Id, number: Number) -> bool {
    let mut rules = shape.layers(id).flat_map(|node| node.rules());
    rules.all(|rule| if let Rule::Range(range) = rule { range.contains(number) } else { true })
}

/// "Discount -5.00" for a field from 0 up. The evidence then doubts the 5, since the text has it only with its sign.
fn drop_forbidden_sign(offer: &mut Offer, shape: &Shape, id: Id) {
    let Some(size) = offer.json.strip_prefix('-').and_then(Number::parse) else { return };
    if offer.number.is_some_and(|number| !is_in_range(shape, id, number)) && is_in_range(shape, id, size) {
        offer.json = size.to_string();
        offer.number = Some(size);
        offer.spellings.iter_mut().for_each(|spelling| spelling.retain(|c| c != '-'));
    }
}
