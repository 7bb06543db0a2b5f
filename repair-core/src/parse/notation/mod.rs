//! Dates, times and money as people write them. A reply and a document are read by the same rules.

mod currency;
mod cursor;
mod dates;
mod months;
mod times;

pub(crate) use self::currency::{currency_after, currency_before, is_currency, signs_of, writes_decimal_point};
pub(crate) use self::cursor::{digit, is_digit};
pub(crate) use self::dates::{WrittenDate, dates_in};
pub(crate) use self::times::{WrittenTime, times_in};
