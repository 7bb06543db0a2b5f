use repair_core::Repairable;
use serde::Deserialize;

const OLDEST: u8 = 120;

#[derive(Deserialize, Repairable)]
struct Person {
    #[range(OLDEST, 0)]
    age: u8,
}

fn main() {
    let _ = repair_core::parse::<Person>("");
}
