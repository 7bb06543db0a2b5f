use repair_core::Repairable;
use serde::Deserialize;

#[derive(Deserialize, Repairable)]
struct Order {
    #[pattern("^[A-Z+$")]
    id: String,
    #[each(pattern("(?=a)b"))]
    tags: Vec<String>,
}

fn main() {
    let _ = repair_core::parse::<Order>("");
}
