//! A row belongs to its content and its spec, and nothing of the user's is overwritten.

use serde_json::json;

use crate::support::{Desk, rows_of};

fn desk_with_inbox() -> Desk {
    let desk = Desk::new();
    desk.write("in/a.txt", "Mira is 34.");
    desk.write("in/b.txt", "Jon is 51.");
    desk
}

#[test]
fn only_what_has_changed_is_redone() {
    let desk = desk_with_inbox();
    desk.extract("--out rows.jsonl in").expect(0, "");
    desk.extract("--out rows.jsonl ./in/../in/").expect(0, "2 from an earlier run");
    desk.write("in/b.txt", "Jon is 52.");
    desk.extract("--out rows.jsonl in").expect(0, "their documents have changed: 1");
    assert_eq!((desk.model.calls(), &rows_of(&desk.read("rows.jsonl"))[1]["value"]["age"]), (3, &json!(52)));

    let planned = desk.extract("--out rows.jsonl --model openai/other --dry-run in").expect(0, "").out;
    assert!(planned.starts_with("2 of 2 documents would be extracted") && desk.model.calls() == 3, "{planned}");
    desk.extract("--out rows.jsonl --model openai/other in").expect(0, "the profile have changed: 2");
    assert_eq!(desk.read("rows.jsonl.replaced").lines().count(), 3);
}

#[test]
fn rows_of_version_2_are_kept_whole() {
    let desk = Desk::new();
    desk.write_people(2);
    let stored = include_str!("../fixtures/rows-v2.jsonl");
    desk.write("rows.jsonl", stored);
    desk.write("a.txt", "Mira is 34.");
    desk.extract("--out rows.jsonl a.txt").expect(0, "");
    assert!(desk.read("rows.jsonl").starts_with(stored));
    for line in stored.lines() {
        assert_eq!(json!(repair_job::Row::from_json(line.as_bytes()).unwrap().unwrap()), rows_of(line)[0]);
    }
}

#[test]
fn what_a_person_has_added_to_a_table_survives() {
    let desk = desk_with_inbox();
    desk.extract("--concurrency 1 --out rows.csv in").expect(0, "");
    let notes = ["note", "paid", "ask Jon"];
    let table: String =
        desk.read("rows.csv").lines().zip(notes).map(|(line, note)| format!("{line},{note}\n")).collect();
    desk.write("rows.csv", table.replace(",Mira,", ",Mira Voss,"));
    desk.write("in/b.txt", "Jon is 52.");
    desk.extract("--out rows.csv in").expect(0, "");
    let table = desk.read("rows.csv");
    assert!([",Mira Voss,", ",paid", ",Jon,52,", ",ask Jon"].iter().all(|cell| table.contains(cell)), "{table}");
}

#[test]
fn an_output_never_replaces_an_input_or_a_file_of_another_kind() {
    let desk = desk_with_inbox();
    desk.write_people(2);
    desk.write("notes.html", "<p>Mine</p>");
    desk.extract("--out people.jsonl people.jsonl").expect(2, "another use");
    desk.extract("--review notes.html in").expect(2, "other than a review page");
    desk.run("tune --schema schema.json --out schema.json people.jsonl").expect(2, "another use");
    desk.extract("--ledger notes.html in").expect(2, "--ledger");
    assert_eq!((desk.read("notes.html").as_str(), desk.model.calls()), ("<p>Mine</p>", 0));
}

#[cfg(unix)]
#[test]
fn files_that_hold_documents_are_private() {
    use std::os::unix::fs::PermissionsExt;

    let desk = desk_with_inbox();
    desk.extract("--out rows.xlsx --review page.html --ledger ledger.jsonl in").expect(0, "");
    for name in ["rows.xlsx", "rows.xlsx.jsonl", "page.html", "ledger.jsonl"] {
        assert_eq!(desk.folder.path().join(name).metadata().unwrap().permissions().mode() & 0o077, 0, "{name}");
    }
}

#[test]
fn equal_files_are_paid_for_once_and_marked() {
    let desk = desk_with_inbox();
    desk.write("in/c.txt", "Mira is 34.");
    desk.extract("--out rows.jsonl in").expect(0, "1 copied from an equal file");
    desk.write("in/d.txt", "Jon is 51.");
    desk.extract("--out rows.jsonl in").expect(0, "4 of 4");
    let copies: Vec<_> = rows_of(&desk.read("rows.jsonl")).into_iter().map(|row| row["copy_of"].clone()).collect();
    assert_eq!((json!(copies), desk.model.calls()), (json!([null, null, "in/a.txt", "in/b.txt"]), 2));
}

#[test]
fn a_label_takes_the_place_of_a_call_unless_its_text_has_changed() {
    let desk = desk_with_inbox();
    let by_file = json!({"file": "../in/a.txt", "gold": {"name": "Mira", "age": 35}});
    let stale = json!({"id": "in/b.txt", "text": "Jon is 15.", "gold": {"name": "Jon", "age": 15}});
    desk.write("labels/all.jsonl", format!("{by_file}\n{stale}\n"));
    let rows = desk.extract("--labels labels/all.jsonl in").expect(0, "documents have changed: 1 (in/b.txt)").rows();
    let states: Vec<_> =
        rows.iter().map(|row| [&row["value"]["age"], &row["reviewed"], &row["needs_review"]]).collect();
    assert_eq!((json!(states), desk.model.calls()), (json!([[35, true, false], [51, false, false]]), 1));
}
