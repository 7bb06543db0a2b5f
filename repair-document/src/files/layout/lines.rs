//! Puts words into lines, and a line's words into cells.

use super::{WORD_GAP, Word};

/// All in the size of the letters.
const SAME_LINE: f32 = 0.45;
const CELL_GAP: f32 = 0.75;
/// A space may be stretched to this in justified text.
const WIDEST_SPACE: f32 = 1.15;
const WIDEST_LETTER_SPACING: f32 = 0.45;
const BLOCK_GAP: f32 = 2.0;

pub(super) struct Line {
    /// From left to right. Never empty.
    pub(super) cells: Vec<Cell>,
    pub(super) baseline: f32,
    pub(super) size: f32,
}

pub(super) struct Cell {
    pub(super) words: Vec<Word>,
    pub(super) left: f32,
    pub(super) right: f32,
}

impl Line {
    pub(super) fn is_far_below(&self, above: &Self) -> bool {
        self.distance_to(above) > BLOCK_GAP
    }

    /// In the size of the letters.
    pub(super) fn distance_to(&self, other: &Self) -> f32 {
        (self.baseline - other.baseline).abs() / self.size.max(other.size)
    }
}

impl Cell {
    pub(super) fn chars(&self) -> impl Iterator<Item = char> {
        self.words.iter().flat_map(|word| word.text.chars())
    }
}

/// From the top down.
pub(super) fn of(mut words: Vec<Word>) -> Vec<Line> {
    words.sort_by(|a, b| a.baseline.total_cmp(&b.baseline));
    let mut rows: Vec<Vec<Word>> = Vec::new();
    for word in words {
        match rows.last_mut() {
            Some(row) if word.baseline - row[0].baseline <= SAME_LINE * word.size.min(row[0].size) => row.push(word),
            _ => rows.push(vec![word]),
        }
    }
    rows.into_iter().map(line_of).collect()
}

fn line_of(mut words: Vec<Word>) -> Line {
    let Word { baseline, size, .. } = words[words.len() / 2];
    words.sort_by(|a, b| a.left.total_cmp(&b.left));
    // Bold is often faked by printing a word twice.
    words.dedup_by(|later, earlier| later.text == earlier.text && later.left - earlier.left < 0.15 * later.size);
    let mut cells: Vec<Cell> = Vec::new();
    for word in joined(words) {
        let widest_gap = word.size * if word.follows_space { WIDEST_SPACE } else { CELL_GAP };
        match cells.last_mut() {
            Some(cell) if word.left - cell.right <= widest_gap => {
                cell.right = cell.right.max(word.right);
                cell.words.push(word);
            }
            _ => cells.push(Cell { left: word.left, right: word.right, words: vec![word] }),
        }
    }
    Line { cells, baseline, size }
}

/// Makes one word of pieces that touch, and of letters that are evenly spaced out.
fn joined(pieces: Vec<Word>) -> Vec<Word> {
    let spaced_out = spaced_out(&pieces);
    let mut words: Vec<Word> = Vec::with_capacity(pieces.len());
    for (piece, is_spaced_out) in pieces.into_iter().zip(spaced_out) {
        match words.last_mut() {
            Some(word) if is_spaced_out || goes_on(word, &piece) => {
                word.text += &piece.text;
                word.right = word.right.max(piece.right);
                let [a, b] = [word.edges, piece.edges];
                word.edges = [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])];
                word.is_unsure |= piece.is_unsure;
            }
            _ => words.push(piece),
        }
    }
    words
}

fn goes_on(word: &Word, piece: &Word) -> bool {
    let gap = (piece.left - word.right) / word.size;
    let is_level = (piece.baseline - word.baseline).abs() < 0.15 * word.size;
    let is_same_size = (piece.size / word.size - 1.0).abs() < 0.15;
    // Right-to-left text may be drawn from the right, so its spaces say nothing of this gap.
    let is_parted = piece.follows_space && !piece.text.contains(super::is_right_to_left);
    (-0.15..WORD_GAP).contains(&gap) && is_level && is_same_size && !is_parted && !word.is_logical && !piece.is_logical
}

/// For each piece, whether it is a further letter of a word such as `T O T A L`. Digits are left apart, since they may be
/// the cells of a narrow table.
fn spaced_out(pieces: &[Word]) -> Vec<bool> {
    let is_letter = |piece: &Word| !piece.is_logical && piece.text.chars().count() == 1;
    let mut joins = vec![false; pieces.len()];
    for (index, three) in pieces.windows(3).enumerate() {
        let [first, second] = [1, 2].map(|at| (three[at].left - three[at - 1].right) / three[at].size);
        let is_even = (0.0..WIDEST_LETTER_SPACING).contains(&first) && (first - second).abs() < 0.06;
        let has_letter = joins[index + 1] || three.iter().any(|piece| !piece.text.starts_with(char::is_numeric));
        if is_even && has_letter && three.iter().all(is_letter) && !three[1].follows_space && !three[2].follows_space {
            joins[index + 1] = true;
            joins[index + 2] = true;
        }
    }
    joins
}
