//! A nested task, receipts with their lines, and how many slips in a right answer lead to a review.

use std::path::Path;

use fastrand::Rng;
use repair_core::testing::Scripted;
use repair_core::{Extractor, Repairable};
use serde::{Deserialize, Serialize};

use crate::Failure;
use crate::tasks;

pub(crate) const TASK: &str = "receipt";

/// A receipt. Amounts are whole rupiah: 25.000 and 25,000 both mean 25000.
#[derive(Serialize, Deserialize, Repairable)]
pub(crate) struct Receipt {
    /// In the order printed.
    #[length(min = 1)]
    items: Vec<Item>,
    subtotal: Option<u32>,
    discount: Option<u32>,
    service: Option<u32>,
    /// Also printed as PB1 or Pajak.
    tax: Option<u32>,
    total: u32,
    /// Cash handed over (Tunai).
    cash: Option<u32>,
    /// Change given back (Kembali).
    change: Option<u32>,
}

#[derive(Clone, Serialize, Deserialize, Repairable)]
struct Item {
    #[length(min = 1)]
    name: String,
    #[range(1, 99)]
    quantity: Option<u8>,
    /// Only if it is printed apart from the price.
    unit_price: Option<u32>,
    /// For the whole line.
    price: u32,
}

/// It spoils a receipt, or gives `None` if it does not apply to that one.
type Slip = fn(&mut Receipt, &mut Rng) -> Option<()>;

const SLIPS: [(&str, Slip); 6] = [
    ("none", |_, _| Some(())),
    ("an item is left out", leave_item_out),
    ("an item is repeated", repeat_item),
    ("a stated amount is `null`", lose_amount),
    ("the total is swapped with another amount", swap_total),
    ("two prices are swapped", swap_prices),
];

pub(crate) async fn slips(folder: &Path) -> Result<String, Failure> {
    let rows = tasks::rows(folder, TASK)?;
    let mut table = String::from("| slip | receipts | need review |\n| --- | --- | --- |");
    for (name, slip) in SLIPS {
        let mut random = Rng::with_seed(1);
        let mut doubts = Vec::new();
        for row in &rows {
            let mut receipt = Receipt::deserialize(&row.gold)?;
            if slip(&mut receipt, &mut random).is_some() {
                let extractor = Extractor::new(Scripted::new([serde_json::to_string(&receipt)?]));
                doubts.push(extractor.extract::<Receipt>(&row.text).with_report().await?.report.needs_review());
            }
        }
        let share = 100.0 * doubts.iter().filter(|needs_review| **needs_review).count() as f64 / doubts.len() as f64;
        table += &format!("\n| {name} | {} | {share:.1}% |", doubts.len());
    }
    Ok(table)
}

fn leave_item_out(receipt: &mut Receipt, random: &mut Rng) -> Option<()> {
    let count = receipt.items.len();
    (count > 1).then(|| drop(receipt.items.remove(random.usize(..count))))
}

fn repeat_item(receipt: &mut Receipt, random: &mut Rng) -> Option<()> {
    let item = random.choice(&receipt.items)?.clone();
    receipt.items.push(item);
    Some(())
}

fn lose_amount(receipt: &mut Receipt, random: &mut Rng) -> Option<()> {
    *any_amount_but(0, receipt, random)? = None;
    Some(())
}

fn swap_total(receipt: &mut Receipt, random: &mut Rng) -> Option<()> {
    let total = receipt.total;
    receipt.total = any_amount_but(total, receipt, random)?.replace(total)?;
    Some(())
}

fn swap_prices(receipt: &mut Receipt, _: &mut Rng) -> Option<()> {
    let [first, .., last] = &mut receipt.items[..] else { return None };
    std::mem::swap(&mut first.price, &mut last.price);
    (first.price != last.price).then_some(())
}

/// One of the optional amounts that are stated.
fn any_amount_but<'a>(unwanted: u32, receipt: &'a mut Receipt, random: &mut Rng) -> Option<&'a mut Option<u32>> {
    let Receipt { subtotal, discount, service, tax, cash, change, .. } = receipt;
    let mut amounts = vec![subtotal, discount, service, tax, cash, change];
    amounts.retain(|amount| amount.is_some_and(|amount| amount != unwanted));
    random.choice(amounts)
}
