use serde_json::{Value, json};

use crate::support::{Desk, Running, SCHEMA};

#[test]
fn each_help_has_an_example_and_the_shell_can_complete() {
    let desk = Desk::new();
    for command in ["", "extract", "parse", "eval", "tune", "report", "completions"] {
        let help = desk.run(&format!("{command} --help")).expect(0, "").out;
        assert!(help.split_once("Example").unwrap().1.contains(&format!("repair {command}")), "{help}");
    }
    assert!(desk.run("completions bash").expect(0, "").out.contains("--id-column"));
}

#[test]
fn parse_mends_a_reply_or_names_its_faults() {
    let desk = Desk::new();
    let reply = "Sure!\n```json\n{'name': 'Mira', age: '34',}\n```";
    assert_eq!(
        desk.pipe(reply, "parse --schema schema.json --value").expect(0, "").out,
        "{\"name\":\"Mira\",\"age\":34}\n"
    );
    desk.write("reply.txt", reply);
    desk.write("input.txt", "Mira is in her thirties.");
    let row = desk.run("parse --schema schema.json --input input.txt reply.txt").expect(0, "").rows().remove(0);
    assert_eq!((&row["fields"][0]["span"], &row["fields"][1]["doubts"]), (&json!([0, 4]), &json!(["not_in_input"])));
    desk.run("parse --schema schema.json {\"name\":\"Mira\",\"age\":340}").expect(1, "age: expected an integer");
    assert_eq!(desk.model.calls(), 0);
}

#[test]
fn a_schema_is_read_bare_or_in_a_request_body_and_keeps_its_order() {
    let schema: Value = serde_json::from_str(SCHEMA).unwrap();
    let bodies = [
        schema.clone(),
        json!({"response_format": {"type": "json_schema", "json_schema": {"name": "person", "schema": schema}}}),
        json!({"text": {"format": {"type": "json_schema", "name": "person", "schema": schema}}}),
        json!({"tools": [{"type": "function", "function": {"name": "person", "parameters": schema}}]}),
    ];
    for body in bodies {
        let desk = Desk::new();
        desk.write("schema.json", format!("\u{feff}{body}"));
        let rows = desk.pipe("Mira is 34.", "extract --schema schema.json").expect(0, "").rows();
        assert_eq!(rows[0]["value"], json!({"name": "Mira", "age": 34}));
        let sent = desk.model.requests()[0].to_string();
        assert!(sent.contains(r#""properties":{"name":"#), "{sent}");
    }
}

#[test]
fn a_wrong_schema_is_named_with_its_place() {
    let desk = Desk::new();
    let schemas = [
        (SCHEMA.replace("\"string\"", "\"string\", \"x-grounde\": true"), "/properties/name/x-grounde"),
        (SCHEMA.replace("\"required\"", "\"x-cross\": [\"aeg > 0\"], \"required\""), "there is no field `aeg`"),
        (r#"{"name": "Mira", "age": 34}"#.to_owned(), "says nothing of the value"),
        ("{\n\"type\" \"object\"}".to_owned(), "line 2"),
    ];
    for (schema, message) in schemas {
        desk.write("schema.json", schema);
        desk.pipe("Mira is 34.", "extract --schema schema.json").expect(2, message);
    }
}

#[test]
fn the_flags_reach_the_model_and_a_cached_run_is_free() {
    let desk = Desk::new();
    desk.write_people(1);
    let words = "--model openai/other --votes 3 --temperature 0.5 --cache cache --ledger ledger.jsonl people.jsonl";
    for _ in 0..2 {
        assert_eq!(desk.extract(words).expect(0, "").rows()[0]["fields"][0]["confidence"], 1.0);
    }
    let requests = desk.model.requests();
    assert_eq!((requests.len(), &requests[0]["model"], &requests[0]["temperature"]), (3, &json!("other"), &json!(0.5)));
    assert!(desk.run("report --page report.html ledger.jsonl").expect(0, "").out.contains("100.0%"));
    assert!(desk.read("report.html").contains("<svg"));
    desk.run("report people.jsonl").expect(2, "no row of the ledger can be read");
    desk.extract("--model nobody/m people.jsonl").expect(2, "nobody");
}

#[test]
fn eval_fails_on_a_regression_and_not_on_an_equal_run() {
    let desk = Desk::new();
    desk.write_people(30);
    assert!(desk.run("eval --schema schema.json --out before.json people.jsonl").expect(0, "").out.contains("100.0%"));
    let again = "eval --schema schema.json --baseline before.json people.jsonl";
    desk.run(again).expect(0, "");
    Running::of(desk.command(again).args(["--instructions", "Add a year."])).end().expect(1, "");

    let calls = desk.model.calls();
    desk.write("people.jsonl", desk.read("people.jsonl").replace("\"age\":7", "\"age\":700"));
    let said = desk.run(again).expect(2, "line 8").said;
    assert!(said.contains("age") && desk.model.calls() == calls, "{said}");
}

#[test]
fn a_tuned_profile_is_used_and_refuses_another_model() {
    let desk = Desk::new();
    desk.write_people(200);
    desk.run("tune --schema schema.json --max-error 0.1 --max-calls 400 --out profile.json people.jsonl").expect(0, "");
    assert!(desk.model.calls() <= 400);
    desk.write("a.txt", "Mira is 34.");
    let row = desk.extract("--profile profile.json a.txt").expect(0, "").rows().remove(0);
    assert!(row["needs_review"] == false && row["fields"][0]["confidence"].as_f64().unwrap() > 0.9, "{row}");
    desk.extract("--profile profile.json --model openai/other a.txt").expect(2, "profile");
}

#[test]
fn a_long_number_keeps_its_digits() {
    let desk = Desk::new();
    desk.write("schema.json", r#"{"type": "object", "properties": {"sim": {"type": "number"}}}"#);
    let out = desk.run("parse --schema schema.json {\"sim\":89441000304412345678}").expect(0, "").out;
    assert!(out.contains("89441000304412345678") && out.lines().count() == 1, "{out}");
}
