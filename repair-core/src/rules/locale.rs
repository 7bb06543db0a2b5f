//! What settles a number or a date that has two readings.

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Locale {
    /// `.` or `,`.
    pub(crate) decimal_mark: Option<char>,
    pub(crate) day_order: Option<DayOrder>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum DayOrder {
    DayFirst,
    MonthFirst,
}

impl Locale {
    /// As [`numbers_in`](super::numbers_in), without a reading that the decimal mark rules out.
    pub(crate) fn numbers_in(self, text: &str) -> Vec<String> {
        let mut readings = super::numbers_in(text);
        if let (Some(mark), 2) = (self.decimal_mark, readings.len()) {
            readings.remove(usize::from(mark == '.'));
        }
        readings
    }
}
