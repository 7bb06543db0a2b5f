use repair_core::Repairable;
use serde::Deserialize;

#[derive(Deserialize, Repairable)]
struct Person {
    #[range(mim = 0)]
    age: u8,
    #[repair(lenght(1, 50))]
    name: String,
    #[repair(email, message = "an address")]
    email: String,
    #[repair(grounded(optional))]
    city: Option<String>,
    #[range(120)]
    height: u8,
}

fn main() {
    let _ = repair_core::parse::<Person>("");
}
