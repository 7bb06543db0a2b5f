//! Seeded properties of the reader.

use fastrand::Rng;
use repair_core::parse;
use repair_tests::types::*;
use serde_json::{Value, json};

const ROUNDS: u64 = 1500;
const PIECES: [&str; 30] = [
    "a", "Mira", " ", "日本", "Ян", "🙂", "\"", "'", "\\", "\n", "\t", "{", "}", "[", "]", ",", ":", "//", "/*", "#",
    "```", "<think>", "</think>", "null", "1", "…", "“", "，", "\u{0}", "...",
];

fn text(rng: &mut Rng) -> String {
    (0..rng.usize(..5)).map(|_| PIECES[rng.usize(..PIECES.len())]).collect()
}

fn value(rng: &mut Rng, depth: u32) -> Value {
    match rng.u8(..if depth == 0 { 6 } else { 8 }) {
        0 => Value::Null,
        1 => rng.bool().into(),
        2 => (rng.i64(..) >> rng.u32(..64)).into(),
        3 => ((rng.f64() - 0.5) * 10f64.powi(rng.i32(-30..30))).into(),
        4 | 5 => text(rng).into(),
        _ => container(rng, depth - 1),
    }
}

fn container(rng: &mut Rng, depth: u32) -> Value {
    let size = rng.usize(1..5);
    match rng.bool() {
        true => (0..size).map(|_| value(rng, depth)).collect(),
        false => (0..size)
            .map(|_| (if rng.bool() { text(rng) } else { format!("k{}", rng.u8(..)) }, value(rng, depth)))
            .collect(),
    }
}

/// Writes a value with one fixable kind of damage, at random places.
struct Damager<'a> {
    rng: &'a mut Rng,
    kind: u8,
}

const KINDS_OF_DAMAGE: u8 = 8;

impl Damager<'_> {
    fn hits(&mut self, kind: u8) -> bool {
        self.kind == kind && self.rng.bool()
    }

    fn string(&mut self, text: &str, is_key: bool) -> String {
        let clean = json!(text).to_string();
        let is_word = text.starts_with('k') && text.chars().all(|c| c.is_ascii_alphanumeric());
        match () {
            () if self.hits(0) && !text.contains(['\'', '"']) => format!("'{}'", &clean[1..clean.len() - 1]),
            () if self.hits(1) && is_key && is_word => text.to_owned(),
            () if self.hits(2) && !text.contains('\\') => clean.replace("\\n", "\n"),
            () => clean,
        }
    }

    fn write(&mut self, value: &Value) -> String {
        let (members, [open, close]): (Vec<_>, _) = match value {
            Value::String(text) => return self.string(text, false),
            Value::Bool(true) if self.hits(3) => return "True".into(),
            Value::Null if self.hits(3) => return "None".into(),
            Value::Array(items) => (items.iter().map(|item| self.write(item)).collect(), ["[", "]"]),
            Value::Object(members) => {
                let member = |(key, value): (&String, _)| {
                    let colon = if self.hits(4) { "：" } else { ": " };
                    format!("{}{colon}{}", self.string(key, true), self.write(value))
                };
                (members.iter().map(member).collect(), ["{", "}"])
            }
            scalar => return scalar.to_string(),
        };
        let mut text = String::from(open);
        for (index, member) in members.iter().enumerate() {
            text += member;
            text += match index + 1 == members.len() {
                true if self.hits(5) => ",",
                true => "",
                false if self.hits(4) => "，",
                false if self.hits(6) => "\n",
                false if self.hits(7) => [", // a note\n", ", /* a note */ ", ", # a note\n"][index % 3],
                false => ", ",
            };
        }
        text + close
    }
}

#[test]
fn valid_json_reads_as_serde_json_reads_it() {
    for seed in 0..ROUNDS {
        let rng = &mut Rng::with_seed(seed);
        let document = value(rng, 3);
        let text = if rng.bool() { format!("{document:#}") } else { document.to_string() };
        let parsed = parse::<Value>(&text).unwrap_or_else(|issues| panic!("{text}\n{issues}"));
        assert_eq!((parsed.value, parsed.fixes), (serde_json::from_str(&text).unwrap(), Vec::new()), "{text}");
    }
}

#[test]
fn a_document_with_fixable_damage_reads_back_the_same() {
    let frames =
        [("", ""), ("```json\n", "\n```"), ("Sure, here it is:\n", "\nAnything else?"), ("<think>[0]</think>", "")];
    for seed in 0..ROUNDS * 2 {
        let rng = &mut Rng::with_seed(seed);
        let (document, (before, after)) = (container(rng, 2), frames[rng.usize(..frames.len())]);
        let damaged = Damager { kind: rng.u8(..KINDS_OF_DAMAGE), rng }.write(&document);
        let reply = format!("{before}{damaged}{after}");
        assert_eq!(parse::<Value>(&reply).map(|parsed| parsed.value), Ok(document), "{reply}");
    }
}

#[test]
fn no_proper_prefix_is_accepted() {
    for seed in 0..ROUNDS / 2 {
        let rng = &mut Rng::with_seed(seed);
        let document = container(rng, 2);
        let text = if rng.bool() { format!("{document:#}") } else { document.to_string() };
        let opening = ["", "```json\n", "Here it is: "][rng.usize(..3)];
        for (end, _) in text.char_indices().skip(1) {
            let prefix = format!("{opening}{}", &text[..end]);
            assert!(parse::<Value>(&prefix).is_err(), "{prefix}");
        }
    }
}

#[test]
fn no_proper_prefix_is_accepted_as_a_typed_list() {
    for seed in 0..ROUNDS / 10 {
        let rng = &mut Rng::with_seed(seed);
        let notes: Vec<_> = (0..3).map(|_| Note { title: text(rng), body: text(rng) }).collect();
        let text = serde_json::to_string(&notes).unwrap();
        for (end, _) in text.char_indices() {
            assert!(parse::<Vec<Note>>(&text[..end]).is_err(), "{}", &text[..end]);
            assert!(parse::<Note>(&text[..end]).is_err(), "{}", &text[..end]);
        }
    }
}

#[test]
fn mangled_replies_never_panic_and_what_is_accepted_is_valid() {
    fn holds<T: repair_core::Repairable>(reply: &str) -> usize {
        let accepted = parse::<T>(reply).ok();
        accepted.iter().for_each(|parsed| assert_eq!(repair_core::validate(&parsed.value), Ok(()), "{reply}"));
        accepted.iter().count()
    }
    let cases = std::fs::read_to_string(crate::support::fixture("reply-cases.jsonl")).unwrap();
    let replies: Vec<Value> =
        cases.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["reply"].take()).collect();
    let mut accepted = 0;
    for seed in 0..ROUNDS * 2 {
        let rng = &mut Rng::with_seed(seed);
        let mut chars: Vec<_> = replies[rng.usize(..replies.len())].as_str().unwrap().chars().collect();
        for _ in 0..rng.usize(1..4) {
            let start = rng.usize(..=chars.len());
            chars.splice(start..chars.len().min(start + rng.usize(..4)), text(rng).chars());
        }
        let reply = String::from_iter(chars);
        let readers =
            [holds::<Contact>, holds::<Order>, holds::<Ticket>, holds::<Action>, holds::<Outline>, holds::<Contacts>];
        accepted += readers.iter().map(|holds| holds(&reply)).sum::<usize>();
    }
    assert!(accepted > 100, "{accepted}");
}
