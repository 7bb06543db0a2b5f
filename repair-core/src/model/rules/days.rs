//! `range` on a date.

use std::cmp::Ordering;
use std::fmt;

use crate::model::issue::{Code, Issue};

/// The first and the last day as `YYYY-MM-DD`, each with whether it is allowed itself.
#[derive(Clone, Copy, Debug)]
pub struct Days {
    pub first: Option<(&'static str, bool)>,
    pub last: Option<(&'static str, bool)>,
}

impl Days {
    pub(crate) fn breach(self, day: &str) -> Option<Issue> {
        // A year with a sign or with five digits would sort wrongly as text.
        let key = |day: &str| {
            let (year, rest) = day.split_at(day.len().saturating_sub("-MM-DD".len()));
            (year.parse::<i32>().unwrap_or_default(), rest.to_owned())
        };
        let holds = |bound: Option<(&str, bool)>, side| {
            bound.is_none_or(|(bound, is_allowed)| {
                let order = key(day).cmp(&key(bound));
                order == side || order.is_eq() && is_allowed
            })
        };
        let is_within = holds(self.first, Ordering::Greater) && holds(self.last, Ordering::Less);
        (!is_within)
            .then(|| Issue { got: Some(day.to_owned()), ..Issue::here(Code::Range, format!("expected a date {self}")) })
    }

    pub fn sentence(self) -> String {
        format!("A date {self}.")
    }
}

impl fmt::Display for Days {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let first = self.first.map(|(day, is_allowed)| format!("{} {day}", if is_allowed { "from" } else { "after" }));
        let last = self.last.map(|(day, is_allowed)| format!("{} {day}", if is_allowed { "up to" } else { "before" }));
        f.write_str(&first.into_iter().chain(last).collect::<Vec<_>>().join(" and "))
    }
}

#[diagnostic::on_unimplemented(
    message = "a `range` of dates needs a date, and `{Self}` is not one",
    label = "for a number, write the bounds without quotes"
)]
pub trait Dated {
    /// As `YYYY-MM-DD`.
    fn day(&self) -> Option<String>;
}

impl<T: Dated> Dated for Option<T> {
    fn day(&self) -> Option<String> {
        self.as_ref()?.day()
    }
}

macro_rules! dated {
    ($($feature:literal $ty:ty => |$value:ident| $day:expr,)*) => {$(
        #[cfg(feature = $feature)]
        impl Dated for $ty {
            fn day(&self) -> Option<String> {
                let $value = self;
                Some($day.to_string())
            }
        }
    )*};
}
dated! {
    "chrono" chrono::NaiveDate => |date| date,
    "chrono" chrono::NaiveDateTime => |time| time.date(),
    "chrono" chrono::DateTime<chrono::Utc> => |time| time.date_naive(),
    "chrono" chrono::DateTime<chrono::FixedOffset> => |time| time.date_naive(),
    "jiff" jiff::civil::Date => |date| date,
    "jiff" jiff::civil::DateTime => |time| time.date(),
    "jiff" jiff::Zoned => |time| time.date(),
    "jiff" jiff::Timestamp => |time| jiff::tz::Offset::UTC.to_datetime(*time).date(),
}
