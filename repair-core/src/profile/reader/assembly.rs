//! From tagged runs of tokens to a value of the type.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::model::json::Json;
use crate::model::path::{Path, Segment};
use crate::model::schema::{Id, Kind, Shape};

/// What it costs an item, as the logarithm of a chance, to lack a field that it needs.
const LACKS_FIELD: f32 = -5.0;
/// An item with lists of its own may have more marks, and is then cut at a field that comes again.
const MOST_MARKS: usize = 200;

/// A run of tokens that is the value of a field.
#[derive(Clone)]
pub(crate) struct Mark {
    pub(crate) pattern: String,
    pub(crate) value: Json,
    pub(crate) chance: f32,
    pub(crate) lines: Range<usize>,
}

/// For two fields that follow each other, on one line or not: how often they were of one item, and how often of two.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Borders(BTreeMap<String, [u32; 2]>);

impl Borders {
    fn key(before: &Mark, after: &Mark) -> String {
        let gap = if after.lines.start < before.lines.end { ' ' } else { '\n' };
        format!("{}{gap}{}", before.pattern, after.pattern)
    }

    #[cfg(feature = "eval")]
    pub(crate) fn count(&mut self, before: &Mark, after: &Mark, is_border: bool) {
        self.0.entry(Self::key(before, after)).or_default()[usize::from(is_border)] += 1;
    }

    fn chance(&self, before: &Mark, after: &Mark) -> f32 {
        let usual = if after.lines.start < before.lines.end { 0.05 } else { 0.5 };
        let [within, between] = self.0.get(&Self::key(before, after)).copied().unwrap_or_default();
        (between as f32 + usual) / ((within + between) as f32 + 1.0)
    }
}

pub(super) struct Assembler<'a> {
    pub(super) shape: &'a Shape,
    pub(super) borders: &'a Borders,
    /// The chance that a field has a value on some lines, or anywhere, though no mark has it.
    pub(super) chance_of_missed: &'a dyn Fn(&str, Option<&Range<usize>>) -> f32,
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

    /// An item that lacks a field which it needs is left out, and the evidence then finds its text unclaimed.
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
        for own in self.split(marks, &pattern, &lacks).into_iter().filter(|own| lacks(own) == 0) {
            self.path.0.push(Segment::Index(items.len()));
            items.push(self.build(item, own, Some(&(own[0].lines.start..own[own.len() - 1].lines.end))));
            self.path.0.pop();
        }
        Json::List(items)
    }

    /// The likeliest cuts into items, none of which has a field twice.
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
            let mut choice = (f32::NEG_INFINITY, end - 1);
            for start in (end.saturating_sub(MOST_MARKS)..end).rev() {
                let own = &marks[start..end];
                if !may_repeat(own[0]) && own[1..].iter().any(|mark| mark.pattern == own[0].pattern) {
                    break;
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

pub(super) fn is_under(pattern: &str, holder: &str) -> bool {
    pattern
        .strip_prefix(holder)
        .is_some_and(|rest| holder.is_empty() || rest.is_empty() || rest.starts_with(['.', '[']))
}
