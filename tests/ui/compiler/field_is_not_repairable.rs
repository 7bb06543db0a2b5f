use repair_core::Repairable;
use serde::Deserialize;

#[derive(Deserialize)]
struct Address {
    city: String,
}

#[derive(Deserialize, Repairable)]
struct Person {
    address: Address,
}

#[derive(Deserialize, Repairable)]
struct Company {
    offices: Option<Vec<Address>>,
}

fn main() {
    let _ = repair_core::parse::<Person>("");
}
