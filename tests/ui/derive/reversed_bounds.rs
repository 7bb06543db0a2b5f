use repair_core::Repairable;
use serde::Deserialize;

#[derive(Deserialize, Repairable)]
struct Person {
    #[range(120, 0)]
    age: u8,
    #[length(min = 50, max = 1)]
    name: String,
    #[range(gt = 1.0, lt = 1.0)]
    share: f64,
    #[range(min = 0, gt = 1)]
    count: u32,
}

fn main() {
    let _ = repair_core::parse::<Person>("");
}
