//! What speaks against one match of a value, beside its other matches. A lower cost is better.

use std::ops::Range;

use super::{Survey, Wanted};
use crate::parse::search::{SearchIndex, Sought, words_of};

/// A field's name counts if it stands within this many bytes before a match, on its line.
const LABEL_BYTES: usize = 48;

/// What each drawback costs.
pub(super) struct Costs {
    /// Other digits or capitals than the model wrote.
    other_spelling: usize,
    no_label: usize,
    /// It is not the value of a statement of its own field, or is that of another field's.
    not_stated: usize,
    stated_for_other: usize,
    /// The record has another value there.
    pub(super) taken_by_sibling: usize,
    pub(super) taken: usize,
    other_line: usize,
    /// For each doubling of the lines between.
    further_lines: usize,
}

/// An item is mostly one line, so nothing but another item's claim drives a value off that.
pub(super) const IN_ITEM: Costs = Costs {
    other_spelling: 36,
    no_label: 24,
    not_stated: 0,
    stated_for_other: 200,
    taken_by_sibling: 44,
    taken: 160,
    other_line: 72,
    further_lines: 20,
};

/// The fields of a whole document lie apart, and are known by their labels.
pub(super) const AT_ROOT: Costs = Costs {
    other_spelling: 50,
    no_label: 100,
    not_stated: 160,
    stated_for_other: 120,
    taken_by_sibling: 80,
    taken: 80,
    other_line: 10,
    further_lines: 3,
};

impl Costs {
    pub(super) fn of_spelling(&self, wanted: &Wanted<'_>, found: &str) -> usize {
        if found == wanted.written {
            return 0;
        }
        if !matches!(wanted.sought, Sought::Number(_)) {
            return self.other_spelling / 2;
        }
        let digits = |text: &str| text.bytes().filter(u8::is_ascii_digit).collect::<Vec<_>>();
        let has_mark = |text: &str| text.contains(['.', ',']);
        match digits(found) {
            same if same == digits(wanted.written) => 0,
            none if none.is_empty() => self.other_spelling + self.other_spelling / 2,
            // A float is written `5.0` where the text has `5.00`.
            _ if has_mark(found) == has_mark(wanted.written) => self.other_spelling / 2,
            _ => self.other_spelling,
        }
    }

    /// `label` is from [`label_words`]. The more of it stands before the match, and the nearer, the better.
    pub(super) fn of_label(&self, label: &[String], text: &str, start: usize) -> usize {
        let from = (start.saturating_sub(LABEL_BYTES)..).find(|at| text.is_char_boundary(*at)).unwrap_or(start);
        let line = text[from..start].rsplit('\n').next().unwrap_or_default();
        let words = || line.rsplit(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let distance = |wanted: &String| words().position(|word| word.eq_ignore_ascii_case(wanted));
        let cost =
            |wanted| distance(wanted).map_or(self.no_label, |words| (words * self.no_label / 8).min(self.no_label));
        label.iter().map(cost).sum::<usize>() / label.len().max(1)
    }

    pub(super) fn of_statement(&self, survey: &Survey<'_>, wanted: &Wanted<'_>, span: &Range<usize>) -> usize {
        let Some((statement, own)) = survey.statements.at(span).zip(wanted.field) else { return self.not_stated };
        let share = |cost: usize, share: f32| (cost as f32 * share.clamp(0.0, 1.0)) as usize;
        match statement.strength_for(own) {
            0.0 => {
                let others = statement.fields.iter().filter(|(field, _)| !survey.labels.fields[*field].is_in_list);
                self.not_stated
                    + share(self.stated_for_other, others.map(|(_, strength)| *strength).fold(0.0, f32::max))
            }
            strength => share(self.not_stated, 0.5 * (1.0 - strength)),
        }
    }

    pub(super) fn of_distance(&self, source: &SearchIndex, span: &Range<usize>, sibling: &Range<usize>) -> usize {
        let is_before = usize::from(span.start < sibling.start);
        let bytes = span.start.saturating_sub(sibling.end).max(sibling.start.saturating_sub(span.end));
        let cost = (bytes + 1).ilog2() as usize + is_before;
        match source.line(span.start).abs_diff(source.line(sibling.start)).checked_ilog2() {
            Some(doublings) => cost + self.other_line + self.further_lines * (doublings as usize + is_before),
            None => cost,
        }
    }
}

/// The words of a field's name that a text may have before its value.
pub(super) fn label_words(name: &str) -> Vec<String> {
    words_of(name).into_iter().filter(|word| word.len() > 2).take(4).collect()
}
