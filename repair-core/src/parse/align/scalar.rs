//! Numbers, strings, booleans and enum words: converted exactly, or not at all.

use unicode_normalization::UnicodeNormalization;

use super::date::{self, Conventions, Spelling};
use super::{Aligner, describe};
use crate::model::issue::{Code, FixKind, Issue};
use crate::model::json::{Numeral, is_number};
use crate::model::rules::numbers_in;
use crate::model::schema::{Id, Kind, Name, Word, nearest_words};
use crate::parse::notation::{currency_after, currency_before, writes_decimal_point};
use crate::parse::read::Value;
use crate::util::text::LISTED_CHOICES;

const NONE_WORDS: [&str; 7] = ["", "null", "none", "nil", "n/a", "na", "undefined"];
/// The largest mantissa and scale of a `rust_decimal::Decimal`.
const DECIMAL_LIMITS: (u128, u32) = ((1 << 96) - 1, 28);

pub(crate) fn is_none_word(text: &str) -> bool {
    NONE_WORDS.iter().any(|word| text.trim().eq_ignore_ascii_case(word))
}

impl Aligner<'_, '_> {
    pub(super) fn scalar(&mut self, value: Value, id: Id, outer: Id) -> Value {
        let kind = &self.shape[id].kind;
        let text = match value {
            _ if self.is_plain_scalar(value, kind) => return self.accepted(value),
            Value::Null if matches!(kind, Kind::Null) => return self.accepted(value),
            Value::String(text) | Value::Number(text) | Value::Word(text) => self.tree.text(text).to_owned(),
            _ => return self.mismatch(value, outer),
        };
        match kind {
            Kind::Integer { min, max } => self.integer(value, &text, (*min, *max), id, outer),
            Kind::Float { .. } | Kind::Decimal => self.fraction(value, &text, kind, outer),
            Kind::Text { format } => self.text(value, &text, format.as_deref(), outer),
            Kind::Words(words) => self.word(value, &text, words, outer),
            Kind::Bool => match text.trim().to_ascii_lowercase().as_str() {
                "true" | "yes" | "1" => self.mended(FixKind::Converted, Value::True),
                "false" | "no" | "0" => self.mended(FixKind::Converted, Value::False),
                _ => self.mismatch(value, outer),
            },
            _ => self.mismatch(value, outer),
        }
    }

    fn readings(&self, value: Value, text: &str) -> Vec<String> {
        if matches!(value, Value::Number(_)) {
            return vec![text.to_owned()];
        }
        self.locale.numbers_in(&narrowed(text.trim()))
    }

    fn mark_of_input(&self) -> Option<char> {
        self.input?.decimal_mark(self.locale)
    }

    fn accepted(&mut self, value: Value) -> Value {
        self.score.matched += 1;
        value
    }

    fn refuse(&mut self, value: Value, wanted: impl FnOnce() -> String) -> Value {
        self.reject(Some(value), |_, tree| Issue::expected(Code::Type, wanted(), describe(tree, value)))
    }

    /// The readings stand with the value, since they must be withheld wherever it is.
    fn undecided(&mut self, value: Value, wanted: &str, first: &str, second: &str) -> Value {
        self.reject(Some(value), |_, tree| {
            Issue::expected(
                Code::Type,
                wanted,
                format!("{}, which could be {first} or {second}", describe(tree, value)),
            )
        })
    }

    fn integer(&mut self, value: Value, text: &str, (min, max): (i128, u128), id: Id, outer: Id) -> Value {
        // Bare `25.000` is a JSON number, and also how much of the world writes thousands.
        let has_marks = text.contains('.') && numbers_in(text).len() == 2;
        let readings = if has_marks { self.locale.numbers_in(text) } else { self.readings(value, text) };
        let numeral = match &readings[..] {
            [only] => Numeral::parse(only),
            // To an integer, "1,234" has one reading; "1.000" still has two.
            [english, _] if text.contains(',') => Numeral::parse(english),
            [first, second] => match self.mark_of_input() {
                Some('.') => Numeral::parse(first),
                Some(_) => Numeral::parse(second),
                None => return self.undecided(value, "an integer without quotes or thousands marks", first, second),
            },
            _ => None,
        };
        let Some(digits) = numeral.and_then(|numeral| numeral.to_integer()) else { return self.mismatch(value, outer) };
        let in_range = match digits.parse::<i128>() {
            Ok(number) if number < 0 => number >= min,
            _ => digits.parse::<u128>().is_ok_and(|number| number <= max),
        };
        let node = &self.shape[id];
        match value {
            _ if !in_range => self.refuse(value, || node.integers_within(min, max)),
            Value::Number(_) if digits == text => self.accepted(value),
            _ => {
                let digits = self.tree.add_text(&digits);
                self.mended(FixKind::Converted, Value::Number(digits))
            }
        }
    }

    fn fraction(&mut self, value: Value, text: &str, kind: &Kind, outer: Id) -> Value {
        let (bare, currency) = without_currency(text.trim());
        let readings = self.readings(value, &bare);
        let number = match &readings[..] {
            [only] => only,
            [english, _] if is_number(bare.trim()) && currency.is_none_or(writes_decimal_point) => english,
            [first, second] => match self.mark_of_input() {
                Some('.') => first,
                Some(_) => second,
                None => return self.undecided(value, "a number without quotes or thousands marks", first, second),
            },
            _ => return self.mismatch(value, outer),
        };
        let numeral = Numeral::parse(number);
        let is_held =
            |float: f64| float.is_finite() && (float != 0.0 || numeral.as_ref().is_some_and(Numeral::is_zero));
        let fitted = match kind {
            Kind::Float { single: true } => {
                number.parse::<f32>().is_ok_and(|float| is_held(float.into())).then(|| number.clone())
            }
            Kind::Float { .. } => number.parse().is_ok_and(is_held).then(|| number.clone()),
            _ => numeral.as_ref().and_then(|numeral| decimal_digits(number, numeral)),
        };
        let Some(digits) = fitted else {
            return self.refuse(value, || "a number within the range and precision of its type".into());
        };
        let is_respelt = self.locale.decimal_mark == Some(',') && digits != text;
        let could_be_misread = self.locale.decimal_mark == Some(',') && numbers_in(&digits).len() == 2;
        let digits = if could_be_misread { self.tree.add_numeral(&digits) } else { self.tree.add_text(&digits) };
        // A decimal is decoded from a string, so that no digit passes through a float.
        let (fitted, is_as_sent) = match (kind, value) {
            (Kind::Decimal, Value::String(_)) => {
                (Value::String(digits), is_number(text) && !text.contains(['e', 'E']) && !is_respelt)
            }
            (Kind::Decimal, _) => (Value::String(digits), matches!(value, Value::Number(_))),
            _ => (Value::Number(digits), matches!(value, Value::Number(_))),
        };
        if is_as_sent { self.accepted(fitted) } else { self.mended(FixKind::Converted, fitted) }
    }

    fn text(&mut self, value: Value, text: &str, format: Option<&str>, outer: Id) -> Value {
        let is_digits = text.trim_start_matches(['+', '-']).starts_with(|c: char| c.is_ascii_digit());
        let order = || self.input.map_or(self.locale.day_order, |input| input.day_order(self.locale));
        let conventions = Conventions { order: &order, may_lack_offset: !self.shape.is_derived };
        let respelt = match (format.map_or(Spelling::AsSent, |format| date::read(text, format, conventions)), value) {
            (Spelling::AsSent, Value::String(_)) => return self.accepted(value),
            (Spelling::AsSent, _) if is_digits => text.to_owned(),
            (Spelling::Respelt(text), _) => text,
            (Spelling::NoSuchDay, _) => return self.refuse(value, || "a date that exists, as YYYY-MM-DD".into()),
            (Spelling::Two(first, second), _) => {
                return self.undecided(value, "a date as YYYY-MM-DD", &first.to_string(), &second.to_string());
            }
            _ => return self.mismatch(value, outer),
        };
        let text = self.tree.add_text(&respelt);
        self.mended(FixKind::Converted, Value::String(text))
    }

    fn word(&mut self, value: Value, text: &str, words: &[Word], outer: Id) -> Value {
        let index =
            find_word(words, text).filter(|index| !(words[*index].takes_unknown && matches!(value, Value::Word(_))));
        let Some(index) = index else {
            return self.reject(Some(value), |shape, tree| {
                let got = describe(tree, value);
                if words.len() <= LISTED_CHOICES + 1 {
                    return Issue::expected(Code::UnknownVariant, shape.expects(outer), got);
                }
                // The nearest words give the value away, so they are withheld with it.
                let got = format!("{got}, which is nearest to {}", nearest_words(words, text));
                Issue::expected(Code::UnknownVariant, format!("one of the {} allowed values", words.len()), got)
            });
        };
        let text = self.tree.add_text(&words[index].name.text);
        self.mended(FixKind::VariantMatched, Value::String(text))
    }

    /// Whether the value is a word for nothing, which the type inside the `Option` could not mean as it is.
    #[inline]
    pub(super) fn means_none(&self, value: Value, inner: Id) -> bool {
        let (Value::String(text) | Value::Word(text)) = value else { return false };
        let text = self.tree.text(text);
        let holds = |kind: &&Kind| match kind {
            Kind::Any | Kind::Text { format: None } => matches!(value, Value::String(_)),
            Kind::Words(words) => {
                Name::find(words.iter().map(|word| &word.name), &text.replace('/', "")).is_some()
                    || words.iter().any(|word| word.name.text.eq_ignore_ascii_case(text))
            }
            _ => false,
        };
        text.len() < 12 && is_none_word(text) && !self.shape.alternatives(inner).iter().any(holds)
    }
}

pub(super) fn find_word(words: &[Word], text: &str) -> Option<usize> {
    let find = |text| Name::find(words.iter().map(|word| &word.name), text);
    find(text).or_else(|| {
        let other = words.iter().position(|word| word.takes_unknown)?;
        // "Billing." is no other word.
        Some(find(text.trim_matches(|c: char| c.is_whitespace() || ".,;!*`\"'。".contains(c))).unwrap_or(other))
    })
}

/// With full-width forms as ASCII. Folding all compatible forms would also make 102 of "10²".
pub(super) fn narrowed(text: &str) -> String {
    text.chars().map(|c| if ('！'..='～').contains(&c) { c.nfkc().next().unwrap_or(c) } else { c }).collect()
}

/// `-5` and `$` for `-$5`, and likewise for `EUR 5` and `5 €`.
fn without_currency(text: &str) -> (String, Option<&'static str>) {
    let (sign, rest) = text.strip_prefix('-').map_or(("", text), |rest| ("-", rest));
    let is_figure = |c: char| c.is_ascii_digit();
    let marked = if rest.starts_with(is_figure) { currency_before(rest) } else { currency_after(rest) };
    match marked {
        Some((bare, mark)) => (format!("{sign}{}", bare.trim()), Some(mark)),
        None => (text.to_owned(), None),
    }
}

/// The number without an exponent, if a decimal holds it exactly. Its trailing zeros are kept where they fit.
fn decimal_digits(written: &str, numeral: &Numeral) -> Option<String> {
    let (units, scale) = numeral.to_scaled()?;
    let (max_units, max_scale) = DECIMAL_LIMITS;
    let is_plain = written.len() <= max_scale as usize && !written.contains(['e', 'E']);
    let exact = || crate::model::rules::Number::Decimal { units, scale }.to_string();
    (units.unsigned_abs() <= max_units && scale <= max_scale)
        .then(|| if is_plain { written.to_owned() } else { exact() })
}
