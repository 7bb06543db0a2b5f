//! From the words of a page to its text, in the order in which a person reads it.

mod columns;
mod direction;
mod grid;
mod lines;

use std::cmp::Reverse;
use std::collections::BTreeMap;

pub(super) use self::direction::is_right_to_left;
use self::lines::Line;

/// The narrowest gap between two words, in their size.
pub(super) const WORD_GAP: f32 = 0.13;

/// Its position is on the page as it would be turned for reading the word, from the top left.
pub(super) struct Word {
    pub(super) text: String,
    pub(super) left: f32,
    pub(super) right: f32,
    pub(super) baseline: f32,
    pub(super) size: f32,
    /// In degrees, clockwise from upright.
    pub(super) direction: u16,
    /// Left, top, right and bottom, as fractions of the page as it is shown.
    pub(super) edges: [f32; 4],
    /// It is known to start a word. Otherwise it may be the rest of the one beside it.
    pub(super) follows_space: bool,
    /// Its letters are in the order of reading, and not as they stand from left to right.
    pub(super) is_logical: bool,
    pub(super) is_unsure: bool,
}

pub(super) enum Piece<'a> {
    Word(&'a Word),
    Gap(&'static str),
}

/// Text that runs in another direction than most of the page, such as a watermark, comes last.
pub(super) fn arrange(words: Vec<Word>, write: &mut dyn FnMut(Piece<'_>)) {
    let mut by_direction = BTreeMap::<u16, Vec<Word>>::new();
    for word in words {
        by_direction.entry(word.direction).or_default().push(word);
    }
    let mut groups: Vec<_> = by_direction.into_values().collect();
    groups.sort_by_key(|words| Reverse(words.len()));
    let regions = groups.into_iter().flat_map(|words| columns::in_reading_order(lines::of(words)));
    for (index, mut region) in regions.filter(|region| !region.is_empty()).enumerate() {
        if index > 0 {
            write(Piece::Gap("\n\n"));
        }
        direction::make_logical(&mut region);
        write_region(&region, write);
    }
}

fn write_region(lines: &[Line], write: &mut dyn FnMut(Piece<'_>)) {
    let mut start = 0;
    while start < lines.len() {
        let rows = grid::rows_from(&lines[start..]);
        for (offset, columns) in rows.iter().enumerate() {
            let line = &lines[start + offset];
            if let Some(above) = lines[..start + offset].last() {
                let starts_block = offset == 0 && line.is_far_below(above);
                write(Piece::Gap(if starts_block { "\n\n" } else { "\n" }));
            }
            write_line(line, columns, write);
        }
        start += rows.len();
    }
}

fn write_line(line: &Line, columns: &[usize], write: &mut dyn FnMut(Piece<'_>)) {
    let mut reached = 0;
    for (cell, column) in line.cells.iter().zip(columns) {
        for _ in reached..*column {
            write(Piece::Gap("\t"));
        }
        reached = *column;
        for (index, word) in cell.words.iter().enumerate() {
            if index > 0 {
                write(Piece::Gap(" "));
            }
            write(Piece::Word(word));
        }
    }
}
