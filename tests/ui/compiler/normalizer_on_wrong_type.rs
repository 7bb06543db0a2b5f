use repair_core::Repairable;
use serde::Deserialize;

fn count(text: String) -> usize {
    text.len()
}

#[derive(Deserialize, Repairable)]
struct Invoice {
    #[repair(trim)]
    total: f64,
    #[repair(normalize = count)]
    seller: String,
}

fn main() {}
