//! The exact value of a number as written, however many digits it has.

use std::fmt;

/// `digits × 10^exponent`, with no zero at either end of the digits.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Numeral {
    negative: bool,
    digits: String,
    exponent: i64,
}

/// The length of the JSON number that `bytes` starts with.
#[inline(always)]
pub(crate) fn number_len(bytes: &[u8]) -> Option<usize> {
    let digits = |from: usize| {
        let mut end = from;
        while bytes.get(end).is_some_and(u8::is_ascii_digit) {
            end += 1;
        }
        (end > from).then_some(end)
    };
    let start = usize::from(bytes.first() == Some(&b'-'));
    let mut end = if bytes.get(start) == Some(&b'0') { start + 1 } else { digits(start)? };
    if bytes.get(end) == Some(&b'.') {
        end = digits(end + 1)?;
    }
    if let Some(b'e' | b'E') = bytes.get(end) {
        end = digits(end + 1 + usize::from(matches!(bytes.get(end + 1), Some(b'+' | b'-'))))?;
    }
    Some(end)
}

/// A number of at most 15 digits with no sign or exponent, as `(units, scale)` for `units / 10^scale`.
#[inline]
pub(crate) fn short_number(text: &[u8]) -> Option<(u64, usize)> {
    let (mut units, mut scale) = (0, 0);
    for (at, byte) in Some(text).filter(|text| text.len() <= 15)?.iter().enumerate() {
        match byte {
            b'0'..=b'9' => units = units * 10 + u64::from(byte - b'0'),
            b'.' => scale = text.len() - at - 1,
            _ => return None,
        }
    }
    Some((units, scale))
}

pub(crate) fn is_number(text: &str) -> bool {
    number_len(text.as_bytes()) == Some(text.len())
}

impl Numeral {
    /// `None` unless the text is a JSON number with an exponent of sane size.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        if !is_number(text) {
            return None;
        }
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let all = format!("{}{fraction}", whole.trim_start_matches('-'));
        let significant = all.trim_end_matches('0');
        let digits = significant.trim_start_matches('0').to_owned();
        if digits.is_empty() {
            return Some(Self { negative: false, digits, exponent: 0 });
        }
        let shift = (all.len() - significant.len()) as i64 - fraction.len() as i64;
        let exponent = i64::from(exponent.parse::<i32>().ok()?) + shift;
        Some(Self { negative: text.starts_with('-'), digits, exponent })
    }

    pub(crate) fn is_zero(&self) -> bool {
        self.digits.is_empty()
    }

    /// The digits of a whole number short enough for some Rust integer.
    pub(crate) fn to_integer(&self) -> Option<String> {
        let zeros = usize::try_from(self.exponent).ok().filter(|zeros| self.digits.len() + zeros <= 39)?;
        let sign = if self.negative { "-" } else { "" };
        Some(if self.is_zero() { "0".into() } else { format!("{sign}{}{}", self.digits, "0".repeat(zeros)) })
    }

    /// `(units, scale)`, for `units / 10^scale`.
    pub(crate) fn to_scaled(&self) -> Option<(i128, u32)> {
        if self.exponent >= 0 {
            return Some((self.to_integer()?.parse().ok()?, 0));
        }
        let units: i128 = self.digits.parse().ok()?;
        let scale = u32::try_from(-self.exponent).ok().filter(|scale| *scale <= 38)?;
        Some((if self.negative { -units } else { units }, scale))
    }
}

impl fmt::Display for Numeral {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}0{}e{}", if self.negative { "-" } else { "" }, self.digits, self.exponent)
    }
}

/// Whether an `f64` would change the number before its seventh decimal, as it does `98765432109876.57`. The last of
/// the many decimals of a third make no difference to anyone.
pub(crate) fn is_rounded_as_float(number: &str) -> bool {
    const EXACT_DIGITS: usize = 15;
    let decimals = number.split_once('.').map_or(0, |(_, decimals)| decimals.len());
    let is_changed = |float: f64| Numeral::parse(&float.to_string()) != Numeral::parse(number);
    number.len() > EXACT_DIGITS && decimals < 7 && number.parse().is_ok_and(is_changed)
}
