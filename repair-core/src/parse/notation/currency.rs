//! The signs and codes of currencies.

/// Each code with the signs that may stand for it.
const CURRENCIES: [(&str, &[&str]); 30] = [
    ("USD", &["US$", "$", "＄"]),
    ("EUR", &["€"]),
    ("GBP", &["£", "￡"]),
    ("JPY", &["¥", "￥", "円"]),
    ("CNY", &["¥", "￥", "元"]),
    ("CHF", &["Fr."]),
    ("CAD", &["$"]),
    ("AUD", &["$"]),
    ("NZD", &["$"]),
    ("SGD", &["$"]),
    ("HKD", &["$"]),
    ("MXN", &["$"]),
    ("BRL", &["R$"]),
    ("INR", &["₹", "Rs.", "Rs"]),
    ("IDR", &["Rp.", "Rp"]),
    ("MYR", &["RM"]),
    ("KRW", &["₩", "원"]),
    ("RUB", &["₽"]),
    ("TRY", &["₺"]),
    ("UAH", &["₴"]),
    ("ILS", &["₪"]),
    ("PHP", &["₱"]),
    ("VND", &["₫"]),
    ("THB", &["฿"]),
    ("PLN", &["zł"]),
    ("CZK", &["Kč"]),
    ("HUF", &["Ft"]),
    ("SEK", &["kr"]),
    ("NOK", &["kr"]),
    ("DKK", &["kr"]),
];

/// Where these are written, a comma parts thousands.
const WITH_DECIMAL_POINT: [&str; 15] =
    ["$", "US$", "＄", "£", "￡", "¥", "￥", "円", "元", "₹", "Rs.", "Rs", "₩", "원", "฿"];

fn marks() -> impl Iterator<Item = &'static str> {
    CURRENCIES.iter().flat_map(|(code, signs)| signs.iter().chain([code])).copied()
}

pub(crate) fn is_currency(word: &str) -> bool {
    word.len() <= 4 && marks().any(|mark| mark == word)
}

/// `["£", "￡"]` for `GBP`, and nothing for a word that is no code.
pub(crate) fn signs_of(code: &str) -> &'static [&'static str] {
    CURRENCIES.iter().find(|(known, _)| known.eq_ignore_ascii_case(code)).map_or(&[], |(_, signs)| signs)
}

pub(crate) fn writes_decimal_point(mark: &str) -> bool {
    WITH_DECIMAL_POINT.contains(&mark)
}

/// The text before a sign or code that it ends in, with or without a space after it, and that mark.
pub(crate) fn currency_before(text: &str) -> Option<(&str, &'static str)> {
    let tight = text.strip_suffix([' ', '\u{a0}']).unwrap_or(text);
    let last = *tight.as_bytes().last().filter(|last| !last.is_ascii_digit() && !last.is_ascii_whitespace())?;
    let ends_in = |mark: &'static str| {
        let rest = tight.strip_suffix(mark)?;
        let is_in_word = mark.ends_with(|c: char| c.is_ascii_alphabetic() || c == '.')
            && rest.ends_with(|c: char| c.is_ascii_alphabetic());
        (!is_in_word).then_some((rest, mark))
    };
    marks().filter(|mark| mark.as_bytes().last() == Some(&last)).filter_map(ends_in).max_by_key(|(_, mark)| mark.len())
}

/// The text after a sign or code that it starts with, with or without a space before it, and that mark.
pub(crate) fn currency_after(text: &str) -> Option<(&str, &'static str)> {
    let tight = text.strip_prefix([' ', '\u{a0}']).unwrap_or(text);
    let first = *tight.as_bytes().first().filter(|first| !first.is_ascii_digit() && !first.is_ascii_whitespace())?;
    let starts_with = |mark: &'static str| {
        let rest = tight.strip_prefix(mark)?;
        let is_in_word = first.is_ascii_alphabetic() && rest.starts_with(|c: char| c.is_ascii_alphabetic());
        (!is_in_word).then_some((rest, mark))
    };
    marks().filter(|mark| mark.as_bytes()[0] == first).find_map(starts_with)
}
