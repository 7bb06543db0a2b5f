//! Spans. In each input, the text that a field should point at stands in `«…»`.

use chrono::NaiveDate;
use repair_core::{Parser, Repairable};
use serde::Deserialize;

use super::{doubts, extracted};
use crate::support::scripted;

#[derive(Deserialize, Repairable)]
struct Line {
    name: String,
    price: f64,
}

#[derive(Deserialize, Repairable)]
struct Bill {
    lines: Vec<Line>,
    total: f64,
}

#[derive(Debug, Deserialize, Repairable)]
struct Due {
    #[repair(grounded)]
    day: NaiveDate,
}

/// Asserts that the spans are the marked ones, and gives their paths in the order of the text.
async fn placed<T: Repairable + Send>(marked: &str, reply: &str) -> Vec<String> {
    let input = marked.replace(['«', '»'], "");
    let report = extracted::<T>(&input, reply).await.report;
    let mut spans: Vec<_> = report.fields().iter().filter_map(|it| Some((it.span()?, it.path().to_string()))).collect();
    spans.sort_by_key(|(span, _)| span.start);
    let mut shown = input;
    for (span, _) in spans.iter().rev() {
        shown.insert(span.end, '»');
        shown.insert(span.start, '«');
    }
    assert_eq!(shown, marked);
    spans.into_iter().map(|(_, path)| path).collect()
}

#[tokio::test]
async fn a_list_keeps_the_order_of_the_text() {
    let paths =
        placed::<Vec<String>>("Oslo said: «Ann» met «Oslo», and «Ann» left.", r#"["Ann", "Oslo", "Ann"]"#).await;
    assert_eq!(paths, ["[0]", "[1]", "[2]"]);
}

#[tokio::test]
async fn a_list_in_another_order_still_has_its_spans() {
    let paths = placed::<Vec<String>>("«Cy», «Bo» and «Al»", r#"["Al", "Bo", "Cy"]"#).await;
    assert_eq!(paths, ["[2]", "[1]", "[0]"]);
}

#[tokio::test]
async fn a_price_stays_on_its_line_and_prefers_its_own_digits() {
    let bill = "Table 5\n«Tea» 5 cups «5.00»\n«Pie» «5.00»\nSubtotal 10.00\nTotal «10.00»";
    let reply = r#"{"lines": [{"name": "Pie", "price": 5.00}, {"name": "Tea", "price": 5.00}], "total": 10.00}"#;
    let paths = placed::<Bill>(bill, reply).await;
    assert_eq!(paths, ["lines[1].name", "lines[1].price", "lines[0].name", "lines[0].price", "total"]);
}

#[tokio::test]
async fn a_value_is_found_as_documents_write_it() {
    for text in ["the «Inter-\nnational Bank» said", "the «International **Bank»** said", "«INTERNATIONAL\u{a0}bank»"]
    {
        placed::<Vec<String>>(text, r#"["International Bank"]"#).await;
    }
    for text in ["€«1.234,50»", "$«1,234.50»", "«1 234,50» kr", "CHF «1'234.50»"] {
        placed::<Vec<f64>>(text, "[1234.5]").await;
    }
    for text in ["by «4 March 2025».", "by «March 4th, 2025».", "by «2025-03-04».", "am «4.3.2025»"] {
        placed::<Due>(text, r#"{"day": "2025-03-04"}"#).await;
    }
}

#[tokio::test]
async fn only_what_the_text_should_hold_is_missed() {
    #[derive(Deserialize, Repairable)]
    #[serde(rename_all = "snake_case")]
    enum Kind {
        CoffeeShop,
        Pub,
    }
    #[derive(Deserialize, Repairable)]
    struct Place {
        name: String,
        kinds: Vec<Kind>,
        #[repair(inferred)]
        summary: String,
        is_open: bool,
        seats: Option<u8>,
        tags: Vec<String>,
    }
    let reply = r#"{"name": "Mill", "kinds": ["coffee_shop", "pub"], "summary": "small", "is_open": true, "tags": []}"#;
    assert_eq!(placed::<Place>("A small «coffee shop»", reply).await, ["kinds[0]"]);
    let report = extracted::<Place>("A small coffee shop", reply).await.report;
    let paths: Vec<_> = report.fields().iter().map(|field| field.path().to_string()).collect();
    assert_eq!(paths, ["name", "kinds[0]", "kinds[1]", "summary", "is_open", "seats", "tags"]);
    assert_eq!(doubts(&report), ["name: not_in_input"]);
    assert!(report.field("kinds").is_none());
}

#[tokio::test]
async fn a_locale_settles_dates_and_amounts_in_the_input() {
    let reply = r#"{"day": "2025-03-04"}"#;
    let is_grounded = async |parser: Parser<Due>| {
        scripted([reply]).0.extract("due 04/03/2025").parser(parser).max_attempts(1).await.is_ok()
    };
    assert!(is_grounded(Parser::new().day_first()).await);
    assert!(!is_grounded(Parser::new().month_first()).await);

    let has_span = async |parser: Parser<Vec<f64>>| {
        let done = scripted(["[25000]"]).0.extract("25.000").parser(parser).with_report().await.unwrap();
        done.report.fields()[0].span().is_some()
    };
    assert!(has_span(Parser::new().decimal_mark(',')).await);
    assert!(!has_span(Parser::new().decimal_mark('.')).await);
}

#[test]
fn a_locale_settles_dates_and_amounts_in_a_reply() {
    let day = |parser: Parser<Vec<NaiveDate>>| parser.parse(r#"["04/03/2025"]"#).ok().map(|it| it.value[0].to_string());
    assert_eq!(day(Parser::new()), None);
    assert_eq!(day(Parser::new().day_first()).unwrap(), "2025-03-04");
    assert_eq!(day(Parser::new().month_first()).unwrap(), "2025-04-03");
    let amounts = Parser::<(f64, u32, f64)>::new().decimal_mark(',').parse(r#"["1.250", 25.000, 1.250]"#).unwrap();
    assert_eq!(amounts.value, (1250.0, 25_000, 1.25));
}

#[tokio::test]
async fn a_grounded_date_must_be_in_the_text() {
    let (extractor, _) = scripted([r#"{"day": "2025-03-05"}"#, r#"{"day": "2025-03-04"}"#]);
    let done = extractor.extract::<Due>("Pay by 4 Mar 2025.").with_report().await.unwrap();
    assert_eq!(done.value.day.to_string(), "2025-03-04");
    assert_eq!(done.report.fields()[0].span(), Some(7..17));
}

#[tokio::test]
async fn streamed_items_point_at_their_own_mentions() {
    use futures_util::TryStreamExt;

    let (extractor, _) = scripted([r#"["Ann", "Bo", "Ann"]"#]);
    let items: Vec<_> = extractor.extract_items::<String>("Ann, Bo, Ann").with_report().try_collect().await.unwrap();
    let spans: Vec<_> = items.iter().map(|item| item.report.fields()[0].span().unwrap()).collect();
    assert_eq!(spans, [0..3, 5..7, 9..12]);
}
