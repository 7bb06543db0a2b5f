//! Messages are prompts, so every word of them is kept in a snapshot.

use insta::assert_snapshot;
use repair_core::{Feedback, Mode, Parser, RepairLoop, Repairable, Reply, Request, parse, schema};
use repair_tests::types::{Action, Contact, Order, Outline, Priority, Ticket};
use serde::Deserialize;
use serde_json::json;

use crate::support::issues;

/// One of each rule.
#[derive(Debug, Deserialize, Repairable)]
struct Rules {
    #[range(0, 120)]
    age: u8,
    #[range(gt = 0, max = 1.5)]
    share: f64,
    #[length(1, 5)]
    code: String,
    #[length(min = 1)]
    items: Vec<u8>,
    #[pattern("^[A-Z]+$")]
    upper: String,
    #[email]
    email: String,
    #[url]
    link: String,
    #[non_blank]
    title: String,
    #[one_of("S", "M", "L")]
    size: String,
    #[one_of(7, 19)]
    rate: u8,
    #[unique_items]
    #[each(length(max = 3))]
    tags: Vec<String>,
    #[range(max = 9, message = "one digit, please")]
    digit: u8,
}

#[test]
fn rules() {
    let reply = json!({
        "age": 121, "share": 0, "code": "toolong", "items": [], "upper": "x".repeat(500), "email": "a\nb", "link": "/a",
        "title": " ", "size": "XL", "rate": 8, "tags": ["a", "long", "a"], "digit": 10,
    });
    assert_snapshot!(format!("{}\n\n{:#}", issues::<Rules>(&reply.to_string()), schema::<Rules>()));
}

#[test]
fn syntax_and_structure() {
    let ticket =
        r#"{"ticketId": 1.5, "priority": "urgent", "tag": [], "dueDate": "03/05/2024", "hoursSpent": "1,234"}"#;
    let all = [
        issues::<Contact>("I could not find one."),
        issues::<Contact>(r#"{"name": "Mi"#),
        issues::<Contact>("{\n\"name\" \"Mira\"}"),
        issues::<Vec<u8>>("[1, 2, ...]"),
        issues::<Priority>("\"low\"\n\"high\""),
        issues::<Contact>(r#"{"name": "a", "name": "b", "age": 300, "email": null}"#),
        issues::<Contact>(&schema::<Contact>().to_string()),
        issues::<Ticket>(ticket),
        issues::<Action>(r#"{"type": "fly"}"#),
        issues::<Action>(r#"{"type": "search", "query": "q", "page": 2}"#),
    ];
    assert_snapshot!(all.join("\n\n"));
}

fn transcript(request: &Request) -> String {
    let turns = request.messages().iter().map(|message| format!("\n--- {}\n{}", message.role(), message.text()));
    format!("--- system\n{}{}", request.system(), String::from_iter(turns))
}

fn first_request<T: Repairable>() -> String {
    transcript(&RepairLoop::new(Parser::<T>::new(), "The input.").request().unwrap())
}

#[test]
fn prompts() {
    let all = [
        first_request::<Rules>(),
        first_request::<Ticket>(),
        first_request::<Vec<Action>>(),
        first_request::<Outline>(),
    ];
    assert_snapshot!(all.join("\n\n"));
}

#[test]
fn without_a_decoder_the_words_of_a_list_stand_in_a_comment() {
    #[derive(serde::Deserialize, Repairable)]
    enum Size {
        Small,
        Large,
    }
    let text = RepairLoop::new(Parser::<(Size, Vec<Size>)>::new(), "The input.").mode(Mode::Text).request().unwrap();
    let form = r#"["Small" | "Large", [string]] // Item 2: Each item: One of: "Small", "Large"."#;
    assert!(text.system().ends_with(form), "{}", text.system());
}

#[test]
fn feedback() {
    let reply = r#"{"id": "A-1", "items": [{"name": "Mug", "quantity": 0, "price": 5}], "subtotal": 5, "discount": 0, "total": 5}"#;
    let retry = |feedback| {
        let mut repair = RepairLoop::new(Parser::<Order>::new(), "One mug at 5.").mode(Mode::Text).feedback(feedback);
        assert!(repair.reply(Reply::text(reply)).is_none());
        format!("=== {feedback}\n{}", transcript(&repair.request().unwrap()))
    };
    assert_snapshot!([Feedback::List, Feedback::Inline, Feedback::Fields].map(retry).join("\n\n"));
}

#[test]
fn issues_serialize_for_a_web_handler() {
    let issues = parse::<Vec<Priority>>(r#"["low", 5]"#).unwrap_err();
    let wanted = json!({"omitted": 0, "issues": [{
        "path": "[1]", "pointer": "/1", "code": "unknown_variant", "layer": "structure", "got": "5", "position": null,
        "message": r#"expected "low", "medium", "high" or "very_high""#,
    }]});
    assert_eq!(json!(issues), wanted);
    assert_eq!(Box::<dyn std::error::Error>::from(issues.clone()).to_string(), issues.to_string());
}

#[test]
fn reworded_prompts_have_a_new_version() {
    let prompts = include_str!("snapshots/suite__messages__prompts.snap").replace('\r', "");
    let version =
        include_str!("../../repair-core/src/repair/prompt/sentences.rs").contains("WORDING_VERSION: u32 = 2;");
    let advice = "a profile's promise holds only for the words that it was tuned on, so raise the version with them";
    assert_eq!(
        (repair_core::Digest::of(prompts).to_string().as_str(), version),
        ("45f2ce68ad0f6ed04d2ddf6660c1fc1d", true),
        "{advice}"
    );
}
