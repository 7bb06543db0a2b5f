use std::cmp::Ordering;
use std::fmt;

use crate::model::json::Numeral;

/// A number of any Rust type, so that a bound and a field need not share one.
#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Number {
    Integer(i128),
    Float(f64),
    /// `units / 10^scale`.
    Decimal {
        units: i128,
        scale: u32,
    },
}

impl Number {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        match Numeral::parse(text).and_then(|numeral| numeral.to_scaled()) {
            Some((units, 0)) => Some(Self::Integer(units)),
            Some((units, scale)) => Some(Self::Decimal { units, scale }),
            None => text.parse().ok().map(Self::Float),
        }
    }

    /// Through the shortest digits, so that `0.1f32` is a tenth and not 0.10000000149.
    pub(crate) fn from_f32(value: f32) -> Self {
        Self::Float(value.to_string().parse().unwrap_or(f64::from(value)))
    }

    #[inline]
    pub(crate) fn to_f64(self) -> f64 {
        match self {
            // The narrow conversion is one instruction, the wide one a library call.
            Self::Integer(value) => i64::try_from(value).map_or_else(|_| wide_to_f64(value, 0), |value| value as f64),
            Self::Float(value) => value,
            Self::Decimal { units, scale } => wide_to_f64(units, scale),
        }
    }

    /// `(numerator, denominator)`, unless this is a float.
    pub(crate) fn ratio(self) -> Option<(i128, i128)> {
        match self {
            Self::Integer(value) => Some((value, 1)),
            Self::Decimal { units, scale } => Some((units, 10i128.checked_pow(scale)?)),
            Self::Float(_) => None,
        }
    }

    fn compare_decimals(self, other: Self) -> Option<Ordering> {
        let ((a, b), (c, d)) = (self.ratio()?, other.ratio()?);
        // Both denominators are powers of ten, and the fractions are below the larger.
        let common = b.max(d);
        Some((a / b, a % b * (common / b)).cmp(&(c / d, c % d * (common / d))))
    }
}

#[cold]
fn wide_to_f64(units: i128, scale: u32) -> f64 {
    format!("{units}e-{scale}").parse().unwrap_or(f64::NAN)
}

impl PartialOrd for Number {
    #[inline(always)]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        match (*self, *other) {
            (Self::Integer(a), Self::Integer(b)) => Some(a.cmp(&b)),
            (Self::Float(_), _) | (_, Self::Float(_)) => self.to_f64().partial_cmp(&other.to_f64()),
            (a, b) => a.compare_decimals(b),
        }
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Integer(units) | Self::Decimal { units, scale: 0 } => write!(f, "{units}"),
            Self::Float(value) if value != 0.0 && !(1e-7..1e21).contains(&value.abs()) => write!(f, "{value:e}"),
            Self::Float(value) => write!(f, "{value}"),
            Self::Decimal { units, scale } => {
                let digits = format!("{:0width$}", units.unsigned_abs(), width = scale as usize + 1);
                let (whole, fraction) = digits.split_at(digits.len() - scale as usize);
                write!(f, "{}{whole}.{fraction}", if units < 0 { "-" } else { "" })
            }
        }
    }
}

impl From<Number> for String {
    fn from(number: Number) -> Self {
        number.to_string()
    }
}

impl TryFrom<String> for Number {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Self::parse(&text).ok_or("not a number")
    }
}

/// A type that is always a number.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a number", label = "write an integer, a float or a decimal")]
pub trait ToNumber: Copy {
    /// What a message calls it.
    const NOUN: &'static str = "an integer";
    fn to_number(self) -> Number;
}

macro_rules! integers {
    ($($ty:ty)*) => {$(
        impl ToNumber for $ty {
            #[inline]
            fn to_number(self) -> Number {
                i128::try_from(self).map_or(Number::Float(self as f64), Number::Integer)
            }
        }

        impl ToNumber for std::num::NonZero<$ty> {
            fn to_number(self) -> Number {
                self.get().to_number()
            }
        }
    )*};
}
integers!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);

impl ToNumber for f64 {
    const NOUN: &'static str = "a number";

    #[inline]
    fn to_number(self) -> Number {
        Number::Float(self)
    }
}

impl ToNumber for f32 {
    const NOUN: &'static str = "a number";

    fn to_number(self) -> Number {
        Number::from_f32(self)
    }
}

#[cfg(feature = "rust_decimal")]
impl ToNumber for rust_decimal::Decimal {
    const NOUN: &'static str = "a number";

    fn to_number(self) -> Number {
        Number::Decimal { units: self.mantissa(), scale: self.scale() }
    }
}

/// Calls a macro with every type that implements [`ToNumber`].
macro_rules! for_numbers {
    ($apply:ident) => {
        for_numbers!(@integers $apply i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);
        $apply!(f32);
        $apply!(f64);
        #[cfg(feature = "rust_decimal")]
        $apply!(rust_decimal::Decimal);
    };
    (@integers $apply:ident $($ty:ident)*) => {$(
        $apply!($ty);
        $apply!(std::num::NonZero<$ty>);
    )*};
}
pub(crate) use for_numbers;
