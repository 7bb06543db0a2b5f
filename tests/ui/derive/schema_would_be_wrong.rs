use repair_core::Repairable;
use serde::Deserialize;

fn from_text<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
    String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
}

#[derive(Deserialize, Repairable)]
struct Event {
    #[serde(deserialize_with = "from_text")]
    id: u64,
    #[schemars(range(min = 1))]
    seats: u32,
    #[schemars(rename = "headline")]
    title: String,
}

#[derive(Deserialize, Repairable)]
struct Borrowed<'a> {
    name: &'a str,
}

fn main() {
    let _ = repair_core::parse::<Event>("");
}
