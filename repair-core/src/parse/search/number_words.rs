//! Small numbers as English words.

use std::ops::Range;

const UP_TO_TWENTY: &str = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen \
                            fifteen sixteen seventeen eighteen nineteen twenty";
const TENS: [&str; 8] = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"];
const MAGNITUDES: [&str; 5] = ["hundred", "thousand", "million", "billion", "dozen"];

/// The word for a number below a hundred.
pub(super) fn in_words(number: usize) -> Option<String> {
    let small = |number| UP_TO_TWENTY.split(' ').nth(number);
    if let Some(word) = small(number) {
        return Some(word.to_owned());
    }
    let tens = TENS.get(number / 10 - 2)?;
    Some(if number.is_multiple_of(10) { (*tens).to_owned() } else { format!("{tens}-{}", small(number % 10)?) })
}

/// The number that one word names.
pub(crate) fn number_named(word: &str) -> Option<usize> {
    let is_it = |known: &str| known.eq_ignore_ascii_case(word);
    UP_TO_TWENTY.split(' ').position(is_it).or_else(|| Some(10 * (2 + TENS.into_iter().position(is_it)?)))
}

/// For "3 years" or "three years": the other of the two, and "three (3) years".
pub(super) fn other_spellings(value: &str) -> Vec<String> {
    let mut start = 0;
    for piece in value.split(' ').take(8) {
        let number = piece.parse().ok().or_else(|| number_named(piece));
        if let Some((number, word)) = number.and_then(|number| Some((number, in_words(number)?))) {
            let spellings = [format!("{word} ({number})"), format!("{number} ({word})"), number.to_string(), word];
            let with = |spelling| format!("{}{spelling}{}", &value[..start], &value[start + piece.len()..]);
            return spellings.into_iter().filter(|spelling| spelling != piece).map(with).collect();
        }
        start += piece.len() + 1;
    }
    Vec::new()
}

/// "one" in "twenty-one" and "two" in "two hundred" are not the numbers 1 and 2.
pub(super) fn is_in_longer_numeral(text: &str, word: &Range<usize>) -> bool {
    let is_gap = |c: char| c.is_whitespace() || c == '-';
    let is_not_letter = |c: char| !c.is_alphabetic();
    let before = text[..word.start].trim_end_matches(is_gap).rsplit(is_not_letter).next().unwrap_or_default();
    let after = text[word.end..].trim_start_matches(is_gap).split(is_not_letter).next().unwrap_or_default();
    let is_among = |word: &str, known: &[&str]| known.iter().any(|known| word.eq_ignore_ascii_case(known));
    let is_unit = |word: &str| UP_TO_TWENTY.split(' ').skip(1).take(9).any(|unit| word.eq_ignore_ascii_case(unit));
    let own = &text[word.clone()];
    let first = own.split(is_not_letter).next().unwrap_or_default();
    is_among(after, &MAGNITUDES)
        || is_among(before, &MAGNITUDES)
        || is_among(before, &TENS) && is_unit(first)
        || is_among(own, &TENS) && is_unit(after)
}
