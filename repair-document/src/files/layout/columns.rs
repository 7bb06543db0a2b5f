//! Finds columns of prose, which are read one after the other. The columns of a table are not: their rows belong together.

use std::ops::Range;

use super::lines::{Cell, Line};

const LEAST_LINES: usize = 3;
const LEAST_LETTERS: usize = 14;
/// Lines that are further apart than so many times their size are in different parts of the page.
const WIDEST_LINE_GAP: f32 = 4.0;
const MOST_COLUMNS: usize = 8;

/// The page's regions, each of which is read from the top down.
pub(super) fn in_reading_order(lines: Vec<Line>) -> Vec<Vec<Line>> {
    let mut regions = Vec::new();
    split(lines, 0, &mut regions);
    regions
}

fn split(lines: Vec<Line>, depth: usize, regions: &mut Vec<Vec<Line>>) {
    let found = if depth < MOST_COLUMNS { find_gutters(&lines) } else { Vec::new() };
    let mut lines = lines.into_iter();
    let mut taken = 0;
    for (beside, gutter) in found {
        regions.push(lines.by_ref().take(beside.start - taken).collect());
        let mut sides = [Vec::new(), Vec::new()];
        for Line { cells, baseline, size } in lines.by_ref().take(beside.len()) {
            let (left, right): (Vec<_>, Vec<_>) = cells.into_iter().partition(|cell| cell.right <= gutter);
            for (side, cells) in sides.iter_mut().zip([left, right]).filter(|(_, cells)| !cells.is_empty()) {
                side.push(Line { cells, baseline, size });
            }
        }
        if super::direction::runs_right_to_left(&sides[0]) {
            sides.reverse();
        }
        for side in sides {
            split(side, depth + 1, regions);
        }
        taken = beside.end;
    }
    regions.push(lines.collect());
}

/// The lines beside each gutter, and where it runs.
fn find_gutters(lines: &[Line]) -> Vec<(Range<usize>, f32)> {
    let mut found = Vec::new();
    // No line before this one can be beside a further gutter.
    let mut floor = 0;
    let mut index = 0;
    while index < lines.len() {
        let Some(gutter) = gap_between_prose(&lines[index..lines.len().min(index + 2)]) else {
            index += 1;
            continue;
        };
        let is_beside = |at: usize, neighbour: usize| {
            let is_crossed = lines[at].cells.iter().any(|cell| cell.left < gutter && gutter < cell.right);
            !is_crossed && lines[at].distance_to(&lines[neighbour]) < WIDEST_LINE_GAP
        };
        let start = (floor..index).rfind(|at| !is_beside(*at, at + 1)).map_or(floor, |last| last + 1);
        let end = (index + 1..lines.len()).find(|at| !is_beside(*at, at - 1)).unwrap_or(lines.len());
        let beside = &lines[start..end];
        let left: Vec<_> =
            beside.iter().filter_map(|line| line.cells.iter().rfind(|cell| cell.right <= gutter)).collect();
        let right: Vec<_> =
            beside.iter().filter_map(|line| line.cells.iter().find(|cell| cell.left >= gutter)).collect();
        if is_beside(index, index) && flows(&left) && flows(&right) {
            found.push((start..end, gutter));
        }
        floor = end;
        index = end;
    }
    found
}

/// Just before the right one of two cells of prose. They may be on neighbouring lines, since columns need not be level.
fn gap_between_prose(lines: &[Line]) -> Option<f32> {
    let size = lines[0].size;
    let mut cells: Vec<_> = lines.iter().flat_map(|line| &line.cells).collect();
    cells.sort_by(|a, b| a.left.total_cmp(&b.left));
    let pair = cells
        .windows(2)
        .find(|pair| pair[0].right + size / 2.0 < pair[1].left && pair.iter().all(|it| is_prose(it)))?;
    Some(pair[1].left - (pair[1].left - pair[0].right).min(2.5 * size) / 2.0)
}

fn is_prose(cell: &Cell) -> bool {
    let letters = cell.chars().filter(|c| c.is_alphabetic()).count();
    letters >= LEAST_LETTERS && letters >= 3 * cell.chars().filter(char::is_ascii_digit).count()
}

/// Whether the cells are lines of running text: most fill their column, and many go on with a sentence.
fn flows(cells: &[&Cell]) -> bool {
    let widest = cells.iter().map(|cell| cell.right - cell.left).fold(0.0, f32::max);
    let full = cells.iter().filter(|cell| is_prose(cell) && cell.right - cell.left >= 0.7 * widest).count();
    let goes_on =
        |cell: &&&Cell| cell.chars().next().is_some_and(|first| first.is_alphabetic() && !first.is_uppercase());
    let going_on = cells.iter().filter(goes_on).count();
    cells.len() >= LEAST_LINES && 2 * full >= cells.len() && 3 * going_on >= cells.len()
}
