//! Types in which a loss would not show by itself, and random valid values of them.

use std::collections::BTreeMap;
use std::fmt::Debug;

use fastrand::Rng;
use repair_core::Repairable;
use serde::{Deserialize, Serialize};

pub(super) trait Member: Repairable + Serialize + PartialEq + Debug + Send {
    fn random(rng: &mut Rng) -> Self;
}

macro_rules! types {
    ($($item:item)*) => { $(#[derive(Debug, PartialEq, Serialize, Deserialize, Repairable)] $item)* };
}

types! {
    pub(super) struct Sparse {
        full_name: Option<String>,
        #[range(0, 120)]
        age_years: Option<u8>,
        #[serde(default)]
        label_list: Vec<String>,
        is_active: Option<bool>,
    }

    pub(super) struct Nested {
        headline: String,
        owner_card: Option<Sparse>,
        #[serde(default)]
        stop_list: Vec<Stop>,
        #[serde(default)]
        score_table: BTreeMap<String, u32>,
    }

    pub(super) struct Stop {
        place_name: String,
        #[range(0, 900_000)]
        distance_metres: u32,
        urgency_level: Option<Urgency>,
    }

    #[serde(rename_all = "snake_case")]
    pub(super) enum Urgency { Low, VeryHigh }

    #[serde(untagged)]
    pub(super) enum Party {
        Firm { display_name: String, #[range(1, 9000)] staff_size: u32 },
        Person { display_name: String },
    }

    #[serde(tag = "step", rename_all = "snake_case")]
    pub(super) enum Step {
        Travel { stop_list: Vec<Stop>, remark_text: Option<String> },
        Rest,
    }

    pub(super) struct Flattened {
        other_party: Party,
        next_action: Step,
        #[serde(flatten)]
        position: Option<Position>,
    }

    #[cross(lowest_floor <= highest_floor)]
    pub(super) struct Position { lowest_floor: u8, highest_floor: u8 }
}

const WORDS: [&str; 16] = [
    "Mira",
    "north",
    "gate",
    "Ян",
    "東京",
    "it's",
    "\"beta\"",
    "27\"",
    "a,b",
    "x:y",
    "{z}",
    "\\delta",
    "C#",
    "50%",
    "line\nbreak",
    "http://example.com/a",
];

fn text(rng: &mut Rng) -> String {
    // Plain words are the likeliest, as in real values.
    let word = |rng: &mut Rng| {
        let choices = if rng.bool() { 5 } else { WORDS.len() };
        WORDS[rng.usize(..choices)]
    };
    (0..rng.usize(1..4)).map(|_| word(rng)).collect::<Vec<_>>().join(" ")
}

fn maybe<T>(rng: &mut Rng, make: impl FnOnce(&mut Rng) -> T) -> Option<T> {
    (rng.u8(..4) > 0).then(|| make(rng))
}

fn some<T, C: FromIterator<T>>(rng: &mut Rng, make: impl Fn(&mut Rng) -> T) -> C {
    (0..rng.usize(..4)).map(|_| make(rng)).collect()
}

impl Member for Sparse {
    fn random(rng: &mut Rng) -> Self {
        Self {
            full_name: maybe(rng, text),
            age_years: maybe(rng, |rng| rng.u8(..=120)),
            label_list: some(rng, text),
            is_active: maybe(rng, Rng::bool),
        }
    }
}

impl Member for Stop {
    fn random(rng: &mut Rng) -> Self {
        Self {
            place_name: text(rng),
            distance_metres: rng.u32(..900) * if rng.bool() { 1000 } else { 7 },
            urgency_level: maybe(rng, |rng| if rng.bool() { Urgency::Low } else { Urgency::VeryHigh }),
        }
    }
}

impl Member for Nested {
    fn random(rng: &mut Rng) -> Self {
        Self {
            headline: text(rng),
            owner_card: maybe(rng, Sparse::random),
            stop_list: some(rng, Stop::random),
            score_table: some(rng, |rng| (format!("k{}", rng.u8(..)), rng.u32(..5000))),
        }
    }
}

impl Member for Party {
    fn random(rng: &mut Rng) -> Self {
        let display_name = text(rng);
        if rng.bool() {
            Self::Firm { display_name, staff_size: rng.u32(1..9000) }
        } else {
            Self::Person { display_name }
        }
    }
}

impl Member for Flattened {
    fn random(rng: &mut Rng) -> Self {
        let travel = |rng: &mut Rng| Step::Travel { stop_list: some(rng, Stop::random), remark_text: maybe(rng, text) };
        Self {
            other_party: Party::random(rng),
            next_action: maybe(rng, travel).unwrap_or(Step::Rest),
            position: maybe(rng, |rng| Position { lowest_floor: rng.u8(..9), highest_floor: rng.u8(9..) }),
        }
    }
}

impl Member for String {
    fn random(rng: &mut Rng) -> Self {
        text(rng)
    }
}

impl<T: Member> Member for Vec<T> {
    fn random(rng: &mut Rng) -> Self {
        some(rng, T::random)
    }
}
