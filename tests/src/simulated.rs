//! A model with known faults, and labelled rows for it. Each row's number seeds both.

use std::ops::Range;

use repair_core::client::{Capabilities, Token};
use repair_core::eval::Labelled;
use repair_core::{Client, ClientError, Dialect, Parser, Repairable, Reply, Request, async_trait};
use serde::{Deserialize, Serialize};
use serde_json::json;

const NAMES: [&str; 6] = ["Mira", "Tom", "Ines", "Kofi", "Yuki", "Lars"];
const CITIES: [&str; 5] = ["Oslo", "Lima", "Bern", "Kyiv", "Doha"];
/// The share of rows whose name and seats are both wrong, with nothing to show for it.
const MUDDLED: f64 = 0.02;

/// A booking.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Repairable)]
pub struct Booking {
    /// The model takes the other name in a quarter of the rows, and then is mostly unsure.
    pub name: String,
    /// Wrong only in a muddled row.
    pub seats: u8,
    /// Often invented.
    pub city: Option<String>,
    /// Often missed, unless the schema leaves no `null`.
    pub table: Option<u16>,
    /// Always right, and never in the text's words.
    pub meal: Option<String>,
}

/// The text and the right value.
pub fn row(number: u64) -> (String, Booking) {
    let mut random = fastrand::Rng::with_seed(number);
    let gold = Booking {
        name: NAMES[random.usize(..NAMES.len())].into(),
        seats: random.u8(2..10),
        city: random.bool().then(|| CITIES[random.usize(..CITIES.len())].into()),
        table: random.bool().then(|| random.u16(10..99)),
        meal: random.bool().then(|| "dinner".into()),
    };
    let [first, second] = shuffled(&mut random, [gold.name.clone(), other_name(&gold.name).into()]);
    let [some, others] = shuffled(&mut random, [gold.seats, other_seats(gold.seats)]);
    let mut text = format!("No{number}: {first} or {second}, {some} or {others} seats");
    text.extend(gold.city.as_ref().map(|city| format!(" in {city}")));
    text.extend(gold.table.map(|table| format!(" at table {table}")));
    text.extend(gold.meal.as_ref().map(|_| " tonight"));
    (text, gold)
}

fn other_name(name: &str) -> &'static str {
    NAMES[NAMES.iter().position(|known| *known == name).unwrap_or(0) ^ 1]
}

fn other_seats(seats: u8) -> u8 {
    seats ^ 1
}

fn shuffled<T>(random: &mut fastrand::Rng, mut pair: [T; 2]) -> [T; 2] {
    random.shuffle(&mut pair);
    pair
}

/// The rows of these numbers, as JSON Lines.
pub fn lines(numbers: Range<u64>) -> String {
    numbers.map(row).map(|(text, gold)| format!("{}\n", json!({"text": text, "gold": gold}))).collect()
}

/// The rows of these numbers.
pub fn rows(numbers: Range<u64>) -> Labelled<Booking> {
    Labelled::from_json_lines(&lines(numbers), Parser::new()).expect("the rows are valid")
}

/// The model.
#[derive(Clone, Copy, Debug)]
pub struct Simulated {
    has_probabilities: bool,
}

impl Simulated {
    /// It gives token probabilities when it is asked for them.
    pub fn with_probabilities() -> Self {
        Self { has_probabilities: true }
    }

    /// It never gives them.
    pub fn without_probabilities() -> Self {
        Self { has_probabilities: false }
    }
}

#[async_trait]
impl Client for Simulated {
    async fn complete(&self, request: &Request) -> Result<Reply, ClientError> {
        let input = request.messages().last().map(|message| message.text()).unwrap_or_default();
        let number: u64 = input.trim_start_matches("No").split(':').next().and_then(|it| it.parse().ok()).unwrap_or(0);
        let (_, mut value) = row(number);
        let mut random = fastrand::Rng::with_seed(!number);
        let [muddle, mix_up, doubt, invention, miss] = [(); 5].map(|()| random.f64());
        let mut chance_of_name = 0.7 + 0.3 * doubt;
        if muddle < MUDDLED {
            value.name = other_name(&value.name).into();
            value.seats = other_seats(value.seats);
        } else if mix_up < 0.25 {
            value.name = other_name(&value.name).into();
            chance_of_name = 0.2 + 0.6 * doubt;
        }
        if value.city.is_none() && invention < 0.6 {
            value.city = Some("Paris".into());
        }
        let needs_table = request.schema().to_value()["properties"]["table"]["type"] == "integer";
        match value.table {
            None if needs_table => value.table = Some(1),
            Some(_) if !needs_table && miss < 0.5 => value.table = None,
            _ => {}
        }
        let text = serde_json::to_string(&value).expect("it serializes");
        let (name, rest) = text.split_at(text.find(',').unwrap_or(0));
        let tokens = [Token::new(name, chance_of_name.ln()), Token::new(rest, -0.01)];
        let gives_tokens = self.has_probabilities && request.log_probabilities();
        Ok(Reply::text(text.as_str()).with_tokens(if gives_tokens { tokens.to_vec() } else { Vec::new() }))
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::structured(Dialect::Grammar)
    }

    fn model(&self) -> Option<&str> {
        Some("simulated")
    }
}
