//! These start `temporal` from the `PATH`, and wait out its timers, so only `.ci/slow` runs them.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use repair_tests::server::Canned;
use repair_tests::temporal::DevServer;
use repair_tests::wire::KEY;
use serde_json::{Value, json};

use crate::model::statement;
use crate::support::{Desk, Running, assert_one_value_each, rows_of};

const SLOTS: usize = 8;
const WORKFLOW_V1: &str = include_str!("../fixtures/workflow-v1.json");

fn worker(desk: &Desk, server: &DevServer, words: &str) -> Running {
    desk.start(&format!("worker --temporal {} --concurrency {SLOTS} {words}", server.address))
}

fn submission(server: &DevServer, words: &str) -> String {
    format!("extract --schema schema.json --temporal {} {words}", server.address)
}

#[test]
#[ignore = "needs Temporal's server"]
fn a_job_outlives_a_worker_and_its_submitter() {
    const DOCUMENTS: usize = 1000;
    let (desk, server) = (Desk::new(), DevServer::start());
    desk.write_people(DOCUMENTS);
    let mut workers = vec![worker(&desk, &server, ""), worker(&desk, &server, ""), worker(&desk, &server, "")];
    let words = submission(&server, "--out rows.jsonl people.jsonl");

    // Every slot of every worker holds a document when they are killed.
    desk.model.answer_only(300);
    let submitter = desk.start(&words);
    desk.model.wait_for(300 + 3 * SLOTS);
    drop((workers.pop(), submitter));
    let in_flight: Vec<_> = desk.model.requests()[300..].iter().map(statement).collect();
    desk.model.answer_only(usize::MAX);

    desk.run(&words).expect(0, "1000 of 1000");
    assert_one_value_each(&desk.read("rows.jsonl"), DOCUMENTS);
    let mut calls = HashMap::new();
    for request in desk.model.requests() {
        *calls.entry(statement(&request)).or_insert(0) += 1;
    }
    assert!(calls.iter().all(|(document, calls)| *calls == 1 || in_flight.contains(document)));
    assert_eq!(desk.model.calls(), DOCUMENTS + SLOTS);

    let again = desk.run(&submission(&server, "--out again.jsonl people.jsonl"));
    again.expect(0, "1000 of 1000").expect(0, "1000 documents were already done");
    assert_eq!(desk.model.calls(), DOCUMENTS + SLOTS);
}

#[test]
#[ignore = "needs Temporal's server"]
fn the_rows_are_those_of_a_local_run_and_an_invalid_document_is_not_retried() {
    let (desk, server) = (Desk::new(), DevServer::start());
    desk.write("in/empty.txt", "");
    desk.write("in/invalid.txt", "Noah is 950.");
    desk.write("in/page.pdf", crate::inputs::pdf(&["Ada is 36."]));
    desk.write("in/valid.txt", "Mira is 34.");
    let local = desk.extract("--votes 2 --temperature 1 in").expect(1, "2 of 4").rows();
    let calls = desk.model.calls();

    let _worker = worker(&desk, &server, "");
    assert_eq!(desk.run(&submission(&server, "--votes 2 --temperature 1 in")).expect(1, "2 of 4").rows(), local);
    assert_eq!(desk.model.calls(), 2 * calls);

    desk.write("large.txt", "word ".repeat(500_000));
    desk.run(&submission(&server, "large.txt")).expect(1, "Temporal takes 1900000");
}

#[test]
#[ignore = "needs Temporal's server"]
fn the_engine_retries_an_outage_but_not_a_bad_key_which_no_history_holds() {
    let (desk, server) = (Desk::new(), DevServer::start());
    desk.write_people(1);
    let serving = worker(&desk, &server, "");
    let words = submission(&server, "--out rows.jsonl people.jsonl");
    desk.model.fail_with(Some(Canned::new(401, "text/plain", format!("{KEY} is no key"))));
    desk.run(&words).expect(1, "stopped: ");
    assert_eq!(desk.model.calls(), 1);
    let history = server.histories();
    assert!(history.contains("is no key") && !history.contains(KEY), "{history}");

    desk.model.fail_with(Some(Canned::new(503, "text/plain", "down")));
    let submitter = desk.start(&words);
    desk.model.wait_for(2);
    desk.model.fail_with(None);
    submitter.end().expect(0, "1 of 1");
    assert_eq!((desk.model.calls(), rows_of(&desk.read("rows.jsonl")).len()), (3, 1));
    let said = serving.kill().said;
    assert!(said.contains("0, attempt 1: ") && said.contains("down") && !said.contains(KEY), "{said}");
}

#[test]
#[ignore = "needs Temporal's server"]
fn a_request_that_the_provider_rejects_is_sent_again_only_by_the_next_run() {
    let (desk, server) = (Desk::new(), DevServer::start());
    desk.write_people(1);
    let _worker = worker(&desk, &server, "");
    let words = submission(&server, "people.jsonl");
    for (calls, status) in (1..).zip([403, 404, 410]) {
        desk.model.fail_with(Some(Canned::new(status, "text/plain", "no such account")));
        desk.run(&words).expect(1, "no such account");
        assert_eq!(desk.model.calls(), calls);
    }

    desk.model.fail_with(Some(Canned::new(429, "text/plain", "slow down").header("retry-after", "0")));
    let submitter = desk.start(&words);
    desk.model.wait_for(4);
    desk.model.fail_with(None);
    submitter.end().expect(0, "1 of 1");
}

#[test]
#[ignore = "needs Temporal's server"]
fn one_failed_call_costs_no_vote() {
    let (desk, server) = (Desk::new(), DevServer::start());
    desk.write_people(1);
    let _worker = worker(&desk, &server, "");
    desk.model.fail_once_with(Canned::new(503, "text/plain", "busy"));
    desk.run(&submission(&server, "--votes 3 --temperature 1 people.jsonl")).expect(0, "210 tokens in");
    assert_eq!(desk.model.calls(), 4);
}

#[test]
#[ignore = "needs Temporal's server"]
fn the_submitter_outlives_a_restart_of_the_server() {
    let desk = Desk::new();
    let mut server = DevServer::start_with(&["--db-filename", desk.folder.path().join("jobs.db").to_str().unwrap()]);
    desk.write_people(2 * SLOTS);
    let _worker = worker(&desk, &server, "");
    desk.model.answer_only(0);
    let mut submitter = desk.start(&submission(&server, "people.jsonl"));
    desk.model.wait_for(SLOTS);
    server.kill();
    submitter.wait_for("waiting for Temporal");
    server.start_again();
    desk.model.answer_only(usize::MAX);
    assert_one_value_each(&submitter.end().expect(0, "16 of 16").out, 2 * SLOTS);
}

#[test]
#[ignore = "needs Temporal's server"]
fn a_spent_budget_takes_back_what_was_submitted() {
    let (desk, server) = (Desk::new(), DevServer::start());
    desk.write_people(100);
    desk.write("mira.txt", "Mira is 34.");
    let _worker = worker(&desk, &server, "");
    desk.model.answer_only(5);
    desk.run(&submission(&server, "--total-token-budget 500 people.jsonl")).expect(1, "is spent");
    desk.model.answer_only(usize::MAX);
    // It would stand in line behind them.
    desk.run(&submission(&server, "mira.txt")).expect(0, "1 of 1");
    assert!(desk.model.calls() <= 5 + SLOTS + 1, "{} calls", desk.model.calls());

    assert_one_value_each(&desk.run(&submission(&server, "people.jsonl")).expect(0, "100 of 100").out, 100);
}

#[test]
#[ignore = "needs Temporal's server"]
fn a_rate_limit_holds_for_the_calls_of_all_workers() {
    let (desk, server) = (Desk::new(), DevServer::start());
    desk.write_people(20);
    let mut limited = [(); 2].map(|()| worker(&desk, &server, "--requests-per-minute 240"));
    limited.iter_mut().for_each(|worker| worker.wait_for("serving"));
    let _without_a_limit = worker(&desk, &server, "");
    let start = Instant::now();
    // The last calls wait longer for their permits than the time-out.
    desk.run(&submission(&server, "--votes 3 --temperature 1 --timeout 5 people.jsonl")).expect(0, "20 of 20");
    // 60 calls at 4 a second, less a first burst. A limit for each worker or on documents would allow 5 seconds, and a
    // slow machine only makes it longer.
    assert!(desk.model.calls() == 60 && start.elapsed() > Duration::from_secs(12), "{:?}", start.elapsed());
}

#[test]
#[ignore = "needs Temporal's server"]
fn a_call_with_its_permit_still_times_out() {
    let (desk, server) = (Desk::new(), DevServer::start());
    desk.write_people(1);
    desk.model.answer_only(0);
    let serving = worker(&desk, &server, "--requests-per-minute 240");
    let _submitter = desk.start(&submission(&server, "--timeout 1 people.jsonl"));
    desk.model.wait_for(2);
    let said = serving.kill().said;
    assert!(said.contains("no reply within 1s"), "{said}");
}

#[test]
#[ignore = "needs Temporal's server"]
fn a_queue_without_workers_and_an_unknown_namespace_are_told() {
    let (desk, server) = (Desk::new(), DevServer::start());
    desk.write("large.txt", "word ".repeat(500_000));
    let words = submission(&server, "large.txt");
    desk.run(&words).expect(1, "wait for a `repair worker`");
    Running::of(desk.command(&words).env("TEMPORAL_NAMESPACE", "invoices")).end().expect(2, "invoices");
}

#[test]
#[ignore = "needs Temporal's server"]
fn workflows_of_each_version_run() {
    let (desk, server) = (Desk::new(), DevServer::start());
    let _worker = worker(&desk, &server, "");
    let stored: Value = serde_json::from_str(WORKFLOW_V1).unwrap();
    let (id, input) = (stored["id"].as_str().unwrap(), stored["input"].to_string());
    let execute = ["execute", "--type", "repair.document", "--task-queue", "repair", "--output", "json"];
    let ended = server.ask(&[&execute[..], &["--workflow-id", id, "--input", &input]].concat());
    let result = &serde_json::from_str::<Value>(&ended).unwrap()["result"];
    assert_eq!(result["omen"], stored["result"]["omen"]);
    for key in ["id", "schema", "value", "error", "needs_review"] {
        assert_eq!(result["row"][key], stored["result"]["row"][key], "{key}");
    }

    let ended = server.ask(&[&execute[..], &["--input", include_str!("../fixtures/workflow-v2.json")]].concat());
    let row = &serde_json::from_str::<Value>(&ended).unwrap()["result"]["row"];
    assert_eq!(row["value"], json!({"name": "Mira", "age": 34}));
}
