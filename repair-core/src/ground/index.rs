//! Finds a value in the input text, as a whole word or a whole number.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::rules::{Number, Scalar, numbers_in};

const NUMBER_WORDS: [&str; 21] = [
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
    "thirteen",
    "fourteen",
    "fifteen",
    "sixteen",
    "seventeen",
    "eighteen",
    "nineteen",
    "twenty",
];
const TENS: [&str; 8] = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"];
const MAGNITUDES: [&str; 5] = ["hundred", "thousand", "million", "billion", "dozen"];

/// Scripts without spaces between words, where any character may start or end one.
static UNSPACED: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー]").ok()
});

/// A word, a number or a single other character, with case and Unicode form folded away.
#[derive(Debug)]
struct Token {
    text: String,
    span: Range<usize>,
}

/// The input, indexed once so that a look-up does not scan it.
#[derive(Debug)]
pub(crate) struct Index {
    tokens: Vec<Token>,
    starts: HashMap<String, Vec<usize>>,
    numbers: HashMap<String, Range<usize>>,
}

impl Index {
    pub(crate) fn new(input: &str) -> Self {
        let tokens = tokenize(input);
        let mut starts = HashMap::<_, Vec<_>>::new();
        let mut numbers = HashMap::new();
        for (index, token) in tokens.iter().enumerate() {
            starts.entry(token.text.clone()).or_default().push(index);
            for (number, span) in numbers_at(&tokens, index, input) {
                numbers.entry(key(number)).or_insert(span);
            }
        }
        Self { tokens, starts, numbers }
    }

    /// The bytes of the input where the value first stands.
    pub(crate) fn find(&self, value: &Scalar<'_>) -> Option<Range<usize>> {
        match value {
            Scalar::Number(number) => self.numbers.get(&key(*number)).cloned(),
            Scalar::Text(text) => self.find_words(&tokenize(text)),
            Scalar::Null | Scalar::Bool(_) => None,
        }
    }

    /// Like `find`, for a name such as `coffee_shop` or `CoffeeShop`, whose words the text may join in any way.
    pub(crate) fn find_name(&self, name: &str) -> Option<Range<usize>> {
        let words = words_of(name);
        let spellings = [name.to_owned(), words.join(" "), words.join("-"), words.concat()];
        spellings.iter().find_map(|spelling| self.find_words(&tokenize(spelling)))
    }

    fn find_words(&self, words: &[Token]) -> Option<Range<usize>> {
        let places = |word: &Token| self.starts.get(&word.text).map_or(&[][..], Vec::as_slice);
        let (offset, rarest) = words.iter().enumerate().min_by_key(|(_, word)| places(word).len())?;
        places(rarest).iter().find_map(|place| {
            let found = self.tokens.get(place.checked_sub(offset)?..)?.get(..words.len())?;
            let same = found.iter().zip(words).all(|(a, b)| a.text == b.text);
            same.then(|| found[0].span.start..found[found.len() - 1].span.end)
        })
    }
}

/// The lower-case words of a name in any case convention.
pub(crate) fn words_of(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut after_lower = false;
    for c in name.chars() {
        if after_lower && c.is_uppercase() {
            spaced.push(' ');
        }
        spaced.extend(c.to_lowercase());
        after_lower = c.is_lowercase();
    }
    spaced.split([' ', '_', '-']).filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

fn key(number: Number) -> String {
    let text = number.to_string();
    Number::parse(&text).map_or(text, |number| number.to_string())
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Letter,
    Digit,
    Single,
}

fn is_unspaced(c: char) -> bool {
    !c.is_ascii() && UNSPACED.as_ref().is_some_and(|set| set.is_match(c.encode_utf8(&mut [0; 4])))
}

/// A decimal digit of a common script, in ASCII. `²` and `½` are none.
fn digit(c: char) -> Option<char> {
    const ZEROS: [char; 7] = ['0', '０', '٠', '۰', '०', '০', '๐'];
    ZEROS.into_iter().find_map(|zero| char::from_digit(u32::from(c).checked_sub(zero.into())?, 10))
}

/// Whether normalization joins it to the character before: a mark, the rest of a Hangul syllable, a voicing mark.
fn is_joining(c: char) -> bool {
    is_combining_mark(c) || matches!(c, '\u{1160}'..='\u{11ff}' | '\u{ff9e}' | '\u{ff9f}')
}

fn tokenize(text: &str) -> Vec<Token> {
    let mut spans: Vec<Range<usize>> = Vec::new();
    let mut open = None;
    for (at, c) in text.char_indices() {
        let end = at + c.len_utf8();
        let inside_number = matches!(c, '.' | ',' | '\'' | '’' | '\u{a0}' | '\u{202f}')
            && open == Some(Class::Digit)
            && text[end..].starts_with(|c| digit(c).is_some());
        let class = match c {
            // Soft hyphens and zero-width characters.
            '\u{ad}' | '\u{200b}'..='\u{200d}' | '\u{feff}' => continue,
            _ if inside_number || digit(c).is_some() => Some(Class::Digit),
            _ if c.is_whitespace() => None,
            _ if is_joining(c) && open.is_some() => open,
            _ if c.is_alphabetic() && !is_unspaced(c) => Some(Class::Letter),
            _ => Some(Class::Single),
        };
        match (class, spans.last_mut()) {
            (None, _) => {}
            (_, Some(last)) if class == open && (class != Some(Class::Single) || is_joining(c)) => last.end = end,
            _ => spans.push(at..end),
        }
        open = class;
    }
    spans.into_iter().map(|span| Token { text: fold(&text[span.clone()]), span }).collect()
}

fn fold(text: &str) -> String {
    let plain = |c| match c {
        '‘' | '’' | 'ʼ' => Some('\''),
        '“' | '”' | '„' | '«' | '»' => Some('"'),
        '‐'..='―' | '−' => Some('-'),
        'ё' => Some('е'),
        // The last is the dot that `İ` leaves in lower case.
        '\u{ad}' | '\u{200b}'..='\u{200d}' | '\u{feff}' | '\u{307}' => None,
        other => Some(digit(other).unwrap_or(other)),
    };
    // Through upper case, so that `ß` meets `ss` and both sigmas meet.
    text.nfkc().flat_map(char::to_uppercase).flat_map(char::to_lowercase).filter_map(plain).collect()
}

/// Every number that the token at `index` can be read to start.
fn numbers_at(tokens: &[Token], index: usize, input: &str) -> Vec<(Number, Range<usize>)> {
    let token = &tokens[index];
    if let Some(value) = NUMBER_WORDS.iter().position(|word| *word == token.text) {
        let alone = !in_longer_numeral(tokens, index);
        return alone.then(|| (Number::Integer(value as i128), token.span.clone())).into_iter().collect();
    }
    if !input[token.span.clone()].starts_with(|c| digit(c).is_some()) {
        return Vec::new();
    }
    // "1 234,50" may be one number or two, so both readings count.
    let continues = |pair: &&[Token]| {
        let digits = pair[1].text.bytes().take_while(u8::is_ascii_digit).count();
        &input[pair[0].span.end..pair[1].span.start] == " " && digits == 3
    };
    let groups = tokens[index..].windows(2).take(5).take_while(continues).count();

    let mut found = Vec::new();
    for (sign, last) in signs(tokens, index, input).into_iter().flat_map(|sign| [(sign, index), (sign, index + groups)])
    {
        let digits = tokens[index..=last].iter().map(|token| token.text.as_str()).collect::<Vec<_>>().join(" ");
        let (text, start) = match sign {
            Some(sign) if sign.text == "-" => (format!("-{digits}"), sign.span.start),
            Some(sign) if sign.text == "." => (format!("0.{digits}"), sign.span.start),
            _ => (digits, token.span.start),
        };
        let span = start..tokens[last].span.end;
        let unpadded = text.trim_start_matches('0');
        let padded = unpadded.len() < text.len() && unpadded.starts_with(|c: char| c.is_ascii_digit());
        let readings = numbers_in(if padded { unpadded } else { &text });
        found.extend(readings.iter().filter_map(|reading| Some((Number::parse(reading)?, span.clone()))));
    }
    // "10,20,30" is no number, so it is a list.
    if found.is_empty() && token.text.len() == token.span.len() {
        let mut start = token.span.start;
        for part in token.text.split(',') {
            found.extend(Number::parse(part).map(|number| (number, start..start + part.len())));
            start += part.len() + 1;
        }
    }
    found
}

/// The token that may be the number's sign or leading point, for each way to read it.
fn signs<'a>(tokens: &'a [Token], index: usize, input: &str) -> Vec<Option<&'a Token>> {
    let touching = |at: usize| at.checked_sub(1).filter(|before| tokens[*before].span.end == tokens[at].span.start);
    let is_currency = |at: &usize| ["$", "€", "£", "¥"].contains(&tokens[*at].text.as_str());
    let before_currency = touching(index).filter(is_currency).and_then(touching).filter(|at| tokens[*at].text == "-");
    let Some(sign) = before_currency.or(touching(index)).map(|at| &tokens[at]) else { return vec![None] };
    match input[..sign.span.start].chars().next_back() {
        // Without spaces between words, a dash and a minus look the same.
        Some(c) if is_unspaced(c) && sign.text == "-" => vec![None, Some(sign)],
        Some(c) if c.is_alphanumeric() => vec![None],
        _ => vec![Some(sign)],
    }
}

/// "one" in "twenty-one" and "two" in "two hundred" are not the numbers 1 and 2.
fn in_longer_numeral(tokens: &[Token], index: usize) -> bool {
    let word = |token: &&Token| token.text != "-";
    let before = tokens[..index].iter().rev().take(2).find(word).map_or("", |token| &token.text);
    let after = tokens[index + 1..].iter().take(2).find(word).map_or("", |token| &token.text);
    let is_unit = |word: &str| NUMBER_WORDS[1..10].contains(&word);
    let this = tokens[index].text.as_str();
    MAGNITUDES.contains(&after)
        || MAGNITUDES.contains(&before)
        || TENS.contains(&before) && is_unit(this)
        || this == "twenty" && is_unit(after)
}
