//! Values must occur in the input.

use repair_core::client::{Input, Media};
use repair_core::{Code, ErrorKind, FixKind, Parser, Repairable, parse};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::support::{scripted, turns};

#[derive(Debug, Default, PartialEq, Deserialize, Repairable)]
struct Found {
    #[repair(grounded)]
    text: Option<String>,
    #[repair(grounded)]
    number: Option<f64>,
}

#[derive(Debug, PartialEq, Deserialize, Repairable)]
#[serde(rename_all = "snake_case")]
enum Facility {
    Pool,
    SmokingRoom,
}

#[derive(Debug, PartialEq, Deserialize, Repairable)]
struct Booking {
    #[repair(grounded)]
    #[cross(guests <= seats)]
    guests: u8,
    #[repair(grounded(or_none))]
    seats: Option<u8>,
    #[repair(grounded(or_none))]
    city: Option<String>,
    #[repair(grounded(or_none))]
    facilities: Vec<Facility>,
}

fn occurs(value: &Value, input: &str) -> bool {
    let key = if value.is_string() { "text" } else { "number" };
    Parser::<Found>::new().input(input).parse(&json!({key: value}).to_string()).is_ok()
}

#[test]
fn matching_allows_for_case_space_form_and_script() {
    let stated = [
        (json!("mira  voss"), "Ask MIRA\nVoss."),
        (json!("Zoe\u{308}"), "Zoë came."),
        (json!("O'Neil"), "It is O’Neil's."),
        (json!("北京"), "我住在北京市。"),
        (json!("москва"), "Город: Москва."),
        (json!(1234.5), "Total: 1,234.50"),
        (json!(1234.5), "Итого 1 234,50 ₽"),
        (json!(34), "她今年34岁"),
        (json!(-5), "It fell to -5."),
        (json!(12), "Twelve of us"),
        (json!(3), "3kg"),
    ];
    stated.iter().for_each(|(value, input)| assert!(occurs(value, input), "{value} in {input}"));
}

#[test]
fn matching_takes_whole_words_and_numbers_only() {
    let unstated = [
        (json!(15), "She is 150."),
        (json!(5), "It costs 1.5."),
        (json!(234), "1,234 people"),
        (json!(5), "It fell to -5."),
        (json!(1), "twenty-one"),
        (json!(2), "two hundred"),
        (json!(10), "often"),
        (json!("Alex"), "Alexandria"),
        (json!("Иван"), "Иванов"),
        (json!(""), "Anything."),
    ];
    unstated.iter().for_each(|(value, input)| assert!(!occurs(value, input), "{value} in {input}"));
}

#[tokio::test]
async fn or_none_drops_what_is_not_stated_and_the_report_has_the_spans() {
    let input = "Four guests in Zürich, with a smoking room.";
    let (extractor, _) =
        scripted([r#"{"guests": 4, "seats": 2, "city": "zürich", "facilities": ["pool", "smoking_room"]}"#]);
    let done = extractor.extract::<Booking>(input).with_report().await.unwrap();
    assert_eq!(
        done.value,
        Booking { guests: 4, seats: None, city: Some("zürich".into()), facilities: vec![Facility::SmokingRoom] }
    );
    let fixes: Vec<_> =
        done.report.attempts()[0].fixes().iter().map(|fix| (fix.kind(), fix.path().unwrap().to_string())).collect();
    assert_eq!(fixes, ["seats", "facilities[0]"].map(|path| (FixKind::Ungrounded, path.to_owned())));
    let spans: Vec<_> = crate::support::spans(&done.report)
        .iter()
        .map(|(path, span)| format!("{path}={}", &input[span.clone()]))
        .collect();
    assert_eq!(spans, ["guests=Four", "city=Zürich", "facilities[0]=smoking room"]);
}

#[tokio::test]
async fn a_made_up_value_goes_back_to_the_model() {
    let (extractor, script) = scripted([r#"{"text": "Paris"}"#, r#"{"text": null}"#]);
    assert_eq!(extractor.extract::<Found>("Somewhere warm.").await.unwrap(), Found::default());
    assert!(turns(&script.requests()[1]).contains("text: expected a value that the input states"));
}

#[tokio::test]
async fn without_text_it_is_a_config_error_and_never_skipped() {
    let (extractor, script) = scripted(["{}"]);
    let error = extractor.extract::<Vec<Found>>(Media::new("image/png", vec![1])).await.unwrap_err();
    assert_eq!((error.kind(), script.requests().len()), (ErrorKind::Config, 0));
    assert!(parse::<Found>(r#"{"text": "a"}"#).unwrap_err().iter().all(|issue| issue.code() == Code::MissingContext));
}

#[test]
fn a_piece_of_an_address_or_a_code_is_not_stated() {
    let pieces = [
        ("ann@example.co", "mary.ann@example.co.uk"),
        ("ann", "mary.ann@example.com"),
        ("AB1234", "AB1234X"),
        ("INV-2024", "INV-2024-001"),
        ("555-0100", "1-800-555-0100"),
        ("https://example.com/a", "https://example.com/a/b"),
        ("user", "user_id"),
        ("234", "1,234 people"),
        ("A*", "Grade A overall"),
    ];
    pieces.iter().for_each(|(value, input)| assert!(!occurs(&json!(value), input), "{value} in {input}"));
    let wholes = [
        ("ann@example.com", "Write to ann@example.com."),
        ("Paris", "a Paris-based firm"),
        ("COVID-19", "COVID-19-related"),
        ("10:30", "9:00-10:30"),
        ("mg", "Take 5mg"),
        ("example.com", "www.example.com/a"),
        ("02134", "Mira,02134,5551234"),
        ("01 23 45", "Tél. 01\u{a0}23\u{202f}45"),
        ("shall indemnify the buyer", "shall indem-\nnify the **buyer**"),
        ("well-known", "well-\r\nknown"),
        ("A*", "Grade A* overall"),
    ];
    wholes.iter().for_each(|(value, input)| assert!(occurs(&json!(value), input), "{value} in {input}"));
}

#[test]
fn a_number_has_its_own_sign_and_its_own_cell() {
    let readings = [
        ("Growth of 10%-15%", 15.0, -15.0),
        ("Total.......45", 45.0, 0.45),
        ("Owed: -₹500", -500.0, 500.0),
        ("Owed: $-5", -5.0, 5.0),
        ("Total (12.50)", -12.5, 1250.0),
        ("Total ($1,250)", -1250.0, -1.25),
        ("Total 12.50-", -12.5, 1250.0),
        ("Total 12.50 CR", -12.5, 1250.0),
        ("name,age,height\nMira,34,170", 34.0, 34_170.0),
        ("id,count\n1,234", 234.0, 1234.0),
        ("Mira,\"1,234\",Oslo", 1234.0, 234.0),
        ("Rate .5", 0.5, 5.0),
    ];
    for (input, stated, other) in readings {
        assert_eq!([stated, other].map(|number| occurs(&json!(number), input)), [true, false], "{input}");
    }
}

#[tokio::test]
async fn nothing_is_removed_that_a_picture_may_show() {
    let input = Input::from("Four guests.").attach(Media::new("image/png", vec![1]));
    let reply = r#"{"guests": 4, "city": "Oslo", "facilities": ["pool"]}"#;
    let booking: Booking = scripted([reply]).0.extract(input).await.unwrap();
    assert_eq!((booking.city.as_deref(), booking.facilities.len()), (Some("Oslo"), 1));
}
