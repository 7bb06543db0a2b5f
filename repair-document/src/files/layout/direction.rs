//! Turns Hebrew and Arabic from the order in which they stand to the order in which they are read.

use unicode_bidi::{BidiClass, bidi_class};

use super::Word;
use super::lines::{Cell, Line};

pub(in crate::files) fn is_right_to_left(c: char) -> bool {
    c >= '\u{590}' && matches!(bidi_class(c), BidiClass::R | BidiClass::AL)
}

pub(super) fn runs_right_to_left(lines: &[Line]) -> bool {
    let letters = || lines.iter().flat_map(|line| &line.cells).flat_map(Cell::chars).filter(|c| c.is_alphabetic());
    letters().any(is_right_to_left) && 2 * letters().filter(|c| is_right_to_left(*c)).count() > letters().count()
}

pub(super) fn make_logical(lines: &mut [Line]) {
    let is_mirrored = runs_right_to_left(lines);
    for line in lines {
        for cell in line.cells.iter_mut().filter(|cell| cell.chars().any(is_right_to_left)) {
            order_words(&mut cell.words, is_mirrored);
        }
        if is_mirrored {
            line.cells.reverse();
            for cell in &mut line.cells {
                let right = -cell.left;
                cell.left = -cell.right;
                cell.right = right;
            }
        }
    }
}

fn order_words(words: &mut [Word], is_mirrored: bool) {
    let is_turned = |word: &Word| word.text.contains(is_right_to_left);
    let is_latin = |word: &Word| !is_turned(word) && word.text.contains(char::is_alphabetic);
    for word in words.iter_mut().filter(|word| !word.is_logical && is_turned(word)) {
        word.text = logical(&word.text);
    }
    if is_mirrored {
        words.reverse();
        words.chunk_by_mut(|a, b| is_latin(a) && is_latin(b)).for_each(<[Word]>::reverse);
    } else {
        words.chunk_by_mut(|a, b| is_turned(a) && is_turned(b)).for_each(<[Word]>::reverse);
    }
}

/// Numbers and Latin letters inside the word keep their order.
fn logical(visual: &str) -> String {
    let letters: Vec<_> = visual.chars().rev().collect();
    let runs_forward = |at: usize| letters.get(at).is_some_and(|c| c.is_alphanumeric() && !is_right_to_left(*c));
    let keeps_order = |at: usize| {
        runs_forward(at) || (!is_right_to_left(letters[at]) && runs_forward(at.wrapping_sub(1)) && runs_forward(at + 1))
    };
    let mut marked: Vec<_> = letters.iter().enumerate().map(|(at, c)| (*c, keeps_order(at))).collect();
    marked.chunk_by_mut(|a, b| a.1 && b.1).for_each(<[_]>::reverse);
    marked.into_iter().map(|(c, _)| c).collect()
}
