//! The one number type of cross rules: exact where it can be, with a known error where it cannot.

use std::cmp::Ordering;
use std::fmt;

use crate::model::rules::Number;

/// Below this, an `f64` tells every cent from the next.
const LARGEST_IN_CENTS: f64 = 7e13;

/// How many times their error bounds two floats may differ, to allow for values that were computed before.
const SLACK: f64 = 4.0;

#[derive(Clone, Copy, Debug)]
pub struct Amount {
    /// The exact value: of integers, decimals and floats that are whole cents, until it overflows.
    exact: Option<Ratio>,
    value: f64,
    /// A bound on the error of `value`.
    error: f64,
    has_float: bool,
}

/// The denominator is positive.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Ratio(i128, i128);

impl Ratio {
    #[inline]
    fn add(self, other: Self) -> Option<Self> {
        if self.1 == other.1 {
            return Some(Self(self.0.checked_add(other.0)?, self.1));
        }
        let shared = gcd(self.1, other.1);
        let sum = self.0.checked_mul(other.1 / shared)?.checked_add(other.0.checked_mul(self.1 / shared)?)?;
        Some(Self(sum, self.1.checked_mul(other.1 / shared)?))
    }

    fn mul(self, other: Self) -> Option<Self> {
        Some(Self(self.0.checked_mul(other.0)?, self.1.checked_mul(other.1)?))
    }

    fn inverse(self) -> Option<Self> {
        Some(Self(self.1 * self.0.signum(), self.0.checked_abs().filter(|size| *size != 0)?))
    }

    fn to_f64(self) -> f64 {
        self.0 as f64 / self.1 as f64
    }
}

fn gcd(a: i128, b: i128) -> i128 {
    if b == 0 { a } else { gcd(b, a % b) }
}

fn rounding(value: f64) -> f64 {
    value.abs() * (f64::EPSILON / 2.0)
}

impl From<Number> for Amount {
    #[inline(always)]
    fn from(number: Number) -> Self {
        let value = number.to_f64();
        let cents = || {
            let cents = (value * 100.0 + 0.5f64.copysign(value)) as i64;
            let is_whole = value.abs() < LARGEST_IN_CENTS && cents as f64 / 100.0 == value;
            is_whole.then_some(Ratio(cents.into(), 100))
        };
        let exact = number.ratio().map(|(units, per)| Ratio(units, per));
        Self { exact: exact.or_else(cents), value, error: rounding(value), has_float: exact.is_none() }
    }
}

impl Amount {
    pub(super) fn integer(value: i128) -> Self {
        Number::Integer(value).into()
    }

    #[inline]
    fn combine(self, other: Self, exact: impl FnOnce(Ratio, Ratio) -> Option<Ratio>, value: f64, error: f64) -> Self {
        let exact = self.exact.zip(other.exact).and_then(|(a, b)| exact(a, b));
        Self { exact, value, error: error + rounding(value), has_float: self.has_float || other.has_float }
    }

    #[inline]
    pub(super) fn plus(self, other: Self) -> Self {
        self.combine(other, Ratio::add, self.value + other.value, self.error + other.error)
    }

    #[inline]
    pub(super) fn negated(self) -> Self {
        let exact = self.exact.and_then(|ratio| Some(Ratio(ratio.0.checked_neg()?, ratio.1)));
        Self { exact, value: -self.value, ..self }
    }

    pub(super) fn times(self, other: Self) -> Self {
        let error = self.error * other.value.abs() + other.error * self.value.abs();
        self.combine(other, Ratio::mul, self.value * other.value, error)
    }

    /// `None` for a division by zero.
    pub(super) fn over(self, other: Self) -> Option<Self> {
        if other.compare(Self::integer(0), None) == Some(Ordering::Equal) {
            return None;
        }
        let value = self.value / other.value;
        let error = (self.error + other.error * value.abs()) / other.value.abs();
        Some(self.combine(other, |a, b| a.mul(b.inverse()?), value, error))
    }

    pub(super) fn remainder(self, other: Self) -> Option<Self> {
        Some(self.plus(self.over(other)?.whole(f64::trunc).times(other).negated()))
    }

    pub(super) fn magnitude(self) -> Self {
        if self.exact.map_or(self.value < 0.0, |ratio| ratio.0 < 0) { self.negated() } else { self }
    }

    /// A whole number, by `f64::floor` or one of its siblings.
    pub(super) fn whole(self, round: fn(f64) -> f64) -> Self {
        let Some(Ratio(units, per)) = self.exact else {
            // 2.9999999999999996 stands for 3, and must not be rounded down to 2.
            let half = (self.value * 2.0).round() / 2.0;
            let value = if (half - self.value).abs() <= SLACK * self.error { half } else { self.value };
            return Number::Float(round(value)).into();
        };
        // Rounding needs only the side of one half that the fraction is on.
        let rest = (units % per).abs();
        let stand_in = match rest.cmp(&(per - rest)) {
            _ if rest == 0 => 0.0,
            Ordering::Less => 0.25,
            Ordering::Equal => 0.5,
            Ordering::Greater => 0.75,
        };
        Self::integer(units / per + round(stand_in * units.signum() as f64) as i128)
    }

    /// `None` where NaN leaves no order.
    #[inline]
    pub(super) fn compare(self, other: Self, tolerance: Option<Self>) -> Option<Ordering> {
        let is_far_apart = (self.value - other.value).abs() > 1.0 + 2.0 * SLACK * (self.error + other.error);
        match (self.exact, other.exact) {
            (Some(a), Some(b)) if tolerance.is_none() && a == b => Some(Ordering::Equal),
            _ if tolerance.is_none() && is_far_apart => self.value.partial_cmp(&other.value),
            _ => self.compare_closely(other, tolerance),
        }
    }

    fn compare_closely(self, other: Self, tolerance: Option<Self>) -> Option<Ordering> {
        let difference = self.plus(other.negated());
        let near = |limit: Self| difference.magnitude().compare(limit, None).is_some_and(Ordering::is_le);
        if tolerance.is_some_and(near) {
            return Some(Ordering::Equal);
        }
        if let Some(exact) = difference.exact {
            // With floats, a difference far below a cent may be an artefact of reading them as cents.
            if exact.0 == 0 || !difference.has_float || exact.to_f64().abs() >= 0.005 {
                return Some(exact.0.cmp(&0));
            }
        }
        if difference.error.is_finite() && difference.value.abs() <= SLACK * difference.error {
            return Some(Ordering::Equal);
        }
        self.value.partial_cmp(&other.value)
    }

    pub(super) fn to_f64(self) -> f64 {
        self.exact.map_or(self.value, Ratio::to_f64)
    }

    /// Towards zero, as Rust's integer division and casts go.
    pub(super) fn to_i128(self) -> Option<i128> {
        match self.exact {
            Some(Ratio(units, per)) => Some(units / per),
            None => (self.value.abs() < 1e38).then(|| self.whole(f64::trunc).value as i128),
        }
    }

    #[cfg(feature = "rust_decimal")]
    pub(super) fn to_decimal(self) -> Option<rust_decimal::Decimal> {
        let whole = |value| rust_decimal::Decimal::try_from_i128_with_scale(value, 0).ok();
        let exact = self.exact.and_then(|Ratio(units, per)| whole(units)?.checked_div(whole(per)?));
        exact.or_else(|| self.value.try_into().ok())
    }
}

/// Without the noise digits of floating point: `14.99`, not `14.989999999999998`.
impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let number = match self.exact {
            Some(Ratio(units, per)) if units % per == 0 => Number::Integer(units / per),
            Some(ratio) => Number::Float(ratio.to_f64()),
            None => {
                let rounded = (0..17).filter_map(|digits| format!("{:.digits$e}", self.value).parse().ok());
                let mut near = rounded.filter(|short: &f64| (short - self.value).abs() <= self.error);
                Number::Float(near.next().unwrap_or(self.value))
            }
        };
        number.fmt(f)
    }
}
