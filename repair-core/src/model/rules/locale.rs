//! What settles a number or a date that has two readings.

use crate::util::named::named_enum;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Locale {
    /// `.` or `,`.
    pub(crate) decimal_mark: Option<char>,
    pub(crate) day_order: Option<DayOrder>,
}

named_enum! {
    /// How a date such as `05/03/2024` is read.
    DayOrder {
        /// As 5 March.
        DayFirst = "day_first",
        /// As 3 May.
        MonthFirst = "month_first",
    }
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
