//! A list's items under a call's limits, checks and observers.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::StreamExt;
use repair_core::client::from_fn;
use repair_core::observe::{Observation, Outcome};
use repair_core::testing::Scripted;
use repair_core::{ClientError, ErrorKind, Extractor, Issue, Items, Repairable, Reply};

use crate::support::*;

async fn ages(items: Items<Person>) -> Vec<Result<u8, ErrorKind>> {
    items.map(|item| item.map(|person| person.age).map_err(|error| error.kind())).collect().await
}

fn list() -> String {
    format!("[{}, {BAD}, {}]", aged(1), aged(3))
}

#[tokio::test]
async fn the_lists_own_call_counts_before_an_item_is_repaired() {
    let (extractor, script) = with_script(Scripted::default().then_reply(costing(&list(), 1000)));
    let items = extractor.extract_items(TEXT).token_budget(1000);
    assert_eq!(ages(items).await, [Ok(1), Err(ErrorKind::Budget), Ok(3)]);
    assert_eq!(script.requests().len(), 1);
}

#[tokio::test(start_paused = true)]
async fn the_deadline_ends_a_list_whose_repair_hangs() {
    let model = from_fn(|request| async move {
        if request.attempt() > 1 {
            std::future::pending::<()>().await;
        }
        Ok(Reply::text(list()))
    });
    let got = ages(Extractor::new(model).extract_items(TEXT).deadline(Duration::from_secs(9))).await;
    assert_eq!((got[0], got[1]), (Ok(1), Err(ErrorKind::Timeout)));
}

#[tokio::test]
async fn a_list_and_an_item_each_escalate() {
    let down = Scripted::default().then_fail(ClientError::from_status(401, "no key"));
    let extractor = Extractor::new(down).escalate_to(Scripted::new([format!("[{GOOD}]")]));
    assert_eq!(ages(extractor.extract_items(TEXT)).await, [Ok(34)]);

    let extractor = scripted([list(), aged(151), aged(152)]).0.escalate_to(Scripted::new([aged(2)]));
    assert_eq!(ages(extractor.extract_items(TEXT)).await, [Ok(1), Ok(2), Ok(3)]);
}

#[tokio::test]
async fn a_check_sees_each_item_under_its_own_id() {
    let items = scripted([format!("[{}, {}]", aged(1), aged(7)), aged(2)]).0.extract_items::<Person>(TEXT).id("list");
    let items = items.check(|person, id| {
        let issues = if (person.age, id) == (7, "list/1") { vec![Issue::new("age", "not on file")] } else { vec![] };
        async { Ok(issues) }
    });
    assert_eq!(ages(items).await, [Ok(1), Ok(2)]);
}

#[tokio::test]
async fn reports_and_observers_have_the_items_spans_and_faults() {
    #[derive(serde::Deserialize, Repairable)]
    struct Town {
        #[repair(grounded)]
        name: String,
    }
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&seen);
    let (extractor, _) = scripted([r#"[{"name": "Oslo"}, {"name": "Bern"}]"#, r#"{"name": "Bergen"}"#]);
    let extractor = extractor.observer(move |seen: &Observation<'_>| {
        let record = seen.record();
        log.lock().unwrap().push((
            record.outcome,
            record.faults[0].path.clone(),
            format!("{:?}", crate::support::spans(seen.report())),
        ));
    });
    let items = extractor.extract_items::<Town>("Oslo, Bergen").with_report().map(Result::unwrap);
    let found: Vec<_> =
        items.map(|done| format!("{} {:?}", done.value.name, crate::support::spans(&done.report))).collect().await;
    assert_eq!(found, [r#"Oslo [("name", 0..4)]"#, r#"Bergen [("name", 6..12)]"#]);
    let spans = r#"[("[0].name", 0..4), ("[1].name", 6..12)]"#;
    assert_eq!(*seen.lock().unwrap(), [(Outcome::Valid, "[].name".into(), spans.into())]);
}
