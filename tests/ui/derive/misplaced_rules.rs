use repair_core::Repairable;
use serde::Deserialize;

#[derive(Deserialize, Repairable)]
#[range(0, 120)]
struct Person {
    #[serde(skip)]
    #[length(min = 1)]
    cache: String,
    #[each(cross(scores.len() > 1))]
    scores: Vec<u8>,
    #[one_of("S", 2)]
    size: String,
    #[check("is_known")]
    id: u64,
}

fn main() {
    let _ = repair_core::parse::<Person>("");
}
