//! Each setting does what it says.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use repair_core::client::{Capabilities, Finish, OpenAi};
use repair_core::testing::Scripted;
use repair_core::{Dialect, ErrorKind, Extractor, Issue, Parser, RepairLoop, Repairable, Reply, Thresholds, Verdict};
use repair_tests::server::Server;
use repair_tests::wire::{Answer, Wire};
use serde::Deserialize;

use crate::support::*;

#[tokio::test]
async fn instructions_open_every_system_prompt() {
    let (extractor, script) = scripted([BAD, r#"{"age": 34}"#]);
    extractor.instructions("Unused.").extract::<Person>(TEXT).instructions("Find her.").await.unwrap();
    let openings: Vec<_> = script.requests().iter().map(|request| request.system()[..10].to_owned()).collect();
    assert_eq!(openings, ["Find her.\n"; 2]);
}

#[tokio::test]
async fn only_constrain_values_sends_a_rule_to_the_decoder() {
    let structured = Scripted::new([GOOD, GOOD]).with_capabilities(Capabilities::structured(Dialect::Grammar));
    let (extractor, script) = with_script(structured);
    extractor.extract::<Person>(TEXT).await.unwrap();
    extractor.extract::<Person>(TEXT).constrain_values().await.unwrap();
    let has_rule = |index: usize| script.requests()[index].schema().to_value()["properties"]["age"]["maximum"] == 120;
    assert_eq!([0, 1].map(has_rule), [false, true]);
}

#[tokio::test(start_paused = true)]
async fn a_slow_check_ends_the_call_at_its_own_time_out() {
    let outcome = async |seconds| {
        let call = scripted([GOOD]).0.extract::<Person>(TEXT).check_timeout(Duration::from_secs(seconds));
        let slow = |_: &Person, _: &str| async {
            tokio::time::sleep(Duration::from_secs(20)).await;
            Ok(Vec::new())
        };
        call.check(slow).await.map_err(|error| error.kind())
    };
    assert_eq!([outcome(19).await, outcome(21).await], [Err(ErrorKind::Timeout), Ok(mira())]);
}

#[tokio::test]
async fn thresholds_move_the_retry_and_the_warning() {
    #[derive(Deserialize, Repairable)]
    struct Guess {
        #[repair(confidence)]
        sure: f64,
    }
    let outcome = async |thresholds| {
        let extractor = scripted([r#"{"sure": 0.6}"#, r#"{"sure": 0.8}"#]).0.thresholds(thresholds);
        let done = extractor.extract::<Guess>(TEXT).with_report().await.unwrap();
        (done.value.sure, done.report.is_uncertain())
    };
    assert_eq!(outcome(Thresholds::default()).await, (0.6, false));
    assert_eq!(outcome(Thresholds::default().warn_below(0.7)).await, (0.6, true));
    assert_eq!(outcome(Thresholds::default().retry_below(0.7)).await, (0.8, false));
}

#[test]
fn issues_and_fixes_past_their_caps_are_counted() {
    let parser = Parser::<Vec<u8>>::new().max_issues(2).max_fixes(1);
    let issues = parser.parse("[300, 301, 302, 303, 304]").unwrap_err();
    assert_eq!((issues.len(), issues.omitted()), (2, 3));
    let parsed = parser.parse(r#"["1", "2", "3"]"#).unwrap();
    assert_eq!((parsed.fixes.len(), parsed.omitted_fixes), (1, 2));
}

#[tokio::test]
async fn a_request_goes_through_the_users_http_client_and_with_the_older_limit() {
    let server = Server::start([Wire::Chat.respond(Answer::Text(GOOD), false)]).await;
    let own = reqwest::Client::builder().user_agent("billing/2").build().unwrap();
    let client = OpenAi::new(&server.url, "small").http_client(own).legacy_max_tokens();
    Extractor::new(client).extract::<Person>(TEXT).max_output_tokens(50).await.unwrap();
    let request = &server.received()[0];
    assert_eq!(request.headers["user-agent"], "billing/2");
    assert_eq!((&request.body["max_tokens"], request.body.get("max_completion_tokens")), (&50.into(), None));
}

#[test]
fn a_rejected_value_is_repaired_and_a_given_one_stays_given() {
    let mut repair = RepairLoop::new(Parser::<Person>::new(), TEXT);
    repair.reject([Issue::new("age", "there is no value yet")]);
    assert!(repair.reply(Reply::text(aged(43))).is_some());
    repair.reject([]);
    assert_eq!(repair.request().unwrap_err().kind(), ErrorKind::Config);

    repair.reject([Issue::new("age", "not on file")]);
    assert!(turns(&repair.request().unwrap()).contains("age: not on file"));
    let done = repair.reply(Reply::text(r#"{"age": 34}"#)).unwrap();
    let verdicts: Vec<_> = done.report.attempts().iter().map(|attempt| attempt.verdict()).collect();
    assert_eq!((done.value, verdicts), (mira(), vec![Verdict::Invalid, Verdict::Valid]));
}

#[tokio::test]
async fn a_check_runs_once_and_never_on_a_cut_reply() {
    static RUNS: AtomicUsize = AtomicUsize::new(0);
    fn counted(_: &str) -> Result<(), &'static str> {
        RUNS.fetch_add(1, Ordering::SeqCst);
        Ok(())
    }
    #[derive(Deserialize, Repairable)]
    struct Named {
        #[repair(grounded)]
        #[check(counted)]
        name: String,
    }
    let cut = Reply::text(r#"{"name": "Mira", "a"#).with_finish(Finish::Length);
    let (extractor, _) = with_script(Scripted::default().then_reply(cut).then_reply(Reply::text(GOOD)));
    assert_eq!(extractor.extract::<Named>(TEXT).await.unwrap().name, "Mira");
    assert_eq!(RUNS.load(Ordering::SeqCst), 1);
}
