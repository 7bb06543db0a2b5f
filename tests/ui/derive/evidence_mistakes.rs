use repair_core::Repairable;
use serde::Deserialize;

#[derive(Deserialize, Repairable)]
#[repair(trim)]
struct Invoice {
    #[repair(warn)]
    bare: u8,
    #[repair(warn(grounded(or_none)))]
    removes: Option<u8>,
    #[repair(warn(trim))]
    changes: String,
    #[repair(grounded, inferred)]
    both: String,
    #[repair(normalize = "digits")]
    quoted: String,
    #[repair(normalize)]
    unnamed: String,
    #[repair(lowercase = true)]
    valued: String,
    #[repair(upercase)]
    misspelt: String,
    #[repair(lowercase, uppercase)]
    opposed: String,
}

fn main() {
    let _ = repair_core::parse::<Invoice>("");
}
