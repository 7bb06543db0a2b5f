use repair_core::Repairable;
use serde::Deserialize;

#[derive(Deserialize, Repairable)]
struct Person {
    #[length(1, 3)]
    age: u8,
    #[email]
    addresses: Vec<String>,
    #[repair(grounded(or_none))]
    name: String,
    #[each(non_blank)]
    city: String,
    #[range(10, 1)]
    rank: u8,
}

fn main() {
    let _ = repair_core::parse::<Person>("");
}
