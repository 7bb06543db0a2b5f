//! `parse` with all its rules, and its peers, each as a ratio to bare `serde_json` on the clean text.

use std::hint::black_box;
use std::time::Instant;

use garde::Validate;
use repair_tests::orders;
use repair_tests::types::Order;
use serde::Deserialize;
use serde_json::Value;

const ROUNDS: usize = 15;

/// Says whether it accepted the reply.
type Reader<'a> = &'a dyn Fn(&str) -> bool;

/// `Order` with the same rules, as garde states them.
#[derive(Deserialize, Validate)]
struct PeerOrder {
    #[garde(pattern("^[A-Z]-[0-9]+$"))]
    id: String,
    #[garde(length(min = 1), dive)]
    items: Vec<PeerItem>,
    #[garde(range(min = 0.0))]
    subtotal: f64,
    #[garde(range(min = 0.0, max = self.subtotal))]
    discount: f64,
    #[garde(range(min = self.subtotal - self.discount - 0.005, max = self.subtotal - self.discount + 0.005))]
    total: f64,
}

#[derive(Deserialize, Validate)]
struct PeerItem {
    #[garde(length(chars, min = 1))]
    name: String,
    #[garde(range(min = 1, max = 999))]
    quantity: u32,
    #[garde(range(min = 0.0))]
    price: f64,
}

fn with_garde(json: &str) -> bool {
    let order = serde_ignored::deserialize(&mut serde_json::Deserializer::from_str(json), |_| ());
    order.is_ok_and(|order: PeerOrder| order.validate().is_ok())
}

/// The best of interleaved rounds, so that a busy moment costs each side alike.
fn ratio(work: Reader<'_>, reply: &str, clean: &str) -> String {
    if !work(reply) {
        return "rejects it".into();
    }
    let seconds = |work: Reader<'_>, text: &str| {
        let start = Instant::now();
        (0..=1_000_000 / reply.len()).for_each(|_| assert!(work(black_box(text))));
        start.elapsed().as_secs_f64()
    };
    let bare = |text: &str| black_box(serde_json::from_str::<Order>(text)).is_ok();
    let rounds = (0..ROUNDS).map(|_| (seconds(work, reply), seconds(&bare, clean)));
    let (theirs, serde) = rounds.fold((f64::MAX, f64::MAX), |best, round| (best.0.min(round.0), best.1.min(round.1)));
    format!("{:.2}", theirs / serde)
}

fn main() {
    let judge = jsonschema::validator_for(&repair_core::schema::<Order>().to_value()).unwrap();
    let ours = |reply: &str| black_box(repair_core::parse::<Order>(reply)).is_ok();
    let with_schema = |reply: &str| {
        reply.parse::<Value>().is_ok_and(|value| judge.is_valid(&value) && Order::deserialize(value).is_ok())
    };
    let llm_json = |reply: &str| llm_json::repair_json(reply, &Default::default()).is_ok_and(|json| with_garde(&json));
    let jsonrepair =
        |reply: &str| jsonrepair::repair_to_string(reply, &Default::default()).is_ok_and(|json| with_garde(&json));
    let readers: [(&str, bool, Reader<'_>); 6] = [
        ("clean: `parse`", false, &ours),
        ("clean: serde_ignored and garde", false, &with_garde),
        ("clean: `Value` and jsonschema", false, &with_schema),
        ("messy: `parse`", true, &ours),
        ("messy: llm_json and garde", true, &llm_json),
        ("messy: jsonrepair and garde", true, &jsonrepair),
    ];

    let texts = [4, 160, 16_000].map(orders::order);
    println!("| reply and reader | {} |", texts.each_ref().map(|text| format!("{} B", text.len())).join(" | "));
    println!("| --- | --- | --- | --- |");
    for (name, is_messy, work) in readers {
        let cell = |clean: &String| ratio(work, &if is_messy { orders::messy(clean) } else { clean.clone() }, clean);
        println!("| {name} | {} |", texts.each_ref().map(cell).join(" | "));
    }
}
