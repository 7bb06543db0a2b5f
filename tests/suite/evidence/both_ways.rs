//! Values that stand in the wrong place, text that no value claims, and values that are written in another way.

use chrono::{NaiveDate, NaiveTime};
use repair_core::{Code, Doubt, Repairable, Report};
use serde::Deserialize;
use serde_json::{Value, json};

use super::extracted;

#[derive(Deserialize, Repairable)]
struct Bill {
    lines: Vec<Line>,
    tax: Option<f64>,
    total: f64,
}

#[derive(Deserialize, Repairable)]
struct Line {
    name: String,
    price: f64,
}

const BILL: &str = "Green tea 3.50\nPlum cake 4.20\nFish pie 9.80\nTax 1.75\nTotal 19.25";

async fn report_on(change: impl FnOnce(&mut Value)) -> Report {
    let lines = [("Green tea", 3.5), ("Plum cake", 4.2), ("Fish pie", 9.8)]
        .map(|(name, price)| json!({"name": name, "price": price}));
    let mut reply = json!({"lines": lines, "tax": 1.75, "total": 19.25});
    change(&mut reply);
    extracted::<Bill>(BILL, &reply.to_string()).await.report
}

fn misplaced(report: &Report) -> Vec<String> {
    let fields = report.fields().iter().filter(|field| field.doubts().contains(&Doubt::Misplaced));
    fields.map(|field| field.path().to_string()).collect()
}

#[tokio::test]
async fn swapped_amounts_and_a_wrong_null_are_misplaced() {
    assert!(!report_on(|_| {}).await.needs_review());
    let swapped = report_on(|reply| {
        reply["tax"] = json!(19.25);
        reply["total"] = json!(1.75);
    });
    assert_eq!(misplaced(&swapped.await), ["tax", "total"]);
    assert_eq!(misplaced(&report_on(|reply| reply["tax"] = Value::Null).await), ["tax"]);
    let other_row = report_on(|reply| {
        reply["lines"][0]["price"] = json!(4.2);
        reply["lines"][1]["price"] = json!(3.5);
    });
    assert!(!misplaced(&other_row.await).is_empty());
}

#[tokio::test]
async fn a_dropped_item_is_a_warning_with_its_text() {
    let report = report_on(|reply| drop(reply["lines"].as_array_mut().unwrap().remove(1))).await;
    let warnings: Vec<_> = report.warnings().iter().map(|warning| (warning.code(), warning.quote())).collect();
    assert_eq!(warnings, [(Code::Incomplete, Some("Plum cake 4.20"))]);
}

async fn doubts_on<T: Repairable + Send>(text: &str, value: Value) -> Vec<Doubt> {
    extracted::<Vec<T>>(text, &json!([value]).to_string()).await.report.fields()[0].doubts().to_vec()
}

#[tokio::test]
async fn a_right_value_is_found_however_it_is_written() {
    for text in ["7. Mai 2014", "le 7 mai 2014", "2014年5月7日", "7 мая 2014", "7 de mayo de 2014"] {
        assert_eq!(doubts_on::<NaiveDate>(text, json!("2014-05-07")).await, [], "{text}");
    }
    for (text, number) in
        [("Saldo 12,50- EUR", -12.5), ("about 2.5 million", 2.5e6), ("合計１２０円", 120.0), ("three (3) years", 3.0)]
    {
        assert_eq!(doubts_on::<f64>(text, json!(number)).await, [], "{text}");
    }
    let strings = [
        ("IBAN DE89 3704 0044 0532 0130 00", "DE89370400440532013000"),
        ("14 Tannery Row\nLeeds", "14 Tannery Row, Leeds"),
    ];
    for (text, string) in strings {
        assert_eq!(doubts_on::<String>(text, json!(string)).await, [], "{text}");
    }
    assert_eq!(doubts_on::<NaiveTime>("at 2:30 pm", json!("14:30:00")).await, []);
}

#[tokio::test]
async fn a_piece_of_a_date_or_a_time_is_no_number() {
    assert_eq!(doubts_on::<u32>("sent at 10:00:00", json!(0)).await, [Doubt::NotInInput]);
    assert_eq!(doubts_on::<u32>("on 14/03/2025", json!(14)).await, [Doubt::NotInInput]);
}

#[tokio::test]
async fn two_readings_are_a_doubt_unless_the_document_settles_them() {
    assert_eq!(doubts_on::<NaiveDate>("on 03/05/2024", json!("2024-05-03")).await, [Doubt::Ambiguous]);
    assert_eq!(doubts_on::<NaiveDate>("on 03/05/2024, due 28/05/2024", json!("2024-05-03")).await, []);
    assert_ne!(doubts_on::<NaiveDate>("on 03/05/2024, due 28/05/2024", json!("2024-03-05")).await, []);
    assert_eq!(doubts_on::<f64>("Gesamt 1.234 EUR", json!(1.234)).await, [Doubt::Ambiguous]);
    assert_eq!(doubts_on::<f64>("Gesamt 1.234 EUR, Porto 4,90 EUR", json!(1234)).await, []);
}

#[tokio::test]
async fn a_null_that_turns_off_a_sum_is_unchecked() {
    #[derive(Deserialize, Repairable)]
    #[repair(warn(cross(gross == net + duty)))]
    struct Sum {
        net: f64,
        duty: Option<f64>,
        gross: f64,
    }
    let report =
        extracted::<Sum>("from 262.90 to 112.00", r#"{"net": 262.9, "duty": null, "gross": 112}"#).await.report;
    assert!(report.field("gross").unwrap().doubts().contains(&Doubt::Unchecked));
}

#[tokio::test]
async fn an_unclaimed_amount_that_completes_a_sum_puts_a_null_in_doubt() {
    #[derive(Deserialize, Repairable)]
    struct Payment {
        #[range(min = 0)]
        net: f64,
        #[range(min = 0)]
        tax: Option<f64>,
        #[range(min = 0)]
        total: f64,
    }
    let reply = r#"{"net": 100, "tax": null, "total": 119}"#;
    assert_eq!(misplaced(&extracted::<Payment>("Net 100.00\nMwSt 19.00\nTotal 119.00", reply).await.report), ["tax"]);
}

#[tokio::test]
async fn a_range_of_dates_shows_their_order() {
    let text = "From 03/31/20-04/06/20";
    assert_eq!(doubts_on::<NaiveDate>(text, json!("2020-04-06")).await, []);
    assert_ne!(doubts_on::<NaiveDate>(text, json!("2020-06-04")).await, []);
}

#[tokio::test]
async fn a_figure_in_a_row_of_totals_goes_by_its_heading() {
    #[derive(Deserialize, Repairable)]
    struct Sums {
        tax: f64,
        total: f64,
    }

    let text = "Month\tSteuer / Tax\tTotal\nMay\t1.50\t11.50\nJune\t2.25\t22.25\nTotal\t3.75\t33.75";
    assert!(!extracted::<Sums>(text, r#"{"tax": 3.75, "total": 33.75}"#).await.report.needs_review());
    let swapped = extracted::<Sums>(text, r#"{"tax": 33.75, "total": 3.75}"#).await;
    assert_eq!(misplaced(&swapped.report), ["tax", "total"]);
}
