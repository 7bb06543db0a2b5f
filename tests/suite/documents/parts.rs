//! `chunked`, with models that read each part without fault unless a test says otherwise.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use futures_util::StreamExt;
use repair_core::client::{Content, from_fn};
use repair_core::observe::{Observation, Record};
use repair_core::{ClientError, Doubt, ErrorKind, Extractor, Repairable, Reply, Request};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::support::turns;

const PART: usize = 400;

#[derive(Debug, Deserialize, Repairable)]
#[cross(total == rows.iter().map(|row| row.amount).sum::<u32>())]
struct Statement {
    holder: String,
    rows: Vec<Row>,
    total: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Repairable)]
struct Row {
    what: String,
    #[range(1, 999)]
    amount: u32,
}

/// Many are equal, also in a row.
fn rows() -> Vec<Row> {
    (0..120).map(|n| Row { what: ["Tea", "Tea", "Green tea"][n % 3].into(), amount: 10 + n as u32 / 5 % 3 }).collect()
}

fn total() -> u32 {
    rows().iter().map(|row| row.amount).sum()
}

/// A row takes two lines, so that the edge of a part can cut it.
fn text() -> String {
    let lines: String =
        rows().iter().zip(1000..).map(|(row, n)| format!("Item {n}: {}\nCost: {}\n", row.what, row.amount)).collect();
    format!("Holder: Mira Voss\n{lines}Total: {}\n", total())
}

fn first_block(request: &Request) -> &str {
    let Content::Text(text) = &request.messages()[0].content()[0] else { panic!("a part is a text") };
    text
}

fn read(part: &str) -> Value {
    let mut value = json!({"holder": null, "rows": [], "total": null});
    let mut rows = Vec::<Value>::new();
    for (label, said) in part.lines().filter_map(|line| line.split_once(": ")) {
        match (label, rows.last_mut()) {
            ("Holder", _) => value["holder"] = said.into(),
            ("Total", _) => value["total"] = said.parse().unwrap(),
            ("Cost", Some(row)) => row["amount"] = said.parse().unwrap(),
            ("Cost", None) => rows.push(json!({"what": null, "amount": said.parse::<u32>().unwrap()})),
            _ => rows.push(json!({"what": said, "amount": null})),
        }
    }
    value["rows"] = rows.into();
    value
}

type Log = Arc<Mutex<Vec<Request>>>;

fn model(answer: impl Fn(&Request) -> Result<Value, ClientError> + Send + Sync + 'static) -> (Extractor, Log) {
    let log = Log::default();
    let seen = Arc::clone(&log);
    let client = from_fn(move |request| {
        seen.lock().unwrap().push(request.clone());
        std::future::ready(answer(&request).map(|value| Reply::text(value.to_string())))
    });
    (Extractor::new(client).chunked(PART), log)
}

fn faultless() -> (Extractor, Log) {
    model(|request| Ok(read(first_block(request))))
}

fn asks_for_fields(request: &Request) -> bool {
    turns(request).contains("Give only these values")
}

fn recording(extractor: Extractor) -> (Extractor, Arc<Mutex<Vec<Record>>>) {
    let records = Arc::<Mutex<Vec<Record>>>::default();
    let log = Arc::clone(&records);
    (extractor.observer(move |seen: &Observation<'_>| log.lock().unwrap().push(seen.record().clone())), records)
}

#[tokio::test]
async fn no_row_is_lost_or_doubled_at_any_size_of_part() {
    for bytes in (200..700).step_by(37) {
        let statement = faultless().0.extract::<Statement>(text()).chunked(bytes).await.unwrap();
        assert_eq!((statement.holder.as_str(), statement.rows), ("Mira Voss", rows()), "{bytes}");
    }
}

#[tokio::test]
async fn parts_share_their_prompt_count_as_no_retry_and_give_spans_in_the_whole() {
    let (extractor, log) = faultless();
    let (extractor, records) = recording(extractor.max_input_bytes(PART));
    let text = text();
    let report = extractor.extract::<Statement>(&text).with_report().await.unwrap().report;
    let requests = log.lock().unwrap();
    assert!(requests.iter().all(|it| it.system() == requests[0].system() && first_block(it).len() <= PART));
    assert_eq!(report.attempts().len(), requests.len());
    assert!(!report.needs_review());
    let last = report.field("rows[119].amount").unwrap().span().unwrap();
    assert_eq!(last.start, text.rfind("Cost: ").unwrap() + 6);
    let record = &records.lock().unwrap()[0];
    assert_eq!((record.first_pass, record.retries), (true, 0));
}

#[tokio::test]
async fn one_call_with_the_rival_passages_decides_a_dispute() {
    let text = text().replace("Item 1060:", "Holder: Tom Voss\nItem 1060:");
    let (extractor, log) = model(|request| {
        Ok(if asks_for_fields(request) { json!({"holder": "Tom Voss"}) } else { read(first_block(request)) })
    });
    let (extractor, records) = recording(extractor.max_attempts(1));
    let done = extractor.extract::<Statement>(&text).with_report().await.unwrap();
    let field = done.report.field("holder").unwrap();
    assert_eq!((&text[field.span().unwrap()], field.doubts()), ("Tom Voss", &[Doubt::Disputed][..]));
    assert_eq!(done.value.rows, rows());
    let deciding: Vec<_> = log.lock().unwrap().iter().filter(|it| asks_for_fields(it)).map(turns).collect();
    let [asked] = &deciding[..] else { panic!("{deciding:?}") };
    assert!(asked.contains("Holder: Mira Voss") && asked.contains("Holder: Tom Voss") && !asked.contains("Item 1030"));
    assert!(records.lock().unwrap()[0].first_pass);
}

#[tokio::test]
async fn a_fault_of_the_whole_goes_back_with_its_passage_and_without_the_sum() {
    let (extractor, log) = model(|request| {
        let part = first_block(request).replace(&format!("Total: {}", total()), "Total: 1119");
        Ok(if asks_for_fields(request) { json!({"total": total()}) } else { read(&part) })
    });
    let done = extractor.extract::<Statement>(text()).with_report().await.unwrap();
    assert_eq!(done.value.total, total());
    assert_eq!(done.report.field("total").unwrap().doubts(), [Doubt::Repaired]);
    let asked = turns(log.lock().unwrap().last().unwrap());
    assert!(asked.len() < 2 * PART && asked.matches(&total().to_string()).count() == 1, "{asked}");
}

#[tokio::test]
async fn a_bad_row_is_repaired_with_its_own_part() {
    let (extractor, log) = model(|request| {
        let mut value = read(first_block(request));
        if request.attempt() == 1 && first_block(request).starts_with("Holder") {
            value["rows"][2]["amount"] = 5000.into();
        }
        Ok(value)
    });
    assert_eq!(extractor.extract::<Statement>(text()).await.unwrap().rows, rows());
    let log = log.lock().unwrap();
    let repairs: Vec<_> = log.iter().filter(|request| request.attempt() > 1).collect();
    assert!(repairs.len() == 1 && turns(repairs[0]).contains("rows[2].amount: expected an integer from 1 to 999"));
}

#[tokio::test]
async fn what_no_part_states_is_missing_and_costs_no_further_call() {
    let (extractor, log) = faultless();
    let error = extractor.extract::<Statement>(text().replace("Holder: Mira Voss\n", "")).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Exhausted);
    assert!(error.issues().unwrap().to_string().starts_with("holder: missing"), "{error}");
    assert!(!log.lock().unwrap().iter().any(asks_for_fields));
}

fn failing_on(mark: &'static str) -> (Extractor, Log) {
    model(move |request| match first_block(request) {
        part if part.contains(mark) => Err(ClientError::from_status(400, "No.")),
        part => Ok(read(part)),
    })
}

#[tokio::test]
async fn a_failed_part_fails_the_call_and_a_draft_names_its_bytes() {
    let text = text();
    let (extractor, log) = failing_on("Item 1020");
    let error = extractor.extract::<Statement>(&text).await.unwrap_err();
    assert!(error.kind() == ErrorKind::Transport && error.reason().starts_with("in bytes "), "{error}");
    assert!(!log.lock().unwrap().iter().any(|request| first_block(request).contains("Total")));

    #[derive(Debug, Deserialize, Repairable)]
    struct Loose {
        rows: Vec<Value>,
    }
    let draft = extractor.extract::<Loose>(&text).best_effort().await.unwrap();
    let numbers: Vec<usize> = draft.issues[0].message().split([' ', '.']).filter_map(|it| it.parse().ok()).collect();
    assert!(text[numbers[0]..numbers[1]].contains("Item 1020"), "{}", draft.issues[0]);
    assert!((90..120).contains(&draft.value.rows.len()));
}

#[tokio::test]
async fn only_the_failed_part_escalates() {
    let calls = Arc::<Mutex<usize>>::default();
    let count = Arc::clone(&calls);
    let second = from_fn(move |request| {
        *count.lock().unwrap() += 1;
        std::future::ready(Ok(Reply::text(read(first_block(&request)).to_string())))
    });
    let statement = failing_on("Holder").0.escalate_to(second).extract::<Statement>(text()).await.unwrap();
    assert_eq!((statement.rows, *calls.lock().unwrap()), (rows(), 1));
}

#[tokio::test]
async fn each_part_is_voted_on() {
    let (extractor, _) = model(|request| {
        let part = first_block(request);
        Ok(read(&if request.sample() == 2 { part.replace("Mira", "Myra") } else { part.into() }))
    });
    let done = extractor.extract::<Statement>(text()).votes(3).with_report().await.unwrap();
    assert_eq!((done.value.holder.as_str(), done.value.rows), ("Mira Voss", rows()));
    let doubted = done.report.fields().iter().filter(|field| field.needs_review());
    assert_eq!(doubted.map(|field| field.path().to_string()).collect::<Vec<_>>(), ["holder"]);
}

#[tokio::test]
async fn a_part_that_is_too_long_for_the_model_is_split_again() {
    let (extractor, log) = model(|request| match first_block(request) {
        part if part.len() > 600 => Err(ClientError::from_status(400, "This model's maximum context length is 150.")),
        part => Ok(read(part)),
    });
    for bytes in [1500, 2900, 100_000] {
        assert_eq!(extractor.extract::<Statement>(text()).chunked(bytes).await.unwrap().rows, rows());
    }
    assert!(log.lock().unwrap().iter().filter(|request| first_block(request).len() > 600).count() <= 12);
}

#[tokio::test]
async fn items_come_once_each_and_a_bad_one_goes_back_with_its_part() {
    let (extractor, log) = model(|request| {
        if turns(request).contains("this one item") {
            return Ok(json!(rows()[2]));
        }
        let mut rows = read(first_block(request))["rows"].take();
        if first_block(request).starts_with("Holder") {
            rows[2]["amount"] = 5000.into();
        }
        Ok(rows)
    });
    let text = text();
    let items: Vec<_> = extractor.extract_items::<Row>(&text).with_report().map(Result::unwrap).collect().await;
    assert_eq!(items.iter().map(|item| item.value.clone()).collect::<Vec<_>>(), rows());
    let starts: Vec<_> = items.iter().map(|item| item.report.field("what").unwrap().span().unwrap().start).collect();
    assert!(starts.is_sorted_by(|a, b| a < b), "{starts:?}");
    let log = log.lock().unwrap();
    let repairs: Vec<_> = log.iter().filter(|request| turns(request).contains("this one item")).collect();
    assert!(repairs.len() == 1 && first_block(repairs[0]).len() <= PART);
}

#[tokio::test]
async fn items_without_spans_are_compared_within_the_overlap_and_a_set_everywhere() {
    #[derive(Deserialize, Repairable)]
    struct Notes {
        #[repair(inferred)]
        codes: Vec<String>,
        #[unique_items]
        kinds: Vec<String>,
    }
    let (extractor, _) = model(|request| {
        let numbers = first_block(request).lines().filter_map(|line| line.strip_prefix("Item ")?.get(..4));
        let codes: Vec<_> = numbers.map(|number| format!("c{}", number.parse::<u32>().unwrap() % 50)).collect();
        Ok(json!({"codes": codes, "kinds": ["Tea"]}))
    });
    let notes = extractor.extract::<Notes>(text()).await.unwrap();
    assert_eq!(notes.codes, (0..120).map(|n| format!("c{}", n % 50)).collect::<Vec<_>>());
    assert_eq!(notes.kinds, ["Tea"]);
}

#[tokio::test]
async fn one_budget_holds_for_all_parts_and_a_wrong_size_is_refused() {
    let (extractor, log) = faultless();
    let error = extractor.extract::<Statement>(text()).token_budget(500).await.unwrap_err();
    assert!(error.kind() == ErrorKind::Budget && log.lock().unwrap().len() < 4, "{error}");
    assert_eq!(extractor.extract::<Statement>(text()).chunked(0).await.unwrap_err().kind(), ErrorKind::Config);
}

#[tokio::test]
async fn every_dispute_is_decided_also_one_over_the_whole_value() {
    #[derive(Debug, Deserialize, Repairable)]
    struct Flags {
        early: bool,
        late: bool,
        row: Option<Row>,
    }
    let (extractor, _) = model(|request| {
        let part = first_block(request);
        let flag = |yes, no| if part.contains(yes) { Some(true) } else { part.contains(no).then_some(false) };
        Ok(match turns(request) {
            asked if asked.contains("early: the passages") => json!({"early": false}),
            asked if asked.contains("late: the passages") => json!({"late": false}),
            _ => {
                json!({"early": flag("Holder", "Item 1030"), "late": flag("Item 1070", "Item 1100"), "row": {"what": null}})
            }
        })
    });
    let flags = extractor.extract::<Flags>(text()).max_attempts(1).await.unwrap();
    assert_eq!((flags.early, flags.late, flags.row), (false, false, None));

    let (extractor, _) = model(|request| {
        let holders =
            turns(request).lines().filter_map(|line| line.strip_prefix("Holder: ")).map(Value::from).next_back();
        Ok(holders.unwrap_or_default())
    });
    let done = extractor.extract::<String>(text() + "Holder: Tom").with_report().await.unwrap();
    assert_eq!((done.value.as_str(), done.report.fields()[0].doubts()), ("Tom", &[Doubt::Disputed][..]));
}

#[tokio::test]
async fn more_disputes_than_issues_are_kept_are_all_decided() {
    let keys = || (0..150).map(|n| format!("k{n:03}"));
    let (extractor, _) = model(move |request| {
        let said = turns(request);
        if said.contains("the passages differ") {
            return Ok(keys().filter(|key| said.contains(key)).map(|key| (key, json!(3))).collect());
        }
        let figure = if said.contains("Holder") { 1 } else { 2 };
        Ok(keys().map(|key| (key, json!(figure))).collect())
    });
    let figures: BTreeMap<String, u8> = extractor.extract(&text()[..PART + 100]).await.unwrap();
    assert_eq!(figures, keys().map(|key| (key, 3)).collect());
}

#[tokio::test]
async fn an_item_that_runs_through_all_parts_is_joined() {
    #[derive(Debug, Deserialize, Repairable)]
    struct Table {
        lines: Vec<String>,
    }
    let (extractor, _) = model(|request| {
        let lines: Vec<_> = first_block(request).lines().filter(|line| line.starts_with("Item")).collect();
        Ok(json!([{"lines": lines}]))
    });
    let whole = extractor.extract::<Vec<Table>>(text()).await.unwrap();
    let items: Vec<_> = extractor.extract_items::<Table>(text()).map(Result::unwrap).collect().await;
    for tables in [whole, items] {
        assert_eq!(tables.iter().map(|table| table.lines.len()).collect::<Vec<_>>(), [120]);
    }
}
