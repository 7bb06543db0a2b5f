//! Tells a whole word from a piece of an address, a code or a number.

use std::ops::Range;

use super::tokens::is_unspaced;
use crate::parse::notation::is_currency;

const CONNECTORS: &str = ".,'’@_+-/:";
const MOST_CHARS: usize = 80;

/// One end of a match.
struct Edge {
    /// The match's word at this end, and what touches it, both read away from the edge.
    inner: Vec<char>,
    outer: Vec<char>,
    is_start: bool,
}

/// `parts_cells` says whether the comma at an offset stands between two cells of a table.
pub(super) fn is_whole(text: &str, place: &Range<usize>, parts_cells: impl Fn(usize) -> bool) -> bool {
    let before = &text[..place.start];
    let found = &text[place.clone()];
    let after = &text[place.end..];
    let start_is_glued = Edge::new(found.chars(), before.chars().rev(), true)
        .is_some_and(|edge| edge.is_glued(|| parts_cells(place.start - 1)));
    let end_is_glued = || {
        Edge::new(found.chars().rev(), after.chars(), false)
            .is_some_and(|edge| edge.is_glued(|| parts_cells(place.end)))
    };
    !start_is_glued && !end_is_glued()
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() && !is_unspaced(c)
}

fn run(chars: &[char]) -> &[char] {
    &chars[..chars.iter().take_while(|c| is_word(**c)).count()]
}

impl Edge {
    /// `None` if no letter or digit is within reach on both sides.
    fn new(
        inner: impl Iterator<Item = char> + Clone,
        outer: impl Iterator<Item = char> + Clone,
        is_start: bool,
    ) -> Option<Self> {
        let in_compound = |c: &char| is_word(*c) || CONNECTORS.contains(*c);
        let outer = outer.take_while(in_compound).take(MOST_CHARS);
        let inner = inner.take_while(in_compound).take(MOST_CHARS);
        let touches = outer.clone().take(2).any(is_word) && inner.clone().take(1).any(is_word);
        touches.then(|| Self { inner: inner.collect(), outer: outer.collect(), is_start })
    }

    fn is_glued(&self, parts_cells: impl FnOnce() -> bool) -> bool {
        let connector = self.outer[0];
        if is_word(connector) {
            return !self.parts_figure_from_word();
        }
        let beyond = &self.outer[1..];
        let between_digits = self.inner[0].is_numeric() && beyond[0].is_numeric();
        let in_address =
            self.inner.contains(&'@') || self.outer.iter().take_while(|c| !",:/".contains(**c)).any(|c| *c == '@');
        let is_same_compound = self.inner.contains(&connector);
        match connector {
            ',' => between_digits && !parts_cells(),
            '.' | '\'' | '’' if between_digits => true,
            '.' | '+' | '-' if in_address => true,
            '@' | '_' => true,
            '.' => is_same_compound && run(beyond) != ['w'; 3],
            '/' => is_same_compound && !self.is_one_of_two(),
            '-' => {
                let is_suffix = run(beyond).len() >= 3 && run(beyond).iter().all(|c| c.is_lowercase());
                let is_code = is_same_compound || self.inner.iter().any(|c| c.is_numeric());
                is_code && !is_suffix && !self.is_one_of_two()
            }
            _ => false,
        }
    }

    /// `3kg`, `USD100`, `room12` and `2024-03-05T10:00` are two things each, and `AB1234X` is one.
    fn parts_figure_from_word(&self) -> bool {
        let inner = run(&self.inner);
        let outer = run(&self.outer);
        if matches!(outer, ['T', next, ..] if next.is_numeric()) && self.inner.contains(&'-') {
            return true;
        }
        let in_order = |chars: &[char], is_reversed: bool| -> String {
            if is_reversed { chars.iter().rev().collect() } else { chars.iter().collect() }
        };
        let (first, second) = if self.is_start { (outer, inner) } else { (inner, outer) };
        let first = in_order(first, true);
        let second = in_order(second, false);
        let is_figure = |text: &str| text.chars().all(char::is_numeric);
        let is_prose =
            first.chars().all(char::is_alphabetic) && first.chars().filter(|c| c.is_lowercase()).count() >= 3;
        is_figure(&first) && second.chars().all(char::is_alphabetic)
            || (is_prose || is_currency(&first)) && is_figure(&second)
    }

    /// `2023-2024`, `9:00-10:30`: beyond the connector stands another of the same form.
    fn is_one_of_two(&self) -> bool {
        let form = |c: &char| if c.is_numeric() { '0' } else { *c };
        let mut own: Vec<_> = self.inner.iter().rev().map(form).collect();
        let mut other: Vec<_> = self.outer[1..].iter().map(form).collect();
        if own.contains(&':') {
            own.dedup();
            other.dedup();
        }
        other.starts_with(&own) && !other.get(own.len()).is_some_and(|c| is_word(*c))
    }
}
