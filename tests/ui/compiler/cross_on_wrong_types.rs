use repair_core::Repairable;
use serde::Deserialize;

#[derive(Deserialize, Repairable)]
struct Order {
    id: String,
    #[cross(total <= id)]
    total: f64,
}

fn main() {
    let _ = repair_core::parse::<Order>("");
}
