//! From tagged runs of tokens to a value of the type.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::model::json::Json;
use crate::model::path::{Path, Segment};
use crate::model::schema::{Id, Kind, Shape};

/// What it costs an item, as the logarithm of a chance, to lack a field that it needs.
const LACKS_FIELD: f32 = -5.0;
/// And to have a further piece of a wrapped text.
const FURTHER_PIECE: f32 = -2.0;
/// An item is worth completing if the chances of its marks come to more than this.
const LEAST_TO_COMPLETE: f32 = 0.9;
/// An item may have so many weaker marks of its fields, which are passed over.
const MOST_PASSED_OVER: usize = 4;
/// A field that an item lacks is sought so many tokens around it.
const REACH: usize = 16;
/// An item with lists of its own may have more marks, and is then cut at a field that comes again.
const MOST_MARKS: usize = 200;

/// A run of tokens that is the value of a field.
#[derive(Clone)]
pub(crate) struct Mark {
    pub(crate) pattern: String,
    pub(crate) value: Json,
    pub(crate) chance: f32,
    pub(crate) lines: Range<usize>,
    pub(crate) tokens: Range<usize>,
}

/// Where the labelled items have ended.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Borders {
    /// For two fields that follow each other, on one line or not: how often they were of one item, and how often of two.
    pairs: BTreeMap<String, [u32; 2]>,
    /// The fields whose text has gone on after other fields of its item, as a wrapped name does.
    pub(crate) wrapped: BTreeSet<String>,
}

impl Borders {
    fn key(before: &Mark, after: &Mark) -> String {
        let gap = if after.lines.start < before.lines.end { ' ' } else { '\n' };
        format!("{}{gap}{}", before.pattern, after.pattern)
    }

    #[cfg(feature = "eval")]
    pub(crate) fn count(&mut self, before: &Mark, after: &Mark, is_border: bool) {
        self.pairs.entry(Self::key(before, after)).or_default()[usize::from(is_border)] += 1;
    }

    fn chance(&self, before: &Mark, after: &Mark) -> f32 {
        let usual = if after.lines.start < before.lines.end { 0.05 } else { 0.5 };
        let [within, between] = self.pairs.get(&Self::key(before, after)).copied().unwrap_or_default();
        (between as f32 + usual) / ((within + between) as f32 + 1.0)
    }
}

pub(super) struct Assembler<'a> {
    pub(super) shape: &'a Shape,
    pub(super) borders: &'a Borders,
    /// The chance that a field has a value on some lines, or anywhere, though no mark has it.
    pub(super) chance_of_missed: &'a dyn Fn(&str, Option<&Range<usize>>) -> f32,
    /// The likeliest value of a field that starts at one of some tokens.
    pub(super) best_among: &'a dyn Fn(&str, Vec<usize>) -> Option<Mark>,
    pub(super) path: Path,
    pub(super) chances: HashMap<Path, f32>,
}

impl Assembler<'_> {
    /// `marks` are those at or under the path, in the order of the text. `lines` are those of the item around it.
    pub(super) fn build(&mut self, id: Id, marks: &[&Mark], lines: Option<&Range<usize>>) -> Json {
        let shape = self.shape;
        match shape.core(id) {
            Kind::Object(object) if !marks.is_empty() || !shape.takes_null(id) && self.path.0.len() < 16 => {
                let mut members = Vec::new();
                for field in &object.fields {
                    self.path.0.push(Segment::Field(field.name.text.clone()));
                    let pattern = self.path.pattern();
                    let own: Vec<_> = marks.iter().copied().filter(|mark| is_under(&mark.pattern, &pattern)).collect();
                    let value = self.build(field.shape, &own, lines);
                    self.path.0.pop();
                    if value != Json::Null || shape.takes_null(field.shape) {
                        members.push((field.name.text.clone(), value));
                    }
                }
                Json::Object(members)
            }
            Kind::List(item) if !marks.is_empty() => self.list(*item, marks),
            Kind::Text { .. } if marks.len() > 1 && marks.is_sorted_by(|a, b| a.lines.end <= b.lines.start) => {
                let pieces: Vec<_> = marks.iter().filter_map(|mark| mark.value.as_str()).collect();
                self.chances.insert(self.path.clone(), marks.iter().map(|mark| mark.chance).product::<f32>() / 2.0);
                Json::String(pieces.join(" "))
            }
            kind => {
                let best = marks.iter().max_by(|a, b| a.chance.total_cmp(&b.chance));
                let chance =
                    best.map_or_else(|| 1.0 - (self.chance_of_missed)(&self.path.pattern(), lines), |mark| mark.chance);
                self.chances.insert(self.path.clone(), chance);
                let nothing = if matches!(kind, Kind::List(_)) { Json::List(Vec::new()) } else { Json::Null };
                best.map_or(nothing, |mark| mark.value.clone())
            }
        }
    }

    /// An item that lacks a field which it needs, and has no run for it nearby, is left out, and the evidence then finds its text unclaimed.
    fn list(&mut self, item: Id, marks: &[&Mark]) -> Json {
        let pattern = self.path.join(Segment::Index(0)).pattern();
        let needed: Vec<_> = match self.shape.core(item) {
            Kind::Object(object) => {
                let is_needed =
                    |id| !self.shape.takes_null(id) && !matches!(self.shape.core(id), Kind::List(_) | Kind::Object(_));
                let fields = object.fields.iter().filter(|field| field.required && is_needed(field.shape));
                fields.map(|field| format!("{pattern}.{}", field.name.text)).collect()
            }
            _ => Vec::new(),
        };
        let lacks =
            |own: &[&Mark]| needed.iter().filter(|field| own.iter().all(|mark| mark.pattern != **field)).count();
        let mut items = Vec::new();
        let groups = self.split(marks, &pattern, &lacks);
        let mut free_from = 0;
        for (index, group) in groups.iter().enumerate() {
            let [first, last] = [group[0], group[group.len() - 1]];
            let next = groups.get(index + 1).map_or(usize::MAX, |next| next[0].tokens.start);
            let around = free_from.max(first.tokens.start.saturating_sub(REACH))..next.min(last.tokens.end + REACH);
            let free =
                || around.clone().filter(|token| group.iter().all(|mark| !mark.tokens.contains(token))).collect();
            let lacking = needed.iter().filter(|field| group.iter().all(|mark| mark.pattern != **field));
            let is_worth_completing =
                lacks(group) == 1 && group.iter().map(|mark| mark.chance).sum::<f32>() > LEAST_TO_COMPLETE;
            let added: Vec<_> =
                lacking.take(is_worth_completing.into()).filter_map(|field| (self.best_among)(field, free())).collect();
            let own: Vec<_> = group.iter().copied().chain(&added).collect();
            free_from = own.iter().map(|mark| mark.tokens.end).max().unwrap_or(free_from);
            if lacks(&own) == 0 {
                self.path.0.push(Segment::Index(items.len()));
                items.push(self.build(item, &own, Some(&(first.lines.start..last.lines.end))));
                self.path.0.pop();
            }
        }
        Json::List(items)
    }

    /// The likeliest cuts into items. A field comes twice in one only as a wrapped text, or on one line.
    fn split<'m>(
        &self,
        marks: &'m [&'m Mark],
        pattern: &str,
        lacks: &dyn Fn(&[&Mark]) -> usize,
    ) -> Vec<&'m [&'m Mark]> {
        let borders: Vec<_> = marks.windows(2).map(|pair| self.borders.chance(pair[0], pair[1])).collect();
        let may_repeat = |mark: &Mark| mark.pattern[pattern.len()..].contains("[]");
        // For each count of marks: the best score of items that end there, and where the last of them starts.
        let mut best = vec![(0.0, 0)];
        for end in 1..=marks.len() {
            let mut inside = 0.0;
            let mut passed_over = 0;
            let mut choice = (f32::NEG_INFINITY, end - 1);
            for start in (end.saturating_sub(MOST_MARKS)..end).rev() {
                let own = &marks[start..end];
                match own[1..].iter().find(|mark| mark.pattern == own[0].pattern) {
                    Some(_) if may_repeat(own[0]) => {}
                    Some(next)
                        if self.borders.wrapped.contains(&next.pattern) && own[0].lines.end == next.lines.start =>
                    {
                        inside += FURTHER_PIECE + own[0].chance.min(next.chance).ln();
                    }
                    Some(next) if next.lines.start < own[0].lines.end && passed_over < MOST_PASSED_OVER => {
                        passed_over += 1;
                        inside += (1.0 - own[0].chance.min(next.chance)).max(0.01).ln();
                    }
                    Some(_) => break,
                    None => {}
                }
                inside += if start + 1 < end { (1.0 - borders[start]).ln() } else { 0.0 };
                let cut = start.checked_sub(1).map_or(0.0, |before| borders[before].ln());
                let score = best[start].0 + cut + inside + LACKS_FIELD * lacks(own) as f32;
                if score > choice.0 {
                    choice = (score, start);
                }
            }
            best.push(choice);
        }
        let mut items = Vec::new();
        let mut end = marks.len();
        while end > 0 {
            items.push(&marks[best[end].1..end]);
            end = best[end].1;
        }
        items.reverse();
        items
    }
}

pub(crate) fn is_under(pattern: &str, holder: &str) -> bool {
    pattern
        .strip_prefix(holder)
        .is_some_and(|rest| holder.is_empty() || rest.is_empty() || rest.starts_with(['.', '[']))
}
