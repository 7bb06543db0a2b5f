//! Dates and durations as terms of a cross rule.

use std::cmp::Ordering;

use super::{Add, Amount, Equate, FromTerm, Operand, Order, Outcome, Show, Subtract};

const SECOND: i128 = 1_000_000_000;
const DAY: i128 = 86_400 * SECOND;
const OUT_OF_RANGE: &str = "a date out of range";

/// A length of time. Months have no fixed length, so they are kept apart.
#[derive(Clone, Copy, Debug)]
pub struct Elapsed {
    months: i32,
    nanos: i128,
}

impl Elapsed {
    fn nanos(nanos: i128) -> Self {
        Self { months: 0, nanos }
    }

    fn negated(self) -> Self {
        Self { months: -self.months, nanos: -self.nanos }
    }

    fn exact(self) -> Outcome<i128> {
        if self.months == 0 { Ok(self.nanos) } else { Err("months, which have no fixed length") }
    }

    pub(super) fn in_units(self, seconds: i128) -> Outcome<Amount> {
        Ok(Amount::integer(self.exact()? / (seconds * SECOND)))
    }

    /// Beside a plain number, a duration counts in days.
    fn days(self) -> Outcome<Amount> {
        Amount::integer(self.exact()?).over(Amount::integer(DAY)).ok_or(OUT_OF_RANGE)
    }
}

pub trait Moment: Copy + Ord + ToString {
    fn since(self, earlier: Self) -> i128;
    fn shifted(self, by: Elapsed) -> Option<Self>;
}

#[derive(Clone, Copy, Debug)]
pub struct At<T>(T);

impl<T: Moment> Subtract<Self> for At<T> {
    type Output = Elapsed;

    fn subtract(self, other: Self) -> Outcome<Elapsed> {
        Ok(Elapsed::nanos(self.0.since(other.0)))
    }
}

impl<T: Moment> Add<Elapsed> for At<T> {
    type Output = Self;

    fn add(self, by: Elapsed) -> Outcome<Self> {
        self.0.shifted(by).map(At).ok_or(OUT_OF_RANGE)
    }
}

impl<T: Moment> Subtract<Elapsed> for At<T> {
    type Output = Self;

    fn subtract(self, by: Elapsed) -> Outcome<Self> {
        self.add(by.negated())
    }
}

impl Add<Self> for Elapsed {
    type Output = Self;

    fn add(self, other: Self) -> Outcome<Self> {
        let sum = self.months.checked_add(other.months).zip(self.nanos.checked_add(other.nanos));
        sum.map(|(months, nanos)| Self { months, nanos }).ok_or(OUT_OF_RANGE)
    }
}

impl Subtract<Self> for Elapsed {
    type Output = Self;

    fn subtract(self, other: Self) -> Outcome<Self> {
        self.add(other.negated())
    }
}

macro_rules! ordered {
    ($([$($generics:tt)*] $left:ty, $right:ty => |$a:ident, $b:ident, $tolerance:pat_param| $order:expr;)*) => {$(
        impl<$($generics)*> Order<$right> for $left {
            fn order(&self, $b: &$right, $tolerance: Option<Amount>) -> Outcome<Option<Ordering>> {
                let $a = self;
                Ok($order)
            }
        }

        impl<$($generics)*> Equate<$right> for $left {
            fn equals(&self, other: &$right, tolerance: Option<Amount>) -> Outcome<bool> {
                Ok(self.order(other, tolerance)? == Some(Ordering::Equal))
            }
        }
    )*};
}
ordered! {
    [T: Moment] At<T>, At<T> => |a, b, _| Some(a.0.cmp(&b.0));
    [] Elapsed, Elapsed => |a, b, _| Some(a.exact()?.cmp(&b.exact()?));
    [] Elapsed, Amount => |a, b, tolerance| a.days()?.compare(*b, tolerance);
    [] Amount, Elapsed => |a, b, tolerance| a.compare(b.days()?, tolerance);
}

impl<T: Moment> Show for At<T> {
    fn show(&self) -> Option<String> {
        Some(self.0.to_string())
    }
}

impl Show for Elapsed {
    fn show(&self) -> Option<String> {
        Some(format!("{} days", self.days().ok()?))
    }
}

impl<T: Moment + Default> FromTerm<At<T>> for T {
    fn from_term(term: At<T>) -> Option<T> {
        Some(term.0)
    }
}

macro_rules! durations {
    ($($ty:ty => |$value:ident| $elapsed:expr;)*) => {$(
        impl Operand for $ty {
            type Term<'a> = Elapsed;

            fn term(&self) -> Option<Elapsed> {
                let $value = *self;
                Some($elapsed)
            }
        }
    )*};
}
durations!(std::time::Duration => |duration| Elapsed::nanos(duration.as_nanos() as i128););

impl FromTerm<Elapsed> for std::time::Duration {
    fn from_term(elapsed: Elapsed) -> Option<Self> {
        Some(Self::from_nanos(elapsed.exact().ok()?.try_into().ok()?))
    }
}

#[cfg(any(feature = "chrono", feature = "jiff", feature = "json-schema"))]
macro_rules! moments {
    ($($ty:ty),* => |$this:ident, $earlier:ident| $since:expr, |$by:ident| $shifted:expr) => {$(
        impl Moment for $ty {
            fn since(self, $earlier: Self) -> i128 {
                let $this = self;
                $since
            }

            fn shifted(self, $by: Elapsed) -> Option<Self> {
                let $this = self;
                $shifted
            }
        }

        impl Operand for $ty {
            type Term<'a> = At<Self>;

            fn term(&self) -> Option<At<Self>> {
                Some(At(*self))
            }
        }
    )*};
}

#[cfg(any(feature = "chrono", feature = "json-schema"))]
mod with_chrono {
    use chrono::{DateTime, Days, FixedOffset, Months, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Utc};

    use super::{At, Elapsed, FromTerm, Moment, Operand, SECOND};

    fn nanos(delta: TimeDelta) -> i128 {
        i128::from(delta.num_seconds()) * SECOND + i128::from(delta.subsec_nanos())
    }

    impl FromTerm<Elapsed> for TimeDelta {
        fn from_term(elapsed: Elapsed) -> Option<Self> {
            let nanos = elapsed.exact().ok()?;
            Self::new(nanos.div_euclid(SECOND).try_into().ok()?, nanos.rem_euclid(SECOND) as u32)
        }
    }

    durations! {
        TimeDelta => |delta| Elapsed::nanos(nanos(delta));
        Months => |months| Elapsed { months: months.as_u32().try_into().unwrap_or(i32::MAX), nanos: 0 };
        // `Days` has no getter.
        Days => |days| {
            let end = NaiveDate::MIN.checked_add_days(days).unwrap_or(NaiveDate::MAX);
            Elapsed::nanos(end.since(NaiveDate::MIN))
        };
    }

    moments!(NaiveDate, NaiveDateTime, DateTime<Utc>, DateTime<FixedOffset> =>
        |this, earlier| nanos(this.signed_duration_since(earlier)),
        |by| {
            let months = Months::new(by.months.unsigned_abs());
            let this = if by.months < 0 { this.checked_sub_months(months) } else { this.checked_add_months(months) };
            this?.checked_add_signed(TimeDelta::from_term(Elapsed::nanos(by.nanos))?)
        }
    );

    moments!(NaiveTime =>
        |this, earlier| nanos(this.signed_duration_since(earlier)),
        |by| {
            let (time, wrapped) = this.overflowing_add_signed(TimeDelta::from_term(by)?);
            (wrapped == 0).then_some(time)
        }
    );
}

#[cfg(feature = "jiff")]
mod with_jiff {
    use jiff::civil::{Date, DateTime, Time};
    use jiff::{SignedDuration, Span, Timestamp};

    use super::{At, Elapsed, FromTerm, Moment, Operand, SECOND};

    impl FromTerm<Elapsed> for SignedDuration {
        fn from_term(elapsed: Elapsed) -> Option<Self> {
            let nanos = elapsed.exact().ok()?;
            Some(Self::new((nanos / SECOND).try_into().ok()?, (nanos % SECOND) as i32))
        }
    }

    durations! {
        SignedDuration => |duration| Elapsed::nanos(duration.as_nanos());
        Span => |span| {
            let days = i128::from(span.get_weeks()) * 7 + i128::from(span.get_days());
            let minutes = (days * 24 + i128::from(span.get_hours())) * 60 + i128::from(span.get_minutes());
            let millis = (minutes * 60 + i128::from(span.get_seconds())) * 1000 + i128::from(span.get_milliseconds());
            let nanos = (millis * 1000 + i128::from(span.get_microseconds())) * 1000 + i128::from(span.get_nanoseconds());
            Elapsed { months: i32::from(span.get_years()) * 12 + span.get_months(), nanos }
        };
    }

    moments!(Date, DateTime, Time, Timestamp =>
        |this, earlier| this.duration_since(earlier).as_nanos(),
        |by| {
            let this = this.checked_add(Span::new().try_months(by.months).ok()?).ok()?;
            this.checked_add(SignedDuration::from_term(Elapsed::nanos(by.nanos))?).ok()
        }
    );
}
