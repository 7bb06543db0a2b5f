//! Prompt caches, the order of a repair, and the cache on disk.

use std::sync::{Arc, Mutex};

use futures_util::StreamExt;
use repair_core::client::{Cached, Capabilities, Finish, OpenAi, Usage};
use repair_core::observe::{Ledger, Summary};
use repair_core::testing::Scripted;
use repair_core::{Client, ClientError, Dialect, Extractor, Reply, Request};
use repair_tests::server::Server;
use repair_tests::wire::{Answer, Wire};

use crate::support::*;

fn long_text() -> String {
    "Some filler. ".repeat(1000) + TEXT
}

#[tokio::test]
async fn what_is_sure_to_be_sent_again_is_marked() {
    let marks = |script: &Scripted| script.requests().last().unwrap().cache_marks().to_vec();
    let (extractor, script) = scripted([GOOD; 20]);
    let call = |text: &str| extractor.extract::<Person>(text).example("Mira is 34", &mira());
    call(&long_text()).await.unwrap();
    assert_eq!(marks(&script), [0; 0]);
    call(&long_text()).cache_prompt(true).await.unwrap();
    assert_eq!(marks(&script), [0, 2, 3]);
    call(&long_text()).votes(3).await.unwrap();
    assert_eq!(marks(&script), [0, 2, 3]);
    call(&long_text()).votes(3).cache_prompt(false).await.unwrap();
    assert_eq!(marks(&script), [0; 0]);
    extractor.batch::<Person>([("a".into(), long_text())]).example("Mira is 34", &mira()).count().await;
    assert_eq!(marks(&script), [0, 2]);
}

#[tokio::test]
async fn anthropic_gets_the_marks_on_the_blocks() {
    let server = Server::start([Wire::Anthropic.respond(Answer::Text(GOOD), false)]).await;
    let batch = Extractor::new(Wire::Anthropic.client(&server.url)).batch::<Person>([("a".into(), TEXT.into())]);
    batch.example("Mira is 34", &mira()).count().await;
    let body = &server.received()[0].body;
    let blocks = [
        &body["system"],
        &body["messages"][0]["content"],
        &body["messages"][1]["content"],
        &body["messages"][2]["content"],
    ];
    assert_eq!(blocks.map(|blocks| blocks[0]["cache_control"]["type"] == "ephemeral"), [true, false, true, false]);
}

#[tokio::test]
async fn a_repair_of_a_long_input_appends_and_keeps_a_schema_that_the_cache_holds() {
    for (dialect, keeps_schema) in [(Dialect::OpenAi, true), (Dialect::Grammar, false), (Dialect::Anthropic, false)] {
        let (extractor, script) =
            with_script(Scripted::new([BAD, GOOD]).with_capabilities(Capabilities::structured(dialect)));
        extractor.extract::<Person>(long_text()).example("Mira is 34", &mira()).await.unwrap();
        let [first, second] = &script.requests()[..] else { panic!("not two calls") };
        assert!(first.system() == second.system() && turns(second).starts_with(&turns(first)), "{dialect}");
        assert_eq!(first.schema() == second.schema(), keeps_schema, "{dialect}");
    }
}

#[tokio::test]
async fn cached_tokens_reach_the_report_the_ledger_and_the_summary() {
    for (wire, streams) in Wire::ALL.into_iter().flat_map(|wire| [(wire, false), (wire, true)]) {
        let server = Server::start([wire.respond(Answer::Text("[1]"), streams)]).await;
        let file = tempfile::NamedTempFile::new().unwrap();
        let summary = Arc::<Mutex<Summary>>::default();
        let extractor = Extractor::new(wire.client(&server.url)).observer(Ledger::open(&file).unwrap());
        extractor.observer(Arc::clone(&summary)).extract::<Vec<u8>>(TEXT).events().count().await;
        assert_eq!(Ledger::read(&file).unwrap().next().unwrap().unwrap().cached_tokens, 20, "{wire:?}");
        assert!(summary.lock().unwrap().to_string().contains("cached      20 input tokens, 28.6%"));
    }
}

fn files(folder: &std::path::Path) -> Vec<std::path::PathBuf> {
    let entries = |folder| std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries(folder.to_owned()).flat_map(entries).collect()
}

#[tokio::test]
async fn a_rerun_makes_no_call_and_counts_no_token() {
    let folder = tempfile::tempdir().unwrap();
    let cut = Reply::text("{").with_finish(Finish::Length).with_usage(Usage::new(10, 700));
    let script = Scripted::default().then_reply(cut).then_reply(costing(BAD, 10)).then_reply(costing(GOOD, 10));
    for tokens in [730, 0] {
        let extractor = Extractor::new(Cached::open(&folder, script.clone()).unwrap());
        let done = extractor.extract::<Person>(TEXT).with_report().await.unwrap();
        assert_eq!((done.value, done.report.usage().total_tokens()), (mira(), tokens));
        assert_eq!(script.requests().len(), 3);
    }
}

#[tokio::test]
async fn votes_and_settings_stay_apart_and_failures_are_not_kept() {
    let folder = tempfile::tempdir().unwrap();
    let failing = Scripted::default().then_fail(ClientError::from_status(400, "No.")).then_reply(Reply::text(""));
    let script = (0..20).fold(failing, |script, _| script.then_reply(Reply::text(GOOD)));
    let extractor = Extractor::new(Cached::open(&folder, script.clone()).unwrap()).max_attempts(1);
    let call = || extractor.extract::<Person>(TEXT);
    assert!(call().await.is_err() && call().await.is_err() && files(folder.path()).is_empty());
    for _ in 0..2 {
        call().votes(3).await.unwrap();
        call().temperature(0.5).await.unwrap();
        call().instructions("Be brief.").events().count().await;
        assert_eq!((script.requests().len(), files(folder.path()).len()), (7, 5));
    }
    let key = |client: OpenAi| Cached::open(&folder, Box::new(client)).unwrap().cache_key();
    let client = || OpenAi::new("http://127.0.0.1:1/v1", "m");
    assert_ne!(key(client()), key(client().body_field("seed", 1)));
    assert_eq!(key(client()), key(client().api_key("another key")));
}

#[tokio::test]
async fn an_entry_of_version_1_is_read_and_a_damaged_or_later_one_is_a_miss() {
    let folder = tempfile::tempdir().unwrap();
    let script = Scripted::new([GOOD; 4]);
    let extractor = Extractor::new(Cached::open(&folder, script.clone()).unwrap());
    let age = async || extractor.extract::<Person>(TEXT).await.unwrap().age;
    age().await;
    let entry = std::fs::read_to_string(fixture("cache-v1.jsonl")).unwrap();
    for (content, wanted) in [(entry.clone(), 35), (entry.replace("35}", "75}"), 34), (entry.replace(":1,", ":2,"), 34)]
    {
        std::fs::write(&files(folder.path())[0], content).unwrap();
        assert_eq!(age().await, wanted);
    }
    assert_eq!(script.requests().iter().map(Request::attempt).collect::<Vec<_>>(), [1, 1, 1]);
}

#[tokio::test]
async fn the_prompt_leaves_out_what_the_examples_show_unless_the_schema_goes_unseen() {
    /// A guest.
    #[derive(serde::Serialize, serde::Deserialize, repair_core::Repairable)]
    struct Guest {
        /// In years.
        #[range(0, 120)]
        age: u8,
        /// Where they live.
        city: Option<String>,
    }
    let wanted = [
        (Dialect::OpenAi, "Read.\ncity: Where they live."),
        (Dialect::Grammar, "Read.\nA guest.\nage: In years.\ncity: Where they live."),
    ];
    for (dialect, system) in wanted {
        let (extractor, script) =
            with_script(Scripted::new([r#"{"age": 3}"#]).with_capabilities(Capabilities::structured(dialect)));
        let call = extractor.extract::<Guest>("Bo is 3.").instructions("Read.");
        call.example("Al is 4.", &Guest { age: 4, city: None }).await.unwrap();
        assert_eq!(script.requests()[0].system(), system);
        assert!(script.requests()[0].schema().to_string().contains("In years. From 0 to 120."));
    }
}

#[tokio::test]
async fn a_cache_does_not_pin_a_failure() {
    let folder = tempfile::tempdir().unwrap();
    let extract = async |reply: &str| {
        let client = Cached::open(folder.path(), Scripted::new([reply])).unwrap();
        Extractor::new(client).max_attempts(1).extract::<Person>(TEXT).await.ok()
    };
    assert_eq!([extract(BAD).await, extract(GOOD).await, extract(BAD).await], [None, Some(mira()), Some(mira())]);
}
