//! Hands on the items of a long text's parts, each once.

use std::ops::Range;
use std::sync::Arc;

use super::assembly::placed;
use super::{ListItem, Policy};
use crate::model::json::Json;
use crate::parse::answer::Answer;
use crate::parse::check::Repairable;
use crate::parse::parser::Parser;
use crate::repair::combine::{Item, Seam, twins};

pub(crate) struct Overlaps<'a, T> {
    parser: &'a Parser<Vec<T>>,
    policy: &'a Policy,
    text: &'a str,
    /// The items that the next part may give again, as placed and as written.
    placed: Vec<Item>,
    written: Vec<ListItem>,
    end: usize,
    given: usize,
}

/// An item, and the part that it was read from.
type Settled = (ListItem, Range<usize>);

impl<'a, T: Repairable> Overlaps<'a, T> {
    pub(crate) fn new(parser: &'a Parser<Vec<T>>, policy: &'a Policy, text: &'a str) -> Self {
        Self { parser, policy, text, placed: Vec::new(), written: Vec::new(), end: 0, given: 0 }
    }

    /// Takes the next part's items, and gives those that no later part can give again.
    pub(crate) fn add(&mut self, part: Range<usize>, written: Vec<ListItem>) -> Vec<Settled> {
        // A part that was split again may lie wholly inside the overlap.
        if part.end <= self.end {
            return Vec::new();
        }
        let later = self.place(&part, &written);
        let seam = Seam { end: std::mem::replace(&mut self.end, part.end), part };
        let twins = twins(&self.placed, &later, &seam);
        let settled = self.placed.iter().take_while(|item| !seam.is_near(item)).count();
        for ((item, written), twin) in later.into_iter().zip(written).zip(twins) {
            match twin {
                Some(twin) if item.reaches_beyond(&self.placed[twin]) && self.placed[twin].reaches_beyond(&item) => {
                    self.placed[twin].join(item, &seam);
                    self.written[twin].written = Arc::new(self.placed[twin].to_json().into());
                    self.written[twin].chances.clear();
                }
                Some(twin) if item.is_fuller_than(&self.placed[twin]) => {
                    self.placed[twin] = item;
                    self.written[twin] = written;
                }
                Some(_) => {}
                None => {
                    self.placed.push(item);
                    self.written.push(written);
                }
            }
        }
        self.take(settled)
    }

    pub(crate) fn rest(&mut self) -> Vec<Settled> {
        self.take(self.placed.len())
    }

    fn take(&mut self, count: usize) -> Vec<Settled> {
        let mut settled = Vec::new();
        for (placed, mut item) in self.placed.drain(..count).zip(self.written.drain(..count)) {
            item.index = self.given;
            item.facts = placed.facts();
            self.given += 1;
            settled.push((item, placed.part));
        }
        settled
    }

    fn place(&self, part: &Range<usize>, written: &[ListItem]) -> Vec<Item> {
        let shape = self.parser.schema().shape();
        let list = Json::List(written.iter().map(|item| item.written.json().clone()).collect());
        let framing = written.first().map(|item| item.framing).unwrap_or_default();
        let fitted = self.parser.fit(shape, &list.to_string(), framing).answer.map(|answer| answer.json);
        let has_them_all = |fitted: &Json| fitted.as_list().is_some_and(|items| items.len() == written.len());
        let answer = Answer::new(fitted.filter(has_them_all).unwrap_or(list));
        placed(self.parser, self.policy, self.text, part, &answer).into_items()
    }
}
