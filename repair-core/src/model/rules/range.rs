use std::fmt;

use super::Number;
use crate::model::issue::{Code, Issue};

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Bound {
    Open,
    Inclusive(Number),
    Exclusive(Number),
}

impl Bound {
    fn number(self) -> Option<Number> {
        match self {
            Self::Open => None,
            Self::Inclusive(number) | Self::Exclusive(number) => Some(number),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Range {
    pub low: Bound,
    pub high: Bound,
}

impl Range {
    pub(crate) const ANY: Self = Self { low: Bound::Open, high: Bound::Open };
    pub(crate) const UNIT: Self = Self::between(Number::Integer(0), Number::Integer(1));

    pub(crate) const fn between(low: Number, high: Number) -> Self {
        Self { low: Bound::Inclusive(low), high: Bound::Inclusive(high) }
    }

    /// NaN is in no range that has a bound.
    #[inline(always)]
    pub(crate) fn contains(&self, number: Number) -> bool {
        let above = match self.low {
            Bound::Open => true,
            Bound::Inclusive(low) => number >= low,
            Bound::Exclusive(low) => number > low,
        };
        above
            && match self.high {
                Bound::Open => true,
                Bound::Inclusive(high) => number <= high,
                Bound::Exclusive(high) => number < high,
            }
    }

    #[inline(always)]
    pub(crate) fn breach(&self, noun: &str, number: Number) -> Option<Issue> {
        if self.contains(number) { None } else { Some(Outside { range: *self, number }.issue(noun)) }
    }

    pub(crate) fn intersect(self, other: Self) -> Self {
        let tighter = |ours: Bound, theirs: Bound, side: Self| match theirs.number() {
            Some(number) if side.contains(number) => theirs,
            _ => ours,
        };
        Self {
            low: tighter(self.low, other.low, Self { high: Bound::Open, ..self }),
            high: tighter(self.high, other.high, Self { low: Bound::Open, ..self }),
        }
    }
}

/// Copies for the cold path. References would keep the compiler from folding constant bounds into the comparison.
struct Outside {
    range: Range,
    number: Number,
}

impl Outside {
    #[cold]
    #[inline(never)]
    fn issue(&self, noun: &str) -> Issue {
        Issue::expected(Code::Range, format_args!("{noun} {}", self.range), self.number.to_string())
    }
}

/// Words that follow "a number": `from 0 to 120`, `of at least 1`, `above 0 and at most 1`.
impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.low, self.high) {
            (Bound::Inclusive(low), Bound::Inclusive(high)) => return write!(f, "from {low} to {high}"),
            (Bound::Inclusive(low), _) => write!(f, "of at least {low}")?,
            (Bound::Exclusive(low), _) => write!(f, "above {low}")?,
            (Bound::Open, _) => {}
        }
        match (self.low, self.high) {
            (_, Bound::Open) => Ok(()),
            (Bound::Open, Bound::Inclusive(high)) => write!(f, "of at most {high}"),
            (Bound::Open, Bound::Exclusive(high)) => write!(f, "below {high}"),
            (_, Bound::Inclusive(high)) => write!(f, " and at most {high}"),
            (_, Bound::Exclusive(high)) => write!(f, " and below {high}"),
        }
    }
}

/// Lets the compiler order two bounds of any number types.
#[derive(Debug)]
pub struct Constant<T>(pub T);

macro_rules! constants {
    ($($ty:ty)*) => {$(
        impl Constant<$ty> {
            pub const fn approximate(self) -> f64 {
                self.0 as f64
            }
        }
    )*};
}
constants!(f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);

#[cfg(feature = "rust_decimal")]
impl Constant<rust_decimal::Decimal> {
    pub const fn approximate(self) -> f64 {
        self.0.mantissa() as f64 / 10i128.pow(self.0.scale()) as f64
    }
}
