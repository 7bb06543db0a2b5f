//! Notices a model that gets nowhere.

use std::collections::HashSet;

const MOST_EMPTY_IN_A_ROW: u32 = 3;

#[derive(Default)]
pub(super) struct Stall {
    /// Each wrong answer with its issues, hashed.
    seen: HashSet<u64>,
    has_repeated: bool,
    empty_in_a_row: u32,
}

#[derive(Debug, PartialEq)]
pub(super) enum Progress {
    New,
    /// The model is anchored on its old answer, so hiding that may help.
    Repeat,
    Stalled,
}

impl Stall {
    pub(super) fn wrong_answer(&mut self, answer: &str, issues: &str) -> Progress {
        if self.seen.insert(crate::util::hash::stable(answer) ^ crate::util::hash::stable(issues).rotate_left(1)) {
            return Progress::New;
        }
        if std::mem::replace(&mut self.has_repeated, true) { Progress::Stalled } else { Progress::Repeat }
    }

    pub(super) fn count_reply(&mut self, is_empty: bool) {
        self.empty_in_a_row = if is_empty { self.empty_in_a_row + 1 } else { 0 };
    }

    pub(super) fn stays_empty(&self) -> bool {
        self.empty_in_a_row >= MOST_EMPTY_IN_A_ROW
    }
}

#[cfg(test)]
mod tests {
    use super::Progress::*;
    use super::*;

    #[test]
    fn the_second_repeat_is_a_stall_though_others_came_between() {
        let mut stall = Stall::default();
        let progress = ["a", "b", "a", "c", "b"].map(|answer| stall.wrong_answer(answer, "too old"));
        assert_eq!(progress, [New, New, Repeat, New, Stalled]);
    }

    #[test]
    fn the_same_answer_with_other_issues_is_new() {
        let mut stall = Stall::default();
        assert_eq!(["too old", "unknown"].map(|issues| stall.wrong_answer("a", issues)), [New, New]);
    }

    #[test]
    fn only_empty_replies_in_a_row_count() {
        let mut stall = Stall::default();
        let stays = [true, true, false, true, true, true].map(|is_empty| {
            stall.count_reply(is_empty);
            stall.stays_empty()
        });
        assert_eq!(stays, [false, false, false, false, false, true]);
    }
}
