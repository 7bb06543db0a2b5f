//! Numbers as people write them: `1,234.50`, `1.234,50`, `1 234,50`, `12,5`.

use crate::model::json::is_number;

const GROUP_MARKS: [char; 9] = [',', '.', ' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’', '_'];

/// Every JSON number that the text can mean: none, one, or two for `1,234` and `1.234`.
///
/// Of two, the first is the English reading.
pub(crate) fn numbers_in(text: &str) -> Vec<String> {
    let (sign, digits) = match text.strip_prefix(['-', '−']) {
        Some(digits) => ("-", digits),
        None => ("", text.strip_prefix('+').unwrap_or(text)),
    };
    let mut readings: Vec<_> = ['.', ','].into_iter().filter_map(|point| with_point(digits, point)).collect();
    readings.dedup();
    if readings.is_empty() && is_number(digits) && !digits.starts_with('-') {
        readings.push(digits.to_owned());
    }
    readings.into_iter().map(|reading| format!("{sign}{reading}")).collect()
}

fn with_point(text: &str, point: char) -> Option<String> {
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let (whole, fraction) = match text.split_once(point) {
        Some((whole, fraction)) if is_digits(fraction) => (whole, format!(".{fraction}")),
        Some((whole, "")) if point == '.' && !whole.is_empty() => (whole, String::new()),
        Some(_) => return None,
        None => (text, String::new()),
    };
    if whole.is_empty() && point == '.' && !fraction.is_empty() {
        return Some(format!("0{fraction}"));
    }
    let mark = whole.chars().find(|c| GROUP_MARKS.contains(c));
    let groups: Vec<_> = whole.split(|c| Some(c) == mark).collect();
    let grouped_well = match groups.as_slice() {
        [first, middle @ .., last] => {
            let all_of = |size| middle.iter().all(|group| group.len() == size) && first.len() <= size;
            // India groups by two above the thousands.
            last.len() == 3 && !first.starts_with('0') && (all_of(3) || all_of(2) && mark == Some(','))
        }
        _ => whole == "0" || !whole.starts_with('0'),
    };
    (grouped_well && groups.iter().all(|group| is_digits(group))).then(|| groups.concat() + &fraction)
}
