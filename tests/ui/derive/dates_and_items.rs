use repair_core::Repairable;
use serde::Deserialize;

#[derive(Deserialize, Repairable)]
struct Order {
    #[range("2030-01-01", "2020-01-01")]
    day: String,
    #[cross(total == prices[] * 2)]
    total: f64,
    prices: Vec<f64>,
}

fn main() {}
