use repair_core::Repairable;
use serde::Deserialize;

#[derive(Deserialize, Repairable)]
struct Person {
    #[range(1, 50)]
    name: String,
}

fn main() {
    let _ = repair_core::parse::<Person>("");
}
