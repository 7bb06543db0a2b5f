//! A shape in words: what an issue expected, and what a prompt says of a value.

use super::name::fold;
use super::shape::{Id, Kind, Node, Rest, Shape, Word};
use crate::model::json::Json;
use crate::model::rules::{Number, Range, Rule};
use crate::util::text::{cap, one_line, one_of};

pub(super) fn quoted(text: &str) -> String {
    Json::from(text).to_string()
}

pub(crate) fn word_list(words: &[Word]) -> String {
    one_of(words.iter().map(|word| quoted(&word.name.text)))
}

/// The few words that are most like `text`, for a list too long to be named.
pub(crate) fn nearest_words(words: &[Word], text: &str) -> String {
    const NAMED: usize = 5;
    const COMPARED_CHARS: usize = 100;
    let text = fold(&cap(text, COMPARED_CHARS));
    let likeness = |word: &Word| {
        let word = cap(word.name.folded(), COMPARED_CHARS);
        strsim::normalized_levenshtein(&word, &text) + strsim::sorensen_dice(&word, &text)
    };
    let mut ranked: Vec<_> = words.iter().map(|word| (likeness(word), word)).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    one_of(ranked.iter().take(NAMED).map(|(_, word)| quoted(&word.name.text)))
}

/// What a string of a JSON Schema `format` looks like.
pub(crate) fn format_words(format: &str) -> String {
    let words = match format {
        "date" => "a date as YYYY-MM-DD",
        "date-time" => "a date and time as YYYY-MM-DDThh:mm:ss, then Z or an offset",
        "partial-date-time" => "a date and time as YYYY-MM-DDThh:mm:ss, with no offset",
        "zoned-date-time" => "a date and time as YYYY-MM-DDThh:mm:ss±hh:mm[Area/City]",
        "partial-time" => "a time as hh:mm:ss",
        "duration" => "an ISO 8601 duration such as PT1H30M",
        "uuid" => "a UUID",
        "uri" => "an absolute URL",
        "ip" => "an IP address",
        "ipv4" => "an IPv4 address",
        "ipv6" => "an IPv6 address",
        other => return format!("a string in the format {}", quoted(other)),
    };
    words.into()
}

impl Node {
    fn range(&self) -> Range {
        let ranges = self.rules().filter_map(|rule| if let Rule::Range(range) = rule { Some(*range) } else { None });
        ranges.fold(Range::ANY, Range::intersect)
    }

    /// The integers that both the Rust type and the rules allow.
    pub(crate) fn integers_within(&self, min: i128, max: u128) -> String {
        let max = max.try_into().map_or(Number::Float(max as f64), Number::Integer);
        format!("an integer {}", Range::between(Number::Integer(min), max).intersect(self.range()))
    }

    /// The rules and the format, a sentence each.
    pub(super) fn rule_sentences(&self) -> impl Iterator<Item = String> {
        let format = match &self.kind {
            Kind::Text { format: Some(format) } => Some(format!("A{}.", &format_words(format)[1..])),
            _ => None,
        };
        format.into_iter().chain(self.rules().map(|rule| rule.sentence(self.kind.unit())))
    }

    /// What the words of an enum mean.
    pub(super) fn word_sentences(&self) -> impl Iterator<Item = String> {
        let words = if let Kind::Words(words) = &self.kind { words.as_slice() } else { &[] };
        words.iter().filter_map(|word| Some(format!("{}: {}", quoted(&word.name.text), word.description.as_ref()?)))
    }
}

impl Shape {
    /// The words after "expected".
    pub(crate) fn expects(&self, id: Id) -> String {
        one_of(self.expected_choices(id, true))
    }

    fn expected_choices(&self, id: Id, detailed: bool) -> Vec<String> {
        let node = &self[id];
        let ranged = |noun: &str| format!("{noun} {}", node.range()).trim_end().to_owned();
        vec![match &node.kind {
            Kind::Ref(id) => return self.expected_choices(*id, detailed),
            Kind::Nullable(id) => return [self.expected_choices(*id, detailed), vec!["null".into()]].concat(),
            Kind::AnyOf(ids) => return ids.iter().flat_map(|id| self.expected_choices(*id, detailed)).collect(),
            Kind::Words(words) => return words.iter().map(|word| quoted(&word.name.text)).collect(),
            Kind::Bool => return vec!["true".into(), "false".into()],
            Kind::Any => "a JSON value".into(),
            Kind::Never => "no value here".into(),
            Kind::Null => "null".into(),
            Kind::Integer { .. } => ranged("an integer"),
            Kind::Float { .. } | Kind::Decimal => ranged("a number"),
            Kind::Text { format } => format.as_deref().map_or_else(|| "a string".into(), format_words),
            Kind::List(item) if detailed => {
                format!("a list, each item {}", one_of(self.expected_choices(*item, false)))
            }
            Kind::List(_) => "a list".into(),
            Kind::Tuple(items) => format!("a list of exactly {}", crate::model::rules::Unit::Items.count(items.len())),
            Kind::Tagged { tag, words, .. } => {
                format!("an object whose {} is {}", quoted(&tag.text), word_list(words))
            }
            Kind::Object(object) => {
                let keys: Vec<_> = object.fields.iter().filter(|field| field.required).take(8).collect();
                let keys: Vec<_> = keys.iter().map(|field| quoted(&field.name.text)).collect();
                match (&object.rest, keys.is_empty()) {
                    (Rest::Kept { .. }, _) | (_, true) => "an object".into(),
                    _ => one_line(&format!("an object with {}", keys.join(", "))),
                }
            }
        }]
    }
}
