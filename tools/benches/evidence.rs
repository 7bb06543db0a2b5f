//! `Report::fields` on a long input, as a ratio to `serde_json` reading that input as one string.

use std::hint::black_box;
use std::time::{Duration, Instant};

use repair_core::{Parser, RepairLoop, Repairable, Reply};
use serde::{Deserialize, Serialize};

const ROUNDS: usize = 9;
/// The bytes of input for each field.
const BYTES: usize = 1000;
const WORDS: [&str; 12] = ["the", "of", "goods", "were", "sent", "to", "our", "depot", "and", "checked", "in", "May"];

#[derive(Serialize, Deserialize, Repairable)]
struct Line {
    name: String,
    price: f64,
}

/// Lines of prose, with each of the items at an even distance.
fn input(items: &[String], bytes: usize) -> String {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut text = String::new();
    for (number, item) in (1..).zip(items) {
        while text.len() < bytes * number / items.len() {
            let words: Vec<_> = (0..12).map(|_| WORDS[rng.usize(..WORDS.len())]).collect();
            text += &format!("{} {}.\n", words.join(" "), rng.u16(..2000));
        }
        text += item;
    }
    text
}

fn timed(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

/// The best of interleaved rounds.
fn cell<T: Repairable + Serialize>(value: &T, text: &str) -> String {
    let reply = serde_json::to_string(value).unwrap();
    let string = serde_json::to_string(text).unwrap();
    let mut ours = Duration::MAX;
    let mut serde = Duration::MAX;
    for _ in 0..ROUNDS {
        let mut machine = RepairLoop::new(Parser::<T>::new(), text);
        machine.request().unwrap();
        let done = machine.reply(Reply::text(&reply)).unwrap();
        ours = ours.min(timed(|| assert!(done.report.fields().iter().all(|field| field.span().is_some()))));
        serde = serde.min(timed(|| drop(black_box(serde_json::from_str::<String>(&string)))));
    }
    format!("{ours:.1?}, {:.0} times", ours.as_secs_f64() / serde.as_secs_f64())
}

fn invoice(fields: usize) -> String {
    let line = |number| Line { name: format!("Part {number} of the order"), price: (number % 700) as f64 + 0.25 };
    let lines: Vec<_> = (0..fields / 2).map(line).collect();
    let items: Vec<_> = lines.iter().map(|line| format!("{}: {:.2}\n", line.name, line.price)).collect();
    cell(&lines, &input(&items, fields * BYTES))
}

fn one_word(fields: usize) -> String {
    cell(&vec![WORDS[0].to_owned(); fields], &input(&[String::new()], fields * BYTES))
}

fn main() {
    println!("| values | 1,000 fields in 1 MB | 10,000 fields in 10 MB |");
    println!("| --- | --- | --- |");
    println!("| names and prices | {} | {} |", invoice(1000), invoice(10_000));
    println!("| all one common word | {} | {} |", one_word(1000), one_word(10_000));
}
