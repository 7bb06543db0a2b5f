use repair_core::Repairable;
use serde::Deserialize;

#[derive(Deserialize, Repairable)]
struct Age {
    age: u8,
}

type MaybeAge = Option<Age>;

#[derive(Deserialize, Repairable)]
struct Person {
    #[serde(flatten)]
    age: MaybeAge,
}

fn main() {}
