//! What is known of each token: its form, its neighbours, its place, and how its figure stands to the others.
//!
//! Profiles store the hashes of these features, so a change here needs a new `FEATURES_VERSION`.

use std::ops::Range;

use fnv::FnvHashMap;

use super::chain::Features;
use super::tokens::{Token, TokenSort};
use crate::evidence::labels::Labels;
use crate::evidence::statements::{STRONG, Statements};
use crate::parse::search::SearchIndex;
use crate::util::hash::stable_bytes;

pub(crate) const FEATURES_VERSION: u32 = 1;
/// So many words of the line count on each side of a token.
const LINE_WORDS: usize = 6;
/// An amount is held against so many before it.
const RECENT_AMOUNTS: usize = 4;

const FIGURE: u64 = 1;
const WORD: u64 = 2;
const DATE: u64 = 4;

fn hash(text: &str) -> u64 {
    stable_bytes(text.bytes())
}

fn join(a: u64, b: u64) -> u64 {
    (a.rotate_left(23) ^ b).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// A token's own marks.
struct Look {
    /// A word in lower case, a small number, or else its shape.
    word: u64,
    shape: u64,
    start: u64,
    end: u64,
    is_word: bool,
    is_figure: bool,
}

impl Look {
    fn new(token: &Token, text: &str) -> Self {
        let written = &text[token.span.clone()];
        let class = |c: char| match c {
            _ if c.is_numeric() => '0',
            _ if c.is_uppercase() => 'A',
            _ if c.is_alphabetic() => 'a',
            ',' => '.',
            other => other,
        };
        let mut shape: Vec<_> = written.chars().map(class).collect();
        match token.sort {
            TokenSort::Date(_) => shape = vec!['D'],
            TokenSort::Word => shape.dedup(),
            _ => {}
        }
        let shape = stable_bytes(shape.into_iter().map(|c| c as u8));
        let lower = written.to_lowercase();
        let is_word = token.sort == TokenSort::Word && written.starts_with(char::is_alphabetic);
        let is_kept = is_word || written.len() == 1;
        let part = |chars: &mut dyn Iterator<Item = char>| {
            if is_word { stable_bytes(chars.take(3).map(|c| c as u8)) } else { shape }
        };
        Self {
            word: if is_kept { hash(&lower) } else { shape },
            shape,
            start: part(&mut lower.chars()),
            end: part(&mut lower.chars().rev()),
            is_word,
            is_figure: matches!(token.sort, TokenSort::Number(_) | TokenSort::Date(_)),
        }
    }
}

/// A line that has tokens.
struct Line {
    tokens: Range<usize>,
    /// Its runs of words, small numbers, amounts and dates.
    form: u64,
    first_word: u64,
    /// The field that its label names most strongly, from 1.
    field: u64,
    /// A line before it has a strong label.
    follows_label: bool,
}

struct Page<'a> {
    tokens: &'a [Token],
    looks: Vec<Look>,
    lines: Vec<Line>,
    statements: Statements,
}

pub(crate) fn features(source: &SearchIndex, labels: &Labels, tokens: &[Token]) -> Features {
    let text = source.text();
    let looks: Vec<_> = tokens.iter().map(|token| Look::new(token, text)).collect();
    let mut page = Page { tokens, looks, lines: Vec::new(), statements: Statements::new(source, labels) };
    page.find_lines(labels);
    let mut all: Features = (0..page.lines.len())
        .flat_map(|line| page.lines[line].tokens.clone().map(move |token| (line, token)))
        .map(|(line, token)| page.of_token(line, token))
        .collect();
    add_ranks(tokens, text, &mut all);
    add_sums(&page, &mut all);
    all
}

fn add(features: &mut Vec<u32>, name: &str, value: u64) {
    features.push((join(hash(name), value) >> 32) as u32);
}

/// The features of a number or a date that a field's label leads to, and of one whose label is strong.
#[cfg(feature = "eval")]
pub(crate) fn of_label(field: usize) -> Vec<u32> {
    let mut features = Vec::new();
    for sort in [FIGURE, FIGURE + DATE] {
        add(&mut features, "label", join(field as u64, sort));
        for strength in 2..10 {
            add(&mut features, "label strength", join(join(field as u64, strength), sort));
        }
    }
    features
}

impl Page<'_> {
    fn find_lines(&mut self, labels: &Labels) {
        let mut start = 0;
        let mut follows_label = false;
        for tokens in self.tokens.chunk_by(|a, b| a.line == b.line) {
            let range = start..start + tokens.len();
            start = range.end;
            let letter = |token: &Token| match token.sort {
                TokenSort::Word if token.span.len() > 1 => Some(b'w'),
                TokenSort::Number(_) => Some(if token.span.len() < 3 { b'n' } else { b'a' }),
                TokenSort::Date(_) => Some(b'd'),
                _ => None,
            };
            let mut runs: Vec<_> = tokens.iter().filter_map(letter).collect();
            runs.dedup_by(|a, b| a == b && *a == b'w');
            let fields = tokens.iter().filter_map(|token| self.statements.at(&token.span)).flat_map(|it| &it.fields);
            let best = fields.filter(|(field, _)| !labels.fields[*field].is_in_list).max_by(|a, b| a.1.total_cmp(&b.1));
            let first_word = self.looks[range.clone()].iter().find(|look| look.is_word).map_or(0, |look| look.word);
            let field = best.map_or(0, |(field, _)| *field as u64 + 1);
            self.lines.push(Line {
                tokens: range,
                form: stable_bytes(runs.into_iter().take(8)),
                first_word,
                field,
                follows_label,
            });
            follows_label |= best.is_some_and(|(_, strength)| *strength >= STRONG * 0.9);
        }
    }

    fn of_token(&self, line_index: usize, index: usize) -> Vec<u32> {
        let mut features = Vec::with_capacity(64);
        let look = &self.looks[index];
        let token = &self.tokens[index];
        let line = &self.lines[line_index];
        // Most features count for a figure and for a word apart.
        let sort = FIGURE * u64::from(look.is_figure)
            + WORD * u64::from(look.is_word)
            + DATE * u64::from(matches!(token.sort, TokenSort::Date(_)));
        let mut put = |name: &str, value: u64| add(&mut features, name, join(value, sort));
        put("bias", 0);
        put("word", look.word);
        put("shape", look.shape);
        put("start", look.start);
        put("end", look.end);
        let near = |offset: isize| index.checked_add_signed(offset).filter(|near| line.tokens.contains(near));
        let word_at = |offset| near(offset).map_or(0, |near| self.looks[near].word);
        let shape_at = |offset| near(offset).map_or(0, |near| self.looks[near].shape);
        for (name, offset) in [("word -2", -2), ("word -1", -1), ("word +1", 1), ("word +2", 2)] {
            put(name, word_at(offset));
        }
        put("words -2 -1", join(word_at(-2), word_at(-1)));
        put("shape -1", shape_at(-1));
        put("shape +1", shape_at(1));
        put("shapes", join(join(shape_at(-1), look.shape), shape_at(1)));
        let gap = |offset: isize| match near(offset).map(|near| &self.tokens[near]) {
            None => 0,
            Some(other) if other.cell != token.cell => 1,
            Some(other) if other.span.end == token.span.start || token.span.end == other.span.start => 2,
            Some(_) => 3,
        };
        put("gap before", gap(-1));
        put("gap after", gap(1));
        self.add_line(line, index, &mut put);
        self.add_other_lines(line_index, index, &mut put);
        for (field, strength) in self.statements.at(&token.span).iter().flat_map(|statement| &statement.fields) {
            put("label", *field as u64);
            put("label strength", join(*field as u64, (strength * 3.0) as u64));
        }
        features
    }

    fn add_line(&self, line: &Line, index: usize, put: &mut impl FnMut(&str, u64)) {
        const REACH: usize = 40;
        let before = &self.looks[line.tokens.start.max(index.saturating_sub(REACH))..index];
        let after = &self.looks[index + 1..line.tokens.end.min(index + REACH)];
        let left: Vec<_> = before.iter().rev().filter(|look| look.is_word).take(LINE_WORDS).collect();
        for look in &left {
            put("left", look.word);
        }
        for look in left.iter().take(2) {
            put("left start", look.start);
            put("left end", look.end);
        }
        let word = |place: usize| left.get(place).map_or(0, |look| look.word);
        put("nearest left", word(0));
        put("nearest two left", join(word(0), word(1)));
        for look in after.iter().filter(|look| look.is_word).take(LINE_WORDS / 2) {
            put("right", look.word);
        }
        let figures = |looks: &[Look]| looks.iter().filter(|look| look.is_figure).count().min(3) as u64;
        let has_words_after = u64::from(after.iter().any(|look| look.is_word));
        put("figures after", join(figures(after), has_words_after));
        put("figures before", join(figures(before), left.len().min(1) as u64));
        put("form", line.form);
        put("place in form", join(line.form, figures(after)));
        put("first word", line.first_word);
        put("line field", join(line.field, figures(after).min(1)));
        put("follows label", join(line.follows_label.into(), line.field.min(1)));
        let cell = self.tokens[index].cell;
        let earlier_cells =
            (line.tokens.start..index).rev().take(REACH).filter(|other| self.tokens[*other].cell < cell);
        if let Some(last) = earlier_cells.clone().next() {
            let own = earlier_cells.take_while(|other| self.tokens[*other].cell == self.tokens[last].cell);
            put("cell before", own.fold(0, |all, other| join(all, self.looks[other].word)));
        }
    }

    fn add_other_lines(&self, line_index: usize, index: usize, put: &mut impl FnMut(&str, u64)) {
        let own = &self.lines[line_index];
        let at = |offset: isize| self.lines.get(line_index.checked_add_signed(offset)?);
        for (name, offset) in [("above", -1), ("below", 1)] {
            let (form, first_word, field) =
                at(offset).map_or((1, 1, u64::MAX), |line| (line.form, line.first_word, line.field));
            put(name, join(1, form));
            put(name, join(2, first_word));
            put(name, join(join(3, form), own.form));
            put(name, join(join(4, field), own.field.min(1)));
        }
        let cell = self.tokens[index].cell;
        let last_cell = |line: &Line| self.tokens[line.tokens.end - 1].cell;
        for (name, offset) in [("cell above", -1), ("cell two above", -2)] {
            let Some(above) = at(offset) else { continue };
            // A heading may lack the cells of another block to its left.
            let from_the_end = (last_cell(above) + cell).checked_sub(last_cell(own));
            let columns = [Some(cell), from_the_end.filter(|column| *column != cell)];
            let is_over =
                |other: &usize| columns.contains(&Some(self.tokens[*other].cell)) && self.looks[*other].is_word;
            for other in above.tokens.clone().take(200).filter(is_over).take(LINE_WORDS / 2) {
                put(name, self.looks[other].word);
            }
        }
        put("from the start", (line_index + 1).ilog2().into());
        put("from the end", (self.lines.len() - line_index).min(7) as u64);
        put("fifth", (5 * line_index / self.lines.len()) as u64);
    }
}

/// How often a token recurs, and a figure's rank among the others.
fn add_ranks(tokens: &[Token], text: &str, all: &mut Features) {
    let key = |token: &Token| match token.sort {
        TokenSort::Number(size) => size.to_bits(),
        TokenSort::Date(day) => day as u64,
        _ => hash(&text[token.span.clone()]),
    };
    let mut counts = FnvHashMap::<u64, (u32, u32)>::default();
    let mut amounts = Vec::new();
    let mut days = Vec::new();
    for token in tokens {
        counts.entry(key(token)).or_default().0 += 1;
        match token.sort {
            TokenSort::Number(size) if text[token.span.clone()].contains(['.', ',']) => amounts.push(size.to_bits()),
            TokenSort::Date(day) => days.push(day as u64),
            _ => {}
        }
    }
    for figures in [&mut amounts, &mut days] {
        figures.sort_unstable();
        figures.dedup();
    }
    for (token, features) in tokens.iter().zip(all) {
        let (count, seen) = counts.entry(key(token)).or_default();
        let is_figure = matches!(token.sort, TokenSort::Number(_) | TokenSort::Date(_));
        add(features, "recurs", join(count.ilog2().into(), is_figure.into()));
        add(
            features,
            "seen before",
            join(join((*seen).min(2).into(), (*count - *seen).min(3).into()), is_figure.into()),
        );
        *seen += 1;
        let (name, figures) = match token.sort {
            TokenSort::Number(_) => ("amount", &amounts),
            TokenSort::Date(_) => ("date", &days),
            _ => continue,
        };
        if let Ok(rank) = figures.binary_search(&key(token)) {
            add(features, name, join(1, rank.min(3) as u64));
            add(features, name, join(2, (figures.len() - rank).min(4) as u64));
        }
    }
}

/// Whether the last amount of a line is a sum, a difference or a share of those before it, or a product on its line.
fn add_sums(page: &Page<'_>, all: &mut Features) {
    let is_same = |a: f64, b: f64| a > 0.0 && (a - b).abs() <= 0.011_f64.max(a * 1e-4);
    let mut earlier = Vec::<f64>::new();
    let mut sum = 0.0;
    let mut is_past_sum = false;
    for line in &page.lines {
        let size = |index: usize| {
            if let TokenSort::Number(size) = page.tokens[index].sort { Some((index, size)) } else { None }
        };
        let figures: Vec<_> = line.tokens.clone().rev().filter_map(size).take(RECENT_AMOUNTS).collect();
        let mut facts = Vec::new();
        let last = figures.first().filter(|(index, size)| page.tokens[*index].span.len() > 2 || *size == 0.0);
        if let Some(&(index, own)) = last {
            let recent = &earlier[earlier.len().saturating_sub(RECENT_AMOUNTS)..];
            let pairs = || recent.iter().enumerate().flat_map(|(at, a)| recent[at + 1..].iter().map(move |b| (*a, *b)));
            let is_sum = is_same(own, sum) && !is_past_sum;
            let tests = [
                ("sum of all", is_sum && earlier.len() > 1),
                ("same as the only", is_sum && earlier.len() == 1),
                ("same as the last", recent.last().is_some_and(|last| is_same(own, *last))),
                (
                    "sum of the last",
                    (2..=recent.len()).any(|count| is_same(own, recent[recent.len() - count..].iter().sum())),
                ),
                ("difference", pairs().any(|(a, b)| is_same(own, b - a))),
                ("less a later one", pairs().any(|(a, b)| is_same(own, a - b))),
                ("small share", recent.iter().any(|whole| (0.02..0.26).contains(&(own / whole))) && is_past_sum),
                ("larger than the last", recent.last().is_some_and(|last| own > *last) && is_past_sum),
            ];
            facts.extend(tests.into_iter().filter(|(_, holds)| *holds).map(|(name, _)| name));
            for (at, &(first, a)) in figures.iter().enumerate().skip(1) {
                for &(second, _) in figures[at + 1..].iter().filter(|(_, b)| is_same(own, a * b)) {
                    [first, second].into_iter().for_each(|factor| add(&mut all[factor], "factor", 0));
                    add(&mut all[index], "product", 0);
                }
            }
            earlier.push(own);
            sum += own;
            facts.extend(is_past_sum.then_some("past a sum"));
            is_past_sum |= is_sum;
        }
        for index in line.tokens.clone() {
            facts.iter().for_each(|name| add(&mut all[index], name, page.looks[index].is_figure.into()));
        }
    }
}

/// Of a whole document, for a choice that is not copied from it.
pub(crate) fn of_document(text: &str) -> Features {
    let terms = crate::profile::terms(text);
    vec![terms.iter().map(String::as_str).chain([""]).map(|term| (hash(term) >> 32) as u32).collect()]
}
