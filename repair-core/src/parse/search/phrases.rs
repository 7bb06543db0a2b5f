//! Finds a row of tokens without a scan, also where each of them is common.

use std::ops::Range;
use std::sync::OnceLock;

use super::tokens::{Breaks, Tokens, has_breaks, tokenize};

/// A phrase is looked up by its rarest window of one of these widths.
const WIDTHS: [usize; 6] = [1, 2, 4, 8, 16, 32];
/// With no more places to try than this, a wider window is not worth its index.
const FEW_PLACES: usize = 64;

#[derive(Debug)]
pub(super) struct Phrases {
    tokens: Tokens,
    windows: [OnceLock<Windows>; WIDTHS.len()],
}

/// Where each window of one width starts, grouped by its hash.
#[derive(Debug)]
struct Windows {
    /// Where each group starts among the places. There is a power of two of them, and then the end.
    groups: Vec<u32>,
    places: Vec<u32>,
}

impl Phrases {
    /// A hyphen that ends a line may be the word's own or the typesetter's, so such a text has two readings.
    pub(super) fn readings(text: &str) -> Vec<Self> {
        let breaks: &[_] = if has_breaks(text) { &[Breaks::Kept, Breaks::Joined] } else { &[Breaks::Kept] };
        breaks.iter().map(|breaks| Self { tokens: tokenize(text, *breaks), windows: Default::default() }).collect()
    }

    pub(super) fn find<'a>(&'a self, phrase: &'a [u64]) -> impl Iterator<Item = Range<usize>> + 'a {
        let (offset, places) = self.rarest_window(phrase).unwrap_or_default();
        places.iter().filter_map(move |place| {
            let first = (*place as usize).checked_sub(offset)?;
            let is_there = self.tokens.hashes[first..].starts_with(phrase);
            is_there
                .then(|| self.tokens.spans[first][0] as usize..self.tokens.spans[first + phrase.len() - 1][1] as usize)
        })
    }

    /// Its offset in the phrase, and the places where it may stand.
    fn rarest_window(&self, phrase: &[u64]) -> Option<(usize, &[u32])> {
        let rarest = |level: usize| {
            let windows = self.windows[level].get_or_init(|| Windows::new(&self.tokens.hashes, WIDTHS[level]));
            phrase
                .windows(WIDTHS[level])
                .map(|window| windows.places(window))
                .enumerate()
                .min_by_key(|(_, it)| it.len())
        };
        let widest = WIDTHS.iter().rposition(|width| *width <= phrase.len())?;
        rarest(0).filter(|(_, places)| places.len() <= FEW_PLACES).or_else(|| rarest(widest))
    }
}

impl Windows {
    fn new(hashes: &[u64], width: usize) -> Self {
        let count = (hashes.len() / 2).next_power_of_two();
        let own_groups: Vec<_> = hashes.windows(width).map(|window| group(window, count) as u32).collect();
        let mut groups = vec![0u32; count + 1];
        for group in &own_groups {
            groups[*group as usize] += 1;
        }
        let mut end = 0;
        for group in &mut groups {
            end += *group;
            *group = end;
        }
        // Filling each group from its end leaves its start in `groups`.
        let mut places = vec![0; own_groups.len()];
        for (place, group) in own_groups.iter().enumerate().rev() {
            groups[*group as usize] -= 1;
            places[groups[*group as usize] as usize] = place as u32;
        }
        Self { groups, places }
    }

    fn places(&self, window: &[u64]) -> &[u32] {
        let group = group(window, self.groups.len() - 1);
        &self.places[self.groups[group] as usize..self.groups[group + 1] as usize]
    }
}

#[inline]
fn group(window: &[u64], count: usize) -> usize {
    let mixed =
        window.iter().fold(0u64, |mixed, hash| (mixed.rotate_left(23) ^ hash).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    (mixed >> 32) as usize & (count - 1)
}
