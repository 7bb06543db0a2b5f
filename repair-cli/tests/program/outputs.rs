use std::io::Write;

use repair_core::Digest;
use serde_json::json;

use crate::support::{Desk, SCHEMA, assert_one_value_each, rows_of};

const ROWS_V1: &str = include_str!("../fixtures/rows-v1.jsonl");
const TABLE_V1: &str = include_str!("../fixtures/rows-v1.csv");

#[test]
fn a_row_has_the_documented_form() {
    let desk = Desk::new();
    desk.write("a.txt", "😀 Mira is 34.");
    let row = desk.extract("a.txt").expect(0, "70 tokens in and 30 out").rows().remove(0);
    let field = |path, span, quote| json!({"path": path, "span": span, "quote": quote, "place": null, "confidence": null, "doubts": [], "needs_review": false});
    let expected = json!({
        "version": 2, "id": "a.txt", "schema": rows_of(ROWS_V1)[0]["schema"], "model": "m", "reviewed": false,
        "source": Digest::of("😀 Mira is 34."), "spec": row["spec"].as_str().unwrap(), "value": {"name": "Mira", "age": 34},
        "error": null, "needs_review": false, "fields": [field("name", [5, 9], "Mira"), field("age", [13, 15], "34")],
        "warnings": [], "usage": {"input_tokens": 70, "output_tokens": 30, "cached_tokens": 20},
    });
    assert_eq!(row, expected);
}

#[test]
fn rows_of_version_1_are_kept_whole_and_their_failure_is_tried_again() {
    for (name, stored) in [("rows.jsonl", ROWS_V1), ("rows.csv", TABLE_V1)] {
        let desk = Desk::new();
        desk.write_people(3);
        desk.write(name, stored);
        desk.extract(&format!("--out {name} people.jsonl"))
            .expect(0, "3 of 3 documents have a value, 2 from an earlier");
        let rows = desk.read(name);
        assert!(stored.lines().all(|line| rows.contains(line) != line.contains("nobody")), "{rows}");
        assert_eq!((desk.model.calls(), rows.lines().count()), (1, stored.lines().count()));
    }
}

#[test]
fn a_run_that_is_killed_in_mid_line_goes_on_and_ends_with_one_row_an_id() {
    let desk = Desk::new();
    desk.write_people(20);
    desk.model.answer_only(7);
    let words = "extract --schema schema.json --concurrency 1 --out rows.jsonl people.jsonl";
    let first = desk.start(words);
    desk.model.wait_for(8);
    desk.run(words).expect(2, "another run is writing to it");
    drop(first);
    let written = desk.read("rows.jsonl").lines().count();
    assert!(written >= 6, "rows are written as they finish");
    let mut file = std::fs::File::options().append(true).open(desk.folder.path().join("rows.jsonl")).unwrap();
    file.write_all(b"{\"version\":1,\"id\":\"\xc3").unwrap();

    desk.model.answer_only(usize::MAX);
    desk.run(words).expect(0, "20 of 20");
    assert_one_value_each(&desk.read("rows.jsonl"), 20);
    assert_eq!(desk.model.calls(), 8 + 20 - written);
}

#[test]
fn a_table_that_is_cut_anywhere_in_its_last_row_is_made_whole() {
    let desk = Desk::new();
    desk.write_people(2);
    let words = "--concurrency 1 --out rows.csv people.jsonl";
    desk.extract(words).expect(0, "");
    let whole = desk.read("rows.csv");
    let last_row = whole.trim_end().rfind('\n').unwrap() + 1;
    for end in [last_row + 1, last_row + 6, last_row + 60, whole.len() - 2, whole.len() - 1] {
        desk.write("rows.csv", &whole[..end]);
        desk.extract(words).expect(0, "2 of 2");
        assert_eq!(desk.read("rows.csv"), whole);
    }
}

#[test]
fn a_file_that_holds_anything_else_is_left_as_it_is() {
    let desk = Desk::new();
    desk.write_people(3);
    desk.write("other.json", SCHEMA.replace("120", "130"));
    let files = [
        ("a.jsonl", ROWS_V1.to_owned(), "other.json", "another schema"),
        ("a.csv", TABLE_V1.to_owned(), "other.json", "another schema"),
        ("a.jsonl", ROWS_V1.replace("\"version\":1", "\"version\":3"), "schema.json", "version 3"),
        ("a.jsonl", "My notes\n".to_owned(), "schema.json", "something other than results"),
        ("a.csv", "name,phone\nMira,123\n".to_owned(), "schema.json", "something other than results"),
        ("a.xlsx", "A workbook of my own".to_owned(), "schema.json", "something other than the results"),
        ("a.xml", String::new(), "schema.json", "must end in"),
    ];
    for (name, text, schema, message) in files {
        desk.write(name, &text);
        desk.run(&format!("extract --schema {schema} --out {name} people.jsonl")).expect(2, message);
        assert_eq!(desk.read(name), text);
    }
    assert_eq!(desk.model.calls(), 0);
}

#[test]
fn no_cell_can_become_a_formula() {
    let desk = Desk::new();
    desk.write("a.csv", "id,text\n@1,=SUM(A1) is 34.\n-2,+1+1 is 5.\n");
    desk.extract("--concurrency 1 --out rows.csv a.csv").expect(0, "");
    let table = desk.read("rows.csv");
    let starts =
        ["\u{feff}id,name,age,needs_review,review,error,details", "'@1,'=SUM(A1),34,false,", "'-2,'+1+1,5,false,"];
    assert!(
        table.lines().count() == 3 && table.lines().zip(starts).all(|(line, start)| line.starts_with(start)),
        "{table}"
    );
}

#[test]
fn the_review_page_holds_earlier_rows_too_and_no_document_can_end_its_data() {
    let desk = Desk::new();
    desk.write("a.txt", "</script><!-- <img src=x> Mira is 34.");
    desk.extract("--out rows.jsonl a.txt").expect(0, "");
    desk.extract("--out rows.jsonl --review page.html a.txt").expect(0, "open page.html");
    let page = desk.read("page.html");
    let (_, data) = page.split_once("\"shown\" type=\"application/json\">").unwrap();
    let data: serde_json::Value = serde_json::from_str(data.split_once('<').unwrap().0).unwrap();
    assert_eq!(data["text"], desk.read("a.txt"));
    assert_eq!(desk.model.calls(), 1);
    desk.extract("--review absent/page.html a.txt").expect(2, "absent/page.html");
}
