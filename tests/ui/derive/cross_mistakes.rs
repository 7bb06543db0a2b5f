use repair_core::Repairable;
use serde::Deserialize;

#[derive(Deserialize, Repairable)]
#[cross(total = subtotal - discount)]
struct Order {
    subtotal: f64,
    #[cross(discount <= subtotl)]
    discount: f64,
    total: f64,
    #[cross(coupon != None)]
    coupon: Option<String>,
    #[cross(parcels == Some(1))]
    parcels: Option<u8>,
}

fn main() {
    let _ = repair_core::parse::<Order>("");
}
