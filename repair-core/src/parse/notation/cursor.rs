//! Steps through a text by figures, words and marks.

use unicode_normalization::char::is_combining_mark;

/// A decimal digit of a common script, in ASCII. `²` and `½` are none.
pub(crate) fn digit(c: char) -> Option<char> {
    const ZEROS: [char; 7] = ['0', '０', '٠', '۰', '०', '০', '๐'];
    ZEROS.into_iter().find_map(|zero| char::from_digit(u32::from(c).checked_sub(zero.into())?, 10))
}

#[inline]
pub(crate) fn is_digit(c: char) -> bool {
    c.is_ascii_digit() || !c.is_ascii() && digit(c).is_some()
}

pub(super) fn is_letter(c: char) -> bool {
    c.is_alphabetic() || !c.is_ascii() && is_combining_mark(c)
}

/// A whole run of digits.
#[derive(Clone, Copy)]
pub(super) struct Figure {
    pub(super) value: u32,
    pub(super) digits: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    pub(super) text: &'a str,
    pub(super) at: usize,
}

impl<'a> Cursor<'a> {
    pub(super) fn before(&self) -> &'a str {
        &self.text[..self.at]
    }

    pub(super) fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    /// Moves to the start of the next run of digits, past any that it is in.
    pub(super) fn next_figure(&mut self) -> Option<()> {
        if self.before().ends_with(is_digit) {
            self.skip_digits();
        }
        self.at += self.rest().find(is_digit)?;
        Some(())
    }

    pub(super) fn skip_digits(&mut self) {
        self.at = self.text.len() - self.rest().trim_start_matches(is_digit).len();
    }

    /// A run of at most `most` digits.
    pub(super) fn figure(&mut self, most: usize) -> Option<Figure> {
        let mut figure = Figure { value: 0, digits: 0 };
        let mut end = self.at;
        for c in self.rest().chars().take_while(|c| is_digit(*c)) {
            if figure.digits == most {
                return None;
            }
            figure.value = figure.value * 10 + digit(c)?.to_digit(10)?;
            figure.digits += 1;
            end += c.len_utf8();
        }
        self.at = end;
        (figure.digits > 0).then_some(figure)
    }

    pub(super) fn mark(&mut self, is_wanted: impl Fn(char) -> bool) -> Option<char> {
        let mark = self.rest().chars().next().filter(|c| is_wanted(*c))?;
        self.at += mark.len_utf8();
        Some(mark)
    }

    /// Passes over at most `most` such marks, and says how many there were.
    pub(super) fn marks(&mut self, most: usize, is_wanted: impl Fn(char) -> bool) -> usize {
        (0..most).take_while(|_| self.mark(&is_wanted).is_some()).count()
    }

    pub(super) fn space(&mut self) {
        self.mark(|c| c.is_whitespace() && c != '\t' && c != '\n');
    }

    pub(super) fn word(&mut self) -> &'a str {
        let rest = self.rest();
        let word = &rest[..rest.len() - rest.trim_start_matches(is_letter).len()];
        self.at += word.len();
        word
    }

    /// Passes over a whole word if it is one of these, in any case.
    pub(super) fn word_among(&mut self, known: &[&str]) -> bool {
        let mut ahead = *self;
        let word = ahead.word();
        let is_known = known.iter().any(|known| known.eq_ignore_ascii_case(word));
        if is_known {
            *self = ahead;
        }
        is_known
    }
}
