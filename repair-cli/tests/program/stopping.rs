use repair_tests::server::Canned;
use repair_tests::wire::KEY;
use serde_json::json;

use crate::support::{Desk, assert_one_value_each};

const EXTRACT: &str = "extract --schema schema.json --concurrency 2 --out rows.jsonl people.jsonl";

#[test]
fn a_bad_key_or_a_spent_quota_stops_each_command_at_once() {
    let bad_key = json!({"error": {"code": "invalid_api_key", "message": format!("Incorrect API key: {KEY}")}});
    let no_quota = json!({"error": {"code": "insufficient_quota", "message": "You have run out of credit."}});
    let eval = "eval --schema schema.json --concurrency 2 people.jsonl";
    let tune = "tune --schema schema.json --concurrency 2 --out profile.json people.jsonl";
    for failure in [Canned::json(401, &bad_key), Canned::json(429, &no_quota)] {
        for words in [EXTRACT, eval, tune] {
            let desk = Desk::new();
            desk.write_people(200);
            desk.write("rows.jsonl", "");
            desk.model.fail_with(Some(failure.clone()));
            let ended = desk.run(words).expect(1, "stopped: ");
            assert!(desk.model.calls() <= 4, "{words}: {} calls", desk.model.calls());
            assert!(!(ended.said + &desk.read("rows.jsonl")).contains(KEY));
        }
    }
}

#[test]
fn a_spent_budget_stops_the_run_and_the_next_goes_on() {
    let desk = Desk::new();
    desk.write_people(30);
    desk.run(&format!("{EXTRACT} --total-token-budget 500")).expect(1, "5 of 30 documents have a value, 25 not done");
    desk.run(EXTRACT).expect(0, "5 from an earlier run");
    assert_one_value_each(&desk.read("rows.jsonl"), 30);
}

#[cfg(unix)]
#[test]
fn ctrl_c_leaves_whole_rows_a_summary_and_the_page() {
    let desk = Desk::new();
    desk.write_people(30);
    desk.model.answer_only(10);
    let running = desk.start(&format!("{EXTRACT} --review page.html"));
    desk.model.wait_for(12);
    running.press_ctrl_c();
    running.end().expect(130, "not done");
    assert!(desk.read("rows.jsonl").ends_with("}\n") && desk.read("page.html").ends_with("</html>\n"));
}
