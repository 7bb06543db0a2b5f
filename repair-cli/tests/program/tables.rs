//! Tables of items, workbooks, drafts, and a process that stays running.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use repair_core::Document;
use serde_json::{Value, json};

use crate::support::Desk;

/// Labels stand in for a model.
fn desk_with_orders() -> Desk {
    let desk = Desk::new();
    let line = json!({"type": "object", "properties": {"name": {"type": "string"}, "price": {"type": "number"}}});
    let fields = json!({"day": {"type": "string", "format": "date"}, "lines": {"type": "array", "items": line}});
    desk.write("schema.json", json!({"type": "object", "properties": fields}).to_string());
    let lines = json!([{"name": "=tea", "price": 2.5}, {"name": "cake", "price": 9}]);
    let text = "4 March 2025\n=tea 2.50\ncake 4.00";
    let first =
        json!({"id": "a", "text": text, "gold": {"day": "2025-03-04", "lines": lines}, "unchecked": ["lines[1]"]});
    let second = json!({"id": "b", "text": "5 March 2025", "gold": {"day": "2025-03-05", "lines": []}});
    desk.write("orders.jsonl", format!("{first}\n{second}\n"));
    desk.write("labels.jsonl", desk.read("orders.jsonl"));
    desk
}

#[test]
fn a_table_has_a_row_for_each_item_and_loses_no_document() {
    let desk = desk_with_orders();
    desk.extract("--labels labels.jsonl --rows-of lines --out lines.tsv orders.jsonl").expect(0, "");
    let wanted = [
        "\u{feff}id item day lines.name lines.price needs_review review error reviewed copy_of",
        "a 1 2025-03-04 '=tea 2.5 false   true ",
        "a 2 2025-03-04 cake 9 true price  true ",
        "b  2025-03-05   false   true ",
    ];
    assert_eq!(desk.read("lines.tsv").replace('\t', " ").lines().collect::<Vec<_>>(), wanted);
    desk.extract("--rows-of items --out items.csv orders.jsonl").expect(2, "it has lines");
}

#[test]
fn a_workbook_has_a_sheet_for_each_list_and_a_changed_one_is_kept() {
    let desk = desk_with_orders();
    let words = "--labels labels.jsonl --out rows.xlsx orders.jsonl";
    desk.extract(words).expect(0, "");
    let book = Document::open(desk.folder.path().join("rows.xlsx")).unwrap();
    assert!(["a\t2025-03-04", "a\t1\t=tea\t2.5"].iter().all(|cells| book.text().contains(cells)), "{}", book.text());

    assert!(!desk.extract(words).expect(0, "").said.contains("changed"));
    desk.write("rows.xlsx", "with my changes");
    desk.extract(words).expect(0, "is kept as rows.edited-1.xlsx");
    assert_eq!(desk.read("rows.edited-1.xlsx"), "with my changes");
}

#[test]
fn a_failed_document_has_its_draft_on_the_page_and_on_request_in_its_row() {
    let desk = Desk::new();
    desk.write("a.txt", "Mira is 150.");
    assert_eq!(desk.extract("--review page.html a.txt").expect(1, "").rows()[0].get("draft"), None);
    assert!(desk.read("page.html").contains(r#""draft":{"value":{"name":"Mira","age":150}"#));
    let row = desk.extract("--drafts a.txt").expect(1, "").rows().remove(0);
    assert_eq!((&row["value"], &row["draft"]["issues"][0]["path"]), (&Value::Null, &json!("age")));
}

#[test]
fn examples_are_shown_and_a_second_model_is_asked_when_the_first_fails() {
    let desk = Desk::new();
    desk.write_people(2);
    desk.write("a.txt", "Mira is 150.");
    desk.extract("--examples people.jsonl --max-attempts 1 --escalate-to openai/large a.txt").expect(1, "");
    let requests = desk.model.requests();
    assert_eq!([&requests[0]["model"], &requests[1]["model"]], ["m", "large"]);
    assert!(requests[0].to_string().contains("P1 is 1."));
}

#[test]
fn the_total_budget_stops_eval_and_tune() {
    let desk = Desk::new();
    desk.write_people(60);
    for command in ["eval", "tune --out profile.json"] {
        let before = desk.model.calls();
        let words = format!("{command} --schema schema.json --concurrency 1 --total-token-budget 500 people.jsonl");
        desk.run(&words).expect(1, "--total-token-budget is spent");
        assert!(desk.model.calls() - before < 10);
    }
}

#[test]
fn a_sample_has_so_many_documents_and_further_pages_take_the_rest() {
    let desk = Desk::new();
    desk.write_people(2001);
    desk.write("labels.jsonl", desk.read("people.jsonl"));
    let count = |page| desk.read(page).matches("<script class=\"shown\"").count();
    desk.extract("--labels labels.jsonl --review page.html people.jsonl").expect(0, "page.2.html");
    assert_eq!([count("page.html"), count("page.2.html")], [2000, 1]);
    desk.write_people(20);
    desk.extract("--review sample.html --review-sample 5 people.jsonl").expect(0, "");
    assert_eq!(count("sample.html"), 5);
}

#[test]
fn each_line_on_standard_input_is_answered_before_the_next_is_read() {
    let desk = Desk::new();
    let mut child = desk.command("extract --schema schema.json -").stdin(Stdio::piped()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    let mut rows = BufReader::new(child.stdout.take().unwrap()).lines();
    let mut ask = |line: &str| {
        writeln!(input, "{line}").unwrap();
        rows.next().unwrap().unwrap().parse::<Value>().unwrap()
    };
    assert_eq!(ask(r#"{"id": 1, "text": "Mira is 34."}"#)["value"]["age"], 34);
    assert_eq!(ask("{broken")["error"]["kind"], "unreadable");
    assert_eq!(ask(r#"{"id": 2, "text": "Jon is 51."}"#)["value"]["age"], 51);
    drop(input);
    assert_eq!(child.wait().unwrap().code(), Some(1));
}
