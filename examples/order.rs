//! An order that breaks its cross rules, and is repaired. The client is scripted.

use repair_core::testing::Scripted;
use repair_core::{Extractor, Repairable};
use repair_examples::{Outcome, show};
use serde::Deserialize;

#[derive(Debug, Deserialize, Repairable)]
#[cross(total == subtotal - discount)]
struct Order {
    #[length(min = 1)]
    items: Vec<Item>,
    #[cross(subtotal == items.iter().map(|item| item.price * item.quantity).sum::<f64>())]
    subtotal: f64,
    #[cross(discount <= subtotal)]
    discount: f64,
    total: f64,
}

#[derive(Debug, Deserialize, Repairable)]
struct Item {
    #[range(gt = 0)]
    quantity: f64,
    #[range(min = 0)]
    price: f64,
}

#[tokio::main]
async fn main() -> Outcome {
    let client = Scripted::new([
        "Here it is: {'items': [{'quantity': 2, 'price': '$9.95'}], 'subtotal': 19.90, 'discount': 50, 'total': 14.90,}",
        r#"{"items": [{"quantity": 2, "price": 9.95}], "subtotal": 19.90, "discount": 5.00, "total": 14.90}"#,
    ]);
    let done =
        Extractor::new(client).extract::<Order>("Two mugs for 19.90, less a voucher of 5.").with_report().await?;
    show(&done.report);
    println!("{:#?}", done.value);
    Ok(())
}
