//! Finds the column of each cell of a table, so that an empty cell leaves a trace.

use super::lines::{Cell, Line};

/// In the size of the letters.
const WIDEST_ROW_GAP: f32 = 3.5;
/// So many lines in a row may run across the columns, as a description under an item does.
const MOST_ASIDES: usize = 2;
const MOST_COLUMNS: usize = 64;

struct Column {
    left: f32,
    right: f32,
    has_heading: bool,
    has_values: bool,
}

/// For each line of the table that starts with the first, the columns of its cells. A line of no table stands alone.
pub(super) fn rows_from(lines: &[Line]) -> Vec<Vec<usize>> {
    let first = &lines[0].cells;
    let in_turn = |line: &Line| Vec::from_iter(0..line.cells.len());
    if !(2..=MOST_COLUMNS).contains(&first.len()) {
        return vec![in_turn(&lines[0])];
    }
    let heading = |cell: &Cell| Column { left: cell.left, right: cell.right, has_heading: true, has_values: false };
    let mut columns: Vec<_> = first.iter().map(heading).collect();
    let mut is_row = vec![true];
    let mut length = 1;
    for (above, line) in lines.iter().zip(&lines[1..]) {
        let is_lone = line.cells.len() == 1;
        let is_apart = if is_lone { line.is_far_below(above) } else { line.distance_to(above) > WIDEST_ROW_GAP };
        if is_apart {
            break;
        }
        if fits(line, &columns) {
            // A lone cell may be a title, which must not widen a column.
            if !is_lone {
                add(line, &mut columns);
            }
            is_row.push(true);
            length = is_row.len();
        } else if is_lone && is_row.len() - length < MOST_ASIDES {
            is_row.push(false);
        } else {
            break;
        }
    }
    join_headings_to_values(&mut columns);
    let place = |(line, is_row): (&Line, bool)| {
        let mut next = 0;
        let mut column_of = |cell: &Cell| {
            let column = columns.partition_point(|column| column.right <= cell.left).max(next);
            next = column + 1;
            column
        };
        if is_row { line.cells.iter().map(&mut column_of).collect() } else { in_turn(line) }
    };
    lines[..length].iter().zip(is_row).map(place).collect()
}

fn touched(cell: &Cell, columns: &[Column]) -> std::ops::Range<usize> {
    let first = columns.partition_point(|column| column.right <= cell.left);
    first..columns.partition_point(|column| column.left < cell.right).max(first)
}

/// Each cell has a column to itself or stands between two, and at least half have one.
fn fits(line: &Line, columns: &[Column]) -> bool {
    let touched: Vec<_> = line.cells.iter().map(|cell| touched(cell, columns)).collect();
    let new = touched.iter().filter(|columns| columns.is_empty()).count();
    let is_apart = touched.iter().all(|columns| columns.len() < 2) && touched.is_sorted_by(|a, b| a.end <= b.start);
    // Headings and values may be aligned to opposite sides, and then touch nowhere.
    let is_like_heading = line.cells.len() > 2 && line.cells.len() == columns.len();
    is_apart && (2 * new <= line.cells.len() || is_like_heading) && columns.len() + new <= MOST_COLUMNS
}

fn add(line: &Line, columns: &mut Vec<Column>) {
    for cell in &line.cells {
        let touched = touched(cell, columns);
        if touched.is_empty() {
            columns.insert(
                touched.start,
                Column { left: cell.left, right: cell.right, has_heading: false, has_values: true },
            );
        } else {
            let column = &mut columns[touched.start];
            column.left = column.left.min(cell.left);
            column.right = column.right.max(cell.right);
            column.has_values = true;
        }
    }
}

/// A heading at the left of its column and amounts at its right are one column.
fn join_headings_to_values(columns: &mut Vec<Column>) {
    columns.dedup_by(|later, earlier| {
        let is_one = earlier.has_heading != later.has_heading && earlier.has_values != later.has_values;
        if is_one {
            *earlier = Column { left: earlier.left, right: later.right, has_heading: true, has_values: true };
        }
        is_one
    });
}
