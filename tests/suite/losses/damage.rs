//! Writes a value as a careless model would. Each kind of damage either keeps the meaning or leaves a trace.

use fastrand::Rng;
use serde_json::{Map, Value, json};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Damage {
    SingleQuotes,
    TripleQuotes,
    UnescapedQuotes,
    UnescapedBackslashes,
    RawBreaks,
    BareWords,
    JoinedLiterals,
    LostQuote,
    LeakedMarkup,
    QuotedNumbers,
    Thousands,
    PythonLiterals,
    KeyCase,
    MisspeltKey,
    ShortenedKey,
    MarkdownKey,
    ExtraKey,
    NestedKey,
    MissingComma,
    TrailingComma,
    Comments,
    Tuple,
    ItemForList,
    JoinedItems,
    LeftOutItems,
    Encoded,
    Wrapper,
    Envelope,
    Fence,
    Prose,
    Reasoning,
    Draft,
    Cut,
}

use Damage::*;

const ALL: [Damage; 33] = [
    SingleQuotes,
    TripleQuotes,
    UnescapedQuotes,
    UnescapedBackslashes,
    RawBreaks,
    BareWords,
    JoinedLiterals,
    LostQuote,
    LeakedMarkup,
    QuotedNumbers,
    Thousands,
    PythonLiterals,
    KeyCase,
    MisspeltKey,
    ShortenedKey,
    MarkdownKey,
    ExtraKey,
    NestedKey,
    MissingComma,
    TrailingComma,
    Comments,
    Tuple,
    ItemForList,
    JoinedItems,
    LeftOutItems,
    Encoded,
    Wrapper,
    Envelope,
    Fence,
    Prose,
    Reasoning,
    Draft,
    Cut,
];

pub(super) struct Damager<'a> {
    rng: &'a mut Rng,
    kinds: Vec<Damage>,
}

impl<'a> Damager<'a> {
    /// With one to three kinds of damage.
    pub(super) fn new(rng: &'a mut Rng) -> Self {
        let kinds = (0..rng.usize(1..4)).map(|_| ALL[rng.usize(..ALL.len())]).collect();
        Self { rng, kinds }
    }

    fn has(&self, kind: Damage) -> bool {
        self.kinds.contains(&kind)
    }

    fn hits(&mut self, kind: Damage) -> bool {
        self.has(kind) && self.rng.u8(..3) == 0
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    /// `draft` is another value of the type, which the reply may mention and discard.
    pub(super) fn reply(&mut self, value: &Value, draft: &Value) -> String {
        let mut text = self.value(value);
        if self.has(Wrapper) {
            let opening = self.pick(&[r#""result""#, r#""status": "ok", "data""#]);
            text = format!("{{{opening}: {text}}}");
        }
        if self.has(Envelope) {
            text = format!(r#"{{"name": "extract", "arguments": {text}}}"#);
        }
        if self.has(Cut) {
            let ends: Vec<_> = text.char_indices().map(|(at, _)| at).skip(1).collect();
            text.truncate(if ends.is_empty() { 0 } else { self.pick(&ends) });
        } else if self.has(Fence) {
            text = format!("```json\n{text}\n```");
        }
        if self.has(Prose) {
            text = format!("Here is what I found [1]: {text}{}", if self.has(Cut) { "" } else { "\nAnything else?" });
        }
        if self.has(Draft) {
            text = format!("I first thought of {draft}, but no. Final answer: {text}");
        }
        if self.has(Reasoning) {
            let marks = [("<think>", "</think>"), ("◁think▷", "◁/think▷"), ("<|channel>thought\n", "<channel|>")];
            let (opening, closing) = self.pick(&marks);
            text = format!("{opening}Perhaps {draft}.{closing}{text}");
        }
        text
    }

    fn value(&mut self, value: &Value) -> String {
        match value {
            Value::String(text) => self.string(text),
            Value::Number(number) => self.number(number.as_u64().unwrap()),
            Value::Bool(true) if self.hits(PythonLiterals) => "True".into(),
            Value::Null if self.hits(PythonLiterals) => "None".into(),
            Value::Array(items) => self.list(items),
            Value::Object(members) => self.object(members),
            other => other.to_string(),
        }
    }

    fn string(&mut self, text: &str) -> String {
        let mut written = json!(text).to_string();
        if self.hits(BareWords) && text.chars().all(char::is_alphabetic) {
            return text.to_owned();
        }
        if self.hits(LeakedMarkup) {
            return json!(format!("{text}</parameter>\n</invoke>")).to_string();
        }
        if let Some((first, second)) = text.split_once(' ')
            && self.hits(JoinedLiterals)
        {
            return format!("{} + {}", json!(format!("{first} ")), json!(second));
        }
        let inside = |written: &str| written[1..written.len() - 1].to_owned();
        if self.hits(UnescapedBackslashes) {
            written = written.replace("\\\\", "\\");
        }
        if self.hits(RawBreaks) {
            written = written.replace("\\n", "\n");
        }
        if self.hits(TripleQuotes) {
            return format!("\"\"\"{}\"\"\"", inside(&written));
        }
        if self.hits(SingleQuotes) {
            return format!("'{}'", inside(&written).replace("\\\"", "\""));
        }
        if self.hits(UnescapedQuotes) {
            return written.replace("\\\"", "\"");
        }
        // Losing the quote after an inch mark leaves a whole string.
        if self.hits(LostQuote) && !text.ends_with('"') {
            written.pop();
        }
        written
    }

    fn number(&mut self, number: u64) -> String {
        let mut written = number.to_string();
        // In a list, `1,234` would be two numbers; the family has none of numbers.
        if number >= 1000 && self.hits(Thousands) {
            written.insert(written.len() - 3, self.pick(&['.', ',']));
        }
        if self.hits(QuotedNumbers) { format!("\"{written}\"") } else { written }
    }

    fn list(&mut self, items: &[Value]) -> String {
        let texts: Option<Vec<_>> = items.iter().map(Value::as_str).collect();
        if let Some(texts) = texts.filter(|texts| texts.len() > 1)
            && self.hits(JoinedItems)
        {
            return json!(texts.join(self.pick(&[", ", "; ", "\n", " | "]))).to_string();
        }
        let mut members: Vec<_> = items.iter().map(|item| self.value(item)).collect();
        if members.len() == 1 && items[0].is_object() && self.hits(ItemForList) {
            return members.remove(0);
        }
        if self.hits(Tuple) { self.joined("(", members, ")", true) } else { self.joined("[", members, "]", true) }
    }

    fn object(&mut self, object: &Map<String, Value>) -> String {
        let is_map = object.keys().all(|key| key.starts_with('k'));
        let mut members = Vec::new();
        for (key, value) in object {
            let written = match value {
                Value::Array(_) | Value::Object(_) if self.hits(Encoded) => json!(value.to_string()).to_string(),
                _ => self.value(value),
            };
            members.push(if is_map {
                format!("{}: {written}", json!(key))
            } else if self.hits(NestedKey) {
                format!(r#""details": {{"{key}": {written}}}"#)
            } else {
                format!("{}: {written}", self.key(key))
            });
        }
        if !is_map && self.hits(ExtraKey) {
            members.push(r#""source": "page 2""#.into());
        }
        self.joined("{", members, "}", is_map)
    }

    fn key(&mut self, key: &str) -> String {
        let mut key = key.to_owned();
        if self.hits(MisspeltKey) {
            key.remove(self.rng.usize(..key.len()));
        } else if self.hits(ShortenedKey) {
            key.truncate(key.find('_').unwrap_or(key.len()));
        }
        if self.hits(KeyCase) {
            key = key.to_uppercase().replace('_', " ");
        }
        if self.hits(MarkdownKey) {
            key = key.replace('_', "\\_");
        }
        if self.hits(BareWords) && !key.contains([' ', '\\']) {
            return key;
        }
        if self.hits(SingleQuotes) { format!("'{key}'") } else { format!("\"{key}\"") }
    }

    fn joined(&mut self, opening: &str, mut members: Vec<String>, closing: &str, may_be_short: bool) -> String {
        let mut ending = "";
        if may_be_short && members.len() > 1 && self.hits(LeftOutItems) {
            members.pop();
            ending = self.pick(&[", ...", ",\n// and the same for the others\n", " /* 1 more */", ",\n# 其余\n"]);
        } else if !members.is_empty() && self.hits(TrailingComma) {
            ending = ",";
        }
        let mut text = opening.to_owned();
        for (index, member) in members.iter().enumerate() {
            text += match index {
                0 => "",
                _ if self.hits(MissingComma) => "\n",
                _ if self.hits(Comments) => self.pick(&[", // a note\n", ", /* a note */ ", ", # a note\n"]),
                _ => ", ",
            };
            text += member;
        }
        text + ending + closing
    }
}
