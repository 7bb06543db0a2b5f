//! Tuning, and extraction under a profile.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures_util::StreamExt;
use repair_core::client::{Capabilities, ClientErrorKind, Input, Media, Token, from_fn};
use repair_core::eval::Labelled;
use repair_core::observe::Observation;
use repair_core::{
    Client, ClientError, Doubt, ErrorKind, Event, Extracted, Extractor, Issue, Parser, Profile, Repairable, Reply,
    Request, async_trait,
};
use repair_tests::simulated::{Booking, Simulated, row, rows};
use serde_json::json;

use crate::support::fixture;

const INSTRUCTIONS: &str = "Read the booking.";

fn extractor() -> Extractor {
    Extractor::new(Simulated::with_probabilities())
}

/// `tune` wrote it for the simulated model, on 300 rows at 10%.
fn stored() -> Profile {
    Profile::load(fixture("profile-v2.json")).unwrap()
}

#[tokio::test]
async fn a_profile_of_version_1_mends_as_before_but_has_to_earn_its_promise_again() {
    let profile = Profile::load(fixture("profile-v1.json")).unwrap();
    assert!(profile.is_outdated() && profile.to_string().contains("must be earned again"));
    let (text, gold) = missed_table().await;
    let done = extractor().extract::<Booking>(text).profile(profile).with_report().await.unwrap();
    assert_eq!(done.value.table, gold.table);
    assert!(done.report.fields().iter().all(|field| field.needs_review()));
}

#[tokio::test]
async fn a_picture_gets_no_remedy_and_no_promise() {
    let (text, _) = row_where(|got, gold| got.city != gold.city).await;
    let input = Input::from(text).attach(Media::new("image/png", *b"png"));
    let done = extractor().extract::<Booking>(input).profile(stored()).with_report().await.unwrap();
    assert_eq!(done.value.city.as_deref(), Some("Paris"));
    assert!(done.report.fields().iter().all(|field| field.needs_review()));
}

#[tokio::test]
async fn another_locale_is_refused_and_an_unfamiliar_document_gets_no_promise() {
    let month_first = extractor().extract::<Booking>(row(1000).0).parser(Parser::new().month_first());
    assert!(month_first.profile(stored()).await.unwrap_err().reason().contains("day_order"));

    let text = format!("{} Bitte reservieren Sie uns morgen Abend einen ruhigen Platz am großen Fenster.", row(1000).0);
    let done = extractor().extract::<Booking>(text).profile(stored()).with_report().await.unwrap();
    assert!(
        done.report.fields().iter().all(|field| field.needs_review() && field.doubts().contains(&Doubt::Unfamiliar))
    );
}

#[tokio::test]
async fn a_model_that_reports_another_name_gets_no_promise() {
    let named =
        |name: &'static str| Extractor::new(Wrapped(move |_: &Request, reply: Reply| Ok(reply.with_model(name))));
    let profile = named("march").tune(&rows(0..200)).max_error(0.1).max_calls(400).await.unwrap();
    let mut accepts = Vec::new();
    for name in ["march", "june"] {
        let done = named(name).extract::<Booking>(row(1000).0).profile(profile.clone()).with_report().await.unwrap();
        accepts.push(done.report.fields().iter().any(|field| !field.needs_review()));
    }
    assert_eq!(accepts, [true, false]);
}

#[tokio::test]
async fn copies_and_unchecked_rows_buy_no_promise() {
    let line = |number: u64, copy: usize, unchecked: &[&str]| {
        let (text, gold) = row(number);
        format!("{}\n", json!({"text": format!("{text}{}", "!".repeat(copy)), "gold": gold, "unchecked": unchecked}))
    };
    let copies: String = (0..300).map(|index| line(index % 10, index as usize / 10, &[])).collect();
    let unchecked: String = (0..300).map(|number| line(number, 0, &["seats"])).collect();
    for lines in [copies, unchecked] {
        let rows = Labelled::<Booking>::from_json_lines(&lines, Parser::new()).unwrap();
        let tune = extractor().tune(&rows).max_error(0.1).max_calls(0);
        assert!(tune.missing_rows() > 0);
        assert_eq!(tune.await.unwrap().threshold(), None);
    }
}

#[tokio::test]
async fn fresh_labels_can_refute_a_promise() {
    let worse = Wrapped(|_: &Request, reply: Reply| {
        let mut value: Booking = serde_json::from_str(reply.content()).unwrap();
        value.seats ^= 1;
        let text = serde_json::to_string(&value).unwrap();
        Ok(Reply::text(text.as_str()).with_tokens(vec![Token::new(text, -0.01)]))
    });
    let fresh = rows(1000..1100);
    assert!(Extractor::new(worse).evaluate(&fresh).profile(stored()).await.refutes_promise());
    assert!(!extractor().evaluate(&fresh).profile(stored()).await.refutes_promise());
}

/// The simulated model, with a say in each request and reply.
struct Wrapped<F>(F);

#[async_trait]
impl<F: Fn(&Request, Reply) -> Result<Reply, ClientError> + Send + Sync> Client for Wrapped<F> {
    async fn complete(&self, request: &Request) -> Result<Reply, ClientError> {
        self.0(request, Simulated::with_probabilities().complete(request).await?)
    }

    fn capabilities(&self) -> Capabilities {
        Simulated::with_probabilities().capabilities()
    }

    fn model(&self) -> Option<&str> {
        Some("simulated")
    }
}

/// The first fresh row whose plain answer has this fault.
async fn row_where(has_fault: fn(&Booking, &Booking) -> bool) -> (String, Booking) {
    for (text, gold) in (1000..).map(row) {
        if has_fault(&extractor().extract(&text).await.unwrap(), &gold) {
            return (text, gold);
        }
    }
    unreachable!()
}

async fn missed_table() -> (String, Booking) {
    row_where(|got, gold| got.table != gold.table).await
}

#[tokio::test]
async fn a_profile_mends_what_it_can_and_keeps_its_promise() {
    let calls = Arc::new(AtomicUsize::new(0));
    let counted = Arc::clone(&calls);
    let tune = extractor().instructions(INSTRUCTIONS).tune(&rows(0..300)).max_error(0.1);
    let profile = tune.on_progress(move |so_far, _| counted.store(so_far, Ordering::Relaxed)).await.unwrap();
    assert!((300..=1500).contains(&calls.load(Ordering::Relaxed)));

    let fresh = rows(1000..1400);
    let before = extractor().evaluate(&fresh).log_probabilities().await;
    let after = extractor().evaluate(&fresh).profile(profile.clone()).await;
    for path in ["city", "table"] {
        assert!(
            before.accuracy_at(path).unwrap().value < 0.8 && after.accuracy_at(path).unwrap().value > 0.98,
            "{after}"
        );
    }
    assert_eq!(after.accuracy_at("meal").unwrap().value, 1.0, "a right value in other words stays");
    assert!(after.accepted().value > 0.8 && after.accepted_error().unwrap().value < 0.1, "{after}");
    assert!(after.auroc().unwrap() > 0.85 && after.first_pass().value == 1.0, "{after}");

    let folder = tempfile::tempdir().unwrap();
    profile.save(folder.path().join("profile.json")).unwrap();
    let loaded = Profile::load(folder.path().join("profile.json")).unwrap();
    let again = extractor().evaluate(&fresh).profile(loaded).await;
    assert_eq!((again.accepted(), again.auroc()), (after.accepted(), after.auroc()));
}

#[tokio::test]
async fn without_probabilities_the_other_signals_decide() {
    let extractor = Extractor::new(Simulated::without_probabilities());
    let profile = extractor.tune(&rows(0..300)).max_calls(700).await.unwrap();
    let after = extractor.evaluate(&rows(1000..1300)).profile(profile).await;
    assert!(after.accepted().value > 0.5 && after.accepted_error().unwrap().value < 0.05, "{after}");
}

#[tokio::test]
async fn too_few_rows_accept_nothing_and_say_how_many_are_missing() {
    let profile = extractor().tune(&rows(0..40)).await.unwrap();
    assert!(profile.threshold().is_none() && profile.missing_rows().is_some_and(|rows| rows >= 50), "{profile}");
    assert!(profile.to_string().contains("more labelled rows"));
    let done = extractor().extract::<Booking>(row(1000).0).profile(profile).with_report().await.unwrap();
    assert!(done.report.fields().iter().all(|field| field.needs_review()));
    assert!(extractor().tune(&rows(0..1)).await.unwrap().threshold().is_none());
}

#[tokio::test]
async fn the_budget_holds_and_no_row_is_its_own_example() {
    for budget in [60, 75, 300] {
        let calls = Arc::new(AtomicUsize::new(0));
        let counted = Arc::clone(&calls);
        let client = Wrapped(move |request: &Request, reply| {
            let (input, examples) = request.messages().split_last().unwrap();
            assert!(examples.iter().all(|example| example.text() != input.text()));
            let is_lost = counted.fetch_add(1, Ordering::Relaxed) % 7 == 3;
            Ok(if is_lost { Reply::text("") } else { reply })
        });
        Extractor::new(client).tune(&rows(0..60)).max_calls(budget).await.unwrap();
        assert!(calls.load(Ordering::Relaxed) <= budget);
    }
    let error = extractor().tune(&rows(0..60)).max_calls(59).await.unwrap_err();
    assert!(error.kind() == ErrorKind::Config && error.to_string().contains("at least 60"), "{error}");
    assert_eq!(extractor().tune(&rows(0..60)).max_error(5.0).await.unwrap_err().kind(), ErrorKind::Config);
}

#[tokio::test]
async fn a_refused_key_ends_the_tuning() {
    let client = Wrapped(|_: &Request, _| Err(ClientError::from_status(401, "no")));
    let error = Extractor::new(client).tune(&rows(0..60)).await.unwrap_err();
    assert_eq!(error.client_error().unwrap().kind(), ClientErrorKind::Unauthorized);
}

#[tokio::test]
async fn the_nearest_rows_are_chosen_where_only_they_help() {
    #[derive(serde::Deserialize, Repairable)]
    struct Code {
        code: u32,
    }
    // The model knows a word's code only from an example with that word.
    let client = from_fn(|request: Request| {
        let turns: Vec<_> = request.messages().iter().map(|message| message.text()).collect();
        let word = |text: &str| text.split(' ').next().map(str::to_owned);
        let shown = turns.chunks_exact(2).find(|pair| word(&pair[0]) == word(&turns[turns.len() - 1]));
        std::future::ready(Ok(Reply::text(shown.map_or(r#"{"code": 0}"#, |pair| &pair[1]))))
    });
    let line =
        |row: u32| json!({"text": format!("word{} no{row}", row % 30), "gold": {"code": 1 + row % 30}}).to_string();
    let labelled = Labelled::<Code>::from_json_lines(&(0..240).map(line).collect::<Vec<_>>().join("\n"), Parser::new());
    let extractor = Extractor::new(client);
    let profile = extractor.tune(&labelled.unwrap()).await.unwrap();
    assert!(profile.to_string().contains("the nearest 6"), "{profile}");
    assert_eq!(extractor.extract::<Code>("word7 new").profile(profile).await.unwrap().code, 8);
    assert!(!stored().to_string().contains("nearest"));
}

#[tokio::test]
async fn a_removed_value_is_listed() {
    let (text, _) = row_where(|got, gold| got.city != gold.city).await;
    let Extracted { value, report, .. } =
        extractor().extract::<Booking>(text).profile(stored()).with_report().await.unwrap();
    let city = report.field("city").unwrap();
    assert_eq!((value.city, city.doubts(), city.needs_review()), (None, &[Doubt::Removed][..], false));
}

#[tokio::test]
async fn a_second_ask_is_a_call_but_no_retry_and_no_partial() {
    let (text, gold) = missed_table().await;
    let extractor = extractor().observer(|seen: &Observation<'_>| assert!(seen.record().first_pass));
    let call = || extractor.extract::<Booking>(&text).profile(stored());
    let done = call().with_report().await.unwrap();
    assert_eq!((done.value.table, done.report.attempts().len()), (gold.table, 2));
    let table = done.report.field("table").unwrap();
    assert_eq!(
        (table.doubts(), &text[table.span().unwrap()]),
        (&[Doubt::Repaired][..], &*gold.table.unwrap().to_string())
    );

    let events: Vec<_> = call().events().map(Result::unwrap).collect().await;
    assert_eq!(events.iter().filter(|event| matches!(event, Event::Partial(_))).count(), 1);
    assert!(matches!(events.last(), Some(Event::Done(streamed)) if streamed.value == done.value));
}

#[tokio::test]
async fn a_remedy_that_fails_or_breaks_a_check_is_left_out() {
    let (text, gold) = missed_table().await;
    let forbids_tables = |booking: &Booking, _: &str| {
        std::future::ready(Ok(Vec::from_iter(booking.table.map(|_| Issue::new("table", "there are none")))))
    };
    let checked = extractor().extract::<Booking>(&text).profile(stored()).check(forbids_tables);
    let done = checked.with_report().await.unwrap();
    assert!(done.value.table.is_none() && done.report.field("table").unwrap().needs_review());

    let calls = AtomicUsize::new(0);
    let once = Wrapped(move |_: &Request, reply| match calls.fetch_add(1, Ordering::Relaxed) {
        0 => Ok(reply),
        _ => Err(ClientError::from_status(400, "no")),
    });
    let done = Extractor::new(once).extract::<Booking>(&text).profile(stored()).with_report().await.unwrap();
    assert_eq!(done.value.table, gold.table, "the learned reader has it");
}

#[tokio::test]
async fn a_profile_brings_its_instructions_and_refuses_another_type_model_or_setting() {
    let (text, gold) = row(1000);
    let instructed = Wrapped(|request: &Request, reply| {
        assert!(request.system().starts_with(INSTRUCTIONS) && request.messages().len() > 1);
        Ok(reply)
    });
    Extractor::new(instructed).extract::<Booking>(&text).profile(stored()).await.unwrap();

    let call = || extractor().extract::<Booking>(&text).profile(stored());
    call().instructions(INSTRUCTIONS).await.unwrap();
    let unnamed = Extractor::new(from_fn(|_| async { Ok(Reply::text("")) }));
    let refusals = [
        (extractor().extract::<String>(&text).profile(stored()).await.unwrap_err(), "another schema"),
        (unnamed.extract::<Booking>(&text).profile(stored()).await.unwrap_err(), "on the model \"simulated\""),
        (call().instructions("Other.").await.unwrap_err(), "`instructions`"),
        (call().votes(3).await.unwrap_err(), "`votes`"),
        (call().example("Tom", &gold).await.unwrap_err(), "own examples"),
    ];
    for (error, words) in refusals {
        assert!(error.kind() == ErrorKind::Config && error.to_string().contains(words), "{error}");
        assert!(error.report().attempts().is_empty());
    }
}

#[tokio::test]
async fn an_escalated_value_a_draft_and_a_value_without_its_signals_get_no_promise() {
    let (text, _) = row(1000);
    let failing = Extractor::new(Wrapped(|_: &Request, _| Err(ClientError::from_status(400, "no"))));
    let escalating = failing.escalate_to(Simulated::with_probabilities());
    let mut reports = Vec::new();
    for extractor in [extractor(), escalating, Extractor::new(Simulated::without_probabilities())] {
        reports.push(extractor.extract::<Booking>(&text).profile(stored()).with_report().await.unwrap().report);
    }
    let never = |_: &Booking, _: &str| std::future::ready(Ok(vec![Issue::new("name", "unknown")]));
    reports
        .push(extractor().extract::<Booking>(&text).profile(stored()).check(never).best_effort().await.unwrap().report);
    let accepts = reports.iter().map(|report| report.fields().iter().any(|field| !field.needs_review()));
    assert_eq!(accepts.collect::<Vec<_>>(), [true, false, false, false]);
}

#[test]
fn a_profile_shows_no_labelled_text_and_a_later_one_is_refused() {
    let profile = stored();
    assert!(!format!("{profile} {profile:?}").contains("No1"), "{profile}");
    assert_eq!(profile.max_error(), 0.1);
    let file = tempfile::NamedTempFile::new().unwrap();
    for (text, words) in [(r#"{"version": 3}"#, "of version 3"), (r#"{"version": 1, "ty"#, "not a whole profile")] {
        std::fs::write(file.path(), text).unwrap();
        assert!(Profile::load(file.path()).unwrap_err().to_string().contains(words));
    }
}
